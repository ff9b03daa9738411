"""The meta-learners on offer."""

from collections.abc import Iterable

from tabscout.advising.baselines import (
    AverageLearner,
    BestLandmarkerLearner,
    BestModelClassifier,
    NearestDatasetsLearner,
)
from tabscout.advising.forest import RegretForest
from tabscout.advising.meta_learner import MetaLearner
from tabscout.advising.thesis_tree import ThesisTree
from tabscout.models.model import Model

DEFAULT_LEARNER = RegretForest.name


def meta_learners(models: Iterable[Model]) -> dict[str, MetaLearner]:
    fixed = (
        RegretForest(),
        ThesisTree(),
        NearestDatasetsLearner(),
        AverageLearner("rank"),
        AverageLearner("regret"),
        BestLandmarkerLearner(),
    )
    classifiers = (BestModelClassifier(model) for model in models if "classification" in model.tasks)
    return {learner.name: learner for learner in (*fixed, *classifiers)}
