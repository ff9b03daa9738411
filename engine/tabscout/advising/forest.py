"""The regret forest: extra trees with one row for each pair of dataset and model."""

from collections.abc import Sequence

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor

from tabscout.advising.landmarker_regression import fit_projection, project
from tabscout.advising.meta_learner import Arrays, MeritForecast, MetaLearner, traits
from tabscout.advising.meta_table import MetaTable, completed, filled, known_mean, row_max, squashed
from tabscout.advising.tree_arrays import flatten, leaves
from tabscout.core.jobs import job_count
from tabscout.metafeatures.model_landmarkers import STEADY_ERRORS
from tabscout.stats.arrays import Floats
from tabscout.tasks.metrics import METRICS

TREES, ROUGH_TREES = 100, 20


class RegretForest(MetaLearner):
    """The default meta-learner: it predicts each model's regret on a dataset."""

    name = "forest"
    description = "Extra trees that predict each model's regret from its quick trial and the table's traits"

    def __init__(self, trees: int = TREES) -> None:
        self.trees = trees

    def rough(self) -> "RegretForest":
        return RegretForest(ROUGH_TREES)

    def inputs(self, models: Sequence[str], metric: str) -> list[str]:
        suffixes = metric, STEADY_ERRORS[METRICS[metric].task], "seconds"
        return ["landmark_rows", *(f"{model}_{suffix}" for model in models for suffix in suffixes)]

    def train(self, table: MetaTable) -> Arrays:
        projection = fit_projection(table)
        X = _pairs(table, project(projection, table))
        fills = filled(known_mean(X, axis=0), 0)
        typical = filled(known_mean(table.steady_scores.reshape(-1, 1), axis=0), np.nan)
        landmarks = table.landmark_scores
        guessed = filled(table.regrets, row_max(landmarks) - landmarks)
        centre = known_mean(completed(np.sqrt(guessed)), axis=1)
        gain = filled(table.steady_scores - _anchor(table, typical), 0)
        targets = np.column_stack([(np.sqrt(table.regrets) - centre).ravel(), gain.ravel()])
        known = np.isfinite(targets[:, 0])
        forest = ExtraTreesRegressor(
            self.trees, min_samples_leaf=7, max_features=0.7, random_state=0, n_jobs=job_count()
        )
        weights = np.repeat(table.weights, len(table.models))
        forest.fit(filled(X, fills)[known], targets[known], weights[known])
        return {**flatten(forest.estimators_), "fills": fills, "typical": typical, "projection": projection}

    def forecast(self, learned: Arrays, asked: MetaTable) -> MeritForecast:
        X = filled(_pairs(asked, project(learned["projection"], asked)), learned["fills"])
        predicted = learned["value"][leaves(learned, X)].mean(axis=0, dtype=float)
        root_regret, gain = predicted.T.reshape(2, len(asked), -1)
        return MeritForecast(-root_regret, _anchor(asked, learned["typical"]) + gain)


def _anchor(table: MetaTable, typical: Floats) -> Floats:
    """The score that gains are measured from: the model's own landmarker's, or failing that a typical one."""
    landmarks = table.landmark_scores
    return filled(filled(landmarks, known_mean(landmarks, axis=1)), typical)


def _pairs(table: MetaTable, projected: Floats) -> Floats:
    """The forest's inputs: the model, how its trial stands among the others, and the table's traits."""
    count = len(table.models)
    inputs = [flag[None, :] for flag in np.eye(count)]
    for values in (table.landmark_scores, table.landmark_merits, projected):
        inputs += [-np.sqrt(row_max(values) - values), values - known_mean(values, axis=1)]
    inputs.append(row_max(table.landmark_scores))
    inputs.append(np.log(table.columns(["n_rows"]) / table.columns(["landmark_rows"])))
    inputs += [squashed(table.columns([name])) for name in traits(table)]
    return np.stack([np.broadcast_to(values, (len(table), count)).ravel() for values in inputs], axis=1)
