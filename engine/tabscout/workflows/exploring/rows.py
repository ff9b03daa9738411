"""Page through, filter and search the rows of the whole file, as they are written in it."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Unpack

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tabscout.core.arguments import Bounds, checked
from tabscout.core.display import NotebookDisplay
from tabscout.core.errors import TabscoutError
from tabscout.core.progress import Progress, ProgressStep, silent
from tabscout.core.tabular import cells_frame
from tabscout.profiling.column import ColumnProfile
from tabscout.profiling.row_condition import RowCondition, as_compared, matches
from tabscout.reading.parsing import Kind, Parsing, Unit, parse
from tabscout.reading.value_parsing import parse_cells
from tabscout.workflows.data.dataset import Dataset, Source, as_dataset
from tabscout.workflows.data.dataset_summary import DatasetSummary, TableResult
from tabscout.workflows.keywords import ReadingKeywords

WHOLE_NUMBER = re.compile(r"-?[0-9]+(\.0*)?").fullmatch
CONDITION = re.compile(r"\s*(!=|<=|>=|=|<|>|~)\s*")
Batch = tuple[NDArray[np.intp], pl.DataFrame]


@dataclass(frozen=True)
class RowPage(NotebookDisplay, TableResult):
    """Some rows, with `numbers` from 1. `matching` counts all that pass the filter, if asked for."""

    about: DatasetSummary
    columns: tuple[str, ...]
    kinds: tuple[Kind, ...]
    units: tuple[Unit, ...]
    numbers: tuple[int, ...]
    cells: tuple[tuple[str | None, ...], ...]
    matching: int | None

    def to_frame(self) -> pl.DataFrame:
        """The cells as they are written."""
        return cells_frame(self.columns, self.cells)


@checked
def rows(
    source: Source,
    progress: Progress = silent,
    *,
    where: Sequence[RowCondition | str] = (),
    start: Annotated[int, Bounds(0)] = 0,
    count: Annotated[int, Bounds(0)] = 20,
    count_all: bool = True,
    **reading: Unpack[ReadingKeywords],
) -> RowPage:
    """A page of `count` rows, after the first `start` of those that pass `where` (see `condition`)."""
    dataset = as_dataset(source, reading)
    profile = dataset.profile(progress)
    numbers: list[int] = []
    cells: list[tuple[str | None, ...]] = []
    seen = 0
    if where:
        for batch_numbers, batch in _passing(dataset, where, progress):
            wanted = slice(max(0, start - seen), max(0, start + count - seen))
            numbers += batch_numbers[wanted].tolist()
            cells += batch[wanted].rows()
            seen += len(batch)
            if seen >= start + count and not count_all:
                break
    else:
        cells = dataset.table(progress).slice(start, count, progress).rows() if start < profile.rows else []
        numbers, seen = list(range(start, start + len(cells))), profile.rows
    return RowPage(
        about=dataset.about(progress),
        columns=tuple(column.name for column in profile.columns),
        kinds=tuple(profile.shown(column).kind for column in profile.columns),
        units=tuple(profile.shown(column).parsing.unit for column in profile.columns),
        numbers=tuple(number + 1 for number in numbers),
        cells=tuple(cells),
        matching=seen if count_all else None,
    )


def find_row(
    source: Source,
    text: str,
    progress: Progress = silent,
    *,
    where: Sequence[RowCondition | str] = (),
    after: int = -1,
    backwards: bool = False,
) -> int:
    """The place, among the rows that pass `where`, of the next one that holds `text`. It wraps around."""
    dataset, seen = as_dataset(source), 0
    ends: list[int] = []  # Of each batch's matches, those that could be the answer.
    for numbers, batch in _passing(dataset, where, progress):
        found = seen + np.flatnonzero(_test(dataset, RowCondition(contains=text), numbers, batch))
        seen += len(batch)
        ends += [*found[:1], *found[found < after][-1:], *found[found > after][:1], *found[-1:]]
        onward = [place for place in ends if (place < after if backwards else place > after)]
        if onward and (seen >= after or not backwards):
            return int(max(onward) if backwards else min(onward))
    if not ends:
        raise TabscoutError(f"No row holds {text!r}.")
    return int(max(ends) if backwards else min(ends))


def condition(source: Source, text: str, progress: Progress = silent) -> RowCondition:
    """Read `COLUMN=VALUE`, `!=`, `<`, `<=`, `>`, `>=`, or `~` for contains. No value means missing.

    Text without any of these is looked for in every column.
    """
    dataset = as_dataset(source)
    signs = list(CONDITION.finditer(text))
    if not signs:
        return RowCondition(contains=text.strip())
    names = {column.name for column in dataset.profile(progress).columns}
    match = next((sign for sign in signs if text[: sign.start()].strip() in names), signs[0])
    name, sign, value = text[: match.start()].strip(), match[1], text[match.end() :].strip()
    column = _shown(dataset, name, progress)
    if sign == "~":
        return RowCondition(column.name, contains=value)
    if sign in ("=", "!="):
        return RowCondition(column.name, (_value(column, value) if value else None,), negated=sign == "!=")
    if column.kind == "ordinal" and value in column.parsing.levels:
        levels = column.parsing.levels
        cut = levels.index(value) + (sign in ("<=", ">"))
        return RowCondition(column.name, (levels[:cut] if "<" in sign else levels[cut:]) or ("",))
    codes = _whole_number_levels(column) if WHOLE_NUMBER(value) else {}
    if isinstance(limit := float(value) if codes else _value(column, value), str):
        raise TabscoutError(
            f"{column.name} is {column.kind}, so {value!r} has no place in an order. Use = or ~."
        )
    edge = math.nextafter(limit, math.inf) if sign in ("<=", ">") else limit
    if codes:
        passing = tuple(label for label, number in codes.items() if (number < edge) == ("<" in sign))
        return RowCondition(column.name, passing or ("",))
    return RowCondition(column.name, high=edge) if "<" in sign else RowCondition(column.name, low=edge)


def like_cell(source: Source, column: str, cell: str) -> RowCondition:
    """The rows whose value is that of a cell, however it is written."""
    parsing = _shown(as_dataset(source), column).parsing
    values = parse(pl.DataFrame({column: [cell]}), {column: parsing})[column]
    return RowCondition(column, tuple(as_compared(values)))


def _whole_number_levels(column: ColumnProfile) -> dict[str, float]:
    """The number of each level, if all are codes that can be compared by size."""
    labels = [str(label) for label in column.counts] if column.kind == "categorical" else []
    are_codes = column.counts_exact and all(map(WHOLE_NUMBER, labels))
    return {label: float(label) for label in labels} if are_codes else {}


def _shown(dataset: Dataset, name: str, progress: Progress = silent) -> ColumnProfile:
    return dataset.profile(progress).shown(dataset.column(name, progress))


def _value(column: ColumnProfile, text: str) -> str | float:
    """A value as it is compared. It may be written plainly, or as the column's own cells are."""
    if column.parsing.holds_labels:
        return dict(column.parsing.aliases).get(text, text)
    with suppress(ValueError):
        if column.kind == "numeric":
            return float(text)
        moment = datetime.fromisoformat(text)
        if moment.tzinfo is None:
            return moment.replace(tzinfo=UTC).timestamp()
        local = Parsing("datetime", date_formats=("%Y-%m-%dT%H:%M:%S%.f%#z",), zones=column.parsing.zones)
        return float(as_compared(parse_cells(pl.Series([moment.isoformat()]), local)).item())
    if (value := as_compared(parse_cells(pl.Series([text]), column.parsing)).item()) is not None:
        return float(value)
    example = "17:30:00" if column.parsing.unit else "12.5" if column.kind == "numeric" else "2024-01-31"
    raise TabscoutError(f"{column.name} is {column.kind}, and {text!r} is not. Write it like {example}.")


