"""Time zones that Arrow allows and polars cannot compute in: offsets such as +05:30, and unknown names."""

import re
from datetime import datetime, timedelta
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

import polars as pl

_OFFSET = re.compile(r"([-+])([0-9]{2}):?([0-9]{2})").fullmatch
_SEASONS = [datetime(year, month, 15) for year in range(1990, 2040) for month in (1, 7)]


def in_named_zone(times: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    """The same clock times, in a zone that has a name. If no such zone keeps the offset, they have none."""
    if isinstance(dtype, pl.List) and isinstance(dtype.inner, pl.Datetime) and _is_odd(dtype.inner):
        return times.list.eval(in_named_zone(pl.element(), dtype.inner))
    if not isinstance(dtype, pl.Datetime) or not _is_odd(dtype):
        return times
    written = _OFFSET(dtype.time_zone or "")
    offset = (
        timedelta(minutes=int(written[1] + "1") * (60 * int(written[2]) + int(written[3])))
        if written
        else None
    )
    zone = "UTC" if offset is None else _zone_with(offset)
    in_zone = times.to_physical().cast(pl.Datetime(dtype.time_unit, zone))
    return in_zone if zone else (in_zone + offset).cast(pl.Datetime(dtype.time_unit))


def _is_odd(dtype: pl.Datetime) -> bool:
    return dtype.time_zone not in (None, "UTC") and dtype.time_zone not in _zones()


@cache
def _zones() -> list[str]:
    """From Z to A, so that Asia/Kolkata comes before its old name, Asia/Calcutta."""
    return sorted(available_timezones(), reverse=True)


@cache
def _zone_with(offset: timedelta) -> str | None:
    """A zone that has had this offset, winter and summer, since 1990."""
    steady = (name for name in _zones() if all(ZoneInfo(name).utcoffset(day) == offset for day in _SEASONS))
    return next(steady, None)
