"""The score of very simple learners, and of landmarkers relative to each other."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from tabscout.core.fit_call import FitCall, FitFailure
from tabscout.core.progress import ProgressStep
from tabscout.metafeatures.family import MetaFeatureFamily
from tabscout.metafeatures.feature import MetaFeature, MetaFeatureInputs, Undefined
from tabscout.metafeatures.model_landmarkers import VERSION, landmark_splits, landmarker_predictions
from tabscout.metafeatures.sample import MAX_ENCODED, narrowed
from tabscout.models.model import Model
from tabscout.preparing.encoding import Encoder
from tabscout.stats.arrays import Floats
from tabscout.stats.variance import between_class_share
from tabscout.tasks.cross_validation import FittedEstimator, cross_validate, fit_timeout
from tabscout.tasks.folds import Split
from tabscout.tasks.labeled_data import LabeledData
from tabscout.tasks.metrics import TASKS
from tabscout.tasks.prior_adjusted import PriorAdjustedClassifier
from tabscout.tasks.scaled_regressor import ScaledRegressor

LANDMARKING = MetaFeatureFamily("landmarking")

RANKING_DEPTH = 6
EFFORT, MAX_TRAINED, MAX_SPLITS = 3500, 2000, 5
FOLDS = f"1.{VERSION}"  # These measures go stale with the landmarkers' folds.
SCORES = {"classification": "accuracy", "regression": "r2"}

# A name, what the gain is due to, the model that has it, and one that has not.
GAINS = (
    ("ensemble_gain", "many trees", "random_forest", "tree"),
    ("boosting_gain", "boosting", "gradient_boosting", "random_forest"),
    ("threshold_gain", "thresholds", "tree", "logistic"),
    ("kernel_gain", "a curved boundary", "svm", "logistic"),
    ("locality_gain", "nearness", "knn", "logistic"),
    ("covariance_gain", "covariances", "lda", "naive_bayes"),
    ("curve_gain", "smooth curves", "kernel_ridge", "linear"),
    ("step_gain", "steps", "gradient_boosting", "linear"),
)


@dataclass(frozen=True)
class EncodedFold:
    """An encoded split, with each column's importance in a shallow tree of its training rows."""

    split: Split
    importances: Floats


def _recoded(split: Split, recode: Callable[[Floats], Any]) -> Split:
    return Split(*(side.with_matrix(recode(side.X)) for side in (split.train, split.test)))


def _folds(table: MetaFeatureInputs) -> list[EncodedFold]:
    def fold(whole: Split) -> EncodedFold:
        train, test = narrowed(whole.train, table.seed), narrowed(whole.test, table.seed)
        encoder = Encoder(train.features, MAX_ENCODED).fit(train.X, train.y)
        split = _recoded(Split(train, test), lambda X: np.nan_to_num(encoder.transform(X)))
        tree = _tree(table, RANKING_DEPTH)
        # The tree leaves many columns unused. Among those, the difference of the class means decides.
        tie_breaks = 1e-9 * between_class_share(split.train.X, train.strata)
        return EncodedFold(split, tree.fit(split.train.X, train.y).feature_importances_ + tie_breaks)

    return [fold(split) for split in landmark_splits(table, EFFORT, MAX_TRAINED)[:MAX_SPLITS]]


def _score(table: MetaFeatureInputs, learner: Any, pick: Callable[[Floats], Any] | None = None) -> float:
    """The cross-validated accuracy or R². `pick` chooses the one column that is seen, by importance."""

    def seen(fold: EncodedFold) -> Split:
        return _recoded(fold.split, lambda X: X[:, [pick(fold.importances)]] if pick else X)

    splits = [seen(fold) for fold in table.shared(_folds)]
    call = FitCall(partial(_cross_validate, learner, splits), fit_timeout(splits[0].train, len(splits)))
    result = table.runner.run_one(call, lambda: table.progress(ProgressStep("Trying simple learners")))
    if isinstance(result, FitFailure):
        raise Undefined(f"the learner failed: {result}")
    return result


def _cross_validate(learner: Any, splits: list[Split]) -> float:
    def fit(train: LabeledData) -> FittedEstimator:
        if not train.classes:
            return ScaledRegressor(learner).fit(train.X, train.y)
        return PriorAdjustedClassifier(learner, train.class_target.priors, "accuracy").fit(train.X, train.y)

    return cross_validate(fit, splits).score(SCORES[splits[0].train.target.task])


def _tree(table: MetaFeatureInputs, depth: int = 1) -> Any:
    kind = DecisionTreeClassifier if table.data.classes else DecisionTreeRegressor
    return kind(max_depth=depth, random_state=table.seed)


def _nearest_neighbour(table: MetaFeatureInputs, algorithm: str) -> Any:
    kind = KNeighborsClassifier if table.data.classes else KNeighborsRegressor
    return kind(1, algorithm=algorithm)


@LANDMARKING.measure("Accuracy or R² of the best single split", version=FOLDS)
def best_node(table: MetaFeatureInputs) -> float:
    return _score(table, _tree(table))


@LANDMARKING.measure("Accuracy or R² of one split on a random attribute", version=FOLDS)
def random_node(table: MetaFeatureInputs) -> float:
    lot = np.random.default_rng(table.seed).random()
    return _score(table, _tree(table), lambda importances: int(lot * len(importances)))


@LANDMARKING.measure("Accuracy or R² of one split on the least important attribute", version=FOLDS)
def worst_node(table: MetaFeatureInputs) -> float:
    return _score(table, _tree(table), np.argmin)


@LANDMARKING.measure("Accuracy or R² of the nearest neighbour", version=FOLDS)
def one_nn(table: MetaFeatureInputs) -> float:
    return _score(table, _nearest_neighbour(table, "brute"))


@LANDMARKING.measure("Accuracy or R² of the nearest neighbour on the top attribute", version=FOLDS)
def elite_nn(table: MetaFeatureInputs) -> float:
    return _score(table, _nearest_neighbour(table, "kd_tree"), np.argmax)


def _gain(having: Model, lacking: Model, table: MetaFeatureInputs) -> float:
    metric = SCORES[table.target.task]

    def score(model: Model) -> float:
        known = table.known.get(f"{model.name}_{metric}")
        return landmarker_predictions(table, model).score(metric) if known is None else known

    return score(having) - score(lacking)


def relative_features(models: Sequence[Model]) -> list[MetaFeature]:
    """The gains for which both landmarkers are among the `models`."""
    by_name = {model.name: model for model in models}
    features = []
    for name, cause, *pair in GAINS:
        if all(model in by_name for model in pair):
            having, lacking = (by_name[model] for model in pair)
            gain = MetaFeature(
                name,
                LANDMARKING.name,
                f"Score due to {cause}: {having.name} less {lacking.name}",
                partial(_gain, having, lacking),
                version=f"{FOLDS}.{having.version}.{lacking.version}",
                tasks=[task for task in TASKS if task in having.tasks and task in lacking.tasks],
            )
            features.append(gain)
    return features