def _passing(dataset: Dataset, where: Sequence[RowCondition | str], progress: Progress) -> Iterator[Batch]:
    tests = [condition(dataset, test, progress) if isinstance(test, str) else test for test in where]
    total, done = dataset.profile(progress).rows, 0

    def scan() -> Iterator[Batch]:
        nonlocal done
        for batch in dataset.table(progress).text_batches():
            numbers = np.arange(done, done := done + len(batch))
            progress(ProgressStep("Looking through the rows", done, total, "rows"))
            for test in tests:
                passed = _test(dataset, test, numbers, batch)
                numbers, batch = numbers[passed], batch.filter(passed)
            yield numbers, batch

    listed = next((test.rows for test in tests if test.rows), None)
    if listed is None:
        yield from scan()
    else:  # They are few, and their order puts equal rows together.
        numbers, batches = zip(*scan(), strict=True)
        place = {number: at for at, number in enumerate(listed)}
        order = np.argsort([place[number] for number in np.concatenate(numbers)]).astype(int)
        yield np.concatenate(numbers)[order], pl.concat(batches)[order]


def _test(
    dataset: Dataset, where: RowCondition, numbers: NDArray[np.intp], batch: pl.DataFrame
) -> NDArray[np.bool_]:
    if where.rows:
        return np.isin(numbers, where.rows)
    if where.column is not None and (where.values or where.low is not None or where.high is not None):
        # A finding names the classes of a target by their labels, whatever they read as.
        by_label = any(isinstance(value, str) for value in where.values)
        column = dataset.column(where.column) if by_label else _shown(dataset, where.column)
        return matches(parse(batch, {column.name: column.parsing})[column.name], where).to_numpy()
    cells = batch if where.column is None else batch[where.column].to_frame()
    holding = pl.all().str.contains("(?i)" + pl.escape_regex(where.contains)).fill_null(False)
    return cells.select(pl.any_horizontal(holding)).to_series().to_numpy()
