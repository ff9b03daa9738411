"""Where each row of a file belongs, given the split of its sample: fitted, watched or held out.

Watched rows stop the boosting and weigh the blend. They relate to the fitted rows as the held-out ones do.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter1d

from tabscout.profiling.hash_counter import Hashes
from tabscout.reading.batch import unnamed
from tabscout.stats.arrays import Floats, Indices

# Of two reasons to place a row, the higher one counts. `SAMPLED` rows are at hand already.
FITTED, WATCHED, HELD, UNUSED, SAMPLED = range(5)
UNKNOWN = -1
# A row's place in the file gives its place in the sample, to within this many roots of the sample's size.
BLOCK_MARGIN = 2

# Gives the side of each row of the next batch, or `UNKNOWN`.
Placing = Callable[[pl.DataFrame], Indices]


def value_hashes(frame: pl.DataFrame, columns: Sequence[str]) -> Hashes:
    """Equal for rows that models cannot tell apart by these columns, whichever pass has read them."""

    def plain(values: pl.Series) -> pl.Series:
        if values.dtype.is_temporal():
            return values.dt.epoch("ms")
        if not values.dtype.is_numeric():
            return values.cast(pl.String)
        numbers = values.cast(pl.Float64)
        return (numbers - numbers + numbers).fill_nan(None)  # An infinity is missing.

    parts = {str(number): plain(unnamed(frame, name)) for number, name in enumerate(columns)}
    return pl.DataFrame(parts).hash_rows().to_numpy()


class KnownKeys:
    """The highest side that each key has in the sample."""

    def __init__(self, keys: Hashes, sides: Indices) -> None:
        self._keys, member, self._counts = np.unique(keys, return_inverse=True, return_counts=True)
        self._sides = np.full(len(self._keys), FITTED)
        np.maximum.at(self._sides, member, sides)

    def sides(self, keys: Hashes) -> Indices:
        rows, places = self._find(keys)
        sides = np.full(len(keys), UNKNOWN)
        sides[rows] = self._sides[places]
        return sides

    def take(self, keys: Hashes) -> Indices:
        """The rows that use up a key, each of which counts as often as the sample has it."""
        rows, places = self._find(keys)
        rows, places = (part[self._counts[places] > 0] for part in (rows, places))
        is_taken = _turns(places) < self._counts[places]
        np.subtract.at(self._counts, places[is_taken], 1)
        return rows[is_taken]

    def _find(self, keys: Hashes) -> tuple[Indices, Indices]:
        # polars looks up by hash, which is several times quicker than a binary search for each row.
        rows = np.flatnonzero(pl.Series(keys).is_in(pl.Series(self._keys).implode()).to_numpy())
        return rows, self._keys.searchsorted(keys[rows])


@dataclass
class RowSides:
    """Places the rows of a file, batch by batch and in order.

    Equal rows are interchangeable, so the first that equal a sample's row in the `columns` are taken for it.
    Rows that share a `key` with the sample's go with them, and the `placings` may raise a row's side.
    Of the keys that the sample lacks, or else of the rows, a `watched_share` is watched.
    """

    sample: pl.DataFrame
    sample_sides: Indices
    columns: Sequence[str]
    keys: Sequence[Sequence[str]]
    placings: Sequence[Placing]
    watched_share: float
    seed: int

    def __post_init__(self) -> None:
        self._random = np.random.default_rng(self.seed)
        self._sampled = KnownKeys(value_hashes(self.sample, self.columns), self.sample_sides)
        self._known = [KnownKeys(self._key(self.sample, key), self.sample_sides) for key in self.keys]

    def __call__(self, batch: pl.DataFrame, lots: Floats) -> Indices:
        sides = np.full(len(batch), UNKNOWN)
        for key, known in zip(self.keys, self._known, strict=True):
            sides = np.maximum(sides, known.sides(self._key(batch, key)))
        sides = np.where(sides == UNKNOWN, np.where(lots < self.watched_share, WATCHED, FITTED), sides)
        for placing in self.placings:
            sides = np.maximum(sides, placing(batch))
        sides[self._sampled.take(value_hashes(batch, self.columns))] = SAMPLED
        return sides

    def lots(self, batch: pl.DataFrame) -> Floats:
        """A random number from 0 to 1 for each row, which the rows of a group share."""
        if not self.keys:
            return self._random.random(len(batch))
        return np.asarray((self._key(batch, self.keys[0]) >> 11) / 2**53 + self.seed / np.pi) % 1

    def _key(self, frame: pl.DataFrame, key: Sequence[str]) -> Hashes:
        """A row without any value of the key is a group of its own."""
        hashes = value_hashes(frame, key)
        is_blank = np.logical_and.reduce([unnamed(frame, name).is_null().to_numpy() for name in key])
        return np.where(is_blank, value_hashes(frame, self.columns), hashes) if is_blank.any() else hashes


def by_time(times_of: Callable[[pl.DataFrame], Floats], watched_from: float, held_from: float) -> Placing:
    def placing(batch: pl.DataFrame) -> Indices:
        times = times_of(batch)
        return np.where(np.isnan(times), UNUSED, np.searchsorted([watched_from, held_from], times, "right"))

    return placing


def by_copies(rows: pl.DataFrame, columns: Sequence[str]) -> Placing:
    """Holds out the copies of these `rows`."""
    known = KnownKeys(value_hashes(rows, columns), np.full(len(rows), HELD))
    return lambda batch: known.sides(value_hashes(batch, columns))


def by_blocks(
    classes_of: Callable[[pl.DataFrame], Indices], counts: Floats, sample: pl.DataFrame, sides: Indices
) -> Placing:
    """A row goes with the sample's rows that are as far along in their class, of which there are `counts`."""
    classes, passed = classes_of(sample), np.zeros(len(counts), np.intp)
    by_class = [sides[classes == number] for number in range(len(counts))]
    sizes = np.array([len(own) for own in by_class])
    margins = np.round(BLOCK_MARGIN * np.sqrt(sizes)).astype(np.intp)
    widened = np.concatenate([*map(maximum_filter1d, by_class, 2 * margins + 1)])
    starts = sizes.cumsum() - sizes

    def placing(batch: pl.DataFrame) -> Indices:
        classes = classes_of(batch)
        shares = (passed[classes] + _turns(classes)) / counts[classes]
        passed[:] += np.bincount(classes, minlength=len(counts))
        places = np.minimum(shares * sizes[classes], sizes[classes] - 1).astype(np.intp)
        return np.asarray(widened[starts[classes] + places])

    return placing


def _turns(numbers: NDArray[np.intp]) -> Indices:
    """How often each number has come before."""
    return pl.DataFrame({"n": numbers}).select(pl.int_range(pl.len()).over("n")).to_series().to_numpy()
