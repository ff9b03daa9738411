"""What every format's reader gives."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

from tabscout.reading.aside import SetAside
from tabscout.reading.parsing import Parsing
from tabscout.reading.settings import Guess

Place = tuple[int, int]  # Where a batch starts, in a reader's own terms.
START: Place = (0, 0)


@dataclass(frozen=True)
class Batch:
    cells: pl.DataFrame
    place: Place
    done: float  # The share of the file that has been read.
    set_aside: Sequence[SetAside] = ()


@dataclass(frozen=True)
class Request:
    """The columns wanted, if not all. Those in `numbers`, each with its missing marker, may come as Float64."""

    columns: Sequence[str] | None = None
    numbers: Mapping[str, str] = field(default_factory=dict)


class Reader:
    """Reads one file as batches of text cells."""

    format: str
    names: tuple[str, ...]
    guesses: Mapping[str, Guess] = {}
    notes: Sequence[str] = ()
    declared: Mapping[str, Parsing] = {}  # What the file itself says of its columns.

    def batches(self, request: Request, place: Place = START) -> Iterator[Batch]:
        """A batch may hold more columns than were asked for."""
        raise NotImplementedError


def batch_rows(width: int) -> int:
    """Rows in a batch: enough to outweigh the cost of a call for each column, and few enough to stay small."""
    return max(100, min(max(2000, 1_000_000 // width), 4_000_000 // width))


def unnamed(frame: pl.DataFrame, key: str | int) -> pl.Series:
    """A column that is safe to compute with. Series methods go through `pl.col`, which takes `^a$` for a pattern."""
    return (frame.get_column(key) if isinstance(key, str) else frame.to_series(key)).alias("")


def pick(frame: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    """Select columns by their literal names."""
    return (
        frame
        if frame.columns == list(names)
        else pl.DataFrame({name: frame.get_column(name) for name in names})
    )
