"""A rule base as one SQL expression, for SQLite, DuckDB and PostgreSQL alike."""

import re
import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import closing
from itertools import zip_longest
from typing import Any

from tabscout.reading.parsing import Parsing
from tabscout.rules.applying import rule_answers
from tabscout.rules.rule_base import RuleBase
from tabscout.rules.sql_cells import InexpressibleInSql, cell_steps, listed, literal
from tabscout.rules.sql_words import holding_any, word_steps
from tabscout.rules.typed_conditions import TypedCondition, quantity_text, typed_condition
from tabscout.rules.variables import variable_names

HEAD = """\
-- Rules from tabscout, for SQLite, DuckDB and PostgreSQL: SELECT *, <this> AS prediction FROM your_table
-- The steps read each cell as tabscout does, whether it is text or typed. The rules come last.
"""
# No function spells a character in all three dialects, so these stand in the text as they are.
SPACES = "' \t\r\n\xa0\u2009\u202f\u3000'"
# Keeps a database from copying a step's expressions into each use of them.
FENCE = "LIMIT 1 OFFSET 0"


def sql_text(base: RuleBase) -> str:
    answers, sql_type = rule_answers(base), "DOUBLE PRECISION" if base.is_quantity else "TEXT"
    if not base.columns:
        return f"{HEAD}CAST({literal(answers[0])} AS {sql_type})\n"
    variables = variable_names(base)
    branches = []
    for rule, answer in zip(base.rules, answers, strict=True):
        checks = [
            typed_condition(condition, base.parsings[condition.column]) for condition in rule.conditions
        ]
        tests = [_test(check, variables[check.column], base.parsings[check.column]) for check in checks]
        start = f"WHEN {' AND '.join(tests)} THEN" if tests else "ELSE"
        given = f"CAST({literal(answer)} AS {sql_type})" if base.is_quantity else literal(answer)
        branches.append(
            f"  {start} {given}" + (f" /* spread {rule.spread.spread:g} */" if rule.spread else "")
        )
    columns = {variables[name]: (base.file_names.get(name, name), base.parsings[name]) for name in variables}
    words = {variables[name]: sought for name, sought in base.searched_words.items()}
    return HEAD + _query("\n".join(["CASE", *branches, "END"]), columns, words) + "\n"


def sql_values(cells: Sequence[Any], parsing: Parsing) -> list[Any]:
    """What the export makes of a column's cells in SQLite: labels, numbers, or seconds since 1970."""
    stored = [[cell if isinstance(cell, float | str | None) else str(cell)] for cell in cells]
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE TABLE cells (cell)")
        database.executemany("INSERT INTO cells VALUES (?)", stored)
        value = _query("value", {"value": ("cell", parsing)})
        return [row[0] for row in database.execute(f"SELECT {value} FROM cells ORDER BY rowid")]


def _query(
    result: str, columns: Mapping[str, tuple[str, Parsing]], words: Mapping[str, Sequence[str]] = {}
) -> str:
    """A subquery that gives `result`, in which each variable is the value of its column.

    A variable in which `words` are sought has another beside it, with the words of its cell.
    """
    cells = [f"{_quoted(name)} AS {variable}_cell" for variable, (name, _) in columns.items()]
    guard = _guard([name for name, _ in columns.values()])
    parts = [f"step_0 AS (SELECT {', '.join(cells)}, {SPACES} AS trimmed_characters\n{guard})"]
    chains = [
        _named_steps(variable, name, parsing, words.get(variable, ()))
        for variable, (name, parsing) in columns.items()
    ]
    for number, steps in enumerate(zip_longest(*chains), 1):
        fields = ",\n    ".join(filter(None, steps))
        parts.append(f"step_{number} AS (SELECT *,\n    {fields}\n  FROM step_{number - 1} {FENCE})")
    return "(WITH " + ",\n".join(parts) + f"\nSELECT {result} FROM step_{len(parts) - 1})"


def _guard(names: Sequence[str]) -> str:
    """A line that makes an absent column an error in SQLite, which takes an unknown quoted name for text.

    The others let comments nest, and so pass over all of it.
    """
    tests = "".join(f" OR `{name}`" for name in names if not re.search(r"[`*\r\n]", name))
    return f"  /* SQLite alone reads on: /* */ WHERE 1 > 0{tests} -- */\n"


def _named_steps(variable: str, column: str, parsing: Parsing, words: Sequence[str]) -> list[str]:
    try:
        steps = cell_steps(parsing) + (word_steps(words) if words else [])
    except InexpressibleInSql as error:
        raise InexpressibleInSql(f"{error}, which the column {column!r} needs") from error
    texts = (",\n    ".join(f"{value} AS {name}" for name, value in step.items()) for step in steps)
    # Inside a quoted string, a $ is the user's.
    return [re.sub(r"('[^']*')|\$", lambda found: found[1] or variable, text) for text in texts]


def _test(check: TypedCondition, variable: str, parsing: Parsing) -> str:
    def limit(value: float) -> str:
        is_date = parsing.kind == "datetime" and not check.part
        return f"{literal(value)} /* {quantity_text(value, True)} */" if is_date else literal(value)

    cell = f"{variable}_{check.part}" if check.part else variable
    if check.comparisons:
        test = " AND ".join(f"{cell} {op} {limit(value)}" for op, value in check.comparisons)
    elif check.contains:
        test = ("NOT " if check.negated else "") + holding_any(variable, check.values)
    elif check.values:
        test = f"{cell} {'NOT IN' if check.negated else 'IN'} ({listed(check.values)})"
    elif check.negated or not check.or_missing:
        test = f"{variable} IS NOT NULL" if check.negated else "1 = 0"
    else:
        return f"{variable} IS NULL"
    return f"({test} OR {variable} IS NULL)" if check.or_missing else test


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
