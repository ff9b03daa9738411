"""Whole numbers that are codes, such as a zip code, and predict the target better as categories."""

from itertools import islice

import numpy as np

from tabscout.profiling.coded_columns import MISSING, code_columns, level_codes
from tabscout.profiling.column import ColumnProfile
from tabscout.profiling.findings import names
from tabscout.profiling.findings.evidence import class_problem, target_strata
from tabscout.profiling.profile import Profile
from tabscout.reading.batch import unnamed
from tabscout.stats.arrays import Indices
from tabscout.stats.contingency import contingency, independence_p_value

MAX_LEVELS, MIN_ROWS_EACH = 2000, 5
MAX_NAMED = 50
MAX_UNNAMED = 20  # More columns like this are pixels, counts or answers on a scale.
MAX_CLASSES = 100
# A name such as `city_id` is evidence. Without one, the values alone must show that their order is idle.
NAMED_SIGNIFICANCE, NAMED_ROUGHNESS, FEW_LEVELS = 1e-3, 0.3, 40
UNNAMED_SIGNIFICANCE, UNNAMED_ROUGHNESS, MIN_UNNAMED_LEVELS = 1e-9, 0.7, 10
UNNAMED_ROWS, CORRELATED_ROWS, CORRELATED_COLUMNS = 10_000, 2000, 100


def numeric_codes(profile: Profile, target: str | None) -> list[str]:
    """The columns of whole numbers whose value predicts the target, while their order does not."""
    column = next((column for column in profile.columns if column.name == target), None)
    if column is None:
        return []
    if column.kind != "numeric" and (class_problem(column) or column.distinct > MAX_CLASSES):
        return []
    classes = target_strata(unnamed(profile.sample, column.name))
    candidates = [c for c in profile.columns if c.name != target and _may_be_codes(c, len(classes))]
    named = [c for c in candidates if names.names_a_code(c.name)]
    unnamed_ones = (c for c in candidates if c.distinct >= MIN_UNNAMED_LEVELS and _name_says_nothing(c.name))
    others = list(islice(unnamed_ones, MAX_UNNAMED + 1))
    found = []
    for column in (*named[:MAX_NAMED], *(others if len(others) <= MAX_UNNAMED else ())):
        is_named, values = names.names_a_code(column.name), unnamed(profile.sample, column.name)
        step = 1 if is_named else 1 + len(values) // UNNAMED_ROWS
        levels, labels = level_codes(values.gather_every(step)), classes[::step]
        known = (levels != MISSING) & (labels != MISSING)
        table = contingency(levels[known], labels[known])
        if not _is_nominal(table[table.any(axis=1)], is_named) or (values % 1 != 0).any():
            continue
        if is_named or not _correlates(column, profile):
            found.append(column.name)
    return found


def _may_be_codes(column: ColumnProfile, sampled_rows: int) -> bool:
    most = min(MAX_LEVELS, min(column.present, sampled_rows) / MIN_ROWS_EACH)
    if not (column.parsing.is_plain_number and 3 <= column.distinct <= most) or column.unreadable:
        return False
    return all(end is not None and end % 1 == 0 for end in (column.minimum, column.maximum))


def _name_says_nothing(name: str) -> bool:
    is_a_quantity = names.mentions(name, names.MEASURES | names.TIMES)
    return not (is_a_quantity or names.names_a_code(name) or names.names_an_entity(name))


def _correlates(column: ColumnProfile, profile: Profile) -> bool:
    """Whether another quantity rises or falls with it, which shows that its order means something."""
    others = (other for other in profile.columns if not other.parsing.holds_labels and other is not column)
    columns = [unnamed(profile.sample, each.name) for each in (column, *islice(others, CORRELATED_COLUMNS))]
    rows = np.arange(0, profile.sample.height, 1 + profile.sample.height // CORRELATED_ROWS)
    scores = code_columns(columns, rows).scores
    return bool((np.abs(scores[1:] @ scores[0]) > 4 / np.sqrt(len(rows))).any())


def _is_nominal(table: Indices, is_named: bool) -> bool:
    """Whether the values act as categories. `table` counts each value, in order, by class."""
    if len(table) < 3:
        return False
    if is_named:
        is_unordered = len(table) <= FEW_LEVELS or _roughness(table) >= NAMED_ROUGHNESS
        return is_unordered and independence_p_value(table) < NAMED_SIGNIFICANCE
    shares = table.sum(axis=1) / table.sum()
    is_spread = 1 / (shares @ shares) >= 0.75 * MIN_UNNAMED_LEVELS
    return (
        is_spread
        and _roughness(table) >= UNNAMED_ROUGHNESS
        and independence_p_value(table) < UNNAMED_SIGNIFICANCE
    )


def _roughness(table: Indices) -> float:
    """Von Neumann's ratio of the values' class shares, less their sampling noise, and halved.

    It is near 0 where neighbouring values have like shares, and near 1 where their order tells nothing.
    """
    sizes = table.sum(axis=1)
    shares, usual = table / sizes[:, None], table.sum(axis=0) / sizes.sum()
    impurity = 1 - (shares**2).sum(axis=1)
    noise = sizes @ impurity / max(1, sizes.sum() - len(sizes))  # The variance of one row within a value.
    spread = (sizes @ ((shares - usual) ** 2).sum(axis=1) - noise * (len(sizes) - 1)) / sizes.sum()
    weights = 1 / (1 / sizes[1:] + 1 / sizes[:-1])
    steps = (weights @ (np.diff(shares, axis=0) ** 2).sum(axis=1) - noise * len(weights)) / weights.sum()
    return float(steps / (2 * spread)) if spread > 0 else 0.0
