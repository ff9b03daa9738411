"""A view on a page of its own."""

from textual.app import ComposeResult

from tabscout_tui.keys import bind
from tabscout_tui.screens.base import Page
from tabscout_tui.views.blocks import View
from tabscout_tui.widgets.viewer import Viewer


class ReaderScreen(Page):
    """Text to read."""

    NEEDS_TABLE = False
    BINDINGS = [bind("escape,q,enter", "app.back", "Close", "close")]

    def __init__(self, view: View) -> None:
        super().__init__()
        self.viewer = Viewer()
        self._view = view

    def body(self) -> ComposeResult:
        yield self.viewer

    def load(self) -> None:
        self.viewer.show(self._view, keep_place=True)
