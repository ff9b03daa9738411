"""What boosting costs for each row, in memory and in time. The figures were measured, and are rough."""

import math
from dataclasses import dataclass

from tabscout.models.whole_file.inputs import input_width
from tabscout.tasks.labeled_data import LabeledData

# Besides its bins a row has a label and places in partitions, and a score and gradients for each tree.
ROW_BYTES, TREE_BYTES = 44, 18
# A cell takes a byte, or more for speed and finer bins. A Dask worker also holds it twice as a float.
ROOMY_CELL_BYTES, DISTRIBUTED_CELL_BYTES = 5, 10
# One tree on one core: the seconds for a cell, and the columns that the rest of a row's work is worth.
CELL_SECONDS, FIXED_COLUMNS = 1.5e-9, 12
SPEEDUP_POWER = 0.8
# Fewer rows are better than fewer rounds than this.
MIN_ROUNDS = 80


@dataclass(frozen=True)
class RowCost:
    """For rows of so many `columns`, with so many `trees` in a round."""

    columns: int
    trees: int

    @classmethod
    def of(cls, data: LabeledData) -> "RowCost":
        return cls(input_width(data), len(data.classes) if len(data.classes) > 2 else 1)

    def bytes(self, for_a_cell: int = 1) -> int:
        return for_a_cell * self.columns + ROW_BYTES + TREE_BYTES * self.trees

    def seconds(self, threads: int = 1) -> float:
        """Of one round."""
        return CELL_SECONDS * (self.columns + FIXED_COLUMNS) * self.trees / math.pow(threads, SPEEDUP_POWER)

    def rows_in(self, seconds: float, threads: int) -> float:
        return seconds / (MIN_ROUNDS * self.seconds(threads))
