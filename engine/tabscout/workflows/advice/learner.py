"""Evaluate the meta-learners, and read the thesis's tree."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from tabscout.advising.registry import meta_learners
from tabscout.advising.self_evaluation import (
    LARGE_ROWS,
    LearnerScore,
    calibration,
    held_out_merit,
    learner_score,
    regret_curve,
)
from tabscout.advising.thesis_tree import tree_lines
from tabscout.core.arguments import checked
from tabscout.core.display import NotebookDisplay
from tabscout.core.errors import TabscoutError
from tabscout.core.progress import Progress, silent
from tabscout.core.tabular import TabularResult
from tabscout.models.catalogue import THESIS_MODELS
from tabscout.store.entry import Origin
from tabscout.tasks.metrics import DEFAULT_METRIC, fallback_note
from tabscout.tasks.scoring import known_metric
from tabscout.workflows.advice.knowledge import AdviserSource, pick_learner
from tabscout.workflows.base.registry import Registry

SIDE_BY_SIDE = ("forest", "tree", "nearest", "ranking", "landmarker")
CHARTED = ("forest", "tree", "nearest", "average")
NO_CLASSES = "A quantity has no classes, so n_classes and class_entropy do not apply. It uses the other ten."


@dataclass(frozen=True)
class Evaluation(NotebookDisplay, TabularResult):
    """How good the meta-learners' advice is.

    `standings` start with the first learner asked for, which the last two figures are about too. `curves`
    give mean regret by the size of the base. `interval_coverage` is the share of measured scores inside their
    80% intervals, and `time_factor` the median factor by which a time estimate is off.
    """

    TABLE = "standings"

    metric: str
    datasets: int
    measured: int
    families: int
    large_datasets: int
    models: tuple[str, ...]
    standings: tuple[LearnerScore, ...]
    curves: Mapping[str, Sequence[tuple[int, float]]]
    interval_coverage: float
    time_factor: float
    note: str | None = None  # Says so if `metric` is the fallback of the one asked for.


@dataclass(frozen=True)
class MetaTree(NotebookDisplay):
    """The thesis's decision tree, as lines of text."""

    metric: str
    datasets: int
    lines: tuple[str, ...]
    note: str | None = None


def learner_choices() -> dict[str, str]:
    """The name and description of each meta-learner, the default first."""
    return {
        name: learner.description for name, learner in meta_learners(Registry.load().models.values()).items()
    }


@checked
def evaluate(
    learners: Sequence[str] = (),
    *,
    metric: str = DEFAULT_METRIC,
    origin: Origin | None = None,
    progress: Progress = silent,
) -> Evaluation:
    """Judge meta-learners with whole families left out, always beside the model that is best on average.

    `origin` narrows the base to its `bundled` or `user` entries.
    """
    registry, metric = Registry.load(), known_metric(metric)
    bases: dict[str, AdviserSource] = {}

    def knowledge(name: str) -> AdviserSource:
        if name not in bases:
            bases[name] = AdviserSource.load(
                registry, name, metric, lambda entry: origin in (None, entry.origin)
            )
        return bases[name]

    table = knowledge("average").table
    families = len(set(table.families))
    if families < 2:
        raise TabscoutError(
            f"Evaluating needs {table.task} datasets of at least two families. Teach the base more of them."
        )
    measured = int(np.isfinite(table.scores).any(axis=1).sum())
    if not learners:
        learners = SIDE_BY_SIDE if measured else ["tree", *(f"winner:{name}" for name in THESIS_MODELS[1:])]
    first = knowledge(learners[0])
    merit, coverage, time_factor = calibration(first.learner, first.table, first.caps, progress)
    merits = {learners[0]: merit}
    for name in (*learners[1:], "average"):
        merits[name] = held_out_merit(knowledge(name).learner, knowledge(name).table, progress)
    standings = [
        learner_score(name, pick_learner(registry, name).description, merit, merits["average"], table)
        for name, merit in merits.items()
    ]
    if np.isfinite(table.rescores).any():
        again = "Measuring every model on other folds"
        standings.append(learner_score("measuring", again, table.rescores, merits["average"], table))
    charted = [name for name in merits if name in (*CHARTED, learners[0])]
    curves = {
        name: regret_curve(bases[name].learner.rough(), bases[name].table, progress) for name in charted
    }
    large = int((table.columns(["n_rows"]) >= LARGE_ROWS).sum())
    return Evaluation(
        metric=table.metric,
        datasets=len(table),
        measured=measured,
        families=families,
        large_datasets=large,
        models=table.models,
        standings=tuple(standings),
        curves=curves,
        interval_coverage=coverage,
        time_factor=time_factor,
        note=fallback_note(metric),
    )


@checked
def meta_tree(*, metric: str = DEFAULT_METRIC, origin: Origin | None = None) -> MetaTree:
    """The thesis's decision tree, trained on the base as it is now."""
    knowledge = AdviserSource.load(
        Registry.load(), "tree", known_metric(metric), lambda e: origin in (None, e.origin)
    )
    table = knowledge.table
    lines = tree_lines(knowledge.learner.train(table))
    notes = [fallback_note(known_metric(metric)), NO_CLASSES if table.task == "regression" else None]
    return MetaTree(table.metric, len(table), tuple(lines), " ".join(filter(None, notes)) or None)
