"""What tables and texts have in common: moving, and searching."""

from collections.abc import Iterator
from itertools import chain

from textual import events
from textual.geometry import Region, Size
from textual.strip import Strip

from tabscout.core.errors import TabscoutError
from tabscout_tui.keys import bind
from tabscout_tui.widgets.dialogs import TextPrompt
from tabscout_tui.widgets.lines import LineCanvas


class ScrollPane(LineCanvas, can_focus=True):
    """A window on `length` lines, of which the one at `position` is the current one."""

    BINDINGS = [
        bind("down,j", "step(1)", "Down"),
        bind("up,k", "step(-1)", "Up"),
        bind("pagedown", "page(1)", "Page down"),
        bind("pageup", "page(-1)", "Page up"),
        bind("g,home", "first", "To the top"),
        bind("G,end", "last", "To the bottom"),
        bind("slash", "find", "Find text"),
        bind("n", "find_next(1)", "Next match"),
        bind("N", "find_next(-1)", "Previous match"),
    ]
    position = 0
    length = 0
    sought = ""
    _drawn_for = Size()

    @property
    def page_length(self) -> int:
        return max(1, self.size.height)

    def redraw(self) -> None:
        raise NotImplementedError

    def text_at(self, position: int) -> str:
        raise NotImplementedError

    def move_to(self, position: int) -> None:
        self.position = max(0, min(position, self.length - 1))
        self.redraw()

    def action_step(self, lines: int) -> None:
        self.move_to(self.position + lines)

    def action_page(self, pages: int) -> None:
        self.action_step(pages * self.page_length)

    def action_first(self) -> None:
        self.move_to(0)

    def action_last(self) -> None:
        self.move_to(self.length)

    async def action_find(self) -> None:
        self.sought = await TextPrompt("Find", str).ask(self.app) or self.sought
        self._find_among(chain(range(self.position, self.length), range(self.position)))

    def action_find_next(self, direction: int) -> None:
        self._find_among(
            (self.position + direction * step) % self.length for step in range(1, self.length + 1)
        )

    def found(self, position: int) -> None:
        self.move_to(position)

    def _find_among(self, positions: Iterator[int]) -> None:
        if not self.sought:
            raise TabscoutError("Press / and type what to find.")
        sought = self.sought.casefold()
        match = next((at for at in positions if sought in self.text_at(at).casefold()), None)
        if match is None:
            raise TabscoutError(f"Nothing here holds {self.sought!r}.")
        self.found(match)

    def on_resize(self) -> None:
        self.redraw()

    def render_lines(self, crop: Region) -> list[Strip]:
        if self._drawn_for != self.size:  # The resize event comes only after a blank frame has been painted.
            self._drawn_for = self.size
            self.redraw()
        return super().render_lines(crop)

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self.action_step(3)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self.action_step(-3)
