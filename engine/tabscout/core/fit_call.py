"""What is sent to a worker, and what comes back if it fails."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Generic, Literal, Self, TypeVar

Result = TypeVar("Result")


@dataclass(frozen=True)
class FitFailure:
    """Why a fit gave no result. `reason` is one line, with no full stop."""

    kind: Literal["error", "memory", "timeout", "crash"]
    reason: str

    @classmethod
    def of(cls, error: BaseException) -> Self:
        if isinstance(error, MemoryError) or "bad_alloc" in str(error):  # The latter from C++.
            return cls("memory", "out of memory")
        first_line = str(error).strip().partition("\n")[0]
        return cls("error", first_line[:200].rstrip(". ") or type(error).__name__)

    @classmethod
    def timeout(cls, seconds: float) -> Self:
        return cls("timeout", f"no answer in {seconds:.0f} s")

    def __str__(self) -> str:
        return self.reason


@dataclass(frozen=True)
class FitCall(Generic[Result]):
    """A fit with its time limit. Once a call fails, the others of its `group` are given up.

    `function` is pickled, so it is a module's function or a `partial` of one, with data for arguments.
    """

    function: Callable[[], Result]
    timeout: float
    group: Hashable | None = None

    def __call__(self) -> Result | FitFailure:
        try:
            return self.function()
        except (Exception, SystemExit) as error:  # The estimator may be anybody's.
            return FitFailure.of(error)
