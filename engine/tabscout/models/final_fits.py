"""The last fits: the chosen models on the rows that chose them, for the score, and then on all rows."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from tabscout.core.errors import TabscoutError
from tabscout.core.fit_call import FitCall, FitFailure
from tabscout.core.message import Hint, Message
from tabscout.models.budget import Budget
from tabscout.models.capacity import (
    max_training_rows,
)
from tabscout.models.fit_cache import FitCache, OutOfTime
from tabscout.models.model import Model
from tabscout.models.predictors.exporting import to_predictor
from tabscout.models.predictors.predictor import Predictor
from tabscout.models.search import FITS_END
from tabscout.models.trainers import ModelTrainer, model_trainer
from tabscout.tasks.cross_validation import fit_timeout
from tabscout.tasks.folds import Split
from tabscout.tasks.labeled_data import LabeledData
from tabscout.tasks.predictions import FoldPredictions

# A fit that may not end in time has a spare, on this many times fewer rows.
SPARE_SHARE = 4
MAX_GROWTH = 2.5


@dataclass(frozen=True)
class FinalFit:
    """A model fitted on `rows` rows, with its predictions for the held-out rows if it did not see them.

    `rounds` are those of boosting, if the folds have settled them.
    """

    predictor: Predictor
    rows: int
    predictions: FoldPredictions | None = None
    rounds: int = 0


def finish(
    models: Mapping[str, Model], held: Split, everything: LabeledData | None, budget: Budget, all_needed: bool
) -> tuple[dict[str, FinalFit], dict[str, FinalFit]]:
    """The fits on `held.train`, with their outcomes, and those on `everything` that there was time for.

    When time runs out the late ones are left out, unless none has ended or they are `all_needed`.
    """
    cache = budget.cache
    ordered = sorted(models.values(), key=lambda model: -budget.cost(model, len(held.train)))
    spare: dict[str, FinalFit] = {}
    scored: dict[str, FinalFit] = {}
    refitted: dict[str, FinalFit] = {}
    stages = spare, scored, refitted

    def call(model: Model, train: LabeledData, test: LabeledData | None) -> FitCall[FinalFit]:
        train = train.view(slice(max_training_rows(model, train)))
        rounds = _rounds(model, len(train), cache)
        trainer = model_trainer(model, cache.seed, cache.metric, rounds=rounds)
        return FitCall(partial(_fit, trainer, train, test, rounds), fit_timeout(train))

    def calls() -> Iterator[tuple[tuple[str, int], FitCall[FinalFit]]]:
        for model in ordered:
            rows = budget.affordable_rows(model, len(held.train), FITS_END)
            if _may_overrun(model, rows, budget):
                yield (model.name, 0), call(model, held.head(rows // SPARE_SHARE).train, held.test)
            yield (model.name, 1), call(model, held.head(rows).train, held.test)
        for model in ordered:
            if everything is not None and budget.cost(model, len(everything)) <= budget.left(0.95):
                yield (model.name, 2), call(model, everything, None)

    def tick() -> None:
        cache.tick()
        ready = len(spare | scored)
        # A member is worth a little of the time that is kept for saving, but a refit is not.
        late = budget.left(0.95 if ready == len(models) else 1.02) < 0
        if late and ready >= (len(models) if all_needed else 1):
            raise OutOfTime

    with suppress(OutOfTime):
        for (name, stage), answer in cache.runner.run(calls(), tick, ahead=cache.runner.width):
            if not isinstance(answer, FitFailure):
                stages[stage][name] = answer
                continue
            cache.failures[name] = answer
            if all_needed or models.keys() <= cache.failures.keys():
                raise TabscoutError(
                    Message("{} failed: {}. Name another model with {}.", name, answer, Hint("model"))
                )
    return spare | scored, refitted


def _rounds(model: Model, rows: int, cache: FitCache) -> int:
    """The rounds that early stopping found in the folds, grown with the rows. 0 if those were far fewer."""
    if model.inputs != "native" or (measured := cache.measured(model.name)) is None:
        return 0
    growth = rows / measured.predictions.train_rows
    return round(measured.predictions.rounds * growth**0.5) if growth <= MAX_GROWTH else 0


def _may_overrun(model: Model, rows: int, budget: Budget) -> bool:
    """A cost that is scaled up from far fewer rows can be several times too low."""
    largest = max(budget.cache.sizes(model.name), default=rows)
    return rows > 2 * SPARE_SHARE * largest and SPARE_SHARE * budget.cost(model, rows) > budget.left()


def _fit(trainer: ModelTrainer, train: LabeledData, test: LabeledData | None, rounds: int) -> FinalFit:
    with warnings.catch_warnings(action="ignore"):
        fitted = trainer(train)
        predictions = (
            None
            if test is None
            else FoldPredictions(test.y, fitted.outputs(test.X), test.target, groups=test.groups)
        )
        return FinalFit(to_predictor(fitted, train.X), len(train), predictions, rounds)
