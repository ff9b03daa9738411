"""A forecast as a ranking of the models, and what else moves a model in it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tabscout.advising.adviser import ScoreForecast
from tabscout.advising.meta_table import MetaTable, filled
from tabscout.advising.ranked_model import RankedModel
from tabscout.core.errors import TabscoutError
from tabscout.tasks.bounded_scores import unbounded
from tabscout.tasks.metrics import Metric


def finite(value: Any) -> float | None:
    return float(value) if np.isfinite(value) else None


def ranked_model(
    name: str, forecast: ScoreForecast, model: int, seconds: float, reasons: list[str]
) -> RankedModel:
    score, low, high = (
        finite(unbounded(values[0, model])) for values in (forecast.score, forecast.low, forecast.high)
    )
    return RankedModel(
        model=name,
        expected_score=score,
        low=low,
        high=high,
        chance=finite(forecast.near_best[0, model]),
        expected_seconds=finite(seconds),
        reasons=tuple(reasons),
    )


def with_failures_last(
    ranking: list[RankedModel], values: Mapping[str, float | str], metric: str
) -> list[RankedModel]:
    """A model whose landmarker failed goes last, with nothing expected of it."""
    failed = {r.model: why for r in ranking if isinstance(why := values.get(f"{r.model}_{metric}"), str)}
    last = [
        RankedModel(
            model=model,
            expected_score=None,
            low=None,
            high=None,
            chance=None,
            expected_seconds=None,
            reasons=(f"It is ranked last, because {why}.",),
        )
        for model, why in failed.items()
    ]
    return [ranked for ranked in ranking if ranked.model not in failed] + last


def as_taught(
    ranking: list[RankedModel], table: MetaTable, row: int, chosen: str | None, text: Callable[[float], str]
) -> list[RankedModel]:
    """What the user measured or chose for this very table, the base's `row`, overrules the forecast.

    `text` words a score.
    """
    regrets = table.measured_regrets[row]
    taught = []
    for ranked in ranking:
        column = table.models.index(ranked.model)
        if (score := finite(unbounded(table.scores[row, column]))) is not None:
            why = (f"It scored {text(score)} when you taught the base this table.", *ranked.reasons)
            near = float(filled(regrets, 0)[column] <= 0.01)
            ranked = replace(ranked, expected_score=score, low=None, high=None, chance=near, reasons=why)
        if ranked.model == chosen:
            ranked = replace(ranked, reasons=("You chose it by hand for this table.", *ranked.reasons))
        taught.append(ranked)
    return sorted(taught, key=lambda ranked: (ranked.model != chosen, -_expected(ranked)))


def _expected(ranked: RankedModel) -> float:
    return -np.inf if ranked.expected_score is None else ranked.expected_score


def traded_for_time(ranking: list[RankedModel], weight: float) -> list[RankedModel]:
    def worth(ranked: RankedModel) -> float:
        if ranked.expected_score is None or ranked.expected_seconds is None:
            return -np.inf
        return ranked.expected_score - weight / 100 * float(np.log10(ranked.expected_seconds))

    if all(worth(ranked) == -np.inf for ranked in ranking):
        raise TabscoutError("This meta-learner does not estimate times. Use `forest`, or no time weight.")
    return sorted(ranking, key=worth, reverse=True)


def beats_baseline(ranking: Sequence[RankedModel], baseline: float, metric: Metric) -> bool:
    """Where no score is expected, nothing says that it does not."""
    top = max(ranking, key=_expected)
    return top.expected_score is None or metric.beats_baseline(
        top.expected_score, baseline, top.standard_error
    )


def extrapolations(table: MetaTable, asked: MetaTable) -> Iterator[str]:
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
