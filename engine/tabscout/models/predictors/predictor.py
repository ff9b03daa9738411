"""One fitted model as a chain of steps, and several of those as one."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np

from tabscout.stats.arrays import Floats, Indices
from tabscout.tasks.outputs import ModelOutputs, PredictedValues
from tabscout.tasks.predictions import FoldPredictions
from tabscout.tasks.priors import adjust_to_priors

# A dataclass of numbers and arrays that maps a matrix to a matrix. Each array is annotated with the names of
# its axes, and indices also with the axis that they point into: "clauses < rules". `inputs` is the number of
# columns that the step is given. Loading checks all of that.
MatrixStep = Callable[[Any], Any]


@dataclass(frozen=True, eq=False)
class Predictor:
    """A fitted `ScaledRegressor` as plain arrays. Its `steps` end in one column, of values."""

    steps: tuple[MatrixStep, ...]

    def outputs(self, X: Floats) -> ModelOutputs:
        return PredictedValues(run_steps(self.steps, X)[:, 0])

    @property
    def keeps_rows(self) -> bool:
        """Whether its arrays hold training rows."""
        return any(getattr(step, "keeps_rows", False) for step in self.steps)


@dataclass(frozen=True, eq=False)
class ClassPredictor(Predictor):
    """A fitted `PriorAdjustedClassifier` as plain arrays.

    The `steps` end in the probabilities of the classes `seen`. So do the `weighted_steps`, if there are any.
    """

    weighted_steps: tuple[MatrixStep, ...]
    seen: Annotated[Indices, "seen < classes"]
    shares: Annotated[Floats, "classes"]
    priors: Annotated[Floats, "classes"]

    def outputs(self, X: Floats) -> ModelOutputs:
        weighted = run_steps(self.weighted_steps, X) if self.weighted_steps else None
        return adjust_to_priors(run_steps(self.steps, X), weighted, self.seen, self.shares, self.priors)


def run_steps(steps: Sequence[MatrixStep], X: Floats) -> Floats:
    for step in steps:
        X = step(X)
    return X


@dataclass(frozen=True)
class Combination:
    """The members' weights, by name. A `stacker` takes their outputs as its columns instead."""

    weights: Mapping[str, float]
    stacker: Predictor | None = None

    def outputs(self, members: Mapping[str, ModelOutputs]) -> ModelOutputs:
        ordered, weights = [members[name] for name in self.weights], list(self.weights.values())
        if self.stacker is not None:
            return self.stacker.outputs(side_by_side(ordered))
        return ModelOutputs.merged(ordered, lambda arrays: np.average(arrays, axis=0, weights=weights))

    def predictions(self, members: Mapping[str, FoldPredictions]) -> FoldPredictions:
        combined = self.outputs({name: members[name].outputs for name in self.weights})
        return replace(members[next(iter(self.weights))], outputs=combined)

    def among(self, names: Collection[str]) -> "Combination":
        """The combination of only these members."""
        kept = {name: weight for name, weight in self.weights.items() if name in names}
        return replace(self, weights={name: weight / sum(kept.values()) for name, weight in kept.items()})


def side_by_side(members: Sequence[ModelOutputs]) -> Floats:
    return np.hstack([member.matrix for member in members])
