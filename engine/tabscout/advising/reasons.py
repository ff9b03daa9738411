"""Reasons for the advice: what the quick trials measured on the user's table, and what follows from it.

A difference is stated as a finding only if it is clear of its paired standard error.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from statistics import NormalDist, median_high

import numpy as np

from tabscout.advising.quick_trials import PairedDifference, QuickTrials, Trial
from tabscout.advising.ranked_model import RankedModel
from tabscout.core.message import Cell, Message, Public
from tabscout.models.additive import ADDITIVE_BOOSTING, MAX_CLASSES
from tabscout.models.catalogue import CATALOGUE
from tabscout.tasks.measured_score import sampling_noise
from tabscout.tasks.metrics import Metric
from tabscout.tasks.target import ClassTarget, QuantityTarget, Target

LINEAR = ("logistic", "lda", "linear")
NON_LINEAR = tuple(name for name in CATALOGUE if name not in LINEAR)
BOOSTING = ("gradient_boosting", "lightgbm")

# These differences are in merit, where a point is 0.01.
POINT, NEGLIGIBLE = 0.01, 0.002
# An additive model explains the gain over a linear one if it misses less than this share of it.
MAX_MISSED_SHARE = 0.25
# The learning curve is measured from this share of the sample's rows to all of them.
CURVE_SHARE = 0.25
# The error that more rows can remove is taken to fall by this power of their number.
CURVE_POWER = 0.5
NOISE_RIVALS = 3
TAIL_SHARE = 0.05


def explained(
    ranking: Sequence[RankedModel], trials: QuickTrials, scored: Target, target_name: str
) -> list[RankedModel]:
    """The ranking with reasons. The first model's tell all that was found about the table.

    `scored` is the part of the table that cross-validation scores.
    """
    tried = [ranked.model for ranked in ranking if ranked.model in trials.trials]
    if not tried:
        return list(ranking)
    top = tried[0]
    hopeless = _no_signal(trials)
    linearity = hopeless or _linearity(trials, ranking)
    of_table = [
        _full_version(trials, next(ranked for ranked in ranking if ranked.model == top)),
        None if hopeless else _learning_curve(trials, top),
        _noise(trials, tried, scored, target_name),
        _skew(trials.table.target),
        _chance_correlation(len(trials.table.columns), trials.table.rows),
    ]

    def with_reasons(ranked: RankedModel) -> RankedModel:
        if ranked.model not in tried:
            return ranked
        own = _standing(trials, ranked.model, tried)
        if ranked.model == top:
            found = [linearity, own, *of_table]
        else:
            found = [own, linearity if ranked.model in LINEAR else None]
        return replace(ranked, reasons=(*ranked.reasons, *filter(None, found)))

    return [with_reasons(ranked) for ranked in ranking]


def _amount(metric: Metric, difference: float) -> str:
    unit = metric.difference_unit or f" in {metric.label}"
    return metric.format_difference(abs(difference)) + unit


def _scores(metric: Metric, pair: PairedDifference) -> str:
    return f"{metric.format(pair.first.score)} against {metric.format(pair.second.score)}"


def _standing(trials: QuickTrials, model: str, tried: Sequence[str]) -> str:
    """How the model's trial compares with the best of the others."""
    metric = trials.metric
    opening = f"The quick trial of {model} scores {metric.format(trials.score(model).score)}"
    if (rival := trials.best([name for name in tried if name != model])) is None:
        return f"{opening}."
    pair = trials.compare(model, rival)
    if not float(metric.format_difference(pair.gain).replace(",", "")):
        return f"{opening}, level with {rival}."
    side = f"{'ahead of' if pair.gain > 0 else 'behind'} {rival}"
    amount = _amount(metric, pair.gain)
    gap = f"{amount} {side}" if metric.difference_unit else f"{side} by {amount}"
    if abs(pair.gain) > pair.noise:
        return f"{opening}, {gap}, which is more than noise."
    return f"{opening}, {gap}. That is within the sample's noise, so either may win."


