"""A validation, applied to the rows of a task."""

from dataclasses import replace

import numpy as np
import polars as pl

from tabscout.tasks.copies import join_copies
from tabscout.tasks.dependence.blocks import BLOCKS_PER_FOLD, contiguous_blocks
from tabscout.tasks.dependence.choice import Choice
from tabscout.tasks.dependence.clusters import find_clusters
from tabscout.tasks.dependence.interpolation import interpolated_rows
from tabscout.tasks.dependence.likeness import Likeness
from tabscout.tasks.grouping import column_groups
from tabscout.tasks.labeled_data import Indices, LabeledData
from tabscout.tasks.scoring import Scoring


def original_rows(examples: LabeledData, choice: Choice, seed: int) -> Indices:
    """The rows that were not made from others."""
    if choice.validation.kind != "originals":
        return np.arange(len(examples))
    return np.flatnonzero(~(interpolated_rows(examples, seed) if choice.made_up is None else choice.made_up))


def with_groups(examples: LabeledData, frame: pl.DataFrame, choice: Choice, scoring: Scoring) -> LabeledData:
    """The examples with the groups that must share a fold. Unless time or a file decides, copies do."""
    kind, columns = choice.validation.kind, choice.validation.group
    if columns:
        examples = replace(examples, groups=column_groups(frame, columns))
    if kind in ("time", "test"):
        return examples
    examples = join_copies(examples)
    if kind == "blocked":
        count = BLOCKS_PER_FOLD * max(scoring.folds, Scoring.folds)
        return replace(examples, groups=contiguous_blocks(examples, Likeness(examples), count))
    if kind in ("near_copies", "clusters"):
        if choice.groups is not None:
            return replace(examples, groups=choice.groups)
        if clusters := find_clusters(examples, Likeness(examples), scoring.seed):
            return replace(examples, groups=clusters.groups)
    return examples


def seen_in_training(train: LabeledData, test: LabeledData) -> Indices:
    """The test rows that are copies of training rows."""
    both = LabeledData(np.vstack([train.X, test.X]), np.r_[train.y, test.y], train.features, train.target)
    if (groups := join_copies(both).groups) is None:
        return np.arange(0)
    return np.flatnonzero(np.isin(groups[len(train) :], groups[: len(train)]))
