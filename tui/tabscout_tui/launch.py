"""Start the app in this process's terminal."""

import asyncio
import io
import multiprocessing
import signal
import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from rich.console import Console

from tabscout.core.errors import TabscoutError
from tabscout_tui import terminal
from tabscout_tui.app import TabscoutApp
from tabscout_tui.faults import report_fault

MAX_ENDING_SECONDS = 20


def run(
    source: str | list[str] | None = None,
    dataset_options: Mapping[str, Any] | None = None,
    scoring: Mapping[str, Any] | None = None,
    *,
    example: bool = False,
) -> None:
    """Run the app on a file, a folder, the bundled example or nothing, until the user or a signal ends it."""
    if example:
        from tabscout_tui.examples.catalogue import FIRST

        source = str(FIRST.path)
    if not sys.stderr.isatty():
        raise TabscoutError(terminal.NO_TERMINAL)
    sys.setswitchinterval(0.001)  # A key press waits this long for a busy job, several times over.
    # From Python 3.14 even a pool of threads would start a helper process, which cannot be done in the app.
    multiprocessing.set_start_method("fork", force=True)
    terminal.take_keyboard()
    terminal.survive_failed_writes()
    app = TabscoutApp(source, dataset_options, scoring)
    crash = io.StringIO()  # Textual ends on an error in drawing, and prints its traceback here.
    app.error_console = Console(file=crash, width=120)
    asyncio.run(_serve(app))
    if trace := crash.getvalue():
        app.session.save_drafts()
        raise TabscoutError(report_fault(RuntimeError("the app could not go on"), trace))
    if app.return_code:
        sys.exit(app.return_code)


async def _serve(app: TabscoutApp) -> None:
    loop = asyncio.get_running_loop()

    def hung_up() -> None:
        terminal.detach()
        signal.alarm(MAX_ENDING_SECONDS)  # It kills an app that is stuck, since nobody is left to do that.
        with suppress(RuntimeError):  # The app has ended already, and its loop with it.
            loop.call_soon_threadsafe(app.end_by_signal, signal.SIGHUP)

    for number in (signal.SIGHUP, signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(number, app.end_by_signal, number)
    terminal.watch_for_hangup(hung_up)
    await app.run_async()
