"""A rule base as a Python module that needs only the standard library."""

import re

from tabscout.reading.numbers import number_pattern, thousands_pattern
from tabscout.reading.parsing import Parsing
from tabscout.rules.base import RuleBase
from tabscout.rules.meaning import Check, meaning, missing_numbers, quantity_text

HEAD = '''\
"""Rules from tabscout. `predict` takes a mapping from each column to its cell, as text or as a value."""

'''
LABEL = """
def label(cell, missing=(), aliases={}):
    text = "" if cell is None or cell != cell else str(cell).strip()
    return None if not text or text in missing else aliases.get(text, text)
"""
NUMBER = r"""
def number(cell, missing=(), pattern=PLAIN_NUMBER, ignored="", decimal="."):
    if isinstance(cell, str):
        if not re.match(pattern, cell.strip()):
            return math.nan
        text = re.sub(r"[\s)]", "", re.sub(ignored, "", cell)).replace(decimal, ".").replace("∞", "inf")
        cell = re.sub("^[(−–]+", "-", "-" + text[:-1] if text.endswith("-") else text)
    return math.nan if cell is None or float(cell) in missing else float(cell)
"""
DATE = """
def date(cell, formats, missing=()):
    moment = cell if isinstance(cell, datetime) else None
    for spelled in formats if moment is None and label(cell, missing) else ():
        with suppress(ValueError):
            moment = moment or datetime.strptime(label(cell), spelled)
    if moment is None:
        return None
    return (moment - (moment.utcoffset() or timedelta())).replace(tzinfo=None, microsecond=0)
"""
DATE_PARTS = {None: "", "month": ".month", "weekday": ".isoweekday()", "hour": ".hour"}


def python_text(base: RuleBase) -> str:
    """Names and values enter the code only through `repr`."""
    kinds = {base.parsings[name].kind for name in base.columns}
    imports = ["import math", "import re"] * ("numeric" in kinds)
    imports += ["from contextlib import suppress", "from datetime import datetime, timedelta"] * (
        "datetime" in kinds
    )
    imports += [f"\nPLAIN_NUMBER = {number_pattern().pattern!r}"] * ("numeric" in kinds)
    variables = {name: _variable(name, index) for index, name in enumerate(base.columns)}
    lines = [*imports, "", "", "def predict(row):"]
    for name, variable in variables.items():
        lines.append(f"    {variable} = {_cell(str(base.file_names.get(name, name)), base.parsings[name])}")
    for rule in base.rules:
        tests = [
            _test(meaning(c, base.parsings[c.column]), variables[c.column], base.parsings[c.column])
            for c in rule.conditions
        ]
        lines += [f"    if {' and '.join(tests)}:"] * bool(tests)
        lines.append(f"    {'    ' * bool(tests)}return {str(rule.label)!r}")
    helpers = (
        [LABEL] * bool(kinds - {"numeric"}) + [NUMBER] * ("numeric" in kinds) + [DATE] * ("datetime" in kinds)
    )
    return HEAD + "\n".join(["\n".join(lines).lstrip("\n") + "\n", *helpers])


def _variable(name: str, index: int) -> str:
    """The number keeps names apart from each other and from Python's own."""
    stem = "_".join(re.findall("[a-z0-9]+", name.lower())).lstrip("0123456789_")
    return f"{stem[:24] or 'column'}_{index + 1}"


def _cell(column: str, parsing: Parsing) -> str:
    reader = "label"
    arguments: dict[str, object] = {"missing": parsing.missing, "aliases": dict(parsing.aliases)}
    if parsing.kind == "datetime":
        formats = [spelled.replace("%#z", "%z") for spelled in parsing.date_formats]
        both = dict.fromkeys(
            spelled.replace("%.f", fraction) for spelled in formats for fraction in ("", ".%f")
        )
        reader, arguments = "date", {"formats": tuple(both) or ("",), "missing": parsing.missing}
    elif parsing.kind == "numeric":
        reader, arguments = "number", {"missing": missing_numbers(parsing)}
        if not parsing.is_plain_number:
            marks = [re.escape(parsing.symbol), parsing.thousands and thousands_pattern(parsing.thousands)]
            pattern = number_pattern(parsing.decimal, parsing.thousands, parsing.symbol).pattern
            arguments |= {
                "pattern": pattern,
                "ignored": "|".join(filter(None, marks)),
                "decimal": parsing.decimal,
            }
    given = "".join(f", {key}={value!r}" for key, value in arguments.items() if value)
    return f"{reader}(row[{column!r}]{given})"


def _test(check: Check, variable: str, parsing: Parsing) -> str:
    def literal(value: str | float) -> str:
        if isinstance(value, str):
            return repr(value)
        is_date = parsing.kind == "datetime" and not check.part
        return (
            f"datetime.fromisoformat({quantity_text(value, True)!r})"
            if is_date
            else quantity_text(value, False)
        )

    cell = variable + DATE_PARTS[check.part]
    if check.comparisons:
        test = " and ".join(f"{cell} {op} {literal(limit)}" for op, limit in check.comparisons)
    else:
        test = f"{cell} {'not in' if check.negated else 'in'} [{', '.join(map(literal, check.values))}]"
    is_number = parsing.kind == "numeric"
    if check.or_missing:
        return f"(math.isnan({variable}) or {test})" if is_number else f"({variable} is None or {test})"
    if is_number:
        return f"not math.isnan({variable}) and {test}" if check.negated else test
    return f"{variable} is not None and {test}" if check.negated or not parsing.holds_labels else test
