"""What a recipe does to a model's cross-validated score, and a recipe of the steps that help."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Unpack

import numpy as np

from tabscout.core.arguments import checked
from tabscout.core.errors import TabscoutError
from tabscout.core.fit_call import FitFailure
from tabscout.core.fit_runner import FitRunner
from tabscout.core.progress import Progress, ProgressStep, silent
from tabscout.core.tabular import TabularResult
from tabscout.models.measuring import CrossValidation, run_cross_validations
from tabscout.models.model import Model
from tabscout.preparing.recipe import Recipe
from tabscout.preparing.step_search import StepGain, helps, search_steps
from tabscout.tasks.measured_score import MeasuredScore
from tabscout.tasks.predictions import FoldPredictions
from tabscout.tasks.scoring import Scoring
from tabscout.workflows.advice.ranking import advise
from tabscout.workflows.data.dataset import Dataset, Source, as_dataset
from tabscout.workflows.data.dataset_summary import DatasetSummary, TableResult
from tabscout.workflows.data.task import DatasetTask
from tabscout.workflows.keywords import Keywords
from tabscout.workflows.recipes.recipe_file import as_recipe
from tabscout.workflows.runtime import Runtime, using

SUGGESTION_ROWS = 5000


@dataclass(frozen=True)
class RecipeEffect(TableResult):
    """Scores on the same folds. The paired `difference` is positive if the recipe helps."""

    about: DatasetSummary
    model: str
    metric: str
    steps: tuple[str, ...]
    without: float
    score: float
    difference: float
    standard_error: float


@dataclass(frozen=True)
class RecipeSuggestion(TabularResult, TableResult):
    """The steps that help, with their `effect` on fresh folds. If none is left there, there are no steps."""

    TABLE = "tried"

    about: DatasetSummary
    model: str
    metric: str
    steps: tuple[str, ...]
    tried: tuple[StepGain, ...]
    effect: RecipeEffect | None
    recipe: Recipe = field(repr=False)


@dataclass(frozen=True)
class _RecipeScorer:
    """Cross-validates one model under different recipes."""

    task: DatasetTask
    model: Model
    runner: FitRunner
    progress: Progress

    def measure(self, recipe: Recipe, seed: int) -> MeasuredScore:
        task = replace(self.task, recipe=recipe if recipe.steps else None, progress=self.progress)
        validation = CrossValidation(self.model, task.split(task.scoring.folds, seed), task.scoring.seed)

        def tick(done: int, total: int) -> None:
            self.progress(ProgressStep(f"Measuring {self.model.name} with {recipe}", done, total, "fits"))

        [(_, result)] = run_cross_validations([validation], self.runner, tick)
        if isinstance(result, FitFailure):
            raise TabscoutError(f"{self.model.name} failed with {recipe}: {result}. Name another model.")
        return MeasuredScore(FoldPredictions.pooled(result), task.scoring.metric)

    def last_step_changes_cells(self, recipe: Recipe) -> bool:
        task = replace(self.task, recipe=recipe)
        *_, last = task.fitter(self.progress).stages(task.data, task.identities)
        return not np.array_equal(last.before.X, last.after.X, equal_nan=True)

    def with_and_without(self, recipe: Recipe, seed: int) -> tuple[MeasuredScore, MeasuredScore]:
        return self.measure(recipe, seed), self.measure(Recipe(), seed)

    def effect(self, recipe: Recipe, prepared: MeasuredScore, bare: MeasuredScore) -> RecipeEffect:
        metric, steps = self.task.scoring.metric, tuple(map(str, recipe.steps))
        scores = bare.score, prepared.score
        return RecipeEffect(
            self.task.about, self.model.name, metric, steps, *scores, *prepared.gain_over(bare)
        )


@checked
def measure_recipe(
    source: Source,
    model: str | None = None,
    *,
    runtime: Runtime | None = None,
    progress: Progress = silent,
    **options: Unpack[Keywords],
) -> RecipeEffect:
    """Cross-validate a model, by default the advised one, with the `recipe` and without it."""
    dataset, scoring = as_dataset(source, options), Scoring.of(options)
    recipe = as_recipe(scoring.recipe)
    if not recipe.steps:
        raise TabscoutError("The recipe has no steps, so there is nothing to measure. Add one first.")
    with using(runtime, scoring.jobs) as runtime:
        chosen = _model(runtime, dataset, model, options, progress)
        scorer = _RecipeScorer(runtime.task(dataset, scoring, progress), chosen, runtime.runner, progress)
        return scorer.effect(recipe, *scorer.with_and_without(recipe, scoring.seed))


@checked
def suggest_recipe(
    source: Source,
    model: str | None = None,
    *,
    runtime: Runtime | None = None,
    progress: Progress = silent,
    **options: Unpack[Keywords],
) -> RecipeSuggestion:
    """Try steps for a model, by default the advised one. Keep those that gain beyond their error."""
    dataset, scoring = as_dataset(source, options), Scoring.of(options)
    # A test file must play no part in choosing the steps that it will score.
    scoring = replace(scoring, recipe=None, test=None, sample=options.get("sample", SUGGESTION_ROWS))
    with using(runtime, scoring.jobs) as runtime:
        chosen = _model(runtime, dataset, model, options, progress)
        scorer = _RecipeScorer(runtime.task(dataset, scoring, progress), chosen, runtime.runner, progress)
        recipe, tried = search_steps(
            partial(scorer.measure, seed=scoring.seed), scorer.last_step_changes_cells
        )
        effect = None
        if recipe.steps:
            scores = scorer.with_and_without(recipe, scoring.seed + 1)
            effect = scorer.effect(recipe, *scores)
            recipe = recipe if helps(*scores) else Recipe()
    steps = tuple(map(str, recipe.steps))
    return RecipeSuggestion(
        about=scorer.task.about,
        model=chosen.name,
        metric=scorer.task.scoring.metric,
        steps=steps,
        tried=tuple(tried),
        effect=effect,
        recipe=recipe,
    )


def _model(
    runtime: Runtime, dataset: Dataset, name: str | None, options: Keywords, progress: Progress
) -> Model:
    if name is None:
        name = advise(runtime, dataset, replace(Scoring.of(options), recipe=None), progress).best
    return runtime.registry().pick_models([name], dataset.target(progress).task)[0]
