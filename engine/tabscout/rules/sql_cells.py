"""How a SQL export reads its cells, in the SQL that SQLite, DuckDB and PostgreSQL share.

They share no regular expressions, no date functions and no cast that forgives. So a cell is judged by its
shape, which is its text with a 9 for every digit, and is cast only once that shows the cast to be safe.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import product

from tabscout.reading.numbers import number_text, thousands_pattern
from tabscout.reading.parsing import Parsing, is_offset
from tabscout.rules.typed_conditions import missing_numbers
from tabscout.rules.variables import label_aliases

# Each step names expressions, which may use those of earlier steps. In both, $ stands for the variable.
Steps = list[dict[str, str]]

DIGITS = "'0123456789'"
DAY = 86_400
MONDAY_TO_1970 = 62_135_596_800  # Seconds from the first day of the year 1.
# What a database makes of its own dates and times.
TYPED_FORMATS = ("%Y-%m-%d", "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S")
SHAPES = dict.fromkeys(["%d", "%m", "%H", "%I"], ("99", "9")) | dict.fromkeys(["%y", "%M", "%S"], ("99",))
SHAPES |= {"%Y": ("9999",), "%p": ("AM", "PM")}


class InexpressibleInSql(Exception):
    """SQL cannot say this in all three dialects. The message says what."""


def cell_steps(parsing: Parsing) -> Steps:
    """From `$_cell` to `$`: a label, a number, or a local time in seconds since 1970. NULL is missing."""
    text = "TRIM(CAST($_cell AS TEXT), trimmed_characters)"
    if parsing.kind == "numeric":
        return [{"$_text": text}, *_number_steps(parsing)]
    markers = [number_text(marker) + end for marker in missing_numbers(parsing) for end in ("", ".0")]
    missing = listed(dict.fromkeys(["", *parsing.missing, *markers]))
    present = f"CASE WHEN {text} NOT IN ({missing}) THEN {text} END"
    if parsing.kind == "datetime":
        return [{"$_text": f"UPPER({present})"}, *_date_steps(parsing)]
    if aliases := label_aliases(parsing):
        branches = " ".join(f"WHEN {literal(old)} THEN {literal(new)}" for old, new in aliases.items())
        return [{"$_text": present}, {"$": f"CASE $_text {branches} ELSE $_text END"}]
    return [{"$": present}]


def literal(value: str | float) -> str:
    if isinstance(value, str):
        if re.search(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", value):
            raise InexpressibleInSql(f"the control character in {value!r}")
        return "'" + value.replace("'", "''") + "'"
    text = number_text(value)
    # DuckDB would take a long number for a DECIMAL, which it does not round to the nearest double.
    return f"{text}e0" if len(text) > 15 and "e" not in text else text


def listed(values: Iterable[str | float]) -> str:
    return ", ".join(map(literal, values))


def _number_steps(parsing: Parsing) -> Steps:
    bare = "$_text"
    if parsing.negative:
        has_suffix = "UPPER(RTRIM($_text, '.')) LIKE '%DR' OR UPPER(RTRIM($_text, '.')) LIKE '%CR'"
        bare = f"CASE WHEN {has_suffix} THEN RTRIM($_text, 'CDRcdr.' || trimmed_characters) ELSE $_text END"
    swaps = {"−": "-", "–": "-"}
    if parsing.thousands:
        swaps |= dict.fromkeys(thousands_pattern(parsing.thousands)[1:-1], parsing.thousands)
    if symbol := parsing.symbol:
        swaps |= {"\xa0": " "} | dict.fromkeys([f" {symbol}", f"{symbol} ", symbol], "")
    marks = {parsing.thousands: "", parsing.decimal: "."}
    signed = _case(
        ("$_bare LIKE '(%)'", "'-' || SUBSTR($_bare, 2, LENGTH($_bare) - 2)"),
        ("$_bare LIKE '_%-'", "'-' || SUBSTR($_bare, 1, LENGTH($_bare) - 1)"),
        otherwise="$_bare",
    )
    plain = _replaced(signed, marks)
    if parsing.thousands:
        plain = _case((_is_well_grouped(parsing), plain))
    if symbol:
        plain = _case((f"{_replaced(_shape('$_text'), {symbol: '#'})} NOT LIKE '%9%#%9%'", plain))
    if parsing.decimal != ".":
        plain = _case(("$_bare NOT LIKE '%.%'", plain)) if parsing.thousands != "." else plain
        # A typed number is spelled with a point. It turns '01' into 1, or in SQLite sorts before all text.
        is_typed = "CAST(CASE WHEN $_cell IS NULL THEN $_cell ELSE '01' END AS TEXT) <> '01'"
        is_typed += " OR (COALESCE($_cell, '0') < '+0' AND SUBSTR(CAST($_cell AS TEXT), 1, 1) IN "
        is_typed += f"({listed('-0123456789')}))"
        plain = plain if parsing.unit else _case((is_typed, "$_text"), otherwise=plain)
    shape = {"$_shape": _shape("$_bare")} if parsing.thousands else {}
    steps = [{"$_bare": _replaced(bare, swaps)}, shape, {"$_plain": f"LOWER({plain})"}, *_cast_steps(parsing)]
    value = "$_number"
    if parsing.unit:
        steps.append({"$_first": "LENGTH($_text) - LENGTH($_rest)", "$_clock": _shape("$_rest")})
        steps[0]["$_rest"] = f"LTRIM($_text, {DIGITS})"
        value = _seconds(parsing)
    elif parsing.negative:
        is_negative = f"UPPER(RTRIM($_text, '.')) LIKE '%{parsing.negative}'"
        value = _case((is_negative, "-ABS($_number)"), otherwise=value)
    if markers := missing_numbers(parsing):
        steps.append({"$_value": value})
        value = f"CASE WHEN $_value NOT IN ({listed(markers)}) THEN $_value END"
    return [*filter(None, steps), {"$": value}]


def _is_well_grouped(parsing: Parsing) -> str:
    mark = parsing.thousands
    # India groups by twos.
    shape = "REPLACE(REPLACE($_shape, ',99,', ','), ',99,', ',')" if mark == "," else "$_shape"
    wrong = (f"%9999{mark}%", f"%{mark}9999%", f"%{parsing.decimal}%{mark}%")
    tests = [f"$_shape NOT LIKE {literal(pattern)}" for pattern in wrong]
    tests.append(f"REPLACE({shape}, {literal(f'{mark}999')}, '') NOT LIKE {literal(f'%{mark}%')}")
    tests.append("SUBSTR(LTRIM($_bare, '(-+'), 1, 1) IN ('1', '2', '3', '4', '5', '6', '7', '8', '9')")
    return f"$_bare NOT LIKE {literal(f'%{mark}%')} OR ({' AND '.join(tests)})"


def _cast_steps(parsing: Parsing) -> Steps:
    """From `$_plain` to `$_number`."""
    # The first three swaps leave one 9 for each run of digits.
    outline = _replaced(_shape("$_plain"), {"9": "01", "10": "", "01": "9", "+": "-", "e-": "e"})
    valid = listed(digits + exponent for digits in ("9", "9.", "9.9", ".9") for exponent in ("", "e9"))
    exponent = _double(f"SUBSTR($_plain, LENGTH(RTRIM($_plain, {DIGITS})) + 1)")
    infinity = "CASE WHEN $_plain LIKE '-%' THEN -1e308 ELSE 1e308 END"
    number = _double("$_plain")
    if not parsing.unit:
        # SQLite spells a typed number with too few digits, so there the cell itself is taken.
        same = f"CAST({_double('$_cell')} AS TEXT) = $_text"
        number = _case(("$_text <> $_plain", number), (same, _double("$_cell")), otherwise=number)
    number = _case(
        ("$_outline LIKE '--%' OR LENGTH($_plain) > 300", "NULL"),
        ("LTRIM($_plain, '+-') IN ('inf', 'infinity', '∞')", infinity),
        (f"COALESCE(LTRIM($_outline, '-'), '') NOT IN ({valid})", "NULL"),
        # PostgreSQL raises on a number that no double can hold.
        (f"CASE WHEN $_outline LIKE '%e9' THEN {exponent} ELSE 0 END + LENGTH($_plain) <= 308", number),
        ("$_plain LIKE '%e-%'", "0"),
        otherwise=infinity,
    )
    return [{"$_outline": outline}, {"$_number": number}]


def _seconds(parsing: Parsing) -> str:
    first, second = _double("SUBSTR($_text, 1, $_first)"), _double("SUBSTR($_rest, 2, 2)")
    sixty = "('0', '1', '2', '3', '4', '5')"
    is_time = parsing.unit == "time"
    has_seconds = "($_clock = ':99:99' OR ($_clock LIKE ':99:99.9%' AND RTRIM($_clock, '9') = ':99:99.'))"
    or_past_midnight = f" OR {first} > 24" if is_time else ""
    return _case(
        (f"$_first NOT BETWEEN 1 AND {2 if is_time else 15} OR $_clock NOT LIKE ':99%'", "$_number"),
        (f"SUBSTR($_rest, 2, 1) NOT IN {sixty}{or_past_midnight}", "NULL"),
        ("$_clock = ':99'", f"{60 if is_time else 1} * (60 * {first} + {second})"),
        (
            f"{has_seconds} AND SUBSTR($_rest, 5, 1) IN {sixty}",
            f"3600 * {first} + 60 * {second} + {_double('SUBSTR($_rest, 5, 20)')}",
        ),
    )


def _date_steps(parsing: Parsing) -> Steps:
    """`$_digits` is YYYYMMDDhhmmss, and then whatever follows the time."""
    layouts: dict[str, str] = {}
    for spelled in parsing.date_formats:
        for shape, digits in _layouts(spelled, parsing.first_year):
            if layouts.setdefault(shape, digits) != digits:
                raise InexpressibleInSql(f"dates as {spelled} beside others that look the same")
    for spelled in TYPED_FORMATS:
        layouts.setdefault(*next(_layouts(spelled, parsing.first_year)))
    longest_first = sorted(layouts, key=len, reverse=True)
    reordered = _case(*((f"$_shape LIKE {literal(shape)}", layouts[shape]) for shape in longest_first))
    places = {"$_y": "1, 4", "$_m": "5, 2", "$_d": "7, 2", "$_h": "9, 2", "$_i": "11, 2", "$_s": "13, 2"}
    fields = {name: _integer(f"SUBSTR($_digits, {place})") for name, place in places.items()}
    fields["$_zone"] = "REPLACE(LTRIM(LTRIM(SUBSTR($_digits, 15), '.0123456789')), ':', '')"
    is_leap = "$_y % 4 = 0 AND ($_y % 100 <> 0 OR $_y % 400 = 0)"
    length = _case(("$_m IN (4, 6, 9, 11)", "30"), ("$_m <> 2", "31"), (is_leap, "29"), otherwise="28")
    calendar = {
        "$_days": length,
        "$_shift": _shift(parsing),
        "$_march": "$_y - CASE WHEN $_m < 3 THEN 1 ELSE 0 END",
    }
    is_valid = "$_y >= 100 AND $_m BETWEEN 1 AND 12 AND $_d BETWEEN 1 AND $_days"
    is_valid += " AND $_h < 24 AND $_i < 60 AND $_s < 60"
    into_month = _case((is_valid, f"{DAY} * ($_d - 1) + 3600 * $_h + 60 * ($_i + $_shift) + $_s"))
    # Years are counted from March, which puts the leap day last.
    leap_days = f"{_quotient('$_march', 4)} - {_quotient('$_march', 100)} + {_quotient('$_march', 400)}"
    days = f"365 * $_march + {leap_days} + {_quotient('153 * (($_m + 9) % 12) + 2', 5)} - 719468"
    month = _case(
        ("$_into < 0", "($_m + 10) % 12 + 1"),
        (f"$_into >= {DAY} * $_days", "$_m % 12 + 1"),
        ("$_into >= 0", "$_m"),
    )
    parts = {
        "$_month": month,
        "$_weekday": _quotient(f"($ + {MONDAY_TO_1970}) % {7 * DAY}", DAY) + " + 1",
        "$_hour": _quotient(f"($ + {MONDAY_TO_1970}) % {DAY}", 3600),
    }
    seconds = f"{DAY} * {_integer(days)} + $_into"
    head = [{"$_shape": _shape("$_text")}, {"$_digits": reordered}]
    return [*head, fields, calendar, {"$_into": into_month}, {"$": seconds}, parts]


def _layouts(spelled: str, first_year: int) -> Iterator[tuple[str, str]]:
    """Each LIKE pattern that a date format's shapes have, and the expression that reorders its digits."""
    fixed = re.sub(r"(%\.f)? ?(%#z|Z|UTC|GMT)?$", "", spelled).replace("%.f", "")
    pieces = re.findall("%.|.", fixed)
    if unknown := [piece for piece in pieces if piece not in SHAPES and re.search(r"[%_\\0-9]", piece)]:
        raise InexpressibleInSql(f"{unknown[0]} in dates as {spelled}")
    for shapes in product(*(SHAPES.get(piece, (piece.upper(),)) for piece in pieces)):
        parts, end = {"%Y": "'0000'", "%m": "'01'", "%d": "'01'", "%H": "'00'", "%M": "'00'", "%S": "'00'"}, 0
        for piece, shape in zip(pieces, shapes, strict=True):
            digits = f"SUBSTR($_text, {end + 1}, {len(shape)})"
            parts[piece] = f"'0' || {digits}" if shape == "9" else digits
            end += len(shape)
        if "%y" in parts:
            year = f"{first_year} + ({_integer(parts['%y'])} + {100 - first_year % 100}) % 100"
            parts["%Y"] = f"CAST({year} AS TEXT)"
        if "%I" in parts:
            hour = f"{112 if 'PM' in shapes else 100} + {_integer(parts['%I'])} % 12"
            parts["%H"] = f"SUBSTR(CAST({hour} AS TEXT), 2)"
        digits = " || ".join(parts[code] for code in ("%Y", "%m", "%d", "%H", "%M", "%S"))
        if "%S" in pieces[-1:] or fixed != spelled.replace("%.f", ""):
            yield "".join(shapes) + "%", f"{digits} || SUBSTR($_text, {end + 1})"
        else:
            yield "".join(shapes), digits


