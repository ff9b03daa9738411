"""Whether the learning curve still rises at the size of the sample."""

from dataclasses import dataclass

import numpy as np

from tabscout.stats.arrays import Floats
from tabscout.tasks.predictions import FoldPredictions

# The curve's points are this factor apart.
SPAN = 4
# It is flat only if it cannot have gained even this share of the error between them.
MIN_GAIN = 0.001
NO_ERROR = 1e-5


@dataclass(frozen=True)
class CurveEnd:
    """A booster's predictions for the same rows, after training on `fewer` and on `more` rows."""

    fewer: FoldPredictions
    more: FoldPredictions

    @property
    def is_flat(self) -> bool:
        """Doubt counts for more rows, since a gain too small to measure here may still be real."""
        before, after = _row_errors(self.fewer), _row_errors(self.more)
        most = (before - after).mean() + 2 * (before - after).std() / np.sqrt(len(after))
        return bool(self.more.squared_error() < NO_ERROR or most < MIN_GAIN * after.mean())

    @property
    def curvature(self) -> float:
        """The mean second derivative of a row's loss. It is small where classes are easy to tell apart."""
        trees = self.more.target.width
        return 1.0 if trees == 1 else self.more.squared_error() * 2 / trees


def _row_errors(predictions: FoldPredictions) -> Floats:
    target, y = predictions.target, predictions.y
    squares = (predictions.outputs.matrix - target.as_outputs(y)) ** 2
    return np.asarray(squares.sum(axis=1) * target.row_weights(y))
