"""Find the separator and the quote: the pair under which lines split most evenly into the cleanest cells."""

import re
from collections import Counter
from dataclasses import replace
from itertools import islice

from tabscout.reading.bordered import find_box
from tabscout.reading.dates import is_date
from tabscout.reading.fixed_width import find_fixed_width
from tabscout.reading.numbers import is_number
from tabscout.reading.records import Dialect
from tabscout.reading.settings import SettingGuess, Settings

USUAL = (",", ";", "\t", "|")
# How far an even split is believed. Spaces and colons also split sentences and times evenly.
_TRUST = {",": 1.0, ";": 1.0, "\t": 1.05, "|": 0.98, " ": 0.8, "  ": 0.79, ":": 0.7}
_OTHER_TRUST = 0.85
_ONE_COLUMN = 0.3
_SIGNS = re.compile(r"""[^\w \r\n"'.\-+()\[\]{}/\\%?]{1,4}""")
_DECLARED = re.compile(r'"?sep=(.{1,4}?)"?\r?\n', re.IGNORECASE)
_TIME_OR_ADDRESS = re.compile(r"[0-9]{1,2}(:[0-9]{2}){1,2}(\.[0-9]+)?|\w+://\S+|[\w.+-]+@[\w.-]+")


def detect_dialect(text: str, settings: Settings) -> tuple[Dialect, dict[str, SettingGuess]]:
    """The dialect of a file that starts with `text`, and the settings that it stands for."""
    declared = _DECLARED.match(text)
    given = settings.separator or (declared and declared[1])
    body = text.split("\n", settings.skip_rows or 0)[-1]
    body = body[: body.find("\n", max(2**15, 3 * body.find("\n"))) + 1 or None]
    lines = [line.rstrip() for line in body.split("\n", 300)[:300] if line.strip()]
    box = find_box(lines) if given in (None, "|") else None
    fixed = find_fixed_width(lines, given or " ") if given in (None, " ", "  ") and not box else None
    if chosen := given or (box and box.separator):
        separator = SettingGuess(chosen, 1.0, tuple(other for other in (*USUAL, " ") if other != chosen))
    else:
        separator = _detect_separator(body, settings, fixed)
    quote = _quote(text, separator.value, settings)
    dialect = Dialect(separator.value, quote)
    if fixed and dialect.is_aligned and not _quotes_cells(fixed, lines, quote):
        return replace(fixed, separator=separator.value), {"separator": separator}
    if box:
        return box, {"separator": separator}
    other_quotes = tuple(other for other in ('"', "'", "") if other != quote)
    return dialect, {"separator": separator, "quote": SettingGuess(quote, 1.0, other_quotes)}


def _detect_separator(text: str, settings: Settings, fixed: Dialect | None) -> SettingGuess:
    lines = [line.strip() for line in text.split("\n", 200)[:200] if line.strip()]
    scores = {
        separator: _score(text, Dialect(separator, _quote(text, separator, settings)))
        for separator in _candidates(text)
        if not settings.quote or settings.quote not in separator
    }
    if fixed:
        scores[" "] = max(scores[" "], _score(text, fixed))
    # A table of one column is read with a separator that it does not hold.
    if absent := next((separator for separator in USUAL if not scores.get(separator)), None):
        is_values = len(lines) > 1 and all(map(_is_value, lines[1:]))
        is_named = is_values and not any(separator in lines[0] for separator in (*USUAL, "  "))
        is_plain = is_values and not any(separator in text for separator in (*USUAL, " "))
        scores[absent] = 1.1 if is_named or is_plain else _ONE_COLUMN
    best, *others = sorted(scores, key=lambda separator: -scores[separator])
    lead = 1 - scores[others[0]] / (scores[best] or 1) if others else 1
    alternatives = tuple(other for other in dict.fromkeys((*others[:3], *USUAL, " ")) if other != best)
    return SettingGuess(best, min(1.0, 0.5 + lead), alternatives)


def _quotes_cells(dialect: Dialect, lines: list[str], quote: str) -> bool:
    cells = (cell for line in lines[:50] for cell in dialect.split(line))
    return any(len(cell) > 1 and cell[0] == cell[-1] == quote for cell in cells)


def _candidates(text: str) -> list[str]:
    start = text[: 2**14]
    runs = Counter(_SIGNS.findall(start))
    # A run such as :: is a separator if its signs hardly occur outside it. Doubled commas are empty cells.
    whole = [
        run
        for run, _ in runs.most_common(4)
        if len(run) == 1
        or (run.strip(",;\t") and any(start.count(run) * run.count(s) > 0.9 * start.count(s) for s in run))
    ]
    parts = {
        sign
        for run in whole
        if len(run) > 1
        for sign in run
        if start.count(run) * run.count(sign) == start.count(sign)
    }
    return [sign for sign in dict.fromkeys((*USUAL, *whole, " ", "  ")) if sign in text and sign not in parts]


def _score(text: str, dialect: Dialect) -> float:
    rows = [record.cells for record in islice(dialect.records(text), 200) if any(record.cells)]
    rows = [cells for cells in rows if not cells[0].startswith("#")] or rows
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    if not widths:
        return 0
    width, count = widths.most_common(1)[0]
    cells = [cell.strip() for row in rows[:: len(rows) // 20 + 1] for cell in row[:25]]
    if dialect.separator in USUAL:
        # Titles above the table hardly count against it, and uneven rows count for half.
        titles = min(next(index for index, cells in enumerate(rows) if len(cells) > 1), 2 * (count - 1))
        evenness = (count + widths.total()) / 2 / (len(rows) - 0.8 * titles)
    elif len(rows[0]) == 1 and not any(map(is_number, cells)):
        return 0  # Names or phrases under a one-word header.
    else:
        titles = min(5, count // 3, next(index for index, cells in enumerate(rows) if len(cells) == width))
        evenness = (count / (len(rows) - 0.8 * titles)) ** 2
    trust = _TRUST.get(dialect.separator, _OTHER_TRUST if len(dialect.separator) == 1 else 1.06)
    # Many cells that line up are seldom chance, and neither is a split of every single line.
    confidence = (1 - 0.1 / width) * (1 if count == len(rows) else 0.9)
    return trust * evenness * confidence * sum(map(_cleanness, cells)) / len(cells)


def _is_value(cell: str) -> bool:
    return is_number(cell) or is_date(cell) or _TIME_OR_ADDRESS.fullmatch(cell) is not None


def _cleanness(cell: str) -> float:
    """How much a cell looks like one value, rather than several or a piece of one."""
    if "\t" in cell or cell.count('"') % 2:
        return 0.2
    if cell.count(";") > cell.count("; ") or "|" in cell or cell.count("#") > 1:
        return 0.45
    if ";" in cell:
        return 0.8
    if "," in cell:
        return 1.0 if is_number(cell) else 0.8 if cell.count(",") == cell.count(", ") else 0.55
    words = cell.split(maxsplit=3)[:3]
    return 0.6 if len(words) > 1 and ("  " in cell or all(map(is_number, words))) else 1.0


def _quote(text: str, separator: str, settings: Settings) -> str:
    if settings.quote is not None:
        return settings.quote
    start, edge = text[: 2**15], re.escape(separator)
    if "'" not in start:
        return '"'
    double, single = (
        len(re.findall(rf"(?m)(?:^|{edge}) ?+ {{0,40}}+{mark}[^{mark}\n]*+{mark} *(?={edge}|\r?$)", start))
        for mark in "\"'"
    )
    opened = len(re.findall(rf"(?m)(?:^|{edge}) {{0,40}}+'", start))
    return "'" if single > double and single > opened / 2 else '"'
