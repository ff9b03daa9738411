"""Finds a rule base's columns in a table. Those that it does not declare are read as the table suggests."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from tabscout.core.errors import unknown
from tabscout.core.progress import Progress, silent
from tabscout.profiling.profile import reprofile
from tabscout.reading.dates import ISO_DATES
from tabscout.reading.parsing import Kind, Parsing, parse
from tabscout.reading.unreadable import count_unreadable
from tabscout.rules.applying import apply_rules
from tabscout.rules.base import RuleBase, RulesError, placed
from tabscout.rules.meaning import implied_kind, meaning
from tabscout.rules.parser import read_rules
from tabscout.workflows.data.dataset import Dataset

RulesSource = str | Path | RuleBase


@dataclass(frozen=True)
class BoundRules:
    """`base` declares every column that it needs. `names` says what the table calls each of them."""

    base: RuleBase
    names: Mapping[str, str]

    def own_cells(self, cells: pl.DataFrame) -> pl.DataFrame:
        """Those of a batch of the table's text that the rules need, under the rules' names."""
        return pl.DataFrame({name: cells.get_column(theirs) for name, theirs in self.names.items()})

    def typed(self, cells: pl.DataFrame) -> pl.DataFrame:
        if not self.names:
            return cells
        return parse(self.own_cells(cells), {name: self.base.parsings[name] for name in self.names})

    def unreadable(self, cells: pl.DataFrame, typed: pl.DataFrame) -> dict[str, int]:
        """By the table's column names, how many `cells` could not be `typed`."""
        counts = count_unreadable(self.own_cells(cells), typed, self.base.parsings) if self.names else {}
        return {self.names[name]: count for name, count in counts.items()}

    def apply(self, cells: pl.DataFrame) -> pl.DataFrame:
        """For a batch of the table's text: each row's `prediction`, and the `rule` that fired."""
        return apply_rules(self.base, self.typed(cells))


def as_rules(rules: RulesSource) -> RuleBase:
    return rules if isinstance(rules, RuleBase) else read_rules(rules)


def bind_rules(
    rules: RulesSource, dataset: Dataset, progress: Progress = silent, *, with_class: bool = False
) -> BoundRules:
    """The class is the chosen one, else the one that the rules name, else the table's likeliest."""
    base, present = as_rules(rules), dataset.table(progress).names
    renamed = dataset.choices.rename

    def find(name: str) -> str:
        spellings = (name, base.file_names.get(name, name))
        return find_column(name, (*spellings, *map(renamed.get, spellings)), present)

    names = {str(name): find(name) for name in base.columns}
    if with_class:
        chosen = dataset.choices.target
        theirs = find(base.target) if base.target and chosen is None else dataset.about(progress).target
        base = replace(base, target=str(base.target or theirs))
        refuse_class([name for name in base.columns if theirs == names[name] or name == base.target])
        names[str(base.target)] = theirs
    parsings = {
        name: base.parsings.get(name) or _suggested(name, names[name], base, dataset, progress)
        for name in names
    }
    return BoundRules(checked(replace(base, parsings=parsings)), names)


def find_column(name: str, spellings: Collection[str | None], present: Collection[str]) -> str:
    for spelling in spellings:
        if spelling is not None and spelling in present:
            return str(spelling)
    raise RulesError(placed(name, str(unknown("column", name, present))))


def refuse_class(class_columns: Collection[str]) -> None:
    for name in class_columns:
        message = (
            f"{name} is the class, so no rule may look at it. If it is not, name the class with --target."
        )
        raise RulesError(placed(name, message))


def checked(base: RuleBase) -> RuleBase:
    """Raise the first mistake that only the columns' kinds show."""
    for condition in base.conditions:
        meaning(condition, base.parsings[condition.column])
    for name, parsing in base.parsings.items():
        try:
            if parsing.date_formats:
                parse(pl.DataFrame({"date": ["1"]}), {"date": parsing})
        except pl.exceptions.PolarsError as error:
            message = f"The DATES of {name} are not a format. Write one such as %d.%m.%Y."
            raise RulesError(placed(name, message)) from error
    return base


def _suggested(name: str, theirs: str, base: RuleBase, dataset: Dataset, progress: Progress) -> Parsing:
    found = dataset.column(theirs, progress)
    conditions = [condition for condition in base.conditions if condition.column == name]
    kind: Kind = implied_kind(conditions, found.kind)
    if name == base.target and not found.parsing.holds_labels:
        kind = "categorical"
    if kind == found.kind:
        return found.parsing
    if not found.distinct:
        return Parsing(kind, found.parsing.missing, date_formats=ISO_DATES * (kind == "datetime"))
    again = reprofile(dataset.table(progress), dataset.profile(progress), {theirs: kind}, progress)
    column = next(column for column in again.columns if column.name == theirs)
    return column.parsing if column.distinct else found.parsing
