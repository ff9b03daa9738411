"""A dataset and the scoring options become examples and the splits that every model shares."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl

from tabscout.core.errors import TabscoutError
from tabscout.core.progress import Progress, silent
from tabscout.evaluation.copies import join_copies
from tabscout.evaluation.examples import Examples, Floats, Indices
from tabscout.evaluation.folds import Split, forward_splits, stratified_order, stratified_splits
from tabscout.evaluation.scoring import Scoring
from tabscout.preparing.layout import Layout, codes
from tabscout.profiling.column import ColumnProfile
from tabscout.reading.parsing import Parsing
from tabscout.workflows.about import About, LeftOut
from tabscout.workflows.dataset import Dataset

# Raise it whenever folds or metrics change, so that stored scores count as stale.
PROTOCOL_VERSION = "1"
MOST_CELLS = 5_000_000
FEWEST_ROWS_OF_WIDE_TABLES = 2000


@dataclass(frozen=True)
class Task:
    """`frame` holds the typed rows behind `examples`. `test` holds those of a test file."""

    about: About
    scoring: Scoring
    columns: tuple[ColumnProfile, ...]
    layout: Layout
    examples: Examples
    frame: pl.DataFrame = field(repr=False)
    times: Floats | None = None
    test: Examples | None = None

    @cached_property
    def splits(self) -> list[Split]:
        return self.split(self.scoring.folds, self.scoring.seed)

    def split(self, folds: int, seed: int) -> list[Split]:
        if self.test is not None:
            return [Split(self.examples.take(stratified_order(self.examples.y, seed)), self.test)]
        if self.times is not None:
            return forward_splits(self.examples, self.times, folds, seed)
        return stratified_splits(self.examples, folds, seed)

    @property
    def protocol(self) -> str:
        """Scores can be compared only if they were taken under the same one."""
        scoring = self.scoring
        kinds = [name for name in ("group", "time", "test", "recipe") if getattr(scoring, name) is not None]
        sizes = f"rows={len(self.examples)} folds={scoring.folds} seed={scoring.seed}"
        return " ".join([PROTOCOL_VERSION, sizes, *kinds])


def make_task(dataset: Dataset, scoring: Scoring, progress: Progress = silent) -> Task:
    counts, about = dataset.class_counts(progress), dataset.about(progress)
    roles = {"gives the groups": scoring.group, "gives the time": scoring.time}
    given = {role: dataset.column(name, progress) for role, name in roles.items() if name is not None}
    group_column, time_column = given.get("gives the groups"), given.get("gives the time")
    reserved = {column.name: role for role, column in given.items()}
    columns = tuple(column for column in dataset.features(progress) if column.name not in reserved)
    if about.target in reserved or not columns:
        raise TabscoutError(
            "The group or time column cannot be the class or the only feature. Choose another."
        )

    rows = min(scoring.sample, max(FEWEST_ROWS_OF_WIDE_TABLES, MOST_CELLS // len(columns)))
    frame = dataset.sample(rows, progress, scoring.seed)
    notes = [f"Models see a sample of {frame.height:,} rows."] if frame.height < sum(counts.values()) else []
    times = None
    if time_column is not None:
        if undated := frame[time_column.name].null_count():
            notes.append(f"Rows without a time are not used: {undated:,}.")
            frame = frame.filter(frame[time_column.name].is_not_null())
        times = _times(frame, time_column)

    parsings = {column.name: column.parsing for column in columns}
    layout = Layout.of(frame, parsings)
    examples = _examples(frame, layout, about.target, counts)
    group = group_column.name if group_column else None if time_column else dataset.group_column(progress)
    if group is not None:
        examples = replace(examples, groups=_groups(frame[group]))
    test = None
    if scoring.test is not None:
        parsings[about.target] = dataset.column(about.target).parsing
        tested = _test_rows(dataset, scoring, parsings, about.target, rows, progress)
        examples, test = _with_test(examples, tested, layout, about.target)
        notes.append(f"Scored on {len(test):,} rows of {scoring.test}.")
    elif times is None:
        ungrouped, examples = examples, join_copies(examples)
        notes += ["Copies of a row stay in one fold."] if examples is not ungrouped else []

    already = {out.column for out in about.left_out}
    left_out = [LeftOut(name, role) for name, role in reserved.items() if name not in already]
    about = replace(about, left_out=(*about.left_out, *left_out), notes=(*about.notes, *notes))
    return Task(about, scoring, columns, layout, examples, frame, times, test)


def _examples(frame: pl.DataFrame, layout: Layout, target: str, counts: Mapping[str, float]) -> Examples:
    y = codes(frame[target], tuple(counts)).to_numpy().astype(np.intp)
    return Examples(layout.matrix(frame), y, layout.features, tuple(counts), np.array([*counts.values()]))


def _groups(values: pl.Series) -> Indices:
    """A row without a value is a group of its own."""
    ranks = values.rank("dense").fill_null(0).to_numpy().astype(np.intp)
    return np.where(ranks > 0, ranks, len(ranks) + 1 + np.arange(len(ranks)))


def _times(frame: pl.DataFrame, column: ColumnProfile) -> Floats:
    if column.kind not in ("numeric", "datetime", "ordinal") or frame.is_empty():
        raise TabscoutError(
            f"The time column {column.name!r} has no order: it is read as {column.kind}. "
            "Give it the kind datetime, numeric or ordinal, or choose another."
        )
    return Layout.of(frame, {column.name: column.parsing}).matrix(frame)[:, 0]


def _test_rows(
    dataset: Dataset,
    scoring: Scoring,
    parsings: Mapping[str, Parsing],
    target: str,
    most: int,
    progress: Progress,
) -> pl.DataFrame:
    """A uniform sample of the test file's rows that have a class, parsed as the dataset's are."""
    assert scoring.test is not None
    test = Dataset(scoring.test, saved=False)
    if any(path.exists() and path.samefile(own) for path in test.paths for own in dataset.paths):
        raise TabscoutError(f"{test.name} is the training file itself. Give another, or leave --test out.")
    table = test.table(progress).renamed(dataset.choices.rename)
    if absent := [name for name in parsings if name not in table.names]:
        raise TabscoutError(f"{test.name} has no column {absent[0]!r}. A test file needs the same columns.")
    random = np.random.default_rng(scoring.seed)
    kept, lots = pl.DataFrame(), np.empty(0)
    for batch in table.batches(parsings, progress):
        labelled = batch.filter(batch[target].is_not_null())
        lots = np.r_[lots, random.random(labelled.height)]
        drawn = np.sort(np.argsort(lots)[:most])
        kept, lots = kept.vstack(labelled)[drawn], lots[drawn]
    if kept.is_empty():
        raise TabscoutError(f"No row of {test.name} has a class, so there is nothing to score on.")
    return kept


def _with_test(
    train: Examples, frame: pl.DataFrame, layout: Layout, target: str
) -> tuple[Examples, Examples]:
    """Both sides, with the same classes. Rows of a class that only the test file has count as mistakes."""
    found = dict(frame[target].alias("class").value_counts().sort("class").iter_rows())
    if found.keys().isdisjoint(train.classes):
        raise TabscoutError(
            f"The test file has none of the classes {', '.join(train.classes[:5])}. Check it."
        )
    test = _examples(frame, layout, target, dict.fromkeys(train.classes, 0) | found)
    counts = np.pad(train.class_counts, (0, len(test.classes) - len(train.classes)))
    return replace(train, classes=test.classes, class_counts=counts), test
