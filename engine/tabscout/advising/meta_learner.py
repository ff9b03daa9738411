"""What every meta-learner offers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from tabscout.advising.meta_table import MetaTable
from tabscout.metafeatures.thesis import THESIS
from tabscout.stats.arrays import Floats

Arrays = dict[str, NDArray[Any]]

THESIS_FEATURES = tuple(feature.name for feature in THESIS)


@dataclass(frozen=True)
class MeritForecast:
    """For each dataset and model: a merit that ranks the models, and the expected score, which may be NaN."""

    merit: Floats
    score: Floats


class MetaLearner(ABC):
    """Ranks models from meta-features. What it learns is plain arrays, which the base can store."""

    name: str
    description: str

    def inputs(self, models: Sequence[str], metric: str) -> list[str]:
        """The meta-features that it needs, besides the thesis's twelve and those that the user added."""
        return []

    def rough(self) -> "MetaLearner":
        """A quicker likeness, which errs about as much."""
        return self

    @abstractmethod
    def train(self, table: MetaTable) -> Arrays: ...

    @abstractmethod
    def forecast(self, learned: Arrays, asked: MetaTable) -> MeritForecast: ...

    def reasons(self, learned: Arrays, asked: MetaTable) -> list[list[str]]:
        """For each model, what the known datasets say of it on the one that is asked about."""
        return [[] for _ in asked.models]


def traits(table: MetaTable) -> list[str]:
    """The table's meta-features that describe a dataset, as opposed to one model on it."""
    landmarks = tuple(f"{model}_" for model in table.models)
    return [name for name in table.features if name in THESIS_FEATURES or not name.startswith(landmarks)]
