"""The app: it moves between screens, reads the open table once for all of them, and watches their jobs."""

import asyncio
import traceback
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from textual import events
from textual.app import App
from textual.binding import Binding
from textual.dom import DOMNode
from textual.filter import LineFilter

from tabscout.core.errors import TabscoutError
from tabscout.core.progress import Progress
from tabscout.reading.sources import is_folder_of_tables
from tabscout.workflows.data.about import About
from tabscout.workflows.data.drafts import found_draft
from tabscout.workflows.recipes.file import SUFFIX
from tabscout_tui import terminal
from tabscout_tui.jobs import Job
from tabscout_tui.runner import Runner
from tabscout_tui.screens.base import Page
from tabscout_tui.screens.registry import SCREENS
from tabscout_tui.session import Session
from tabscout_tui.views.blocks import Line
from tabscout_tui.widgets.dialogs import Confirm, Dialog

TICK_SECONDS = 0.3
TICKS_BETWEEN_PARTIALS = 3  # Results so far redraw whole tables, which a slow link would feel.
PATIENCE_SECONDS = 3.0
RECIPE = "the recipe (W on Prepare writes it)"
STOPPED = "Stopped. ctrl+r starts again."


class Tabscout(App[None], inherit_bindings=False):
    TITLE = "tabscout"
    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (130, "-wide")]
    BINDINGS = [Binding("ctrl+q", "quit", priority=True)]

    def __init__(
        self,
        source: str | list[str] | None = None,
        dataset_options: Mapping[str, Any] | None = None,
        scoring: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(terminal.TolerantDriver, ansi_color=True)
        self.theme = "ansi-dark"
        self.session = Session(dict(scoring or {}))
        self.runner = Runner(lambda deliver: self.call_later(self.attempt, deliver))
        self.faults: list[BaseException] = []  # Errors that are the program's own.
        self._first = (source, dict(dataset_options or {}))
        self._characters = terminal.character_filters()
        self._history: list[str] = []
        self._ticks = 0
        self._reading: object = ()
        self._asked: object = ()

    @property
    def page(self) -> Page | None:
        """The screen in sight, under any dialog."""
        return next((screen for screen in reversed(self.screen_stack) if isinstance(screen, Page)), None)

    def on_mount(self) -> None:
        self._ticker = self.set_interval(TICK_SECONDS, self._tick, pause=True)
        source, options = self._first
        if isinstance(source, str) and is_folder_of_tables(source):
            self.session.defaults = options
            self.session.folder = Path(source)
            self.go("folder")
        elif source is not None:
            self.open_table(source, **options)
        else:
            self.session.defaults = options
            self.go("open")

    def open_table(self, source: str | list[str], screen: str = "import", **options: Any) -> None:
        """Make `source` the open table and go to a screen. `options` are those of a Dataset."""

        def open_it() -> None:
            self.session.open(source, **{**self.session.defaults, **options})
            self.go(screen)
            self.changed()

        self._before_losing([RECIPE] * self.session.has_unwritten_recipe, "Open it", open_it)

    def _before_losing(self, work: list[str], deed: str, then: Callable[[], None]) -> None:
        if work:
            self.push_screen(Confirm(f"{deed} anyway?", then, f"You would lose {' and '.join(work)}."))
        else:
            then()

    def go(self, name: str) -> None:
        """Show a screen of the registry. Esc comes back."""
        screen = SCREENS[name].load()
        if screen.NEEDS_TABLE and self.session.opened is None:
            raise TabscoutError(f"{SCREENS[name].title} needs a table. Open one first, on screen 0.")
        while len(self.screen_stack) > 1:
            self.pop_screen()
        if name in self._history:
            del self._history[self._history.index(name) :]
        self._history.append(name)
        if name not in self._modes:
            self.add_mode(name, screen)
        self.switch_mode(name)

    def delay_update(self, delay: float = 0.05) -> None:
        """Textual would hold back each new screen for this long, the first rows included."""

    def action_go(self, name: str) -> None:
        self.go(name)

    def action_back(self) -> None:  # type: ignore[override]
        if len(self.screen_stack) > 1:
            self.pop_screen()
        elif self._history[:-1]:
            self.go(self._history[-2])
        elif self._history != ["open"]:
            self._history.clear()
            self.go("open")

    def action_leave(self) -> None:
        if len(self.screen_stack) > 1 or self._history[:-1]:
            self.action_back()
        else:
            self.action_quit()

    def action_quit(self) -> None:  # type: ignore[override]
        if isinstance(self.screen, Confirm):  # ctrl+q works in dialogs, and questions should not pile up.
            self.pop_screen()
        work = [words for page in self.query_pages() if (words := page.unwritten())]
        self._before_losing(work + [RECIPE] * self.session.has_unwritten_recipe, "Quit", self.exit)

    def end_by_signal(self, number: int) -> None:
        if self.return_code is not None:  # A hangup may be both signalled and seen.
            return
        for rescue in (self.session.rescue_recipe, *(page.rescue for page in self.query_pages())):
            with suppress(TabscoutError, OSError):  # Nobody is there to be told.
                rescue()
        self.exit(return_code=128 + number)

    def changed(self) -> None:
        session = self.session
        if self._reading != session.reading:
            self.runner.stop(self)
            session.about = None
        self._reading = session.reading
        for screen in self.query_pages():
            screen.catch_up()

    def query_pages(self) -> list[Page]:
        return [
            screen for stack in self._screen_stacks.values() for screen in stack if isinstance(screen, Page)
        ]

    def start(self, group: str, work: Callable[[Progress], Any], done: Callable[[Any], None]) -> None:
        """Run a job that goes on whichever screen is shown, and whatever is changed."""
        self.runner.start((self, group), work, done, self._complain)
        self.watch_jobs()

    def save_choices(self) -> None:
        """In a job, since another program may hold the database."""
        dataset = self.session.dataset

        def done(trouble: str | None) -> None:
            if trouble:
                self._complain(TabscoutError(trouble))

        self.start("save", lambda _: dataset.save_choices(), done)

    def read_table(self) -> None:
        """Begin the pass over the open table, unless it is done or under way."""
        if self._asked != self.session.table:
            self._asked = self.session.table
            self.runner.start((self, "read"), self.session.dataset.about, self._was_read, self._was_not_read)
            self.watch_jobs()

    def forget_reading(self) -> None:
        self._asked = ()

    def _was_read(self, about: About) -> None:
        self.session.about = about
        if self.page and self.session.recipe is None and found_draft(self.session.dataset, SUFFIX):
            self.page.say("A recipe was cut off with the last connection. Prepare, on 6, brings it back.")

    def _was_not_read(self, error: BaseException) -> None:
        self.session.about = None
        self._complain(error)

    def jobs_in_sight(self) -> list[Job]:
        slots = [*self.runner.running(self), *self.runner.running(self.page)]
        return [self.runner.requests[slot].job for slot in slots]

    def watch_jobs(self) -> None:
        self._ticker.resume()

    def _tick(self) -> None:
        self._ticks += 1
        self.attempt(
            self.runner.deliver_partials if self._ticks % TICKS_BETWEEN_PARTIALS == 1 else lambda: None
        )
        if not self.runner.requests:
            self._ticker.pause()

    def action_stop(self) -> None:
        self.runner.deliver_partials()
        requests = list(self.runner.requests.items())
        for (owner, group), request in requests:
            self.runner.stop(owner, group)
            if isinstance(owner, Page) and group == "main" and request.delivered is None:
                owner.loaded, owner.trouble = None, STOPPED
        self.forget_reading()
        if page := self.page:
            page.say(STOPPED if requests else "Nothing is running. Q quits.")

    def attempt(self, action: Callable[[], object]) -> None:
        """Call `action`. What it raises becomes a message, and the app goes on."""
        try:
            action()
        except Exception as error:
            self._complain(error)
        if page := self.page:
            page.draw_frame()

    def explain(self, error: BaseException) -> str:
        if isinstance(error, TabscoutError):
            return str(error)
        if isinstance(error, MemoryError):
            return "There is not enough memory for this. Set a row limit on the Import screen."
        if isinstance(error, OSError) and error.filename:
            return f"Cannot use {error.filename}: {error.strerror}. Check the name and its permissions."
        self.faults.append(error)
        place = "".join(
            f" in {Path(at.filename).name}:{at.lineno}"
            for at in traceback.extract_tb(error.__traceback__)[-1:]
        )
        return f"This is a fault in tabscout; please report it: {type(error).__name__}{place}: {error}"

    def _complain(self, error: BaseException) -> None:
        if self.page is None:
            raise error
        self.page.warn(error)

    async def run_action(
        self,
        action: Any,
        default_namespace: DOMNode | None = None,
        namespaces: Mapping[str, DOMNode] | None = None,
    ) -> bool:
        try:
            return await super().run_action(action, default_namespace, namespaces)
        except Exception as error:
            self._complain(error)
            return True

    async def on_event(self, event: events.Event) -> None:
        if not isinstance(event, events.Key | events.Paste) or event.is_forwarded or not (page := self.page):
            await super().on_event(event)
            return
        while not page.is_mounted:  # A key typed ahead waits for the screen that it is meant for.
            await asyncio.sleep(0.005)
        page.message = Line()
        typed = (
            event.text if isinstance(event, events.Paste) else event.character if event.is_printable else ""
        )
        if typed and isinstance(dialog := self.screen, Dialog):
            self.attempt(lambda: dialog.type(" ".join(typed.splitlines())))
        else:
            await super().on_event(event)
            self.attempt(lambda: None)

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [*super().get_line_filters(), *self._characters]

    def on_unmount(self) -> None:
        self.runner.shut_down(PATIENCE_SECONDS)
