"""One streamed pass over a table: statistics for each column, and samples for what cannot be merged."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import polars as pl

from tabscout.core.progress import Progress, silent
from tabscout.profiling.column import ColumnProfile
from tabscout.reading.parsing import Kind
from tabscout.reading.settings import Settings
from tabscout.reading.table import Table
from tabscout.reading.aside import SetAside


@dataclass(frozen=True)
class Profile:
    """`sample` is typed, uniform over the file and in its order; `sample_rows` counts rows from 0.

    `hashed` holds, typed and with all their copies, the rows whose hash falls in a share `hashed_share` of
    its range. So duplicates among them, divided by that share, estimate those of the whole table.
    """

    rows: int
    columns: tuple[ColumnProfile, ...]
    settings: Settings
    sample: pl.DataFrame = field(repr=False)
    sample_rows: pl.Series = field(repr=False)
    duplicates: int = 0  # Rows that repeat an earlier one.
    duplicates_exact: bool = True
    set_aside: tuple[SetAside, ...] = ()
    notes: tuple[str, ...] = ()


def profile_table(
    table: Table, kinds: Mapping[str, Kind] = {}, seed: int = 0, progress: Progress = silent
) -> Profile: ...


def reprofile(
    table: Table, profile: Profile, kinds: Mapping[str, Kind | None], progress: Progress = silent
) -> Profile:
    """The profile with some columns read again, each under the given kind, or its inferred one for None."""
