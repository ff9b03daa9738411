"""Other settings of the catalogue's models, which `train` tries where they helped on similar tables."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier, BaggingRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import QuantileTransformer
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from tabscout.models.catalogue import CATALOGUE, CLASSIFICATION
from tabscout.models.model import Model
from tabscout.tasks.labeled_data import LabeledData


def _variant(parent: str, label: str, description: str, change: Callable[[Any, LabeledData], Any]) -> Model:
    model = CATALOGUE[parent]
    return replace(
        model,
        name=f"{parent}/{label}",
        description=description,
        make=lambda train: change(model.make(train), train),
        landmarker=None,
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
        _set("logistic", "shrunk", C=0.05),
        _set("logistic", "free", C=1000),
        _variant("logistic", "ranks", "on each column's ranks", _on_ranks),
        _variant("lda", "quadratic", "a covariance for each class", _quadratic),
        _set("knn", "manhattan", n_neighbors=3, p=1),
        _set("neural_net", "deep", hidden_layer_sizes=(96, 48), alpha=0.01),
        _set("extra_trees", "greedy", max_features=0.8),
        _set("random_forest", "smooth", max_features=0.4, min_samples_leaf=4),
        _set("gradient_boosting", "shallow", estimator__max_depth=2),
        _variant("gradient_boosting", "long", "twice the rounds, 63 leaves, half the columns", _longer),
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
