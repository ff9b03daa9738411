"""The one way in which fits are run: in other processes, each under a limit of time and memory."""

import threading
from collections.abc import Callable, Hashable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from itertools import islice
from typing import Any, Self

from tabscout.core.cluster import DaskExecutor
from tabscout.core.errors import Stopped
from tabscout.core.fit_call import FitCall, FitFailure, Result
from tabscout.core.jobs import MODEST_JOBS, Key
from tabscout.core.workers import FORK_SERVER, Workers, default_width

TICK_SECONDS = 0.1


class FitRunner:
    """Runs fits in `jobs` local workers, unless `cluster` is a Dask scheduler's address or an executor.

    Workers are kept for as long as any `with` block on it is open. Threads may share it.
    """

    def __init__(
        self, jobs: int | None = None, cluster: str | Executor | None = None, max_memory: int | None = None
    ) -> None:
        self.jobs = jobs
        self.cluster = cluster
        self.max_memory = max_memory
        self._lock = threading.RLock()
        self._users = 0
        self._opened: Executor | None = None

    def __enter__(self) -> Self:
        with self._lock:
            if self.cluster is None:
                FORK_SERVER.start()
            else:
                self._executor()  # A wrong address is reported before the table is read.
            self._users += 1
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self.end_workers()

    def end_workers(self) -> None:
        """Kill them, whatever they are doing. A later fit starts new ones."""
        with self._lock:
            if self._opened is not None:
                self._opened.shutdown()
                self._opened = None

    def __sklearn_clone__(self) -> Self:
        return self

    @property
    def width(self) -> int:
        """How many fits run at once."""
        if self.cluster is None:
            return self.jobs or default_width()
        with self:
            return int(getattr(self._executor(), "width", MODEST_JOBS))

    def run(
        self,
        calls: Iterable[tuple[Key, FitCall[Result]]],
        tick: Callable[[], None],
        ahead: int | None = None,
    ) -> Iterator[tuple[Key, Result | FitFailure]]:
        """Yield each call's key with its result or failure, as it ends.

        `calls` is read as workers come free, or else so many `ahead`. `tick` is called ten times a second.
        If it raises, or the iterator is dropped, the workers that are busy with these calls are killed.
        """
        failed_groups: set[Hashable] = set()
        waiting = ((key, call) for key, call in calls if call.group not in failed_groups)
        running: dict[Future[Any], tuple[Key, Hashable]] = {}
        with self:
            executor, ahead = self._executor(), ahead or self.width + 1
            try:
                while True:
                    for key, call in islice(waiting, ahead - len(running)):
                        running[executor.submit(call)] = key, call.group
                    if not running:
                        return
                    tick()
                    wait(running, TICK_SECONDS, FIRST_COMPLETED)
                    while future := next(filter(Future.done, running), None):
                        key, group = running.pop(future)
                        if future.cancelled():  # Another thread has ended the workers.
                            raise Stopped
                        result = future.result()
                        if isinstance(result, FitFailure) and group is not None:
                            failed_groups.add(group)
                            for sibling in [other for other in running if running[other][1] == group]:
                                sibling.cancel()
                                del running[sibling]
                        yield key, result
            finally:
                for future in reversed(running):  # The last first, or a freed worker would start on them.
                    future.cancel()

    def run_one(self, call: FitCall[Result], tick: Callable[[], None]) -> Result | FitFailure:
        [(_, result)] = self.run([(None, call)], tick)
        return result

    def _executor(self) -> Executor:
        if isinstance(self.cluster, Executor):
            return self.cluster
        with self._lock:
            if self._opened is None:
                local = self.cluster is None
                self._opened = (
                    Workers(self.width, self.max_memory) if local else DaskExecutor(str(self.cluster))
                )
            return self._opened
