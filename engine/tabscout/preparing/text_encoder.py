"""Text as numbers: hashed n-grams, weighted by tf-idf and projected onto a few dense columns."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated, Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tabscout.profiling.words import tokens
from tabscout.stats.arrays import Floats, Indices

# The hash is part of the model file's format. Its multiplier is odd, so that it has an inverse.
BITS = 20
MULTIPLIER = 0x9E3779B97F4A7C15
CHARACTER_NGRAMS = (3, 4)
MAX_LENGTH = 5000  # The characters of a cell that are read.
CHARACTERS_AT_ONCE = 200_000

SparseRows = Any  # SciPy's `csr_array`, which is imported only for tables with text.


@dataclass(frozen=True, eq=False)
class TextEncoder:
    """One column's fitted encoder. It holds the hashes of its common terms, and no word.

    It reads the first `max_length` characters of a cell, and takes character n-grams if `by_characters`.
    """

    max_length: int
    by_characters: bool
    terms: Annotated[Indices, "terms < hashes"]
    idf: Annotated[NDArray[np.float32], "terms"]
    components: Annotated[NDArray[np.float32], "terms components"]
    scores: Annotated[NDArray[np.float32], "terms scores"]

    @property
    def outputs(self) -> list[str]:
        """The names of its columns."""
        widths = {"component": self.components.shape[1], "score": self.scores.shape[1]}
        return [f"{kind} {number + 1}" for kind, width in widths.items() for number in range(width)]

    def __call__(self, cells: pl.Series) -> Floats:
        projection = np.hstack([self.components, self.scores])
        encoded = np.empty((len(cells), projection.shape[1]))
        for part in _parts(cells, self.max_length, 10 * CHARACTERS_AT_ONCE):
            encoded[part] = self.weights(cells[part]) @ projection
        return encoded

    def weights(self, cells: pl.Series) -> SparseRows:
        return tf_idf(count_terms(cells, self.max_length, self.by_characters), self.terms, self.idf)


def count_terms(cells: pl.Series, max_length: int, by_characters: bool) -> SparseRows:
    """How often each cell holds the terms of each hash: words, pairs of words and character n-grams."""
    from scipy.sparse import csr_array, vstack

    cells = cells.alias("").fill_null("").str.head(max_length)
    distinct = cells.unique().sort()
    blocks = [csr_array((0, 2**BITS), dtype=np.float32)]
    for part in _parts(distinct, max_length, CHARACTERS_AT_ONCE):
        keys, counts = np.unique(_term_keys(distinct[part], max_length, by_characters), return_counts=True)
        starts = np.searchsorted(keys, np.arange(part.stop - part.start + 1) << BITS).astype(np.int32)
        hashes = (keys & (2**BITS - 1)).astype(np.int32)
        blocks.append(csr_array((counts.astype(np.float32), hashes, starts), (len(starts) - 1, 2**BITS)))
    return vstack(blocks, format="csr")[cells.rank("dense").to_numpy().astype(np.intp) - 1]


def tf_idf(counts: SparseRows, terms: Indices, idf: NDArray[np.float32]) -> SparseRows:
    """The weights of the `terms`, with logarithmic counts. Each row that has any is of length one."""
    weights = counts[:, terms]
    weights.data = (1 + np.log(weights.data)) * idf[weights.indices]
    lengths = np.sqrt(weights.power(2) @ np.ones(len(terms), np.float32))
    weights.data /= np.repeat(lengths, np.diff(weights.indptr))
    return weights


def _parts(cells: pl.Series, max_length: int, characters: int) -> list[slice]:
    """Runs of cells with about so many characters."""
    ends = np.cumsum(cells.str.len_chars().fill_null(0).to_numpy().clip(0, max_length) + 2, dtype=np.intp)
    starts = np.unique(ends // characters, return_index=True)[1].tolist()
    return [slice(start, stop) for start, stop in pairwise([*starts, len(cells)])]


def _term_keys(cells: pl.Series, max_length: int, by_characters: bool) -> Indices:
    """For each term in the cells, its cell's number followed by the bits of its hash.

    Every term is a stretch of the spaced tokens, so its polynomial hash is a difference of running sums.
    """
    spaced = " " + tokens(cells, max_length).list.join(" ") + " "
    points = np.frombuffer("".join(spaced).encode("utf-32-le"), np.uint32)
    cell = np.repeat(np.arange(len(cells)), spaced.str.len_chars().to_numpy())
    powers, inverses = (
        np.cumprod(np.full(len(points), factor, np.uint64))
        for factor in (MULTIPLIER, pow(MULTIPLIER, -1, 2**64))
    )
    sums = np.cumsum(points * powers)
    spaces, everywhere = np.flatnonzero(points == ord(" ")), np.arange(len(points))
    stretches = [(spaces[:-words], spaces[words:]) for words in (1, 2)]
    if by_characters:
        stretches += [(everywhere[: 1 - size], everywhere[size - 1 :]) for size in CHARACTER_NGRAMS]
    keys = []
    for first, last in stretches:
        is_term = (cell[first] == cell[last]) & (last - first > 1)
        first, last = first[is_term], last[is_term]
        hashes = (sums[last] - sums[first]) * inverses[first] + points[first]
        hashes = (hashes ^ (hashes >> 32)) * np.uint64(MULTIPLIER) >> (64 - BITS)
        keys.append(cell[first] << BITS | hashes.astype(np.intp))
    return np.concatenate(keys)
