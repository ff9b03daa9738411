"""The choice of validation: random folds, unless a harder split scores clearly lower."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tabscout.profiling.column import ColumnProfile
from tabscout.stats.arrays import Floats, Indices
from tabscout.tasks.dependence import wording
from tabscout.tasks.dependence.blocks import drop_needed, try_blocks
from tabscout.tasks.dependence.clusters import find_clusters
from tabscout.tasks.dependence.entities import find_entities
from tabscout.tasks.dependence.interpolation import interpolated_rows
from tabscout.tasks.dependence.periods import time_columns, try_later_periods
from tabscout.tasks.dependence.similarity import RowSimilarity
from tabscout.tasks.dependence.subjects import find_key, is_a_measurement, measure_key, try_key
from tabscout.tasks.dependence.trial import MIN_DROP, try_groups
from tabscout.tasks.dependence.validation import Validation
from tabscout.tasks.duplicate_groups import join_copies
from tabscout.tasks.grouping import column_groups
from tabscout.tasks.labeled_data import LabeledData

# The choice is made on a sample of this size, whatever the size of the task.
CHOICE_ROWS = 15_000
MIN_ROWS = 60
CLUSTERED_ROWS = 4000
# A split that a column explains gives way to a later one only if that is this much lower still.
MARGIN = 0.08
# Clusters that lie within the groups of a key for this share of the rows need no trial of their own.
NESTED = 0.9
# True clusters score a little lower when they are held out, too.
CLUSTER_DROP = 0.1
# Every date is tried, with no other evidence asked for, so its drop must be clearer.
TIME_ERRORS = 3.2


@dataclass(frozen=True)
class ValidationChoice:
    """A validation, by how much it scored below random folds, and the rows' groups, if found."""

    validation: Validation = field(default_factory=Validation)
    drop: float = 0.0
    groups: Indices | None = field(default=None, repr=False)
    made_up: NDArray[np.bool_] | None = field(default=None, repr=False)


