"""A validation, applied to the rows of a task."""

from dataclasses import replace

import numpy as np
import polars as pl

from tabscout.stats.arrays import Indices
from tabscout.tasks.dependence.blocks import BLOCKS_PER_FOLD, contiguous_blocks
from tabscout.tasks.dependence.choice import ValidationChoice
from tabscout.tasks.dependence.clusters import find_clusters
from tabscout.tasks.dependence.interpolation import interpolated_rows
from tabscout.tasks.dependence.similarity import RowSimilarity
from tabscout.tasks.duplicate_groups import join_copies
from tabscout.tasks.grouping import column_groups
from tabscout.tasks.labeled_data import LabeledData
from tabscout.tasks.scoring import Scoring


def original_rows(data: LabeledData, choice: ValidationChoice, seed: int) -> Indices:
    """The rows that were not made from others."""
    if choice.validation.kind != "originals":
        return np.arange(len(data))
    return np.flatnonzero(~(interpolated_rows(data, seed) if choice.made_up is None else choice.made_up))


def with_groups(
    data: LabeledData, frame: pl.DataFrame, choice: ValidationChoice, scoring: Scoring
) -> LabeledData:
    """The data with the groups that must share a fold. Unless time or a file decides, copies do."""
    kind, columns = choice.validation.kind, choice.validation.group
    if columns:
        data = replace(data, groups=column_groups(frame, columns))
    if kind in ("time", "test"):
        return data
    data = join_copies(data)
    if kind == "blocked":
        count = BLOCKS_PER_FOLD * max(scoring.folds, Scoring.folds)
        return replace(data, groups=contiguous_blocks(data, RowSimilarity(data), count))
    if kind in ("near_copies", "clusters"):
        if choice.groups is not None:
            return replace(data, groups=choice.groups)
        if clusters := find_clusters(data, RowSimilarity(data), scoring.seed, len(data)):
            return replace(data, groups=clusters.groups)
    return data


def seen_in_training(train: LabeledData, test: LabeledData) -> Indices:
    """The test rows that are copies of training rows."""
    both = LabeledData(np.vstack([train.X, test.X]), np.r_[train.y, test.y], train.features, train.target)
    if train.text_hashes is not None:
        both = replace(both, text_hashes=np.r_[train.text_hashes, test.text_hashes])
    if (groups := join_copies(both).groups) is None:
        return np.arange(0)
    return np.flatnonzero(np.isin(groups[len(train) :], groups[: len(train)]))
