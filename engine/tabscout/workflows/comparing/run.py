"""One run of `compare`: its clock, its advice, and its leaderboard at any moment."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from typing import Any

from tabscout.core.errors import Stopped, TabscoutError
from tabscout.core.jobs import width
from tabscout.core.progress import Progress, Step
from tabscout.evaluation.scoring import Scoring
from tabscout.models.curves import Curves, Estimate
from tabscout.models.fit_cache import Fit, FitCache, OutOfTime
from tabscout.models.measurement import Measurement
from tabscout.models.model import Model
from tabscout.models.race import Race
from tabscout.workflows.advice.recommend import recommend
from tabscout.workflows.base.registry import Registry
from tabscout.workflows.comparing.results import Comparison, ModelResult, Status
from tabscout.workflows.data.dataset import Dataset
from tabscout.workflows.data.task_builder import make_task

# A model within this many standard errors of the best is tied. One that was dropped has to be within one.
TIED_ERRORS = 2.0
REDRAW_SECONDS = 0.3
SHORTEST_FIRST_FIT = 5.0
ORDER: tuple[Status, ...] = ("best", "tied", "behind", "unfinished", "dropped", "failed")


def past_measurements(shelf: Registry, without_family: str | None) -> dict[str, list[Measurement]]:
    """Each stored dataset's curves and scores, for the models as they are now."""
    versions = {name: model.version for name, model in shelf.models.items()}
    return {
        entry.name: [m for m in entry.measurements if versions.get(m.model) == m.version]
        for entry in shelf.base.entries(features=())
        if entry.family != without_family
    }


class CompareRun:
    """The budget starts once the table has been read."""

    def __init__(
        self,
        dataset: Dataset,
        scoring: Scoring,
        models: Sequence[Model],
        executor: Executor,
        progress: Progress,
        budget: float | None,
        timeout: float | None,
    ) -> None:
        self.dataset, self.progress, self.budget = dataset, progress, budget
        self.task = make_task(dataset, scoring, progress)
        self.bench = FitCache(self.task.splits, scoring.metric, scoring.seed, executor, self._tick, timeout)
        self.judge = Race(self.bench, models, Curves({}, scoring.metric))
        first, *others = (split.test.target for split in self.task.splits)
        self.baseline = first.joined(others).baseline(scoring.metric)
        self.began = self._drawn = time.monotonic()
        self.raced = False
        self._shown: tuple[int, Comparison] | None = None

    def measure_all(self) -> Comparison:
        # Fold by fold, so that the leaderboard fills early and a model that hangs does so only once.
        fits = [fit for model in reversed(self.judge.models) for fit in self.bench.completing(model)]
        return self._run(lambda: self.bench.run(sorted(fits, key=lambda fit: fit.fold)))

    def race(self, shelf: Registry, without_family: str | None) -> Comparison:
        bench, self.raced = self.bench, True
        past = past_measurements(shelf, without_family)
        race = self.judge = Race(bench, self.judge.models, Curves(past, bench.metric))
        advised = bool(past) and len(race.models) > 1

        def opening() -> Iterator[Fit]:
            """Cores that the advice leaves free make fits that do not depend on it. The rest follow it."""
            if self.budget is None and width(bench.executor) > 1:
                yield from race.favourite_fits()
            if self.budget is not None or width(bench.executor) > 2:
                yield from race.small_fits()
            if advised:
                self._take_advice(without_family)
            if self.budget is None:
                yield from race.favourite_fits()
            yield from race.small_fits()

        def run() -> None:
            # Under a budget an answer comes first, and no model that hangs may use up the time.
            timeout = self.budget and max(SHORTEST_FIRST_FIT, self.budget / 3)
            bench.run(opening(), timeout, ahead=len(race.models) + 3)
            bench.run(race.favourite_fits())
            while fits := race.next_round():
                bench.run(fits)

        return self._run(run)

    def _take_advice(self, without_family: str | None) -> None:
        """It may have half of the budget."""

        def report(step: Step) -> None:
            self.progress(replace(step, partial=None))
            self._check_time(0.5)

        options: dict[str, Any] = vars(self.task.scoring)
        try:
            advice = recommend(self.dataset, without_family=without_family, progress=report, **options)
        except (OutOfTime, TabscoutError):  # The race can do without.
            return
        expected = {
            r.model: Estimate(r.expected_score, r.standard_error)
            for r in advice.ranking
            # Forecasts of another metric give only the order.
            if r.expected_score is not None and r.low is not None and advice.metric == self.bench.metric
        }
        self.judge.advise([ranked.model for ranked in advice.ranking], expected)
        self.judge.curves.favour({similar.dataset for similar in advice.similar})

    def _run(self, work: Callable[[], None]) -> Comparison:
        try:
            work()
        except (Stopped, KeyboardInterrupt):
            return replace(self._board(), state="stopped")
        except OutOfTime:
            return replace(self._board(), state="out of time")
        return replace(self._board(), state="finished")

    def _tick(self) -> None:
        done = len(self.bench.outcomes) + len(self.bench.failures)
        if not self._shown or (self._shown[0] != done and time.monotonic() > self._drawn + REDRAW_SECONDS):
            self._shown, self._drawn = (done, self._board()), time.monotonic()
        total = None if self.raced else len(self.judge.models) * self.bench.folds
        self.progress(Step("Racing" if self.raced else "Measuring", done, total, "fits", self._shown[1]))
        if self.bench.outcomes:
            self._check_time(1)

    def _check_time(self, share: float) -> None:
        if self.budget is not None and time.monotonic() - self.began > share * self.budget:
            raise OutOfTime

    def _board(self) -> Comparison:
        leader, metric = self.judge.leader(), self.bench.metric
        alive = self.judge.challengers(leader) if leader and self.raced else []
        results = [self._result(model, leader, model in alive) for model in self.judge.models]
        results.sort(key=lambda result: (ORDER.index(result.status), result.gap is None, -(result.gap or 0)))
        return Comparison(
            self.task.about,
            metric,
            leader.name if leader else None,
            sum(result.score is not None for result in results) > 1,
            self.baseline,
            self.bench.folds,
            self.raced,
            "running",
            tuple(results),
            self.task,
            self.bench.snapshot(),
        )

    def _result(self, model: Model, leader: Model | None, alive: bool) -> ModelResult:
        bench, name = self.bench, model.name
        if name in bench.failures:
            return ModelResult(name, "failed", seconds=bench.seconds(name), failure=bench.failures[name])
        if (standing := bench.standing(name)) is None or leader is None:
            return ModelResult(name, "unfinished")
        ours, theirs = bench.paired(name, leader.name)
        (gap, error), complete = ours.lead_over(theirs), bench.is_complete(name)
        status: Status
        if model is leader:
            status = "best"
        elif not complete and (alive or not self.raced):
            status = "unfinished"
        elif standing.rows == bench.top(model) and gap >= -(TIED_ERRORS if complete else 1) * error:
            status = "tied"
        else:
            status = "behind" if complete else "dropped"
        return ModelResult(
            name,
            status,
            standing.score,
            standing.standard_error,
            gap,
            standing.outcome.train_rows
            if standing.rows == bench.rows and self.task.times is None
            else standing.rows,
            standing.folds,
            complete,
            bench.seconds(name),
            standing.outcome.fit_seconds,
            standing.outcome.predict_seconds,
            tuple(bench.curve(name)),
        )
