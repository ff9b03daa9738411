"""How models are to be scored. This module stays light, for the command line and the app."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypedDict

from tabscout.core.errors import TabscoutError, unknown
from tabscout.tasks.metrics import DEFAULT_METRIC
from tabscout.tasks.metrics import METRICS as METRICS

MAX_FOLDS = 100


@dataclass(frozen=True)
class Scoring:
    """`sample` caps the rows that are modelled. `recipe` is a recipe or its path, refitted in each fold."""

    metric: str = DEFAULT_METRIC
    folds: int = 5
    group: str | None = None
    time: str | None = None
    test: str | Path | None = None
    seed: int = 0
    jobs: int | None = None
    sample: int = 50_000
    recipe: Any = None

    def __post_init__(self) -> None:
        if self.metric not in METRICS:
            raise unknown("metric", self.metric, METRICS)
        for name, value, least, most in (
            ("folds", self.folds, 2, MAX_FOLDS),
            ("seed", self.seed, 0, 2**31 - 1),
            ("jobs", 1 if self.jobs is None else self.jobs, 1, 1024),
            ("sample", self.sample, 20, 10**9),
        ):
            if not least <= value <= most:
                raise TabscoutError(f"{name} is {value}, but must be from {least} to {most:,}.")
        if self.time is not None and self.test is not None:
            raise TabscoutError("A time column and a test file each decide what is scored. Give one of them.")


class ScoringOptions(TypedDict, total=False):
    """The keyword arguments of every function that scores models: the fields of `Scoring`."""

    metric: str
    folds: int
    group: str | None
    time: str | None
    test: str | Path | None
    seed: int
    jobs: int | None
    sample: int
    recipe: Any
