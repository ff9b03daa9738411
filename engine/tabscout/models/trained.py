"""A trained model: all that lies between a file's typed rows and their probabilities."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from tabscout.evaluation.decider import Decider
from tabscout.evaluation.examples import Floats
from tabscout.evaluation.probabilities import ClassProbabilities
from tabscout.models.combining import Combination
from tabscout.preparing.fitted import FittedRecipe
from tabscout.preparing.layout import FeatureLayout
from tabscout.reading.parsing import Parsing


@dataclass(frozen=True)
class Trained:
    """`parsings` cover the features' columns and the class. `file_names` says what renamed ones were called.

    `origin` is plain data on how it was trained, which is enough to train it again.
    """

    target: str
    classes: tuple[str, ...]
    metric: str
    parsings: Mapping[str, Parsing]
    file_names: Mapping[str, str]
    layout: FeatureLayout
    recipe: FittedRecipe | None
    members: Mapping[str, Decider]
    combination: Combination
    origin: Mapping[str, Any]

    def beliefs(self, X: Floats) -> ClassProbabilities:
        """`X` is a matrix of the layout."""
        prepared = X if self.recipe is None else self.recipe.transform(X)
        return self.combination.beliefs({name: fit.beliefs(prepared) for name, fit in self.members.items()})
