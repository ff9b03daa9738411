"""One column before and after one step, by class or range, and what other numbers of intervals give."""

from dataclasses import dataclass, replace

import numpy as np

from tabscout.core.progress import Progress, ProgressStep, silent
from tabscout.preparing.fitted_recipe import make_preparer
from tabscout.preparing.fitting import FittedStep
from tabscout.preparing.ranges import in_ranges
from tabscout.stats.arrays import Floats, Indices, Mask
from tabscout.stats.contingency import contingency
from tabscout.stats.entropy import mutual_information
from tabscout.tasks.labeled_data import Feature, LabeledData

BINS = 48
MAX_CLASSES = 4  # The ranges of a quantity are all shown.
MAX_LABELS = 6


@dataclass(frozen=True)
class ClassHistogram:
    """Rows of each class, in equal bins from `low` to `high`, or under each of the `labels`."""

    counts: dict[str, tuple[int, ...]]
    low: float = 0.0
    high: float = 0.0
    labels: tuple[str, ...] = ()
    is_clock: bool = False


@dataclass(frozen=True)
class IntervalCountOption:
    """A number of intervals. More give more `bits` about the target, but the `smallest` has fewer rows."""

    intervals: int
    bits: float
    smallest: int


@dataclass(frozen=True)
class StepDetail:
    """A column before and after a step. Each cut lies at the start of one of `cut_bins`."""

    name: str
    before: ClassHistogram
    after: ClassHistogram | None
    cut_bins: tuple[int, ...] = ()
    now: IntervalCountOption | None = None
    presets: tuple[IntervalCountOption, ...] = ()


def step_detail(stage: FittedStep, name: str, progress: Progress = silent) -> StepDetail:
    cuts = tuple(stage.preparer.learned_[name].get("cuts", ()))
    before, after = _spread(stage.before, name, cuts), _spread(stage.after, name)
    assert before is not None
    if name in stage.preparer.clocks:
        before = replace(before, is_clock=True)
        after = after and replace(after, is_clock=not stage.preparer.rewrites)
    if stage.step.action != "discretize":
        return StepDetail(name, before, after)
    data = in_ranges(stage.before)
    (values, feature), y = _column(data, name), data.y
    setting, presets = stage.step.entry.setting, []
    for value in setting.presets if setting else ():
        progress(ProgressStep("Trying other intervals"))
        other = make_preparer(replace(stage.step, value=value), (feature,), data.classes)
        presets.append(_interval_option(other.fit_transform(values[:, None], y)[:, 0], y))
    now = _interval_option(_column(stage.after, name)[0], y)
    cut_bins = tuple(
        _bins(np.array(cuts), before.low, before.high).round().astype(int).clip(0, BINS - 1).tolist()
    )
    return StepDetail(name, before, after, cut_bins, now, tuple(presets))


def _column(data: LabeledData, name: str) -> tuple[Floats, Feature]:
    index = [feature.name for feature in data.features].index(name)
    return data.X[:, index], data.features[index]


def _interval_option(codes: Floats, y: Indices) -> IntervalCountOption:
    known = ~np.isnan(codes)
    table = contingency(codes[known].astype(np.intp), y[known])
    return IntervalCountOption(len(table), mutual_information(table), int(table.sum(axis=1).min()))


def _spread(data: LabeledData, name: str, cuts: tuple[float, ...] = ()) -> ClassHistogram | None:
    if all(feature.name != name for feature in data.features):
        return None
    values, feature = _column(data, name)
    known = ~np.isnan(values)
    values, members = values[known], {label: rows[known] for label, rows in _members(data).items()}
    if not len(values):
        return ClassHistogram({})
    if feature.kind == "numeric":
        # A few far values would squeeze all others into one bin, so they go into the outer bins.
        edges = [*np.quantile(values, (0.005, 0.995), method="nearest"), *cuts]
        low, high = float(min(edges)), float(max(edges))
        bins = _bins(values, low, high).clip(0, BINS - 1).astype(np.intp)
        return ClassHistogram(_counts(bins, BINS, members), low, high)
    codes = values.astype(np.intp)
    shown = np.sort(np.argsort(-np.bincount(codes), kind="stable")[:MAX_LABELS])
    counts = _counts(codes, len(feature.levels), members)
    picked = {label: tuple(row[code] for code in shown) for label, row in counts.items()}
    return ClassHistogram(picked, labels=tuple(feature.levels[code] for code in shown))


def _bins(values: Floats, low: float, high: float) -> Floats:
    return (values / 2 - low / 2) / (high / 2 - low / 2 or 1) * BINS


def _members(data: LabeledData) -> dict[str, Mask]:
    """The rows of each range, or of the commonest classes with the rest as one."""
    ranged = in_ranges(data)
    y, classes = ranged.y, ranged.classes
    ranked = np.argsort(-np.bincount(y, minlength=len(classes)), kind="stable")
    named = np.sort(ranked if len(data.classes) <= MAX_CLASSES else ranked[: MAX_CLASSES - 1])
    members = {classes[code]: y == code for code in named}
    if len(named) < len(classes):
        members[f"{len(classes) - len(named)} others"] = ~np.isin(y, named)
    return members


def _counts(bins: Indices, size: int, members: dict[str, Mask]) -> dict[str, tuple[int, ...]]:
    return {name: tuple(np.bincount(bins[rows], minlength=size).tolist()) for name, rows in members.items()}
