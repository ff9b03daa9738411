"""Columns whose values name subjects, such as patients or machines, found by their values."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from tabscout.profiling.column import ColumnProfile
from tabscout.profiling.findings import names
from tabscout.reading.batch import unnamed
from tabscout.stats.sampling import uniform_sample
from tabscout.tasks.dependence.likeness import Likeness, correlation, thinned
from tabscout.tasks.dependence.trial import Trial, try_groups
from tabscout.tasks.grouping import column_groups
from tabscout.tasks.labeled_data import Feature, Indices, LabeledData

MAX_SCREENED, SCREENED_ROWS = 40, 4000
MIN_SUBJECTS, MIN_ROWS_EACH, MAX_SHARE = 10, 1.3, 0.15
# The other columns give a subject away if their correlations within subjects add up to this.
GIVEN_AWAY = 0.8
# Where only the key tells of the class, it needs so many values, and this correlation with it.
MIN_KEYS, TELLS = 20, 0.1
# A key that all but settles the class in so few rows each names subjects, and no category.
SETTLES, FEW_ROWS = 0.55, 50


@dataclass(frozen=True)
class Key:
    """A column whose values repeat, with the intraclass correlations of the other columns and the class."""

    name: str
    groups: Indices
    count: int
    of_columns: float
    of_class: float

    @property
    def is_given_away(self) -> bool:
        return self.of_columns >= GIVEN_AWAY

    @property
    def names_subjects(self) -> bool:
        """If not, its values may well recur in new rows, as shops and products do."""
        if names.mentions(self.name, names.CATEGORIES):
            return False
        return self.is_given_away or (self.of_class >= SETTLES and len(self.groups) <= FEW_ROWS * self.count)


def find_key(
    examples: LabeledData,
    likeness: Likeness,
    frame: pl.DataFrame,
    columns: Sequence[ColumnProfile],
    seed: int,
) -> Key | None:
    """The column that looks most like a key of subjects."""
    possible = [column for column in columns if _may_be_key(column)]
    # In a wide table, keys are labels or stand at either end.
    inward = sorted(range(len(possible)), key=lambda at: min(at, len(possible) - at))
    possible = sorted((possible[at] for at in inward), key=lambda column: column.kind == "numeric")
    rows = uniform_sample(SCREENED_ROWS, len(examples), seed)
    keys = [
        measure_key(examples, likeness, frame, column.name, rows, seed) for column in possible[:MAX_SCREENED]
    ]
    likely = [key for key in keys if key.is_given_away or (key.of_class >= TELLS and key.count >= MIN_KEYS)]
    is_label = {column.name: column.kind != "numeric" for column in possible}

    def rank(key: Key) -> tuple[float, bool]:
        """A subject's own figures part the rows as its key does. The key is a label, or named as one."""
        is_named = is_label[key.name] or names.names_a_key(key.name)
        return key.of_columns * key.is_given_away + key.of_class + 0.1 * is_named, key.is_given_away

    return max(likely, key=rank, default=None)


def measure_key(
    examples: LabeledData, likeness: Likeness, frame: pl.DataFrame, name: str, rows: Indices, seed: int
) -> Key:
    """Some of the `rows` are paired within each value, and with rows of the next value.

    Next values of a measurement are nearly as alike as equal ones, while those of a key are not.
    """
    groups = column_groups(frame, [name])
    if examples.groups is not None:  # Copies are alike for a plainer reason.
        rows = rows[np.unique(examples.groups[rows], return_index=True)[1]]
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
    alike[[examples.features[at].name == name for at in likeness.columns]] = 0
    strata = examples.strata[:, None]
    of_class = correlation(1.0 * (strata[first] != strata[same]), 1.0 * (strata[first] != strata[other]))
    return Key(
        name, groups, int(np.count_nonzero(np.bincount(groups))), float(alike.sum()), float(of_class[0])
    )


def try_key(examples: LabeledData, key: Key, seed: int) -> Trial:
    """Unseen values of the key, which then cannot help, against known ones.

    These get the key as a category, unless other columns give it away. That is then what the trial tests.
    """
    others = [at for at, feature in enumerate(examples.features) if feature.name != key.name]
    cells, features = examples.X[:, others], tuple(examples.features[at] for at in others)
    if not others:
        cells, features = np.zeros((len(examples), 1)), (Feature("nothing"),)
    category = Feature(key.name, "categorical", ("",) * key.count)
    known = (
        None if key.is_given_away else examples.with_matrix(np.c_[cells, key.groups], (*features, category))
    )
    return try_groups(examples.with_matrix(cells, features), key.groups, seed, known)


def is_a_measurement(column: ColumnProfile) -> bool:
    """Whether a column that parts the subjects is a figure of theirs, which models should see."""
    if column.kind != "numeric":
        return False
    has_fractions = any(value % 1 for value in column.quantiles.values() if value in column.counts)
    has_fractions |= any((end or 0) % 1 for end in (column.minimum, column.maximum))
    return has_fractions or names.mentions(column.name, names.MEASURES)


def _may_be_key(column: ColumnProfile) -> bool:
    if not MIN_SUBJECTS <= column.distinct <= column.present / MIN_ROWS_EACH or column.kind == "ordinal":
        return False
    commonest = next(iter(column.counts.values()), 0)
    return commonest <= MAX_SHARE * column.present and column.missing <= column.present
