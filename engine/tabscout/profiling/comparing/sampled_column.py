"""A column with its sample, as it is compared: the same whether or not it is its table's target."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl

from tabscout.core.progress import Progress
from tabscout.profiling.coded_columns import quantities
from tabscout.profiling.column import ColumnProfile
from tabscout.profiling.findings.evidence import Evidence
from tabscout.profiling.findings.registry import GUARDS, run_checks
from tabscout.profiling.profile import Profile
from tabscout.profiling.task_type import with_target_as_shown
from tabscout.stats.arrays import Floats

KEY_CHECKS = [check for check in GUARDS if check.name in ("identifier", "repeated_identifier")]


@dataclass(frozen=True)
class SampledColumn:
    """A column's profile and sample. `key` names the check that takes it for an identifier, if any."""

    profile: ColumnProfile
    values: pl.Series
    place: int
    key: str = ""

    @property
    def name(self) -> str:
        return self.profile.name

    @property
    def rows(self) -> int:
        return self.profile.present + self.profile.missing

    @property
    def missing_share(self) -> float:
        return self.profile.missing / self.rows

    @property
    def holds(self) -> Literal["labels", "dates", "times", "numbers"]:
        """What its values can be compared with. Which kind of labels it has may depend on its length."""
        parsing = self.profile.parsing
        if parsing.holds_labels:
            return "labels"
        return "dates" if parsing.kind == "datetime" else "times" if parsing.unit else "numbers"

    @cached_property
    def numbers(self) -> Floats:
        """The finite values in the sample, ascending. For labels, their lengths."""
        values = self.values.str.len_chars().cast(float) if self.holds == "labels" else self.values
        numbers = quantities(values)
        return np.sort(numbers[np.isfinite(numbers)])

    @cached_property
    def counts(self) -> Mapping[str | float, int]:
        """Each label's rows: in the whole table if it has few labels, or else in the sample."""
        if self.profile.counts_exact:
            return self.profile.counts
        return dict(self.values.drop_nulls().value_counts().iter_rows())


def sampled_columns(profile: Profile, kept: Collection[str], progress: Progress) -> list[SampledColumn]:
    """Every column of a table. Those that are `kept` are never keys."""
    profile = with_target_as_shown(profile)
    evidence = Evidence(profile, None, progress)
    found = run_checks(KEY_CHECKS, evidence, progress)
    keys = {finding.columns[0]: finding.check for finding in found if finding.columns[0] not in kept}
    return [
        SampledColumn(column, evidence.values(column), place, keys.get(column.name, ""))
        for place, column in enumerate(profile.columns)
    ]
