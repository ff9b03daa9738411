"""Long work in a thread, which the app watches and can stop."""

import threading
import time
from collections.abc import Callable
from typing import Any

from tabscout.core.errors import Stopped
from tabscout.core.progress import Progress, Step


class Job:
    """Runs `work(progress)`, then calls `ended` from its thread."""

    def __init__(self, work: Callable[[Progress], Any], ended: Callable[["Job"], None]) -> None:
        self.result: Any = None
        self.error: BaseException | None = None
        self.partial: Any = None
        self.step: Step | None = None
        self.started = self.stage_started = time.monotonic()
        self.stopped = False
        # A daemon, so that a step that never reports cannot keep the program from ending.
        self.thread = threading.Thread(target=self._run, args=(work, ended), daemon=True)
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
