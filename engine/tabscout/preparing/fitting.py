"""A recipe learns from training rows, and from nothing else."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tabscout.core.errors import TabscoutError, unknown
from tabscout.core.fit_runner import FitRunner
from tabscout.core.message import Message, Public
from tabscout.core.progress import Progress, ProgressStep, silent
from tabscout.preparing.fitted_recipe import FittedRecipe, make_preparer
from tabscout.preparing.preparer import Preparer
from tabscout.preparing.recipe import Recipe, RecipeStep
from tabscout.preparing.sequential_selection import ForwardSelector
from tabscout.stats.arrays import Floats, Mask
from tabscout.stats.sampling import stratified_order
from tabscout.tasks.cross_validation import Trainer
from tabscout.tasks.folds import Split
from tabscout.tasks.labeled_data import LabeledData


@dataclass(frozen=True)
class FittedStep:
    """One step, fitted, with the training rows on either side of it."""

    step: RecipeStep
    preparer: Preparer
    before: LabeledData
    after: LabeledData


@dataclass(frozen=True)
class RecipeFitter:
    """Fits a recipe. `trainer_of` gives a wrapper the model that it names, whose fits go to the `runner`.

    The `clocks` are the columns of times and durations.
    """

    recipe: Recipe
    trainer_of: Callable[[str], Trainer]
    metric: str | None = None
    seed: int = 0
    progress: Progress = silent
    runner: FitRunner | None = None
    clocks: Collection[str] = ()

    def stages(
        self, data: LabeledData, identities: NDArray[Any], extremes: Floats | None = None
    ) -> Iterator[FittedStep]:
        """Fit the steps in turn. Rows with equal `identities` are duplicates.

        When the rows are a sample, `extremes` holds the whole table's least and greatest values.
        """
        data = data.with_matrix(data.X)  # Gathered once, for all the steps.
        known = {feature.name: None for feature in data.features}
        clocks = set(self.clocks)
        for number, step in enumerate(self.recipe.steps):
            preparer = self._preparer(step, number, data, tuple(clocks))
            _check_columns(step, preparer, known)
            if preparer.by_range and extremes is not None:
                preparer.fit(np.vstack([data.X, extremes]))
            else:
                preparer.fit(data.X, data.y)
            kept = preparer.kept_rows(data.X, _repeats(identities, step))
            if not kept.any():
                raise TabscoutError(
                    f"{step} leaves no row. Fill the missing values instead, or name fewer columns."
                )
            after = data.with_matrix(preparer.apply(data.X, data.y), preparer.features_out())
            if not kept.all():
                after, identities = after.take(np.flatnonzero(kept)), identities[kept]
            yield FittedStep(step, preparer, data, after)
            data, extremes = after, None if extremes is None else preparer.apply(extremes)
            known |= {feature.name: None for feature in after.features}
            if preparer.rewrites:
                clocks -= preparer.learned_.keys()

    def fit(self, data: LabeledData, identities: NDArray[Any]) -> tuple[FittedRecipe, LabeledData]:
        """The fitted recipe and the prepared rows, which keep or regain the order of a `Split`'s."""
        learned, prepared = [], data
        for stage in self.stages(data, identities):
            learned.append(stage.preparer.learned_)
            prepared = stage.after
        if len(prepared) < len(data):
            prepared = prepared.take(stratified_order(prepared.strata, self.seed))
        return FittedRecipe(self.recipe, data.features, data.classes, tuple(learned)), prepared

    def split(self, split: Split, identities: NDArray[Any]) -> Split:
        fitted, train = self.fit(split.train, identities)
        return Split(train, split.test.with_matrix(fitted.transform(split.test.X), train.features))

    def _preparer(
        self, step: RecipeStep, number: int, data: LabeledData, clocks: Collection[str]
    ) -> Preparer:
        preparer = make_preparer(step, data.features, data.classes)
        preparer.task, preparer.clocks = data.target.task, clocks
        preparer.tick = lambda: self.progress(
            ProgressStep(f"Fitting {step}", number, len(self.recipe.steps), "steps")
        )
        if isinstance(preparer, ForwardSelector):
            trainer = self.trainer_of(step.settings()["trainer"])
            preparer.set_params(
                trainer=trainer,
                metric=self.metric,
                groups=data.groups,
                random_state=self.seed,
                runner=self.runner,
            )
        return preparer


def ranges_note(recipe: Recipe, data: LabeledData) -> list[Message]:
    """The sentence on the steps that need classes, if the target is a quantity."""
    preparers = {str(step): make_preparer(step, (), ()) for step in recipe.steps}
    steps = [
        step for step, preparer in preparers.items() if preparer.sees_class and not preparer.takes_quantity
    ]
    if data.classes or not steps:
        return []
    text = Public("; ".join(steps))
    return [Message("Ranges of the target, cut on the training rows, stand in for classes in: {}.", text)]


def _repeats(identities: NDArray[Any], step: RecipeStep) -> Mask:
    repeats = np.full(len(identities), step.action == "duplicates")
    if repeats.any():
        repeats[np.unique(identities, return_index=True)[1]] = False
    return repeats


def _check_columns(step: RecipeStep, preparer: Preparer, known: dict[str, None]) -> None:
    """A named column may be gone, since an earlier selection differs from fold to fold."""
    features = {feature.name: feature for feature in preparer.features}
    for name in step.columns:
        if name not in known:
            raise TabscoutError(f"{step}: {unknown('column in use', name, known)}")
        if name in features and not preparer.suits(features[name]):
            raise TabscoutError(
                f"{step}: {name!r} is {features[name].kind} at that step, which does not suit it. "
                "Name other columns, or reorder the steps."
            )
