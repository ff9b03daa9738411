"""The steps of a recipe, before they have learned anything. This module stays light."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from tabscout.core.arguments import conformed
from tabscout.core.errors import TabscoutError, unknown
from tabscout.preparing.estimator import RecipeEstimator
from tabscout.preparing.methods import METHODS, PreparationMethod

STEP_TEXT = re.compile(r"\s*(\S*)\s*([^=:]*)(?:=([^:]*))?(?::(.*))?", re.DOTALL)


@dataclass(frozen=True)
class RecipeStep:
    """One step, written `ACTION METHOD[=VALUE][:COLUMN,...]`. Without columns it takes all that suit."""

    action: str
    method: str
    value: str | None = None
    columns: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "columns", conformed("columns", self.columns, Sequence[str]))
        if self.action not in METHODS:
            raise unknown("kind of step", self.action, METHODS)
        if self.method not in METHODS[self.action]:
            raise unknown(f"{self.action} method", self.method, METHODS[self.action])
        if self.action == "duplicates" and self.columns:
            raise TabscoutError(f"{self}: duplicates are whole rows. Leave the columns out.")
        self.settings()

    @classmethod
    def parse(cls, text: str) -> Self:
        """A column name with a comma in it goes in double quotes, as in CSV."""
        match = STEP_TEXT.fullmatch(text)
        assert match
        action, method, value, columns = match.groups()
        rows = csv.reader(io.StringIO(columns or "", newline=None), skipinitialspace=True)
        return cls(action, method.strip(), (value or "").strip() or None, tuple(filter(None, next(rows, ()))))

    def __str__(self) -> str:
        columns = io.StringIO()
        csv.writer(columns, lineterminator="").writerow(self.columns)
        value = "" if self.value is None else f"={self.value}"
        step = f"{self.action} {self.method}{value}"
        return f"{step}:{columns.getvalue()}" if self.columns else step

    @property
    def entry(self) -> PreparationMethod:
        return METHODS[self.action][self.method]

    def climbed(self, direction: int, reached: int | None = None) -> Self:
        """The step with the next usual value, up or down. `reached` stands in for a value that it lacks."""
        setting = self.entry.setting
        if setting is None or not setting.presets:
            raise TabscoutError(f"{self.method} has no amount to raise or lower.")
        presets = setting.presets[::direction]
        now = float(self.value or setting.default or reached or presets[0])
        sign = 1 if float(presets[-1]) > float(presets[0]) else -1
        value = next((value for value in presets if (float(value) - now) * sign > 0), None)
        if value is None:
            raise TabscoutError(f"{self} is at the end of the usual values. Edit it to go further.")
        return replace(self, value=value)

    def settings(self) -> dict[str, Any]:
        """The value as an argument of the method's transformer."""
        setting = self.entry.setting
        if setting is None:
            if self.value is not None:
                raise TabscoutError(f"{self}: {self.method} takes no value. Columns go after a colon.")
            return {}
        text = setting.default if self.value is None else self.value
        try:
            return (
                {} if text is None and not setting.required else {setting.parameter: setting.read(text or "")}
            )
        except ValueError:
            raise TabscoutError(f"{self}: write {self.method}=VALUE, with {setting.meaning}.") from None


@dataclass(init=False, unsafe_hash=True)  # Not frozen, since a Pipeline sets attributes on its steps.
class Recipe(RecipeEstimator):
    """Steps in the order in which they run: `Recipe("impute median", "discretize width=4:age")`.

    It is also a scikit-learn transformer.
    """

    steps: tuple[RecipeStep, ...]

    def __init__(self, *steps: RecipeStep | str) -> None:
        steps = conformed("steps", steps, Sequence[RecipeStep | str])
        self.steps = tuple(RecipeStep.parse(step) if isinstance(step, str) else step for step in steps)

    def __str__(self) -> str:
        return "; ".join(map(str, self.steps)) or "no steps"

    def adding(self, steps: Iterable[RecipeStep]) -> "Recipe":
        """Each new step goes in its usual place: before those of later actions, and a flag before fills."""
        merged = list(self.steps)
        for step in steps:
            later = (place for place, other in enumerate(merged) if _turn(other) > _turn(step))
            merged.insert(next(later, len(merged)), step)
        return Recipe(*merged)


def steps_from_plain(plain: Mapping[str, Any]) -> Recipe:
    """A step is its fields, or its text."""

    def read(step: Any) -> RecipeStep:
        if isinstance(step, str):
            return RecipeStep.parse(step)
        value = None if step.get("value") is None else str(step["value"])
        return RecipeStep(step["action"], step["method"], value, tuple(map(str, step.get("columns", ()))))

    return Recipe(*map(read, plain["steps"]))


def _turn(step: RecipeStep) -> tuple[int, bool]:
    return list(METHODS).index(step.action), step.method != "flag"
