"""One run of `train`. Some rows are set aside first, and do nothing but give the score."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

from tabscout.core.errors import TabscoutError, unknown
from tabscout.core.fit_call import Failure, FitCall
from tabscout.core.fit_runner import FitRunner
from tabscout.core.progress import Progress, Step
from tabscout.models.added import estimator_types
from tabscout.models.budget import Budget
from tabscout.models.capacity import (
    MANY_CLASSES,
    has_many_classes,
    with_bounded_test,
)
from tabscout.models.combining import COMBINERS, Combination
from tabscout.models.curves import Curves
from tabscout.models.finishing import finish
from tabscout.models.fit_cache import FitCache
from tabscout.models.model import Model
from tabscout.models.model_file import untrusted_types, write_model
from tabscout.models.search import ENOUGH_SCORED, FINALISTS, ModelSearch
from tabscout.models.trained import Trained
from tabscout.models.variants import ENSEMBLES, VARIANTS
from tabscout.tasks.folds import Split
from tabscout.tasks.labeled_data import LabeledData
from tabscout.tasks.measured import MeasuredScore
from tabscout.tasks.predictions import FoldPredictions
from tabscout.tasks.scoring import Scoring
from tabscout.tasks.validation import fit_timeout
from tabscout.workflows.base.registry import Registry
from tabscout.workflows.data.dataset import Dataset
from tabscout.workflows.data.schemas import schema_of
from tabscout.workflows.runtime import Runtime
from tabscout.workflows.training.origin import Plan, origin_of
from tabscout.workflows.training.results import Member, Training

# On more rows than this, a short budget goes to more members, and not to fitting them again on all rows.
REFITTED_ROWS = 5000

past_measurements = Registry.past_measurements


class TrainRun:
    """Chooses, fits and scores a model. The budget starts once the table has been read."""

    def __init__(
        self,
        dataset: Dataset,
        scoring: Scoring,
        runner: FitRunner,
        seconds: float | None,
        without_family: str | None,
        progress: Progress,
    ) -> None:
        self.dataset, self.progress = dataset, progress
        runtime = Runtime(without_family=without_family)
        runtime.runner = runner
        self.registry, self.task = runtime.registry(), runtime.task(dataset, scoring, progress)
        self.offered = {**VARIANTS, **ENSEMBLES, **self.registry.models}
        self.origin = origin_of(dataset, self.task, progress)
        began, self.stage = time.monotonic(), "Racing"
        self.inner, held = self.task.set_aside()
        self.held = with_bounded_test(Split(self.inner.examples, held), scoring.seed).test
        splits = [split.with_test_sample(ENOUGH_SCORED, scoring.seed) for split in self.inner.splits]
        self.cache = FitCache(
            splits, scoring.metric, scoring.seed, runtime.runner, self._tick, every_metric=False
        )
        curves = Curves(past_measurements(self.registry), scoring.metric)
        self.budget = Budget(self.cache, curves, seconds, began)

    def train(self, plan: Plan, exportable: bool) -> tuple[Trained, Training]:
        task, metric = self.task, self.cache.metric
        combination = self._choose(plan, exportable)
        self.stage = "Fitting"
        recipe, train = self.inner.prepared(self.progress)
        test = self.held if recipe is None else self.held.with_matrix(recipe.transform(self.held.X))
        last_recipe, everything = (None, None) if task.test is not None else task.prepared(self.progress)
        models = {name: self.offered[name] for name in combination.weights}
        fits, refits = finish(models, Split(train, test), everything, self.budget, plan is not None)
        combination = combination.among(fits)
        outcome = combination.outcome({name: fit.outcome for name, fit in fits.items() if fit.outcome})
        if recipe is None or refits.keys() >= fits.keys():  # Members cannot mix two fittings of a recipe.
            fits, recipe = fits | refits, last_recipe or recipe

        weights = combination.weights
        name = plan if isinstance(plan, str) else "blend" if len(weights) > 1 else next(iter(weights))
        members = tuple(
            Member(
                member, models[member].description, None if combination.stacker else weight, fits[member].rows
            )
            for member, weight in weights.items()
        )
        measured = MeasuredScore(outcome, metric)
        trained = Trained(
            schema_of(self.dataset, task.columns, task.layout.levels, self.progress),
            task.examples.classes,
            metric,
            task.layout,
            recipe,
            {member: fits[member].decider for member in weights},
            combination,
            {**self.origin, "model": name, "members": members, "score": measured.score},
        )
        return trained, Training(
            task.about,
            "",
            name,
            members,
            metric,
            measured.score,
            measured.standard_error,
            len(test),
            test.target.baseline(metric),
            len({name for name, _, _ in self.cache.outcomes} | weights.keys()),
            {
                model: failure.reason
                for model, failure in self.cache.failures.items()
                if model not in {*VARIANTS, *weights}
            },
            0.0,
        )

    def store(self, trained: Trained, training: Training, path: Path, inputs: Sequence[Path]) -> Training:
        self.progress(Step("Saving the model"))
        write_model(trained, self.task.examples.X, path, inputs, self.budget.left())
        return replace(training, path=str(path), seconds=time.monotonic() - self.budget.began)

    def _choose(self, plan: Plan, exportable: bool) -> Combination:
        rows = [len(self.inner.examples), len(self.task.examples)]
        rows = rows if rows[1] <= REFITTED_ROWS and self.task.test is None else rows[:1]
        if plan is None or (isinstance(plan, str) and plan in COMBINERS):
            models = [m for m in self.registry.pick_models() if not (exportable and m.name == "rules")]
            if plan == "stacking" and has_many_classes(self.task.examples):
                raise TabscoutError(f"Stacking takes at most {MANY_CLASSES} classes. Use --model voting.")
            search = ModelSearch(self.cache, self.budget, self._storable(models), rows)
            search.race()
            if plan is not None:
                return self._combined(plan, dict(islice(search.outcomes().items(), FINALISTS)))
            self.stage = "Trying settings from similar datasets"
            search.transfer(self.registry.without_family)
            return search.combine(search.outcomes())
        weights: Mapping[str, float] = {plan: 1.0} if isinstance(plan, str) else plan
        if strangers := weights.keys() - self.offered.keys():
            raise unknown("model", min(strangers), [*self.registry.models, *COMBINERS, *self.offered])
        models = [self.offered[name] for name in weights]
        if len(self._storable(models)) < len(models):
            name, reason = next(iter(self.cache.failures.items()))
            raise TabscoutError(f"{name} cannot be trained: {reason}. Name another model with --model.")
        if self.budget.limited:
            ModelSearch(self.cache, self.budget, models, rows).probe()
        return Combination(weights)

    def _combined(self, method: str, members: Mapping[str, FoldPredictions]) -> Combination:
        call = FitCall(partial(COMBINERS[method], members), fit_timeout(self.task.examples, len(members)))
        result = self.cache.runner.run_one(call, self._tick)
        if isinstance(result, Failure):
            raise TabscoutError(f"{method} failed: {result}. Name another model with --model.")
        return result

    def _storable(self, models: Sequence[Model]) -> list[Model]:
        """Each added model is tried on a few rows, to see that a file of it could be loaded."""
        added = [m for m in models if m.name in self.registry.added_models()]
        train = self.cache.splits[0].head(self.cache.min_rows).train
        seconds = min(fit_timeout(train), max(5.0, self.budget.seconds / 4))
        calls = [(m.name, FitCall(partial(_check_storable, m, train), seconds)) for m in added]
        for name, failure in self.cache.runner.run(calls, self._tick):
            if failure is not None:
                self.cache.failures[name] = failure
        return [model for model in models if model.name not in self.cache.failures]

    def _tick(self) -> None:
        if self.budget.limited:
            seconds = self.budget.seconds
            self.progress(Step(self.stage, min(seconds, seconds - self.budget.left()), seconds, "s"))
        else:
            self.progress(Step(self.stage, len(self.cache.outcomes), None, "fits"))


def _check_storable(model: Model, train: LabeledData) -> None:
    if types := untrusted_types(model.fit(train), estimator_types([model.make(train)])):
        raise TypeError(f"a model file cannot safely hold its {', '.join(types)}")
