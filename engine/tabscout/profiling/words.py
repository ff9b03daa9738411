"""The words of a column of text, in any script, and what they tell of the target."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from tabscout.stats.arrays import Floats, Indices, Mask
from tabscout.stats.sampling import uniform_sample

# These scripts put no spaces between words, so each of their characters is a token.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
TOKEN = rf"[\w--[{UNSPACED}]]+|\S"

MAX_CELLS, MAX_CHARACTERS, MAX_CELL_LENGTH = 6000, 600_000, 1000
MAX_CLASSES = 20
MIN_CELLS = 5  # A word is named only if so many different cells hold it.
SMOOTHING = 5
MIN_Z_SCORE = 3.1  # One in a thousand by chance.


def tokens(cells: pl.Series, max_length: int) -> pl.Series:
    """For each cell, a list of the words, signs and emoji in its first characters, in lower case."""
    normal = cells.alias("").str.head(max_length).str.normalize("NFKC").str.head(max_length)
    return normal.str.to_lowercase().str.extract_all(TOKEN)


@dataclass(frozen=True)
class TellingWord:
    """A word, the `share` of cells that hold it, and what it `suggests`: a class, or "higher" or "lower"."""

    word: str
    share: float
    suggests: str


class WordEvidence:
    """The words of a sample of different cells, against a target of labels or of numbers."""

    def __init__(self, cells: pl.Series, target: pl.Series, characters: int = MAX_CHARACTERS) -> None:
        rows = pl.DataFrame({"cell": cells, "target": target}).drop_nulls()
        rows = rows.unique("cell", keep="first", maintain_order=True)
        length = rows["cell"].str.len_chars().clip(1, MAX_CELL_LENGTH).to_numpy().sum() / max(1, rows.height)
        rows = rows[uniform_sample(min(MAX_CELLS, int(characters / max(1, length))), rows.height, 0)]
        listed = pl.DataFrame({"word": tokens(rows["cell"], MAX_CELL_LENGTH)}).with_row_index("row")
        pairs = listed.explode("word").drop_nulls().unique(maintain_order=True)
        self._words = pairs["word"].unique().sort()
        self._word = pairs["word"].rank("dense").to_numpy().astype(np.intp) - 1
        self._row = pairs["row"].to_numpy().astype(np.intp)
        self._labels, self._outcomes = _outcomes(rows["target"])

    def strength(self) -> float:
        """A z-score of how well the words of each half of the cells predict the other half's target."""
        rows, outcomes = len(self._outcomes), self._outcomes
        half = np.random.default_rng(0).permutation(rows) % 2
        z_scores = []
        for fitted in (0, 1):
            counts, sums = self._totals(half[self._row] == fitted)
            effects = sums / (counts[:, None] + SMOOTHING)
            predicted = _sums_by(self._row, effects[self._word], rows)[half != fitted]
            if len(predicted) > 1:
                products = ((predicted - predicted.mean(axis=0)) * outcomes[half != fitted]).sum(axis=1)
                z_scores.append(products.sum() / max(1e-9, np.linalg.norm(products)))
        return float(np.mean(z_scores)) if z_scores else 0.0

    def predicts(self) -> bool:
        return self.strength() >= MIN_Z_SCORE

    def telling(self, most: int) -> tuple[TellingWord, ...]:
        """The words that go with the target beyond chance, allowing for how many are tried."""
        rows = len(self._outcomes)
        counts, sums = self._totals(np.ones(len(self._row), dtype=bool))
        is_word = ~self._words.str.contains(r"^[\p{P}\p{M}\p{Cf}|]$").to_numpy()
        tried = np.flatnonzero((counts >= MIN_CELLS) & (counts < rows) & is_word)
        if not len(tried) or not self._outcomes.any():
            return ()
        counts, sums = counts[tried, None], sums[tried]
        # Bernstein's bound, since a few cells of a rare class are far from normal.
        variances = counts * (1 - counts / rows) * self._outcomes.var(axis=0)
        sizes = sums.clip(0) if self._labels else np.abs(sums)
        surprise = sizes**2 / (2 * variances + 2 / 3 * sizes * np.abs(self._outcomes).max() + 1e-9)
        best = surprise.max(axis=1)
        ranked = np.argsort(-best, kind="stable")[:most]

        def suggested(at: int) -> str:
            if self._labels:
                return self._labels[int(surprise[at].argmax())]
            return "higher" if sums[at, 0] > 0 else "lower"

        return tuple(
            TellingWord(self._words[int(tried[at])], float(counts[at, 0] / rows), suggested(at))
            for at in ranked[best[ranked] > np.log(2 * surprise.size)]
        )

    def _totals(self, chosen: Mask) -> tuple[Indices, Floats]:
        """For each word, its cells and the sum of their outcomes, among the chosen pairs of word and cell."""
        word, size = self._word[chosen], len(self._words)
        return np.bincount(word, minlength=size), _sums_by(word, self._outcomes[self._row[chosen]], size)


def _sums_by(keys: Indices, values: Floats, size: int) -> Floats:
    return np.column_stack([np.bincount(keys, column, size) for column in values.T])


def _outcomes(target: pl.Series) -> tuple[list[str], Floats]:
    """Centred columns: a flag for each of the commonest classes, with their labels, or a quantity's ranks."""
    if target.is_empty():
        return [], np.zeros((0, 1))
    if target.dtype.is_numeric():
        labels, columns = [], target.rank().to_numpy()[:, None] / len(target)
    else:
        counts = target.value_counts().sort(["count", "target"], descending=[True, False])
        labels = counts["target"].head(MAX_CLASSES).to_list()
        columns = np.column_stack([(target == label).to_numpy() for label in labels]).astype(float)
    return labels, columns - columns.mean(axis=0)
