"""The regret forest: extra trees with one row for each pair of dataset and model."""

from collections.abc import Sequence

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor

from tabscout.advising.landmarker_regression import fit_projection, project
from tabscout.advising.meta_learner import Arrays, MeritForecast, MetaLearner, traits
from tabscout.advising.meta_table import ASSUMED_REGRET, MetaTable, filled, known_mean, row_max, squashed
from tabscout.advising.tree_arrays import contributions, flatten, leaves
from tabscout.core.jobs import job_count
from tabscout.stats.arrays import Floats

TREES, ROUGH_TREES = 100, 20
# Evidence that moves a model's predicted root regret by less than this is not worth a sentence.
NOTABLE = 0.003
MAX_REASONS = 4


class RegretForest(MetaLearner):
    """The default meta-learner: it predicts each model's regret on a dataset."""

    name = "forest"
    description = "Extra trees that predict each model's regret from its quick trial and the table's traits"

    def __init__(self, trees: int = TREES) -> None:
        self.trees = trees

    def rough(self) -> "RegretForest":
        return RegretForest(ROUGH_TREES)

    def inputs(self, models: Sequence[str], metric: str) -> list[str]:
        return [
            "landmark_rows",
            *(f"{model}_{suffix}" for model in models for suffix in (metric, "brier", "seconds")),
        ]

    def train(self, table: MetaTable) -> Arrays:
        projection = fit_projection(table)
        X, _ = _pairs(table, project(projection, table))
        fills = filled(known_mean(X, axis=0), 0)
        typical = filled(known_mean(table.steady_scores.reshape(-1, 1), axis=0), np.nan)
        landmarks = table.landmarks(table.metric)
        guessed = filled(row_max(landmarks) - landmarks, ASSUMED_REGRET)
        centre = np.sqrt(filled(table.regrets, guessed)).mean(axis=1, keepdims=True)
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
        X = filled(_pairs(asked, project(learned["projection"], asked))[0], learned["fills"])
        predicted = learned["value"][leaves(learned, X)].mean(axis=0, dtype=float)
        root_regret, gain = predicted.T.reshape(2, len(asked), -1)
        return MeritForecast(-root_regret, _anchor(asked, learned["typical"]) + gain)

    def reasons(self, learned: Arrays, asked: MetaTable) -> list[list[str]]:
        projected = project(learned["projection"], asked)
        X, topics = _pairs(asked, projected)
        moved = contributions(learned, filled(X, learned["fills"]))
        moved -= moved.mean(axis=0)  # What moves all models alike speaks for none.
        by_topic = {topic: moved[:, np.array(topics) == topic].sum(axis=1) for topic in dict.fromkeys(topics)}
        reasons = []
        for model in range(len(asked.models)):
            influences = {topic: influence[model] for topic, influence in by_topic.items()}
            notable = [topic for topic in influences if topic == "score" or abs(influences[topic]) >= NOTABLE]
            said = {topic: _evidence(topic, asked, model, projected[0]) for topic in notable}
            strongest = sorted(filter(said.get, said), key=lambda topic: -abs(influences[topic]))[
                :MAX_REASONS
            ]
            reasons.append([f"{'For' if influences[t] < 0 else 'Against'}: {said[t]}." for t in strongest])
        return reasons


def _anchor(table: MetaTable, typical: Floats) -> Floats:
    """The score that gains are measured from: the model's own landmarker's, or failing that a typical one."""
    landmarks = table.landmarks(table.metric)
    return filled(filled(landmarks, known_mean(landmarks, axis=1)), typical)


def _pairs(table: MetaTable, projected: Floats) -> tuple[Floats, list[str]]:
    """The forest's inputs, and the topic that each belongs to."""
    count = len(table.models)
    inputs: list[tuple[str, Floats]] = [("record", flag[None, :]) for flag in np.eye(count)]
    score, brier = table.landmarks(table.metric), -table.landmarks("brier")
    for topic, values in (("score", score), ("brier", brier), ("projection", projected)):
        best = row_max(values)
        inputs += [(topic, -np.sqrt(best - values)), (topic, values - known_mean(values, axis=1))]
    inputs.append(("level", row_max(score)))
    inputs.append(("reach", np.log(table.columns(["n_rows"]) / table.columns(["landmark_rows"]))))
    inputs += [(name, squashed(table.columns([name]))) for name in traits(table)]
    X = np.stack([np.broadcast_to(values, (len(table), count)).ravel() for _, values in inputs], axis=1)
    return X, [topic for topic, _ in inputs]


def _evidence(topic: str, asked: MetaTable, model: int, projected: Floats) -> str | None:
    scores = asked.landmarks(asked.metric)[0]
    if topic == "record":
        return "how this model did on known datasets, beside its quick trial"
    if topic == "projection":
        place = 1 + np.sum(projected > projected[model])
        return f"all the quick trials together point to place {place} on the whole table"
    if topic == "reach":
        share = asked.columns(["landmark_rows"])[0, 0] / asked.columns(["n_rows"])[0, 0]
        return None if np.isnan(share) else f"the quick trials were trained on {100 * share:.2g}% of the rows"
    if topic == "level":
        return f"the best quick trial scores {np.nanmax(scores):.1%}" if np.isfinite(scores).any() else None
    if topic not in ("score", "brier"):
        value = asked.features[topic][0]
        return (
            None
            if np.isnan(value)
            else f"{topic} is {value:,.{0 if value >= 1000 else 4}{'f' if value >= 1000 else 'g'}}"
        )
    values = scores if topic == "score" else -asked.landmarks("brier")[0]
    if np.isnan(values[model]):
        return None
    place = f"place {1 + np.sum(values > values[model])} of {np.isfinite(values).sum()}"
    if topic == "score":
        return f"its quick trial scores {values[model]:.1%}, in {place}"
    return f"its quick trial's probabilities take {place} (Brier score {-values[model]:.3f})"
