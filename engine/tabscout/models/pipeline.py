"""The stored part of a trained model: all that lies between a table's values and their predictions."""

import math
import zipfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from tabscout.core.errors import ReadError
from tabscout.core.message import Hint, Message
from tabscout.core.plain_data import as_labels, as_text, from_plain, to_plain
from tabscout.models.decisions.performance import HeldOutProbabilities
from tabscout.models.decisions.rule import DecisionRule
from tabscout.models.drift.promise import PromisedScore
from tabscout.models.explaining.background import background_rows
from tabscout.models.intervals import ConformalIntervals
from tabscout.models.model_file import opening, read_card, with_arrays, write_model_file
from tabscout.models.predictors.migrating import fitted_of_version_1
from tabscout.models.predictors.predictor import Combination, Predictor
from tabscout.models.predictors.skops_archive import UnloadableEstimator
from tabscout.models.predictors.storing import (
    AddedTypes,
    checked_record,
    predictor_from_plain,
    predictor_to_plain,
)
from tabscout.models.predictors.text_encoders import text_encoders_from_plain
from tabscout.models.training_record import TrainingRecord
from tabscout.preparing.feature_layout import FeatureLayout
from tabscout.reading.parsing import Parsing
from tabscout.reading.schema import Schema, TrainingValues
from tabscout.stats.arrays import Floats
from tabscout.tasks.metrics import METRICS
from tabscout.tasks.outputs import ModelOutputs

if TYPE_CHECKING:
    from tabscout.preparing.fitted_recipe import FittedRecipe

PROBE_TOLERANCE = 1e-3


