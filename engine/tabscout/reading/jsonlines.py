"""JSON objects as rows, on lines or in an array. Nested ones become columns such as `address.city`."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from tabscout.core.errors import ReadError
from tabscout.core.message import Message, Public
from tabscout.core.progress import Progress
from tabscout.reading.batch import Reader
from tabscout.reading.encoding import HEAD_BYTES, DecodedText
from tabscout.reading.json_values import DECODER, JsonStream, find_wrapper
from tabscout.reading.settings import SettingGuess, Settings
from tabscout.reading.skipped_lines import BLANK, SkippedLines, skipped_line
from tabscout.reading.spool import SpoolReader, decoded_chunks, numbered_lines, text_frame
from tabscout.reading.table_layout import check_width

_NOT_AN_OBJECT = "not a JSON object"
_BATCH_CELLS = 500_000
_BATCH_CHARACTERS = 2**24
# An array, or an object that does not end with its first line.
_SPANS_LINES = re.compile(r"\s*+(?:\[|\{(?!.*\}[ \t\r,]*+(?:\n|\Z)))")


def open_json_lines(text: DecodedText, settings: Settings, progress: Progress) -> Reader:
    head, _ = text.head(HEAD_BYTES)
    skipped, notes = SkippedLines(), []
    stream = JsonStream(text.file.name, decoded_chunks(text, progress))
    if wrapper := find_wrapper(head):
        name, values = "JSON", stream.wrapped_values(wrapper)
        notes.append(
            Message(
                "The rows are the objects under {!r}. The rest of the JSON is left out.",
                Public(wrapper.key[:40]),
            )
        )
    elif _SPANS_LINES.match(head):
        name, values = "JSON", stream.values()
    else:
        name, values = "JSON lines", _line_values(text, skipped, progress)
    reader = SpoolReader(
        name, _frames(text.file.name, values, skipped, settings.max_rows), skipped, settings.max_rows
    )
    if not reader.names:
        raise ReadError(
            f"{text.file.name} holds no JSON object with a value. Choose a file that holds a table."
        )
    reader.guesses = {"encoding": text.guess, "decimal": SettingGuess(".")}  # JSON has no other mark.
    reader.notes = [*text.notes, *notes]
    return reader


def _line_values(text: DecodedText, skipped: SkippedLines, progress: Progress) -> Iterator[tuple[int, Any]]:
    """A broken line costs only itself."""
    for number, line in numbered_lines(text, progress):
        try:
            yield number, DECODER.decode(line.removesuffix(","))
        except (ValueError, RecursionError):
            skipped.add([skipped_line(number, _NOT_AN_OBJECT if line else BLANK, [line])])


def _frames(
    file: str, values: Iterator[tuple[int, Any]], skipped: SkippedLines, limit: int | None
) -> Iterator[pl.DataFrame]:
    names: dict[str, Any] = {}
    rows: list[dict[str, str | None]] = []
    size = count = 0
    is_by_column = False
    for number, value in values:
        if (row := _row(value)) is None:
            skipped.add([skipped_line(number, _NOT_AN_OBJECT)])
            continue
        count += 1
        is_by_column = count == 1 and _holds_columns(value)
        rows.append(row)
        names |= row
        size += sum(map(len, filter(None, row.values())))
        check_width(file, len(names))
        if len(rows) * len(names) >= _BATCH_CELLS or size >= _BATCH_CHARACTERS or len(rows) == limit:
            yield _frame(names, rows)
            rows, size = [], 0
    if is_by_column:
        raise ReadError(
            f"{file} is one JSON object of lists or objects. Export it with an object for each row, "
            "as pandas does with orient='records'."
        )
    yield _frame(names, rows)


def _holds_columns(value: dict[str, Any]) -> bool:
    return bool(value) and all(isinstance(item, list | dict) and len(item) > 1 for item in value.values())


def _frame(names: Mapping[str, Any], rows: list[dict[str, str | None]]) -> pl.DataFrame:
    return text_frame(list(names), [list(map(row.get, names)) for row in rows])


def _row(value: Any) -> dict[str, str | None] | None:
    if not isinstance(value, dict):
        return None
    try:
        row = dict(_cells(value))
        "".join([*row, *filter(None, row.values())]).encode()  # Half of a surrogate pair is not text.
    except (UnicodeError, RecursionError):
        return None
    return row


def _cells(value: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str | None]]:
    for key, item in value.items():
        name = prefix + key or "column"
        if item is None or isinstance(item, str):
            yield name, item
        elif isinstance(item, dict):
            yield from _cells(item, f"{name}.")
        else:
            yield name, json.dumps(item, ensure_ascii=False)
