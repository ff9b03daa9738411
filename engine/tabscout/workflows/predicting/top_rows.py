"""The rows that are likeliest to be positive, or have the highest values, of a table of any size."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Self

import numpy as np
import polars as pl

from tabscout.core.errors import ArgumentError
from tabscout.reading.sorting import ExternalSorter
from tabscout.stats.arrays import Floats


@dataclass(frozen=True)
class Top:
    """So many `rows`, or else a `share` of them."""

    rows: int | None = None
    share: Fraction = Fraction(1)

    @classmethod
    def of(cls, given: int | str) -> Self:
        text = str(given).strip()
        if re.fullmatch(r"[0-9]{1,18}|[0-9]{1,3}(,[0-9]{3}){1,5}", text) and (
            rows := int(text.replace(",", ""))
        ):
            return cls(rows)
        percent = re.fullmatch(r"([0-9]{0,3}[.,]?[0-9]{1,12}) ?%", text)
        if percent and 0 < (share := Fraction(percent[1].replace(",", ".")) / 100) <= 1:
            return cls(share=share)
        raise ArgumentError(f"top is {text!r}, but must be a number of rows or a share, as in 200 or 5%.")

    def of_rows(self, rows: int) -> int:
        return self.rows or math.ceil(self.share * rows)


def top_rows(
    batches: Iterable[tuple[Floats, list[pl.DataFrame]]], top: Top
) -> Iterator[tuple[pl.Series, list[pl.DataFrame]]]:
    """From scores, and frames with a row for each, the top rows' numbers and their part of each frame.

    Ties keep the table's order, and rows without a score come last.
    """
    sorter, rows = ExternalSorter(["score", "row"], top.rows), 0
    names: list[list[str]] = []
    for scores, frames in batches:
        names = [frame.columns for frame in frames]
        keys = {"score": np.nan_to_num(-scores, nan=np.inf), "row": np.arange(len(scores)) + rows + 1}
        parts = {f"{n} {at}": column for n, frame in enumerate(frames) for at, column in enumerate(frame)}
        sorter.add(pl.DataFrame(keys | parts))
        rows += len(scores)
    for batch in sorter.batches(top.of_rows(rows)):
        yield (
            batch["row"],
            [
                pl.DataFrame({name: batch[f"{n} {at}"] for at, name in enumerate(own)})
                for n, own in enumerate(names)
            ],
        )
