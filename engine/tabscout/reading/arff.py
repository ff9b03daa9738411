"""Weka's ARFF, dense and sparse, with the kinds that it declares."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import polars as pl

from tabscout.core.errors import ReadError
from tabscout.core.limits import MAX_COLUMNS
from tabscout.core.progress import Progress
from tabscout.reading.batch import Reader, batch_rows
from tabscout.reading.encoding import Text
from tabscout.reading.layout import check_width, distinct_names
from tabscout.reading.parsing import Choice, Kind, Parsing
from tabscout.reading.settings import Guess, Settings
from tabscout.reading.skipped_lines import BLANK, TOO_LONG, SkippedLines, skipped_line
from tabscout.reading.spool import Row, Spool, numbered_lines, text_frame

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(
    rf"(?i)@attribute\s+({_QUOTED}|[^\s{{]++)\s*(?:\{{(.*)\}}|(\w+)\s*({_QUOTED}|[^\s%]*))"
)
_VALUE = re.compile(rf"\s*+((?:[0-9]++\s++)?(?:{_QUOTED})|[^,%]*+)\s*+(,|%.*|$)")
_KINDS: dict[str, Kind] = {"numeric": "numeric", "real": "numeric", "integer": "numeric", "date": "datetime"}
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_DATE_CODES = {
    "yyyy": "%Y",
    "yy": "%y",
    "MMMM": "%B",
    "MMM": "%b",
    "MM": "%m",
    "M": "%m",
    "dd": "%d",
    "d": "%d",
}
_DATE_CODES |= {"HH": "%H", "H": "%H", "mm": "%M", "ss": "%S", ".SSS": "%.f", "'": ""}


class _Attribute(NamedTuple):
    name: str
    declared: Choice | None  # A string may be labels or free text.
    omitted: str | None  # What a sparse row means by leaving it out.


def open_arff(text: Text, settings: Settings, progress: Progress) -> Reader:
    lines, ledger = numbered_lines(text, progress), SkippedLines()
    attributes = list(islice(_attributes(text.file.name, lines), MAX_COLUMNS + 1))
    if not attributes:
        raise ReadError(f"{text.file.name} declares no @attribute before its @data. Export it again.")
    check_width(text.file.name, len(attributes))
    names = distinct_names([attribute.name for attribute in attributes], len(attributes))
    step = min(batch_rows(len(names)) // 2, settings.max_rows or 2**31)
    reader = Spool("ARFF", _frames(lines, names, attributes, ledger, step), ledger, settings.max_rows)
    reader.guesses, reader.notes = {"encoding": text.guess}, text.notes
    if settings.missing is None:  # ARFF's own ? is already null, and a declared NA is a value.
        reader.guesses = {**reader.guesses, "missing": Guess(())}
    reader.declared = {
        name: one.declared for name, one in zip(names, attributes, strict=True) if one.declared
    }
    return reader


def _attributes(file: str, lines: Iterator[tuple[int, str]]) -> Iterator[_Attribute]:
    unfinished = ""  # A list of values may go on over several lines.
    for number, written in lines:
        line = f"{unfinished} {written}".strip()
        if line.lower().startswith("@data"):
            return
        if not line.lower().startswith("@attribute"):
            continue
        found = _ATTRIBUTE.match(line)
        if unfinished := line if not found and "{" in line and len(line) < 2**20 else "":
            continue
        if not found or (found[2] is None and found[3].lower() not in (*_KINDS, "string")):
            raise ReadError(
                f"{file}, line {number:,}: cannot read {line[:60]!r}. "
                "Declare it as numeric, string, date or a list of values in braces."
            )
        name, kind = _unquoted(found[1]) or "", _KINDS.get((found[3] or "").lower())
        if found[2] is not None:
            yield _Attribute(name, "categorical", _unquoted(_split(found[2])[0]))
        elif kind == "datetime" and (spelled := _date_format(_unquoted(found[4]) or "")):
            yield _Attribute(name, Parsing(kind, date_formats=(spelled,)), None)
        else:
            yield _Attribute(name, kind, "0" if kind == "numeric" else None)
    raise ReadError(f"{file} starts like ARFF but has no @data line. Check that it is complete.")


def _date_format(java: str) -> str | None:
    """The declared format in polars's notation, unless it has parts that are better guessed."""
    spelled = re.sub("|".join(map(re.escape, _DATE_CODES)), lambda code: _DATE_CODES[code[0]], java)
    is_known = not re.search("[A-SU-Za-z]", re.sub(r"%\.?.", "", spelled))
    return spelled if is_known and "%d" in spelled and ("%H" in spelled) == ("%M" in spelled) else None


def _frames(
    lines: Iterator[tuple[int, str]],
    names: Sequence[str],
    attributes: Sequence[_Attribute],
    ledger: SkippedLines,
    step: int,
) -> Iterator[pl.DataFrame]:
    omitted, width = [attribute.omitted for attribute in attributes], len(names)
    rows: list[Row] = []
    for number, line in lines:
        if not line or line.startswith("%"):
            ledger.add([skipped_line(number, "a comment" if line else BLANK, [line])])
            continue
        row = _sparse(line, omitted) if line.startswith("{") else _dense(line, width)
        if row is None:
            ledger.add(
                [skipped_line(number, "not a sparse row" if line.startswith("{") else TOO_LONG, [line])]
            )
            continue
        rows.append(row)
        if len(rows) == step:
            yield text_frame(names, rows)
            rows = []
    yield text_frame(names, rows)


def _dense(line: str, width: int) -> Row | None:
    values = _split(line)
    if len(values) == 1 < width:
        values = re.findall(rf"{_QUOTED}|\S+", line)
    if any(value and not value.startswith("{") for value in values[width:]):  # Braces hold a row's weight.
        return None
    return [*map(_unquoted, values[:width]), *[None] * (width - len(values))]


def _sparse(line: str, omitted: Row) -> Row | None:
    row = list(omitted)
    inner = re.match(rf"\{{((?:{_QUOTED}|[^}}])*+)\}}", line)
    for pair in filter(None, _split(inner[1]) if inner else ["?"]):
        position, *value = pair.split(None, 1)
        if not (value and position.isdecimal() and len(position) < 10 and int(position) < len(row)):
            return None
        row[int(position)] = _unquoted(value[0])
    return row


def _split(line: str) -> list[str]:
    if not ("'" in line or '"' in line or "%" in line):
        return [value.strip() for value in line.split(",")]
    values = []
    for found in _VALUE.finditer(line):
        values.append(found[1].strip())
        if found[2] != ",":
            break
    return values


def _unquoted(value: str) -> str | None:
    if len(value) > 1 and value[0] in "'\"" and value[-1] == value[0]:
        return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), value[1:-1])
    return None if value == "?" else value
