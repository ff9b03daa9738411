"""One fitted model as a chain of steps, and several of those as one."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np

from tabscout.stats.arrays import Floats, Indices
from tabscout.tasks.predictions import FoldPredictions
from tabscout.tasks.priors import adjust_to_priors
from tabscout.tasks.probabilities import ClassProbabilities

# A dataclass of numbers and arrays that maps a matrix to a matrix. Each array is annotated with the names of
# its axes, and indices also with the axis that they point into: "clauses < rules". `inputs` is the number of
# columns that the step is given. Loading checks all of that.
MatrixStep = Callable[[Any], Any]


@dataclass(frozen=True, eq=False)
class Predictor:
    """A fitted `PriorAdjustedClassifier` as plain arrays.

    The `steps` end in the probabilities of the classes `seen`. So do the `weighted_steps`, if there are any.
    """

    steps: tuple[MatrixStep, ...]
    weighted_steps: tuple[MatrixStep, ...]
    seen: Annotated[Indices, "seen < classes"]
    shares: Annotated[Floats, "classes"]
    priors: Annotated[Floats, "classes"]

    def probabilities(self, X: Floats) -> ClassProbabilities:
        weighted = run_steps(self.weighted_steps, X) if self.weighted_steps else None
        return adjust_to_priors(run_steps(self.steps, X), weighted, self.seen, self.shares, self.priors)

    @property
    def keeps_rows(self) -> bool:
        """Whether its arrays hold training rows."""
        return any(getattr(step, "keeps_rows", False) for step in self.steps)


def run_steps(steps: Sequence[MatrixStep], X: Floats) -> Floats:
    for step in steps:
        X = step(X)
    return X


@dataclass(frozen=True)
class Combination:
    """The members' weights, by name. A `stacker` takes their probabilities as its columns instead."""

    weights: Mapping[str, float]
    stacker: Predictor | None = None

    def probabilities(self, members: Mapping[str, ClassProbabilities]) -> ClassProbabilities:
        ordered, weights = [members[name] for name in self.weights], list(self.weights.values())
        if self.stacker is not None:
            return self.stacker.probabilities(side_by_side(ordered))
        return ClassProbabilities(
            np.average([member.natural for member in ordered], axis=0, weights=weights),
            np.average([member.balanced for member in ordered], axis=0, weights=weights),
        )

    def predictions(self, members: Mapping[str, FoldPredictions]) -> FoldPredictions:
        combined = self.probabilities({name: members[name].probabilities for name in self.weights})
        return replace(members[next(iter(self.weights))], probabilities=combined)

    def among(self, names: Collection[str]) -> "Combination":
        """The combination of only these members."""
        kept = {name: weight for name, weight in self.weights.items() if name in names}
        return replace(self, weights={name: weight / sum(kept.values()) for name, weight in kept.items()})


def side_by_side(members: Sequence[ClassProbabilities]) -> Floats:
    return np.hstack([member.natural for member in members])
