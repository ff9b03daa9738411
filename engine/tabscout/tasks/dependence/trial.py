"""A trial of a harder split: the quick model's scores under it and under random folds, on the same rows."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from tabscout.stats.arrays import Floats, Indices
from tabscout.stats.sampling import quota_sample, uniform_sample
from tabscout.tasks.folds import Split, forward_splits, stratified_splits
from tabscout.tasks.labeled_data import LabeledData
from tabscout.tasks.predictions import FoldPredictions
from tabscout.tasks.quick_model import QUICK_FOLDS, QUICK_ROWS
from tabscout.tasks.quick_trial import QuickTrial, judged_gain

# A harder split is clearly lower if it loses this much, and so many standard errors.
MIN_DROP, DROP_ERRORS = 0.05, 2.5
# Where the evidence in the rows has an innocent reading too, it must lose this much.
LARGE_DROP = 0.15
# A sample takes whole groups, but so many rows of a large one will do.
ROWS_OF_A_GROUP = 24


class SplitTrial:
    """Two ways to split the same rows. The `random` splits may score more rows than the `harder` ones."""

    def __init__(self, random: list[Split], harder: list[Split], seed: int) -> None:
        self._random, self.harder = QuickTrial(random, seed), QuickTrial(harder, seed)

    @property
    def random(self) -> FoldPredictions:
        """The predictions for the rows that the harder splits score."""
        return self._paired(self._random.predictions, self.harder.predictions)[0]

    @property
    def drop(self) -> float:
        return self._gain[0]

    def is_lower(self, by: float = MIN_DROP, errors: float = DROP_ERRORS) -> bool:
        drop, error = self._gain
        return drop > max(by, errors * error)

    @cached_property
    def _gain(self) -> tuple[float, float]:
        return judged_gain(*self._paired(self._random.judged, self.harder.judged))

    def _paired(
        self, usual: FoldPredictions, held: FoldPredictions
    ) -> tuple[FoldPredictions, FoldPredictions]:
        in_random, in_harder = (
            np.concatenate([split.test.positions for split in side.splits])
            for side in (self._random, self.harder)
        )
        order = in_random.argsort()
        same_rows = order[np.searchsorted(in_random[order], in_harder)]
        # The hypothesis under test is that rows are independent, so each counts as evidence of its own.
        held = replace(held, groups=None)
        return replace(held, outputs=usual.outputs.take(same_rows)), held


def try_groups(
    data: LabeledData, groups: Indices, seed: int, in_random_folds: LabeledData | None = None
) -> SplitTrial:
    """Whole groups held out, against random folds of the data, or of the same rows with more columns."""
    rows = _group_sample(groups, seed)
    grouped = replace(data, groups=groups).take(rows)
    ungrouped = (in_random_folds or data).take(rows)
    random, harder = (stratified_splits(side, QUICK_FOLDS, seed) for side in (ungrouped, grouped))
    return SplitTrial(random, harder, seed)


def try_time(data: LabeledData, times: Floats, seed: int) -> SplitTrial:
    """Later periods, against random folds that train on as many rows as they do on average."""
    rows = uniform_sample(QUICK_ROWS, len(data), seed)
    sample = data.take(rows)
    harder = forward_splits(replace(sample, groups=None), times[rows], QUICK_FOLDS, seed)
    return SplitTrial(stratified_splits(sample, 2, seed), harder, seed)


def time_helps(data: LabeledData, timeless: LabeledData, times: Floats, seed: int) -> bool:
    """Whether later periods score clearly lower on the same rows without the features of their time."""
    rows = uniform_sample(QUICK_ROWS, len(data), seed)
    timed, untimed = (forward_splits(s.take(rows), times[rows], QUICK_FOLDS, seed) for s in (data, timeless))
    return SplitTrial(timed, untimed, seed).is_lower()


def _group_sample(groups: Indices, seed: int) -> Indices:
    """Rows in order. A uniform sample would part the rows that belong together."""
    _, member, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    if len(groups) <= QUICK_ROWS:
        return np.arange(len(groups))
    quotas = sizes.clip(max=max(ROWS_OF_A_GROUP, QUICK_ROWS // len(sizes)))
    order = np.random.default_rng(seed).permutation(len(sizes))
    quotas[order[quotas[order].cumsum() > QUICK_ROWS]] = 0
    return quota_sample(quotas, member, seed)
