"""How a Python export reads its cells. These functions are copied into it, so they use nothing of ours."""

import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta, timezone, tzinfo
from decimal import Decimal
from numbers import Real
from zoneinfo import ZoneInfo


def label(
    cell: object, missing: Sequence[str] = (), markers: Sequence[float] = (), aliases: Mapping[str, str] = {}
) -> str | None:
    """The trimmed text of a cell, or None if it is missing."""
    text = "" if cell is None or cell != cell else str(cell).strip()
    with suppress(ValueError):
        if markers and float(text) in markers:
            return None
    return None if not text or text in missing else aliases.get(text, text)


def folded(character: str) -> str:
    """The one character that stands for all the cases of a letter."""
    return (character.upper() if len(character.upper()) == 1 else character).lower()[0]


def spaced_words(text: str | None, separators: str) -> str:
    """The folded words of a text, with one space before, between and after them."""
    spaced = "".join(" " if character in separators else folded(character) for character in text or "")
    return " " + " ".join(filter(None, spaced.split(" "))) + " "


def number(
    cell: object,
    pattern: str,
    markers: Sequence[float] = (),
    ignored: str = "",
    decimal: str = ".",
    negative: str = "",
    units: Sequence[str] = (),
) -> float | None:
    """A cell as a number, or None. Durations and times of day, which `units` match, are seconds."""
    text = str(cell).strip().translate(str.maketrans("０１２３４５６７８９．，－＋％", "0123456789.,-+%"))
    bare = re.sub(r"\s?(?i:DR|CR)\.?$", "", text).strip() if negative else text
    value = math.nan
    if isinstance(cell, Real | Decimal):
        value = float(cell)
    elif isinstance(cell, timedelta):
        value = cell.total_seconds()
    elif isinstance(cell, time):
        value = 3600 * cell.hour + 60 * cell.minute + cell.second + cell.microsecond / 1e6
    elif re.match(pattern, bare):
        digits = re.sub(r"[\s)]", "", re.sub(ignored, "", bare)).replace(decimal, ".").replace("∞", "inf")
        value = float(re.sub("^[(−–]", "-", re.sub("^(.+)-$", r"-\1", digits)))
        if negative and text.upper().rstrip(".").endswith(negative):
            value = -abs(value)
    elif found := next(filter(None, (re.match(unit, text) for unit in units)), None):
        parts = {name: part for name, part in found.groupdict().items() if part}
        sign, half = -1 if parts.pop("minus", None) else 1, parts.pop("half", None)
        amounts = {name: float(part) for name, part in parts.items()}
        if half:
            amounts["hours"] = amounts["hours"] % 12 + 12 * (half in "pP")
        seconds = {"days": 86_400, "hours": 3600, "minutes": 60, "seconds": 1}
        value = (
            sign * sum(seconds[name] * amount for name, amount in amounts.items()) if amounts else math.nan
        )
    return None if math.isnan(value) or value in markers else value


def moment(
    cell: object,
    formats: Sequence[str] = (),
    missing: Sequence[str] = (),
    zones: Sequence[str] = (),
    first_year: int = 1970,
) -> datetime | None:
    """A cell as a local time in whole seconds, or None. Offsets not among `zones` move to the first."""
    text = label(cell, missing)
    if text is None:
        return None
    text = re.sub(r"(?<=:[0-9]{2})\.[0-9]+", "", text)
    text = re.sub(r"(:[0-9]{2} ?(?:[AP]M ?)?[-+][0-9]{2})$", r"\1:00", text)
    found = None
    for spelled in () if isinstance(cell, date) else formats:
        with suppress(ValueError):
            found = datetime.strptime(text, spelled)
            if "%y" in spelled:
                found = found.replace(year=first_year + (found.year - first_year) % 100)
            if not found.tzinfo and spelled.endswith(("Z", "UTC", "GMT")):
                found = found.replace(tzinfo=timezone(timedelta()))
            break
    if found is None and re.match("[0-9]{4}-[0-9]{2}-", text):
        with suppress(ValueError):
            found = datetime.fromisoformat(text)
    if found is None or found.year < 100:
        return None
    known: list[tzinfo | None] = [
        datetime.strptime(zone, "%z").tzinfo if zone[0] in "+-" else ZoneInfo(zone) for zone in zones
    ]
    if found.tzinfo and known and timezone(found.utcoffset() or timedelta()) not in known:
        with suppress(OverflowError):
            found = found.astimezone(known[0])
    return found.replace(tzinfo=None)
