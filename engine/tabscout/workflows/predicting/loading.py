"""Opens model files."""

from contextlib import suppress
from pathlib import Path

from tabscout.core.errors import TabscoutError
from tabscout.models.fitted_model import FittedModel
from tabscout.store.additions import read_additions


def load_fitted_model(path: str | Path) -> FittedModel:
    """Besides the fixed list of types, it trusts the estimators that this user has added or installed."""
    return FittedModel.load(path, _added_types)


def _added_types() -> list[str]:
    from tabscout.models.added import added_model, estimator_types, installed_models  # Imports scikit-learn.

    added = [added_model(name, **model) for name, model in read_additions().models.items()]
    types: list[str] = []
    for model in (*added, *installed_models()):
        with suppress(TabscoutError):
            types += estimator_types([model.make(None)])  # type: ignore[arg-type]  # It looks at no examples.
    return types
