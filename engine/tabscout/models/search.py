"""Find what to train: the race, then settings from similar datasets, then a combination."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress

from tabscout.core.errors import TabscoutError
from tabscout.core.jobs import width
from tabscout.evaluation.predictions import FoldPredictions
from tabscout.models.budget import Budget
from tabscout.models.combining import Combination, best_combination
from tabscout.models.fit_cache import Fit, FitCache, OutOfTime
from tabscout.models.model import Model
from tabscout.models.race import Race
from tabscout.models.transfer import transfer_order
from tabscout.models.variants import VARIANTS

PROBE_ROWS = 500
PROBE_CELLS = 50_000
# Folds are added until this many rows are scored, and under a budget at least until the fewer.
ENOUGH_SCORED, MIN_SCORED = 4000, 500
FINALISTS = 3
UNBUDGETED_TRANSFERS = 10
# Shares of the budget: what all models on all the search's folds may cost, and when each stage ends.
RACE_COST, RACE_END, EARLIEST_END, LATEST_END, FITS_END = 0.35, 0.45, 0.5, 0.75, 0.88


class Search:
    """`final_rows` are the sizes at which the chosen models must still be fitted."""

    def __init__(
        self, bench: FitCache, budget: Budget, models: Sequence[Model], final_rows: Sequence[int]
    ) -> None:
        self.bench, self.budget, self.models, self.final_rows = bench, budget, models, final_rows

    def race(self) -> None:
        """Leaves the few leading models with predictions for the same rows."""
        bench, budget = self.bench, self.budget
        self.probe()
        self._fit_to_budget()
        race = Race(bench, self.models, budget.curves)
        while (fits := race.next_round()) and self._fits_in(fits, RACE_END):
            self._run(iter(sorted(fits, key=lambda fit: -budget.cost(fit.model, fit.rows))), EARLIEST_END)
        if (leader := race.leader()) is None:
            name, reason = next(iter(bench.failures.items()))
            raise TabscoutError(f"No model could be fitted ({name}: {reason}). Check the models in use.")
        others = [
            m for m in self.models if m is not leader and bench.sizes(m.name) and m.name not in bench.failures
        ]
        others.sort(key=lambda model: -race.lead(model, leader).mean)
        self._run(self._completing([leader, *others[: FINALISTS - 1]]), self._end())

    def probe(self) -> None:
        """A first small fit of each model, which also tells what larger ones will cost."""
        bench = self.bench
        rows = PROBE_ROWS // (2 if len(bench.splits[0].train.features) * PROBE_ROWS > PROBE_CELLS else 1)
        fits = (Fit(m, rows if 1.5 * rows < bench.top(m) else bench.top(m)) for m in self.models)
        self._run(fits, RACE_END)

    def transfer(self, without_family: str | None = None) -> None:
        bench = self.bench
        parents = {model.name: model for model in self.models}
        offered = parents | {name: m for name, m in VARIANTS.items() if name.partition("/")[0] in parents}
        firsts = {name: bench.outcomes[name, sizes[0], 0] for name in parents if (sizes := bench.sizes(name))}
        tried = [name for name in offered if bench.is_complete(name)]
        untried = [name for name in offered if name not in tried and name not in bench.failures]
        briers = {name: outcome.brier() for name, outcome in firsts.items()}
        order = transfer_order(briers, tried, untried, without_family)
        order = order if self.budget.limited else order[:UNBUDGETED_TRANSFERS]
        self._run(self._completing([offered[name] for name in order]), self._end())

    def outcomes(self) -> dict[str, FoldPredictions]:
        """The out-of-fold predictions of the models that have had the most folds, the best first."""
        bench = self.bench
        names = [name for name in bench.models if name not in bench.failures]
        standings = {name: standing for name in names if (standing := bench.standing(name))}
        if not standings:
            raise TabscoutError("No model could be fitted in time. Give a larger budget.")
        if complete := {name: s for name, s in standings.items() if bench.is_complete(name)}:
            standings = complete
        folds = max(standing.folds for standing in standings.values())
        ranked = sorted(standings, key=lambda name: -standings[name].merit)
        return {name: standings[name].outcome for name in ranked if standings[name].folds == folds}

    def combine(self, outcomes: Mapping[str, FoldPredictions]) -> Combination:
        left = self.budget.left(FITS_END)

        def allowed(names: Collection[str]) -> bool:
            # The rule learner is not scikit-learn's, so a blend with it could not be exported.
            models = [self.bench.models[name] for name in names]
            return "rules" not in names and self._finishing(models, left) <= left

        return best_combination(outcomes, self.bench.metric, allowed)

    def _fit_to_budget(self) -> None:
        """Give up folds, and then rows, until the models can be compared in their share of the time."""
        bench, budget, scored = self.bench, self.budget, len(self.bench.splits[0].test)
        enough, fewest = (min(bench.folds, math.ceil(n / scored)) for n in (ENOUGH_SCORED, MIN_SCORED))
        least = max([1, *(rows for model in self.models for rows in bench.sizes(model.name))])

        def cost() -> float:
            return bench.folds * sum(budget.cost(m, bench.rows) for m in self.models) / width(bench.executor)

        bench.folds = enough
        while cost() > RACE_COST * budget.seconds and (bench.folds > 1 or bench.rows > least):
            if bench.folds > fewest or bench.rows == least:
                bench.folds -= 1
            else:
                bench.rows = max(least, int(0.8 * bench.rows))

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

    def _completing(self, models: Sequence[Model]) -> Iterator[Fit]:
        """Their missing fits. A model is passed over if they would not end in time."""
        end = self._end()
        for model in models:
            fits = [
                f for f in self.bench.completing(model) if (model.name, *f[1:]) not in self.bench.outcomes
            ]
            if self._fits_in(fits, end):
                yield from fits

    def _fits_in(self, fits: Sequence[Fit], share: float) -> bool:
        costs = [self.budget.cost(fit.model, fit.rows) for fit in fits]
        return self.budget.duration(costs) <= self.budget.left(share)

    def _run(self, fits: Iterator[Fit], share: float) -> None:
        """Fits that overrun are waited for a little, but not once something else has a score."""
        bench, budget, report = self.bench, self.budget, self.bench.tick

        def tick() -> None:
            report()
            if bench.outcomes and budget.left(share + 0.08) < 0:
                raise OutOfTime

        with suppress(OutOfTime):
            bench.run(fits, max(2.0, budget.seconds / 2) if budget.limited else None, tick)
