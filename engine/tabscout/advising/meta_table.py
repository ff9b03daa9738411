"""The knowledge base as a meta-learner sees it: a row for each dataset, a column for each model."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from tabscout.metafeatures.model_landmarkers import STEADY_ERRORS
from tabscout.stats.arrays import Floats, Indices, Mask
from tabscout.tasks.bounded_scores import bounded
from tabscout.tasks.metrics import METRICS

# What a model is taken to lose against the one chosen by hand, where that was not measured.
ASSUMED_REGRET = 0.03
COMPLETION_ROUNDS = 10


@dataclass(frozen=True)
class MetaTable:
    """The meta-features and one metric's scores of the known datasets. Whatever is unknown is NaN.

    Scores are on the `bounded` scale. `rescores` were measured on other folds than `scores`.
    `seconds` is the CPU time of one fit on `rows` rows. `chosen` is the model picked by hand, or -1, among
    those that were `offered` then.
    """

    metric: str
    models: tuple[str, ...]
    features: Mapping[str, Floats]
    names: NDArray[np.str_]
    families: NDArray[np.str_]
    weights: Floats
    chosen: Indices
    scores: Floats
    rescores: Floats
    seconds: Floats
    rows: Floats
    offered: Mask

    @property
    def task(self) -> str:
        return METRICS[self.metric].task

    def __len__(self) -> int:
        return len(self.names)

    def take(self, datasets: NDArray[Any]) -> Self:
        arrays = {f.name: getattr(self, f.name)[datasets] for f in fields(self)[3:]}
        return replace(self, features={name: v[datasets] for name, v in self.features.items()}, **arrays)

    def question(self, values: Mapping[str, float]) -> Self:
        """A table of one new dataset, of which only the meta-features are known."""
        unknown = np.full((1, len(self.models)), np.nan)
        features = {name: np.array([values.get(name, np.nan)]) for name in self.features}
        blank = np.array([""])
        return type(self)(
            self.metric,
            self.models,
            features,
            names=blank,
            families=blank,
            weights=np.ones(1),
            chosen=np.array([-1]),
            scores=unknown,
            rescores=unknown,
            seconds=unknown,
            rows=unknown,
            offered=np.ones(unknown.shape, dtype=bool),
        )

    def columns(self, names: Iterable[str]) -> Floats:
        """The named meta-features side by side. One that is switched off is unknown."""
        unknown = np.full(len(self), np.nan)
        columns = [self.features.get(name, unknown) for name in names]
        return np.column_stack(columns) if columns else np.empty((len(self), 0))

    def landmarks(self, suffix: str) -> Floats:
        return self.columns(f"{model}_{suffix}" for model in self.models)

    @cached_property
    def landmark_scores(self) -> Floats:
        return bounded(self.landmarks(self.metric))

    @cached_property
    def landmark_merits(self) -> Floats:
        """The landmarkers by an error that is steadier than the score, so turned that more is better."""
        return bounded(1 - self.landmarks(STEADY_ERRORS[self.task]))

    @cached_property
    def measured_regrets(self) -> Floats:
        """The best score less each model's. One score alone says nothing."""
        enough = np.isfinite(self.scores).sum(axis=1, keepdims=True) >= min(2, len(self.models))
        return np.where(enough, row_max(self.scores) - self.scores, np.nan)

    @cached_property
    def steady_scores(self) -> Floats:
        """What to learn from: the mean over both sets of folds, where there are two."""
        return np.where(np.isnan(self.rescores), self.scores, (self.scores + self.rescores) / 2)

    @cached_property
    def regrets(self) -> Floats:
        """What to learn from. A choice by hand overrules scores, but says nothing of later models."""
        regrets = known_where(row_max(self.steady_scores) - self.steady_scores, self.measured_regrets)
        picked = self.chosen[:, None] == np.arange(len(self.models))
        passed_over = np.where(self.offered, np.fmax(regrets, ASSUMED_REGRET), np.nan)
        return np.where(self.chosen[:, None] < 0, regrets, np.where(picked, 0, passed_over))

    @cached_property
    def winners(self) -> Indices:
        return np.where(self.chosen < 0, np.nan_to_num(self.scores, nan=-1).argmax(axis=1), self.chosen)

    def folds(self, count: int) -> list[NDArray[np.bool_]]:
        """Masks of datasets, so made that no family is in two of them."""
        families, member = np.unique(self.families, return_inverse=True)
        fold = (np.random.default_rng(0).permutation(len(families)) % count)[member]
        return [fold == held for held in np.unique(fold)]

    def digest(self) -> str:
        """Changes whenever anything that could be learned from does."""
        digest = hashlib.sha256(repr((self.metric, self.models, list(self.features))).encode())
        for array in (*self.features.values(), *(getattr(self, f.name) for f in fields(self)[3:])):
            digest.update(np.ascontiguousarray(array).tobytes())
        return digest.hexdigest()


def row_max(values: Floats) -> Floats:
    """Each row's largest known value, as a column."""
    return np.asarray(np.fmax.reduce(values, axis=1, keepdims=True))


def known_mean(values: Floats, axis: int, weights: Any = 1.0) -> Floats:
    """The mean of the known values along an axis, which is kept. It is NaN where there are none."""
    counted = np.isfinite(values) * weights
    total = counted.sum(axis=axis, keepdims=True)
    return np.asarray(
        (np.nan_to_num(values) * counted).sum(axis, keepdims=True) / np.where(total, total, np.nan)
    )


def completed(values: Floats) -> Floats:
    """The values of datasets (down) and models, each gap filled with its dataset's level plus its model's.

    So a model gains and loses nothing by having been measured on easier or harder datasets than the others.
    """
    of_models = known_mean(values, axis=0)
    for _ in range(COMPLETION_ROUNDS):
        of_datasets = known_mean(values - of_models, axis=1)
        of_models = known_mean(values - of_datasets, axis=0)
    return filled(values, of_datasets + of_models)


def filled(values: Floats, fills: Any) -> Floats:
    return np.where(np.isnan(values), fills, values)


def known_where(values: NDArray[Any], others: Floats) -> Floats:
    """The values, with NaN wherever the others are unknown."""
    return np.where(np.isfinite(others), values, np.nan)


def squashed(values: Floats) -> Floats:
    """Counts and moments span orders of magnitude; this brings them near, and keeps their order and sign."""
    return np.arcsinh(values)
