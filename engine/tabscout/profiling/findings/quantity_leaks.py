"""Columns that give a numeric target away: a copy on another scale, its bands, or parts that add up to it.

Each relation must hold to within rounding. A column that is merely close, as last year's value is, stays.
"""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from tabscout.core.message import Message, Public
from tabscout.profiling.associations import rank_correlations
from tabscout.profiling.coded_columns import level_codes, quantities
from tabscout.profiling.column import ColumnProfile
from tabscout.profiling.findings.evidence import Evidence
from tabscout.profiling.findings.finding import Finding, leave_out
from tabscout.profiling.findings.identifiers import is_a_time
from tabscout.profiling.findings.leaks import COPY_AGREEMENT, EXACT_AGREEMENT, MIN_ROWS, SUSPECT, by_cuts
from tabscout.stats.arrays import Floats, Indices
from tabscout.stats.linear_relations import rounding_step, sparse_weights, trimmed_fit

MAX_SUSPECTS, MAX_SUMMED = 30, 100
FINE_VALUES, MAX_BANDS = 50, 1000
SLACK = 1.3  # On half a step of rounding, since both sides may be rounded and the line is fitted.
PRINTED_DIGITS = 5e-6  # The relative error of six significant digits.
# Rounding excuses errors of at most this many standard deviations.
MAX_COPY_ERROR, MAX_SUM_ERROR = 0.25, 0.05
MAX_CUT_GAP = 0.5
SCALES: tuple[tuple[str, Callable[[Floats], Floats]], ...] = (
    ("rescaled or rounded", np.positive),
    ("on a log scale", np.log),
    ("on a log scale", np.log1p),
    ("on another scale", np.sqrt),
    ("on another scale", np.reciprocal),
)


def copies_of_the_quantity(evidence: Evidence) -> Iterator[Finding]:
    for column in _suspects(evidence):
        values = evidence.values(column)
        numbers = quantities(values) if column.kind == "numeric" else level_codes(values).astype(float)
        known = evidence.labelled & values.is_not_null().to_numpy() & np.isfinite(numbers)
        x, y = numbers[known], evidence.quantity[known]
        if len(y) < max(MIN_ROWS, evidence.labelled.sum() / 4) or not (np.ptp(x) and np.ptp(y)):
            continue
        name = Public(column.name)
        if column.kind == "numeric" and (found := _on_another_scale(x, y)):
            message = Message("{} is the target, {}: they agree in {:.1%} of rows.", name, *found)
            yield leave_out(column.name, "copy of the target", message)
        elif agreement := _as_bands(x, y):
            message = Message(
                "{} is the target, cut into bands: they agree in {:.1%} of rows.", name, agreement
            )
            yield leave_out(column.name, "copy of the target", message)
        elif column.kind == "numeric" and (agreement := _as_bands(y, x)):
            message = Message(
                "{} gives the target away: its ranges match it in {:.1%} of rows.", name, agreement
            )
            yield leave_out(column.name, "gives the target away", message)


def parts_of_the_quantity(evidence: Evidence) -> Iterator[Finding]:
    """Where the target is one column less others, that column contains it, and the others are harmless."""
    if not evidence.has_quantity or not evidence.can_be_predicted:
        return
    numeric = (column for column in evidence.candidates() if column.kind == "numeric")
    columns = sorted(numeric, key=lambda column: -evidence.tells[column.name])[:MAX_SUMMED]
    while found := _summed(columns, evidence):
        weights, agreement = found
        added = [name for name, weight in weights.items() if weight > 0]
        formula = " - ".join([" + ".join(added), *(name for name in weights if name not in added)])
        if (divisor := round(1 / weights[added[0]])) > 1:
            formula = f"({formula}) / {divisor}"
        for name in added:
            message = Message(
                "{} gives the target away: {} is {} in {:.1%} of rows.",
                Public(name),
                Public(evidence.target.name),
                Public(formula),
                agreement,
            )
            yield leave_out(name, "adds up to the target", message)
        columns = [column for column in columns if column.name not in added]


def _suspects(evidence: Evidence) -> list[ColumnProfile]:
    """A quantity may grow evenly with time, which is known beforehand."""
    if not evidence.has_quantity or not evidence.can_be_predicted:
        return []
    columns = evidence.candidates()
    places = np.array([evidence.place[column.name] for column in columns], dtype=np.intp)
    correlations, _ = rank_correlations(evidence.coded, evidence.place[evidence.target.name], places)
    closeness = np.fmax(correlations**2, [evidence.tells[column.name] for column in columns])
    closest = [at for at in np.argsort(-closeness, kind="stable")[:MAX_SUSPECTS] if closeness[at] >= SUSPECT]
    return [
        columns[at]
        for at in sorted(closest)
        if columns[at].kind != "datetime" and (is_a_time(evidence.target) or not _is_a_year(columns[at]))
    ]


