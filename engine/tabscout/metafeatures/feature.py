"""What a meta-feature is, and what it is computed from."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

from tabscout.core.fit_runner import FitRunner
from tabscout.core.progress import Progress, silent

if TYPE_CHECKING:
    from tabscout.profiling.column import ColumnProfile
    from tabscout.tasks.folds import Split
    from tabscout.tasks.labeled_data import LabeledData

Shared = TypeVar("Shared")


class Undefined(Exception):
    """A meta-feature has no value for this table. The message says why."""


@dataclass
class MetaFeatureInputs:
    """A table as meta-features see it: exact figures of its feature columns and classes, and a sample.

    `split(folds, seed)` divides the sample as the user wants models scored. Landmarkers run on the `runner`,
    each fit within `timeout`, except those of the `skipped` models. `landmarks` keeps their predictions for
    the next call.
    """

    columns: Sequence[ColumnProfile]
    class_counts: Mapping[str, int]
    data: LabeledData
    split: Callable[[int, int], list[Split]]
    seed: int = 0
    runner: FitRunner = field(default_factory=FitRunner)
    progress: Progress = silent
    landmarks: dict[str, Any] = field(default_factory=dict, repr=False)
    skipped: Collection[str] = ()
    timeout: float | None = None
    _results: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def rows(self) -> int:
        return sum(self.class_counts.values())

    def shared(self, compute: Callable[..., Shared], *arguments: Any) -> Shared:
        """`compute(self, *arguments)`, worked out once for all the meta-features that need it."""
        key = (compute, arguments)
        if key not in self._results:
            self._results[key] = compute(self, *arguments)
        result: Shared = self._results[key]
        return result


@dataclass(frozen=True)
class MetaFeature:
    """One measure of a table.

    Raise `version` whenever `compute` changes its answers, so that stored values count as stale.
    One with a `metric` is listed only under that metric. A `hidden` one serves the adviser alone.
    An `exact` one comes from figures of the whole table; the others are estimates, for a large table.
    """

    name: str
    family: str
    description: str
    compute: Callable[[MetaFeatureInputs], float]
    version: str = "1"
    metric: str | None = None
    hidden: bool = False
    exact: bool = False
