"""A table read through a schema: the one way in which models, rules and recipes read a second file."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypedDict
from unicodedata import normalize

import polars as pl

from tabscout.core.errors import ReadError, TabscoutError, unknown
from tabscout.core.message import Hint, Message, Public, as_message
from tabscout.core.progress import Progress, silent
from tabscout.core.wording import first_few
from tabscout.reading.batch import ColumnRequest
from tabscout.reading.kind_inference import LABEL_MARKERS, VALUE_MARKERS
from tabscout.reading.labels import matching_levels
from tabscout.reading.parsing import Parsing, parse
from tabscout.reading.schema import Schema, TrainingValues
from tabscout.reading.spelling import SpellingResolver
from tabscout.reading.table import Table, plain_numbers
from tabscout.reading.typed_cells import as_text
from tabscout.reading.unreadable import unreadable_cells
from tabscout.reading.value_parsing import labels_as, parse_cells

MAX_NOTES = 8
MIN_LOST_CELLS = 3  # Fewer may be new categories, or slips, in a file of a few rows.
_TARGET_TYPES = {
    dtype.__name__: dtype()
    for dtype in (
        *(pl.Int8, pl.Int16, pl.Int32, pl.Int64, pl.UInt8, pl.UInt16, pl.UInt32, pl.UInt64),
        *(pl.Float32, pl.Float64, pl.Boolean, pl.Date, pl.Categorical),
    )
}


class MissingColumns(TabscoutError):
    """The table lacks columns that a schema needs: the `absent` ones. It has no use for the `spare` ones."""

    absent: Sequence[str] = ()
    spare: Sequence[str] = ()


class BindOptions(TypedDict, total=False):
    """The keyword arguments of `BoundTable`."""

    names: Mapping[str, str | None]
    optional: Collection[str]
    blank: Collection[str]
    is_training_table: bool
    progress: Progress


@dataclass(frozen=True)
class MismatchedCells:
    """The cells of one column that are not numbers or dates as they should be, or are unseen labels."""

    column: str
    cells: int
    example: str
    is_unseen: bool


class BoundTable:
    """A table whose batches are typed as a schema says, under the schema's column names.

    `names` says what the table calls some columns, or with None that it lacks them. The target and the
    `optional` columns may be absent, and `blank` ones count as missing. It is an error if any other column is
    lost, unless this `is_training_table`, where the user has seen and accepted what cannot be read.
    """

    def __init__(
        self,
        schema: Schema,
        table: Table,
        *,
        names: Mapping[str, str | None] = {},
        optional: Collection[str] = (),
        blank: Collection[str] = (),
        is_training_table: bool = False,
        progress: Progress = silent,
    ) -> None:
        self.schema, self.table, self.blank = schema, table, set(blank)
        needed = [name for name in schema.inputs if name not in optional]
        self.names = _find_columns(schema, table, names, needed)
        self._checked = [] if is_training_table else needed
        markers = table.given.missing or ()
        self.parsings = {name: _with_markers(schema.parsings[name], markers) for name in self.names}
        # The training table is spelled as the schema says, so none of its columns is looked at again.
        self._respelled = {} if is_training_table else self.parsings
        self._spellings = SpellingResolver(schema, table, self.names, self._respelled, progress)
        self._usable, self._unusable, self._misread = Counter[str](), Counter[str](), Counter[str]()
        self._examples: dict[str, str] = {}
        self._levels_met: dict[str, set[str]] = defaultdict(set)

    @property
    def has_target(self) -> bool:
        return self.schema.target in self.names

    def batches(self, progress: Progress = silent) -> Iterator[pl.DataFrame]:
        """One pass over the values of the schema's columns."""
        request = ColumnRequest(list(dict.fromkeys(self.names.values())), self.plain_numbers(self.names))
        yield from map(self.typed, self.table.read(request, progress))
        self.check()

    def plain_numbers(self, names: Collection[str]) -> dict[str, str]:
        """Of these columns, those that the reader may turn into numbers itself, for a `ColumnRequest`."""
        settled = (name for name in names if name not in self._spellings.open)
        return plain_numbers({self.names[name]: self.parsings[name] for name in settled})

    def own_cells(self, cells: pl.DataFrame) -> pl.DataFrame:
        """A batch's cells in the schema's columns, under the schema's names."""
        return pl.DataFrame({name: cells.get_column(theirs) for name, theirs in self.names.items()})

    def typed(self, cells: pl.DataFrame, names: Collection[str] | None = None) -> pl.DataFrame:
        """The values in a batch of the table: of all the schema's columns, or of those named."""
        own = {name: cells.get_column(self.names[name]) for name in (self.names if names is None else names)}
        own |= {name: pl.Series(dtype=pl.String).clear(cells.height) for name in self.blank & own.keys()}
        if not own:
            return cells
        self._spellings.watch(own)
        values = parse(pl.DataFrame(own), {name: self.parsings[name] for name in own}).to_dict()
        for name, column in values.items():
            if self.parsings[name].holds_labels:
                values[name] = self._known_labels(name, column.alias(""))
            elif column.null_count() > own[name].null_count():
                values[name] = self._read_again(name, own[name].alias(""), column.alias(""))
            else:
                self._usable[name] += len(column) - column.null_count()
        return pl.DataFrame(values)

    def text_as_values(self, cells: pl.DataFrame, values: pl.DataFrame) -> pl.DataFrame:
        """A batch for a typed format, in which `values` replace the text wherever that loses nothing."""
        columns = cells.to_dict()
        for name in set(values.columns) - self.blank:
            parsing, theirs = self.schema.parsings[name], self.names[name]
            is_text = columns[theirs].dtype == pl.String and not self.table.has_typed_strings
            if is_text and not (parsing.holds_labels or parsing.unit or parsing.zones):
                columns[theirs] = values.get_column(name)
        return pl.DataFrame(columns)

    def typed_classes(self, classes: Sequence[str], cells: pl.DataFrame) -> pl.Series:
        """The classes in the target's type: that in this batch if it has one, and else that in training."""
        theirs = self.names.get(self.schema.target or "")
        return labels_as(classes, cells.get_column(theirs).dtype if theirs else target_dtype(self.schema))

    def check(self, labels: bool = True) -> None:
        """Refuse an input column of which nothing could be used. Call it after the last batch.

        Without `labels`, columns of unseen labels are left to the caller.
        """
        for name in self._checked:
            is_label = self.parsings[name].holds_labels
            is_lost = not self._usable[name] and self._unusable[name] >= (MIN_LOST_CELLS if is_label else 1)
            if is_lost and (labels or not is_label):
                raise self._lost(name, "All")

    @property
    def misfits(self) -> list[MismatchedCells]:
        """By the table's column names, with the most cells first."""
        return [
            MismatchedCells(self.names[name], cells, self._examples[name], self.parsings[name].holds_labels)
            for name, cells in self._unusable.most_common()
        ]

    @property
    def doubts(self) -> list[str]:
        """Where the table could have been read in another way."""
        # The reader's own doubt on the decimal mark is replaced by what the schema has made of it.
        notes = (note for note in self.table.notes if not as_message(note).has_hint("decimal"))
        return [*notes, *self._spellings.notes]

    def notes(self, unseen_effect: str = "count as missing") -> list[str]:
        """The `doubts`, and what did not fit. `unseen_effect` says what becomes of an input's new labels."""
        notes, misfits = self.doubts, self.misfits
        for misfit in misfits[:MAX_NOTES]:
            fault, effect = "cannot be read", "count as missing"
            if misfit.is_unseen:
                is_target = misfit.column == self.names.get(self.schema.target or "")
                fault = "were not seen in training"
                effect = "are always predicted wrongly" if is_target else unseen_effect
            notes.append(
                Message(
                    "Cells of {} that {}, such as {!r}, {}: {:,}.",
                    Public(misfit.column),
                    Public(fault),
                    misfit.example[:40],
                    Public(effect),
                    misfit.cells,
                    redacted="Cells of {0} that {1} {3}: {4:,}.",
                )
            )
        if len(misfits) > MAX_NOTES:
            notes.append(Message("Other columns with such cells: {:,}.", len(misfits) - MAX_NOTES))
        if self.blank:
            notes.append(
                Message(
                    "Switched off, and so missing in every row: {}.", Public(", ".join(sorted(self.blank)))
                )
            )
        return notes

    def _known_labels(self, name: str, labels: pl.Series) -> pl.Series:
        """Programs save 1 as 1.0 and true as TRUE, so a new label takes the one level that it spells."""
        trained = self.schema.values.get(name)
        if trained is None or not trained.levels:
            return labels
        levels = pl.Series(trained.levels, dtype=pl.String).implode()
        if (new := labels.filter(~labels.is_in(levels))).len():
            distinct = new.unique().to_list()
            same: dict[str, str | None] = {**matching_levels(distinct, trained.levels)}
            if trained.has_all_levels and self.table.given.missing is None:
                same |= dict.fromkeys(LABEL_MARKERS.intersection(distinct))
            elif not trained.has_all_levels:  # A label beside the level that it resembles is another value.
                self._levels_met[name].update(labels.filter(labels.is_in(levels)).unique())
                same = {label: level for label, level in same.items() if level not in self._levels_met[name]}
            new = new.filter(~new.is_in(list(same))) if same else new
            if name == self.schema.target:  # An unseen class is one class, however its accents are composed.
                same |= {label: normalize("NFC", label) for label in distinct if label not in same}
            labels = labels.replace(same) if same else labels
        if trained.has_all_levels:
            self._count(name, labels, new, unusable_values=len(new))
        return labels

    def _read_again(self, name: str, cells: pl.Series, values: pl.Series) -> pl.Series:
        """The values of a column with cells that gave none, in another spelling if that reads more."""

        def unread() -> pl.Series:
            lost = unreadable_cells(cells, values, self.parsings[name])
            return lost.filter(~lost.is_in(list(VALUE_MARKERS)))

        lost = unread()
        if len(lost) and name in self._respelled and self._is_indicator(name, values):
            cells = as_text(cells).str.strip_chars().replace(matching_levels(lost.unique(), ["0", "1"]))
            values = parse_cells(cells, self.parsings[name])
            lost = unread()
        figures = lost.filter(lost.str.contains(r"\d"))
        if len(figures) and name in self._respelled and self._spellings.extend(name, cells, figures):
            values = parse_cells(cells, self.parsings[name])
            lost = unread()
        self._count(name, values, lost)
        self._misread[name] += int(lost.str.contains(r"\d").sum())
        if name in self._checked and self._misread[name] >= max(MIN_LOST_CELLS, self._usable[name]):
            raise self._lost(name, "Most")
        return values

    def _is_indicator(self, name: str, values: pl.Series) -> bool:
        """Whether a column's numbers are all 0 or 1, here and as far as is known of training."""
        trained = self.schema.values.get(name, TrainingValues())
        is_binary = self.parsings[name].kind == "numeric" and values.is_in([0.0, 1.0]).all()
        return is_binary and (trained.low or 0) >= 0 and (trained.high or 0) <= 1

    def _count(self, name: str, values: pl.Series, misfits: pl.Series, unusable_values: int = 0) -> None:
        self._usable[name] += len(values) - values.null_count() - unusable_values
        if len(misfits):
            self._unusable[name] += len(misfits)
            self._examples.setdefault(name, misfits[0])

    def _lost(self, name: str, share: str) -> ReadError:
        parsing, theirs = self.schema.parsings[name], self.names[name]
        if parsing.holds_labels:
            levels = ", ".join(repr(level[:30]) for level in self.schema.values[name].levels[:3])
            fault = f"are new: training had labels such as {levels}"
        elif parsing.kind == "datetime":
            fault = "are not dates"
        else:
            fault = f"are not {'durations' if parsing.unit else 'numbers'}"
            fault += f" in {parsing.symbol}" if parsing.symbol else ""
        return ReadError(
            Message(
                "{}: {!r} is not written as it was in training. {} of its cells, such as {!r}, {}. "
                "Correct them, or use {} to take the column as missing.",
                self.table.name,
                theirs,
                share,
                self._examples[name][:40],
                fault,
                Hint("ignore", [theirs]),
            )
        )