@dataclass(frozen=True)
class ValidationChooser:
    """Tries the harder splits of a table, and chooses its validation.

    `frame` holds the typed rows of the `data`, in the file's order, with all `columns` but the target.
    `named_key` names subjects whatever a trial shows, and the `kept` columns never do. Figures are given in
    the `metric`. `tick` is called between the trials, and may raise.
    """

    data: LabeledData
    frame: pl.DataFrame
    columns: Sequence[ColumnProfile]
    named_key: str | None
    kept: Collection[str]
    metric: str
    seed: int
    tick: Callable[[], None]

    def choose(self) -> ValidationChoice:
        if len(self.data) < MIN_ROWS:
            key = self.named_key
            return (
                ValidationChoice(wording.by_subjects((key,), None, self.metric))
                if key
                else ValidationChoice()
            )
        if self.named_key is None and (made_up := interpolated_rows(self.data, self.seed)).any():
            return ValidationChoice(wording.by_originals(), made_up=made_up)
        best = self._by_key() or ValidationChoice()
        if not self._has_key(best):
            best = self._by_entities() or best
        for choice in self._by_time(best):
            if (
                best.validation.kind == "random"
                or choice.validation.group
                or choice.drop > best.drop + MARGIN
            ):
                best = choice
        if self.named_key is not None:
            return best
        for find in (self._by_clusters, self._by_blocks):
            self.tick()
            if (found := find(best)) and (not best.drop or found.drop > best.drop + MARGIN):
                best = found
        return best

    @cached_property
    def _joined(self) -> LabeledData:
        """Copies share a fold under every validation, so they are no evidence for another."""
        return join_copies(self.data)

    @cached_property
    def _likeness(self) -> RowSimilarity:
        return RowSimilarity(self.data)

    @cached_property
    def _times(self) -> list[tuple[str, Floats]]:
        return time_columns(self.frame, self.columns)

    def _has_key(self, choice: ValidationChoice) -> bool:
        return any(c.name in choice.validation.group and not is_a_measurement(c) for c in self.columns)

    def _by_key(self) -> ValidationChoice | None:
        data, name = self._joined, self.named_key
        if name is not None:
            column = next(column for column in self.columns if column.name == name)
            key = measure_key(data, self._likeness, self.frame, column, np.arange(len(data)), self.seed)
        else:
            times = dict(self._times)
            columns = [c for c in self.columns if c.kind != "datetime" and c.name not in times]
            if (found := find_key(data, self._likeness, self.frame, columns, self.seed)) is None:
                return None
            key = found
        self.tick()
        is_feature = any(feature.name == key.name for feature in data.features)
        if name is None and not (is_feature or key.is_given_away):
            return None
        trial = try_key(data, key, self.seed)
        is_lower = key.is_certain or trial.is_lower(key.drop_needed)
        if name is not None or (is_lower and key.names_subjects and key.name not in self.kept):
            return ValidationChoice(
                wording.by_subjects((key.name,), trial, self.metric), trial.drop, key.groups
            )
        if is_lower:
            return ValidationChoice(
                wording.by_recurring_key(key.name, trial, self.metric), trial.drop, key.groups
            )
        return None

    def _by_entities(self) -> ValidationChoice | None:
        if self.named_key is not None or (found := find_entities(self.data)) is None:
            return None
        first, second, groups = found
        trial = try_groups(self._joined, groups, self.seed)
        validation = wording.by_subjects((first, second), trial, self.metric)
        return ValidationChoice(validation, trial.drop, groups) if trial.drop > MIN_DROP else None

    def _by_time(self, subjects: ValidationChoice) -> Iterator[ValidationChoice]:
        """The first time column whose later periods score lower."""
        for name, times in self._times:
            self.tick()
            is_feature = any(f.name in (name, f"{name} (days)") for f in self.data.features)
            trial = try_later_periods(self._joined, times, is_feature, self.seed)
            if trial is not None and trial.is_lower(errors=TIME_ERRORS):
                group = subjects.validation.group
                group = group if group and _come_and_go(column_groups(self.frame, group), times) else ()
                yield ValidationChoice(wording.by_time(name, group, trial, self.metric), trial.drop)
                return

    def _by_clusters(self, best: ValidationChoice) -> ValidationChoice | None:
        data = self._joined
        clusters = (
            None if self._has_key(best) else find_clusters(data, self._likeness, self.seed, CLUSTERED_ROWS)
        )
        if clusters is None or not clusters.are_many(data.strata):
            return None
        rows = np.flatnonzero(clusters.groups >= 0)
        if best.groups is not None and _are_nested(clusters.groups[rows], best.groups[rows]):
            return None
        trial = try_groups(data.view(rows), clusters.groups[rows], self.seed)
        if not trial.is_lower(MIN_DROP if clusters.are_copies else CLUSTER_DROP):
            return None
        groups = clusters.groups if len(rows) == len(data) else None
        return ValidationChoice(wording.by_clusters(clusters, trial, self.metric), trial.drop, groups)

    def _by_blocks(self, best: ValidationChoice) -> ValidationChoice | None:
        if best.validation.kind == "time" or (needed := drop_needed(self._joined, self._likeness)) is None:
            return None
        trial = try_blocks(self._joined, self._likeness, self.seed)
        return (
            ValidationChoice(wording.by_blocks(trial, self.metric), trial.drop)
            if trial.is_lower(needed)
            else None
        )


def _come_and_go(groups: Indices, times: Floats) -> bool:
    """Whether most earlier rows are of other subjects than the later ones, and so could train."""
    later = times > np.nanmedian(times)
    return bool(np.isin(groups[~later], groups[later]).mean() < 0.5)


def _are_nested(inner: Indices, outer: Indices) -> bool:
    _, first, member = np.unique(inner, return_index=True, return_inverse=True)
    return bool(np.mean(outer[first][member] == outer) >= NESTED)
