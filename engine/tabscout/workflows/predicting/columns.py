"""Finds a model's columns in another table, and reads them as they were read in training."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress

import polars as pl

from tabscout.core.errors import TabscoutError, unknown
from tabscout.models.fitted_model import FittedModel
from tabscout.reading.adapting import adapted, for_cells
from tabscout.reading.batch import unnamed
from tabscout.reading.parsing import Parsing, parse
from tabscout.reading.table import Table
from tabscout.reading.unreadable import MISREAD_CELLS, unreadable_cells

MAX_NOTES = 8


def find_names(
    wanted: Mapping[str, str], table: Table, rename: Mapping[str, str], optional: str | None
) -> dict[str, str]:
    """What the table calls each column, which `wanted` gives with its name in the training file."""
    present = {name: name for name in table.names} | {
        new: old for old, new in rename.items() if old in table.names
    }
    names = {name: present.get(old) or present.get(name) for name, old in wanted.items()}
    if absent := [wanted[name] for name, found in names.items() if found is None and name != optional]:
        others = (
            f" It also lacks {', '.join(absent[1:6])}{', ...' * (len(absent) > 6)}." if absent[1:] else ""
        )
        spare = [name for name in table.names if name not in names.values()]
        hint = f" {unknown('column', absent[0], spare)}".partition(f"{absent[0]!r}.")[2] if spare else ""
        raise TabscoutError(
            f"{table.name} has no column {absent[0]!r}, which the model needs.{others} "
            f"Add it, or point to it with --rename THEIRS={absent[0]}.{hint}"
        )
    return {name: found for name, found in names.items() if found is not None}


class Columns:
    """Types batches of a table's text for a model, and keeps count of the cells that it cannot use."""

    def __init__(
        self, model: FittedModel, table: Table, rename: Mapping[str, str], decimal: str | None
    ) -> None:
        wanted = {name: model.file_names.get(name, name) for name in model.parsings}
        self.table, self.names = table, find_names(wanted, table, rename, optional=model.target)
        self.parsings = {name: adapted(model.parsings[name], decimal) for name in self.names}
        self.levels = {f.name: f.levels for f in model.layout.features if f.kind != "numeric"}
        self.levels[model.target] = model.classes
        self.read, self.misread, self.unusable = Counter[str](), Counter[str](), Counter[str]()
        self.examples: dict[str, str] = {}

    def typed(self, cells: pl.DataFrame) -> pl.DataFrame:
        text = pl.DataFrame({name: cells.get_column(theirs) for name, theirs in self.names.items()})
        parsings = for_cells(self.parsings, text, self.table)
        columns = {name: column.alias("") for name, column in parse(text, parsings).to_dict().items()}
        for name, values in columns.items():
            if parsings[name].holds_labels:
                columns[name] = self._known_labels(name, values)
            elif values.has_nulls():
                self._check(name, values, unreadable_cells(unnamed(text, name), values, parsings[name]))
            else:
                self.read[name] += len(values)
        return pl.DataFrame(columns)

    def notes(self, target: str) -> Iterator[str]:
        for name, cells in self.unusable.most_common(MAX_NOTES):
            fault = "were not seen in training" if name in self.levels else "cannot be read"
            effect = "are always predicted wrongly" if name == target else "count as missing"
            example = self.examples[name]
            yield f"Cells of {self.names[name]} that {fault}, such as {example[:40]!r}, {effect}: {cells:,}."
        if len(self.unusable) > MAX_NOTES:
            yield f"Other columns with such cells: {len(self.unusable) - MAX_NOTES:,}."

    def _known_labels(self, name: str, labels: pl.Series) -> pl.Series:
        """Programs save 1 as 1.0 and true as TRUE, so a stranger takes the one level that it equals."""
        levels, parsing = self.levels[name], self.parsings[name]
        strangers = labels.filter(~labels.is_in(list(levels)))
        if strangers.is_empty():
            return labels
        keys = Counter(_key(level, parsing) for level in levels)
        known = {key: level for level in levels if keys[key := _key(level, parsing)] == 1}
        same = {label: known[key] for label in strangers.unique() if (key := _key(label, parsing)) in known}
        self._count(name, strangers.filter(~strangers.is_in(list(same))))
        return labels.replace(same) if same else labels

    def _check(self, name: str, values: pl.Series, lost: pl.Series) -> None:
        self._count(name, lost)
        figures = lost.filter(lost.str.contains(r"\d"))
        self.read[name] += len(values) - values.null_count()
        self.misread[name] += len(figures)
        if len(figures) and self.misread[name] >= max(MISREAD_CELLS, self.read[name]):
            parsing = self.parsings[name]
            cure = (
                f"Write its dates as {parsing.date_formats[0]}"
                if parsing.date_formats
                else (f"If its decimal mark is not {parsing.decimal!r}, give it with --decimal")
            )
            raise TabscoutError(
                f"{self.table.name}: {self.names[name]!r} is not written as it was in training, so "
                f"{figures[0][:40]!r} and most other cells cannot be read. {cure}."
            )

    def _count(self, name: str, cells: pl.Series) -> None:
        if len(cells):
            self.unusable[name] += len(cells)
            self.examples.setdefault(name, cells[0])


def _key(label: str, parsing: Parsing) -> float | str:
    with suppress(ValueError):
        return float(label.replace(parsing.decimal, "."))
    return label.casefold()
