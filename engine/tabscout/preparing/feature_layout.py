"""How the columns of a typed frame become the matrix of `LabeledData`."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import polars as pl

from tabscout.core.plain_data import as_labels, as_text
from tabscout.preparing.derived_parts import derived_values, is_derived
from tabscout.preparing.text_encoder import TextEncoder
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


FeatureSource = tuple[str, str | None]
ENCODED = "encoded"  # The part of every output of a text encoder.


@dataclass(frozen=True)
class FeatureLayout:
    """For each feature, its `source`: a column, and which part of it unless it is the column itself.

    The last features are the outputs of the text `encoders`, by column. All else is plain data.
    """

    features: tuple[Feature, ...]
    sources: tuple[FeatureSource, ...]
    encoders: Mapping[str, TextEncoder] = field(default_factory=dict)

    @classmethod
    def of_entries(cls, entries: Sequence[tuple[Feature, FeatureSource]]) -> Self:
        return cls(tuple(feature for feature, _ in entries), tuple(source for _, source in entries))

    @classmethod
    def of(cls, frame: pl.DataFrame, parsings: Mapping[str, Parsing]) -> Self:
        """Lay out the columns named in `parsings`. Levels are numbered in order; the class plays no part."""
        entries: list[tuple[Feature, FeatureSource]] = []
        for name, parsing in parsings.items():
            if parsing.kind == "numeric":
                entries.append((Feature(name), (name, None)))
            elif parsing.kind == "datetime":
                parts = [p for p, of in DATE_PARTS.items() if p == "days" or of(unnamed(frame, name)).var()]
                entries += [(Feature(f"{name} ({part})"), (name, part)) for part in parts]
            elif parsing.kind == "text":
                entries.append((Feature(f"{name} (length)"), (name, "length")))
            else:
                seen = sorted(set(unnamed(frame, name).unique().to_list()) - {None})
                levels = tuple(dict.fromkeys([*parsing.levels, *seen]))
                feature = Feature(name, "ordinal" if parsing.kind == "ordinal" else "categorical", levels)
                entries.append((feature, (name, None)))
        return cls.of_entries(entries)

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
            is_part = part in DATE_PARTS if kind == "datetime" else is_itself
            if not (is_part or (part and is_derived(parsings, name, part, feature.levels))):
                raise ValueError(f"{name} is described in two ways")
        return layout

    @property
    def levels(self) -> dict[str, tuple[str, ...]]:
        """The labels of each column whose labels are all known."""
        pairs = zip(self.features, self.sources, strict=True)
        return {f.name: f.levels for f, (_, part) in pairs if f.kind != "numeric" and part is None}

    @property
    def positions(self) -> dict[str, list[int]]:
        """Each column's features. The time between two dates is among those of both."""
        positions: dict[str, list[int]] = {name: [] for name, _ in self.sources}
        for position, (name, part) in enumerate(self.sources):
            positions[name].append(position)
            if part and part.startswith("since:"):
                positions[part.removeprefix("since:")].append(position)
        return positions

    @property
    def free_text(self) -> dict[int, str]:
        """The columns of text, by the position of their length."""
        return {at: name for at, (name, part) in enumerate(self.sources) if part == "length"}

    def grouped(self, features: Sequence[Feature]) -> dict[str, list[int]]:
        """The positions of each column among `features`, which encoders and a recipe have made of its own."""
        positions, columns = self.positions, defaultdict(list)
        for name, places in positions.items():
            for place in places:
                columns[self.features[place].name].append(name)
        groups = defaultdict(list)
        for position, feature in enumerate(features):
            encoded, flagged = feature.name.rpartition(" (")[0], feature.name.rpartition("_missing")[0]
            for name in (
                columns.get(feature.name)
                or columns.get(flagged)
                or [encoded if encoded in positions else feature.name]
            ):
                groups[name].append(position)
        return dict(groups)

    def with_encoders(self, encoders: Mapping[str, TextEncoder]) -> Self:
        """With the outputs of these text encoders, in place of any that it has."""
        entries = [entry for entry in zip(self.features, self.sources, strict=True) if entry[1][1] != ENCODED]
        for name, encoder in encoders.items():
            entries += [(Feature(f"{name} ({output})"), (name, ENCODED)) for output in encoder.outputs]
        return replace(self.of_entries(entries), encoders=encoders)

    def only(self, places: Sequence[int]) -> Self:
        return type(self)(tuple(self.features[at] for at in places), tuple(self.sources[at] for at in places))

    def matrix(self, frame: pl.DataFrame) -> Floats:
        """An infinite number, or a level that the layout has not seen, is missing."""
        X = np.empty((frame.height, len(self.features)), order="F")
        for index, (feature, (name, part)) in enumerate(zip(self.features, self.sources, strict=True)):
            values = unnamed(frame, name)
            if part is None:
                X[:, index] = (
                    values if feature.kind == "numeric" else codes(values, feature.levels)
                ).to_numpy()
            elif part in DATE_PARTS:
                X[:, index] = DATE_PARTS[part](values).to_numpy()
            elif part != ENCODED:
                X[:, index] = derived_values(frame, name, part, feature.levels)
        for name, encoder in self.encoders.items():
            first = self.sources.index((name, ENCODED))
            X[:, first : first + len(encoder.outputs)] = encoder(unnamed(frame, name))
        X[np.isinf(X)] = np.nan
        return X


def codes(labels: pl.Series, levels: tuple[str, ...]) -> pl.Series:
    """Each label's position in `levels`, or null."""
    return labels.alias("").cast(pl.Enum(levels), strict=False).to_physical()
