"""Shows a view: its text, small tables and charts."""

from dataclasses import replace

from textual.geometry import Size
from textual.strip import Strip

from tabscout_tui.views.blocks import Line, View
from tabscout_tui.views.terminal import render
from tabscout_tui.widgets.hints import with_keys
from tabscout_tui.widgets.lines import piece, spread, tinted
from tabscout_tui.widgets.scroll_pane import ScrollPane


class ViewPane(ScrollPane):
    """A pane for `show(view)`. What does not fit is marked, and scrolls once Tab has focused it."""

    _view: View = ()
    _rendered: tuple[int, list[Strip]] | None = None
    _match: int | None = None

    def show(self, view: View, *, keep_place: bool = False) -> None:
        self._view = [replace(b, text=with_keys(b.text)) if isinstance(b, Line) else b for b in view]
        self._rendered, self._match = None, None
        self.position = self.position if keep_place else 0
        if self.styles.is_auto_height:
            self.refresh(layout=True)
        self.redraw()

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._all_lines(width))

    def text_at(self, position: int) -> str:
        return self._all_lines(self.size.width)[position].text

    def found(self, position: int) -> None:
        self._match = position
        super().found(position)

    def action_step(self, lines: int) -> None:
        self._match = None
        self.move_to(min(self.position, self._last_top) + lines)

    def redraw(self) -> None:
        width, height = self.size
        if not width:
            return
        lines = self._all_lines(width)
        self.length = len(lines)
        top = min(self.position, self._last_top)
        shown = [
            Strip([piece(">" if at == self._match else " "), *line])
            for at, line in enumerate(lines[top : top + height], top)
        ]
        if (below := self.length - top - height) > 0 and shown:
            hint = "" if self.has_focus or not self.can_focus else ", tab"
            shown[-1] = spread([], [piece(f"{below + 1} more lines{hint} ↓ ", "dim")], width)
        self.draw(shown)

    def watch_has_focus(self, _has_focus: bool) -> None:
        self.redraw()

    @property
    def _last_top(self) -> int:
        return max(0, self.length - self.size.height)

    def _all_lines(self, width: int) -> list[Strip]:
        if self._rendered is None or self._rendered[0] != width:
            console, inner = self.app.console, max(1, width - 2)
            options = console.options.update(width=inner, height=None)
            lines = console.render_lines(render(self._view, inner), options, pad=False) if self._view else []
            self._rendered = (width, [tinted(line) for line in lines])
        return self._rendered[1]


class Caption(ViewPane, can_focus=False):
    """A few lines above a screen's panes."""
