"""Additive boosting: steps in each column, and no interaction. It is a control, and is never advised."""

from typing import Any, Self

from numpy.typing import NDArray

from tabscout.models.boosting import LightGBM
from tabscout.models.catalogue import native_categories
from tabscout.models.model import Model
from tabscout.stats.arrays import Floats
from tabscout.tasks.labeled_data import LabeledData

# Each round grows a tree for every class, so many classes would be too slow for a quick trial.
MAX_ROUNDS, MAX_CLASSES = 120, 5


class AdditiveBoosting(LightGBM):
    """Boosted trees, each of which splits on one column only."""

    def fit(self, X: Floats, y: NDArray[Any]) -> Self:
        self.settings = {**self.settings, "interaction_constraints": [[at] for at in range(X.shape[1])]}
        return super().fit(X, y)


def _additive(train: LabeledData) -> AdditiveBoosting:
    settings = {"learning_rate": 0.3, "num_leaves": 5, "min_data_in_leaf": 5, "lambda_l2": 1, "max_bin": 63}
    return AdditiveBoosting(settings, native_categories(train), MAX_ROUNDS)


ADDITIVE_BOOSTING = Model("additive_boosting", "Additive boosting", _additive, inputs="native")
