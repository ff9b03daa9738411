"""One run of `train`. Some rows are set aside first, and do nothing but give the score."""

import time
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

from tabscout.core.errors import TabscoutError, unknown
from tabscout.core.jobs import Limited, run_calls
from tabscout.core.progress import Progress, Step
from tabscout.evaluation.examples import LabeledData
from tabscout.evaluation.folds import Split
from tabscout.evaluation.measured import MeasuredScore
from tabscout.evaluation.scoring import Scoring
from tabscout.models.added import estimator_types
from tabscout.models.budget import Budget
from tabscout.models.catalogue import CATALOGUE
from tabscout.models.combining import COMBINERS, Combination
from tabscout.models.curves import Curves
from tabscout.models.finishing import finish
from tabscout.models.fit_cache import FitCache, fit_patience
from tabscout.models.measuring import SMALLEST_CURVE_ROWS, answer_of
from tabscout.models.model import Model
from tabscout.models.model_file import untrusted_types, write_model
from tabscout.models.search import ENOUGH_SCORED, FINALISTS, Search
from tabscout.models.trained import Trained
from tabscout.models.variants import ENSEMBLES, VARIANTS
from tabscout.workflows.base.registry import Registry
from tabscout.workflows.comparing.run import past_measurements
from tabscout.workflows.data.dataset import Dataset
from tabscout.workflows.data.task_builder import make_task
from tabscout.workflows.training.origin import Plan, origin_of
from tabscout.workflows.training.results import Member, Training

# On more rows than this, a short budget goes to more members, and not to fitting them again on all rows.
REFITTED_ROWS = 5000


class TrainRun:
    """The budget starts once the table has been read."""

    def __init__(
        self,
        dataset: Dataset,
        scoring: Scoring,
        executor: Executor,
        seconds: float | None,
        without_family: str | None,
        progress: Progress,
    ) -> None:
        self.dataset, self.progress, self.without_family = dataset, progress, without_family
        self.shelf, self.task = Registry.load(), make_task(dataset, scoring, progress)
        self.offered = {**VARIANTS, **ENSEMBLES, **self.shelf.models}
        self.origin = origin_of(dataset, self.task, progress)
        began, self.stage = time.monotonic(), "Racing"
        self.inner, self.held = self.task.set_aside()
        splits = [split.with_test_sample(ENOUGH_SCORED, scoring.seed) for split in self.inner.splits]
        self.bench = FitCache(splits, scoring.metric, scoring.seed, executor, self._tick, every_metric=False)
        curves = Curves(past_measurements(self.shelf, without_family), scoring.metric)
        self.budget = Budget(self.bench, curves, seconds, began)

    def train(self, plan: Plan, exportable: bool) -> tuple[Trained, Training]:
        task, metric = self.task, self.bench.metric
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
        measured, target = MeasuredScore(outcome, metric), task.about.target
        parsings = {column.name: column.parsing for column in (*task.columns, self.dataset.column(target))}
        trained = Trained(
            target,
            task.examples.classes,
            metric,
            parsings,
            {new: old for old, new in self.dataset.choices.rename.items()},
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
            len({name for name, _, _ in self.bench.outcomes} | weights.keys()),
            {
                model: reason
                for model, reason in self.bench.failures.items()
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
            models = [m for m in self.shelf.pick_models() if not (exportable and m.name == "rules")]
            search = Search(self.bench, self.budget, self._storable(models), rows)
            search.race()
            if plan is not None:
                return COMBINERS[plan](dict(islice(search.outcomes().items(), FINALISTS)))
            self.stage = "Trying settings from similar datasets"
            search.transfer(self.without_family)
            return search.combine(search.outcomes())
        weights: Mapping[str, float] = {plan: 1.0} if isinstance(plan, str) else plan
        if strangers := weights.keys() - self.offered.keys():
            raise unknown("model", min(strangers), [*self.shelf.models, *COMBINERS, *self.offered])
        models = [self.offered[name] for name in weights]
        if len(self._storable(models)) < len(models):
            name, reason = next(iter(self.bench.failures.items()))
            raise TabscoutError(f"{name} cannot be trained: {reason}. Name another model with --model.")
        if self.budget.limited:
            Search(self.bench, self.budget, models, rows).probe()
        return Combination(weights)

    def _storable(self, models: Sequence[Model]) -> list[Model]:
        """Each added model is tried on a few rows, to see that a file of it could be loaded."""
        added = [m for m in models if m.name in self.shelf.models and m is not CATALOGUE.get(m.name)]
        train = self.bench.splits[0].head(SMALLEST_CURVE_ROWS).train
        seconds = min(fit_patience(train), max(5.0, self.budget.seconds / 4))
        calls = [(m.name, Limited(partial(_check_storable, m, train), seconds)) for m in added]
        for name, future in run_calls(self.bench.executor, calls, self._tick):
            if reason := answer_of(future):
                self.bench.failures[name] = reason
        return [model for model in models if model.name not in self.bench.failures]

    def _tick(self) -> None:
        if self.budget.limited:
            seconds = self.budget.seconds
            self.progress(Step(self.stage, min(seconds, seconds - self.budget.left()), seconds, "s"))
        else:
            self.progress(Step(self.stage, len(self.bench.outcomes), None, "fits"))


def _check_storable(model: Model, train: LabeledData) -> None:
    if types := untrusted_types(model.fit(train), estimator_types([model.make(train)])):
        raise TypeError(f"a model file cannot safely hold its {', '.join(types)}")
