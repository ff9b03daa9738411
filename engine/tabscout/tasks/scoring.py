"""How models are to be scored. This module stays light, for the command line and the app."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Self

from tabscout.core.arguments import Bounds
from tabscout.core.errors import TabscoutError
from tabscout.core.message import Hint, Message, Public
from tabscout.core.options import Option, conform_fields, options_of, subset
from tabscout.tasks.metrics import DEFAULT_METRIC, metrics_of
from tabscout.tasks.metrics import METRICS as METRICS

MAX_FOLDS, MAX_JOBS = 100, 1024
AUTO = "auto"
# The options that say how rows are split. Those that are set in the app are saved for the file.
SPLIT_OPTIONS = ("validation", "group", "time")


@dataclass(frozen=True)
class Scoring:
    """The scoring options. A field becomes a flag, a line of the app's dialog and a keyword: see `Option`."""

    metric: Annotated[
        str, Option("What a score measures: by default balanced_accuracy, or r2.", choices=(AUTO, *METRICS))
    ] = AUTO
    positive: Annotated[
        str | int | bool | None,
        Option("The class that is looked for.", "LABEL", unset="the rarer class", per_table=True),
    ] = None
    folds: Annotated[int, Bounds(2, MAX_FOLDS), Option("Cross-validation folds.")] = 5
    validation: Annotated[
        str | None,
        Option(
            "Split at random or in blocks, untested.",
            choices=("random", "blocked"),
            unset="tested",
            per_table=True,
        ),
    ] = None
    group: Annotated[
        Sequence[str] | None,
        Option("Keep rows with the same values in one fold.", "COLUMN", unset="detected", per_table=True),
    ] = None
    time: Annotated[
        str | None,
        Option("Train on earlier rows, and score on later ones.", "COLUMN", unset="detected", per_table=True),
    ] = None
    test: Annotated[
        str | Path | None, Option("Score on this file instead of on folds.", "FILE", per_table=True)
    ] = None
    # A recipe, or the path of one.
    recipe: Annotated[Any, Option("Refit this recipe's steps inside each fold.", "FILE", per_table=True)] = (
        None
    )
    sample: Annotated[int, Bounds(20, 10**9), Option("Model N rows, where train would go on to all.")] = (
        50_000
    )
    seed: Annotated[int, Bounds(0, 2**31 - 1), Option("Seeds samples, folds and models.")] = 0
    jobs: Annotated[int | None, Bounds(1, MAX_JOBS), Option("Cores to use.", unset="automatic")] = None
    # Then it holds however wide the table is, and `train` takes no more rows.
    is_sample_given: bool = False

    def __post_init__(self) -> None:
        conform_fields(self)
        if self.time is not None and self.test is not None:
            raise TabscoutError("A time column and a test file each decide what is scored. Give one of them.")
        if self.validation and (
            others := [name for name in ("group", "time", "test") if getattr(self, name)]
        ):
            raise TabscoutError(
                Message(
                    "{} and {} each decide how rows are split. Give one of them.",
                    Hint("validation"),
                    Hint(others[0]),
                )
            )

    @classmethod
    def of(cls, keywords: Mapping[str, Any]) -> Self:
        """The scoring options among a function's keywords."""
        return cls(**subset(keywords, SCORING_OPTIONS), is_sample_given="sample" in keywords)

    def for_task(self, task: str) -> Self:
        """The same options, with the task's default metric unless they name one of its metrics."""
        names = [metric.name for metric in metrics_of(task)]
        if self.metric == AUTO:
            return replace(self, metric=names[0])
        if self.metric not in names:
            raise TabscoutError(
                Message(
                    "The task is {}, which {} cannot score. Give one of {} with {}, or use {}.",
                    Public(task),
                    Public(self.metric),
                    Public(", ".join(names)),
                    Hint("metric"),
                    Hint("task", METRICS[self.metric].task),
                )
            )
        return self


SCORING_OPTIONS = options_of(Scoring)


def known_metric(name: str) -> str:
    """The name, checked, for work on the base, where no table decides the task."""
    return DEFAULT_METRIC if Scoring(name).metric == AUTO else name
