"""Rank the models for a dataset, and say why."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from tabscout.advising.adviser import Outlook
from tabscout.advising.registry import DEFAULT_LEARNER
from tabscout.advising.similarity import distances, is_unusual, map_datasets
from tabscout.advising.steering import Steered, read_steering
from tabscout.advising.table import MetaTable, filled
from tabscout.advising.timing import training_seconds
from tabscout.core.display import Displayed
from tabscout.core.errors import TabscoutError
from tabscout.core.progress import Progress, silent
from tabscout.evaluation.metrics import METRICS, Metric, fallback_note
from tabscout.evaluation.scoring import Scoring, ScoringOptions
from tabscout.workflows.advice.characterize import describe, sample_task
from tabscout.workflows.advice.knowledge import Knowledge
from tabscout.workflows.base.identity import identify
from tabscout.workflows.base.registry import Registry
from tabscout.workflows.data.about import About
from tabscout.workflows.data.dataset import Source, as_dataset

SIMILAR = 5
MIN_TELLING_ROWS = 30
# A range that holds four scores in five is this many standard errors wide.
RANGE_ERRORS = 2.56
MIN_STANDARD_ERROR = 0.003


@dataclass(frozen=True)
class Ranked:
    """`low` to `high` holds the measured score four times in five. `chance` is that of being within a point
    of the best. `expected_seconds` is the CPU time to train on the whole file, on this machine.
    """

    model: str
    expected_score: float | None
    low: float | None
    high: float | None
    chance: float | None
    expected_seconds: float | None
    reasons: tuple[str, ...]

    @property
    def standard_error(self) -> float:
        """That of the expected score, as its range implies."""
        width = 0.0 if self.low is None or self.high is None else self.high - self.low
        return max(MIN_STANDARD_ERROR, width / RANGE_ERRORS)


@dataclass(frozen=True)
class Similar:
    """A known dataset, and what won on it. `distance` is in standard deviations of the meta-features."""

    dataset: str
    origin: str
    distance: float
    rows: float | None
    best: str
    score: float | None


@dataclass(frozen=True)
class Advice(Displayed):
    """The models in order of merit. `warnings` are to be read first.

    `metric` is that of the scores here: the one asked for, or else its fallback. `baseline` is the score of
    always answering the commonest class, and the task is `hopeless` if no model clearly beats that.
    """

    about: About
    metric: str
    learner: str
    baseline: float
    hopeless: bool
    warnings: tuple[str, ...]
    ranking: tuple[Ranked, ...]
    similar: tuple[Similar, ...]
    steered: Steered | None = None

    @property
    def best(self) -> str:
        return self.ranking[0].model


def recommend(
    source: Source,
    *,
    learner: str = DEFAULT_LEARNER,
    time_weight: float = 0.0,
    readable: bool = False,
    exclude: Sequence[str] = (),
    steer: str | Path | None = None,
    without_family: str | None = None,
    progress: Progress = silent,
    **options: Unpack[ScoringOptions],
) -> Advice:
    """Rank the models, or only the `readable` ones, less those to `exclude`.

    `time_weight` is the points of score that you would give for training ten times as fast.
    `steer` is a file of an expert's rules over meta-features, which prefer or exclude models.
    `without_family` hides a family of known datasets, to test the advice on one of them.
    """
    dataset, scoring, shelf = as_dataset(source), Scoring(**options), Registry.load()
    requested = scoring.metric
    metric = METRICS[METRICS[requested].stored]
    allowed = _allowed(shelf, readable, exclude)
    if not 0 <= time_weight <= 100:
        raise TabscoutError(f"The time weight is {time_weight}, but must be from 0 to 100 points.")
    steering = None if steer is None else read_steering(steer, shelf.features, shelf.models)
    task = sample_task(dataset, scoring, progress)
    knowledge = Knowledge.load(shelf, learner, metric.name, lambda entry: entry.family != without_family)
    steered_by = [shelf.features[name] for name in steering.meta_features] if steering else []
    values = describe(dataset, task, [*knowledge.features, *steered_by], progress)
    table, adviser = knowledge.table, knowledge.adviser(progress)
    asked = table.question({name: value for name, value in values.items() if not isinstance(value, str)})

    outlook, reasons = adviser.outlook(asked), adviser.learner.reasons(adviser.learned, asked)
    rows = sum(dataset.class_counts(progress).values())
    seconds = training_seconds(table, asked, np.array([float(rows)]), knowledge.caps)[0]
    ranking = [_ranked(table.models[i], outlook, i, seconds[i], reasons[i]) for i in outlook.order[0]]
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
    tried = np.isfinite(asked.landmarks(metric.name)).any()  # Only the stand-ins have tried this table.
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


def _allowed(shelf: Registry, readable: bool, exclude: Sequence[str]) -> set[str]:
    excluded = {shelf.model(name).name for name in ([exclude] if isinstance(exclude, str) else exclude)}
    if allowed := {m.name for m in shelf.pick_models() if m.readable or not readable} - excluded:
        return allowed
    raise TabscoutError("Every model is excluded, so there is none to recommend. Exclude fewer.")


def _number(value: Any) -> float | None:
    return float(value) if np.isfinite(value) else None


def _ranked(name: str, outlook: Outlook, model: int, seconds: float, reasons: list[str]) -> Ranked:
    score, low, high, chance = (
        _number(values[0, model]) for values in (outlook.score, outlook.low, outlook.high, outlook.chance)
    )
    return Ranked(name, score, low, high, chance, _number(seconds), tuple(reasons))


def _without_failures(ranking: list[Ranked], values: Mapping[str, float | str], metric: str) -> list[Ranked]:
    """A model whose stand-in failed goes last, with nothing expected of it."""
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
