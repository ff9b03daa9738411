"""Look into one model of a comparison: where it errs, and which columns it needs."""

from concurrent.futures import Executor
from dataclasses import replace
from functools import partial

import numpy as np

from tabscout.core.arguments import checked
from tabscout.core.errors import TabscoutError, unknown
from tabscout.core.fit_call import FitCall, FitFailure
from tabscout.core.progress import Progress, ProgressStep, silent
from tabscout.models.importance import permutation_losses
from tabscout.models.residuals import prediction_bins
from tabscout.models.trainers import model_trainer
from tabscout.tasks.cross_validation import fit_timeout
from tabscout.tasks.measured_score import MeasuredScore
from tabscout.workflows.comparing.results import ClassResult, Comparison, Importance, ModelDetails
from tabscout.workflows.runtime import Runtime, using


def _error_details(comparison: Comparison, model: str) -> ModelDetails:
    """A model's results by class or by range of its predictions, which need no further fit.

    Precision allows for rare classes having been topped up.
    """
    predictions = _measured(comparison, model).predictions
    if errors := predictions.errors():
        bins = prediction_bins(predictions.y, predictions.outputs.decide(comparison.metric))
        return ModelDetails(model, comparison.metric, (), bins, errors)
    confusion = predictions.confusion(comparison.metric)
    scored = confusion.sum(axis=1)
    weighted = confusion * predictions.target.as_classes().class_weights(predictions.y)[:, None]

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
        for c, label in enumerate(comparison.dataset_task.data.classes)
    )
    return ModelDetails(model, comparison.metric, classes)


@checked
def model_details(
    comparison: Comparison,
    model: str,
    progress: Progress = silent,
    cluster: str | Executor | None = None,
    *,
    runtime: Runtime | None = None,
) -> ModelDetails:
    """Where a model errs, and permutation importance from one more fit on the first fold."""
    details, cache, layout = (
        _error_details(comparison, model),
        comparison.cache,
        comparison.dataset_task.inputs.layout,
    )
    split = cache.splits[0].head(_measured(comparison, model).rows)
    groups = layout.grouped(split.train.features)
    trainer = model_trainer(cache.models[model], cache.seed, cache.metric)
    call = FitCall(
        partial(permutation_losses, trainer, split, [*groups.values()], cache.metric, cache.seed),
        fit_timeout(split.train, fits=1 + len(groups)),
    )
    step = ProgressStep(f"Shuffling the columns for {model}", partial=details)
    with using(runtime, cluster=cluster) as runtime:
        losses = runtime.runner.run_one(call, lambda: progress(step))
    if isinstance(losses, FitFailure):
        raise TabscoutError(f"{model} failed on shuffled columns: {losses}. Look into another model.")
    names = list(groups)
    importance = sorted((Importance(names[at], *loss) for at, loss in losses.items()), key=lambda i: -i.loss)
    return replace(details, importance=tuple(importance), untested=len(names) - len(losses))


def _measured(comparison: Comparison, model: str) -> MeasuredScore:
    results = {result.model: result for result in comparison.results}
    if model not in results:
        raise unknown("compared model", model, results)
    measured = comparison.cache.measured(model)
    if measured is None or results[model].failure:
        raise TabscoutError(f"{model} has no score: {results[model].failure or 'it has not run yet'}.")
    return measured
