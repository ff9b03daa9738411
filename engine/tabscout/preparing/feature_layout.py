"""How the columns of a typed frame become the matrix of `LabeledData`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl

from tabscout.core.plain_data import as_labels, as_text
from tabscout.reading.batch import unnamed
from tabscout.reading.parsing import Parsing
from tabscout.stats.arrays import Floats
from tabscout.tasks.labeled_data import Feature

DATE_PARTS: dict[str, Callable[[pl.Series], pl.Series]] = {
    "days": lambda dates: dates.dt.epoch("s") / 86_400,
    "month": lambda dates: dates.dt.month(),
    "weekday": lambda dates: dates.dt.weekday(),
    "hour": lambda dates: dates.dt.hour(),
}


@dataclass(frozen=True)
class FeatureLayout:
    """For each feature, its `source`: a column, and for a date which part of it. Holds plain data only."""

    features: tuple[Feature, ...]
    sources: tuple[tuple[str, str | None], ...]

    @classmethod
    def of(cls, frame: pl.DataFrame, parsings: Mapping[str, Parsing]) -> Self:
        """Lay out the columns named in `parsings`. Levels are numbered in order; the class plays no part."""
        entries: list[tuple[Feature, tuple[str, str | None]]] = []
        for name, parsing in parsings.items():
            if parsing.kind == "numeric":
                entries.append((Feature(name), (name, None)))
            elif parsing.kind == "datetime":
                parts = [p for p, of in DATE_PARTS.items() if p == "days" or of(unnamed(frame, name)).var()]
                entries += [(Feature(f"{name} ({part})"), (name, part)) for part in parts]
            else:
                seen = sorted(set(unnamed(frame, name).unique().to_list()) - {None})
                levels = tuple(dict.fromkeys([*parsing.levels, *seen]))
                feature = Feature(name, "ordinal" if parsing.kind == "ordinal" else "categorical", levels)
                entries.append((feature, (name, None)))
        return cls(tuple(feature for feature, _ in entries), tuple(source for _, source in entries))

    @classmethod
    def from_plain(cls, features: Any, sources: Any, parsings: Mapping[str, Parsing]) -> Self:
        """Damage raises TypeError, ValueError or KeyError, as does a layout at odds with the `parsings`."""
        layout = cls(
            tuple(Feature(as_text(f["name"]), f["kind"], as_labels(f["levels"])) for f in features),
            tuple((name, part) for name, part in sources),
        )
        for feature, (name, part) in zip(layout.features, layout.sources, strict=True):
            kind = parsings[name].kind
            is_itself = (name, kind, part) == (feature.name, feature.kind, None)
            if not (part in DATE_PARTS if kind == "datetime" else is_itself):
                raise ValueError(f"{name} is described in two ways")
        return layout

    @property
    def levels(self) -> dict[str, tuple[str, ...]]:
        """The labels of each column that has them."""
        return {feature.name: feature.levels for feature in self.features if feature.kind != "numeric"}

    def only(self, places: Sequence[int]) -> Self:
        return type(self)(tuple(self.features[at] for at in places), tuple(self.sources[at] for at in places))

    def matrix(self, frame: pl.DataFrame) -> Floats:
        """An infinite number, or a level that the layout has not seen, is missing."""
        X = np.empty((frame.height, len(self.features)), order="F")
        for index, (feature, (name, part)) in enumerate(zip(self.features, self.sources, strict=True)):
            values = unnamed(frame, name)
            if part is not None:
                values = DATE_PARTS[part](values)
            elif feature.kind != "numeric":
                values = codes(values, feature.levels)
            X[:, index] = values.to_numpy()
        X[np.isinf(X)] = np.nan
        return X


def codes(labels: pl.Series, levels: tuple[str, ...]) -> pl.Series:
    """Each label's position in `levels`, or null."""
    return labels.alias("").cast(pl.Enum(levels), strict=False).to_physical()
