"""Decide each column's parsing over the whole file: guess from the head, then let the pass judge the guess."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from tabscout.profiling.survey import Survey
from tabscout.reading.batch import unnamed
from tabscout.reading.kinds import MAX_UNREADABLE, count_cells, guess_values, value_markers
from tabscout.reading.parsing import Choice, Parsing, parse
from tabscout.reading.settings import Settings
from tabscout.reading.values import stack

_LABELS, _NUMBERS = Parsing("categorical"), Parsing("numeric")
_JUDGED_CELLS = 300
_LENIENCE = 0.15  # A guess is made from few cells, and only has to be worth a trial.
_CODE_OR_LONG = r"^\s*(?:0[0-9]+|-?[0-9]{16,})\s*$"


class Planner:
    def __init__(self, head: pl.DataFrame, choices: Mapping[str, Choice], settings: Settings) -> None:
        self._head, self._settings = head, settings
        self.choices = choices
        self._tried: dict[str, list[Parsing]] = defaultdict(list)
        self.mostly_numbers: set[str] = set()  # Columns that were tried as numbers and had too many others.

    def first_plan(self) -> dict[str, Parsing]:
        plan = {}
        screened = self._screen()
        for name in self._head.columns:
            choice = self.choices.get(name)
            if isinstance(choice, Parsing):
                plan[name] = choice
            elif choice not in (None, "numeric", "datetime"):
                plan[name] = _LABELS
            elif choice is None and name in screened:
                plan[name] = screened[name]
            else:
                plan[name] = self._guess(name, self._head_cells(name))
        return plan

    def corrections(self, survey: Survey, sample: pl.DataFrame) -> dict[str, Parsing]:
        """New parsings for the columns that the whole file did not bear out."""
        changes = {}
        minima = dict(zip(survey.valued, survey.moments.minimum.tolist(), strict=True))
        present = dict(
            zip(survey.valued, (survey.moments.count + survey.moments.infinite).tolist(), strict=True)
        )
        for name, parsing in survey.plan.items():
            choice = self.choices.get(name)
            if isinstance(choice, Parsing) or (choice and parsing.holds_labels):
                continue
            if parsing.holds_labels:
                better = self._judge_labels(name, survey, sample)
            elif name in survey.rejects or not present[name]:
                better = self._judge_values(name, survey, present[name])
            else:
                better = None
            if not (better or choice or parsing.holds_labels) and survey.rows > self._head.height:
                better = _LABELS if self._may_be_padded(name, minima[name]) else None
            if better:
                self._tried[name].append(parsing)
                changes[name] = better
        return changes

    def _screen(self) -> dict[str, Parsing]:
        """Settle, all at once, the columns that are plainly numbers or plainly words."""
        head = self._head.head(max(200, 500_000 // self._head.width))
        cells = stack(head.get_columns()).alias("")
        is_number = cells.cast(pl.Float64, strict=False).is_not_null()
        is_marker = cells.is_in(["", *value_markers(self._settings)])

        def count(flags: pl.Series) -> list[int]:
            return np.count_nonzero(
                flags.fill_null(False).to_numpy().reshape(head.width, -1), axis=1
            ).tolist()

        screened = {}
        for column, numbers, markers, others, odd, digits in zip(
            head,
            count(is_number),
            count(is_marker),
            count(~is_number & ~is_marker),
            count(cells.str.contains(_CODE_OR_LONG)),
            count(cells.str.contains("[0-9]")),
            strict=True,
        ):
            if others and not digits and not numbers:
                screened[column.name] = _LABELS
            elif numbers and not others and not odd and self._settings.decimal != ",":
                seen = column.head(_JUDGED_CELLS).to_list() if markers else ()
                screened[column.name] = self._with_markers(_NUMBERS, dict.fromkeys(seen, 1))
        return screened

    def _head_cells(self, name: str) -> Mapping[str, float]:
        column = unnamed(self._head, name).drop_nulls()
        return _thinned(column)

    def _guess(self, name: str, cells: Mapping[str, float]) -> Parsing:
        kind = self.choices.get(name)
        assert not isinstance(kind, Parsing)
        parsing = guess_values(cells, self._settings, kind, _LENIENCE)
        return self._with_markers(parsing, cells) if parsing else _LABELS

    def _with_markers(self, parsing: Parsing, cells: Mapping[str, float]) -> Parsing:
        missing = self._settings.missing
        if missing is None:
            missing = tuple(sorted(cells.keys() & value_markers(self._settings))) if cells else ()
        return replace(parsing, missing=missing) if missing else parsing

    def _is_new(self, name: str, parsing: Parsing, current: Parsing) -> bool:
        tried = [replace(other, missing=()) for other in (*self._tried[name], current)]
        return replace(parsing, missing=()) not in tried and len(tried) < 4

    def _judge_labels(self, name: str, survey: Survey, sample: pl.DataFrame) -> Parsing | None:
        labels = survey.labels[name]
        if name in self.mostly_numbers:
            return None
        few = labels.others is None and len(labels.counts) <= _JUDGED_CELLS
        guess = self._guess(name, labels.counts if few else _thinned(unnamed(sample, name).drop_nulls()))
        return None if guess.holds_labels else guess

    def _judge_values(self, name: str, survey: Survey, present: float) -> Parsing | None:
        parsing, markers = survey.plan[name], value_markers(self._settings)
        rejects = survey.rejects[name]
        unreadable = rejects.filled - sum(count for cell, count in rejects.counts.items() if cell in markers)
        odd = {
            cell: count for cell, count in survey.first_rejects.get(name, {}).items() if cell not in markers
        }
        if odd:
            odd = dict(sorted(odd.items())[:: len(odd) // _JUDGED_CELLS + 1])
            read = self._head_cells(name)
            values = parse(pl.DataFrame({name: list(read)}, {name: pl.String}), {name: parsing}).to_series()
            read = {cell: read[cell] for cell, value in zip(read, values, strict=True) if value is not None}
            guess = self._guess(name, _scaled(read, present) | _scaled(odd, unreadable))
            if not guess.holds_labels and self._is_new(name, guess, parsing):
                return guess
        if name in self.choices:
            return None
        fits = present and unreadable <= min(MAX_UNREADABLE * survey.rows, 0.1 * (present + unreadable))
        # Beside a few numbers, a cell such as 5more is one more level.
        is_level = (
            any(map(_has_digit, odd)) and parsing.kind == "numeric" and survey.values[name].distinct() <= 12
        )
        if fits and not is_level:
            return None
        self.mostly_numbers.add(name)
        return _LABELS

    def _may_be_padded(self, name: str, minimum: float) -> bool:
        """Reading a number drops its leading zeros. They show as a value shorter than all those of the head."""
        column = unnamed(self._head, name)
        first = column[0] or ""
        if (
            self._tried[name]
            or len(first) < 3
            or not first.isdecimal()
            or not 0 <= minimum < 10 ** (len(first) - 1)
        ):
            return False
        return bool((column.str.len_bytes() == len(first)).all())


def _has_digit(cell: str) -> bool:
    return any(map(str.isdigit, cell))


def _thinned(column: pl.Series) -> Mapping[str, float]:
    """Cells from all along a column, with some of those that would make it codes however rare they are."""
    step = column.len() // _JUDGED_CELLS + 1
    cells = count_cells(column.gather_every(step).to_list())
    if step > 1:
        cells.update(count_cells(column.filter(column.str.contains(_CODE_OR_LONG)).head(1).to_list()))
    return cells


def _scaled(cells: Mapping[str, float], total: float) -> dict[str, float]:
    factor = total / (sum(cells.values()) or 1)
    return {cell: weight * factor for cell, weight in cells.items()}