def _full_version(trials: QuickTrials, ranked: RankedModel) -> str | None:
    """Why a model may come first although its trial does not."""
    metric, trial = trials.metric, trials.score(ranked.model)
    if ranked.low is None or ranked.expected_score is None or metric.fallback:
        return None
    rows, gain = trial.predictions.train_rows, ranked.expected_score - trial.score
    is_cut_down = trials.models[ranked.model].landmarker is not None or 2 * rows < trials.table.rows
    if not is_cut_down or gain < POINT or ranked.model == trials.best(trials.trials):
        return None
    return (
        f"That trial was cut down, and had {rows:,} rows. Going by the known datasets, "
        f"the full model should add about {_amount(metric, gain)}."
    )


def _no_signal(trials: QuickTrials) -> str | None:
    metric, best = trials.metric, trials.score(str(trials.best(trials.trials)))
    baseline = best.predictions.target.baseline(metric.name)
    error = float(np.linalg.norm(best.influence)) * math.sqrt(trials.rounds)
    if metric.beats_baseline(best.score, baseline, error):
        return None
    return (
        f"No model clearly beats {metric.baseline_phrase} on a sample ({metric.format(best.score)} at best, "
        f"against {metric.format(baseline)}), so these rows show little that predicts the target."
    )


def _linearity(trials: QuickTrials, ranking: Sequence[RankedModel]) -> str | None:
    """Whether a linear model is enough, and if not, what it misses."""
    metric, linear, other = trials.metric, trials.best(LINEAR), trials.best(NON_LINEAR)
    if linear is None or other is None:
        return None
    pair = trials.compare(other, linear)
    # Near a perfect score, less than a point is much of the error that is left.
    worthwhile = pair.first.scale * float(np.clip(0.1 * (1 - pair.second.merit), NEGLIGIBLE, POINT))
    if pair.gain >= worthwhile and pair.is_clear:
        return _non_linearity(trials, other, linear)
    scores = _scores(metric, trials.compare(linear, other))
    if pair.gain >= worthwhile:
        return (
            f"A linear model is within noise of the best other one here ({scores} for {other} on a sample), "
            "so the trials do not show whether more is needed."
        )
    finding = f"A linear model does as well as the trees and the rest here ({scores} for {other} on a sample)"
    expected = {r.model: r.expected_score for r in ranking if r.expected_score is not None}
    of_linear = [score for model, score in expected.items() if model in LINEAR]
    if of_linear and max(expected.values()) - max(of_linear) > POINT:
        return f"{finding}, but on known datasets the others gained more once they were trained in full."
    return f"{finding}, so the simple one is enough."


def _non_linearity(trials: QuickTrials, model: str, linear: str) -> str:
    """Additive models tell interactions from the curves and steps of single columns."""
    metric, gain = trials.metric, trials.compare(model, linear).gain
    finding = f"On a sample, {model} beats a linear model by {_amount(metric, gain)}"

    def lead(name: str, additive: Trial) -> PairedDifference:
        return trials.difference(trials.trials[name], additive)

    def explains_it(additive: Trial | None) -> bool:
        if additive is None or lead(model, additive).gain >= MAX_MISSED_SHARE * gain:
            return False
        return trials.difference(additive, trials.trials[linear]).is_clear

    splines, steps = trials.trials.get("additive"), None
    if not explains_it(splines) and trials.table.target.width <= MAX_CLASSES:
        steps = trials.further(ADDITIVE_BOOSTING)
    if explains_it(splines) or explains_it(steps):
        return (
            f"{finding}. Fitting a curve to each column alone gains about as much, so it comes mostly "
            "from curves or steps in single columns."
        )
    # A smooth model may beat additive boosting by its smoothness alone. Boosting of deeper trees cannot.
    if steps and (boosting := trials.best(BOOSTING)) and len(trials.table.columns) > 1:
        missed = min((lead(model, one) for one in (splines, steps) if one), key=lambda pair: pair.gain)
        if missed.is_clear and lead(boosting, steps).is_clear:
            return (
                f"{finding}, and one that fits a curve to each column alone by "
                f"{_amount(metric, missed.gain)}: the columns interact."
            )
    return f"{finding}, so the effects are not linear."


