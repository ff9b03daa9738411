"""The built-in models. Settings follow the table's size, so that none needs tuning or runs for long."""

from typing import Any

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from tabscout.models.model import Model
from tabscout.rules.learner import RuleClassifier
from tabscout.tasks.labeled_data import LabeledData

THESIS_MODELS = ("tree", "naive_bayes", "neural_net", "rules", "knn")


def _tree(train: LabeledData) -> Any:
    # A split must save more bits than it takes to state, which does the work of C4.5's pruning.
    bits = min(6.0, len(train) / 25)
    return DecisionTreeClassifier(
        criterion="entropy", min_samples_leaf=2, min_impurity_decrease=bits / len(train)
    )


def _neighbours(train: LabeledData) -> Any:
    per_class = len(train) // len(train.classes)
    k = min(len(train), int(np.clip(np.sqrt(per_class), 3, 15)))
    return KNeighborsClassifier(k, weights="distance", algorithm="brute")


def _network(train: LabeledData, steps: int = 2000, rate: float = 0.003) -> Any:
    batch = min(len(train), 200)
    epochs = int(np.clip(steps * batch / len(train), 12, steps // 10))
    return MLPClassifier((64,), alpha=0.05, batch_size=batch, learning_rate_init=rate, max_iter=epochs)


def _boosting(train: LabeledData, rounds: int = 100, max_trees: int = 600, bins: int = 255) -> Any:
    # Each round grows a tree for every class, so many classes get fewer and longer steps.
    rounds = int(np.clip(max_trees // len(train.classes), rounds // 5, rounds))
    return HistGradientBoostingClassifier(
        max_iter=rounds,
        learning_rate=min(0.5, 1 / np.sqrt(rounds)),
        min_samples_leaf=int(np.clip(len(train) / len(train.classes) / 8, 2, 20)),
        l2_regularization=1.0,
        early_stopping=False,
        max_bins=int(np.clip(len(train), 2, bins)),  # Bins beyond the rows stay empty, and cost time.
    )


def _forest(kind: Any, trees: int) -> Any:
    def make(train: LabeledData) -> Any:
        # Each node holds a share for every class, so leaves grow with both to bound the forest's memory.
        cells = len(train) * max(30, len(train.classes))
        return kind(trees, min_samples_leaf=1 + cells // 750_000)

    return make


CATALOGUE = {
    model.name: model
    for model in (
        Model("tree", "Decision tree, split by entropy", _tree, readable=True, coarse=True),
        Model("naive_bayes", "Gaussian naive Bayes", lambda _: GaussianNB(var_smoothing=0.02)),
        Model(
            "neural_net",
            "Perceptron with one hidden layer",
            _network,
            lambda train: _network(train, steps=200, rate=0.015),
        ),
        Model(
            "rules",
            "Ordered rules, by sequential covering",
            lambda train: RuleClassifier(train.features),
            lambda train: RuleClassifier(train.features, passes=0),
            version="4",
            readable=True,
            coarse=True,
            encoded=False,
            max_landmarker_rows=2500,
        ),
        Model("knn", "Nearest neighbours", _neighbours, max_rows=100_000),
        Model(
            "logistic",
            "Logistic regression",
            lambda _: LogisticRegression(max_iter=200),
            lambda _: LogisticRegression(max_iter=30, tol=1e-3),
            readable=True,
        ),
        Model(
            "lda",
            "Linear discriminant analysis",
            lambda _: LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.02),
            readable=True,
        ),
        Model(
            "svm",
            "Support vector machine, radial kernel",
            lambda _: SVC(C=2),
            coarse=True,
            max_rows=4000,
            max_landmarker_rows=1500,
        ),
        Model(
            "random_forest",
            "Random forest",
            _forest(RandomForestClassifier, 100),
            _forest(RandomForestClassifier, 20),
        ),
        Model(
            "extra_trees",
            "Extremely randomized trees",
            _forest(ExtraTreesClassifier, 100),
            _forest(ExtraTreesClassifier, 20),
        ),
        Model(
            "gradient_boosting",
            "Histogram gradient boosting",
            _boosting,
            lambda train: _boosting(train, rounds=20, max_trees=80, bins=63),
        ),
    )
}
