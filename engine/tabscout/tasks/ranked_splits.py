"""Splits whose numeric target is its ranks, for decisions that a few extreme rows must not sway."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tabscout.stats.ranks import rank_shares
from tabscout.tasks.folds import Split
from tabscout.tasks.labeled_data import LabeledData
from tabscout.tasks.target import QuantityTarget


def on_ranks(splits: Sequence[Split]) -> list[Split]:
    """The ranks are those among the last split's rows, and have a standard deviation of 1."""
    ascending = np.sort(np.r_[splits[-1].train.y, splits[-1].test.y])
    shares = rank_shares(ascending)
    ranks = shares / (shares.std() or 1)

    def ranked(data: LabeledData) -> LabeledData:
        y = ranks[np.searchsorted(ascending, data.y).clip(max=len(ranks) - 1)]
        return replace(data, y=y, target=QuantityTarget.of(y))

    return [Split(ranked(split.train), ranked(split.test)) for split in splits]
