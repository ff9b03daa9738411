"""Race the models on a dataset, or measure them all."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import replace
from typing import Unpack

from tabscout.core.errors import TabscoutError
from tabscout.core.executors import open_executor
from tabscout.core.progress import Progress, silent
from tabscout.evaluation.scoring import Scoring, ScoringOptions
from tabscout.workflows.comparing.results import Comparison as Comparison
from tabscout.workflows.data.dataset import Source, as_dataset


def compare(
    source: Source,
    all: bool = False,
    budget: float | None = None,
    models: Sequence[str] | None = None,
    cluster: str | Executor | None = None,
    *,
    details: str | None = None,
    timeout: float | None = None,
    without_family: str | None = None,
    progress: Progress = silent,
    **options: Unpack[ScoringOptions],
) -> Comparison:
    """Race the named models, or those that are switched on. With `all`, each is measured on every fold.

    Stopping, or the end of `budget` seconds, leaves the results so far, as each `Step.partial` does.
    `details` names a model to look into, or is "best". A fit counts as hung after `timeout` seconds.
    """
    scoring = Scoring(**options)
    check_seconds(budget=budget, timeout=timeout)
    with open_executor(scoring.jobs, cluster) as executor:
        # scikit-learn loads here and in the workers at the same time.
        from tabscout.workflows.base.registry import Registry
        from tabscout.workflows.comparing.details import model_details
        from tabscout.workflows.comparing.run import CompareRun

        shelf = Registry.load()
        picked = shelf.pick_models(models)
        if details and details not in ("best", *(model.name for model in picked)):
            picked.append(shelf.model(details))
        contest = CompareRun(as_dataset(source), scoring, picked, executor, progress, budget, timeout)
        comparison = contest.measure_all() if all else contest.race(shelf, without_family)
        if details and comparison.best and comparison.state != "stopped":
            name = comparison.best if details == "best" else details
            return replace(comparison, details=model_details(comparison, name, progress, executor))
        return comparison


def check_seconds(**limits: float | None) -> None:
    for name, seconds in limits.items():
        if seconds is not None and not 0 < seconds < 1e7:
            raise TabscoutError(f"The {name} is {seconds:g}. Give a number of seconds above 0, or none.")
