"""Fits text encoders: a truncated SVD of the tf-idf weights, and a ridge regression on them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

from tabscout.preparing.text_encoder import MAX_LENGTH, SparseRows, TextEncoder, count_terms, tf_idf
from tabscout.profiling.words import WordEvidence
from tabscout.stats.arrays import Floats, Indices

Singles = NDArray[np.float32]

MIN_ROWS_OF_A_TERM, MAX_TERMS = 3, 40_000
MAX_COLUMNS, SCREENED_ROWS, SCREENED_CHARACTERS = 12, 2000, 4_000_000
# For one column, and for all together.
MAX_COMPONENTS, ALL_COMPONENTS = 16, 72
MAX_SCORES, ALL_SCORES = 40, 96
OVERSAMPLING = 6
FOLDS, PENALTY, ITERATIONS = 5, 2.0, 10
COVARIATE_SCALE = 0.08  # Small, so that the other columns take only what they clearly explain.
MIN_LENGTH = 24
# What a fit costs, so that it can be sized without a clock: terms in a byte of text, and a term's seconds.
WORD_TERMS, ALL_TERMS = 0.4, 2.4
TERM_SECONDS, SCORE_SECONDS = 250e-9, 45e-9
SCREENING_SECONDS = 0.006  # For a column.


@dataclass(frozen=True)
class TextFitter:
    """Learns from training rows, in about so many `seconds` of one core.

    `y` holds a quantity, or else the codes of so many `classes`. `covariates` are the other columns,
    standardized. A row's scores come from a regression that has seen none of its `fold`.
    """

    y: NDArray[Any]
    classes: int
    covariates: Singles
    fold: Indices
    seconds: float

    def fit(self, cells: Mapping[str, pl.Series]) -> dict[str, tuple[TextEncoder, Floats]]:
        """Each column's encoder and its training rows, encoded. A column without common terms has none."""
        chosen = self._most_telling(cells)
        targets = self._targets(min(MAX_SCORES, ALL_SCORES // len(chosen)))
        components = min(MAX_COMPONENTS, ALL_COMPONENTS // len(chosen))
        allowed = self.seconds / (TERM_SECONDS + SCORE_SECONDS * targets.shape[1])
        fitted = {}
        # What a short column leaves of its share goes to the longer ones.
        for done, name in enumerate(sorted(chosen, key=lambda name: _lengths(cells[name]).sum())):
            max_length, by_characters, cost = _affordable(cells[name], allowed / (len(chosen) - done))
            allowed -= cost
            counts = count_terms(cells[name], max_length, by_characters)
            terms, idf = _common_terms(counts)
            if len(terms):
                weights = tf_idf(counts, terms, idf)
                axes = _singular_vectors(weights, components)
                encoder = TextEncoder(max_length, by_characters, terms, idf, axes, axes[:, :0])
                fitted[name] = self._with_scores(encoder, weights, targets)
        return {name: fitted[name] for name in cells if name in fitted}

    def refit(self, encoder: TextEncoder, cells: pl.Series) -> tuple[TextEncoder, Floats]:
        """Only the scores are learned again, so that a model of the encoder's outputs still holds."""
        return self._with_scores(encoder, encoder.weights(cells), self._targets(encoder.scores.shape[1]))

    def _with_scores(
        self, encoder: TextEncoder, weights: SparseRows, targets: Singles
    ) -> tuple[TextEncoder, Floats]:
        others = np.column_stack([COVARIATE_SCALE * self.covariates.clip(-3, 3), np.ones(len(targets))])
        inputs = hstack([weights, csr_array(others.astype(np.float32))], format="csr")
        by_fold = _ridge_without_each_fold(inputs, targets, self.fold)[: weights.shape[1]]
        scores = np.empty(targets.shape)
        for fold in range(by_fold.shape[1]):
            scores[self.fold == fold] = weights[self.fold == fold] @ by_fold[:, fold]
        return replace(encoder, scores=by_fold.mean(axis=1)), np.hstack(
            [weights @ encoder.components, scores]
        )

    def _targets(self, most: int) -> Singles:
        """Centred: a quantity and its ranks, a flag for each class, or a random code for each of too many."""
        if not self.classes:
            clipped = self.y.clip(*np.quantile(self.y, [0.002, 0.998]))
            columns = np.column_stack([clipped, pl.Series(self.y).rank().to_numpy()])
            columns /= np.where(np.ptp(columns, axis=0) > 0, columns.std(axis=0), np.inf)
        elif self.classes == 2:
            columns = self.y[:, None].astype(float)
        elif self.classes <= most:
            columns = np.eye(self.classes)[self.y]
        else:
            codes = np.linalg.qr(np.random.default_rng(0).standard_normal((self.classes, most)))[0]
            columns = codes[self.y]
        return np.asarray(columns - columns.mean(axis=0), np.float32)

    def _most_telling(self, cells: Mapping[str, pl.Series]) -> list[str]:
        """All the columns, or of too many those whose words predict best."""
        affordable = self.seconds / (len(self.y) * MIN_LENGTH * WORD_TERMS * TERM_SECONDS)
        most = int(np.clip(affordable, 2, MAX_COLUMNS))
        if len(cells) <= most:
            return list(cells)
        rows = np.random.default_rng(0).permutation(len(self.y))[:SCREENED_ROWS]
        target = pl.Series(self.y[rows]).cast(pl.String if self.classes else pl.Float64)
        names = list(cells)[: max(MAX_COLUMNS, round(self.seconds / SCREENING_SECONDS))]
        characters = int(SCREENED_CHARACTERS * min(1, self.seconds)) // len(names)
        strengths = {name: WordEvidence(cells[name][rows], target, characters).strength() for name in names}
        return sorted(names, key=lambda name: -strengths[name])[:most]


def _lengths(cells: pl.Series, most: int | None = MAX_LENGTH) -> Indices:
    return cells.str.len_chars().fill_null(0).to_numpy().astype(np.intp).clip(0, most)


def _affordable(cells: pl.Series, terms: float) -> tuple[int, bool, float]:
    """How much of a cell is read, whether by characters too, and the terms that this gives.

    Character n-grams are given up first, and then the ends of long cells.
    """
    lengths = _lengths(cells)
    # Scripts without spaces take more bytes for a character, and give more terms.
    width = cells.str.len_bytes().fill_null(0).to_numpy().sum() / max(1, _lengths(cells, None).sum())
    if (cost := ALL_TERMS * lengths.sum()) <= terms:
        return MAX_LENGTH, True, cost
    length = MAX_LENGTH
    while (cost := WORD_TERMS * width * lengths.clip(0, length).sum()) > terms and length > MIN_LENGTH:
        length = max(MIN_LENGTH, int(0.8 * length))
    return length, False, cost


def _common_terms(counts: SparseRows) -> tuple[Indices, Singles]:
    """The hashes that enough rows hold, and their inverse document frequencies."""
    rows = np.bincount(counts.indices)
    terms = np.flatnonzero(rows >= MIN_ROWS_OF_A_TERM)
    terms = np.sort(terms[np.argsort(-rows[terms], kind="stable")[:MAX_TERMS]])
    return terms, (1 + np.log(counts.shape[0] / rows[terms])).astype(np.float32)


def _singular_vectors(weights: SparseRows, count: int) -> Singles:
    """About the first right singular vectors, by a randomized SVD. There are fewer for a lower rank."""
    start = np.random.default_rng(0).standard_normal((weights.shape[0], count + OVERSAMPLING), np.float32)
    spanned = (weights.T @ np.linalg.qr(weights @ (weights.T @ start))[0]).astype(float)
    squares, rotation = np.linalg.eigh(spanned.T @ spanned)
    kept = np.flatnonzero(squares > 1e-5 * squares[-1])[::-1][:count]
    return np.asarray(spanned @ rotation[:, kept] / np.sqrt(squares[kept]), np.float32)


def _ridge_without_each_fold(X: SparseRows, targets: Singles, fold: Indices) -> Singles:
    """Coefficients by column, fold left out and target.

    Conjugate gradients solve the dual problems of all folds and targets in the same passes over `X`.
    """
    folds, width = int(fold.max()) + 1, targets.shape[1]
    is_fitted = np.repeat(fold[:, None] != np.arange(folds), width, axis=1)
    residual = np.tile(targets, folds) * is_fitted
    dual, direction, error = np.zeros_like(residual), residual.copy(), _dots(residual, residual)
    for _ in range(ITERATIONS):
        image = X @ (X.T @ direction) * is_fitted + PENALTY * direction
        step = error / _dots(direction, image)
        dual += step * direction
        residual -= step * image
        before, error = error, _dots(residual, residual)
        direction = residual + error / before * direction
    return np.asarray((X.T @ dual).reshape(-1, folds, width))


def _dots(first: Singles, second: Singles) -> Singles:
    """The columns' inner products, kept above zero for a problem that is already solved."""
    return np.asarray(np.einsum("ij,ij->j", first, second) + np.float32(1e-20))
