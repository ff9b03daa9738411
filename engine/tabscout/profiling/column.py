"""What is known of one column."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from tabscout.reading.parsing import Kind, Parsing

QUANTILES = (0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99)


@dataclass(frozen=True)
class ColumnProfile:
    """A column's statistics over the whole table. They are exact, unless a flag says otherwise.

    The range, moments and quantiles are those of the finite values; dates count as seconds since 1970.
    `variance` divides by n - 1. `skewness` and `kurtosis` (excess) are SciPy's defaults, which divide by n.
    """

    name: str
    parsing: Parsing
    present: int  # Cells that hold a value.
    missing: int  # All other cells, the unreadable ones included.
    distinct: int
    distinct_exact: bool = True
    infinite: int = 0
    minimum: float | None = None
    maximum: float | None = None
    mean: float | None = None
    variance: float | None = None
    skewness: float | None = None
    kurtosis: float | None = None
    quantiles: Mapping[float, float] = field(default_factory=dict)
    quantiles_exact: bool = True
    # Most frequent first. Keys are floats in a numeric column. With too many values it holds the most
    # frequent labels, estimated, or nothing for numbers and dates.
    counts: Mapping[str | float, int] = field(default_factory=dict)
    counts_exact: bool = True
    unreadable: int = 0
    unreadable_cells: Mapping[str, int] = field(default_factory=dict)  # The most frequent of them.
    notes: tuple[str, ...] = ()  # What the user should know of how it was read.

    @property
    def kind(self) -> Kind:
        return self.parsing.kind

    @property
    def varies(self) -> bool:
        """One value among missing values, as a ticked box leaves, is not a constant."""
        return self.distinct + bool(self.missing) > 1

    @property
    def binary(self) -> bool:
        return self.distinct == 2
