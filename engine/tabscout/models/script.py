"""A fitted model as a script that needs only its members' libraries, and polars to read the table.

The script holds the code that tabscout itself trains with. Users' text enters it through `repr` alone.
"""

import inspect
from collections.abc import Collection, Mapping
from dataclasses import fields, is_dataclass
from pathlib import Path
from string import Template
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from tabscout.core.errors import TabscoutError
from tabscout.models.model import Model
from tabscout.models.pipeline import ModelPipeline
from tabscout.models.source_bundle import SourceBundle
from tabscout.preparing.model_inputs import ModelInputs
from tabscout.reading.value_parsing import parse_cells
from tabscout.stats.sampling import stratified_order
from tabscout.tasks.labeled_data import LabeledData
from tabscout.tasks.metrics import METRICS
from tabscout.tasks.target import ClassTarget, QuantityTarget

TEMPLATE = Path(__file__).with_name("script.template")
UNUSED_METHODS = (
    *("from_plain", "predictions", "among", "suits", "metrics", "default_metric", "scored_rows"),
    *("influence", "squared_error", "baseline", "encode", "joined", "with_test", "as_outputs"),
    *("grouped", "free_text", "telling", "predicts", "check", "neutral", "weights_for"),
)
# The fields of a `Model` that have no say in how it is fitted.
UNUSED_FIELDS = ("make", "landmarker", "max_landmarker_rows", "version", "tasks", "readable")


def check_exportable(members: Collection[str], recipe: object) -> None:
    if "rules" in members:
        raise TabscoutError("Rules have no scikit-learn script. `tabscout rules` exports them.")
    if recipe is not None:
        raise TabscoutError("A script cannot hold a recipe. Run `tabscout prepare`, and train on its output.")


def script_of(fitted: ModelPipeline, models: Mapping[str, Model]) -> str:
    """The script's source. `models` are the members' catalogue entries, which build their estimators."""
    check_exportable(fitted.members, fitted.recipe)
    bundle = SourceBundle(given=["METRICS"], dropped=UNUSED_METHODS)
    for needed in (parse_cells, ModelInputs, stratified_order, ClassTarget, QuantityTarget, Model):
        bundle.add(needed)
    files, scoring = fitted.origin["files"], fitted.origin["scoring"]
    file_names = fitted.schema.file_names
    parsings = {file_names.get(name, name): parsing for name, parsing in fitted.schema.parsings.items()}
    target = file_names.get(fitted.target, fitted.target)
    renamed = {f"since:{name}": f"since:{theirs}" for name, theirs in file_names.items()}
    sources = tuple(
        (file_names.get(name, name), part and renamed.get(part, part))
        for name, part in fitted.layout.with_encoders({}).sources
    )
    described = {
        "file": repr(str(files[0]) if files else "table.csv"),
        "dialect": _dialect(fitted.origin),
        "sample": max(int(scoring["sample"]), *(int(member["rows"]) for member in fitted.origin["members"])),
        "seed": int(scoring["seed"]),
        "task": repr(fitted.task),
        "metric": repr(fitted.metric),
        "balance": METRICS[fitted.metric].balance,
        "score": METRICS[fitted.metric].scikit_learn.replace("decide(probabilities)", "predictions"),
        "target": _source((target, parsings.pop(target)), bundle),
        "parsings": _entries(parsings, bundle),
        "sources": repr(sources),
        "texts": repr(tuple(file_names.get(name, name) for name in fitted.layout.encoders)),
        "members": "\n".join(f"    {_member(fitted, models[name], bundle)}," for name in fitted.members),
        "decision": _source(fitted.decision, bundle),
        "combination": _source(fitted.combination, bundle),
    }
    template = Template(TEMPLATE.read_text())
    return template.substitute(described, imports=bundle.imports(), definitions=bundle.definitions())


def _member(fitted: ModelPipeline, model: Model, bundle: SourceBundle) -> str:
    """The catalogue's entry, with its estimator spelled out.

    An estimator's settings follow from the size of its training rows, so blank ones will do.
    """
    rows = next(int(member["rows"]) for member in fitted.origin["members"] if member["model"] == model.name)
    features, y = fitted.layout.features, np.zeros(rows, dtype=int if fitted.classes else float)
    target = ClassTarget.of(dict.fromkeys(fitted.classes, 1)) if fitted.classes else QuantityTarget.of(y)
    blank = LabeledData(np.broadcast_to(0.0, (rows, len(features))), y, features, target)
    settings = {field.name: getattr(model, field.name) for field in fields(model)}
    given = _arguments(
        Model, {name: settings[name] for name in settings if name not in UNUSED_FIELDS}, bundle
    )
    estimator = model.make(blank)
    if rounds := fitted.origin.get("rounds", {}).get(model.name):
        estimator.set_params(rounds=int(rounds))
    return f"Model({given}, make=lambda _: {_source(estimator, bundle)})"


def _entries(values: Mapping[str, Any], bundle: SourceBundle) -> str:
    return "\n".join(f"    {name!r}: {_source(value, bundle)}," for name, value in values.items())


def _source(value: Any, bundle: SourceBundle) -> str:
    """An expression that builds the value."""
    if isinstance(value, np.ndarray):
        return f"np.array({value.tolist()!r})"
    if isinstance(value, list | tuple):
        items = ", ".join(_source(item, bundle) for item in value)
        return f"[{items}]" if isinstance(value, list) else f"({items}{',' if len(value) == 1 else ''})"
    if isinstance(value, Mapping):
        return f"{{{', '.join(f'{key!r}: {_source(item, bundle)}' for key, item in value.items())}}}"
    if isinstance(value, BaseEstimator):
        settings = value.get_params(deep=False)
    elif is_dataclass(value):
        settings = {field.name: getattr(value, field.name) for field in fields(value)}
    else:
        return repr(value.item() if isinstance(value, np.generic) else value)
    return f"{bundle.add(type(value))}({_arguments(type(value), settings, bundle)})"


def _arguments(kind: type, settings: Mapping[str, Any], bundle: SourceBundle) -> str:
    """Only the settings that differ from the defaults."""
    defaults = inspect.signature(kind).parameters
    return ", ".join(
        f"{name}={_source(setting, bundle)}"
        for name, setting in settings.items()
        if name not in defaults or repr(setting) != repr(defaults[name].default)
    )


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
