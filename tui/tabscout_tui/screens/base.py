"""The frame that every screen is built in, and what it can ask of the app."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar, cast

from textual.actions import parse
from textual.app import ComposeResult
from textual.binding import ActiveBinding
from textual.containers import Container
from textual.message import Message
from textual.strip import Strip

from tabscout.core.progress import Progress
from tabscout_tui.keys import bind, declared_bindings, key_name, keys_grid
from tabscout_tui.screens.asking import Asking
from tabscout_tui.screens.registry import SCREENS, TABS
from tabscout_tui.session import Session
from tabscout_tui.views.blocks import Line, Tone, View
from tabscout_tui.widgets.cells import wrapped
from tabscout_tui.widgets.frame import footer_line, progress_line, tab_line, title_line
from tabscout_tui.widgets.hints import with_keys
from tabscout_tui.widgets.lines import Lines, piece, spread
from tabscout_tui.widgets.table import Table

if TYPE_CHECKING:
    from tabscout_tui.app import Tabscout

Value = TypeVar("Value")
MAX_MESSAGE_LINES = 6
WRITING_GROUPS = ("train", "predict", "teach", "write")
CUT_SHORT = "That change stopped a job before it had written its result. Start the job again."
QUIET_SECONDS = 0.2  # A job that is over sooner shows no progress.


class Page(Asking, inherit_bindings=False):
    """A title, the tabs, a body, a status line and a footer.

    A screen yields its widgets from `body`, lists its keys with `keys.bind`, and starts its work in `load`,
    which runs when it is shown and whenever `inputs` has changed since. Engine modules that load polars,
    NumPy or scikit-learn are best imported inside the work, which runs in a thread. A `TabscoutError` from
    a key's action, a dialog's answer, `load` or a job is shown in the status line.

    For a detail pane, yield just `Table()`, `Rule()` and `Viewer(classes="detail")`: it goes below the
    table, or beside it in a wide terminal. A table of the class `short` takes only the lines that it needs,
    and a `Caption` stands above all.
    Group widgets as arguments, `Vertical(a, b)`, not by `with`.
    """

    NEEDS_TABLE: ClassVar[bool] = True  # The screen cannot be shown until a table is open.
    BINDINGS = [
        bind("enter", "next", "Go on to the next screen", "next"),
        bind("escape", "app.back", "Go back"),
        bind("q", "app.leave", "Go back, or quit from the first screen"),
        bind("tab", "app.focus_next", "Move to the next pane"),
        bind("ctrl+c", "app.stop", "Stop the running work"),
        bind("ctrl+r", "reload", "Work this screen out again"),
        bind("o", "options", "Options: metric, folds, groups, test file, seed, budget, cluster"),
        bind("m", "options('metric')", "Change the metric"),
        bind("P", "write_report", "Write a one-page report on the table, as HTML or Markdown"),
        bind("question_mark,f1", "help", "Show the keys that work here"),
        bind("colon,ctrl+p", "palette", "Run any action by name"),
        *(bind(e.digit, f"app.go({name!r})", f"Go to {e.title}") for name, e in SCREENS.items() if e.digit),
        bind("Q", "app.quit", "Quit"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.message = Line()
        self.trouble = ""  # Why the screen has nothing to show. It outlasts messages.
        self.loaded: object = None  # The inputs that the screen shows.
        self._head, self._foot = Lines(id="head"), Lines(id="foot")

    def body(self) -> ComposeResult:
        raise NotImplementedError

    def load(self) -> None:
        """Work out what the screen shows. Its earlier jobs have been stopped."""

    def inputs(self) -> object:
        """All that the screen's contents depend on."""
        return (self.session.table, dict(self.session.scoring), self.session.base_edits)

    def unwritten(self) -> str:
        """Words for the user's work here that quitting would lose, if there is any."""
        return ""

    def rescue(self) -> None:
        """Keep that work for the next start, since the app is ending and cannot ask."""

    @property
    def shell(self) -> "Tabscout":
        """The app, with `go(name)`, `open_table(source)`, `push_screen(page)` and `action_back()`."""
        return cast("Tabscout", self.app)

    @property
    def session(self) -> Session:
        return self.shell.session

    def changed(self) -> None:
        """Call after changing the session or its dataset. Screens whose inputs differ are loaded again."""
        self.shell.changed()

    def start(
        self,
        work: Callable[[Progress], Value],
        done: Callable[[Value], None],
        *,
        group: str = "main",
        partial: Callable[[Any], None] | None = None,
        failed: Callable[[BaseException], None] | None = None,
        wait: bool = True,
    ) -> None:
        """Run `work(progress)` in a thread, then `done(result)` here. It replaces the last job of `group`.

        `partial` gets each new `Step.partial`, also when the job is stopped. `failed` replaces the usual
        message. With `wait`, the app's own pass over the table begins first, which fills in the title.
        """
        shell = self.shell
        if wait and self.NEEDS_TABLE:
            shell.read_table()
        failed = failed or (self.fail if group == "main" else self.warn)
        if group == "main":
            self.trouble = ""
        shell.runner.start((self, group), work, done, failed, partial)
        shell.watch_jobs()

    def busy(self, group: str | None = None) -> bool:
        return bool(self.shell.runner.running(self, group))

    def say(self, text: str, tone: Tone = "plain") -> None:
        """Put a message in the status line, until the next key."""
        self.message = Line(text, tone)
        self.draw_frame()

    def warn(self, error: BaseException) -> None:
        self.say(self.shell.explain(error), "warning")

    def fail(self, error: BaseException) -> None:
        """Show an error until the screen is loaded again."""
        self.warn(error)
        self.trouble = self.message.text

    def read(self, view: View) -> None:
        """Show a view on a page of its own, which Esc closes."""
        from tabscout_tui.screens.reader import ReaderScreen

        self.app.push_screen(ReaderScreen(view))

    def copy(self, text: str) -> None:
        """Send text to the terminal's clipboard. That may not arrive, so it is also shown."""
        self.app.copy_to_clipboard(text)
        self.say(f"Copied: {text}")

    def compose(self) -> ComposeResult:
        yield self._head
        widgets = list(self.body())
        body = Container(*widgets, id="body")
        body.set_class(any(widget.has_class("detail") for widget in widgets), "split")
        body.set_class(any(widget.has_class("short") for widget in widgets), "short")
        yield body
        yield self._foot

    def on_screen_resume(self) -> None:
        self.shell.attempt(self.catch_up)

    def on_resize(self) -> None:
        self.draw_frame()

    def on_descendant_focus(self) -> None:
        self.draw_frame()

    def on_unmount(self) -> None:
        self.shell.runner.stop(self)

    async def _dispatch_message(self, message: Message) -> None:
        """An error in a handler would end the app, and with it the user's unsaved work."""
        try:
            await super()._dispatch_message(message)
        except Exception as error:
            if not self.is_mounted:
                raise
            self.warn(error)

    def catch_up(self) -> None:
        """Stop work whose inputs are gone, and load again if the screen is in sight."""
        if self.is_mounted and self.loaded != (inputs := (self.inputs(),)):
            # What has been asked for since a stop or a reload is still wanted.
            if self.loaded is not None:
                self._stop_outdated()
            self.loaded = None
            if self is self.shell.page:
                self.loaded = inputs
                self.load()
        self.draw_frame()

    def _stop_outdated(self) -> None:
        shell = self.shell
        if any(self.busy(group) for group in WRITING_GROUPS):
            shell.call_later(lambda: (shell.page or self).say(CUT_SHORT, "warning"))
        shell.runner.stop(self)

    def action_reload(self) -> None:
        self._stop_outdated()
        self.loaded = None
        self.shell.forget_reading()
        self.catch_up()

    def action_next(self) -> None:
        self.shell.go(TABS[(TABS.index(self.app.current_mode) + 1) % len(TABS)])

    def action_options(self, name: str | None = None) -> None:
        from tabscout_tui.screens.options import edit_option, edit_options

        if name:
            edit_option(self, name)
        else:
            edit_options(self)

    def action_write_report(self) -> None:
        from tabscout_tui.screens.reporting import ask_report

        ask_report(self)

    def action_help(self) -> None:
        from tabscout_tui.screens.help import help_view

        self.read(help_view(type(self), keys_grid(active.binding for active in self._keys())))

    def action_palette(self) -> None:
        actions = {active.binding.tooltip: active for active in reversed(self._keys())}
        texts = dict.fromkeys(active.binding.tooltip for active in self._keys())

        def run(text: str) -> None:
            self.app.call_next(self.app.run_action, actions[text].binding.action, actions[text].node)

        self.pick("Action", {text: (text, key_name(actions[text].binding.key)) for text in texts}, run)

    def _keys(self) -> list[ActiveBinding]:
        """The keys that work now: this screen's own, its pane's, then those of every screen."""
        nodes = [self, *([self.focused] if self.focused else [])]
        common = declared_bindings(Page)
        keys: dict[str, ActiveBinding] = {}
        for node in nodes:
            for binding in declared_bindings(type(node)):
                if node.check_action(*parse(binding.action)[1:]):
                    keys.setdefault(binding.key, ActiveBinding(node, binding, True))
        return sorted(keys.values(), key=lambda key: key.binding in common)

    def draw_frame(self) -> None:
        if not self.is_mounted or self is not self.shell.page:
            return
        width = self.app.size.width
        self._head.draw([title_line(self.session, width), tab_line(self.app.current_mode, width)])
        lines = [*self._status(width), footer_line([active.binding for active in self._keys()], width)]
        self._foot.styles.height = len(lines)
        self._foot.draw(lines)

    def _status(self, width: int) -> list[Strip]:
        place = ""
        if isinstance(table := self.focused, Table) and table.length:
            place = f"{len(table.selected):,} selected " if table.selected else ""
            place += f" {table.position + 1:,}/{table.length:,} " if table.length > table.page_length else ""
        message = self.message if self.message.text else Line(self.trouble, "warning")
        texts = wrapped(with_keys(message.text), width - 2, MAX_MESSAGE_LINES)
        lines = [Strip([piece(f" {text}", message.tone)]) for text in texts]
        jobs = [job for job in self.shell.jobs_in_sight() if time.monotonic() - job.started > QUIET_SECONDS]
        if jobs:
            return [*lines, progress_line(jobs, width)]
        *first, last = lines or [Strip([])]
        return [
            *first,
            spread(last, [piece(place, "dim")], width) if last.cell_length + len(place) < width else last,
        ]
