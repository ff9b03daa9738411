"""A Dask cluster, behind the `concurrent.futures` interface."""

import logging
import pickle
import platform
from collections.abc import Callable
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import suppress
from importlib.metadata import version
from typing import Any

from tabscout.core.fit_call import FitCall, FitFailure
from tabscout.core.message import Hint, Message
from tabscout.core.workers import WorkersError

CONNECT_SECONDS = 10
SHARED_PACKAGES = ("tabscout", "scikit-learn", "lightgbm")
# Dask starts a call again if its worker is lost, so a call is given this many times its limit.
ATTEMPTS = 3


class DaskExecutor(Executor):
    """Runs `FitCall`s on Dask. Each carries its own rows, so it is sent only when a worker is free."""

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise WorkersError(
                Message("Dask is needed for {}. Install it: pip install 'tabscout[dask]'.", Hint("cluster"))
            ) from None
        # Dask would print tracebacks for a lost scheduler, which is reported as an error anyway.
        logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
        connect: Any = Client
        self._address = address
        try:
            self._client = connect(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise WorkersError(
                f"No Dask scheduler answers at {address!r}. Start one with `dask scheduler`, and give the "
                "address that it prints, such as tcp://HOST:8786."
            ) from error
        try:
            self._check_workers()
        except BaseException:
            self._client.close()
            raise
        self.width = sum(self._client.nthreads().values())
        self._threads = ThreadPoolExecutor(self.width)

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        assert isinstance(fn, FitCall)
        return self._threads.submit(self._run, fn)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = True) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._client.close()

    def _check_workers(self) -> None:
        try:
            self._client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError:
            raise WorkersError(f"The cluster has no worker. Start one: dask worker {self._address}") from None
        wanted = versions()
        for worker, found in self._client.run(versions, on_error="return").items():
            if found != wanted:
                has = found if isinstance(found, str) else "another tabscout, or none"
                raise WorkersError(f"The worker at {worker} has {has}. Install {wanted} there.")

    def _run(self, call: FitCall[Any]) -> Any:
        from distributed import KilledWorker

        # Plain pickle refuses code, which Dask's own would send along.
        message = pickle.dumps(call)
        try:
            future = self._client.submit(_answer, message, pure=False)
            return future.result(timeout=ATTEMPTS * call.timeout)
        except KilledWorker:
            return FitFailure("crash", "its workers died, perhaps out of memory")
        except TimeoutError:
            with suppress(Exception):
                future.cancel()
            self._check_workers()
            return FitFailure.timeout(ATTEMPTS * call.timeout)
        except (Exception, CancelledError) as error:
            raise WorkersError(f"The cluster at {self._address} was lost. Check its scheduler.") from error


def versions() -> str:
    """What a worker must share with its client to give the same results."""
    major, minor, _ = platform.python_version_tuple()
    packages = (f"{package}=={version(package)}" for package in SHARED_PACKAGES)
    return ", ".join([f"Python {major}.{minor}", *packages])


def _answer(message: bytes) -> Any:
    """Run a pickled call on one thread, as a local worker does."""
    from threadpoolctl import threadpool_limits

    try:
        call = pickle.loads(message)
    except Exception as error:
        return FitFailure.of(error)
    with threadpool_limits(1):
        return call()
