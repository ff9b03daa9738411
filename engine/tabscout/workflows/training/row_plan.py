"""Whether `train` goes on from its sample to more rows of the table, to how many, and why."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from tabscout.core.errors import TabscoutError
from tabscout.core.fit_call import FitCall, FitFailure
from tabscout.core.jobs import job_count
from tabscout.core.memory import format_size, total_memory
from tabscout.core.message import Hint, Message, Public
from tabscout.models.budget import Budget
from tabscout.models.capacity import has_many_classes
from tabscout.models.catalogue import CATALOGUE
from tabscout.models.measuring import predict_split
from tabscout.models.model import Model
from tabscout.models.trainers import model_trainer
from tabscout.models.whole_file.costs import DISTRIBUTED_CELL_BYTES, RowCost
from tabscout.models.whole_file.curve import SPAN, CurveEnd
from tabscout.models.whole_file.distributed_fit import cluster_size
from tabscout.models.whole_file.settings import FAMILY, can_take_all_rows
from tabscout.tasks.cross_validation import fit_timeout
from tabscout.tasks.folds import Split
from tabscout.workflows.data.task import DatasetTask

DEFAULT_MEMORY_SHARE = 0.25
# The program and its idle workers take this much of the memory, or half of a small one.
PROGRAM_BYTES = 800 * 10**6
# Shares of the time: the least and the most for the sample, what the rows must fit in, and for the curve.
MIN_SAMPLE_SHARE, MAX_SAMPLE_SHARE, BOOSTING_SHARE, CURVE_SHARE = 0.1, 0.7, 0.5, 0.05
# A limit that leaves fewer than this many times the sample's rows is not worth a pass.
MIN_GROWTH = 1.5
# These validations place a row by its likeness to all others.
UNPLACEABLE = ("near_copies", "clusters", "originals")
NO_TIME = Message("There was no time for more. Allow more with {}.", Hint("budget"))


@dataclass(frozen=True)
class RowPlan:
    """Boosting is to take so many `rows` if there is a rising `curve`. The `reason` says why no others.

    It has `bytes` and `threads` on this machine, or else it runs on the `cluster`, with `cluster_threads`.
    """

    reason: Message | None
    rows: float = 0
    curve: CurveEnd | None = None
    bytes: int = 0
    threads: int = 1
    cluster: str | None = None
    cluster_threads: int = 0

    def sample_task(self, inner: DatasetTask) -> DatasetTask:
        """The rows for the sample's members. They lack those that will compare them with boosters."""
        return inner if self.curve is None else inner.set_aside()[0]

    def sample_budget(self, budget: Budget, sample_rows: int) -> Budget:
        """The time for the models of the sample, which is less the larger the table is."""
        if self.curve is None or not budget.limited:
            return budget
        share = min(MAX_SAMPLE_SHARE, max(MIN_SAMPLE_SHARE, sample_rows / self.rows))
        return Budget(budget.cache, budget.curves, budget.seconds - (1 - share) * budget.left(), budget.began)


def plan_rows(
    task: DatasetTask, inner: DatasetTask, models: Sequence[Model], budget: Budget, max_memory: int | None
) -> RowPlan:
    """`inner` is the task without its held-out rows. The `models` may become members."""
    if len(task.data) >= round(task.data.target.rows):
        return RowPlan(None)
    if obstacle := _obstacle(task, inner, models):
        return RowPlan(obstacle)
    plan = _within_limits(task, budget, max_memory or int(DEFAULT_MEMORY_SHARE * total_memory()))
    if plan.rows < min(task.about.rows - task.about.rows_without_class, MIN_GROWTH * len(task.data)):
        return plan
    return _with_curve(plan, budget.cache.splits[0], budget)


def _obstacle(task: DatasetTask, inner: DatasetTask, models: Sequence[Model]) -> Message | None:
    sample = Hint("sample")
    if task.scoring.is_sample_given:
        return Message("That is what {} allows.", sample)
    if not any(map(can_take_all_rows, models)):
        return Message("Only lightgbm, chosen or named, goes on to all. Give others more with {}.", sample)
    if task.recipe is not None:
        return Message("A recipe learns from the sample only. Enlarge that with {}.", sample)
    if has_many_classes(task.data):
        return Message("There are too many classes to boost on all rows.")
    if task.validation.kind in UNPLACEABLE:
        return Message("The validation compares rows, which takes a sample. Enlarge it with {}.", sample)
    try:
        inner.hold_out()
    except TabscoutError:
        return Message("There are too few groups or times to stop a booster on.")
    return None


def _within_limits(task: DatasetTask, budget: Budget, max_memory: int) -> RowPlan:
    cost, total, runner = (
        RowCost.of(task.data),
        task.about.rows - task.about.rows_without_class,
        budget.cache.runner,
    )
    size = max(max_memory // 2, max_memory - PROGRAM_BYTES)
    full = Message(
        "No more fit in {}. Allow more with {}.", Public(format_size(max_memory)), Hint("max_memory")
    )
    plan = RowPlan(full, size / cost.bytes(), None, size, job_count(runner.jobs))
    if plan.rows < total and isinstance(runner.cluster, str):
        room, threads = cluster_size(runner.cluster)
        if (rows := room / cost.bytes(DISTRIBUTED_CELL_BYTES)) > plan.rows:
            full = Message("No more fit in the memory of the cluster's workers.")
            plan = replace(plan, reason=full, rows=rows, cluster=runner.cluster, cluster_threads=threads)
    in_time = cost.rows_in(BOOSTING_SHARE * budget.left(), plan.cluster_threads or plan.threads)
    if in_time < min(total, plan.rows):
        return replace(plan, reason=NO_TIME, rows=in_time)
    if plan.rows < total:
        return plan
    if plan.cluster:
        return replace(
            plan, reason=Message("The learning curve still rose, so the cluster took all."), rows=total
        )
    return replace(plan, reason=Message("The learning curve still rose at the sample's size."), rows=total)


def _with_curve(plan: RowPlan, split: Split, budget: Budget) -> RowPlan:
    cache = budget.cache
    trainer = model_trainer(CATALOGUE[FAMILY], cache.seed, cache.metric, landmarker=True)
    rows = min(len(split.train), RowCost.of(split.train).rows_in(CURVE_SHARE * budget.left(), 1))
    sizes = [max(cache.min_rows, int(rows / SPAN)), max(SPAN * cache.min_rows, int(rows))]
    calls = [
        (point, FitCall(partial(predict_split, trainer, split.head(size)), fit_timeout(split.train)))
        for point, size in enumerate(sizes)
    ]
    points = dict(cache.runner.run(calls, cache.tick))
    fewer, more = points[0], points[1]
    if isinstance(fewer, FitFailure) or isinstance(more, FitFailure):
        cache.failures[FAMILY] = next(point for point in (fewer, more) if isinstance(point, FitFailure))
        return RowPlan(Message("Only lightgbm goes on to all rows, and it failed."))
    if (curve := CurveEnd(fewer, more)).is_flat:
        flat = Message("More would not help: {:,} did as well as {:,}.", fewer.train_rows, more.train_rows)
        return RowPlan(flat)
    return replace(plan, curve=curve)
