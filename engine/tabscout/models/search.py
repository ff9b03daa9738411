"""Find what to train: the race, then settings from similar datasets, then a combination."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress

from tabscout.core.errors import TabscoutError
from tabscout.models.budget import Budget
from tabscout.models.capacity import (
    max_scored_rows,
)
from tabscout.models.combining import Combination, best_combination
from tabscout.models.fit_cache import FitCache, FitRequest, OutOfTime
from tabscout.models.model import Model
from tabscout.models.race import Race
from tabscout.models.settings_transfer import transfer_order
from tabscout.tasks.predictions import FoldPredictions

PROBE_ROWS = 500
PROBE_CELLS = 50_000
# Folds are added until this many rows are scored, and under a budget at least until the fewer.
ENOUGH_SCORED, MIN_SCORED = 4000, 500
FINALISTS = 3
UNBUDGETED_TRANSFERS = 10
# Shares of the budget: what all models on all the search's folds may cost, and when each stage ends.
RACE_COST, RACE_END, EARLIEST_END, LATEST_END, FITS_END = 0.35, 0.45, 0.5, 0.75, 0.88


class ModelSearch:
    """Chooses models within a budget, leaving time to fit them at the sizes in `final_rows`."""

    def __init__(
        self, cache: FitCache, budget: Budget, models: Sequence[Model], final_rows: Sequence[int]
    ) -> None:
        self.cache, self.budget, self.models, self.final_rows = cache, budget, models, final_rows

    def race(self) -> None:
        """Race the models, and leave the few leaders with predictions for the same rows."""
        cache, budget = self.cache, self.budget
        self.probe()
        self._fit_to_budget()
        race = Race(cache, self.models, budget.curves)
        while (fits := race.next_round()) and self._fits_in(fits, RACE_END):
            self._run(iter(sorted(fits, key=lambda fit: -budget.cost(fit.model, fit.rows))), EARLIEST_END)
        if (leader := race.leader()) is None:
            name, reason = next(iter(cache.failures.items()))
            raise TabscoutError(f"No model could be fitted ({name}: {reason}). Check the models in use.")
        others = [
            m for m in self.models if m is not leader and cache.sizes(m.name) and m.name not in cache.failures
        ]
        others.sort(key=lambda model: -race.lead(model, leader).mean)
        self._run(self._completing([leader, *others[: FINALISTS - 1]]), self._end())

    def probe(self) -> None:
        """A first small fit of each model, which also tells what larger ones will cost."""
        cache = self.cache
        rows = PROBE_ROWS // (2 if len(cache.splits[0].train.features) * PROBE_ROWS > PROBE_CELLS else 1)
        rows = max(rows, cache.min_rows)
        fits = (
            FitRequest(m, rows if 1.5 * rows < cache.max_rows(m) else cache.max_rows(m)) for m in self.models
        )
        self._run(fits, RACE_END)

    def transfer(self, variants: Mapping[str, Model], without_family: str | None = None) -> None:
        """Try other settings of the models, in the order in which they helped on similar datasets."""
        cache = self.cache
        parents = {model.name: model for model in self.models}
        offered = parents | {name: m for name, m in variants.items() if name.partition("/")[0] in parents}
        firsts = {name: cache.by_fit[name, sizes[0], 0] for name in parents if (sizes := cache.sizes(name))}
        tried = [name for name in offered if cache.is_complete(name)]
        untried = [name for name in offered if name not in tried and name not in cache.failures]
        briers = {name: predictions.squared_error() for name, predictions in firsts.items()}
        order = transfer_order(briers, tried, untried, without_family)
        order = order if self.budget.limited else order[:UNBUDGETED_TRANSFERS]
        self._run(self._completing([offered[name] for name in order]), self._end())

    def complete(self) -> None:
        """Give each model all its folds, if there is time."""
        self._run(self._completing(self.models), self._end())

    def fold_predictions(self) -> dict[str, FoldPredictions]:
        """The out-of-fold predictions of the models that have had the most folds, the best first."""
        cache = self.cache
        names = [name for name in cache.models if name not in cache.failures]
        scores = {name: measured for name in names if (measured := cache.measured(name))}
        if not scores:
            raise TabscoutError("No model could be fitted in time. Give a larger budget.")
        if complete := {name: s for name, s in scores.items() if cache.is_complete(name)}:
            scores = complete
        folds = max(measured.folds for measured in scores.values())
        ranked = sorted(scores, key=lambda name: -scores[name].merit)
        return {name: scores[name].predictions for name in ranked if scores[name].folds == folds}

    def combine(self, fold_predictions: Mapping[str, FoldPredictions]) -> Combination:
        left = self.budget.left(FITS_END)

        def allowed(names: Collection[str]) -> bool:
            # The rule learner is not scikit-learn's, so a blend with it could not be exported.
            models = [self.cache.models[name] for name in names]
            return "rules" not in names and self._finishing(models, left) <= left

        return best_combination(fold_predictions, self.cache.metric, allowed)

    def _fit_to_budget(self) -> None:
        """Give up folds, and then rows, until the models can be compared in their share of the time."""
        cache, budget, scored = self.cache, self.budget, len(self.cache.splits[0].test)
        wanted = min(ENOUGH_SCORED, max_scored_rows(cache.splits[0].test) or ENOUGH_SCORED)
        enough, fewest = (min(cache.folds, math.ceil(rows / scored)) for rows in (wanted, MIN_SCORED))
        least = max([1, *(rows for model in self.models for rows in cache.sizes(model.name))])

        def cost() -> float:
            return cache.folds * sum(budget.cost(m, cache.rows) for m in self.models) / cache.runner.width

        cache.folds = enough
        while cost() > RACE_COST * budget.seconds and (cache.folds > 1 or cache.rows > least):
            if cache.folds > fewest or cache.rows == least:
                cache.folds -= 1
            else:
                cache.rows = max(least, int(0.8 * cache.rows))

    def _finishing(self, models: Sequence[Model], longest: float = math.inf) -> float:
        """The time of their last fits. One that would take more than the `longest` is given fewer rows."""
        costs = (self.budget.cost(model, rows) for model in models for rows in self.final_rows)
        return self.budget.duration(min(cost, longest) for cost in costs)

    def _end(self) -> float:
        """The share of the budget at which the search must leave the rest to the final fits."""
        costly = sorted(self.models, key=lambda model: -self.budget.cost(model, self.final_rows[0]))
        return max(
            EARLIEST_END, min(LATEST_END, FITS_END - self._finishing(costly[:3]) / self.budget.seconds)
        )

    def _completing(self, models: Sequence[Model]) -> Iterator[FitRequest]:
        """Their missing fits. A model is passed over if they would not end in time."""
        end = self._end()
        for model in models:
            fits = [f for f in self.cache.completing(model) if (model.name, *f[1:]) not in self.cache.by_fit]
            if self._fits_in(fits, end):
                yield from fits

    def _fits_in(self, fits: Sequence[FitRequest], share: float) -> bool:
        costs = [self.budget.cost(fit.model, fit.rows) for fit in fits]
        return self.budget.duration(costs) <= self.budget.left(share)

    def _run(self, fits: Iterator[FitRequest], share: float) -> None:
        """Fits that overrun are waited for a little, but not once something else has a score."""
        cache, budget, report = self.cache, self.budget, self.cache.tick

        def tick() -> None:
            report()
            if cache.by_fit and budget.left(share + 0.08) < 0:
                raise OutOfTime

        with suppress(OutOfTime):
            cache.run(fits, max(2.0, budget.seconds / 2) if budget.limited else None, tick)
