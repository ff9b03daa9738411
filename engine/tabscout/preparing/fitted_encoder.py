"""What the encoder has learned, as arrays that are applied without scikit-learn."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from tabscout.stats.arrays import Floats, Indices

# Standard deviations; keeps a wild value in a new file within single precision.
FURTHEST = 1e6


@dataclass(frozen=True, eq=False)
class FittedEncoder:
    """Gives standardized numbers, then a flag for each level, then a flag for each column's missing values.

    Of all those it keeps the `kept`. It is a step of a `Predictor`, which explains the annotations.
    """

    numeric: Annotated[Indices, "numbers < inputs"]
    fills: Annotated[Floats, "numbers"]
    centres: Annotated[Floats, "numbers"]
    scales: Annotated[Floats, "numbers"]
    level_columns: Annotated[Indices, "levels < inputs"]
    levels: Annotated[Indices, "levels"]
    flagged: Annotated[Indices, "flags < inputs"]
    kept: Annotated[Indices, "outputs"]

    def __call__(self, X: Floats) -> NDArray[np.float32]:
        numbers = X[:, self.numeric]
        scaled = (np.where(np.isnan(numbers), self.fills, numbers) - self.centres) / self.scales
        flags = X[:, self.level_columns] == self.levels
        parts = [scaled.clip(-FURTHEST, FURTHEST), flags, np.isnan(X[:, self.flagged])]
        encoded = np.concatenate(parts, axis=1, dtype=np.float32)
        if not encoded.shape[1]:
            return np.zeros((len(X), 1), dtype=np.float32)
        return np.ascontiguousarray(encoded if len(self.kept) == encoded.shape[1] else encoded[:, self.kept])
