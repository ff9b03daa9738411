"""Examples, and the splits of them that every model shares."""

from dataclasses import dataclass, field, replace
from functools import cached_property

from tabscout.stats.arrays import Floats, Indices
from tabscout.stats.sampling import stratified_order
from tabscout.tasks.dependence.validation import Validation
from tabscout.tasks.folds import Split, forward_splits, hold_out, stratified_splits
from tabscout.tasks.labeled_data import LabeledData
from tabscout.tasks.predictions import FoldPredictions
from tabscout.tasks.scoring import Scoring

# Raise it whenever folds or metrics change, so that stored scores count as stale.
PROTOCOL_VERSION = "1"


@dataclass(frozen=True)
class Task:
    """Labelled rows and their splits: the `test` rows, or else later `times`, or else folds."""

    data: LabeledData
    scoring: Scoring
    validation: Validation = field(default_factory=Validation)
    times: Floats | None = None
    test: LabeledData | None = None

    @cached_property
    def splits(self) -> list[Split]:
        return self.split(self.scoring.folds, self.scoring.seed)

    def split(self, folds: int, seed: int) -> list[Split]:
        if self.test is not None:
            return [Split(self.data.view(stratified_order(self.data.strata, seed)), self.test)]
        return self.row_splits(slice(None), folds, seed)

    def row_splits(self, rows: Indices | slice, folds: int, seed: int) -> list[Split]:
        """The splits of some of the rows. Each side's `positions` number those of the task."""
        if self.times is not None:
            return forward_splits(self.data.view(rows), self.times[rows], folds, seed)
        return stratified_splits(self.data.view(rows), folds, seed)

    def hold_out(self) -> tuple[Indices, Indices]:
        """The rows that choose a model, and those that do nothing but score it."""
        return hold_out(self.data, self.times, self.scoring.seed)

    def for_whole_table(self, predictions: FoldPredictions) -> FoldPredictions:
        """Predictions of classes that stand for all rows of the table, or of the test file.

        The latest rows keep their own class shares, which new rows are likelier to have.
        """
        whole, own = (self.test or self.data).class_target, predictions.target.as_classes()
        counts = whole.counts if self.times is None else own.counts * (whole.rows / own.rows)
        return replace(predictions, target=replace(own, counts=counts))

    @property
    def protocol(self) -> str:
        """Scores can be compared only if they were taken under the same one."""
        scoring = self.scoring
        kinds = [] if self.validation.kind == "random" else [str(self.validation.kind)]
        kinds += [] if scoring.recipe is None else ["recipe"]
        sizes = f"rows={len(self.data)} folds={scoring.folds} seed={scoring.seed}"
        return " ".join([PROTOCOL_VERSION, sizes, *kinds])
