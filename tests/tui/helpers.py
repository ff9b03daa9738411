"""Drive the app by keys, as a user would: `from tui.helpers import running`.

async with running(fixtures / "iris.csv", target="species") as user:
    await user.press("2", "j", "space")
    await user.answer("petal")  # Types into a dialog, then Enter.
    assert "petal" in user.text
"""

import asyncio
from contextlib import asynccontextmanager

from textual import events
from textual.keys import _character_to_key

from tabscout_tui.app import Tabscout

PATIENCE_SECONDS = 120


class User:
    def __init__(self, app, pilot):
        self.app, self.pilot = app, pilot

    @property
    def page(self):
        return self.app.page

    @property
    def session(self):
        return self.app.session

    @property
    def lines(self):
        """The screen as it is drawn."""
        with self.app._context():
            screens = self.app._background_screens
            update = self.app.screen._compositor.render_update(full=True, screen_stack=screens)
            return ["".join(strip.text for strip in line).rstrip() for line in update.strips]

    @property
    def text(self):
        return "\n".join(self.lines)

    @property
    def message(self):
        return self.page.message.text

    def line(self, holding):
        found = [line for line in self.lines if holding in line]
        assert found, f"{holding!r} is not on the screen:\n{self.text}"
        return found[0]

    async def press(self, *keys, wait=True):
        """Press each key, and let the work that it starts end unless `wait` is off."""
        for key in keys:
            self.send(key)
            await self.settle(wait)

    def send(self, *keys):
        """Keys in one burst, as they come over a slow link."""
        for key in keys:
            character = key if len(key) == 1 else " " if key == "space" else None
            self.app.post_message(events.Key(_character_to_key(key) if len(key) == 1 else key, character))

    async def answer(self, text):
        self.send("ctrl+u", *text, "enter")
        await self.settle()

    async def settle(self, wait=True):
        async with asyncio.timeout(PATIENCE_SECONDS):
            await self._drain()
            while wait and self.app.runner.requests:
                while self.app.runner.requests:
                    await asyncio.sleep(0.01)
                await self._drain()
        if self.app.faults:
            raise self.app.faults[0]

    async def _drain(self):
        for _ in range(4):
            await self.pilot.pause(0)
            with self.app._context():
                self.app.screen._on_timer_update()  # Lays out now, not at the next frame.


@asynccontextmanager
async def running(source=None, *, size=(80, 24), scoring=None, **dataset_options):
    app = Tabscout(None if source is None else str(source), dataset_options, scoring)
    async with app.run_test(size=size) as pilot:
        user = User(app, pilot)
        await user.settle()
        yield user