@dataclass(frozen=True, eq=False, repr=False)
class ModelPipeline:
    """Schema, encoders, members and decision rule. A quantity has no `classes`, and has `intervals`.

    `origin` is plain data on how it was trained, which is enough to train it again.
    `background` holds made-up rows. Explanations start from them, and a loaded model must answer them as the
    saved one did. One from a version 1 file has no `promise`, `record`, `held_out` or summaries in its
    schema. It has no `decision` either: its `metric` decides which class is predicted.
    """

    schema: Schema
    classes: tuple[str, ...]
    metric: str
    layout: FeatureLayout
    recipe: "FittedRecipe | None"
    members: Mapping[str, Predictor]
    combination: Combination
    origin: Mapping[str, Any]
    background: Floats
    decision: DecisionRule | None = None
    promise: PromisedScore | None = None
    intervals: ConformalIntervals | None = None
    held_out: HeldOutProbabilities | None = None
    record: TrainingRecord | None = None

    def __repr__(self) -> str:
        described = f"target={self.target!r}, members={list(self.members)}, metric={self.metric!r}"
        return f"{type(self).__name__}({described})"

    @property
    def target(self) -> str:
        return str(self.schema.target)

    @property
    def task(self) -> str:
        return METRICS[self.metric].task

    @cached_property
    def positions(self) -> dict[str, list[int]]:
        """Each input's columns in the layout's matrix. A date or a text has several."""
        return self.layout.positions

    def decision_outputs(self, X: Floats) -> Floats:
        """The probabilities with each class weighted as by the metric, or the values as one column."""
        return self._combined(X).suited_to(self.metric)

    def outputs(self, X: Floats) -> ModelOutputs:
        """The model's answers for `X`, a matrix of the layout."""
        combined = self._combined(X)
        return combined if self.decision is None else self.decision.outputs(combined)

    def prepared(self, X: Floats) -> Floats:
        """The matrix that the members get."""
        return X if self.recipe is None else self.recipe.transform(X)

    def _combined(self, X: Floats) -> ModelOutputs:
        prepared = self.prepared(X)
        members = {name: member.outputs(prepared) for name, member in self.members.items()}
        return self.combination.outputs(members)

    @property
    def keeping_rows(self) -> list[str]:
        """The members and recipe steps that hold training rows."""
        steps = zip(self.recipe.recipe.steps, self.recipe.learned, strict=True) if self.recipe else ()
        donors = [
            str(step) for step, by_column in steps if any("donors" in kept for kept in by_column.values())
        ]
        return [*donors, *(name for name, member in self.members.items() if member.keeps_rows)]

    def write(self, path: Path, inputs: Iterable[Path] = (), seconds: float = math.inf) -> None:
        """Write the model file, for its owner's eyes only if it holds training rows."""
        described = ("schema", "classes", "metric", "origin", "promise", "decision", "record")
        card = {name: getattr(self, name) for name in described}
        plain = self.layout.with_encoders({})
        card |= {"layout": {"features": plain.features, "sources": plain.sources}}
        card |= {"weights": self.combination.weights, "keeps_rows": bool(self.keeping_rows)}
        card |= {"recipe": self.recipe and self.recipe.to_plain()}
        stacker = self.combination.stacker
        fitted = {
            "members": {name: predictor_to_plain(member) for name, member in self.members.items()},
            "stacker": stacker and predictor_to_plain(stacker),
            "intervals": self.intervals and self.intervals.to_plain(),
            "text": {name: vars(encoder) for name, encoder in self.layout.encoders.items()},
            "held_out": self.held_out and vars(self.held_out),
            "probe": self.background,
            "answers": self._answers(),
        }
        write_model_file(to_plain(card) | {"fitted": fitted}, path, inputs, card["keeps_rows"], seconds)

    @classmethod
    def load(cls, path: str | Path, added: AddedTypes = tuple) -> Self:
        """Read a model file of any version. Nothing in it is run, and it must answer its probe as it did."""
        path = Path(path)
        card = read_card(path)
        with opening(path), zipfile.ZipFile(path) as archive, np.errstate(all="ignore"):
            source = ", ".join(map(str, card["origin"]["files"])) or "its table"
            hint = Message("Train it again on {}, with {}.", source, Hint("like", str(path)))
            if card["version"] == 1:
                fitted = fitted_of_version_1(list(card["weights"]), archive)
            else:
                fitted = with_arrays(card["fitted"], archive)
            try:
                model = cls._from_plain(card, fitted, added)
                answers = model._answers()
            except UnloadableEstimator as error:
                raise ReadError(Message("{} {} {}", path, error, hint)) from error
            if model.classes and not (model.outputs(model.background).matrix >= 0).all():
                raise ValueError("its answers are not probabilities")
            expected = answers if fitted["answers"] is None else fitted["answers"]
            if answers.shape != expected.shape or not np.allclose(
                answers, expected, PROBE_TOLERANCE, PROBE_TOLERANCE
            ):
                raise ReadError(
                    Message("{} no longer predicts as it did when it was written. {}", path, hint)
                )
        if card["version"] == 1:  # Its probe was made of real cells.
            return replace(model, background=background_rows(model.background, model.layout.features))
        return model

    @classmethod
    def _from_plain(cls, card: dict[str, Any], fitted: dict[str, Any], added: AddedTypes) -> Self:
        schema = _schema_of_version_1(card) if card["version"] == 1 else Schema.from_plain(card["schema"])
        parsings = schema.parsings
        if schema.target not in parsings or card["metric"] not in METRICS:
            raise ValueError("its class or metric is unknown")
        layout = FeatureLayout.from_plain(card["layout"]["features"], card["layout"]["sources"], parsings)
        layout = layout.with_encoders(text_encoders_from_plain(fitted.get("text", {}), layout))
        if fitted["probe"].shape[1:] != (len(layout.features),) or fitted["probe"].dtype != float:
            raise ValueError("its probe does not match its columns")
        _check_summaries(schema, layout)
        recipe = card["recipe"] and _recipe_from_plain(card["recipe"])
        classes, weights = as_labels(card["classes"]), card["weights"]
        if bool(classes) != (METRICS[card["metric"]].task == "classification"):
            raise ValueError("its metric does not suit its target")
        if not weights or not all(0 < weight <= 1 for weight in weights.values()):
            raise ValueError("its members' weights are not shares")
        width = len(recipe.features_out if recipe else layout.features)
        members = {
            name: predictor_from_plain(fitted["members"][name], width, len(classes), added)
            for name in weights
        }
        stacker = None
        if fitted["stacker"] is not None:
            stacker = predictor_from_plain(
                fitted["stacker"], (len(classes) or 1) * len(members), len(classes), added
            )
        intervals = None
        if not classes and fitted["intervals"] is not None:
            intervals = ConformalIntervals.from_plain(fitted["intervals"], len(layout.features))
        decision, held_out = from_plain(DecisionRule | None, card.get("decision")), None
        if decision:
            decision.check(len(classes))
            held_out = fitted["held_out"] and checked_record(
                HeldOutProbabilities, fitted["held_out"], {"classes": len(classes)}
            )
        return cls(
            schema=schema,
            classes=classes,
            metric=card["metric"],
            layout=layout,
            recipe=recipe or None,
            members=members,
            combination=Combination(weights, stacker),
            origin=card["origin"] | {key: [*map(as_text, card["origin"][key])] for key in ("files", "names")},
            background=fitted["probe"],
            decision=decision,
            held_out=held_out,
            record=from_plain(TrainingRecord | None, card.get("record")),
            promise=PromisedScore.from_plain(card["promise"], len(classes)) if card.get("promise") else None,
            intervals=intervals,
        )

    def _answers(self) -> Floats:
        return self.decision_outputs(self.background)


def _check_summaries(schema: Schema, layout: FeatureLayout) -> None:
    levels = {name: layout.features[first].levels for name, (first, *_) in layout.positions.items()}
    if schema.summaries and schema.summaries.keys() != {name for name, _ in layout.sources}:
        raise ValueError("its summaries are not those of its inputs")
    for name, summary in schema.summaries.items():
        if not set(summary.levels) <= set(levels.get(name, ())):
            raise ValueError(f"the summary of {name} has other levels")


def _schema_of_version_1(card: Mapping[str, Any]) -> Schema:
    levels = {feature["name"]: feature["levels"] for feature in card["layout"]["features"]}
    levels[card["target"]] = card["classes"]
    detected = card["origin"]["detected"]
    return Schema(
        {name: Parsing.from_plain(parsing) for name, parsing in card["parsings"].items()},
        card["target"],
        {name: as_text(theirs) for name, theirs in card["file_names"].items()},
        {name: TrainingValues(as_labels(labels), bool(labels)) for name, labels in levels.items()},
        detected["separator"],
        detected["decimal"],
    )


def _recipe_from_plain(plain: Mapping[str, Any]) -> "FittedRecipe":
    from tabscout.preparing.fitted_recipe import FittedRecipe  # Its steps are scikit-learn transformers.

    return FittedRecipe.from_plain(plain)
