"""How rules are to be learned. This module stays light, for the command line and the app."""

from dataclasses import dataclass

from tabscout.core.errors import TabscoutError, unknown

METHOD_NAMES = {
    "covering": "sequential covering, optimised as a whole",
    "tree": "the paths of a pruned tree, simplified",
    "single": "the best single column, as a baseline",
}
DETAILS = range(1, 8)


@dataclass(frozen=True)
class RuleOptions:
    """The options of rule learning.

    Each step of `detail` halves what a condition must earn to stay. `max_rules` counts the default.
    """

    method: str = "covering"
    detail: int = 5
    max_rules: int | None = None
    max_conditions: int = 8

    def __post_init__(self) -> None:
        if self.method not in METHOD_NAMES:
            raise unknown("method", self.method, METHOD_NAMES)
        if self.detail not in DETAILS:
            raise TabscoutError(f"detail is {self.detail}, but must be from {DETAILS[0]} to {DETAILS[-1]}.")
        if self.max_conditions < 1 or (self.max_rules is not None and self.max_rules < 1):
            raise TabscoutError("The bounds on rules and on conditions must be at least 1.")

    @property
    def simplicity(self) -> float:
        return 2.0 ** (RuleOptions.detail - self.detail)
