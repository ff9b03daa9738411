"""Long work in a thread, which the app watches and can stop."""

import threading
import time
from collections.abc import Callable
from contextlib import nullcontext
from functools import cache
from importlib import import_module
from typing import Any

from tabscout.core.errors import Stopped
from tabscout.core.progress import Progress, Step

THREAD_NAME = "tabscout-job"
SAVED_WORK = "tabscout.store"  # It loads NumPy, and a screen reaches it by asking for the saved choices.


@cache
def import_in_turns() -> None:
    """Let one job import at a time. The screens' own modules are light, and need not wait.

    Python locks each module apart. Two threads that enter NumPy or scikit-learn by different modules are
    handed half-made ones, and the library stays broken. No public hook spans a whole import.
    """
    machinery: Any = import_module("importlib._bootstrap")
    load, turn = machinery._find_and_load, threading.RLock()

    def load_in_turn(name: str, *arguments: Any) -> Any:
        waits = threading.current_thread().name == THREAD_NAME or name.startswith(SAVED_WORK)
        with turn if waits else nullcontext():
            return load(name, *arguments)

    machinery._find_and_load = load_in_turn


class Job:
    """Runs `work(progress)`, then calls `ended` from its thread."""

    def __init__(self, work: Callable[[Progress], Any], ended: Callable[["Job"], None]) -> None:
        self.result: Any = None
        self.error: BaseException | None = None
        self.partial: Any = None
        self.step: Step | None = None
        self.started = self.stage_started = time.monotonic()
        self.stopped = False
        import_in_turns()
        # A daemon, so that a step that never reports cannot keep the program from ending.
        self.thread = threading.Thread(target=self._run, args=(work, ended), name=THREAD_NAME, daemon=True)
        self.thread.start()

    def stop(self) -> None:
        self.stopped = True

    def _run(self, work: Callable[[Progress], Any], ended: Callable[["Job"], None]) -> None:
        try:
            self.result = work(self._report)
        except BaseException as error:  # A panic in polars is not an Exception.
            self.error = error
        ended(self)

    def _report(self, step: Step) -> None:
        if self.stopped:
            raise Stopped
        last = self.step
        if (
            last is None
            or last.unit != step.unit
            or bool(last.total) != bool(step.total)
            or step.done < last.done
        ):
            self.stage_started = time.monotonic()
        if step.partial is not None:
            self.partial = step.partial
        self.step = step
