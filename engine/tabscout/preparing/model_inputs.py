"""What models get beyond a table's plain columns: text, lists, amounts and the time between dates."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tabscout.preparing.derived_parts import RARE, derived_values
from tabscout.preparing.encoding import MAX_LEVELS, Encoder
from tabscout.preparing.feature_layout import DATE_PARTS, FeatureLayout, FeatureSource
from tabscout.preparing.text_fitting import FOLDS, TextFitter
from tabscout.profiling.label_patterns import (
    MIN_ROWS,
    are_names,
    have_units,
    is_open_set,
    list_items,
    list_separator,
    some_labels,
    split_amounts,
    spread_sample,
)
from tabscout.reading.batch import unnamed
from tabscout.stats.arrays import Floats, Indices
from tabscout.tasks.labeled_data import Feature

MAX_ITEMS, ALL_ITEMS = 24, 120
MAX_LIST_LENGTH = 2000
MAX_DATES, MAX_TIME_CORRELATION = 5, 0.5
MAX_COVARIATES = 40
FIT_SECONDS = 3.0
# Raise it whenever these inputs change, so that stored scores of tables that have them count as stale.
INPUTS_VERSION = 1

LayoutEntry = tuple[Feature, FeatureSource]


@dataclass(frozen=True)
class ModelInputs:
    """The `layout` of all features that need no fitting, and the `texts` whose n-grams are encoded too.

    One fit of their encoders is sized to take about so many `seconds`.
    """

    layout: FeatureLayout
    texts: tuple[str, ...]
    seconds: float = FIT_SECONDS

    @classmethod
    def of(cls, plain: FeatureLayout, frame: pl.DataFrame, time: str | None = None) -> Self:
        """What the columns of the `plain` layout offer. The target plays no part."""
        columns = [
            _LabelColumn(unnamed(frame, name), feature, (name, part))
            for feature, (name, part) in zip(plain.features, plain.sources, strict=True)
        ]
        items = min(MAX_ITEMS, ALL_ITEMS // max(1, sum(bool(column.separator) for column in columns)))
        entries = [entry for column in columns for entry in column.entries(items)]
        entries += _date_differences(plain, frame, time)
        texts = tuple(column.name for column in columns if column.is_text)
        return cls(FeatureLayout.of_entries(entries), texts)

    def fit(
        self,
        frame: pl.DataFrame,
        X: Floats,
        y: NDArray[Any],
        classes: int,
        groups: Indices | None = None,
        like: FeatureLayout | None = None,
    ) -> tuple[FeatureLayout, Floats]:
        """The layout with fitted encoders, and the training rows' matrix `X` with their outputs appended.

        A model of the features of `like`, which was fitted on some of these rows, holds for these too.
        """
        if not self.texts:
            return self.layout, X
        group = np.arange(len(y)) if groups is None else np.unique(groups, return_inverse=True)[1]
        fold = (np.random.default_rng(0).permutation(group.max() + 1) % FOLDS)[group]
        fitter = TextFitter(y, classes, self._covariates(X, y), fold, self.seconds)
        if like is None:
            fitted = fitter.fit({name: unnamed(frame, name) for name in self.texts})
        else:
            fitted = {name: fitter.refit(own, unnamed(frame, name)) for name, own in like.encoders.items()}
        layout = self.layout.with_encoders({name: encoder for name, (encoder, _) in fitted.items()})
        return layout, np.hstack([X, *(encoded for _, encoded in fitted.values())])

    def _covariates(self, X: Floats, y: NDArray[Any]) -> NDArray[np.float32]:
        return Encoder(self.layout.features, MAX_COVARIATES).fit_transform(X, y)


class _LabelColumn:
    """A feature of the plain layout, with the patterns in its cells if they are labels or text."""

    def __init__(self, cells: pl.Series, feature: Feature, source: FeatureSource) -> None:
        self.cells, self.plain, self.name = cells, (feature, source), source[0]
        self.is_category = feature.kind == "categorical"
        is_free_text = source[1] == "length"
        labels = some_labels(cells) if is_free_text else spread_sample(feature.levels * self.is_category)
        self.has_units = have_units(labels)
        self.separator = None if self.has_units else list_separator(labels)
        are_many = len(feature.levels) > MAX_LEVELS and not self.has_units
        self.is_text = is_free_text or (are_many and are_names(labels) and is_open_set(cells))

    def entries(self, items: int) -> Iterator[LayoutEntry]:
        """Its features. Drift is judged by the first."""
        if not (self.is_text or self.has_units or self.separator):
            yield self.plain
            return
        if self.has_units:
            yield from self._amounts()
        if self.is_category and (common := _common(self.cells)):
            yield Feature(self.name, "categorical", (*sorted(common), RARE)), (self.name, "common")
        if self.is_text:
            yield self._numeric("length", "length")
            yield self._numeric("words", "words")
        if self.separator:
            yield self._numeric("items", f"items:{self.separator}")
            listed = list_items(self.cells.str.head(MAX_LIST_LENGTH), self.separator).list.unique()
            for item in _common(listed.explode())[:items]:
                yield self._numeric(f"has {item}", f"has:{self.separator}{item}")

    def _amounts(self) -> Iterator[LayoutEntry]:
        units = _common(split_amounts(self.cells)[1])
        unit = units[0] if units else ""
        yield self._numeric(f"in {unit}" if unit else "amount", f"amount:{unit}")
        if len(units) > 1:
            yield Feature(f"{self.name} (unit)", "categorical", (*sorted(units), RARE)), (self.name, "unit")

    def _numeric(self, label: str, part: str) -> LayoutEntry:
        return Feature(f"{self.name} ({label})"), (self.name, part)


def _common(labels: pl.Series) -> list[str]:
    """The labels that enough rows hold, the commonest first."""
    counts = labels.alias("label").drop_nulls().value_counts()
    counts = counts.filter(pl.col("count") >= MIN_ROWS, pl.col("label") != RARE)
    return counts.sort(["count", "label"], descending=[True, False])["label"].to_list()


def _date_differences(plain: FeatureLayout, frame: pl.DataFrame, time: str | None) -> Iterator[LayoutEntry]:
    """The days between the first dates. None stands in for a `time` whose trend models must not see."""
    dates = [*dict.fromkeys(name for name, part in plain.sources if part in DATE_PARTS)][:MAX_DATES]
    is_hidden = {(time, "days"), (time, None)}.isdisjoint(plain.sources)
    for earlier, later in combinations(dates, 2):
        days = derived_values(frame, later, f"since:{earlier}", ())
        known = ~np.isnan(days)
        if len(np.unique(days[known])) < 2:
            continue
        if time and is_hidden:
            times = unnamed(frame, time).filter(known).rank().to_numpy()
            if times.std() and abs(np.corrcoef(days[known], times)[0, 1]) > MAX_TIME_CORRELATION:
                continue
        yield Feature(f"{later} (days since {earlier})"), (later, f"since:{earlier}")
