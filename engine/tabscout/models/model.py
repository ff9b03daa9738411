"""What the catalogue knows of a model."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sklearn.pipeline import Pipeline

from tabscout.preparing.encoding import MAX_COLUMNS, MAX_LEVELS, Encoder
from tabscout.preparing.target_encoding import CrossFittedTargetEncoder
from tabscout.tasks.labeled_data import Feature, LabeledData
from tabscout.tasks.prior_adjusted import PriorAdjustedClassifier

LANDMARKER_COLUMNS = 120


@dataclass(frozen=True)
class Model:
    """An entry of the catalogue.

    `make` builds the estimator for the training data, whose size may decide its settings. `landmarker`
    builds a cheap likeness for landmarking, where the model itself is too slow. Raise `version` whenever the
    model changes, so that older measurements count as stale.
    """

    name: str
    description: str
    make: Callable[[LabeledData], Any]
    landmarker: Callable[[LabeledData], Any] | None = None
    version: str = "1"
    readable: bool = False
    coarse: bool = False  # See `PriorAdjustedClassifier`.
    encoded: bool = True  # False if it takes missing values and category codes as they are.
    max_rows: int | None = None  # Past this, it is trained on a stratified sample.
    max_landmarker_rows: int | None = None

    def fit(
        self, train: LabeledData, seed: int = 0, metric: str | None = None, cheap: bool = False
    ) -> PriorAdjustedClassifier:
        """Fits the model, or if `cheap` its landmarker. `train` is in a `Split`'s order."""
        train = train.take(slice(self.max_rows)).take(slice(self.max_landmarker_rows if cheap else None))
        estimator = self.estimator(train, seed, cheap)
        if self.encoded:
            estimator = with_encoders(estimator, train.features, LANDMARKER_COLUMNS if cheap else MAX_COLUMNS)
        return PriorAdjustedClassifier(estimator, train.target.priors, metric, self.coarse).fit(
            train.X, train.y
        )

    def estimator(self, train: LabeledData, seed: int, cheap: bool = False) -> Any:
        """Not yet fitted, and without encoders."""
        estimator = (self.landmarker if cheap and self.landmarker else self.make)(train)
        seeds = [name for name in estimator.get_params() if name.rpartition("__")[2] == "random_state"]
        return estimator.set_params(**dict.fromkeys(seeds, seed))


def with_encoders(estimator: Any, features: tuple[Feature, ...], max_columns: int = MAX_COLUMNS) -> Pipeline:
    """The estimator behind the steps that turn missing values and category codes into plain numbers."""
    many = tuple(
        at for at, f in enumerate(features) if f.kind == "categorical" and len(f.levels) > MAX_LEVELS
    )
    target_encoding = [("target", CrossFittedTargetEncoder(many))] if many else []
    return Pipeline([*target_encoding, ("encode", Encoder(features, max_columns)), ("model", estimator)])
