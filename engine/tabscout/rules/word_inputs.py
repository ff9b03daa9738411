"""The words that the rule learner is offered, each as a column that says whether a cell holds it."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl
from scipy import sparse
from scipy.special import chdtri

from tabscout.profiling.label_patterns import list_items
from tabscout.profiling.words import UNSPACED
from tabscout.reading.batch import unnamed
from tabscout.rules.applying import WordSearch
from tabscout.rules.words import MAX_LENGTH, SEPARATORS, any_of, plain_words
from tabscout.stats.arrays import Floats, Indices
from tabscout.tasks.labeled_data import LabeledData

MIN_ROWS = 10  # Rarer words would be accidents, and could point at a row.
MAX_WORDS = 80
SIGNIFICANCE = 0.002
MAX_CELL_LENGTH = 2000  # Words are drawn from the start of a cell, and then sought in all of it.
LETTERS = f"[^{any_of(SEPARATORS)}{UNSPACED}]+"

ColumnWord = tuple[str, str]


class WordCandidates:
    """The words of some columns. `separators` has the mark between the items of each, or None for text."""

    def __init__(self, frame: pl.DataFrame, separators: Mapping[str, str | None]) -> None:
        self._search = WordSearch(frame)
        self._words: list[ColumnWord] = []
        parts = [sparse.csr_array((frame.height, 0))]
        for name, separator in separators.items():
            words, held = _vocabulary(unnamed(frame, name).str.head(MAX_CELL_LENGTH), separator)
            self._words += [(name, word) for word in words]
            parts.append(held)
        self._held = sparse.hstack(parts, format="csr")

    def chosen(self, rows: Indices, data: LabeledData) -> list[ColumnWord]:
        """The words most associated with the target in these rows alone, which `data` holds."""
        held = self._held[rows]
        counts = held.sum(axis=0)
        statistics, freedom = _chi_squared(held, data)
        is_offered = (counts >= MIN_ROWS) & (counts <= len(rows) - MIN_ROWS)
        offered = np.flatnonzero(is_offered & (statistics > chdtri(freedom, SIGNIFICANCE)))
        best = [
            self._words[at] for at in offered[np.argsort(-statistics[offered], kind="stable")[:MAX_WORDS]]
        ]
        return [word for word in best if np.nansum(self._flags(*word)[rows]) >= MIN_ROWS]

    def matrix(self, rows: Indices, words: Sequence[ColumnWord]) -> Floats:
        """1 where `CONTAINS` holds, 0 where it does not, and NaN for a missing cell."""
        return np.array([self._flags(*word)[rows] for word in words], dtype=float).reshape(-1, len(rows)).T

    def _flags(self, column: str, word: str) -> Floats:
        return self._search.holding(column, plain_words(word)).cast(pl.Float32).to_numpy()


def _vocabulary(cells: pl.Series, separator: str | None) -> tuple[list[str], sparse.csr_array]:
    """The words or items that enough rows hold, in order, and a matrix of which rows hold which."""
    listed = list_items(cells, separator) if separator else _words(cells)
    pairs = pl.DataFrame({"word": listed}).with_row_index("row").explode("word").drop_nulls().unique()
    common = pairs["word"].value_counts().filter(pl.col("count") >= MIN_ROWS)["word"].sort()
    words = [word for word in common if len(word) <= MAX_LENGTH and plain_words(word)]
    pairs = pairs.with_columns(pl.col("word").cast(pl.Enum(words), strict=False).to_physical()).drop_nulls()
    places = pairs["row"].to_numpy(), pairs["word"].to_numpy()
    return words, sparse.csr_array((np.ones(pairs.height), places), shape=(len(cells), len(words)))


def _words(cells: pl.Series) -> pl.Series:
    """Each cell's words in lower case. Scripts without spaces give every pair of characters instead."""
    # İ is the one letter whose lower case is two characters.
    text = pl.col("text").str.replace_all("İ", "i", literal=True).str.to_lowercase()
    pair, shifted = f"[{UNSPACED}]{{2}}", text.str.replace_all(f"[{UNSPACED}]([{UNSPACED}]*)", "$1")
    words = text.str.extract_all(f"{LETTERS}(?:['’]{LETTERS})*|{pair}").list.concat(
        shifted.str.extract_all(pair)
    )
    return pl.DataFrame({"text": cells}).select(words).to_series()


def _chi_squared(held: sparse.csr_array, data: LabeledData) -> tuple[Floats, int]:
    """For each word, the statistic of its rows' classes or mean, and the degrees of freedom."""
    rows, counts = len(data), held.sum(axis=0)
    if data.classes:
        sizes = np.bincount(data.y)
        members = sparse.csr_array((np.sqrt(rows / sizes[data.y]), (np.arange(rows), data.y)))
        excess, freedom = (
            (held.T @ members).power(2).sum(axis=1) - counts**2,
            int(np.count_nonzero(sizes)) - 1,
        )
    else:
        excess, freedom = (held.T @ ((data.y - data.y.mean()) / (data.y.std() or 1.0))) ** 2, 1
    return excess / (counts * (1 - counts / rows)).clip(1), max(1, freedom)
