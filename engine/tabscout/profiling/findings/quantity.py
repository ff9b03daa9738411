"""What is worth knowing of a numeric target's distribution."""

from collections.abc import Iterator

import numpy as np

from tabscout.core.message import Cell, Message, Public
from tabscout.profiling.findings.evidence import Evidence
from tabscout.profiling.findings.finding import Finding
from tabscout.profiling.row_condition import RowCondition
from tabscout.stats.arrays import Floats

MIN_VALUES, MIN_ROWS = 11, 30
SKEWED = 2.0
MANY_ZEROS = 0.2
# A cap holds this share of the rows, and so many times the rows of any of the values next to it.
CAPPED, MIN_CAPPED_ROWS, HEAP, NEIGHBOURS = 0.01, 10, 3, 5


def skewed_target(evidence: Evidence) -> Iterator[Finding]:
    target, values = evidence.target, _values(evidence)
    if len(values) and abs(target.skewness or 0) >= SKEWED:
        squares = np.sort((values - values.mean()) ** 2)
        farthest = squares[-max(1, len(values) // 20) :].sum() / squares.sum()
        message = Message(
            "{} is skewed ({:.1f}): 5% of the rows hold {:.0%} of its variance, and so decide R² and RMSE. "
            "MAE says more of a usual row.",
            Public(target.name),
            Public(target.skewness),
            float(farthest),
        )
        yield Finding(message, (target.name,))


def capped_target(evidence: Evidence) -> Iterator[Finding]:
    """A floor at zero is natural, and has a check of its own."""
    name = evidence.target.name
    values, sizes = np.unique(_values(evidence), return_counts=True)
    for order, end, side in ((-1, "highest", "above"), (1, "lowest", "below")) if len(values) else ():
        value, (rows, *others) = float(values[::order][0]), sizes[::order][: 1 + NEIGHBOURS]
        if value and rows >= max(MIN_CAPPED_ROWS, CAPPED * sizes.sum(), HEAP * max(others)):
            message = Message(
                "{0} looks capped: {1:.1%} of rows have its {2} value, {3:.10g}. "
                "Unless its scale ends there, models cannot learn how far {4} it the true values lie.",
                Public(name),
                float(rows / sizes.sum()),
                Public(end),
                Cell(value, name),
                Public(side),
                redacted="{0} looks capped at its {2} value.",
            )
            yield Finding(message, (name,), rows=RowCondition(name, (value,)))


def many_zeros(evidence: Evidence) -> Iterator[Finding]:
    name, values = evidence.target.name, _values(evidence)
    if len(values) and (share := float(np.mean(values == 0))) >= MANY_ZEROS:
        message = Message(
            "{} is 0 in {:.1%} of rows. Models predict a mean, which is seldom exactly 0. "
            "Whether it is 0 may be a question of its own.",
            Public(name),
            share,
        )
        yield Finding(message, (name,), rows=RowCondition(name, (0.0,)))


def _values(evidence: Evidence) -> Floats:
    """The sampled values, or none if they are too few to have a shape."""
    if not evidence.has_quantity or evidence.target.distinct < MIN_VALUES:
        return np.empty(0)
    values = evidence.quantity[evidence.labelled]
    return values if len(values) >= MIN_ROWS and len(np.unique(values)) > NEIGHBOURS else np.empty(0)
