"""What the knowledge base holds of one dataset. None of it is a cell of the data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, Self

from tabscout.models.measurement import ConfigurationTrial, Measurement
from tabscout.tasks.metrics import METRICS

Origin = Literal["bundled", "user"]

# What a measurement holds besides its model and its scores, in the order of SQLite's and an export's rows.
RUN_FIELDS = ("rows", "complete", "repeat", "fit_seconds", "predict_seconds")


def run_of(m: Measurement) -> list[float]:
    return [m.rows, int(m.complete), m.repeat, m.fit_seconds, m.predict_seconds]


def measurement_of(
    model: str, version: str, run: Sequence[float], scores: Mapping[str, float]
) -> Measurement:
    rows, complete, repeat, fit, predict = run
    return Measurement(
        model=model,
        version=version,
        rows=int(rows),
        scores=scores,
        fit_seconds=float(fit),
        predict_seconds=float(predict),
        complete=bool(complete),
        repeat=int(repeat),
    )


class FeatureValue(NamedTuple):
    """A meta-feature's value, which is None if it is undefined for the dataset."""

    version: str
    value: float | None


@dataclass(frozen=True)
class DatasetEntry:
    """A dataset of the base, with its meta-features and measurements.

    `fingerprint` identifies the data, whatever its names and order, and `outline` its near copies.
    `protocol` says how the measurements were taken. `best_model` is set only when chosen by hand.
    `trials` are those of the configurations that `train` picks from.
    """

    name: str
    fingerprint: str
    family: str
    outline: str = ""
    origin: Origin = "user"
    source: str = ""
    best_model: str | None = None
    protocol: str = ""
    task: str = "classification"
    values: Mapping[str, FeatureValue] = field(default_factory=dict)
    measurements: tuple[Measurement, ...] = ()
    trials: Mapping[str, ConfigurationTrial] = field(default_factory=dict)

    def scored_by(self, metric: str) -> str:
        """The metric if all the measurements have it, and else its fallback."""
        return metric if all(metric in m.scores for m in self.measurements) else METRICS[metric].stored

    def updated(self, newer: Self) -> Self:
        """Add what is newer. Scores under different protocols cannot be compared, so they never mix."""
        protocol = newer.protocol if newer.measurements else self.protocol
        kept = self.measurements if protocol == self.protocol else ()
        versions = {m.model: m.version for m in newer.measurements}
        current = [m for m in (*kept, *newer.measurements) if versions.get(m.model, m.version) == m.version]
        measurements = {(m.model, m.repeat, m.complete, 0 if m.complete else m.rows): m for m in current}
        return replace(
            newer,
            outline=newer.outline or self.outline,
            source=newer.source or self.source,
            best_model=newer.best_model or self.best_model,
            protocol=protocol,
            values={**self.values, **newer.values},
            trials={**(self.trials if protocol == self.protocol else {}), **newer.trials},
            measurements=tuple(measurements[key] for key in sorted(measurements)),
        )
