"""The parts of a model as training leaves them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from tabscout.core.plain import to_plain
from tabscout.models.fitted_model import FittedModel, made_up_rows
from tabscout.models.predictors.exporting import to_predictor
from tabscout.models.predictors.predictor import Combination
from tabscout.preparing.fitted import FittedRecipe
from tabscout.preparing.layout import FeatureLayout
from tabscout.reading.schema import Schema
from tabscout.tasks.decider import Decider
from tabscout.tasks.labeled_data import Floats


@dataclass(frozen=True)
class Trained:
    """The fields of `FittedModel`, with members that are still scikit-learn's."""

    schema: Schema
    classes: tuple[str, ...]
    metric: str
    layout: FeatureLayout
    recipe: FittedRecipe | None
    members: Mapping[str, Decider]
    combination: Combination
    origin: Mapping[str, Any]

    def as_arrays(self, X: Floats) -> FittedModel:
        prepared = X if self.recipe is None else self.recipe.transform(X)
        members = {name: to_predictor(member, prepared) for name, member in self.members.items()}
        changes = {"members": members, "origin": to_plain(self.origin)}
        return FittedModel(**vars(self) | changes, probe=made_up_rows(X, self.layout.features))
