"""A greedy search for the steps that raise a model's cross-validated score."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from tabscout.preparing.recipe import Recipe, RecipeStep
from tabscout.tasks.measured_score import MeasuredScore

MIN_GAIN = 0.002
# Of the steps in one line, at most the best is taken. Scaling is not tried: every model does its own.
CANDIDATES = (
    ("merge spelling", "merge rare"),
    ("impute regression", "impute knn"),
    ("discretize mdl", "discretize frequency=10"),
    ("select cfs", "select info_gain"),
)


@dataclass(frozen=True)
class StepGain:
    """A step's gain over the steps kept before it."""

    step: str
    difference: float
    standard_error: float
    kept: bool = False


def helps(score: MeasuredScore, over: MeasuredScore) -> bool:
    gain, standard_error = score.gain_over(over)
    return gain > max(standard_error, MIN_GAIN * score.scale)


def search_steps(
    measure: Callable[[Recipe], MeasuredScore], last_step_changes_cells: Callable[[Recipe], bool]
) -> tuple[Recipe, list[StepGain]]:
    """The recipe of the steps that help, and the gain of every step that was tried."""
    recipe, tried = Recipe(), []
    current = measure(recipe)
    for rivals in CANDIDATES:
        longer = {str(step): Recipe(*recipe.steps, step) for step in map(RecipeStep.parse, rivals)}
        scores = {step: measure(one) for step, one in longer.items() if last_step_changes_cells(one)}
        gains = [StepGain(step, *score.gain_over(current)) for step, score in scores.items()]
        helpful = [gain for gain in gains if helps(scores[gain.step], current)]
        if best := max(helpful, key=lambda gain: gain.difference, default=None):
            recipe, current = longer[best.step], scores[best.step]
        tried += [replace(gain, kept=gain is best) for gain in gains]
    return recipe, tried
