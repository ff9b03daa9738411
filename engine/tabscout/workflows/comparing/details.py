"""Look into one model of a comparison: which classes it confuses, and which columns it needs."""

from collections import defaultdict
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial

import numpy as np

from tabscout.core.errors import TabscoutError, unknown
from tabscout.core.executors import open_executor
from tabscout.core.jobs import run_calls
from tabscout.core.progress import Progress, Step, silent
from tabscout.evaluation.measured import MeasuredScore
from tabscout.models.importance import permutation_losses
from tabscout.models.measuring import answer_of
from tabscout.workflows.comparing.results import ClassResult, Comparison, Details, Importance


def class_details(comparison: Comparison, model: str) -> Details:
    """The part that needs no further fit. Precision allows for rare classes having been topped up."""
    outcome = _standing(comparison, model).outcome
    confusion = outcome.confusion(comparison.metric)
    scored = confusion.sum(axis=1)
    weighted = confusion * outcome.target.class_weights(outcome.y)[:, None]

    def share(part: float, whole: np.ndarray) -> float | None:
        return float(part / whole.sum()) if whole.any() else None

    classes = tuple(
        ClassResult(
            label,
            int(scored[c]),
            share(weighted[c, c], weighted[:, c]),
            share(confusion[c, c], confusion[c]),
            tuple(confusion[c].tolist()),
        )
        for c, label in enumerate(comparison.task.examples.classes)
    )
    return Details(model, comparison.metric, classes)


def model_details(
    comparison: Comparison, model: str, progress: Progress = silent, cluster: str | Executor | None = None
) -> Details:
    """Adds permutation importance, from one more fit on the first fold."""
    details, bench, layout = class_details(comparison, model), comparison.bench, comparison.task.layout
    split = bench.splits[0].head(_standing(comparison, model).rows)
    columns = {feature.name: name for feature, (name, _) in zip(layout.features, layout.sources, strict=True)}
    groups: dict[str, list[int]] = defaultdict(list)
    for index, feature in enumerate(split.train.features):
        groups[columns.get(feature.name, feature.name)].append(index)
    call = partial(
        permutation_losses, bench.models[model], split, [*groups.values()], bench.metric, bench.seed
    )
    with open_executor(1, cluster) as executor:
        step = Step(f"Shuffling the columns for {model}", partial=details)
        [(_, future)] = run_calls(executor, [(model, call)], lambda: progress(step))
    if isinstance(losses := answer_of(future), str):
        raise TabscoutError(f"{model} failed on shuffled columns: {losses}. Look into another model.")
    names = list(groups)
    importance = sorted((Importance(names[at], *loss) for at, loss in losses.items()), key=lambda i: -i.loss)
    return replace(details, importance=tuple(importance), untested=len(names) - len(losses))


def _standing(comparison: Comparison, model: str) -> MeasuredScore:
    results = {result.model: result for result in comparison.results}
    if model not in results:
        raise unknown("compared model", model, results)
    standing = comparison.bench.standing(model)
    if standing is None or results[model].failure:
        raise TabscoutError(f"{model} has no score: {results[model].failure or 'it has not run yet'}.")
    return standing
