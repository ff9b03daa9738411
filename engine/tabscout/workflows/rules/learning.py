"""Learns named rules from a task's rows, and scores that way of learning on rows it has not seen."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from tabscout.core.errors import TabscoutError
from tabscout.core.progress import Progress, Step, silent
from tabscout.evaluation.examples import Floats, Indices
from tabscout.evaluation.folds import forward_splits, stratified_splits
from tabscout.evaluation.scoring import Scoring
from tabscout.rules.applying import fired_rules
from tabscout.rules.base import Rule, RuleBase
from tabscout.rules.checking import Tally, confusion_score
from tabscout.rules.learner import RuleClassifier
from tabscout.rules.naming import named_rule
from tabscout.rules.recipes import between_intervals, coarsened
from tabscout.rules.settings import DETAILS, Learning
from tabscout.workflows.data.dataset import Dataset
from tabscout.workflows.data.task import make_task
from tabscout.workflows.rules.binding import checked, find_column, refuse_class

# How far each metric evens out the classes: 0 leaves them as they are, and 1 makes them weigh the same.
BALANCE = {"accuracy": 0.0, "f1_macro": 0.5, "balanced_accuracy": 1.0, "roc_auc": 1.0}
RECIPE_NOTE = "Rules take the recipe's columns and intervals. They keep the file's units and missing cells."


@dataclass(frozen=True)
class CurvePoint:
    """What one setting of `detail` gives, on average over the folds."""

    detail: int
    rules: float
    conditions: float
    score: float
    accuracy: float


@dataclass(frozen=True)
class Holdout:
    """`train` numbers rows of the task. `test` holds the typed rows that score what they teach."""

    train: Indices
    test: pl.DataFrame


class RuleLearner:
    def __init__(self, dataset: Dataset, scoring: Scoring, progress: Progress = silent) -> None:
        self.task = task = make_task(dataset, scoring, progress)
        self.metric, self.classes = scoring.metric, task.examples.classes
        self.rows = np.arange(len(task.examples))
        self.about = replace(
            task.about, notes=(*task.about.notes, *[RECIPE_NOTE] * (scoring.recipe is not None))
        )
        self._file_names = {new: old for old, new in dataset.choices.rename.items() if new != old}
        usable = task.frame.columns if task.test_frame is None else task.test_frame.columns
        self.parsings = {c.name: c.parsing for c in dataset.profile(progress).columns if c.name in usable}
        for feature, (name, _) in zip(task.layout.features, task.layout.sources, strict=True):
            if feature.kind == "ordinal":
                self.parsings[name] = replace(self.parsings[name], levels=feature.levels)
        # A sample holds more than their share of rare classes' rows.
        sampled = np.bincount(task.examples.y, minlength=len(self.classes))
        self._stands_for = task.examples.class_counts / sampled.clip(1)

    def declared(self, base: RuleBase) -> RuleBase:
        """The rules as rules about this table, with its class and its reading of their columns."""
        target = self.about.target
        names = [find_column(name, [name], self.parsings) for name in base.columns]
        refuse_class([name for name in base.columns if name == target])
        parsings = {name: self.parsings[name] for name in (*names, target)}
        file_names = {name: self._file_names[name] for name in parsings if name in self._file_names}
        return checked(replace(base, target=target, parsings=parsings, file_names=file_names))

    def weights(self, rows: Indices) -> Floats:
        """What each of the rows counts under the metric. Their mean is 1."""
        by_class = self._stands_for / self.task.examples.class_counts.clip(1) ** BALANCE[self.metric]
        weights = by_class[self.task.examples.y[rows]]
        return np.asarray(weights / weights.mean())

    def learn(self, rows: Indices, learning: Learning, pinned: Sequence[Rule] = ()) -> RuleBase:
        """The pinned rules come first, and the rest are learned from the rows that they leave."""
        room = learning.max_rules and learning.max_rules - len(pinned)
        if room is not None and room < 1:
            raise TabscoutError(
                f"{len(pinned)} pinned rules and the default are past the bound on rules. Raise it."
            )
        if pinned:
            left = fired_rules(self.declared(RuleBase(tuple(pinned))), self.task.frame[rows]) == len(pinned)
            rows, room = (rows[left], room) if left.any() else (rows, 1)
        examples = self.task.examples.take(rows)
        model = RuleClassifier(
            examples.features,
            self.task.scoring.seed,
            method=learning.method,
            simplicity=learning.simplicity,
            max_rules=room,
            max_conditions=learning.max_conditions,
        )
        X = examples.X
        if self.task.scoring.recipe is not None:
            fitted = self.task.fitter(silent).fit(examples, self.task.identities[rows])[0]
            X = coarsened(X, examples.features, fitted.transform(X), fitted.features_out)
        rules = model.fit(X, examples.y, self.weights(rows)).rules_
        if X is not examples.X:
            rules = between_intervals(rules, X, examples.X)
        classes = tuple(self.classes[code] for code in model.classes_)
        return self.declared(
            RuleBase((*pinned, *(named_rule(rule, self.task.layout, classes) for rule in rules)))
        )

    def holdouts(self, folds: int) -> list[Holdout]:
        """The splits that every model gets."""
        if self.task.test_frame is not None:
            return [Holdout(self.rows, self.task.test_frame)]
        return self.folds(self.rows, folds)

    def folds(self, rows: Indices, folds: int) -> list[Holdout]:
        task = self.task
        numbered = replace(task.examples, X=self.rows[:, None].astype(float)).take(rows)
        if task.times is None:
            splits = stratified_splits(numbered, folds, task.scoring.seed)
        else:
            splits = forward_splits(numbered, task.times[rows], folds, task.scoring.seed)
        sides = ((split.train, split.test) for split in splits)
        pairs = ([np.sort(side.X[:, 0]).astype(np.intp) for side in pair] for pair in sides)
        return [Holdout(train, task.frame[test]) for train, test in pairs]

    def score(self, confusion: Indices, metric: str | None = None, *, sampled: bool = True) -> float:
        """`sampled` rows are the task's own, and are weighted back to the whole table's class shares."""
        size = len(self.classes)
        weights = self._stands_for[:, None] if sampled else 1
        return confusion_score(confusion[:size] * weights, metric or self.metric)

    def validate(
        self, holdouts: Sequence[Holdout], learning: Learning, pinned: Sequence[Rule], progress: Progress
    ) -> tuple[CurvePoint, Indices]:
        """Also gives the confusion matrix of all the held-out rows."""
        size, sizes = len(self.classes), []
        confusion = np.zeros((size, size), dtype=np.intp)
        for done, holdout in enumerate(holdouts):
            progress(Step("Scoring on held-out rows", done, len(holdouts), "folds"))
            base = self.learn(holdout.train, learning, pinned)
            confusion += Tally(base, self.classes).add(holdout.test).confusion[:size, :size]
            sizes.append((len(base.rules), len(base.conditions)))
        sampled = holdouts[0].test is not self.task.test_frame
        scores = (self.score(confusion, metric, sampled=sampled) for metric in (self.metric, "accuracy"))
        return CurvePoint(learning.detail, *np.mean(sizes, axis=0).tolist(), *scores), confusion

    def curve(
        self, holdouts: Sequence[Holdout], learning: Learning, pinned: Sequence[Rule], progress: Progress
    ) -> Iterator[CurvePoint]:
        for done, detail in enumerate(DETAILS):

            def tick(step: Step, done: int = done) -> None:
                progress(
                    Step(
                        "Trying sizes", done * len(holdouts) + step.done, len(DETAILS) * len(holdouts), "fits"
                    )
                )

            yield self.validate(holdouts, replace(learning, detail=detail), pinned, tick)[0]
