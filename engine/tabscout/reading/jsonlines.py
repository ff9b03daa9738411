"""JSON lines: an object on each line. Nested objects become columns such as `address.city`."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from tabscout.core.errors import ReadError
from tabscout.core.progress import Progress
from tabscout.reading.batch import Reader
from tabscout.reading.encoding import Text
from tabscout.reading.layout import check_width
from tabscout.reading.settings import Settings
from tabscout.reading.skipped_lines import BLANK, SkippedLines, skipped_line
from tabscout.reading.spool import Spool, numbered_lines, text_frame

_BATCH_CELLS = 500_000
# Numbers stay as they are written, so that no digit is lost before the column's kind is known.
_decode = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str).decode


def open_json_lines(text: Text, settings: Settings, progress: Progress) -> Reader:
    ledger = SkippedLines()
    reader = Spool(
        "JSON lines", _frames(text, ledger, settings.max_rows, progress), ledger, settings.max_rows
    )
    if not reader.names:
        raise ReadError(
            f"{text.file.name} holds no JSON object with a value. Choose a file that holds a table."
        )
    reader.guesses, reader.notes = {"encoding": text.guess}, text.notes
    return reader


def _frames(
    text: Text, ledger: SkippedLines, limit: int | None, progress: Progress
) -> Iterator[pl.DataFrame]:
    names: dict[str, Any] = {}
    rows: list[dict[str, str | None]] = []
    size = 0
    for number, line in numbered_lines(text, progress):
        if (row := _row(line.removesuffix(","))) is None:
            if not names and line != "[" and line.startswith(("{", "[")):
                raise ReadError(
                    f"{text.file.name}, line {number:,}: this is JSON, but not with one object on each line. "
                    "Convert it first, for example with: jq -c '.[]'"
                )
            ledger.add([skipped_line(number, "not a JSON object" if line else BLANK, [line])])
            continue
        rows.append(row)
        names |= row
        size += len(line)
        check_width(text.file.name, len(names))
        if len(rows) * len(names) >= _BATCH_CELLS or size >= 2**24 or len(rows) == limit:
            yield _frame(names, rows)
            rows, size = [], 0
    yield _frame(names, rows)


def _frame(names: Mapping[str, Any], rows: list[dict[str, str | None]]) -> pl.DataFrame:
    return text_frame(list(names), [list(map(row.get, names)) for row in rows])


def _row(line: str) -> dict[str, str | None] | None:
    try:
        value = _decode(line)
        if not isinstance(value, dict):
            return None
        row = dict(_cells(value))
        if "\\ud" in line.lower():  # Half of a surrogate pair is not text, and raises here.
            json.dumps(row, ensure_ascii=False).encode()
        return row
    except (ValueError, RecursionError):
        return None


def _cells(value: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str | None]]:
    for key, item in value.items():
        name = prefix + key or "column"
        if item is None or isinstance(item, str):
            yield name, item
        elif isinstance(item, dict):
            yield from _cells(item, f"{name}.")
        else:
            yield name, json.dumps(item, ensure_ascii=False)
