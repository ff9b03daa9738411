"""Numbers brought to one scale: each becomes (x - centre) / unit."""

import math
from abc import abstractmethod

import numpy as np

from tabscout.preparing.preparer import ColumnParameters, Preparer, brief
from tabscout.stats.arrays import Floats, Indices, present
from tabscout.tasks.labeled_data import Feature


class Scaler(Preparer):
    rewrites = True

    @abstractmethod
    def _measure(self, values: Floats) -> tuple[float, float]:
        """The centre and the unit."""

    def suits(self, feature: Feature) -> bool:
        return feature.kind == "numeric"

    def _learn_column(self, values: Floats, y: Indices, feature: Feature) -> ColumnParameters | None:
        if not len(known := present(values)):
            return None
        with np.errstate(over="ignore", invalid="ignore"):
            centre, unit = map(float, self._measure(known))
        return {"centre": centre, "unit": unit or 1.0} if math.isfinite(centre + unit) else None

    def _apply_column(self, values: Floats, feature: Feature, parameters: ColumnParameters) -> Floats:
        return (values - float(parameters["centre"])) / float(parameters["unit"])

    def explain(self, parameters: ColumnParameters) -> str:
        centre, unit = parameters["centre"], brief(parameters["unit"], parameters)
        shift = f"{'-' if centre > 0 else '+'} {brief(abs(centre), parameters)}"
        return f"(x {shift}) / {unit}" if centre else f"x / {unit}"


class MinMaxScaler(Scaler):
    by_range = True

    def _measure(self, values: Floats) -> tuple[float, float]:
        return values.min(), np.ptp(values)


class ZScoreScaler(Scaler):
    """Standardizes, by the deviation over n, as scikit-learn does."""

    def _measure(self, values: Floats) -> tuple[float, float]:
        return (values.mean(), values.std()) if np.ptp(values) else (values[0], 1.0)


class RobustScaler(Scaler):
    def _measure(self, values: Floats) -> tuple[float, float]:
        low, median, high = np.quantile(values, (0.25, 0.5, 0.75))
        return median, high - low


class DecimalScaler(Scaler):
    """Divides by the least power of ten that brings every value strictly between -1 and 1."""

    by_range = True

    def _measure(self, values: Floats) -> tuple[float, float]:
        largest = np.abs(values).max()
        return 0.0, float(f"1e{len(str(int(largest)))}") if largest >= 1 else 1.0
