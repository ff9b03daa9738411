"""From a dataset's meta-features and the knowledge base to a ranking of the models, with reasons."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from tabscout.advising.adviser import ScoreForecast
from tabscout.advising.registry import DEFAULT_LEARNER
from tabscout.advising.similarity import distances, is_unusual, map_datasets
from tabscout.advising.steering import read_steering
from tabscout.advising.table import MetaTable, filled
from tabscout.advising.timing import training_seconds
from tabscout.core.errors import TabscoutError
from tabscout.core.progress import Progress
from tabscout.tasks.metrics import METRICS, Metric, fallback_note
from tabscout.tasks.scoring import Scoring
from tabscout.workflows.advice.describing import describe, sample_task
from tabscout.workflows.advice.knowledge import Knowledge
from tabscout.workflows.advice.results import Advice, Ranked, Similar
from tabscout.workflows.base.identity import identify
from tabscout.workflows.base.registry import Registry
from tabscout.workflows.data.dataset import Dataset
from tabscout.workflows.runtime import Runtime

SIMILAR = 5
MIN_TELLING_ROWS = 30


def advise(
    runtime: Runtime,
    dataset: Dataset,
    scoring: Scoring,
    progress: Progress,
    *,
    learner: str = DEFAULT_LEARNER,
    time_weight: float = 0.0,
    readable: bool = False,
    exclude: Sequence[str] = (),
    steer: str | Path | None = None,
    wanted: Collection[str] | None = None,
    timeout: float | None = None,
) -> Advice:
    """The work of `recommend`. A race gives the models that are `wanted`, and its `timeout` for a fit."""
    registry = runtime.registry()
    requested = scoring.metric
    metric = METRICS[METRICS[requested].stored]
    allowed = _allowed(registry, readable, exclude)
    if not 0 <= time_weight <= 100:
        raise TabscoutError(f"The time weight is {time_weight}, but must be from 0 to 100 points.")
    steering = None if steer is None else read_steering(steer, registry.features, registry.models)
    task = sample_task(runtime, dataset, scoring, progress)
    knowledge = Knowledge.load(registry, learner, metric.name)
    steered_by = [registry.features[name] for name in steering.meta_features] if steering else []
    # The forecast for each built-in model uses the others' landmarkers. An added one may do anything.
    skipped = set(registry.added_models()) - set(allowed if wanted is None else wanted)
    values = describe(runtime, dataset, task, [*knowledge.features, *steered_by], progress, skipped, timeout)
    table, adviser = knowledge.table, knowledge.adviser(progress)
    asked = table.question({name: value for name, value in values.items() if not isinstance(value, str)})

    forecast, reasons = adviser.forecast(asked), adviser.learner.reasons(adviser.learned, asked)
    rows = sum(dataset.class_counts(progress).values())
    seconds = training_seconds(table, asked, np.array([float(rows)]), knowledge.caps)[0]
    ranking = [_ranked(table.models[i], forecast, i, seconds[i], reasons[i]) for i in forecast.order[0]]
    ranking = _without_failures(ranking, values, metric.name)
    if scoring.recipe is None and any(entry.origin == "user" for entry in knowledge.entries):
        ranking = _as_taught(ranking, knowledge, identify(dataset, task, progress).fingerprint)
    ranking = [ranked for ranked in ranking if ranked.model in allowed]
    if time_weight:
        ranking = _traded_for_time(ranking, time_weight)
    steered = steering.apply(values, [ranked.model for ranked in ranking]) if steering else None
    if steered:
        ranking = [ranked for model in steered.ranking for ranked in ranking if ranked.model == model]

    known = map_datasets(table)
    apart = distances(known, asked)[0]
    baseline = task.examples.target.baseline(metric.name)
    tried = np.isfinite(asked.landmarks(metric.name)).any()  # Only the landmarkers have tried this table.
    hopeless = bool(tried and not _beats_baseline(ranking, baseline, metric))
    warnings = [note] if (note := fallback_note(requested)) else []
    if hopeless:
        warnings.append(f"No model clearly beats {metric.baseline_phrase} ({metric.format(baseline)}).")
    if not tried and adviser.learner.inputs(table.models, metric.name):
        warnings.append("The landmarkers are switched off, so this advice is little better than a guess.")
    if rows < MIN_TELLING_ROWS:
        warnings.append(f"{rows} rows cannot tell the models apart, so this ranking is mostly chance.")
    warnings += _extrapolations(table, asked)
    if is_unusual(known, table, apart.min()):
        warnings.append("This table is unlike any in the base, so the advice extrapolates.")
    similar = tuple(
        _similar(knowledge, row, apart[row]) for row in np.argsort(apart, kind="stable")[:SIMILAR]
    )
    return Advice(
        task.about,
        metric.name,
        learner,
        baseline,
        hopeless,
        tuple(warnings),
        tuple(ranking),
        similar,
        steered,
    )


def _allowed(registry: Registry, readable: bool, exclude: Sequence[str]) -> set[str]:
    excluded = {registry.model(name).name for name in ([exclude] if isinstance(exclude, str) else exclude)}
    if allowed := {m.name for m in registry.pick_models() if m.readable or not readable} - excluded:
        return allowed
    raise TabscoutError("Every model is excluded, so there is none to recommend. Exclude fewer.")


def _number(value: Any) -> float | None:
    return float(value) if np.isfinite(value) else None


def _ranked(name: str, forecast: ScoreForecast, model: int, seconds: float, reasons: list[str]) -> Ranked:
    score, low, high, chance = (
        _number(values[0, model])
        for values in (forecast.score, forecast.low, forecast.high, forecast.near_best)
    )
    return Ranked(name, score, low, high, chance, _number(seconds), tuple(reasons))


def _without_failures(ranking: list[Ranked], values: Mapping[str, float | str], metric: str) -> list[Ranked]:
    """A model whose landmarker failed goes last, with nothing expected of it."""
    failed = {r.model: why for r in ranking if isinstance(why := values.get(f"{r.model}_{metric}"), str)}
    last = [
        Ranked(model, None, None, None, None, None, (f"Against: {why}.",)) for model, why in failed.items()
    ]
    return [ranked for ranked in ranking if ranked.model not in failed] + last


def _as_taught(ranking: list[Ranked], knowledge: Knowledge, fingerprint: str) -> list[Ranked]:
    """What the user measured or chose for this very table overrules the forecast."""
    keys = [(entry.origin, entry.fingerprint) for entry in knowledge.entries]
    if ("user", fingerprint) not in keys:
        return ranking
    row, table = keys.index(("user", fingerprint)), knowledge.table
    chosen, regrets = knowledge.entries[row].best_model, table.measured_regrets[row]
    taught = []
    for ranked in ranking:
        column = table.models.index(ranked.model)
        if (score := _number(table.scores[row, column])) is not None:
            why = (f"It scored {score:.1%} when you taught the base this table.", *ranked.reasons)
            near = float(filled(regrets, 0)[column] <= 0.01)
            ranked = replace(ranked, expected_score=score, low=None, high=None, chance=near, reasons=why)
        if ranked.model == chosen:
            ranked = replace(ranked, reasons=("You chose it by hand for this table.", *ranked.reasons))
        taught.append(ranked)
    return sorted(taught, key=lambda ranked: (ranked.model != chosen, -(ranked.expected_score or 0)))


def _traded_for_time(ranking: list[Ranked], weight: float) -> list[Ranked]:
    def worth(ranked: Ranked) -> float:
        if ranked.expected_score is None or ranked.expected_seconds is None:
            return -np.inf
        return ranked.expected_score - weight / 100 * float(np.log10(ranked.expected_seconds))

    if all(worth(ranked) == -np.inf for ranked in ranking):
        raise TabscoutError("This meta-learner does not estimate times. Use `forest`, or no time weight.")
    return sorted(ranking, key=worth, reverse=True)


def _beats_baseline(ranking: Sequence[Ranked], baseline: float, metric: Metric) -> bool:
    """Where no score is expected, nothing says that it does not."""
    top = max(ranking, key=lambda ranked: ranked.expected_score or 0)
    return top.expected_score is None or metric.beats_baseline(
        top.expected_score, baseline, top.standard_error
    )


def _extrapolations(table: MetaTable, asked: MetaTable) -> Iterator[str]:
    measured = np.fmin(table.columns(["n_rows"])[:, 0], 1.25 * np.fmax.reduce(table.rows, axis=1))
    sizes = {
        "rows": ("n_rows", measured),
        "columns": ("n_attributes", table.columns(["n_attributes"])),
        "classes": ("n_classes", table.columns(["n_classes"])),
    }
    for what, (name, known) in sizes.items():
        if asked.columns([name])[0, 0] > (most := np.fmax.reduce(known, axis=None)):
            most = float(f"{most:.3g}")
            yield f"The base was measured on up to about {most:,.0f} {what}, so the advice extrapolates."


def _similar(knowledge: Knowledge, row: int, distance: float) -> Similar:
    entry, table = knowledge.entries[row], knowledge.table
    winner = table.winners[row]
    rows, score = _number(table.columns(["n_rows"])[row, 0]), _number(table.scores[row, winner])
    return Similar(entry.name, entry.origin, float(distance), rows, table.models[winner], score)
