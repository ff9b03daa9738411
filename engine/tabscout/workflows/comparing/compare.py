"""Race the models on a dataset, or measure them all."""

from collections.abc import Sequence
from concurrent.futures import Executor
from typing import Unpack

from tabscout.core.arguments import checked
from tabscout.core.errors import TabscoutError
from tabscout.core.progress import Progress, silent
from tabscout.tasks.scoring import Scoring
from tabscout.workflows.comparing.results import Comparison as Comparison
from tabscout.workflows.data.dataset import Source, as_dataset
from tabscout.workflows.keywords import Keywords
from tabscout.workflows.runtime import Runtime, using


@checked
def compare(
    source: Source,
    all: bool = False,
    budget: float | None = None,
    models: Sequence[str] | None = None,
    cluster: str | Executor | None = None,
    *,
    details: str | None = None,
    timeout: float | None = None,
    runtime: Runtime | None = None,
    progress: Progress = silent,
    **options: Unpack[Keywords],
) -> Comparison:
    """Race the named models, or those that are switched on. With `all`, each is measured on every fold.

    Unless models are named, a skewed positive target is also tried on a log scale.
    Stopping, or the end of `budget` seconds, leaves the results so far, as each step's `partial` does.
    `details` names a model to look into, or is "best". A fit counts as hung after `timeout` seconds.
    """
    scoring = Scoring.of(options)
    check_seconds(budget=budget, timeout=timeout)
    with using(runtime, scoring.jobs, cluster) as runtime:
        # scikit-learn loads here and for the workers at the same time.
        from tabscout.workflows.comparing.entrants import check_names, entrants
        from tabscout.workflows.comparing.run import CompareRun

        registry = runtime.registry()
        dataset = as_dataset(source, options)
        check_names(registry, models)
        target = dataset.target(progress)
        picked = entrants(registry, target, models)
        if details and details not in ("best", *(model.name for model in picked)):
            picked += entrants(registry, target, [details])
        run = CompareRun(runtime, dataset, scoring, picked, progress, budget, timeout)
        comparison = run.measure_all() if all else run.race()
        return run.with_details(comparison, details) if details else comparison


def check_seconds(**limits: float | None) -> None:
    for name, seconds in limits.items():
        if seconds is not None and not 0 < seconds < 1e7:
            raise TabscoutError(f"The {name} is {seconds:g}. Give a number of seconds above 0, or none.")
