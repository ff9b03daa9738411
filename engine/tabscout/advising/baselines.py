"""The plainer meta-learners, which the default has to beat."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from scipy.stats import rankdata

from tabscout.advising.meta_learner import Arrays, MeritForecast, MetaLearner, traits
from tabscout.advising.meta_table import MetaTable, completed, filled, known_mean, known_where, squashed
from tabscout.advising.similarity import distances, map_datasets
from tabscout.models.model import Model
from tabscout.stats.arrays import Floats
from tabscout.tasks.cross_validation import try_split
from tabscout.tasks.folds import Split
from tabscout.tasks.labeled_data import Feature, LabeledData
from tabscout.tasks.metrics import METRICS
from tabscout.tasks.target import ClassTarget

NEIGHBOURS = 10


def _ranks(table: MetaTable) -> Floats:
    return np.asarray(rankdata(completed(table.regrets), axis=1, nan_policy="omit"))


def _mean(values: Floats, table: MetaTable) -> Floats:
    return known_mean(completed(values), 0, table.weights[:, None])


class AverageLearner(MetaLearner):
    """The same advice for every dataset."""

    def __init__(self, by: Literal["regret", "rank"]) -> None:
        self.by = by
        self.name = "average" if by == "regret" else "ranking"
        self.description = "The model that is best on average" if by == "regret" else "The average ranking"

    def train(self, table: MetaTable) -> Arrays:
        loss = table.regrets if self.by == "regret" else _ranks(table)
        return {"loss": _mean(loss, table), "score": _mean(table.steady_scores, table)}

    def forecast(self, learned: Arrays, asked: MetaTable) -> MeritForecast:
        return MeritForecast(-learned["loss"].repeat(len(asked), 0), learned["score"].repeat(len(asked), 0))

    def reasons(self, learned: Arrays, asked: MetaTable) -> list[list[str]]:
        text = METRICS[asked.metric].format_difference if self.by == "regret" else "{:.1f}".format
        return [
            [f"Its mean {self.by} on the known datasets is {text(loss)}."] if np.isfinite(loss) else []
            for loss in learned["loss"][0]
        ]


class BestLandmarkerLearner(MetaLearner):
    """Ranks the models by their landmarkers' scores."""

    name = "landmarker"
    description = "The best in a quick trial on a sample, with no learning"

    def inputs(self, models: Sequence[str], metric: str) -> list[str]:
        return ["landmark_rows", *(f"{model}_{suffix}" for model in models for suffix in (metric, "seconds"))]

    def train(self, table: MetaTable) -> Arrays:
        return {}

    def forecast(self, learned: Arrays, asked: MetaTable) -> MeritForecast:
        return MeritForecast(asked.landmark_scores, asked.landmark_scores)


class NearestDatasetsLearner(BestLandmarkerLearner):
    """Ranks the models as they fared on the most similar datasets."""

    name = "nearest"
    description = f"The mean rank on the {NEIGHBOURS} most similar known datasets"

    def train(self, table: MetaTable) -> Arrays:
        return map_datasets(table) | {
            "ranks": known_where(_ranks(table), table.regrets),
            "score": table.steady_scores,
        }

    def forecast(self, learned: Arrays, asked: MetaTable) -> MeritForecast:
        # Each model has its own neighbours: the nearest of the datasets that say something of it.
        apart = np.where(np.isnan(learned["ranks"]), np.inf, distances(learned, asked)[:, :, None])
        near = np.argsort(apart, axis=1, kind="stable")[:, :NEIGHBOURS]
        weights, models = 1 / (np.take_along_axis(apart, near, axis=1) + 0.05), np.arange(len(asked.models))
        ranks, scores = (
            known_mean(learned[key][near, models], 1, weights)[:, 0] for key in ("ranks", "score")
        )
        return MeritForecast(-ranks, scores)

    def reasons(self, learned: Arrays, asked: MetaTable) -> list[list[str]]:
        return [
            [f"Its mean rank on the most similar datasets is {-merit:.1f}."] if np.isfinite(merit) else []
            for merit in self.forecast(learned, asked).merit[0]
        ]


class BestModelClassifier(MetaLearner):
    """A catalogue model as meta-classifier, as in the thesis's Table 6.3. It is fitted when asked."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.name = f"winner:{model.name}"
        self.description = f"{model.description}, from the twelve meta-features to the winner"

    def train(self, table: MetaTable) -> Arrays:
        X = squashed(table.columns(traits(table)))
        return {"X": X, "y": table.winners, "score": _mean(table.steady_scores, table)}

    def forecast(self, learned: Arrays, asked: MetaTable) -> MeritForecast:
        names = traits(asked)
        counts = np.bincount(learned["y"], minlength=len(asked.models))
        target = ClassTarget(asked.models, counts)
        known = LabeledData(learned["X"], learned["y"], tuple(map(Feature, names)), target)
        new = LabeledData(squashed(asked.columns(names)), asked.chosen, known.features, target)
        predictions = try_split(lambda train: self.model.fit(train, metric="accuracy"), Split(known, new))
        scores = learned["score"].repeat(len(asked), 0)
        return MeritForecast(predictions.outputs.matrix + 1e-6 * filled(scores, 0), scores)

    def reasons(self, learned: Arrays, asked: MetaTable) -> list[list[str]]:
        probabilities = self.forecast(learned, asked).merit[0]
        return [[f"The {self.model.name} meta-classifier gives it {p:.0%} to win."] for p in probabilities]
