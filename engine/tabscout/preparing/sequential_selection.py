"""Feature selection by trying subsets on a model, in a cross-validation of the training rows alone."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from tabscout.core.errors import TabscoutError
from tabscout.core.fit_call import FitCall, FitFailure
from tabscout.core.fit_runner import FitRunner
from tabscout.preparing.association import chi_squared_p_value, crossed, discrete
from tabscout.preparing.selecting import IRRELEVANT, SIGNIFICANCE, Selector
from tabscout.stats.arrays import Floats, Indices
from tabscout.stats.entropy import mutual_information, symmetric_uncertainty
from tabscout.stats.sampling import stratified_order
from tabscout.tasks.cross_validation import Trainer, cross_validate, fit_timeout
from tabscout.tasks.duplicate_groups import join_copies
from tabscout.tasks.folds import Split, stratified_splits
from tabscout.tasks.labeled_data import LabeledData
from tabscout.tasks.measured_score import MeasuredScore
from tabscout.tasks.prior_adjusted import PriorAdjustedClassifier
from tabscout.tasks.scaled_regressor import ScaledRegressor
from tabscout.tasks.target import ClassTarget, QuantityTarget

MAX_ROWS = 1500
MAX_CANDIDATES = 30
FOLDS = 3
MIN_GAIN = 0.002
# The symmetric uncertainty from which a dropped column is called redundant with a kept one.
REDUNDANT = 0.2


def _tree(train: LabeledData) -> PriorAdjustedClassifier | ScaledRegressor:
    if not train.classes:
        return ScaledRegressor(DecisionTreeRegressor(min_samples_leaf=10, random_state=0)).fit(
            train.X, train.y
        )
    return PriorAdjustedClassifier(
        DecisionTreeClassifier(min_samples_leaf=2, random_state=0), train.class_target.priors
    ).fit(train.X, train.y)


def _merit(trainer: Trainer, splits: list[Split], metric: str) -> float:
    return MeasuredScore(cross_validate(trainer, splits), metric).merit


@dataclass(eq=False, repr=False)
class ForwardSelector(Selector):
    """Adds the column that helps most, until none does.

    A column's score is what the model gained by it when it was last tried. Without a `trainer` the model is
    a tree. Rows with the same number in `groups` share a fold.
    """

    trainer: Trainer | None = None
    metric: str | None = None
    groups: Indices | None = None
    random_state: int = 0
    runner: FitRunner | None = None

    takes_quantity = True
    adds: ClassVar[bool] = True

    def _judge(self, X: Floats, y: NDArray[Any], chosen: list[int]) -> list[tuple[float, str | None]]:
        target = (
            QuantityTarget.of(y)
            if y.dtype.kind == "f"
            else ClassTarget(tuple(map(str, self.labels_)), np.bincount(y))
        )
        table = LabeledData(X, y, self.features_in_, target, self.groups)
        data = join_copies(table.take(stratified_order(table.strata, self.random_state)[:MAX_ROWS]))
        columns = {i: discrete(data.X[:, i], data.strata, feature) for i, feature in self._chosen()}
        tables = {index: crossed(column, data.strata + 1) for index, column in columns.items()}
        tried = sorted(chosen, key=lambda index: -mutual_information(tables[index]))[:MAX_CANDIDATES]
        fixed = set(range(X.shape[1])) - set(chosen)
        if len(data) < 2 or (data.groups is not None and np.ptp(data.groups) == 0):
            return [(0.0, None)] * len(chosen)  # Nothing can be held out to judge by.
        splits = stratified_splits(data, FOLDS, self.random_state)
        with self.runner or FitRunner() as runner:
            kept, worth = self._search(partial(self._scores, runner, splits), fixed, tried)

        def reason(index: int) -> str:
            if chi_squared_p_value(tables[index]) > SIGNIFICANCE:
                return IRRELEVANT
            if index not in tried:
                return f"not among the {MAX_CANDIDATES} tried"
            shared = {k: symmetric_uncertainty(crossed(columns[k], columns[index])) for k in kept - fixed}
            if shared and shared[twin := max(sorted(shared), key=shared.__getitem__)] >= REDUNDANT:
                return f"redundant with {self.features_in_[twin].name}"
            return "does not help the model"

        return [(worth.get(index, 0.0), None if index in kept else reason(index)) for index in chosen]

    def _search(
        self, score: Callable[[list[set[int]]], list[float]], fixed: set[int], tried: list[int]
    ) -> tuple[set[int], dict[int, float]]:
        kept = fixed if self.adds else fixed | set(tried)
        [current] = score([kept])
        open_ = tried[:: 1 if self.adds else -1]
        worth: dict[int, float] = {}
        while open_ and (self.adds or len(kept) > 1):
            scores = dict(zip(open_, score([kept ^ {index} for index in open_]), strict=True))
            worth |= {index: (merit - current) * (1 if self.adds else -1) for index, merit in scores.items()}
            best = max(open_, key=scores.__getitem__)
            if scores[best] - current < (MIN_GAIN if self.adds else -1e-12):
                break
            kept, current = kept ^ {best}, scores[best]
            open_.remove(best)
        return kept, worth

    def _scores(self, runner: FitRunner, splits: list[Split], subsets: list[set[int]]) -> list[float]:
        """The model's cross-validated merit on each subset of the columns."""
        calls = (self._call(splits, subset) for subset in subsets)
        merits = {}
        for index, result in runner.run(enumerate(calls), self._tick):
            if isinstance(result, FitFailure):
                raise TabscoutError(f"The selection's model failed: {result}. Name another.")
            merits[index] = result
        return [merits[index] for index in range(len(subsets))]

    def _call(self, splits: list[Split], subset: set[int]) -> FitCall[float]:
        columns = sorted(subset) or [0]

        def narrowed(rows: LabeledData) -> LabeledData:
            matrix = rows.matrix[:, columns] if subset else np.zeros((len(rows.matrix), 1))
            return replace(rows, matrix=matrix, features=tuple(rows.features[index] for index in columns))

        narrow = [Split(narrowed(split.train), narrowed(split.test)) for split in splits]
        trainer = self.trainer if self.trainer and subset else _tree
        metric = self.metric or splits[0].train.target.default_metric
        return FitCall(partial(_merit, trainer, narrow, metric), fit_timeout(narrow[0].train, FOLDS))


class BackwardSelector(ForwardSelector):
    """Drops the column that is missed least, until any loss would lower the score."""

    adds = False
