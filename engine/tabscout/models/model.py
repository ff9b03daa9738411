"""What the catalogue knows of a model."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sklearn.pipeline import Pipeline

from tabscout.evaluation.decider import Decider
from tabscout.evaluation.examples import LabeledData
from tabscout.preparing.encoding import MAX_COLUMNS, MAX_LEVELS, Encoder
from tabscout.preparing.rates import LevelRates

STAND_IN_COLUMNS = 120


@dataclass(frozen=True)
class Model:
    """`make` builds the estimator for the training examples, whose size may decide its settings.

    `stand_in` builds a cheap likeness for landmarking, where the model itself is too slow. Raise `version`
    whenever the model changes, so that older measurements count as stale.
    """

    name: str
    description: str
    make: Callable[[LabeledData], Any]
    stand_in: Callable[[LabeledData], Any] | None = None
    version: str = "1"
    readable: bool = False
    coarse: bool = False  # See `Decider`.
    encoded: bool = True  # False if it takes gaps and category codes as they are.
    most_rows: int | None = None  # Past this, it is trained on a stratified sample.
    most_stand_in_rows: int | None = None

    def fit(
        self, train: LabeledData, seed: int = 0, metric: str | None = None, cheap: bool = False
    ) -> Decider:
        """`train` is in a `Split`'s order. `cheap` fits the stand-in."""
        train = train.take(slice(self.most_rows)).take(slice(self.most_stand_in_rows if cheap else None))
        estimator = (self.stand_in if cheap and self.stand_in else self.make)(train)
        seeds = [name for name in estimator.get_params() if name.rpartition("__")[2] == "random_state"]
        estimator.set_params(**dict.fromkeys(seeds, seed))
        if self.encoded:
            encoder = Encoder(train.features, STAND_IN_COLUMNS if cheap else MAX_COLUMNS)
            many = tuple(
                at
                for at, f in enumerate(train.features)
                if f.kind == "categorical" and len(f.levels) > MAX_LEVELS
            )
            rates = [("rate", LevelRates(many))] if many else []
            estimator = Pipeline([*rates, ("encode", encoder), ("model", estimator)])
        return Decider(estimator, train.target.priors, metric, self.coarse).fit(train.X, train.y)