def target_dtype(schema: Schema) -> pl.DataType:
    """The type that the target had in the training source."""
    return _TARGET_TYPES.get(schema.target_type, pl.String())


def _with_markers(parsing: Parsing, markers: Collection[str]) -> Parsing:
    return (
        replace(parsing, missing=tuple(dict.fromkeys([*markers, *parsing.missing]))) if markers else parsing
    )


def respelled_names(names: Collection[str], present: Collection[str]) -> dict[str, str]:
    """For each name that is not present, the one column that differs only in case or surrounding spaces."""
    absent, spare = defaultdict[str, list[str]](list), defaultdict[str, list[str]](list)
    for name in set(names).symmetric_difference(present):
        (spare if name in present else absent)[normalize("NFC", name).strip().casefold()].append(name)
    return {own[0]: spare[key][0] for key, own in absent.items() if len(own) == len(spare[key]) == 1}


def _find_columns(
    schema: Schema, table: Table, given: Mapping[str, str | None], needed: Collection[str]
) -> dict[str, str]:
    """What the table calls each of the schema's columns that it has."""
    present, found = set(table.names), {}
    respelled = respelled_names({*schema.parsings, *schema.file_names.values()}, present)
    for name in schema.parsings:
        own = [schema.file_names.get(name, name), name]
        spellings = [given[name]] if name in given else [*own, *map(respelled.get, own)]
        if theirs := next((spelling for spelling in spellings if spelling in present), None):
            found[name] = theirs
    if absent := [schema.file_names.get(name, name) for name in needed if name not in found]:
        others = f" It also lacks {first_few(absent[1:])}." if len(absent) > 1 else ""
        spare = [name for name in table.names if name not in found.values()]
        hint = f" {unknown('column', absent[0], spare)}".partition(f"{absent[0]!r}.")[2] if spare else ""
        error = MissingColumns(
            Message(
                "{} has no column {!r}, which training had.{} Add it, or point to it with {}.{}",
                table.name,
                absent[0],
                others,
                Hint("rename", {"THEIRS": absent[0]}),
                hint,
            )
        )
        error.absent, error.spare = absent, spare
        raise error
    return found
