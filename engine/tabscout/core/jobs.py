"""Run calls in processes that can be killed, behind the `concurrent.futures` interface.

The standard pools cannot stop a running call, lose every call when one process dies, and do not start
inside a Textual app.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Hashable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from queue import SimpleQueue
from typing import Any, Generic, TypeVar

import cloudpickle

Key = TypeVar("Key", bound=Hashable)
Result = TypeVar("Result")

MODEST_JOBS = 8
HANG_SECONDS = 1800.0
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
# glibc would hand each freed histogram back to the system, which makes boosting a wide table 3 times slower.
KEPT_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**27)}


class WorkerLost(Exception):
    """The process that ran a call died or hung."""


@dataclass(frozen=True)
class Limited(Generic[Result]):
    """A call that counts as hung after `seconds`."""

    call: Callable[[], Result]
    seconds: float

    def __call__(self) -> Result:
        return self.call()


def patience(call: object) -> float:
    return call.seconds if isinstance(call, Limited) else HANG_SECONDS


def job_count(jobs: int | None = None) -> int:
    """The given number, or else the cores that this process may use, but few on a large shared server."""
    from joblib import cpu_count

    return jobs or min(int(cpu_count()), MODEST_JOBS)


def width(executor: Executor) -> int:
    """How many calls it runs at once."""
    return int(getattr(executor, "width", MODEST_JOBS))


class Workers(Executor):
    """A pool of single-threaded processes. Leaving its `with` block kills them, whatever they are doing."""

    def __init__(self, jobs: int | None = None, preload: str = "") -> None:
        self.width = job_count(jobs)
        self._workers = [_Worker(preload) for _ in range(self.width)]
        self._idle: SimpleQueue[_Worker] = SimpleQueue()
        for worker in self._workers:
            self._idle.put(worker)
        self._threads = ThreadPoolExecutor(self.width)

    def submit(self, fn: Callable[..., Result], /, *args: Any, **kwargs: Any) -> Future[Result]:
        return self._threads.submit(self._run, (fn, args, kwargs), patience(fn))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = True) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for worker in self._workers:
            worker.close()
        self._threads.shutdown(wait=wait)

    def _run(self, call: object, seconds: float) -> Any:
        worker = self._idle.get()
        try:
            return worker.run(call, seconds)
        finally:
            self._idle.put(worker)


class _Worker:
    def __init__(self, preload: str) -> None:
        self._preload = preload
        self._lock = threading.Lock()
        self._closed = False
        self._process = self._start()

    def _start(self) -> subprocess.Popen[bytes]:
        self._ready = False
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "tabscout.core.worker", *self._preload.split()],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**KEPT_MEMORY, **os.environ, **ONE_THREAD, "PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,
        )

    def run(self, call: object, seconds: float) -> Any:
        process, message = self._process, cloudpickle.dumps(call)
        assert process.stdin and process.stdout
        alarm = threading.Timer(seconds, process.kill)
        try:
            # Starting up is not held against a call.
            self._ready = self._ready or pickle.load(process.stdout)
            alarm.start()
            pickle.dump(message, process.stdin)
            process.stdin.flush()
            failed, value = pickle.load(process.stdout)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            hung = alarm.finished.wait(0.01)
            with self._lock:
                self._end()
                if not self._closed:
                    self._process = self._start()
            reason = f"no answer in {seconds:.0f} s" if hung else "its process died, perhaps out of memory"
            raise WorkerLost(reason) from None
        finally:
            alarm.cancel()
        if failed:
            raise value
        return value

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._end()

    def _end(self) -> None:
        # Leaving the block closes the pipes and reaps the process.
        with suppress(OSError), self._process:
            self._process.kill()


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
