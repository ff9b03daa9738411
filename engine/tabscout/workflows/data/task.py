"""A task together with the table that it was made from, and the recipe that prepares its splits."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tabscout.core.errors import TabscoutError
from tabscout.core.fit_call import Result
from tabscout.core.fit_runner import FitRunner
from tabscout.core.jobs import job_count, run_calls
from tabscout.core.progress import Progress, ProgressStep, silent
from tabscout.models.capacity import with_bounded_test
from tabscout.models.trainers import model_trainer
from tabscout.preparing.applying import row_hashes
from tabscout.preparing.feature_layout import FeatureLayout
from tabscout.preparing.fitted_recipe import FittedRecipe
from tabscout.preparing.fitting import RecipeFitter
from tabscout.preparing.model_inputs import FIT_SECONDS, INPUTS_VERSION, ModelInputs
from tabscout.preparing.recipe import Recipe
from tabscout.profiling.column import ColumnProfile
from tabscout.stats.arrays import Floats
from tabscout.stats.sampling import stratified_order
from tabscout.tasks.cross_validation import Trainer
from tabscout.tasks.folds import Split
from tabscout.tasks.labeled_data import LabeledData
from tabscout.tasks.task import Task
from tabscout.workflows.base.registry import Registry
from tabscout.workflows.data.dataset_summary import DatasetSummary
from tabscout.workflows.recipes.recipe_file import as_recipe

MIN_ROWS = 6


@dataclass(frozen=True, kw_only=True)
class DatasetTask(Task):
    """A task with the typed rows behind it: `frame` for its `data`, and `test_frame` for its `test`.

    Both stay unprepared: text encoders and the `recipe` are fitted for each split, which reports to
    `progress`. A selection that tries a model does so on the `runner`.
    """

    about: DatasetSummary
    columns: tuple[ColumnProfile, ...]
    layout: FeatureLayout
    frame: pl.DataFrame = field(repr=False)
    test_frame: pl.DataFrame | None = field(default=None, repr=False)
    recipe: Recipe | None = None
    identifiers: tuple[str, ...] = ()  # The columns in which the recipe's duplicates may differ.
    text_seconds: float = FIT_SECONDS
    progress: Progress = field(default=silent, repr=False, compare=False)
    runner: FitRunner | None = field(default=None, repr=False, compare=False)

    @cached_property
    def inputs(self) -> ModelInputs:
        """What models get of the columns. The task's own matrix has only their plain features."""
        inputs = ModelInputs.of(self.layout, self.frame, self.validation.time)
        return replace(inputs, seconds=self.text_seconds)

    @property
    def protocol(self) -> str:
        return super().protocol + ("" if self.inputs.layout == self.layout else f" inputs={INPUTS_VERSION}")

    def split(self, folds: int, seed: int) -> list[Split]:
        return self.for_models(self.plain_splits(folds, seed))

    def plain_splits(self, folds: int, seed: int) -> list[Split]:
        return [with_bounded_test(split, seed) for split in super().split(folds, seed)]

    def for_models(self, splits: list[Split]) -> list[Split]:
        """Plain splits with all `inputs`, and then prepared by the recipe. Both learn from training rows."""
        identities = [] if self.recipe is None else [self.identities[s.train.positions] for s in splits]
        if self.inputs.layout != self.layout:
            X = self.inputs.layout.matrix(self.frame)
            splits = self.in_threads([partial(self._with_inputs, split, X) for split in splits])
        return splits if self.recipe is None else [*map(self.fitter(self.progress).split, splits, identities)]

    def _with_inputs(self, split: Split, X: Floats) -> Split:
        """`X` holds the inputs that need no fitting, of all rows."""
        layout = self.inputs.layout
        train, test = (
            replace(side, matrix=X, features=layout.features) for side in (split.train, split.test)
        )
        if not self.inputs.texts and self.test is None:
            return Split(train, test)
        cells = self.frame[train.positions]
        layout, encoded = self.inputs.fit(cells, train.X, train.y, len(train.classes), train.groups)
        scored = (self.frame if self.test is None or self.test_frame is None else self.test_frame)[
            test.positions
        ]
        return Split(
            train.with_matrix(encoded, layout.features),
            test.with_matrix(layout.matrix(scored), layout.features),
        )

    def encoded(self, inputs: ModelInputs, like: FeatureLayout | None = None) -> Self:
        """The task with the `inputs` as its own layout, fitted on all its rows. It is for final fits only."""
        data, X = self.data, inputs.layout.matrix(self.frame)
        layout, X = inputs.fit(self.frame, X, data.y, len(data.classes), data.groups, like)
        return replace(self, layout=layout, data=data.with_matrix(X, layout.features))

    def in_threads(self, calls: Sequence[Callable[[], Result]]) -> list[Result]:
        """The calls' results, in order. They spend their time in libraries that let threads run together."""
        step, jobs = ProgressStep("Encoding the inputs"), job_count(self.scoring.jobs)
        with ThreadPoolExecutor(jobs) as threads:
            ended = dict(run_calls(threads, enumerate(calls), lambda: self.progress(step), jobs))
        return [ended[index].result() for index in range(len(calls))]

    def set_aside(self) -> tuple[Self, LabeledData]:
        """The task on the rows that choose a model, and the rows that do nothing but score it."""
        if self.test is not None:
            return replace(self, test=None), self.test
        if len(self.data) < MIN_ROWS:
            raise TabscoutError(
                f"{self.about.name} has too few rows to train and to score. It needs {MIN_ROWS}."
            )
        kept, held = self.hold_out()
        choosing = self.data.part(kept)
        times = None if self.times is None else self.times[kept]
        inner = replace(self, data=choosing.with_matrix(choosing.X), frame=self.frame[kept], times=times)
        return inner, self.data.part(held)

    def prepared(self, progress: Progress = silent) -> tuple[FittedRecipe | None, LabeledData]:
        """All rows in the order of a `Split`'s, for a final fit, and the recipe that has prepared them."""
        order = stratified_order(self.data.strata, self.scoring.seed)
        if self.recipe is None:
            return None, self.data.take(order)
        return self.fitter(progress).fit(self.data.take(order), self.identities[order])

    def fitter(self, progress: Progress) -> RecipeFitter:
        metric, seed = self.scoring.metric, self.scoring.seed

        def trainer_of(name: str) -> Trainer:
            [model] = Registry.load().pick_models([name], self.data.target.task)
            return model_trainer(model, seed, metric, landmarker=True)

        runner = self.runner or FitRunner(self.scoring.jobs)
        clocks = [column.name for column in self.columns if column.parsing.unit]
        return RecipeFitter(as_recipe(self.recipe), trainer_of, metric, seed, progress, runner, clocks)

    @cached_property
    def identities(self) -> NDArray[np.uint64]:
        """Equal for rows that are duplicates of each other."""
        return row_hashes(self.frame, self.identifiers)