def _shift(parsing: Parsing) -> str:
    """The minutes that make a time local, or NULL if what follows the time is no zone."""
    if named := [zone for zone in parsing.zones if not is_offset(zone)]:
        raise InexpressibleInSql(f"the time zone {named[0]}")
    own = [int(f"{zone[0]}1") * (60 * int(zone[1:3]) + int(zone[4:])) for zone in parsing.zones]

    def shift(offset: str) -> str:
        return f"CASE WHEN {offset} IN ({listed(own)}) THEN 0 ELSE {own[0]} - {offset} END" if own else "0"

    minutes = f"60 * {_integer('SUBSTR($_zone, 2, 2)')} + " + _integer("'0' || SUBSTR($_zone, 4)")
    offset = f"CASE WHEN $_zone LIKE '-%' THEN -1 ELSE 1 END * ({minutes})"
    is_written = f"SUBSTR($_zone, 1, 1) IN ('+', '-') AND LTRIM(SUBSTR($_zone, 2), {DIGITS}) = ''"
    return _case(
        ("$_zone = ''", "0"),
        ("$_zone IN ('Z', 'UTC', 'GMT')", shift("0")),
        (f"LENGTH($_zone) IN (3, 5) AND {is_written}", shift(offset)),
    )


def _case(*branches: tuple[str, str], otherwise: str | None = None) -> str:
    lines = [f"WHEN {test} THEN {value}" for test, value in branches]
    if otherwise is not None:
        lines.append(f"ELSE {otherwise}")
    separator = "\n      " if len(branches) > 2 else " "
    return f"CASE{separator}{separator.join(lines)} END"


def _replaced(text: str, swaps: Mapping[str, str]) -> str:
    for old, new in swaps.items():
        if old and old != new:
            text = f"REPLACE({text}, {literal(old)}, {literal(new)})"
    return text


def _shape(text: str) -> str:
    return _replaced(text, dict.fromkeys("012345678", "9"))


def _double(value: str) -> str:
    return f"CAST({value} AS DOUBLE PRECISION)"


def _integer(value: str) -> str:
    return f"CAST({value} AS BIGINT)"


def _quotient(dividend: str, divisor: int) -> str:
    """Whole division of a number that is not negative. DuckDB's / would keep the fraction."""
    return f"({dividend} - ({dividend}) % {divisor}) / {divisor}"
