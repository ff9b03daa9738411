"""Local worker processes that can be killed, behind the `concurrent.futures` interface.

The standard pools cannot stop a running call, and lose every call when one process dies.
"""

import os
import pickle
import socket
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Executor, Future, InvalidStateError, ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from tabscout.core.errors import TabscoutError
from tabscout.core.fit_call import FitCall, FitFailure
from tabscout.core.jobs import job_count
from tabscout.core.memory import total_memory
from tabscout.core.sharing import pickled

PRELOAD = ("tabscout.models.measuring", "tabscout.models.final_fits", "lightgbm")
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
# glibc would hand each freed histogram back to the system, which makes boosting a wide table 3 times slower.
KEPT_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**27)}
# On a busy machine, OpenMP threads that spin while they wait make boosting on several cores far slower.
SHORT_SPIN = {"GOMP_SPINCOUNT": "2000"}
WORKERS_MEMORY_SHARE = 0.75
MIN_WORKER_MEMORY = 500 * 2**20
BROKEN_CHANNEL = (OSError, EOFError, pickle.UnpicklingError)


class WorkersError(TabscoutError):
    """The local workers or the cluster cannot be used. No model is to blame."""


class ForkServer:
    """This program's handle on its `fork_server` process, which ends when the program does."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._running: tuple[subprocess.Popen[bytes], socket.socket] | None = None

    def start(self) -> socket.socket:
        """Start it unless it runs, and return its socket. It loads the libraries while the caller goes on."""
        with self._lock:
            if self._running is None or self._running[0].poll() is not None:
                ours, theirs = socket.socketpair()
                with theirs:
                    self._running = self._spawn(theirs.fileno()), ours
            return self._running[1]

    def fork(self) -> tuple[socket.socket, socket.socket]:
        """A new worker's channel and lifeline."""
        channel, their_channel = socket.socketpair()
        lifeline, their_lifeline = socket.socketpair()
        with self._lock, their_channel, their_lifeline:
            socket.send_fds(self.start(), [b"."], [their_channel.fileno(), their_lifeline.fileno()])
        return channel, lifeline

    def _spawn(self, descriptor: int) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "tabscout.core.fork_server", str(descriptor), *PRELOAD],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[descriptor],
            env={
                **KEPT_MEMORY,
                **SHORT_SPIN,
                **os.environ,
                **ONE_THREAD,
                "PYTHONPATH": os.pathsep.join(sys.path),
            },
            start_new_session=True,
        )


FORK_SERVER = ForkServer()


@cache
def default_width() -> int:
    """One worker for each core, but no more than the memory has room for."""
    return min(job_count(), max(1, int(WORKERS_MEMORY_SHARE * total_memory() / MIN_WORKER_MEMORY)))


class Workers(Executor):
    """Up to `width` single-threaded processes for `FitCall`s. Cancelling a running call kills its process.

    Each may allocate `max_memory` bytes, by default its part of what the machine or container has.
    """

    def __init__(self, width: int, max_memory: int | None = None) -> None:
        self.width = width
        self.max_memory = max_memory or int(WORKERS_MEMORY_SHARE * total_memory() / width)
        self._threads = ThreadPoolExecutor(width)
        self._own = threading.local()  # Each thread talks to one worker.
        self._alive: set[_Worker] = set()
        self._unfinished: set[Future[Any]] = set()

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        assert isinstance(fn, FitCall)
        future: Future[Any] = Future()  # It is never marked as running, so it can always be cancelled.
        self._unfinished.add(future)
        future.add_done_callback(self._unfinished.discard)
        self._threads.submit(self._run, fn, future)
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = True) -> None:
        for future in list(self._unfinished):
            future.cancel()
        self._threads.shutdown()
        while self._alive:
            self._alive.pop().close()

    def _run(self, call: FitCall[Any], future: Future[Any]) -> None:
        if future.cancelled():
            return
        worker = None
        with suppress(InvalidStateError):  # It was cancelled meanwhile.
            try:
                worker = self._worker()
                future.set_result(worker.run(call, future))
            except Exception as error:
                future.set_exception(error)
        if worker is not None and future.cancelled():
            worker.kill()  # Now, or the cancelling thread might kill it during its next call.

    def _worker(self) -> "_Worker":
        worker: _Worker | None = getattr(self._own, "worker", None)
        if worker is not None and worker.has_ended():
            self._alive.discard(worker)
            worker.close()
            worker = None
        if worker is None:
            worker = self._own.worker = _Worker(self.max_memory)
            self._alive.add(worker)
        return worker


class _Worker:
    """The parent's end of one worker process."""

    def __init__(self, max_memory: int) -> None:
        self._channel, self._lifeline = FORK_SERVER.fork()
        self._answers = self._channel.makefile("rb")
        self._max_memory = max_memory
        self._ready = False

    def run(self, call: FitCall[Any], future: Future[Any]) -> Any:
        future.add_done_callback(lambda _: self.kill() if future.cancelled() else None)
        if not self._ready:
            self._wait_for_start()
        message, files = pickled(call)
        try:
            self._channel.settimeout(call.timeout)
            socket.send_fds(self._channel, [b"."], [file.descriptor for file in files])
            self._channel.sendall(pickle.dumps(message))
            answer = pickle.load(self._answers)
        except TimeoutError:
            answer = FitFailure.timeout(call.timeout)
        except BROKEN_CHANNEL:
            answer = FitFailure("crash", "its process died, perhaps out of memory")
        except Exception as error:  # The result could not be unpickled.
            answer = FitFailure.of(error)
        if isinstance(answer, FitFailure):
            self.kill()  # Its state is unknown, and another takes milliseconds to fork.
        return answer

    def has_ended(self) -> bool:
        """Whether it was killed, or died while it was idle."""
        self._channel.setblocking(False)
        try:
            self._channel.recv(1, socket.MSG_PEEK)
        except OSError as error:
            return not isinstance(error, BlockingIOError)
        return True

    def kill(self) -> None:
        """Any thread may call this. It also wakes the thread that waits for an answer."""
        with suppress(OSError):
            self._lifeline.shutdown(socket.SHUT_WR)
            self._channel.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self.kill()
        if self._ready:
            self._lifeline.recv(1)  # The server closes its end once the process is gone.
        for end in (self._answers, self._channel, self._lifeline):
            end.close()

    def _wait_for_start(self) -> None:
        """Starting is not counted in a call's time."""
        folder = os.curdir
        with suppress(OSError):  # It may have been removed.
            folder = str(Path.cwd())
        try:
            self._channel.sendall(
                pickle.dumps((sys.path, {**os.environ, **ONE_THREAD}, folder, self._max_memory))
            )
            pickle.load(self._answers)
        except BROKEN_CHANNEL:
            self.kill()
            raise WorkersError(
                "No worker process could be started. Check the limits on memory and processes (ulimit -a)."
            ) from None
        self._ready = True
