"""How a family of meta-features is written down: each function's name is its measure's name."""

from collections.abc import Callable, Container, Iterator
from functools import partial
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from tabscout.metafeatures.feature import MetaFeature, MetaFeatureInputs, Undefined
from tabscout.stats.arrays import Floats
from tabscout.tasks.metrics import TASKS

Measure = Callable[[MetaFeatureInputs], Any]
Values = TypeVar("Values", bound=Measure)

# A suffix, the words that begin the description, and the summary itself.
SUMMARIES: dict[str, tuple[str, Callable[[Any], Any]]] = {
    "mean": ("Mean", np.mean),
    "sd": ("Deviation of the", lambda values: np.std(values, ddof=min(1, len(values) - 1))),
    "min": ("Smallest", np.min),
    "max": ("Largest", np.max),
}


class MetaFeatureFamily:
    """A group of meta-features, which its decorators collect."""

    def __init__(self, name: str, tasks: Container[str] = TASKS) -> None:
        self.name = name
        self.tasks = tasks
        self._features: list[MetaFeature] = []

    def __iter__(self) -> Iterator[MetaFeature]:
        return iter(self._features)

    def measure(self, description: str, **fields: Any) -> Callable[[Values], Values]:
        """Register a function that gives one number. `fields` are those of `MetaFeature`."""

        def register(compute: Values) -> Values:
            self._add(compute.__name__, description, compute, **fields)
            return compute

        return register

    def summarized(self, what: str, *summaries: str, **fields: Any) -> Callable[[Values], Values]:
        """Register summaries of a function that gives many numbers: `cor` gives `cor_mean` and `cor_sd`."""

        def register(values: Values) -> Values:
            for suffix in summaries:
                words, summary = SUMMARIES[suffix]
                name, compute = f"{values.__name__}_{suffix}", partial(_summarize, values, summary)
                self._add(name, f"{words} {what}", compute, **fields)
            return values

        return register

    def _add(self, name: str, description: str, compute: Measure, **fields: Any) -> None:
        self._features.append(MetaFeature(name, self.name, description, compute, tasks=self.tasks, **fields))


def some(values: ArrayLike, otherwise: str) -> Floats:
    """The values that are not NaN. If there are none, the measure is undefined for that reason."""
    values = np.asarray(values, dtype=float)
    if np.isnan(values).all():
        raise Undefined(otherwise)
    return np.asarray(values[~np.isnan(values)])


def _summarize(values: Measure, summary: Callable[[Any], Any], table: MetaFeatureInputs) -> float:
    return float(summary(np.asarray(table.shared(values), dtype=float)))