def _is_a_year(column: ColumnProfile) -> bool:
    return is_a_time(column) and (column.minimum or 0) > 1000


def _agreement(agrees: NDArray[np.bool_], y: Floats) -> float:
    """The share of rows that agree, or 0 if it is too low, also apart from the commonest value of `y`."""
    values, sizes = np.unique(y, return_counts=True)
    lowest = min(agrees.mean(), agrees[y != values[sizes.argmax()]].mean())
    return float(agrees.mean()) if lowest >= COPY_AGREEMENT else 0.0


def _on_another_scale(x: Floats, y: Floats) -> tuple[Public, float] | None:
    """How either is a linear function of the other on some scale, and in what share of the rows."""
    errors = _rounding_error(x, y), _rounding_error(y, x)
    for how, scale in SCALES:
        for (made, source), (made_error, source_error) in (((x, y), errors), ((y, x), errors[::-1])):
            with np.errstate(all="ignore"):
                scaled = scale(source)
                carried = np.abs(scale(source + source_error) - scaled)
            if not np.isfinite(scaled).all():
                continue
            weights, residuals = trimmed_fit(scaled[:, None], made)
            allowed = SLACK * np.fmax(made_error, abs(weights[0]) * carried)
            if agreement := _agreement(np.abs(residuals) <= allowed.clip(max=MAX_COPY_ERROR * made.std()), y):
                return Public(how), agreement
    return None


def _rounding_error(values: Floats, other: Floats) -> Floats:
    """How far each value may be from the exact one.

    A few whole numbers, such as rooms, are taken as exact, unless the other column's values settle them.
    """
    distinct, of_other = len(np.unique(values)), len(np.unique(other))
    is_fine = distinct >= min(FINE_VALUES, len(values) / 4)
    is_settled = of_other <= len(values) / 4 and len(np.unique(values + 1j * other)) <= 1.1 * of_other
    spread = values.std()
    printed = (PRINTED_DIGITS * np.abs(values)).clip(1e-6 * spread, 1e-3 * spread)
    return np.asarray(np.maximum(printed, rounding_step(values) / 2 if is_fine or is_settled else 0))


def _as_bands(labels: Floats, numbers: Floats) -> float:
    """The share of rows in which the labels are ranges of the numbers, or 0 if they are not."""
    levels = np.unique(labels, return_inverse=True)[1]
    if levels.max() >= min(MAX_BANDS, len(levels) / 4):
        return 0.0
    agreement = by_cuts(numbers, levels)
    return agreement.rows if agreement.reaches(EXACT_AGREEMENT) and _bands_touch(levels, numbers) else 0.0


def _bands_touch(levels: Indices, numbers: Floats) -> bool:
    """Cuts fall among the numbers, while groups that are simply far apart thin out towards each other.

    So the rows next to a cut span a third of what three times as many do, and not most of it.
    """
    ascending, sizes = np.sort(numbers), np.bincount(levels)
    sizes = sizes[(np.bincount(levels, numbers) / sizes).argsort()]
    smaller = np.minimum(sizes[:-1], sizes[1:])
    cuts, reach = sizes.cumsum()[:-1][smaller >= 4], (smaller[smaller >= 4] // 8).clip(1)
    near, far = (ascending[cuts + rows] - ascending[cuts - 1 - rows] for rows in (reach - 1, 3 * reach - 1))
    # Many ties hide that, but then bands of several values each are one step apart.
    step = rounding_step(numbers) if len(np.unique(numbers)) >= 2 * len(sizes) else 0
    return bool(len(cuts) and np.mean((near < MAX_CUT_GAP * far) | (near < 1.5 * step)) > 0.5)


def _summed(columns: list[ColumnProfile], evidence: Evidence) -> tuple[dict[str, float], float] | None:
    """The weights of columns whose sum, difference or mean is the target, and how often. A blank adds 0."""
    rows = evidence.screened[evidence.labelled[evidence.screened]]
    columns, y = columns[: len(rows) // 4], evidence.quantity[rows]
    if len(columns) < 2 or len(rows) < MIN_ROWS or not np.ptp(y):
        return None
    X = np.column_stack([quantities(evidence.values(column).gather(rows)) for column in columns])
    X = np.nan_to_num(X, posinf=0, neginf=0)
    if (weights := sparse_weights(X, y, MAX_SUM_ERROR)) is None:
        return None
    signs = np.round(weights / np.abs(weights).max())
    parts = np.flatnonzero(signs)
    if len(parts) < 2 or signs.max() < 1:
        return None
    rounding = sum(rounding_step(values) for values in (y, *X.T[parts])) / 2
    allowed = min(MAX_SUM_ERROR * y.std(), rounding) + PRINTED_DIGITS * np.abs(y)
    for divisor in (1, len(parts)):
        if agreement := _agreement(np.abs(y - X @ signs / divisor) <= allowed, y):
            return {columns[at].name: signs[at] / divisor for at in parts}, agreement
    return None
