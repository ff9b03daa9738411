"""The quick model's score with and without some columns, and the search for those that carry the score."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from tabscout.profiling.coded_columns import quantities
from tabscout.reading.batch import unnamed
from tabscout.stats.arrays import Floats, Indices
from tabscout.stats.sampling import stratified_order
from tabscout.tasks.column_screening import ScreenedColumns, screen, skill
from tabscout.tasks.folds import MIN_SCORED_OF_A_CLASS, Split
from tabscout.tasks.labeled_data import Feature, LabeledData
from tabscout.tasks.quick_model import QUICK_FOLDS, QUICK_ROWS
from tabscout.tasks.quick_trial import QuickTrial, judged_gain
from tabscout.tasks.task import Task

MAX_COLUMNS = 100
MIN_CLASS_ROWS = 10
MIN_SKILL = 0.35  # Of a suspect alone: 67.5% with two classes.
MIN_SHARE_ALONE = 0.6  # Of the skill of all columns.
# Without a suspect, the score falls by this much and so many standard errors, and either half of the skill
# goes or the errors grow so many times.
MIN_LOSS, LOSS_ERRORS, MORE_ERRORS = 0.05, 2.0, 1.75
# Two independent features add up to less than this many times the skill of the better one.
SYNERGY, MIN_PAIR_SKILL = 1.5, 0.5
MIN_QUANTITY_PAIR_SKILL = 0.8  # Two independent features of a quantity can add up to more than that.
MAX_TWINS, TWIN_SHARE = 3, 0.8  # Columns that can stand in for each other. More of them make an easy problem.


@dataclass(frozen=True)
class Ablation:
    """Trials on the same rows, with the `columns` and without them."""

    columns: tuple[str, ...]
    full: QuickTrial
    reduced: QuickTrial

    def loses(self, least: float, errors: float) -> bool:
        """Whether the score falls by that much, and by so many standard errors."""
        loss, error = judged_gain(self.full.judged, self.reduced.judged)
        return loss >= max(least, errors * error)

    @property
    def is_dominant(self) -> bool:
        full, reduced = _skill(self.full), _skill(self.reduced)
        is_most = reduced <= full / 2 or 1 - reduced >= MORE_ERRORS * (1 - full)
        return is_most and self.loses(MIN_LOSS, LOSS_ERRORS)


class Ablator:
    """Tries sets of columns on a sample of a task's rows, which is split as the task is.

    `frame` holds the rows behind the data, and `sources` names the column of each feature. Only the first
    of the columns in `ranked` are used, so the cost has a bound. `tick` is called before each trial.
    """

    def __init__(
        self,
        task: Task,
        frame: pl.DataFrame,
        sources: Sequence[str],
        ranked: Sequence[str],
        tick: Callable[[], None],
    ) -> None:
        self._task, self._tick, self._columns = task, tick, list(ranked[:MAX_COLUMNS])
        self._rows = _sample(task.data.strata, task.scoring.seed)
        self._frame = frame
        self._sources = sources

    def dominant(self) -> Ablation | None:
        """The column, or else the two or three, that most of the score rests on."""
        for suspect in self._suspects():
            if len(suspect.columns) < len(self._columns):
                ablation = self.without(suspect.columns)
                if suspect.relation is not None:  # A better model would find the relation itself.
                    ablation = replace(ablation, full=self._predict(extra=suspect.relation))
                if ablation.is_dominant:
                    return ablation
        return None

    def without(self, columns: Sequence[str]) -> Ablation:
        """At least one other column must remain."""
        return Ablation(tuple(columns), self._full, self._predict(dropped=columns))

    def adding(self, column: str) -> Ablation:
        """For a column of numbers that the task does not use."""
        values = quantities(self._values(column))
        return Ablation((column,), self._predict(extra=values), self._full)

    def _suspects(self) -> Iterator[ScreenedColumns]:
        y = self._task.data.y[self._rows]
        if len(np.unique(y)) < 2:
            return
        singles, pair = screen([self._values(name).alias(name) for name in self._columns], y)
        best, found = singles[0], []
        if pair is not None:
            better_part = max(single.skill for single in singles if single.columns[0] in pair.columns)
            least = MIN_PAIR_SKILL if self._task.data.classes else MIN_QUANTITY_PAIR_SKILL
            if pair.skill >= max(least, SYNERGY * better_part, TWIN_SHARE * best.skill):
                found.append(pair)
        if best.skill >= MIN_SKILL and best.skill >= MIN_SHARE_ALONE * _skill(self._full):
            found.append(best)
        yield from found
        # Where one can stand in for another, the score falls only without all of them.
        twins = [single for single in singles if single.skill >= max(MIN_PAIR_SKILL, TWIN_SHARE * best.skill)]
        twins += [suspect for suspect in found if suspect is pair]
        if found and 1 < len(twins) <= MAX_TWINS:
            columns = tuple(dict.fromkeys(name for twin in twins for name in twin.columns))
            yield ScreenedColumns(columns, best.skill, twins[-1].relation)

    def _values(self, column: str) -> pl.Series:
        return unnamed(self._frame, column).gather(self._rows)

    @cached_property
    def _full(self) -> QuickTrial:
        return self._predict()

    @cached_property
    def _splits(self) -> list[Split]:
        return self._task.row_splits(self._rows, QUICK_FOLDS, self._task.scoring.seed)

    def _predict(self, dropped: Collection[str] = (), extra: Floats | None = None) -> QuickTrial:
        self._tick()
        data, wanted = self._task.data, set(self._columns).difference(dropped)
        kept = [at for at, source in enumerate(self._sources) if source in wanted]
        X = data.matrix[self._rows[:, None], kept]
        features = [data.features[at] for at in kept]
        if extra is not None:
            X, features = np.column_stack([X, extra]), [*features, Feature("")]

        def side(rows: LabeledData) -> LabeledData:
            return rows.with_matrix(X[np.searchsorted(self._rows, rows.positions)], tuple(features))

        splits = [Split(side(split.train), side(split.test)) for split in self._splits]
        return QuickTrial(splits, self._task.scoring.seed)


def _sample(strata: Indices, seed: int) -> Indices:
    """Rows in order. The noise of a class with a handful of rows would hide any loss, so it is left out."""
    order = stratified_order(strata, seed, least=MIN_SCORED_OF_A_CLASS)
    is_large = np.bincount(strata) >= MIN_CLASS_ROWS
    if is_large.sum() >= 2:
        order = order[is_large[strata[order]]]
    return np.sort(order[:QUICK_ROWS])


def _skill(trial: QuickTrial) -> float:
    predictions = trial.judged
    if predictions.target.task == "regression":
        return float(1 - predictions.squared_error() ** 0.5)
    return float(
        skill(np.array(predictions.score("balanced_accuracy")), max(2, len(np.unique(predictions.y))))
    )
