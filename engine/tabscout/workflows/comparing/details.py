"""Look into one model of a comparison: where it errs, and which columns it needs."""

from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial

from tabscout.core.arguments import checked
from tabscout.core.errors import TabscoutError, unknown
from tabscout.core.fit_call import FitCall, FitFailure
from tabscout.core.progress import Progress, ProgressStep, silent
from tabscout.models.importance import permutation_losses
from tabscout.models.residuals import prediction_bins
from tabscout.models.trainers import model_trainer
from tabscout.tasks.cross_validation import fit_timeout
from tabscout.tasks.measured_score import MeasuredScore
from tabscout.tasks.metrics import METRICS
from tabscout.tasks.predictions import FoldPredictions
from tabscout.workflows.comparing.results import ClassResult, Comparison, Importance, ModelDetails
from tabscout.workflows.runtime import Runtime, using


def _error_details(comparison: Comparison, model: str) -> ModelDetails:
    """A model's results by class or by range of its predictions, which need no further fit.

    Counts are for the whole table, and so allow for rare classes having been topped up.
    """
    predictions = _measured(comparison, model).predictions
    if errors := predictions.errors():
        bins = prediction_bins(predictions.y, predictions.outputs.decide(comparison.metric))
        return ModelDetails(model, comparison.metric, (), bins, errors)
    classes = tuple(_class_results(comparison, predictions))
    return ModelDetails(model, comparison.metric, classes)


def _class_results(comparison: Comparison, predictions: FoldPredictions) -> Iterator[ClassResult]:
    task, deciding = comparison.dataset_task, METRICS[comparison.metric].deciding.name
    confusion = task.for_whole_table(predictions).table_confusion(deciding)
    for code, (label, own) in enumerate(zip(task.data.classes, confusion, strict=True)):
        precision, recall = (
            float(own[code] / side.sum()) if side.any() else None for side in (confusion[:, code], own)
        )
        yield ClassResult(label, int(own.sum()), precision, recall, tuple(own.tolist()))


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
