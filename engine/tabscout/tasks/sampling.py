"""Rows for modelling: each class's share of them, drawn from the whole file."""

from bisect import bisect_left
from collections.abc import Callable, Iterable

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tabscout.core.progress import Progress, ProgressStep
from tabscout.profiling.profile import Profile
from tabscout.reading.table import Table
from tabscout.stats.sampling import RARE_CLASS_ROWS
from tabscout.tasks.target import ClassTarget, Target

Counts = NDArray[np.int64]

MIN_CLASS_ROWS = 10
# A model learns a rare class only from enough of its rows. So each class gets this much of an even share,
# and the file is scanned for one that has under `SCARCE` of that at hand.
ENRICHED, SCARCE = 0.1, 0.2
ENOUGH = 0.9  # A profile's sample that falls short by less than this is not worth a scan.


class TargetSampler:
    """Draws from the profile's sample where that will do, and else from rows that one scan has gathered.

    The rows that have a quantity count as one class.
    """

    def __init__(self, profile: Profile, column: str, target: Target) -> None:
        self.profile, self._column, self._target = profile, column, target
        self._sizes = target.counts if isinstance(target, ClassTarget) else np.array([round(target.rows)])
        self._gathered: dict[float, tuple[object, pl.DataFrame]] = {}

    def draw(
        self, table: Callable[[], Table], rows: int, seed: int, enriched: bool, progress: Progress
    ) -> pl.DataFrame:
        pool, sizes, share = self.profile.sample, self._sizes, ENRICHED * enriched
        needed = np.minimum(self._quotas(rows, share, sizes), self._quotas(rows, SCARCE * share, sizes))
        if (self._count(pool) < np.where(needed == sizes, needed, needed * ENOUGH)).any():
            pool = self._gather(table, max(rows, len(pool)), seed, share, progress)
        at_hand = self._count(pool)
        return self._take([pool], at_hand, self._quotas(rows, share, at_hand), seed, progress)

    def _gather(
        self, table: Callable[[], Table], rows: int, seed: int, share: float, progress: Progress
    ) -> pl.DataFrame:
        """One scan, which serves smaller samples too."""
        if share not in self._gathered or self._gathered[share][0] != (rows, seed):
            batches = table().batches({column.name: column.parsing for column in self.profile.columns})
            quotas = self._quotas(rows, share, self._sizes)
            self._gathered[share] = (rows, seed), self._take(batches, self._sizes, quotas, seed, progress)
        return self._gathered[share][1]

    def _quotas(self, rows: int, even_share: float, most: Counts) -> Counts:
        """The rare classes are topped up, as far as the `most` allow, and the others share the rest."""
        sizes, even = self._sizes, rows // len(self._sizes)
        fewest = max(np.clip(even, MIN_CLASS_ROWS, RARE_CLASS_ROWS), round(even_share * even))

        def among(shared: int) -> Counts:
            shares = np.round(sizes * shared / sizes.sum())
            return np.asarray(np.minimum(most, np.maximum(fewest, shares)), np.int64)

        rows = min(rows, int(sizes.sum()))
        if (sizes * rows / sizes.sum() >= np.minimum(sizes, fewest)).all():
            return among(rows)
        return among(bisect_left(range(rows), rows, key=lambda shared: among(shared).sum()))

    def _take(
        self, batches: Iterable[pl.DataFrame], sizes: Counts, quotas: Counts, seed: int, progress: Progress
    ) -> pl.DataFrame:
        # Number the rows class by class, and draw numbers: the result is the same for any size of batch.
        random, next_number = np.random.default_rng(seed), np.r_[0, sizes.cumsum()]
        draws = zip(next_number, sizes, quotas, strict=False)
        drawn = np.sort(
            np.concatenate([first + random.choice(size, quota, False) for first, size, quota in draws])
        )
        parts, done = [], 0
        for batch in batches:
            codes = self._codes(batch)
            turns = pl.DataFrame({"class": codes}).select(pl.int_range(pl.len()).over("class")).to_series()
            numbers = next_number[codes] + turns.to_numpy()
            parts.append(batch.filter(drawn.take(drawn.searchsorted(numbers), mode="clip") == numbers))
            next_number += np.bincount(codes, minlength=len(next_number))
            done += len(batch)
            progress(ProgressStep("Drawing a sample", done, self.profile.rows, "rows"))
        return pl.concat(parts, rechunk=True)

    def _count(self, rows: pl.DataFrame) -> Counts:
        return np.bincount(self._codes(rows), minlength=len(self._sizes))[: len(self._sizes)]

    def _codes(self, rows: pl.DataFrame) -> Counts:
        """A row without a target has the number after the last class's."""
        y = self._target.encode(rows[self._column])
        return y if isinstance(self._target, ClassTarget) else (~np.isfinite(y)).astype(np.int64)
