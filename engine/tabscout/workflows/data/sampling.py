"""Rows for modelling: each class's share of them, drawn from the whole file."""

from collections.abc import Callable, Iterable, Mapping

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tabscout.core.progress import Progress, Step
from tabscout.profiling.findings.evidence import RARE_CLASS_ROWS
from tabscout.profiling.profile import Profile
from tabscout.reading.table import Table

FEWEST_CLASS_ROWS = 10
ENOUGH = 0.9  # A profile's sample that falls short by less than this is not worth a scan.


def draw_sample(
    profile: Profile,
    table: Callable[[], Table],
    target: str,
    counts: Mapping[str, int],
    rows: int,
    seed: int,
    progress: Progress,
) -> pl.DataFrame:
    sizes = np.array(list(counts.values()))
    fewest = np.clip(rows // len(counts), FEWEST_CLASS_ROWS, RARE_CLASS_ROWS)
    quotas = np.minimum(sizes, np.maximum(fewest, np.round(sizes * min(1, rows / sizes.sum())).astype(int)))
    at_hand = np.bincount(_places(profile.sample[target], counts), minlength=len(counts) + 1)[:-1]
    if (at_hand >= np.where(quotas == sizes, sizes, quotas * ENOUGH)).all():
        batches: Iterable[pl.DataFrame] = [profile.sample]
        sizes, quotas = at_hand, np.minimum(quotas, at_hand)
    else:
        batches = table().batches({column.name: column.parsing for column in profile.columns})

    # Number the rows class by class, and draw numbers: the result is the same for any size of batch.
    random, next_number = np.random.default_rng(seed), np.r_[0, sizes.cumsum()]
    draws = zip(next_number, sizes, quotas, strict=False)
    drawn = np.sort(
        np.concatenate([first + random.choice(size, quota, False) for first, size, quota in draws])
    )
    parts, done = [], 0
    for batch in batches:
        places = _places(batch[target], counts)
        turns = pl.DataFrame({"class": places}).select(pl.int_range(pl.len()).over("class")).to_series()
        numbers = next_number[places] + turns.to_numpy()
        parts.append(batch.filter(drawn.take(drawn.searchsorted(numbers), mode="clip") == numbers))
        next_number += np.bincount(places, minlength=len(next_number))
        done += len(batch)
        progress(Step("Drawing a sample", done, profile.rows, "rows"))
    return pl.concat(parts, rechunk=True)


def _places(labels: pl.Series, counts: Mapping[str, int]) -> NDArray[np.int64]:
    """Each label's place among the classes. Rows without one come after them all."""
    places = labels.alias("").cast(pl.Enum(list(counts)), strict=False).to_physical().cast(pl.Int64)
    return places.fill_null(len(counts)).to_numpy()
