"""A trained model as a script that needs only scikit-learn, and polars to read the table.

Users' text enters it through `repr` alone.
"""

import inspect
import pprint
import re
import textwrap
from collections import defaultdict
from collections.abc import Collection
from dataclasses import asdict
from pathlib import Path
from string import Template
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from tabscout.core.errors import TabscoutError
from tabscout.evaluation.metrics import METRICS
from tabscout.models.catalogue import CATALOGUE
from tabscout.models.trained import Trained
from tabscout.reading.parsing import Parsing

TEMPLATE = Path(__file__).with_name("script.template")
SOFT_SVC = '''
class SoftSVC(SVC):
    """Trains on a bounded sample, and turns margins into probabilities."""

    def fit(self, X, y):
        order = np.random.default_rng(0).permutation(len(y))
        rows = np.union1d(order[:{rows}], np.unique(y, return_index=True)[1])
        return super().fit(X[rows], y[rows])

    def predict_proba(self, X):
        margins = self.decision_function(X)
        return softmax(np.c_[-margins, margins] if margins.ndim == 1 else 2 * margins, axis=1)

'''


def check_exportable(members: Collection[str], recipe: object) -> None:
    if "rules" in members:
        raise TabscoutError("Rules have no scikit-learn script. `tabscout rules` exports them.")
    if recipe is not None:
        raise TabscoutError("A script cannot hold a recipe. Run `tabscout prepare`, and train on its output.")


def script_of(model: Trained) -> str:
    check_exportable(model.members, model.recipe)
    imports: set[tuple[str, str]] = set()
    members = [
        (
            re.sub(r"\W+", "_", name),
            _source(fit.fitted_[-1] if isinstance(fit.fitted_, Pipeline) else fit.fitted_, imports),
        )
        for name, fit in model.members.items()
    ]
    listed = "[\n" + "".join(f"    ({name!r}, {source}),\n" for name, source in members) + "]"
    if model.combination.stacker is not None:
        imports.add(("sklearn.ensemble", "StackingClassifier"))
        classifier = f"StackingClassifier({listed})"
    elif len(members) > 1:
        imports.add(("sklearn.ensemble", "VotingClassifier"))
        weights = [round(float(weight), 4) for weight in model.combination.weights.values()]
        classifier = f'VotingClassifier({listed}, voting="soft", weights={weights})'
    else:
        classifier = members[0][1]
    soft = ("sklearn.svm", "SVC") in imports
    imports |= {("scipy.special", "softmax")} if soft else set()
    target = model.file_names.get(model.target, model.target)
    files, scoring = model.origin["files"], model.origin["scoring"]
    return Template(TEMPLATE.read_text()).substitute(
        imports="\n".join(f"from {module} import {name}" for module, name in sorted(imports)),
        file=repr(str(files[0]) if files else "table.csv"),
        dialect=_dialect(model.origin),
        target=f"{target!r}, {_settings(model.parsings[model.target])}",
        columns=_columns(model),
        helpers=SOFT_SVC.format(rows=CATALOGUE["svm"].most_rows) if soft else "",
        classifier=classifier,
        sample=int(scoring["sample"]),
        balance=METRICS[model.metric].balance,
        metric=repr(model.metric),
        score=METRICS[model.metric].scikit_learn,
    )


def _source(value: Any, imports: set[tuple[str, str]]) -> str:
    """An expression that builds the value, with only the settings that differ from the defaults."""
    if isinstance(value, Pipeline):
        return f"make_pipeline({', '.join(_source(step, imports) for _, step in value.steps)})"
    if not isinstance(value, BaseEstimator):
        return repr(value.item() if hasattr(value, "item") else value)
    kind = type(value)
    imports.add((re.sub(r"\._.*", "", kind.__module__), kind.__name__))
    defaults = inspect.signature(kind).parameters
    settings = [
        f"{name}={_source(given, imports)}"
        for name, given in value.get_params(deep=False).items()
        if name not in defaults or repr(given) != repr(defaults[name].default)
    ]
    return f"{'SoftSVC' if kind.__name__ == 'SVC' else kind.__name__}({', '.join(settings)})"


def _dialect(origin: Any) -> str:
    detected = origin["detected"]
    if origin["format"] != "delimited text" or len((detected["separator"] or "").encode()) != 1:
        return "{}"
    encoding = str(detected["encoding"])
    dialect = {
        "separator": detected["separator"],
        "quote_char": detected["quote"] or None,
        "encoding": "utf8" if encoding.startswith("utf-8") or encoding == "ascii" else encoding,
        "skip_lines": detected["skip_rows"] or 0,
        "has_header": detected["header"],
    }
    return repr(dialect | ({} if detected["header"] else {"new_columns": origin["names"]}))


def _settings(parsing: Parsing) -> str:
    usual = asdict(Parsing())
    return repr(
        {key: value for key, value in asdict(parsing).items() if key == "kind" or value != usual[key]}
    )


def _columns(model: Trained) -> str:
    alike: dict[str, list[str]] = defaultdict(list)
    for name, parsing in model.parsings.items():
        if name != model.target:
            alike[_settings(parsing)].append(model.file_names.get(name, name))
    groups = (
        f"({settings},\n {pprint.pformat(names, 2, 100, compact=True)})," for settings, names in alike.items()
    )
    return textwrap.indent("\n".join(groups), "    ")
