"""The meta-learners on offer."""

from collections.abc import Iterable

from tabscout.advising.forest import RegretForest
from tabscout.advising.learner import MetaLearner
from tabscout.advising.simple import Average, BestLandmarker, Nearest, OverWinners
from tabscout.advising.thesis_tree import ThesisTree
from tabscout.models.model import Model

DEFAULT_LEARNER = RegretForest.name


def meta_learners(models: Iterable[Model]) -> dict[str, MetaLearner]:
    fixed = RegretForest(), ThesisTree(), Nearest(), Average("rank"), Average("regret"), BestLandmarker()
    return {learner.name: learner for learner in (*fixed, *map(OverWinners, models))}
