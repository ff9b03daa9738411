"""Opens model files and rules files."""

from contextlib import suppress
from pathlib import Path

from tabscout.core.arguments import checked
from tabscout.core.errors import TabscoutError
from tabscout.models.model_file import opening
from tabscout.rules.parser import read_rules
from tabscout.store.additions import read_additions
from tabscout.workflows.predicting.fitted_model import FittedModel
from tabscout.workflows.predicting.fitted_rules import FittedRules

ZIP_START = b"PK\x03\x04"


@checked
def load_model(path: str | Path) -> FittedModel | FittedRules:
    """Open a model file or a rules file. Both give `predict`, `predict_proba` and `save`."""
    with opening(Path(path)), Path(path).open("rb") as file:
        is_model = file.read(len(ZIP_START)) == ZIP_START
    return load_fitted_model(path) if is_model else FittedRules(read_rules(path))


def load_fitted_model(path: str | Path) -> FittedModel:
    """Besides the fixed list of types, it trusts the estimators that this user has added or installed."""
    return FittedModel.load(path, _added_types)


def _added_types() -> list[str]:
    from tabscout.models.user_models import (  # Imports scikit-learn.
        added_model,
        estimator_types,
        installed_models,
    )

    added = [added_model(name, **model) for name, model in read_additions().models.items()]
    types: list[str] = []
    for model in (*added, *installed_models()):
        with suppress(TabscoutError):
            types += estimator_types([model.make(None)])  # type: ignore[arg-type]  # It looks at no data.
    return types
