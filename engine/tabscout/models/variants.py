"""Other settings of the catalogue's models, which `train` tries where they helped on similar tables."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier, BaggingRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import QuantileTransformer
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from tabscout.models.catalogue import CATALOGUE, CLASSIFICATION, REGRESSION, kernel_ridge
from tabscout.models.model import Model
from tabscout.preparing.basis_functions import LinearSplines, Squasher
from tabscout.tasks.labeled_data import LabeledData


def _variant(
    parent: str, label: str, description: str, change: Callable[[Any, LabeledData], Any], **fields: Any
) -> Model:
    model = CATALOGUE[parent]
    return replace(
        model,
        name=f"{parent}/{label}",
        description=description,
        make=lambda train: change(model.make(train), train),
        landmarker=None,
        **fields,
    )


def _set(parent: str, label: str, **settings: Any) -> Model:
    description = ", ".join(f"{name}={value}" for name, value in settings.items())
    return _variant(parent, label, description, lambda estimator, _: estimator.set_params(**settings))


def _kernel(label: str, cost: float, reach: float) -> Model:
    """The columns are standardized, so the usual gamma is one over their number."""
    return _variant(
        "svm",
        label,
        f"C={cost:g}, gamma={reach:g}/columns",
        lambda svm, train: svm.set_params(C=cost, gamma=reach / len(train.features), max_iter=100_000),
    )


def _least_squares(label: str, description: str, reach: float, learns_metric: bool) -> Model:
    def make(svm: Any, train: LabeledData) -> Any:
        return kernel_ridge(train, reach, learns_metric)

    return _variant("svm", label, description, make, coarse=False, keeps_rows=False, max_rows=None)


def _booster(label: str, description: str, **settings: Any) -> Model:
    def change(booster: Any, train: LabeledData) -> Any:
        return booster.set_params(settings={**booster.settings, **settings})

    return _variant("lightgbm", label, description, change)


def _on_log_scale(parent: str) -> Model:
    description = "on the logarithm of the target"
    return _variant(parent, "log", description, lambda estimator, _: estimator, log=True, tasks=REGRESSION)


def _small_network(network: Any, train: LabeledData) -> Any:
    penalty = 2 if train.classes else 5
    network.set_params(hidden_layer_sizes=(32,), alpha=penalty, solver="lbfgs", max_iter=60)
    return make_pipeline(Squasher(), network)


def _additive(logistic: Any, train: LabeledData) -> Any:
    return make_pipeline(LinearSplines(), logistic.set_params(C=0.2, max_iter=60))


def _greedy(forest: Any, train: LabeledData) -> Any:
    return forest.set_params(n_estimators=60, max_features=0.8, min_samples_leaf=1 + len(train) // 12_500)


def _on_ranks(estimator: Any, train: LabeledData) -> Any:
    ranks = QuantileTransformer(n_quantiles=min(100, len(train)), output_distribution="uniform")
    return make_pipeline(ranks, estimator)


def _longer(boosting: Any, train: LabeledData) -> Any:
    boosting.estimator.set_params(
        max_iter=2 * boosting.estimator.max_iter, max_leaf_nodes=63, max_features=0.5
    )
    return boosting


def _quadratic(lda: Any, train: LabeledData) -> Any:
    return QuadraticDiscriminantAnalysis(solver="eigen", shrinkage=0.05, tol=0)


VARIANTS = {
    model.name: model
    for model in (
        _kernel("tight", 30, 1),
        _kernel("local", 5, 5),
        _kernel("broad", 30, 0.1),
        _least_squares("least_squares", "least-squares SVM, on cluster centres", 0.25, learns_metric=False),
        _least_squares("learned_metric", "least-squares SVM with a learned metric", 0.15, learns_metric=True),
        _variant("kernel_ridge", "local", "a narrow kernel", lambda _, train: kernel_ridge(train, 0.8)),
        _variant("logistic", "additive", "on linear splines", _additive),
        _set("logistic", "shrunk", C=0.05),
        _set("logistic", "free", C=1000),
        _variant("logistic", "ranks", "on each column's ranks", _on_ranks),
        _variant("lda", "quadratic", "a covariance for each class", _quadratic),
        _set("knn", "manhattan", n_neighbors=3, p=1),
        _set("neural_net", "deep", hidden_layer_sizes=(96, 48), alpha=0.01),
        _variant("neural_net", "small", "32 units, fitted by L-BFGS", _small_network),
        _variant("extra_trees", "greedy", "most columns for each split", _greedy),
        _set("random_forest", "smooth", n_estimators=50, max_features=0.4, min_samples_leaf=4),
        _variant(
            "gradient_boosting",
            "shallow",
            "trees of depth 2",
            lambda boosting, _: boosting.set_params(estimator__max_depth=2),
        ),
        _variant("gradient_boosting", "long", "twice the rounds, 63 leaves, half the columns", _longer),
        _booster("shallow", "trees of 6 leaves", num_leaves=6, lambda_l2=3, learning_rate=0.12),
        _booster(
            "random", "random thresholds", extra_trees=True, num_leaves=24, lambda_l2=2, learning_rate=0.12
        ),
        _booster("deep", "trees of 100 leaves", num_leaves=100, min_data_in_leaf=3, lambda_l2=1),
        *map(_on_log_scale, ("linear", "additive", "kernel_ridge", "extra_trees", "lightgbm")),
    )
}

# Combinations that build their own members. They are trained only when asked for by name.
ENSEMBLES = {
    model.name: model
    for model in (
        Model(
            "bagging",
            "50 trees, each on a bootstrap sample",
            lambda train: (
                BaggingClassifier(DecisionTreeClassifier(min_samples_leaf=1 + len(train) // 25_000), 50)
                if train.classes
                else BaggingRegressor(DecisionTreeRegressor(min_samples_leaf=2 + len(train) // 12_500), 50)
            ),
        ),
        Model(
            "adaboost",
            "100 small trees, each on the mistakes of those before",
            lambda train: AdaBoostClassifier(
                DecisionTreeClassifier(max_depth=1 + len(train.classes).bit_length()), n_estimators=100
            ),
            tasks=CLASSIFICATION,
            coarse=True,
        ),
    )
}
