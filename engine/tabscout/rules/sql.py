"""A rule base as one SQL expression, in SQLite's dialect."""

from collections.abc import Iterable

from tabscout.reading.numbers import thousands_pattern
from tabscout.reading.parsing import Parsing
from tabscout.rules.base import RuleBase
from tabscout.rules.meaning import Check, meaning, missing_numbers, quantity_text

HEAD = """\
-- Rules from tabscout, as an expression for SQLite: SELECT *, <this> AS prediction FROM your_table
-- The inner SELECT reads each cell as tabscout does. Dates must be ISO text, such as 2024-01-31.
"""
SPACES = "char(9, 10, 13, 32, 160)"
IS_NUMBER = "{0} GLOB '*[0-9]*' AND {0} NOT GLOB '*[^0-9.eE+ -]*'"
DATE_PARTS = {
    "month": "CAST(strftime('%m', {}, 'unixepoch') AS INTEGER)",
    "weekday": "(strftime('%w', {}, 'unixepoch') + 6) % 7 + 1",
    "hour": "CAST(strftime('%H', {}, 'unixepoch') AS INTEGER)",
}


def sql_text(base: RuleBase) -> str:
    branches = []
    for rule in base.rules:
        tests = [_test(meaning(c, base.parsings[c.column]), base.parsings[c.column]) for c in rule.conditions]
        branches.append(
            f"  {'WHEN ' + ' AND '.join(tests) + ' THEN' if tests else 'ELSE'} {_literal(rule.label)}"
        )
    if not base.columns:
        return f"{HEAD}{_literal(base.rules[0].label)}\n"
    # SQLite takes an unknown name in double quotes for text, but in backticks it is an error.
    cells = [
        f"  {_cell(_quoted(base.file_names.get(name, name), '`'), base.parsings[name])} AS {_quoted(name)}"
        for name in base.columns
    ]
    return HEAD + "\n".join(["(SELECT CASE", *branches, "END FROM (SELECT", ",\n".join(cells), "))\n"])


def _test(check: Check, parsing: Parsing) -> str:
    name = _quoted(check.column)
    cell = DATE_PARTS[check.part].format(name) if check.part else name
    is_date = parsing.kind == "datetime" and not check.part
    if check.comparisons:
        test = " AND ".join(f"{cell} {op} {_literal(limit, is_date)}" for op, limit in check.comparisons)
    elif check.values:
        test = f"{cell} {'NOT IN' if check.negated else 'IN'} ({_listed(check.values, is_date)})"
    elif check.negated or not check.or_missing:
        test = f"{name} IS NOT NULL" if check.negated else "0"
    else:
        return f"{name} IS NULL"
    return f"({test} OR {name} IS NULL)" if check.or_missing else test


def _cell(column: str, parsing: Parsing) -> str:
    if parsing.kind == "numeric":
        return _without(_number(column, parsing), missing_numbers(parsing))
    text = _without(f"TRIM({column}, {SPACES})", dict.fromkeys(["", *parsing.missing]))
    if parsing.kind == "datetime":
        return f"CAST(strftime('%s', {text}) AS INTEGER)"
    if not parsing.aliases:
        return text
    others = " ".join(
        f"WHEN {_literal(old)} THEN {_literal(new)}" for old, new in dict(parsing.aliases).items()
    )
    return f"CASE {text} {others} ELSE {text} END"


def _number(column: str, parsing: Parsing) -> str:
    """A number stays as it is, and text that is no number becomes NULL, where CAST would give 0."""
    if parsing.is_plain_number:
        return f"IIF(typeof({column}) = 'real' OR {IS_NUMBER.format(column)}, CAST({column} AS REAL), NULL)"
    dropped = [parsing.symbol, *thousands_pattern(parsing.thousands)[1:-1], " ", "\xa0", ")"]
    swaps = dict.fromkeys(filter(None, dropped), "") | {parsing.decimal: ".", "(": "-", "−": "-"}
    text = column
    for old, new in swaps.items():
        text = text if old == new else f"REPLACE({text}, {_literal(old)}, '{new}')"
    return (
        f"(SELECT CASE WHEN typeof(raw) != 'text' THEN CAST(raw AS REAL)\n"
        f"    WHEN {IS_NUMBER.format('digits')}\n"
        f"    THEN IIF(digits GLOB '*-', -1, 1) * CAST(digits AS REAL) END\n"
        f"    FROM (SELECT {column} AS raw, {text} AS digits))"
    )


def _without(value: str, markers: Iterable[str | float]) -> str:
    for marker in markers:
        value = f"NULLIF({value}, {_literal(marker)})"
    return value


def _listed(values: Iterable[str | float], is_date: bool) -> str:
    return ", ".join(_literal(value, is_date) for value in values)


def _literal(value: str | float, is_date: bool = False) -> str:
    if isinstance(value, str):
        # A control character is spelled out, since it may not survive a file or a shell.
        spelled = (c if c.isprintable() else f"' || char({ord(c)}) || '" for c in value.replace("'", "''"))
        return f"'{''.join(spelled)}'"
    return (
        f"{quantity_text(value, False)} /* {quantity_text(value, True)} */"
        if is_date
        else quantity_text(value, False)
    )


def _quoted(name: str, quote: str = '"') -> str:
    return quote + name.replace(quote, quote * 2) + quote
