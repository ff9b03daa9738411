"""ARFF's tokens, and the attributes that its header declares."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

import polars as pl

from tabscout.core.errors import ReadError
from tabscout.reading.parsing import Kind

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_TOKEN = re.compile(rf"{_QUOTED}|[{{}}]|%.*|[^\s,{{}}%]++")
_COMMA_VALUE = re.compile(rf"(?:^|,)\s*+({_QUOTED}|[^,]*+)")
_SPECIAL = re.compile(r"""[\s'"{}%]|,,|^,|,$""")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_JAVA_FIELD = re.compile(r"'(?:[^']|'')*'|([A-Za-z])\1*|%")
# Java's date fields, for strptime. A longer run of a letter means the same as the longest that is listed.
_DATE_CODES = {
    "y": "%Y",
    "yy": "%y",
    "yyy": "%Y",
    "M": "%m",
    "MM": "%m",
    "MMM": "%b",
    "MMMM": "%B",
    "d": "%d",
    "D": "%j",
    "E": "%a",
    "EE": "%a",
    "EEE": "%a",
    "EEEE": "%A",
    "a": "%p",
    "H": "%H",
    "h": "%I",
    "m": "%M",
    "s": "%S",
    "S": "%f",
    "Z": "%z",
    "X": "%z",
    "%": "%%",
    "''": "'",
}
_EPOCH = "1970-01-01T00:00:00"


@dataclass(frozen=True)
class ArffAttribute:
    """A declared column. A string has no kind, since it may hold labels or free text."""

    name: str
    declaration: str
    kind: Kind | None = None
    labels: tuple[str, ...] = ()
    date_format: str | None = ""  # For strptime. Empty for ISO 8601, and None if it has to be detected.

    @property
    def omitted(self) -> str | None:
        """What a sparse row means by leaving the attribute out: the value that Weka stores as 0."""
        if self.kind == "datetime" and self.date_format is not None:
            return _EPOCH
        return "0" if self.kind == "numeric" else next(iter(self.labels), None)

    def values(self, cells: pl.Series) -> pl.Series:
        """The cells in the declared type, with null for those that do not fit it."""
        if self.kind == "numeric":
            return cells.cast(pl.Float64, strict=False)
        if self.kind != "datetime" or self.date_format is None:
            return cells
        moments = {cell: self._moment(cell) for cell in cells.drop_nulls().unique()}
        if "%z" in self.date_format:  # No type holds an offset for each cell, and ISO text does.
            texts = {cell: moment.isoformat() for cell, moment in moments.items() if moment}
            return cells.replace_strict(texts, default=None, return_dtype=pl.String)
        dates = pl.Series([moments.get(cell) for cell in cells], dtype=pl.Datetime("us"))
        has_day = not self.date_format or re.search("%[Yymbdj]", self.date_format)
        return dates if has_day else dates.dt.time()

    def _moment(self, cell: str) -> datetime | None:
        with suppress(ValueError, OverflowError, re.error):
            if not self.date_format or cell == _EPOCH:
                moment = datetime.fromisoformat(cell)
            else:
                moment = datetime.strptime(cell, self.date_format)
                if "%y" in self.date_format and moment.year > datetime.now().year + 20:  # Java's rule.
                    moment = moment.replace(year=moment.year - 100)
            return moment if "%z" in str(self.date_format) else moment.replace(tzinfo=None)
        return None


def tokens(line: str) -> list[str]:
    """The words, braces and quoted texts before any comment. Commas and spaces separate them alike."""
    found = _TOKEN.findall(line)
    return found[:-1] if found and found[-1].startswith("%") else found


def split_values(line: str, width: int) -> list[str]:
    """A dense row's tokens or, if only that gives `width` values, what stands between its commas."""
    if not _SPECIAL.search(line):
        return line.split(",")
    if len(found := tokens(line)) == width:
        return found
    between = [value.strip() or "?" for value in _COMMA_VALUE.findall(line)]
    return between if len(between) == width else found


def unquoted(token: str) -> str | None:
    """A token's text. A bare ? is missing, and a quoted one is text."""
    if len(token) > 1 and token[0] in "'\"" and token[-1] == token[0]:
        return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])
    return None if token == "?" else token


def read_attributes(file: str, lines: Iterator[tuple[int, str]]) -> Iterator[ArffAttribute]:
    """The header's attributes. It takes the lines up to @data."""
    parts: list[str] = []
    for number, line in lines:
        if line.lower().startswith("@data"):
            if parts:
                raise ReadError(f"{file}, line {number:,}: the values of {parts[1]} lack a closing brace.")
            return
        if not parts and not line.lower().startswith("@attribute"):
            continue
        parts += tokens(line)
        if parts[2:3] == ["{"] and parts[-1] != "}" and len(parts) < 2**20:
            continue  # A list of values may go on over several lines.
        if not (attribute := _attribute(parts)):
            raise ReadError(
                f"{file}, line {number:,}: cannot read {line[:60]!r}. "
                "Declare it as numeric, string, date or a list of values in braces."
            )
        yield attribute
        parts = []
    raise ReadError(f"{file} starts like ARFF but has no @data line. Check that it is complete.")


def _attribute(parts: list[str]) -> ArffAttribute | None:
    if len(parts) < 3:
        return None
    name, keyword, *details = (unquoted(part) or part for part in parts[1:])
    keyword = re.split(r"[\[(]", keyword.lower())[0]  # KEEL writes a range after it.
    if keyword == "{":
        labels = tuple(unquoted(part) or "" for part in parts[3:-1] if part != "?")
        return ArffAttribute(name, "nominal", "categorical", labels)
    if keyword in ("numeric", "real", "integer"):
        return ArffAttribute(name, keyword, "numeric")
    if keyword == "date":
        pattern = " ".join(details)
        return ArffAttribute(name, f"date {pattern}".strip(), "datetime", date_format=_date_format(pattern))
    return ArffAttribute(name, keyword) if keyword == "string" else None


def _date_format(java: str) -> str | None:
    """A pattern of Java's SimpleDateFormat for strptime, or None if it has a field that strptime lacks."""

    def code(field: re.Match[str]) -> str:
        if field[0] not in _DATE_CODES and field[0].startswith("'"):
            return field[0][1:-1].replace("''", "'").replace("%", "%%")
        longest = max((known for known in _DATE_CODES if field[0].startswith(known)), key=len, default="")
        return _DATE_CODES[longest]

    try:
        spelled = _JAVA_FIELD.sub(code, java)
    except KeyError:
        return None
    return spelled if "%p" in spelled else spelled.replace("%I", "%H")
