"""How a new file spells the numbers and dates of a schema's columns."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import date

import polars as pl

from tabscout.core.errors import ReadError
from tabscout.core.message import Hint, Message, Public
from tabscout.core.progress import Progress
from tabscout.reading.batch import ColumnRequest, unnamed
from tabscout.reading.dates import (
    NEAR_FUTURE_YEARS,
    date_format,
    formats_in_order,
    has_short_years,
    is_day_first,
)
from tabscout.reading.kind_inference import count_cells
from tabscout.reading.numbers import narrowed, number_format
from tabscout.reading.parsing import Parsing
from tabscout.reading.schema import Schema, TrainingValues
from tabscout.reading.table import Table
from tabscout.reading.typed_cells import as_text
from tabscout.reading.value_parsing import parse_cells

Convention = str | bool  # A number's decimal mark, or whether a date has its day first.

_CONVENTIONS: dict[str, tuple[Convention, Convention]] = {"numeric": (".", ","), "datetime": (True, False)}
# Cells whose value may depend on the convention.
_DEPENDS = {"numeric": "[.,]", "datetime": r"^\D*\d{1,2}\D{1,2}\d{1,2}\D{1,2}\d{2}"}
_USUAL_DECIMAL = {",": ".", ";": ","}  # By separator.
_JUDGED_CELLS = 300
_SURE = 0.9
_YEAR_SECONDS = 365.25 * 86_400


@dataclass(frozen=True)
class _Readings:
    """Some cells of a column, read under each of the two conventions."""

    cells: pl.Series
    parsings: Mapping[Convention, Parsing]
    values: Mapping[Convention, pl.Series]

    @property
    def ambiguous(self) -> pl.Series:
        first, second = self.values.values()
        return (first != second).fill_null(False)

    @property
    def votes(self) -> Counter[Convention]:
        """For each convention, the cells that only it can read."""
        first, second = self.values.values()
        pairs = zip(self.values, ((first, second), (second, first)), strict=True)
        return +Counter(
            {key: int((own.is_not_null() & other.is_null()).sum()) for key, (own, other) in pairs}
        )


class SpellingResolver:
    """The parsings of a schema's columns for one table, which change as the table shows its conventions.

    A column's own cells come first, then the user's options, the rest of the file, and the training file.
    """

    def __init__(
        self,
        schema: Schema,
        table: Table,
        names: Mapping[str, str],
        parsings: dict[str, Parsing],
        progress: Progress,
    ) -> None:
        self.parsings = parsings
        self.notes: list[Message] = []
        self._schema, self._table, self._names, self._progress = schema, table, names, progress
        guess = table.guesses.get("decimal")
        self._decimal = table.given.decimal or (guess.value if guess and guess.confidence > _SURE else None)
        self._settled: set[str] = set()
        self._date_votes: dict[str, Counter[Convention]] | None = None
        numeric = [name for name, parsing in parsings.items() if parsing.kind == "numeric"]
        # A file with the training file's mark is taken to have its exceptions too.
        if self._decimal and (table.given.decimal or self._decimal != schema.decimal):
            for name in numeric:
                if parsings[name].decimal != self._decimal:
                    parsings[name] = replace(parsings[name], decimal=self._decimal, thousands="")
        dates = [name for name, parsing in parsings.items() if parsing.kind == "datetime"]
        self.open = {*dates, *(() if self._decimal else numeric)}  # Columns with no convention yet.

    def watch(self, columns: Mapping[str, pl.Series]) -> None:
        """Settle the convention of each column in which this batch is the first to need one."""
        texts = [name for name, cells in columns.items() if name in self.open and cells.dtype == pl.String]
        if texts:
            frame = pl.DataFrame({str(at): columns[name] for at, name in enumerate(texts)})
            patterns = [_DEPENDS[self.parsings[name].kind] for name in texts]
            depends = frame.select(pl.nth(at).str.contains(p).any() for at, p in enumerate(patterns)).row(0)
            for name in (name for name, found in zip(texts, depends, strict=True) if found):
                self._settle(name, columns[name].alias(""))

    def extend(self, name: str, cells: pl.Series, unread: pl.Series) -> bool:
        """Adopt a spelling that reads some of the `unread` cells too. Returns whether there is one."""
        before = self.parsings[name]
        if name not in self._settled and before.kind == "numeric":
            self._settle(name, as_text(cells))
        parsing = self.parsings[name]
        convention = parsing.decimal if parsing.kind == "numeric" else is_day_first(parsing) is not False
        extended = self._spelled(name, _some(unread), convention)
        if parse_cells(cells, extended).null_count() < parse_cells(cells, parsing).null_count():
            self.parsings[name] = extended
        if self.parsings[name].symbol in ("%", "‰") and not before.symbol:
            self._check_percentages(name, unread)
        return self.parsings[name] != before

    def _settle(self, name: str, cells: pl.Series) -> None:
        readings = self._read(name, cells)
        is_number = self.parsings[name].kind == "numeric"
        convention = self._decimal_mark(name, readings) if is_number else self._date_order(name, readings)
        self.parsings[name] = readings.parsings[convention]
        self._settled.add(name)
        self.open.discard(name)

    def _decimal_mark(self, name: str, readings: _Readings) -> Convention:
        mark, ambiguous = self.parsings[name].decimal, int(readings.ambiguous.sum())
        if not self._decimal and self._table.settings.separator != self._schema.separator:
            mark = _USUAL_DECIMAL.get(self._table.settings.separator or "", mark)
        votes, other = readings.votes, "," if mark == "." else "."
        # A stray 1,5 must not turn a column of 1.234s into thousands.
        if votes[other] > votes[mark] + ambiguous / 10:
            return other
        if ambiguous and not votes[mark] and not self._decimal:
            example = readings.cells.filter(readings.ambiguous)[0]
            chosen, rival = (readings.values[key].filter(readings.ambiguous) for key in (mark, other))
            if other == self.parsings[name].decimal and self._is_far_off(name, chosen, rival):
                # A separator only hints at the mark, so the training file's gets its turn.
                mark, other, chosen, rival = other, mark, rival, chosen
            doubt = Message("Numbers such as {} in {!r} are ambiguous", example, Public(self._names[name]))
            if self._is_far_off(name, chosen, rival):
                raise ReadError(
                    Message(
                        "{}: {}, and with {!r} as the decimal mark they lie far outside the training values. "
                        "Name the file's mark with {} or {}.",
                        self._table.name,
                        doubt,
                        Public(mark),
                        Hint("decimal", other),
                        Hint("decimal", mark),
                    )
                )
            self.notes.append(
                Message(
                    "{}. They were read with {!r} as the decimal mark. If that is wrong, use {}.",
                    doubt,
                    Public(mark),
                    Hint("decimal", other),
                )
            )
        return mark

    def _date_order(self, name: str, readings: _Readings) -> Convention:
        given, trained = self._table.given.day_first, is_day_first(self._schema.parsings[name])
        if votes := readings.votes:
            return votes.most_common(1)[0][0]
        by_column = self._scan_dates()
        votes = by_column[name] or (Counter() if given is not None else sum(by_column.values(), Counter()))
        if votes:
            return votes.most_common(1)[0][0]
        if given is not None:
            return given
        ambiguous = readings.cells.filter(readings.ambiguous)
        if ambiguous.is_empty() or (trained is None and ambiguous.str.contains(r"^\d+\. ?\d+\.").all()):
            return trained is not False
        doubt = Message("Dates such as {} in {!r} are ambiguous", ambiguous[0], Public(self._names[name]))
        if trained is None:
            raise ReadError(
                Message(
                    "{}: {}. Name the order with {} or {}.",
                    self._table.name,
                    doubt,
                    Hint("day_first", True),
                    Hint("day_first", False),
                )
            )
        first = "day" if trained else "month"
        self.notes.append(
            Message(
                "{}. They were read with the {} first, as in training. If that is wrong, use {}.",
                doubt,
                Public(first),
                Hint("day_first", not trained),
            )
        )
        return trained

    def _scan_dates(self) -> dict[str, Counter[Convention]]:
        """The votes of each date column, from as much of the file as it takes for all to have one."""
        if self._date_votes is None:
            dates = [name for name, parsing in self.parsings.items() if parsing.kind == "datetime"]
            self._date_votes = votes = {name: Counter[Convention]() for name in dates}
            for cells in self._table.read(
                ColumnRequest([self._names[name] for name in dates]), self._progress
            ):
                for name in (name for name in dates if not votes[name]):
                    votes[name] = self._read(name, as_text(unnamed(cells, self._names[name]))).votes
                if all(votes.values()):
                    break
        return self._date_votes

    def _read(self, name: str, cells: pl.Series) -> _Readings:
        kind = self.parsings[name].kind
        cells = cells.filter(cells.str.contains(_DEPENDS[kind])).str.strip_chars()
        parsings = {key: self._spelled(name, _some(cells), key) for key in _CONVENTIONS[kind]}
        return _Readings(cells, parsings, {key: parse_cells(cells, p) for key, p in parsings.items()})

    def _spelled(self, name: str, cells: Mapping[str, float], convention: Convention) -> Parsing:
        """The column's parsing under one convention, with what it takes to read these cells too."""
        parsing = self.parsings[name]
        if isinstance(convention, bool):
            return self._spelled_dates(name, cells, convention)
        numbers = {narrowed(cell): weight for cell, weight in cells.items()}
        found = number_format(numbers, convention, is_certain=True)[0]
        return replace(
            parsing,
            decimal=convention,
            thousands=found.thousands or (parsing.thousands if parsing.decimal == convention else ""),
            symbol=parsing.symbol or found.symbol,  # Another currency is another unit, and stays unread.
            negative=parsing.negative or found.negative,
        )

    def _spelled_dates(self, name: str, cells: Mapping[str, float], day_first: bool) -> Parsing:
        parsing = self.parsings[name]
        formats = (*_in_order(parsing, day_first), *formats_in_order(cells, day_first))
        spelled = replace(parsing, date_formats=tuple(dict.fromkeys(formats)))
        if has_short_years(parsing) or not has_short_years(spelled):
            return spelled
        trained = self._schema.values.get(name, TrainingValues())
        if trained.low is None or trained.high is None:
            return replace(spelled, first_year=date_format(cells, day_first, ".")[0].first_year)
        earliest, latest = (1970 + int(end // _YEAR_SECONDS) for end in (trained.low, trained.high))
        last = min(earliest + 94, max(latest + 5, date.today().year + NEAR_FUTURE_YEARS))
        return replace(spelled, first_year=last - 99)

    def _check_percentages(self, name: str, cells: pl.Series) -> None:
        percents = parse_cells(cells, self.parsings[name]).drop_nulls()
        if self._is_far_off(name, percents, percents / 100):
            raise ReadError(
                f"{self._table.name}: {self._names[name]!r} holds percentages such as {cells[0]}, which lie "
                "far outside the training values. Save them as plain numbers, in the training file's unit."
            )

    def _is_far_off(self, name: str, chosen: pl.Series, rival: pl.Series) -> bool:
        """Whether the chosen reading of some cells is far from the training values, or much farther."""
        trained = self._schema.values.get(name, TrainingValues())
        low, high = trained.low, trained.high
        if low is None or high is None or chosen.is_empty():
            return False

        def share_near(values: pl.Series, factor: float) -> float:
            ends = [end * scale for end in (low, high) for scale in (factor, 1 / factor)]
            return int(values.is_between(min(ends), max(ends)).sum()) / len(values)

        return share_near(chosen, 10) < 0.5 or share_near(chosen, 2) < share_near(rival, 2) - 0.25


def _in_order(parsing: Parsing, day_first: bool) -> Iterator[str]:
    """The formats that do not have day and month in the other order."""
    for spelled in parsing.date_formats:
        if is_day_first(replace(parsing, date_formats=(spelled,))) in (None, day_first):
            yield spelled


def _some(cells: pl.Series) -> Mapping[str, float]:
    """A few cells of each shape, such as 0,000.00."""
    cells = cells.drop_nulls()
    is_new_shape = cells.str.replace_all("[0-9]", "0").is_first_distinct()
    spread = cells.gather_every(len(cells) // _JUDGED_CELLS + 1)
    return count_cells([*cells.filter(is_new_shape).head(_JUDGED_CELLS), *spread])
