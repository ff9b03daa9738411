"""The groups of rows that must share a fold: those of a column, unnamed entities, and copies."""

from dataclasses import replace

import numpy as np
import polars as pl

from tabscout.profiling.coded import level_codes
from tabscout.tasks.copies import join_copies
from tabscout.tasks.entities import find_entities
from tabscout.tasks.labeled_data import Indices, LabeledData


def column_groups(values: pl.Series) -> Indices:
    """The group of each value. A row without one is a group of its own."""
    ranks = level_codes(values)
    return np.where(ranks > 0, ranks, len(ranks) + 1 + np.arange(len(ranks)))


def with_implicit_groups(examples: LabeledData) -> tuple[LabeledData, list[str]]:
    """The examples with the groups that no column gives, and a sentence for each kind."""
    notes = []
    if examples.groups is None and (found := find_entities(examples)):
        first, second, groups = found
        examples = replace(examples, groups=groups)
        notes.append(
            f"Rows that agree in {first} and {second} also share their class, as those of one person would, "
            "so they stay in one fold."
        )
    joined = join_copies(examples)
    if joined is not examples:
        notes.append("Copies of a row stay in one fold.")
    return joined, notes
