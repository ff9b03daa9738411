"""Rules with the methods of a fitted model."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from tabscout.core.errors import TabscoutError
from tabscout.core.progress import Progress
from tabscout.reading.binding import BoundTable
from tabscout.rules.applying import fired_rules, rule_labels, rule_probabilities, rule_values
from tabscout.rules.exporting import EXPORTS, check_rules_output, write_rules
from tabscout.rules.rule_base import RuleBase
from tabscout.workflows.data.dataset import Dataset
from tabscout.workflows.predicting.table_predictor import RowPredictions, TablePredictor
from tabscout.workflows.rules.binding import UNSEEN_EFFECT, bind_rules


@dataclass(repr=False)
class FittedRules(TablePredictor):
    """Ordered rules, with `predict`, `predict_proba` and `save`. A row that none covers gets no answer."""

    base: RuleBase
    sought: int | None = None  # The class that the user looks for.
    unseen_effect = UNSEEN_EFFECT

    def __post_init__(self) -> None:
        self.classes = () if self.base.is_quantity else tuple(sorted(set(rule_labels(self.base))))
        self.metric = "r2" if self.base.is_quantity else "accuracy"

    def __repr__(self) -> str:
        return f"FittedRules(target={self.base.target!r}, rules={len(self.base.rules)})"

    @property
    def target(self) -> str | None:
        return self.base.target

    @property
    def positive(self) -> int | None:
        return self.sought

    @property
    def rarest(self) -> int:
        """Rules list the rare classes first."""
        return self.classes.index(rule_labels(self.base)[0])

    def save(self, path: str | Path, *, force: bool = False) -> None:
        if Path(path).suffix.lower() in EXPORTS:
            raise TabscoutError(
                f"An export such as {path} is first tried on a table. Use check_rules(table, rules, output)."
            )
        check_rules_output(Path(path), (), force)
        write_rules(self.base, Path(path))

    def bind(self, dataset: Dataset, progress: Progress) -> tuple[Self, BoundTable]:
        base, bound = bind_rules(self.base, dataset, progress)
        return type(self)(base, self.sought), bound

    def answer(self, values: pl.DataFrame, jobs: int, tick: Callable[[], None]) -> RowPredictions:
        fired = fired_rules(self.base, values)
        if self.base.is_quantity:
            return RowPredictions(np.r_[rule_values(self.base), np.nan][fired], fired=fired)
        codes = np.array([*map(self.classes.index, rule_labels(self.base)), len(self.classes)])
        return RowPredictions(codes[fired], rule_probabilities(self.base, self.classes)[fired], fired)
