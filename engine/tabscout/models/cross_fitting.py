"""A steadier score for a trained model, where the held-out rows hold too few independent ones."""

from collections.abc import Callable, Mapping

import numpy as np

from tabscout.models.combining import Combination, best_combination
from tabscout.models.fit_cache import FitCache
from tabscout.models.search import FINALISTS
from tabscout.tasks.measured_score import MeasuredScore
from tabscout.tasks.predictions import FoldPredictions

# A score is shaky with a larger standard error than this, or with too few groups to estimate that.
MAX_STANDARD_ERROR, MIN_GROUPS = 0.02, 30

Combine = Callable[[Mapping[str, FoldPredictions]], Combination]
# Gives the second predictions the decision rule that is learned from the first.
Decide = Callable[[FoldPredictions, FoldPredictions], FoldPredictions]


def is_shaky(held: MeasuredScore) -> bool:
    groups = held.predictions.groups
    has_few_groups = groups is not None and len(np.unique(groups)) < MIN_GROUPS
    return has_few_groups or held.standard_error > MAX_STANDARD_ERROR * held.scale


def cross_fitted(
    cache: FitCache, weights: Mapping[str, float], combine: Combine | None, decide: Decide
) -> list[FoldPredictions]:
    """Each fold's predictions by what the other folds would choose. No model is fitted for it.

    That is the members with fixed `weights`, or else the finalists as `combine` joins them, or else the best
    blend. It is nested cross-validation, but for the race having picked the candidates on all folds.
    """
    names = [name for name in cache.models if cache.is_complete(name) and name not in cache.failures]
    if not names or not weights.keys() <= set(names):
        return []

    def choose(candidates: Mapping[str, FoldPredictions]) -> Combination:
        if weights:
            return Combination(weights)
        if combine is None:
            return best_combination(candidates, cache.metric, lambda members: "rules" not in members)
        ranked = sorted(candidates, key=lambda name: -MeasuredScore(candidates[name], cache.metric).merit)
        return combine({name: candidates[name] for name in ranked[:FINALISTS]})

    by_fold = {name: cache.fold_predictions(name) for name in names}
    folds = min(map(len, by_fold.values()))
    if folds < 2:
        return []
    predictions = []
    for fold in range(folds):
        others = {name: [*own[:fold], *own[fold + 1 : folds]] for name, own in by_fold.items()}
        pooled = {name: FoldPredictions.pooled(own) for name, own in others.items()}
        combination = choose(pooled)
        scored = combination.predictions({name: own[fold] for name, own in by_fold.items()})
        predictions.append(decide(combination.predictions(pooled), scored))
    return predictions
