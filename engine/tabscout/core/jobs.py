"""How many cores to use, and how to keep a pool of threads fed while watching for a stop."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from itertools import islice
from typing import TypeVar

Key = TypeVar("Key", bound=Hashable)
Result = TypeVar("Result")

MODEST_JOBS = 8


def job_count(jobs: int | None = None) -> int:
    """The given number, or else the cores that this process may use, but few on a large shared server."""
    from joblib import cpu_count

    return jobs or min(int(cpu_count()), MODEST_JOBS)


def run_calls(
    executor: Executor,
    calls: Iterable[tuple[Key, Callable[[], Result]]],
    tick: Callable[[], None],
    ahead: int = 64,
) -> Iterator[tuple[Key, Future[Result]]]:
    """Yield each call's key and future as it ends, with at most `ahead` of them submitted at a time.

    `tick` is called ten times a second, and may raise `Stopped`.
    """
    waiting = iter(calls)
    running: dict[Future[Result], Key] = {}
    try:
        while True:
            running |= {executor.submit(call): key for key, call in islice(waiting, ahead - len(running))}
            if not running:
                return
            tick()
            done, _ = wait(running, timeout=0.1, return_when=FIRST_COMPLETED)
            for future in [future for future in running if future in done]:
                yield running.pop(future), future
    finally:
        for future in running:
            future.cancel()
