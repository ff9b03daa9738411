"""One pass over a large table, which sorts its rows into those that are fitted, watched and held out."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from tabscout.core.progress import Progress, ProgressStep
from tabscout.models.whole_file.inputs import FOLDS
from tabscout.models.whole_file.row_spool import RowSpool
from tabscout.preparing.feature_layout import FeatureLayout
from tabscout.reading.batch import unnamed
from tabscout.stats.arrays import Floats, Indices
from tabscout.stats.duplicates import expected_equal_pairs
from tabscout.tasks.duplicate_groups import join_copies
from tabscout.tasks.labeled_data import LabeledData
from tabscout.tasks.row_sides import FITTED, HELD, WATCHED, Placing, RowSides, by_blocks, by_copies, by_time
from tabscout.tasks.target import ClassTarget, QuantityTarget
from tabscout.workflows.data.dataset import Dataset
from tabscout.workflows.data.task import DatasetTask

WATCHED_SHARE, MAX_WATCHED_ROWS, MAX_WATCHED_CELLS = 0.1, 30_000, 3_000_000
# A category gains the levels that the sample lacks, up to so many.
MAX_LEVELS = 200_000
# Where chance gives fewer of the rows an equal than this, equal rows are copies.
RARE_EQUALS = 0.01


@dataclass(frozen=True)
class SpooledTable:
    """The rows of each side, the sample's first. `watched_rows` are some of the `watched`, in memory.

    Their features have the levels of all rows. It `is_whole` unless the pass was cut short.
    """

    fitted: RowSpool
    watched: RowSpool
    held: RowSpool
    watched_rows: LabeledData
    is_whole: bool


class TableSpooler:
    """Extends the split of a `task`'s sample to the whole table. `inner` lacks the held-out rows."""

    def __init__(self, dataset: Dataset, task: DatasetTask, inner: DatasetTask, progress: Progress) -> None:
        self._dataset, self._task, self._inner, self._progress = dataset, task, inner, progress
        self._layout = inner.layout
        self._target, validation = task.about.target_name, task.validation
        self._inputs = [column.name for column in task.columns]
        splitting = [*validation.group, *filter(None, [validation.time])]
        names = dict.fromkeys([*self._inputs, *splitting, self._target])
        self._parsings = {name: dataset.column(name, progress).parsing for name in names}
        rows = np.arange(len(task.data))
        kept, self._held = task.hold_out() if task.test is None else (rows, rows[:0])
        fitted, self._watched = (kept[rows] for rows in inner.hold_out())
        self._sides = np.full(len(task.data), HELD)
        self._sides[kept] = WATCHED
        self._sides[fitted] = FITTED

    def spool(self, rows: float, is_late: Callable[[], bool]) -> SpooledTable:
        """About so many `rows`, drawn evenly. Once it `is_late`, the rest of the table is left unread."""
        task, total = self._task, self._task.about.rows - self._task.about.rows_without_class
        spools = [RowSpool(len(task.layout.features)) for _ in (FITTED, WATCHED, HELD)]
        watched = min(MAX_WATCHED_ROWS, MAX_WATCHED_CELLS // len(task.layout.features))
        sides = self._row_sides(min(WATCHED_SHARE, watched / min(rows, total)))
        # What was learned from the inner rows, such as the scores of a text, is cross-fitted in their matrix.
        is_inner, lots = self._sides != HELD, sides.lots(task.frame)
        _append(spools, self._inner.data, self._sides[is_inner], lots[is_inner])
        _append(spools, self._encoded(task.frame.filter(~is_inner)), self._sides[~is_inner], lots[~is_inner])
        sampled, is_whole = len(spools[WATCHED]), True
        share = (rows - len(task.data)) / (total - len(task.data))
        random, done = np.random.default_rng([task.scoring.seed, 1]), 0
        for batch in self._labelled_batches():
            self._progress(ProgressStep("Reading all rows", done, total, "rows"))
            if is_late():
                is_whole = False
                break
            lots, done = sides.lots(batch), done + len(batch)
            placed = sides(batch, lots)
            taken = np.flatnonzero((placed <= HELD) & (random.random(len(batch)) < share))
            self._add_levels(batch := batch[taken])
            _append(spools, self._encoded(batch), placed[taken], lots[taken])
        # The head of a file may be unlike the rest, so it judges nothing.
        records = spools[WATCHED].sample(sampled, watched if is_whole else 0)
        y, target = records["y"].astype(task.data.y.dtype), task.data.target
        if isinstance(target, QuantityTarget):
            target = replace(target, values=y)
        watched_rows = LabeledData(records["X"].astype(float), y, self._layout.features, target)
        return SpooledTable(spools[FITTED], spools[WATCHED], spools[HELD], watched_rows, is_whole)

    def _labelled_batches(self) -> Iterator[pl.DataFrame]:
        for batch in self._dataset.table(self._progress).batches(self._parsings):
            values = unnamed(batch, self._target)
            yield batch.filter(values.is_finite() if values.dtype.is_float() else values.is_not_null())

    def _encoded(self, frame: pl.DataFrame) -> LabeledData:
        target = self._task.data.target
        return LabeledData(self._layout.matrix(frame), target.encode(frame[self._target]), (), target)

    def _add_levels(self, batch: pl.DataFrame) -> None:
        """New levels go last, so that the models of the sample still know the others by their codes."""
        features = list(self._layout.features)
        for at, (feature, (name, part)) in enumerate(zip(features, self._layout.sources, strict=True)):
            if feature.kind == "categorical" and part is None and len(feature.levels) < MAX_LEVELS:
                labels = unnamed(batch, name).unique(maintain_order=True).drop_nulls().cast(pl.String)
                new = labels.filter(~labels.is_in(pl.Series(feature.levels, dtype=pl.String).implode()))
                features[at] = replace(feature, levels=(*feature.levels, *new)[:MAX_LEVELS])
        self._layout = replace(self._layout, features=tuple(features))

    def _row_sides(self, watched_share: float) -> RowSides:
        task, validation = self._task, self._task.validation
        keys = [validation.group] if validation.group else []
        if task.data.groups is not None and validation.kind not in ("time", "test") and self._has_copies():
            keys.append(tuple(self._inputs))
        share = 0.0 if validation.kind in ("time", "blocked") else watched_share
        placings = list(self._placings())
        return RowSides(task.frame, self._sides, [*self._parsings], keys, placings, share, task.scoring.seed)

    def _placings(self) -> Iterator[Placing]:
        task, target = self._task, self._task.data.target
        if task.times is not None and (time := task.validation.time):
            clock = FeatureLayout.of(task.frame, {time: self._parsings[time]}).only([0])
            starts = task.times[self._watched].min(), task.times[self._held].min()
            yield by_time(lambda batch: clock.matrix(batch)[:, 0], *starts)
        if task.validation.kind == "blocked" and isinstance(target, ClassTarget):
            yield by_blocks(
                lambda rows: target.encode(rows[self._target]), target.counts, task.frame, self._sides
            )
        elif task.validation.kind == "blocked":
            counts = np.array([target.rows])
            yield by_blocks(lambda rows: np.zeros(len(rows), np.intp), counts, task.frame, self._sides)
        if task.test_frame is not None and self._has_copies():
            yield by_copies(task.test_frame, self._inputs)

    def _has_copies(self) -> bool:
        """Whether equal rows are copies of each other, and not equal by chance."""
        data, rows = self._task.data, round(self._task.data.target.rows)
        return join_copies(replace(data, groups=None)).groups is not None or (
            expected_equal_pairs(data.X.T, rows) < RARE_EQUALS * rows
        )


def _append(spools: list[RowSpool], data: LabeledData, sides: Indices, lots: Floats) -> None:
    X, folds = data.X, (lots * 2**20).astype(np.intp) % FOLDS
    for side, spool in enumerate(spools):
        rows = np.flatnonzero(sides == side)
        spool.append(X[rows], data.y[rows], folds[rows])
