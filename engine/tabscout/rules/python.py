"""A rule base as a Python module that needs only the standard library."""

import inspect
import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Any

from tabscout.reading.dates import has_short_years
from tabscout.reading.durations import PATTERNS
from tabscout.reading.numbers import number_pattern, thousands_pattern
from tabscout.reading.parsing import Parsing
from tabscout.rules import cell_readers
from tabscout.rules.applying import rule_answers
from tabscout.rules.rule_base import RuleBase
from tabscout.rules.typed_conditions import TypedCondition, missing_numbers, quantity_text, typed_condition
from tabscout.rules.variables import label_aliases, variable_names
from tabscout.rules.words import SEPARATORS, sought_text

HEAD = '"""Rules from tabscout. `predict` takes a mapping from each column to its text or value."""'
DATE_PARTS = {None: "", "month": ".month", "weekday": ".isoweekday()", "hour": ".hour"}


def python_text(base: RuleBase) -> str:
    """The module's source. Names and values enter it only through `repr`."""
    variables = variable_names(base)
    lines = ["def predict(row):"]
    readers: dict[str, Callable[..., Any]] = {"label": cell_readers.label}
    for name, variable in variables.items():
        reader, arguments = _reader(base.parsings[name])
        readers[reader.__name__] = reader
        listed = "".join(f", {key}={value!r}" for key, value in arguments.items() if value)
        lines.append(
            f"    {variable} = {reader.__name__}(row[{str(base.file_names.get(name, name))!r}]{listed})"
        )
    for name in base.searched_words:
        readers |= {reader.__name__: reader for reader in (cell_readers.folded, cell_readers.spaced_words)}
        lines.append(f"    {variables[name]}_words = spaced_words({variables[name]}, {SEPARATORS!r})")
    for rule, given in zip(base.rules, rule_answers(base), strict=True):
        checks = [
            typed_condition(condition, base.parsings[condition.column]) for condition in rule.conditions
        ]
        tests = [_test(check, variables[check.column], base.parsings[check.column]) for check in checks]
        answer = f"return {given!r}" + (f"  # spread {rule.spread.spread:g}" if rule.spread else "")
        lines += [f"    if {' and '.join(tests)}:", f"        {answer}"] if tests else [f"    {answer}"]
    imports = re.findall(r"^(?:import|from) .*", inspect.getsource(cell_readers), re.MULTILINE)
    head = "\n".join([HEAD, "", "from __future__ import annotations", "", *imports, ""])
    return "\n\n".join([head, "\n".join([*lines, ""]), *map(inspect.getsource, readers.values())])


def python_values(cells: Sequence[Any], parsing: Parsing) -> list[Any]:
    """What the export makes of a column's cells: labels, numbers, or seconds since 1970."""
    reader, arguments = _reader(parsing)
    values = (reader(cell, **arguments) for cell in cells)
    return [
        value.replace(tzinfo=UTC).timestamp() if isinstance(value, datetime) else value for value in values
    ]


def _reader(parsing: Parsing) -> tuple[Callable[..., Any], dict[str, Any]]:
    """The function that reads a column's cells, and its other arguments."""
    if parsing.kind == "datetime":
        formats = (spelled.replace("%#z", "%z").replace("%.f", "") for spelled in parsing.date_formats)
        arguments: dict[str, Any] = {
            "formats": tuple(formats),
            "missing": parsing.missing,
            "zones": parsing.zones,
        }
        if has_short_years(parsing):
            arguments["first_year"] = parsing.first_year
        return cell_readers.moment, arguments
    markers = missing_numbers(parsing)
    if parsing.holds_labels:
        return cell_readers.label, {
            "missing": parsing.missing,
            "markers": markers,
            "aliases": label_aliases(parsing),
        }
    marks = [re.escape(parsing.symbol), parsing.thousands and thousands_pattern(parsing.thousands)]
    return cell_readers.number, {
        "pattern": number_pattern(parsing.decimal, parsing.thousands, parsing.symbol).pattern,
        "markers": markers,
        "ignored": "|".join(filter(None, marks)),
        "decimal": parsing.decimal,
        "negative": parsing.negative,
        "units": PATTERNS.get(parsing.unit, ()),
    }


def _test(check: TypedCondition, variable: str, parsing: Parsing) -> str:
    def literal(value: str | float) -> str:
        if isinstance(value, str):
            return repr(value)
        if parsing.kind == "datetime" and not check.part:
            return f"datetime.fromisoformat({quantity_text(value, True)!r})"
        return quantity_text(value, False)

    cell = variable + DATE_PARTS[check.part]
    if check.comparisons:
        test = " and ".join(f"{cell} {op} {literal(limit)}" for op, limit in check.comparisons)
    elif check.contains:
        found = " or ".join(f"{sought_text(words)!r} in {variable}_words" for words in check.values)
        test = f"not ({found})" if check.negated else f"({found})"
    else:
        test = f"{cell} {'not in' if check.negated else 'in'} [{', '.join(map(literal, check.values))}]"
    return f"({variable} is None or {test})" if check.or_missing else f"{variable} is not None and {test}"
