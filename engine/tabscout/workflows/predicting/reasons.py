"""Each row's reasons: the columns that pushed its prediction most, with their values."""

import re
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from tabscout.core.jobs import run_calls
from tabscout.models.explaining.contributions import ContributionValues, Explainer
from tabscout.models.explaining.words import pushing_words
from tabscout.models.pipeline import ModelPipeline
from tabscout.reading.batch import unnamed
from tabscout.reading.typed_cells import as_text
from tabscout.stats.arrays import Floats, Indices
from tabscout.tasks.metrics import format_quantity

Result = TypeVar("Result")

CHUNK_ROWS, MAX_VALUE_LENGTH = 500, 40
# Of a row's largest contribution. What is smaller is rounding error, and no reason.
NEGLIGIBLE = 1e-5
LONG_FRACTION = re.compile(r"-?[0-9]{1,5}\.[0-9]{10,}(e-?[0-9]+)?").fullmatch


@dataclass(frozen=True)
class Reason:
    """A column's `contribution` to a row's probability or value. Of text, the `words` that did most of it."""

    column: str
    value: str | None
    contribution: float
    words: tuple[str, ...] = ()

    def __str__(self) -> str:
        size = abs(self.contribution)
        amount = f"{size:.2f}" if 0.01 <= size < 1 else format_quantity(size, 3 if size >= 1 else 1)
        return f"{self.column} {self.shown} ({'-' if self.contribution < 0 else '+'}{amount})"

    @property
    def shown(self) -> str:
        if self.words:
            return "has " + ", ".join(f'"{word}"' for word in self.words)
        if self.value is None:
            return "is missing"
        if LONG_FRACTION(self.value):
            return f"= {float(self.value):.6g}"
        value = " ".join(self.value[: 4 * MAX_VALUE_LENGTH].split())
        return f"= {value if len(value) <= MAX_VALUE_LENGTH else value[: MAX_VALUE_LENGTH - 3] + '...'}"


class Reasoner:
    """Explains the probability of the `explained` class, or else that of each row's predicted one."""

    def __init__(
        self,
        model: ModelPipeline,
        explainer: Explainer,
        explained: int | None,
        jobs: int,
        tick: Callable[[], None],
    ) -> None:
        self.explainer = explainer
        self._model, self._explained, self._jobs, self._tick = model, explained, jobs, tick

    def contributions(self, values: pl.DataFrame) -> ContributionValues:
        """For a batch of a bound table."""
        X = self._model.layout.matrix(values)
        parts = self._in_chunks(lambda rows: self.explainer(X[rows], self._outputs(X[rows])), len(X))
        empty = np.zeros((0, len(self.explainer.columns)))
        return ContributionValues(
            np.concatenate([empty[:, 0], *(part.base for part in parts)]),
            np.vstack([empty, *(part.values for part in parts)]),
        )

    def reasons(
        self, cells: pl.DataFrame, values: pl.DataFrame, names: Mapping[str, str], count: int
    ) -> list[list[Reason]]:
        """Each row's largest, with the `cells` as the table has them, under its `names` for the columns."""
        X = self._model.layout.matrix(values)
        parts = self._in_chunks(
            lambda rows: self._reasons(cells[rows], values[rows], X[rows], names, count), len(X)
        )
        return [reasons for part in parts for reasons in part]

    def _reasons(
        self, cells: pl.DataFrame, values: pl.DataFrame, X: Floats, names: Mapping[str, str], count: int
    ) -> list[list[Reason]]:
        outputs = self._outputs(X)
        pushes = self.explainer(X, outputs).values
        sizes = np.abs(pushes)
        largest = np.argsort(-sizes, axis=1, kind="stable")[:, :count]
        is_listed = np.zeros(pushes.shape, dtype=bool)
        np.put_along_axis(is_listed, largest, True, axis=1)
        is_listed &= sizes > NEGLIGIBLE * sizes.max(axis=1, keepdims=True)
        found: dict[tuple[int, int], Reason] = {}
        for at in np.flatnonzero(is_listed.any(axis=0)).tolist():
            column, rows = self.explainer.columns[at], np.flatnonzero(is_listed[:, at])
            typed, own = unnamed(values, column).gather(rows), pushes[rows, at]
            texts = as_text(unnamed(cells, names[column]).gather(rows)).set(typed.is_null(), None)
            words: list[list[str]] = [[]] * len(rows)
            if column in self._model.layout.encoders:
                words = pushing_words(self._model, column, typed, X[rows], outputs[rows], own)
            for row, text, push, said in zip(rows.tolist(), texts, own.tolist(), words, strict=True):
                found[row, at] = Reason(names[column], text, push, tuple(said))
        return [
            [found[row, at] for at in own if (row, at) in found] for row, own in enumerate(largest.tolist())
        ]

    def _outputs(self, X: Floats) -> Indices:
        if self._explained is None and self._model.classes:
            return self._model.outputs(X).decide(self._model.metric)
        return np.full(len(X), self._explained or 0)

    def _in_chunks(self, work: Callable[[slice], Result], rows: int) -> list[Result]:
        size = int(np.clip(-(-rows // self._jobs), 32, CHUNK_ROWS))
        calls = enumerate(partial(work, slice(start, start + size)) for start in range(0, rows, size))
        with threadpool_limits(1), ThreadPoolExecutor(self._jobs) as threads:
            ended = dict(run_calls(threads, calls, self._tick, self._jobs))
        return [ended[index].result() for index in range(len(ended))]
