"""Weka's format. Its header lists each column's labels, so the rows wait in a spool until all are seen."""

import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import polars as pl

from tabscout.reading.parsing import Parsing

# A column with more labels than this is declared as free text.
MAX_LABELS = 10_000
ESCAPES = {"\\": "\\\\", "'": "\\'", "\n": "\\n", "\r": "\\r", "\t": "\\t"}


def write_arff(
    batches: Iterable[pl.DataFrame], file: IO[bytes], relation: str, parsings: Mapping[str, Parsing]
) -> None:
    """`parsings` say which columns are free text, and the order of an ordinal's levels."""
    schema = pl.Schema()
    labels = {name: dict.fromkeys(parsing.levels) for name, parsing in parsings.items()}
    free = {name for name, parsing in parsings.items() if parsing.kind == "text"}
    with TemporaryFile(dir=Path(file.name).parent) as spool:
        for batch in batches:
            schema = batch.schema
            # polars takes a name such as ^a$ for a pattern, even that of a series.
            columns = [column.alias(str(place)) for place, column in enumerate(batch)]
            for name, column in zip(batch.columns, columns, strict=True):
                if _declared(column.dtype) is None and name not in free:
                    seen = labels.setdefault(name, {})
                    seen |= dict.fromkeys(_labels(column))
                    if len(seen) > MAX_LABELS:
                        free.add(name)
            cells = pl.DataFrame([_cells(column).alias(column.name) for column in columns])
            spool.write(cells.write_csv(include_header=False, quote_style="never", null_value="?").encode())
        lines = [f"@relation {_quoted(pl.Series([relation]))[0]}", ""]
        for quoted, (name, dtype) in zip(_quoted(pl.Series(schema.names())), schema.items(), strict=True):
            listed = [] if name in free else _quoted(pl.Series(list(labels.get(name, ())))).to_list()
            kind = _declared(dtype) or (f"{{{','.join(listed)}}}" if listed else "string")
            lines.append(f"@attribute {quoted} {kind}")
        file.write("\n".join([*lines, "", "@data", ""]).encode())
        spool.seek(0)
        shutil.copyfileobj(spool, file)


def _declared(dtype: pl.DataType) -> str | None:
    if dtype.is_numeric():
        return "numeric"
    return 'date "yyyy-MM-dd HH:mm:ss"' if dtype in (pl.Date, pl.Datetime) else None


def _labels(column: pl.Series) -> pl.Series:
    if isinstance(column.dtype, pl.Enum):
        return column.dtype.categories
    return column.drop_nulls().unique().cast(pl.String).sort()


def _cells(column: pl.Series) -> pl.Series:
    if column.dtype.is_numeric():
        return column.fill_nan(None) if column.dtype.is_float() else column
    if _declared(column.dtype):
        return column.cast(pl.Datetime).dt.strftime("'%Y-%m-%d %H:%M:%S'")
    return _quoted(column)


def _quoted(column: pl.Series) -> pl.Series:
    texts = column.cast(pl.String)
    bare = texts.str.contains(r"^[A-Za-z0-9_.\-]+$").fill_null(True)
    if bare.all():
        return texts
    return texts.zip_with(bare, "'" + texts.str.replace_many(ESCAPES) + "'")
