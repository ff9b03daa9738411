"""A profile as plain data and a Parquet sample, and back."""

import io
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import polars as pl

from tabscout.profiling.column import ColumnProfile
from tabscout.profiling.profile import Profile
from tabscout.reading.aside import SetAside
from tabscout.reading.parsing import Parsing
from tabscout.reading.settings import Settings

# Raise it when the fields change or a file would be read differently. Older profiles are then made again.
PROFILE_VERSION = 1


def dump_profile(profile: Profile) -> tuple[dict[str, Any], bytes]:
    """Data that `json` can write, and the sample."""
    plain = {name: value for name, value in vars(profile).items() if not name.startswith("sample")}
    plain |= {
        "version": PROFILE_VERSION,
        "settings": asdict(profile.settings),
        "columns": [_dump_column(column) for column in profile.columns],
        "set_aside": [asdict(entry) for entry in profile.set_aside],
    }
    # The sample is stored by position, so that no name can clash with that of the row numbers.
    columns = [profile.sample_rows, *profile.sample.get_columns()]
    parquet = io.BytesIO()
    frame = pl.DataFrame({str(position): column for position, column in enumerate(columns)})
    frame.write_parquet(parquet, compression="lz4", statistics=False)
    return plain, parquet.getvalue()


def load_profile(plain: Mapping[str, Any], parquet: bytes) -> Profile:
    """Raises ValueError for a profile of another version."""
    if plain.get("version") != PROFILE_VERSION:
        raise ValueError(f"The profile has version {plain.get('version')}, not {PROFILE_VERSION}.")
    columns = tuple(map(_load_column, plain["columns"]))
    rows, *sample = pl.read_parquet(parquet).get_columns()
    return Profile(
        rows=plain["rows"],
        columns=columns,
        settings=Settings.from_plain(plain["settings"]),
        sample=pl.DataFrame({column.name: cells for column, cells in zip(columns, sample, strict=True)}),
        sample_rows=rows.alias("row"),
        duplicates=plain["duplicates"],
        duplicates_exact=plain["duplicates_exact"],
        set_aside=tuple(SetAside(**entry) for entry in plain["set_aside"]),
        notes=tuple(plain["notes"]),
    )


def _dump_column(column: ColumnProfile) -> dict[str, Any]:
    # JSON would turn numbers that are keys into text, so they go as pairs.
    pairs = {"quantiles": list(column.quantiles.items()), "counts": list(column.counts.items())}
    return {**vars(column), **pairs, "parsing": dict(vars(column.parsing))}


def _load_column(plain: Mapping[str, Any]) -> ColumnProfile:
    fields: dict[str, Any] = {"quantiles": dict(plain["quantiles"]), "counts": dict(plain["counts"])}
    fields |= {"parsing": Parsing.from_plain(plain["parsing"]), "notes": tuple(plain["notes"])}
    return ColumnProfile(**{**plain, **fields})
