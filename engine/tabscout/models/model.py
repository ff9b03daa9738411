"""What the catalogue knows of a model."""

from collections.abc import Callable, Container
from dataclasses import dataclass
from typing import Any, Literal

from sklearn.pipeline import Pipeline

from tabscout.preparing.encoding import MAX_COLUMNS, MAX_LEVELS, Encoder
from tabscout.preparing.target_encoding import CrossFittedTargetEncoder
from tabscout.preparing.winsorizing import Winsorizer
from tabscout.tasks.labeled_data import Feature, LabeledData
from tabscout.tasks.metrics import TASKS
from tabscout.tasks.prior_adjusted import PriorAdjustedClassifier
from tabscout.tasks.scaled_regressor import ScaledRegressor
from tabscout.tasks.target import QuantityTarget, Target

LANDMARKER_COLUMNS = 120

# Plain numbers; or category codes and missing values, with target encoding or without anything added.
Inputs = Literal["encoded", "native", "raw"]
FittedWrapper = PriorAdjustedClassifier | ScaledRegressor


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
    tasks: Container[str] = TASKS
    readable: bool = False
    coarse: bool = False  # See `PriorAdjustedClassifier`.
    log: bool = False  # See `ScaledRegressor`.
    keeps_rows: bool = False
    inputs: Inputs = "encoded"
    max_rows: int | None = None  # Past this, it is trained on a stratified sample.
    max_landmarker_rows: int | None = None

    @property
    def parent(self) -> str:
        """The name of the catalogue's model that this is, or is a variant of."""
        return self.name.partition("/")[0]

    def suits(self, target: Target) -> bool:
        is_skewed = isinstance(target, QuantityTarget) and target.is_skewed
        return target.task in self.tasks and (is_skewed or not self.log)

    def fit(
        self,
        train: LabeledData,
        seed: int = 0,
        metric: str | None = None,
        cheap: bool = False,
        rounds: int = 0,
    ) -> FittedWrapper:
        """Fits the model, or if `cheap` its landmarker. `train` is in a `Split`'s order.

        A model that stops early is spared that if its `rounds` are known.
        """
        train = train.take(slice(self.max_rows)).take(slice(self.max_landmarker_rows if cheap else None))
        estimator = self.estimator(train, seed, cheap)
        if rounds:
            estimator.set_params(rounds=rounds)
        if self.inputs != "raw":
            max_columns = LANDMARKER_COLUMNS if cheap else MAX_COLUMNS
            estimator = with_encoders(estimator, train.features, self.inputs, train.target.task, max_columns)
        if not train.classes:
            return ScaledRegressor(estimator, self.log).fit(train.X, train.y)
        priors = train.class_target.priors
        return PriorAdjustedClassifier(estimator, priors, metric, self.coarse).fit(train.X, train.y)

    def estimator(self, train: LabeledData, seed: int, cheap: bool = False) -> Any:
        """Not yet fitted, and without encoders."""
        estimator = (self.landmarker if cheap and self.landmarker else self.make)(train)
        seeds = [name for name in estimator.get_params() if name.rpartition("__")[2] == "random_state"]
        return estimator.set_params(**dict.fromkeys(seeds, seed))


def with_encoders(
    estimator: Any,
    features: tuple[Feature, ...],
    inputs: Inputs = "encoded",
    task: str = "classification",
    max_columns: int = MAX_COLUMNS,
) -> Pipeline:
    """The estimator behind the steps that give it the `inputs` that it takes."""
    steps: list[tuple[str, Any]] = []
    categorical = category_columns(features)
    if inputs == "encoded" and task == "regression":
        steps.append(("winsorize", Winsorizer(categorical)))
    if many := tuple(at for at in categorical if len(features[at].levels) > MAX_LEVELS):
        steps.append(("target", CrossFittedTargetEncoder(many)))
    if inputs == "encoded":
        steps.append(("encode", Encoder(features, max_columns)))
    return Pipeline([*steps, ("model", estimator)])


def category_columns(features: tuple[Feature, ...]) -> tuple[int, ...]:
    return tuple(at for at, feature in enumerate(features) if feature.kind == "categorical")
