"""Dates as people write them. A cell's spelling becomes a format that polars can apply."""

import re
from collections import defaultdict
from collections.abc import Mapping

from tabscout.reading.parsing import Parsing

ISO_DATES = ("%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%dT%H:%M:%S%.f", "%Y-%m-%d")

_MONTH = (
    "(?P<name>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_DAY = "0?[1-9]|[12][0-9]|3[01]"
_YEAR = "(?P<Y>[12][0-9]{3})"
_ANY_YEAR = f"(?:{_YEAR}|(?P<y>[0-9]{{2}}))"
_WEEKDAY = "(?:(?P<weekday>(?:mon|tue|wed|thu|fri|sat|sun)(?:[a-z]*day)?),? )?"
_TIME = (
    r"(?:(?:T|,? +)(?P<hour>[0-9]{1,2}):(?P<M>[0-9]{2})(?::(?P<S>[0-9]{2})(?P<fraction>\.[0-9]+)?)?"
    r"(?: ?(?P<p>[AP]M))?(?: ?(?:Z|UTC|GMT|(?P<zone>[-+][0-9]{2}(?::?[0-9]{2})?)))?)?"
)
_SPELLINGS = tuple(
    re.compile(_WEEKDAY + date + _TIME, re.IGNORECASE)
    for date in (
        f"{_YEAR}[-/.年] ?(?P<m>0?[1-9]|1[0-2])[-/.月] ?(?P<d>{_DAY})日?",
        rf"(?P<first>{_DAY})(?:[-/]|\. ?)(?P<second>{_DAY})(?:[-/]|\. ?){_YEAR}",
        f"(?P<first>{_DAY})[-/](?P<second>{_DAY})[-/](?P<y>[0-9]{{2}})",
        r"(?P<first>[0-3][0-9])\.(?P<second>[0-3][0-9])\.(?P<y>[0-9]{2})",  # Padded, unlike a version.
        rf"(?P<d>{_DAY})(?:st|nd|rd|th|\.)?[- /]?{_MONTH}[.,]?[- /]?{_ANY_YEAR}",
        rf"{_MONTH}\.?[- ](?P<d>{_DAY})(?:st|nd|rd|th)?,?[- ]{_ANY_YEAR}",
        "(?P<Y>(?:19|20)[0-9]{2})-(?P<m>0[1-9]|1[0-2])",
    )
)
_COMPACT = re.compile(f"{_YEAR}(?P<m>0[1-9]|1[0-2])(?P<d>[0-3][0-9])")
_CODES = {"fraction": "%.f", "zone": "%#z"}


def is_date(cell: str) -> bool:
    return _match(cell) is not None


def date_format(cells: Mapping[str, float], day_first: bool | None, decimal: str) -> tuple[Parsing, float]:
    """The formats that read most of the weighted cells, and the weight that they cannot read.

    Where the cells allow both orders and `day_first` is None, the file's other habits decide.
    """
    matches = [(found, weight) for cell, weight in cells.items() if (found := _match(cell) or _compact(cell))]
    if day_first is None:
        day_first = decimal == "," or not any("/" in found[0] for found, _ in matches)
    best: dict[str, float] = {}
    for order in (day_first, not day_first):
        weights: dict[str, float] = defaultdict(float)
        for found, weight in matches:
            if spelled := _format(found, order):
                weights[spelled] += weight
        if sum(weights.values()) > sum(best.values()):
            best = weights
    # %Y would take 24 for the year 24, so formats with %y go first.
    formats = sorted(
        sorted(best, key=lambda spelled: -best[spelled])[:12], key=lambda spelled: "%Y" in spelled
    )
    read = sum(best[spelled] for spelled in formats)
    return Parsing("datetime", date_formats=tuple(formats)), sum(cells.values()) - read


def could_swap_day_and_month(parsing: Parsing) -> bool:
    return any(re.search(r"(%d\W+%m|%m\W+%d)\W+%[Yy]", spelled) for spelled in parsing.date_formats)


def _match(cell: str) -> re.Match[str] | None:
    if not 6 <= len(cell) <= 48:
        return None
    return next(filter(None, (spelling.fullmatch(cell) for spelling in _SPELLINGS)), None)


def _compact(cell: str) -> re.Match[str] | None:
    return _COMPACT.fullmatch(cell)


def _format(found: re.Match[str], day_first: bool) -> str | None:
    """The matched cell with each of its parts replaced by that part's code."""
    parts = {name: text for name, text in found.groupdict().items() if text}
    day, month = ("first", "second") if day_first else ("second", "first")
    if int(parts.get(month, 1)) > 12:
        return None
    codes = _CODES | {
        day: "%d",
        month: "%m",
        "hour": "%I" if "p" in parts else "%H",
        "name": "%b" if len(parts.get("name", "")) == 3 else "%B",
        "weekday": "%a" if len(parts.get("weekday", "")) == 3 else "%A",
    }
    spelled = found[0]
    for name in sorted(parts, key=found.start, reverse=True):
        spelled = spelled[: found.start(name)] + codes.get(name, f"%{name}") + spelled[found.end(name) :]
    return spelled.replace("%S%.f", "%S").replace("%S", "%S%.f")
