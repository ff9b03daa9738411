"""The words of a cell that push its row's prediction: those whose removal takes most of the push away."""

import numpy as np
import polars as pl

from tabscout.models.pipeline import ModelPipeline
from tabscout.preparing.feature_layout import ENCODED
from tabscout.preparing.text_encoder import TextEncoder
from tabscout.profiling.words import tokens
from tabscout.stats.arrays import Floats, Indices

MAX_WORDS, MAX_TRIED = 3, 24
# A word is named if it does this share of what the strongest one does.
MIN_SHARE = 0.2


def pushing_words(
    model: ModelPipeline, column: str, cells: pl.Series, X: Floats, outputs: Indices, directions: Floats
) -> list[list[str]]:
    """For each cell, the words that move its row's output in its direction, the strongest first."""
    encoder = model.layout.encoders[column]
    rows = pl.DataFrame({"tokens": tokens(cells, encoder.max_length)}).with_row_index("row")
    tried = _candidates(rows, encoder)
    words: list[list[str]] = [[] for _ in range(len(cells))]
    if tried.is_empty():
        return words
    row = tried["row"].to_numpy()
    pairs = zip(rows["tokens"].gather(row).to_list(), tried["word"], strict=True)
    shortened = pl.Series([" ".join(token for token in cell if token != word) for cell, word in pairs])
    changed, first = X[row], model.layout.sources.index((column, ENCODED))
    changed[:, first : first + len(encoder.outputs)] = encoder(shortened)
    before = model.outputs(X).matrix[row, outputs[row]]
    after = model.outputs(changed).matrix[np.arange(len(row)), outputs[row]]
    push = pl.col("push")
    strongest = (
        tried.with_columns(push=(before - after) * np.sign(directions[row]))
        .filter(push > 0, push >= MIN_SHARE * push.max().over("row"))
        .sort("push", descending=True, maintain_order=True)
    )
    for at, word in strongest.group_by("row").head(MAX_WORDS).select("row", "word").iter_rows():
        words[at].append(word)
    return words


def _candidates(rows: pl.DataFrame, encoder: TextEncoder) -> pl.DataFrame:
    """Each row's distinct words. Of many, those that weigh most in the encoder's scores."""
    pairs = rows.explode("tokens").select("row", word="tokens").unique(maintain_order=True)
    pairs = pairs.filter(pl.col("word").str.contains(r"[^\p{P}\p{M}\p{Cf}|]"))
    if pairs.is_empty():
        return pairs
    projection = encoder.scores if encoder.scores.size else encoder.components
    weights = np.abs(encoder.weights(pairs["word"]) @ projection).max(axis=1)
    place = pl.col("weight").rank("ordinal", descending=True).over("row")
    return pairs.with_columns(weight=weights).filter(place <= MAX_TRIED)
