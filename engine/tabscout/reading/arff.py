"""Weka's ARFF, dense and sparse, with the types that it declares."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

import polars as pl

from tabscout.core.errors import ReadError
from tabscout.core.limits import MAX_COLUMNS
from tabscout.core.message import Cell, Hint, Message, Public
from tabscout.core.progress import Progress
from tabscout.reading.arff_attributes import ArffAttribute, read_attributes, split_values, tokens, unquoted
from tabscout.reading.batch import Reader, batch_rows
from tabscout.reading.encoding import DecodedText
from tabscout.reading.kind_inference import VALUE_MARKERS
from tabscout.reading.settings import SettingGuess, Settings
from tabscout.reading.skipped_lines import BLANK, COMMENT, TOO_LONG, SkippedLines, skipped_line
from tabscout.reading.spool import Row, SpoolReader, numbered_lines
from tabscout.reading.table_layout import check_width, distinct_names

_WEIGHT = re.compile(r"(?<!^)\{\s*+[-+.0-9eE]++\s*+\}\s*+(?:%[^'\"]*+)?$")


def open_arff(text: DecodedText, settings: Settings, progress: Progress) -> Reader:
    lines = numbered_lines(text, progress)
    attributes = list(islice(read_attributes(text.file.name, lines), MAX_COLUMNS + 1))
    if not attributes:
        raise ReadError(f"{text.file.name} declares no @attribute before its @data. Export it again.")
    check_width(text.file.name, len(attributes))
    data = _DataSection(text.file.name, attributes, settings)
    reader = SpoolReader("ARFF", data.frames(lines), data.skipped, settings.max_rows)
    reader.guesses = {"encoding": text.guess, "decimal": SettingGuess(".")}
    reader.notes = [*text.notes, *data.notes.values()]
    reader.has_typed_strings = True
    reader.declared = {name: one.kind for name, one in data.attributes.items() if one.kind}
    return reader


class _DataSection:
    """Turns the lines under @data into typed frames."""

    def __init__(self, file: str, attributes: Sequence[ArffAttribute], settings: Settings) -> None:
        names = distinct_names([attribute.name for attribute in attributes], len(attributes))
        self.attributes = dict(zip(names, attributes, strict=True))
        self.skipped = SkippedLines()
        self.notes: dict[str, str] = {}  # The first on each subject.
        self._file = file
        self._markers = ["", *VALUE_MARKERS, *(settings.missing or ())]
        self._step = min(batch_rows(len(names)) // 2, settings.max_rows or 2**31)
        self._omitted = [attribute.omitted for attribute in attributes]

    def frames(self, lines: Iterator[tuple[int, str]]) -> Iterator[pl.DataFrame]:
        rows: dict[int, Row] = {}
        for number, line in lines:
            row = self._row(line)
            if isinstance(row, str):
                self.skipped.add([skipped_line(number, row, [line])])
                continue
            rows[number] = row
            if len(rows) == self._step:
                yield self._frame(rows)
                rows = {}
        yield self._frame(rows)

    def _row(self, line: str) -> Row | str:
        """A line's values, or why it is not a row."""
        if not line or line.startswith("%"):
            return COMMENT if line else BLANK
        if "}" in line and (weight := _WEIGHT.search(line)):
            self.notes["weights"] = Message(
                "The file gives its rows weights. They are not used: each row counts once."
            )
            line = line[: weight.start()]
        return _sparse(line, self._omitted) if line.startswith("{") else _dense(line, len(self._omitted))

    def _frame(self, rows: dict[int, Row]) -> pl.DataFrame:
        columns = zip(*rows.values(), strict=True) if rows else [()] * len(self.attributes)
        lines, typed = list(rows), {}
        for (name, attribute), column in zip(self.attributes.items(), columns, strict=True):
            cells = pl.Series(column, dtype=pl.String)
            typed[name] = attribute.values(cells)
            self._check(attribute, cells, typed[name], lines)
        return pl.DataFrame(typed)

    def _check(
        self, attribute: ArffAttribute, cells: pl.Series, values: pl.Series, lines: Sequence[int]
    ) -> None:
        """Refuse a value that its type would lose, and point out a label that is not declared."""
        if attribute.labels:
            odd = ~cells.is_in(attribute.labels)
        elif values.null_count() > cells.null_count():
            odd = values.is_null() & ~cells.is_in(self._markers)
        else:
            return
        if not len(rows := odd.arg_true()):
            return
        place = Message(
            "{}, line {:,}: {!r}",
            Public(self._file),
            lines[rows[0]],
            Cell(cells[rows[0]][:40], attribute.name),
        )
        if not attribute.labels:
            raise ReadError(
                Message(
                    "{} does not fit {!r}, which is declared as {}. Correct it, declare the attribute as "
                    "string, or declare the value missing with {}.",
                    place,
                    Public(attribute.name),
                    attribute.declaration,
                    Hint("missing"),
                )
            )
        note = Message(
            "{} is not among the declared values of {!r}. It is kept as a label.",
            place,
            Public(attribute.name),
        )
        self.notes.setdefault(f"@{attribute.name}", note)


def _dense(line: str, width: int) -> Row | str:
    values = split_values(line, width)
    if len(values) != width:
        return TOO_LONG if len(values) > width else "fewer values than there are attributes"
    return list(map(unquoted, values))


def _sparse(line: str, omitted: Row) -> Row | str:
    row, parts = list(omitted), tokens(line)
    if parts[-1] != "}" or len(parts) % 2:
        return "not a sparse row"
    for position, value in zip(parts[1:-1:2], parts[2:-1:2], strict=True):
        if not (position.isdecimal() and len(position) < 10 and int(position) < len(row)):
            return "not a sparse row"
        row[int(position)] = unquoted(value)
    return row
