"""Where fits run: in local processes, or on a Dask cluster."""

import logging
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from functools import partial
from importlib.metadata import version
from threading import Thread
from typing import Any

import cloudpickle

from tabscout.core.errors import TabscoutError
from tabscout.core.jobs import Key, Result, WorkerLost, Workers, job_count, patience, run_calls, width

# What a worker imports while the table is still being read.
PRELOAD = "tabscout.models.catalogue tabscout.evaluation.validation"
WORTH_PROCESSES = 1.5  # Seconds of work that outweigh their start.
CONNECT_SECONDS = 10
SHARED_PACKAGES = ("tabscout", "scikit-learn")


class ClusterError(TabscoutError):
    """The cluster cannot be used. No model is to blame."""


@contextmanager
def open_executor(jobs: int | None = None, cluster: str | Executor | None = None) -> Iterator[Executor]:
    """Local processes, unless `cluster` is a Dask scheduler's address, or an executor of the caller's."""
    if isinstance(cluster, Executor):
        yield cluster
        return
    with Workers(jobs, PRELOAD) if cluster is None else Cluster(cluster) as executor:
        yield executor


def run_here_or_spread(
    calls: Iterator[tuple[Key, Callable[[], Result]]], count: int, jobs: int | None, tick: Callable[[], None]
) -> Iterator[tuple[Key, Future[Result]]]:
    """`run_calls` for `count` like calls: in one thread, unless the first shows that processes would pay."""
    for done, (key, call) in enumerate(calls):
        here = _in_background(call)
        may_spread = not done and count > 2 and job_count(jobs) > 1
        if may_spread and not wait([here], WORTH_PROCESSES / (count - 1)).done:
            with open_executor(jobs) as workers:
                yield from run_calls(workers, calls, tick, width(workers))
        tick()
        while not wait([here], 0.1).done:
            tick()
        yield key, here


def _in_background(call: Callable[[], Result]) -> Future[Result]:
    """In a daemon, since a pool's thread would keep a stopped program from ending."""
    future: Future[Result] = Future()

    def run() -> None:
        try:
            future.set_result(call())
        except BaseException as error:
            future.set_exception(error)

    Thread(target=run, daemon=True).start()
    return future


class Cluster(Executor):
    """Sends a call only when a worker's thread is free, since each carries its own rows."""

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise ClusterError("--cluster needs Dask. Install it: pip install 'tabscout[dask]'.") from None
        # Dask would print tracebacks for a lost scheduler, which is reported as an error anyway.
        logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
        connect: Any = Client
        self._address = address
        try:
            self._client = connect(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise ClusterError(
                f"No Dask scheduler answers at {address!r}. Start one with `dask scheduler`, and give the "
                "address that it prints, such as tcp://HOST:8786."
            ) from error
        try:
            self.width = self._check_workers()
        except BaseException:
            self._client.close()
            raise
        self._threads = ThreadPoolExecutor(self.width)

    def submit(self, fn: Callable[..., Result], /, *args: Any, **kwargs: Any) -> Future[Result]:
        return self._threads.submit(self._run, partial(fn, *args, **kwargs), patience(fn))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = True) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._client.close()

    def _check_workers(self) -> int:
        """Returns how many calls the cluster can run at once."""
        try:
            self._client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError:
            raise ClusterError(f"The cluster has no worker. Start one: dask worker {self._address}") from None
        wanted = _versions()
        for worker, found in self._client.run(_versions, on_error="return").items():
            if found != wanted:
                raise ClusterError(
                    f"The worker at {worker} would give other results. Install {wanted} there."
                )
        return sum(self._client.nthreads().values())

    def _run(self, call: Callable[[], Result], seconds: float) -> Any:
        from distributed import KilledWorker

        try:
            future = self._client.submit(_answer, cloudpickle.dumps(call), pure=False)
            # Dask starts the call again if its worker is lost, so it is given time for that.
            failed, value = future.result(timeout=3 * seconds)
        except KilledWorker:
            raise WorkerLost("its workers died, perhaps out of memory") from None
        except TimeoutError:
            with suppress(Exception):
                future.cancel()
            self._check_workers()
            raise WorkerLost(f"no answer in {3 * seconds:.0f} s") from None
        except (Exception, CancelledError) as error:
            raise ClusterError(f"The cluster at {self._address} was lost. Check its scheduler.") from error
        if failed:
            raise value
        return value


def _versions() -> str:
    return " ".join(f"{package}=={version(package)}" for package in SHARED_PACKAGES)


def _answer(message: bytes) -> tuple[bool, Any]:
    """On one thread, as in a local worker. A call's own failure is told apart from the cluster's."""
    from threadpoolctl import threadpool_limits

    try:
        call = cloudpickle.loads(message)
        with threadpool_limits(1):
            return False, call()
    except Exception as error:
        return True, error
