"""A screen with one table, to try the scaffold and the widgets on."""

from tabscout.core.errors import TabscoutError
from tabscout_tui.keys import bind
from tabscout_tui.scaffold.app_screen import AppScreen
from tabscout_tui.views.blocks import Grid
from tabscout_tui.views.numbers import count
from tabscout_tui.widgets.table_pane import TablePane

FRUIT = Grid(
    ("fruit", "count"),
    [("pear", count(10)), ("Apple", count(9)), ("fig", count(None)), ("quince", count(1200))],
)


class Trial(AppScreen):
    """A screen to try the shell on."""

    NEEDS_TABLE = False
    LIBRARIES = "none"
    BINDINGS = [bind("x", "refuse", "Refuse politely", "refuse")]

    def __init__(self, grid=FRUIT, **options):
        super().__init__()
        self.grid, self.table = grid, TablePane(**options)

    def body(self):
        yield self.table

    def load(self):
        self.table.show(self.grid)

    def action_refuse(self):
        raise TabscoutError("No [/b] thanks.")


async def shown(user, screen):
    user.app.push_screen(screen)
    await user.settle()
    return screen
