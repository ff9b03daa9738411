"""The last fits: the chosen models on the rows that chose them, for the score, and then on all rows."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from tabscout.core.errors import TabscoutError
from tabscout.core.jobs import Limited, run_calls, width
from tabscout.evaluation.decider import Decider
from tabscout.evaluation.examples import LabeledData
from tabscout.evaluation.folds import Split
from tabscout.evaluation.predictions import FoldPredictions
from tabscout.models.budget import Budget
from tabscout.models.fit_cache import OutOfTime, fit_patience
from tabscout.models.measuring import answer_of
from tabscout.models.model import Model
from tabscout.models.search import FITS_END

# A fit that may not end in time has a spare, on this many times fewer rows.
SPARE_SHARE = 4


@dataclass(frozen=True)
class Finished:
    decider: Decider
    rows: int
    outcome: FoldPredictions | None = None


def finish(
    models: Mapping[str, Model], held: Split, everything: LabeledData | None, budget: Budget, all_needed: bool
) -> tuple[dict[str, Finished], dict[str, Finished]]:
    """The fits on `held.train`, with their outcomes, and those on `everything` that there was time for.

    When time runs out the late ones are left out, unless none has ended or they are `all_needed`.
    """
    bench = budget.bench
    ordered = sorted(models.values(), key=lambda model: -budget.cost(model, len(held.train)))
    spare: dict[str, Finished] = {}
    scored: dict[str, Finished] = {}
    refitted: dict[str, Finished] = {}
    stages = spare, scored, refitted

    def call(model: Model, train: LabeledData, test: LabeledData | None) -> Limited[Finished]:
        return Limited(partial(_fit, model, train, test, bench.seed, bench.metric), fit_patience(train))

    def calls() -> Iterator[tuple[tuple[str, int], Limited[Finished]]]:
        for model in ordered:
            rows = budget.affordable_rows(model, len(held.train), FITS_END)
            if _may_overrun(model, rows, budget):
                yield (model.name, 0), call(model, held.head(rows // SPARE_SHARE).train, held.test)
            yield (model.name, 1), call(model, held.head(rows).train, held.test)
        for model in ordered:
            if everything is not None and budget.cost(model, len(everything)) <= budget.left(0.95):
                yield (model.name, 2), call(model, everything, None)

    def tick() -> None:
        bench.tick()
        ready = len(spare | scored)
        # A member is worth a little of the time that is kept for saving, but a refit is not.
        late = budget.left(0.95 if ready == len(models) else 1.02) < 0
        if late and ready >= (len(models) if all_needed else 1):
            raise OutOfTime

    with suppress(OutOfTime):
        for (name, stage), future in run_calls(bench.executor, calls(), tick, width(bench.executor)):
            if not isinstance(answer := answer_of(future), str):
                stages[stage][name] = answer
                continue
            bench.failures[name] = answer
            if all_needed or models.keys() <= bench.failures.keys():
                raise TabscoutError(f"{name} failed: {answer}. Name another model with --model.")
    return spare | scored, refitted


def _may_overrun(model: Model, rows: int, budget: Budget) -> bool:
    """A cost that is scaled up from far fewer rows can be several times too low."""
    largest = max(budget.bench.sizes(model.name), default=rows)
    return rows > 2 * SPARE_SHARE * largest and SPARE_SHARE * budget.cost(model, rows) > budget.left()


def _fit(model: Model, train: LabeledData, test: LabeledData | None, seed: int, metric: str) -> Finished:
    with warnings.catch_warnings(action="ignore"):
        decider = model.fit(train, seed, metric)
        outcome = (
            None
            if test is None
            else FoldPredictions(test.y, decider.beliefs(test.X), test.target, groups=test.groups)
        )
    return Finished(decider, min(len(train), model.most_rows or len(train)), outcome)
