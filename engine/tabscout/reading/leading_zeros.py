"""Find numbers with leading zeros in delimited text, before reading them as numbers drops the zeros."""

import numpy as np
import polars as pl

_ZERO = ord("0")
_SLICE = 2**17  # Bytes that stay in the processor's cache.
_LONGEST = 24
_PADDED = r"^\s*0[0-9]+(\.[0-9]+)?\s*$"


def may_have_lost_padding(text: bytes, separator: str, cells: pl.DataFrame) -> bool:
    """Whether `text` has more cells such as 007 than the text columns of its parsed `cells` hold."""
    if pl.Float64 not in cells.dtypes:
        return False
    written = _count_padded(np.frombuffer(text, np.uint8), ord(separator))
    for column in cells if written else ():
        if column.dtype == pl.String:
            written -= int(column.alias("").str.contains(_PADDED).sum())
    return written > 0


def _count_padded(data: np.ndarray, separator: int) -> int:
    def is_edge(part: np.ndarray) -> np.ndarray:
        """Line ends, spaces and quotes all come before the signs and digits."""
        return np.asarray((part <= ord("'")) | (part == separator))

    found = []
    for start in range(0, len(data), _SLICE):
        part = data[start : start + _SLICE + 2]
        starts = is_edge(part[:-2]) & (part[1:-1] == _ZERO) & (part[2:] - _ZERO < 10)
        if starts.any():
            found.append(start + 3 + np.flatnonzero(starts))
    if not found:
        return 0
    # Follow each run of digits to its end, which is no edge in a date or a time.
    positions, count = np.concatenate(found), 0
    points = np.zeros(len(positions), np.int8)
    for _ in range(_LONGEST):
        following = data.take(positions, mode="clip")
        count += int(np.count_nonzero(is_edge(following)))
        points += following == ord(".")
        goes_on = ((following - _ZERO < 10) | (following == ord("."))) & (points < 2)
        positions, points = positions[goes_on] + 1, points[goes_on]
    return count + len(positions)
