"""What a condition means, once its column's kind is known. Every way of running rules starts from here."""

import math
import operator
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from tabscout.core.errors import unknown
from tabscout.reading.durations import clock_seconds
from tabscout.reading.numbers import marked_numbers, number_text
from tabscout.reading.parsing import Kind, Parsing
from tabscout.rules.printer import sign
from tabscout.rules.rule_base import Condition, RulesError, placed
from tabscout.rules.words import MAX_LENGTH, plain_words

COMPARE = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class TypedCondition:
    """A condition with typed values.

    A cell must pass all `comparisons` if there are any, and else be among `values` (or not, if negated).
    Values are labels or numbers, and a date is its whole seconds since 1970. With `contains` they are plain
    words, of which the cell must hold any (or none, if negated).
    """

    column: str
    part: str | None
    values: tuple[Any, ...]
    negated: bool
    comparisons: tuple[tuple[str, float], ...]
    or_missing: bool
    contains: bool = False

    def passes(self, cell: Any) -> Any:
        """For a cell that is not missing, and not by words. Comparisons also take a whole column."""
        if not self.comparisons:
            return (cell in self.values) != self.negated
        first, last = (COMPARE[op](cell, limit) for op, limit in (self.comparisons[0], self.comparisons[-1]))
        return first & last


def typed_condition(condition: Condition, parsing: Parsing) -> TypedCondition:
    column, negated = condition.column, condition.negated
    if condition.part and parsing.kind != "datetime":
        raise RulesError(placed(column, f"{column} is {parsing.kind}, so it has no {condition.part}."))
    if condition.contains:
        words = tuple(_words(word, column, parsing) for word in condition.values)
        return TypedCondition(str(column), None, words, negated, (), condition.or_missing, contains=True)
    limits = [
        (sign(op, limit), limit.value) for op, limit in ((">", condition.low), ("<", condition.high)) if limit
    ]
    values: tuple[Any, ...]
    if not parsing.holds_labels:
        compared = Parsing("numeric") if condition.part else parsing
        values = tuple(_quantity(word, column, compared) for word in condition.values)
        comparisons = tuple((op, _quantity(word, column, compared)) for op, word in limits)
        return TypedCondition(str(column), condition.part, values, negated, comparisons, condition.or_missing)
    aliases = dict(parsing.aliases)
    values = tuple(aliases.get(word, str(word)) for word in condition.values)
    if limits:
        ranks = [(COMPARE[op], _rank(word, column, parsing)) for op, word in limits]
        values = tuple(
            level for at, level in enumerate(parsing.levels) if all(op(at, rank) for op, rank in ranks)
        )
    return TypedCondition(str(column), None, values, negated, (), condition.or_missing)


def implied_kind(conditions: Iterable[Condition], found: Kind) -> Kind:
    """The kind of an undeclared column: as it was found, unless its conditions say otherwise."""
    conditions = list(conditions)
    if any(condition.part for condition in conditions):
        return "datetime"
    if found in ("numeric", "datetime") and any(condition.contains for condition in conditions):
        return "text"
    ordered = [limit.value for condition in conditions for limit in condition.limits]
    if ordered and found != "datetime" and all(as_number(word) is not None for word in ordered):
        return "numeric"
    if ordered and found != "numeric" and all(as_seconds(word) is not None for word in ordered):
        return "datetime"
    read = {"numeric": as_number, "datetime": as_seconds}.get(found)
    if (
        read
        and not ordered
        and any(read(word) is None for condition in conditions for word in condition.values)
    ):
        return "categorical"
    return found


def as_number(word: str) -> float | None:
    with suppress(ValueError):
        return number if math.isfinite(number := float(word)) else None
    return None


def as_seconds(word: str) -> int | None:
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(word)
        return (moment.replace(tzinfo=moment.tzinfo or UTC) - EPOCH) // timedelta(seconds=1)
    return None


def quantity_text(value: float, is_date: bool) -> str:
    """The reverse of `as_number`, or of `as_seconds`."""
    if not is_date:
        return number_text(value)
    moment = (EPOCH + timedelta(seconds=round(value))).replace(tzinfo=None)
    return moment.isoformat().removesuffix("T00:00:00")


def _quantity(word: str, column: str, parsing: Parsing) -> float:
    value: float | None
    if parsing.kind == "datetime":
        value, wanted = as_seconds(word), "a date, such as 2024-01-31"
    elif parsing.unit and ":" in word:
        value, wanted = clock_seconds(word, parsing.unit), "hours, minutes and seconds, such as 17:30:00"
    else:
        value, wanted = as_number(word), "a number, such as 12.5"
    if value is None:
        raise RulesError(placed(word, f"{column} is compared with {word!r}. Write {wanted}."))
    return value


def _words(text: str, column: str, parsing: Parsing) -> str:
    if not parsing.holds_labels:
        raise RulesError(placed(column, f"{column} is {parsing.kind}, so it has no words. Use =, < or >."))
    if len(text) > MAX_LENGTH:
        raise RulesError(placed(text, f"CONTAINS takes up to {MAX_LENGTH} characters. Look for fewer words."))
    if not (words := plain_words(text)):
        raise RulesError(placed(text, f"CONTAINS looks for words, and {text!r} has only spaces and signs."))
    if re.search("[\ud800-\udfff]", words):
        raise RulesError(placed(text, f"{text!r} holds half a character. Escape the whole one."))
    return words


def _rank(word: str, column: str, parsing: Parsing) -> int:
    if not parsing.levels:
        hint = "Use = or IN, or give it an order as an ordinal's LEVELS."
        raise RulesError(
            placed(word, f"{column} is {parsing.kind}, so {word!r} has no place in an order. {hint}")
        )
    if word not in parsing.levels:
        raise RulesError(placed(word, str(unknown(f"level of {column}", word, parsing.levels))))
    return parsing.levels.index(word)


def missing_numbers(parsing: Parsing) -> list[float]:
    """The numbers that mark a missing cell, and that SQL and Python can write."""
    return list(filter(math.isfinite, marked_numbers(parsing)))
