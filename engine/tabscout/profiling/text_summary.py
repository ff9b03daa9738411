"""What a profile says of a column of text or of names: its length, and its most telling words."""

from dataclasses import dataclass

import numpy as np

from tabscout.profiling.column import ColumnProfile
from tabscout.profiling.findings.evidence import MANY_LEVELS, Evidence
from tabscout.profiling.label_patterns import MAX_LABELS, are_titles, some_labels
from tabscout.profiling.words import MAX_CHARACTERS, TellingWord, WordEvidence

MAX_WORDS = 8
ALL_CHARACTERS = 3_000_000  # That are searched for words, in all columns together.


@dataclass(frozen=True)
class TextSummary:
    """The lengths of sampled cells, in characters, and the words that tell most of the target."""

    median_length: int
    max_length: int
    words: tuple[TellingWord, ...]


def text_summary(column: ColumnProfile, evidence: Evidence) -> TextSummary | None:
    """None for a column that holds neither free text nor many names."""
    if not may_be_text(column) or not len(cells := evidence.values(column)) > cells.null_count():
        return None
    if column.kind != "text" and not are_titles(some_labels(cells.head(MAX_LABELS))):
        return None
    lengths, words = cells.drop_nulls().str.len_chars().to_numpy(), tuple[TellingWord, ...]()
    if evidence.can_be_predicted and column.name != evidence.target.name:
        characters = min(MAX_CHARACTERS, ALL_CHARACTERS // sum(map(may_be_text, evidence.profile.columns)))
        words = WordEvidence(cells, evidence.values(evidence.target), characters).telling(MAX_WORDS)
    return TextSummary(round(np.median(lengths)), int(lengths.max()), words)


def may_be_text(column: ColumnProfile) -> bool:
    return column.kind == "text" or (column.kind == "categorical" and column.distinct > MANY_LEVELS)
