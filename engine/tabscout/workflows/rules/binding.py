"""Finds a rule base's columns in a table. Those that it does not declare are read as the table suggests."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import polars as pl

from tabscout.core.errors import unknown
from tabscout.core.message import Hint, Message, Public
from tabscout.core.progress import Progress, silent
from tabscout.profiling.profile import reprofile
from tabscout.reading.binding import BoundTable
from tabscout.reading.dates import ISO_DATES
from tabscout.reading.parsing import Kind, Parsing, parse
from tabscout.rules.applying import rule_values
from tabscout.rules.parser import read_rules
from tabscout.rules.rule_base import RuleBase, RulesError, placed
from tabscout.rules.typed_conditions import implied_kind, typed_condition
from tabscout.workflows.data.dataset import Dataset
from tabscout.workflows.data.schemas import bind_dataset

RulesSource = str | Path | RuleBase


UNSEEN_EFFECT = "equal no value that a rule names"


def as_rules(rules: RulesSource) -> RuleBase:
    return rules if isinstance(rules, RuleBase) else read_rules(rules)


def bind_rules(
    rules: RulesSource, dataset: Dataset, progress: Progress = silent, *, with_class: bool = False
) -> tuple[RuleBase, BoundTable]:
    """The rules with every column declared, and the table as they read it.

    The target is the chosen one, else the one that the rules name. If it is needed `with_class` and there is
    neither, it is the table's likeliest.
    """
    base = as_rules(rules)
    if task := dataset.given_choices.task:
        base = for_task(base, task)
    base = _declared(base, dataset, with_class, progress)
    refuse_class([name for name in base.columns if name == base.target])
    bound = bind_dataset(base.schema, dataset, progress)
    if with_class and not bound.has_target:
        name = base.target or "class"
        raise RulesError(placed(name, str(unknown("column", name, bound.table.names))))
    return base, bound


def for_task(base: RuleBase, task: str) -> RuleBase:
    """Rules that do not say whether they give classes or values take the task's. Others must agree."""
    if base.states_task and base.task != task:
        given, keywords = (
            ("values", "CLASS for QUANTITY") if base.is_quantity else ("classes", "QUANTITY for CLASS")
        )
        message = Message(
            "The rules give {}, but the task is {}. Use {}, or write {} in them.",
            Public(given),
            Public(task),
            Hint("task", base.task),
            Public(keywords),
        )
        raise RulesError(placed(base.target or "", message))
    return replace(base, is_quantity=task == "regression")


def _declared(base: RuleBase, dataset: Dataset, with_class: bool, progress: Progress) -> RuleBase:
    present, choices = dataset.table(progress).names, dataset.choices

    def find(name: str) -> str:
        return find_column(name, (name, choices.rename.get(name)), present)

    undeclared = {name: find(name) for name in base.columns if name not in base.parsings}
    is_there = (base.target or "class") in present or choices.target is not None
    if base.target not in base.parsings and (with_class or is_there) and not choices.no_target:
        is_named = base.target and choices.target is None
        theirs = find(str(base.target)) if is_named else dataset.about(progress).target_name
        base = replace(base, target=base.target or theirs)
        refuse_class([name for name in base.columns if undeclared.get(name, name) == theirs])
        undeclared[str(base.target)] = theirs
    found = {name: _suggested(name, theirs, base, dataset, progress) for name, theirs in undeclared.items()}
    return checked(replace(base, parsings={**base.parsings, **found}))


def find_column(name: str, spellings: Collection[str | None], present: Collection[str]) -> str:
    for spelling in spellings:
        if spelling is not None and spelling in present:
            return str(spelling)
    raise RulesError(placed(name, str(unknown("column", name, present))))


def refuse_class(class_columns: Collection[str]) -> None:
    for name in class_columns:
        message = Message(
            "{} is the target, so no rule may look at it. If it is not, name the target with {}.",
            name,
            Hint("target"),
        )
        raise RulesError(placed(name, message))


def checked(base: RuleBase) -> RuleBase:
    """Raise the first mistake that only the columns' kinds show."""
    for condition in base.conditions:
        typed_condition(condition, base.parsings[condition.column])
    if base.is_quantity:
        rule_values(base)
    if (target := base.parsings.get(base.target or "")) and (target.kind == "numeric") != base.is_quantity:
        wanted = "numeric for a QUANTITY" if base.is_quantity else "categorical for a CLASS"
        message = f"{base.target} is declared {target.kind}, but must be {wanted}. Mend its COLUMN."
        raise RulesError(placed(str(base.target), message))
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
    if name != base.target:
        found = dataset.profile(progress).shown(found)
    conditions = [condition for condition in base.conditions if condition.column == name]
    kind: Kind = implied_kind(conditions, found.kind)
    if name == base.target and base.is_quantity:
        found, kind = dataset.profile(progress).shown(found), "numeric"
    elif name == base.target and not found.parsing.holds_labels:
        kind = "categorical"
    if kind == found.kind:
        return found.parsing
    if not found.distinct:
        return Parsing(kind, found.parsing.missing, date_formats=ISO_DATES * (kind == "datetime"))
    again = reprofile(dataset.table(progress), dataset.profile(progress), {theirs: kind}, progress)
    column = next(column for column in again.columns if column.name == theirs)
    return column.parsing if column.distinct or name == base.target else found.parsing
