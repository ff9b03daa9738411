"""Examples, and the splits of them that every model shares."""

from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tabscout.core.progress import Progress, silent
from tabscout.evaluation.examples import Floats, Indices, LabeledData
from tabscout.evaluation.folds import Split, forward_splits, stratified_order, stratified_splits
from tabscout.evaluation.scoring import Scoring
from tabscout.evaluation.validation import Trainer
from tabscout.preparing.applying import row_hashes
from tabscout.preparing.fitted import FittedRecipe
from tabscout.preparing.fitting import Fitter
from tabscout.preparing.layout import FeatureLayout
from tabscout.preparing.recipe import Recipe
from tabscout.profiling.column import ColumnProfile
from tabscout.workflows.base.registry import Registry
from tabscout.workflows.data.about import About
from tabscout.workflows.recipes.file import as_recipe

# Raise it whenever folds or metrics change, so that stored scores count as stale.
PROTOCOL_VERSION = "1"


@dataclass(frozen=True)
class Task:
    """`frame` holds the typed rows behind `examples`. `test_frame` holds those behind `test`.

    Both stay unprepared: the `recipe` is fitted for each split, which reports to `progress`.
    """

    about: About
    scoring: Scoring
    columns: tuple[ColumnProfile, ...]
    layout: FeatureLayout
    examples: LabeledData
    frame: pl.DataFrame = field(repr=False)
    times: Floats | None = None
    test: LabeledData | None = None
    test_frame: pl.DataFrame | None = field(default=None, repr=False)
    recipe: Recipe | None = None
    progress: Progress = field(default=silent, repr=False, compare=False)

    @cached_property
    def splits(self) -> list[Split]:
        return self.split(self.scoring.folds, self.scoring.seed)

    def split(self, folds: int, seed: int) -> list[Split]:
        splits = self._divide(self.examples, self.times, folds, seed)
        if self.recipe is None:
            return splits
        rows = (
            row_numbers(split.train) for split in self.row_splits(np.arange(len(self.examples)), folds, seed)
        )
        fitter = self.fitter(self.progress)
        return [fitter.split(split, self.identities[own]) for split, own in zip(splits, rows, strict=True)]

    def row_splits(self, rows: Indices, folds: int, seed: int) -> list[Split]:
        """The splits of these rows, with each row's number in place of its cells."""
        numbered = replace(self.examples, X=np.arange(len(self.examples), dtype=float)[:, None]).take(rows)
        return self._divide(numbered, None if self.times is None else self.times[rows], folds, seed)

    def prepared(self, progress: Progress = silent) -> tuple[FittedRecipe | None, LabeledData]:
        """All rows in the order of a `Split`'s, for a final fit, and the recipe that has prepared them."""
        order = stratified_order(self.examples.y, self.scoring.seed)
        if self.recipe is None:
            return None, self.examples.take(order)
        return self.fitter(progress).fit(self.examples.take(order), self.identities[order])

    def fitter(self, progress: Progress) -> Fitter:
        metric, seed = self.scoring.metric, self.scoring.seed

        def trainer_of(model: str) -> Trainer:
            return partial(Registry.load().model(model).fit, seed=seed, metric=metric, cheap=True)

        return Fitter(as_recipe(self.recipe), trainer_of, metric, seed, progress)

    @cached_property
    def identities(self) -> NDArray[np.uint64]:
        """Equal for rows that are the same in every column, those left out included."""
        return row_hashes(self.frame)

    def _divide(self, examples: LabeledData, times: Floats | None, folds: int, seed: int) -> list[Split]:
        if self.test is not None:
            return [Split(examples.take(stratified_order(examples.y, seed)), self.test)]
        if times is not None:
            return forward_splits(examples, times, folds, seed)
        return stratified_splits(examples, folds, seed)

    @property
    def protocol(self) -> str:
        """Scores can be compared only if they were taken under the same one."""
        scoring = self.scoring
        kinds = [name for name in ("group", "time", "test", "recipe") if getattr(scoring, name) is not None]
        sizes = f"rows={len(self.examples)} folds={scoring.folds} seed={scoring.seed}"
        return " ".join([PROTOCOL_VERSION, sizes, *kinds])


def row_numbers(side: LabeledData) -> Indices:
    """Of a side of one of `Task.row_splits`."""
    return side.X[:, 0].astype(np.intp)
