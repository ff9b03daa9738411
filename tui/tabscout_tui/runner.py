"""Hands the outcomes of jobs to the screens that asked for them, and drops those that nobody wants now."""

import asyncio
import time
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from tabscout.core.progress import Progress
from tabscout_tui.jobs import Job

Slot = tuple[Hashable, str]  # Who asked, and for which kind of work.


@dataclass
class Request:
    job: Job
    done: Callable[[Any], None]
    failed: Callable[[BaseException], None]
    partial: Callable[[Any], None] | None
    delivered: Any = None


class Runner:
    """One job at a time for each slot. `call` runs a function on the interface's side."""

    def __init__(self, call: Callable[[Callable[[], None]], object]) -> None:
        self.requests: dict[Slot, Request] = {}
        self._alive: dict[Job, Slot] = {}
        self._call = call

    def start(
        self,
        slot: Slot,
        work: Callable[[Progress], Any],
        done: Callable[[Any], None],
        failed: Callable[[BaseException], None],
        partial: Callable[[Any], None] | None = None,
    ) -> None:
        loop = asyncio.get_running_loop()

        def ended(job: Job) -> None:
            with suppress(RuntimeError):  # The app has ended, and its loop with it.
                loop.call_soon_threadsafe(self._call, lambda: self._deliver(job))

        self.stop(*slot)
        job = Job(work, ended)
        self.requests[slot] = Request(job, done, failed, partial)
        self._alive[job] = slot

    def running(self, owner: Hashable, group: str | None = None) -> list[Slot]:
        return [slot for slot in self.requests if slot[0] is owner and group in (None, slot[1])]

    def stop(self, owner: Hashable, group: str | None = None) -> None:
        for slot in self.running(owner, group):
            self.requests.pop(slot).job.stop()

    def deliver_partials(self) -> None:
        for request in list(self.requests.values()):
            if request.partial and request.job.partial is not request.delivered:
                request.delivered = request.job.partial
                request.partial(request.delivered)

    def shut_down(self, patience: float) -> None:
        """Stop every job, and give them `patience` seconds to end their processes and remove their files."""
        self.requests.clear()
        jobs = list(self._alive)
        for job in jobs:
            job.stop()
        deadline = time.monotonic() + patience
        for job in jobs:
            job.thread.join(max(0.0, deadline - time.monotonic()))

    def _deliver(self, job: Job) -> None:
        slot = self._alive.pop(job)
        if job.stopped:
            return
        request = self.requests.pop(slot)
        if job.error is None:
            request.done(job.result)
        else:
            request.failed(job.error)