def _learning_curve(trials: QuickTrials, model: str) -> str | None:
    """What twice the table's rows would add, extrapolated from two sizes of the sample."""
    if (smaller := trials.further(trials.models[model], CURVE_SHARE)) is None:
        return None
    metric, pair = trials.metric, trials.difference(trials.trials[model], smaller)
    few, many = pair.second.predictions.train_rows, pair.first.predictions.train_rows
    if few >= many:
        return None

    def doubling(gain: float, rows: int) -> float:
        removable = gain / (few**-CURVE_POWER - many**-CURVE_POWER)
        return float(removable * (rows**-CURVE_POWER - (2 * rows) ** -CURVE_POWER))

    low, high, scale = metric.format(pair.second.score), metric.format(pair.first.score), pair.first.scale
    curve = f"{low} on {few:,} rows, {high} on {many:,}"
    gain = min(doubling(pair.gain, trials.table.rows), CURVE_POWER * scale * (1 - pair.first.merit))
    if pair.is_clear and gain >= NEGLIGIBLE * scale:
        trend, effect = ("rising", "add") if metric.greater_is_better else ("improving", "save")
        return (
            f"The score is still {trend} with more rows ({curve}). "
            f"Twice the table's {trials.table.rows:,} should {effect} about {_amount(metric, gain)}."
        )
    if doubling(pair.gain + pair.noise, many) < POINT / 2 * scale:
        return f"The score has levelled off ({curve}), so more rows would add little to this model."
    return None


def _noise(trials: QuickTrials, tried: Sequence[str], scored: Target, target_name: str) -> str | None:
    """The difference between two of the leading models that the table's rows cannot tell from chance."""
    metric, (top, *rivals) = trials.metric, tried
    if not rivals:
        return None
    noise = median_high(trials.compare(top, rival).noise for rival in rivals[:NOISE_RIVALS])
    predictions, scale = trials.score(top).predictions, trials.score(top).scale
    groups = None if predictions.groups is None else len(np.unique(predictions.groups))
    if groups and 2 * groups * trials.rounds < len(predictions.y):
        cause = Message("The trials were scored on only {:,} groups of rows, so", groups)
    else:
        in_trials = np.bincount(predictions.target.strata(predictions.y)) // trials.rounds
        in_table = scored.as_classes().counts
        noise *= sampling_noise(in_table, metric.name) / (sampling_noise(in_trials, metric.name) or math.inf)
        cause = _few_rows(scored, trials.table.rows, metric, target_name)
    if noise < POINT * scale:
        return None
    return Message("{} differences under {} are noise.", cause, Public(_amount(metric, noise)))


def _few_rows(scored: Target, table_rows: int, metric: Metric, target_name: str) -> Message:
    rows = Public("rows" if round(scored.rows) == table_rows else "scored rows")
    if isinstance(scored, ClassTarget) and metric.by_class:
        sizes = np.where(scored.counts > 1, scored.counts, np.inf)
        if sizes.min() < scored.rows / scored.width / 2:
            return Message(
                "Only {:,} {} are {!r}, so",
                round(sizes.min()),
                rows,
                Cell(scored.labels[sizes.argmin()], target_name),
                redacted="Only {:,} {} are of the rarest class, so",
            )
    return Message("With {:,} {},", round(scored.rows), rows)


def _skew(target: Target) -> str | None:
    if not (isinstance(target, QuantityTarget) and target.is_skewed):
        return None
    values = np.sort(target.values) / target.values.max()
    deviations = (values - values.mean()) / values.std()
    skewness = float(np.mean(deviations**3))
    if skewness - 2 * math.sqrt(6 / len(values)) < 1:  # Two standard errors, under a normal distribution.
        return None
    tail = np.sum(deviations[-math.ceil(TAIL_SHARE * len(values)) :] ** 2) / len(values)
    return (
        f"The target is skewed: its largest {TAIL_SHARE:.0%} of rows hold {tail:.0%} of its variance. "
        "Squared errors turn on those few, and a log scale may suit it."
    )


def _chance_correlation(columns: int, rows: int) -> str | None:
    """The median of the largest correlation among so many columns of noise, by Fisher's transformation."""
    if 2 * columns < rows or rows < 10:
        return None
    largest = math.tanh(NormalDist().inv_cdf((1 + 0.5 ** (1 / columns)) / 2) / math.sqrt(rows - 3))
    return (
        f"Among {columns:,} columns of only {rows:,} rows, chance alone would make one correlate about "
        f"{largest:.2f} with the target, so models overfit easily and no single column proves much."
    )
