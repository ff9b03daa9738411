"""Columns whose values name subjects, such as patients or machines, found by their values."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from tabscout.profiling.column import ColumnProfile
from tabscout.profiling.findings import names
from tabscout.reading.batch import unnamed
from tabscout.stats.arrays import Indices
from tabscout.stats.sampling import uniform_sample
from tabscout.tasks.dependence.similarity import RowSimilarity, correlation, target_differences, thinned
from tabscout.tasks.dependence.trial import LARGE_DROP, MIN_DROP, SplitTrial, try_groups
from tabscout.tasks.grouping import column_groups
from tabscout.tasks.labeled_data import Feature, LabeledData

MAX_SCREENED, SCREENED_ROWS = 40, 4000
MIN_SUBJECTS, MIN_ROWS_EACH, MAX_SHARE = 10, 1.3, 0.15
# The other columns give a subject away if their correlations within subjects add up to this.
GIVEN_AWAY = 0.8
# Where only the key predicts the target, it needs so many values, and this correlation with it.
MIN_KEYS, MIN_TARGET_CORRELATION = 20, 0.1
# A key that all but settles the target in so few rows each names subjects, and no category.
SETTLES, FEW_ROWS = 0.5, 50
MAX_SKEW_OF_KEYS, MAX_MISSING = 0.5, 0.15


@dataclass(frozen=True)
class SubjectKey:
    """A column whose values repeat, with the intraclass correlations of the other columns and the target."""

    column: ColumnProfile
    groups: Indices
    count: int
    of_columns: float
    of_target: float

    @property
    def name(self) -> str:
        return self.column.name

    @property
    def is_given_away(self) -> bool:
        return self.of_columns >= GIVEN_AWAY

    @property
    def is_likely(self) -> bool:
        if np.bincount(self.groups).max() > MAX_SHARE * len(self.groups):
            return False
        tells = (
            self.of_target >= MIN_TARGET_CORRELATION
            and self.count >= MIN_KEYS
            and not is_a_measurement(self.column)
        )
        return self.is_given_away or tells

    @property
    def rank(self) -> float:
        """A subject's own figures part the rows as its key does, so the key is given a start."""
        start = 0.2 * (self.column.kind != "numeric") + 0.2 * (not is_a_measurement(self.column))
        return self.of_columns * self.is_given_away + self.of_target + start

    @property
    def is_certain(self) -> bool:
        """Whether it names subjects so plainly that a quick model, which may be weak, cannot clear it."""
        is_key = self.count >= MIN_KEYS and self.has_few_rows and not is_a_measurement(self.column)
        return is_key and self.is_given_away and self.of_target >= 2 * MIN_TARGET_CORRELATION

    @property
    def has_few_rows(self) -> bool:
        return len(self.groups) <= FEW_ROWS * self.count

    @property
    def drop_needed(self) -> float:
        return LARGE_DROP if is_a_measurement(self.column) else MIN_DROP

    @property
    def names_subjects(self) -> bool:
        """Whether new rows will have new values. If not, they may recur, as shops and products do."""
        if names.mentions(self.name, names.CATEGORIES):
            return False
        return self.is_given_away or (self.of_target >= SETTLES and self.has_few_rows)


def find_key(
    data: LabeledData,
    likeness: RowSimilarity,
    frame: pl.DataFrame,
    columns: Sequence[ColumnProfile],
    seed: int,
) -> SubjectKey | None:
    """The column that looks most like a key of subjects."""
    possible = [column for column in columns if _may_be_key(column)]
    # In a wide table, keys are labels or stand at either end.
    inward = sorted(range(len(possible)), key=lambda at: min(at, len(possible) - at))
    possible = sorted((possible[at] for at in inward), key=lambda column: column.kind == "numeric")
    rows = uniform_sample(SCREENED_ROWS, len(data), seed)
    keys = [measure_key(data, likeness, frame, column, rows, seed) for column in possible[:MAX_SCREENED]]
    return max((key for key in keys if key.is_likely), key=lambda key: key.rank, default=None)


def measure_key(
    data: LabeledData,
    likeness: RowSimilarity,
    frame: pl.DataFrame,
    column: ColumnProfile,
    rows: Indices,
    seed: int,
) -> SubjectKey:
    """Some of the `rows` are paired within each value, and with rows of the next value.

    Next values of a measurement are nearly as alike as equal ones, while those of a key are not.
    """
    name = column.name
    groups = column_groups(frame, [name])
    if data.groups is not None:  # Copies are alike for a plainer reason.
        rows = rows[np.unique(data.groups[rows], return_index=True)[1]]
    random = np.random.default_rng(seed)
    rows = random.permutation(rows[unnamed(frame, name).is_not_null().to_numpy()[rows]])
    rows = rows[groups[rows].argsort(kind="stable")]
    _, starts, level, sizes = np.unique(
        groups[rows], return_index=True, return_inverse=True, return_counts=True
    )
    places = thinned(np.flatnonzero((np.diff(level) == 0) & (level[1:] < len(sizes) - 1)))
    following = level[places] + 1
    first, same, other = (
        rows[places],
        rows[places + 1],
        rows[random.integers(sizes[following]) + starts[following]],
    )
    alike = correlation(likeness.differences(first, same), likeness.differences(first, other))
    alike[[data.features[at].name == name for at in likeness.columns]] = 0
    of_target = correlation(*(target_differences(data, first, rows)[:, None] for rows in (same, other)))
    return SubjectKey(
        column, groups, int(np.count_nonzero(np.bincount(groups))), float(alike.sum()), float(of_target[0])
    )


def try_key(data: LabeledData, key: SubjectKey, seed: int) -> SplitTrial:
    """Unseen values of the key, which then cannot help, against known ones.

    These get the key as a category, unless other columns give it away. That is then what the trial tests.
    """
    others = [at for at, feature in enumerate(data.features) if feature.name != key.name]
    cells, features = data.X[:, others], tuple(data.features[at] for at in others)
    if not others:
        cells, features = np.zeros((len(data), 1)), (Feature("nothing"),)
    category = Feature(key.name, "categorical", ("",) * key.count)
    known = None if key.is_given_away else data.with_matrix(np.c_[cells, key.groups], (*features, category))
    return try_groups(data.with_matrix(cells, features), key.groups, seed, known)


def is_a_measurement(column: ColumnProfile) -> bool:
    """Whether a column is a figure of the subjects, which models should see, and no mere key."""
    if column.kind != "numeric" or names.names_a_key(column.name) or names.names_a_code(column.name):
        return False
    has_fractions = any((end or 0) % 1 for end in (column.minimum, column.maximum))
    is_skewed = abs(column.skewness or 0) > MAX_SKEW_OF_KEYS
    return has_fractions or is_skewed or names.mentions(column.name, names.MEASURES)


def _may_be_key(column: ColumnProfile) -> bool:
    least = MIN_KEYS if is_a_measurement(column) else MIN_SUBJECTS
    is_repeated = least <= column.distinct <= column.present / MIN_ROWS_EACH
    return is_repeated and column.kind != "ordinal" and column.missing <= MAX_MISSING * column.present
