"""Drive the app by keys, as a user would: `from tui.helpers import running`.

async with running(fixtures / "iris.csv", target="species") as user:
    await user.press("2", "j", "space")
    await user.answer("petal")  # Types into a dialog, then Enter.
    assert "petal" in user.text
"""

import asyncio
import unicodedata
from contextlib import asynccontextmanager

from textual import events
from textual.geometry import Region
from textual.keys import KEY_NAME_REPLACEMENTS
from textual.strip import Strip

from tabscout_tui.app import TabscoutApp

PATIENCE_SECONDS = 120


def key_event(key):
    """For a character, or a key's name such as "enter"."""
    if len(key) > 1:
        return events.Key(key, " " if key == "space" else None)
    name = key if key.isalnum() else unicodedata.name(key).lower().replace("-", "_").replace(" ", "_")
    return events.Key(KEY_NAME_REPLACEMENTS.get(name, name), key)


class User:
    def __init__(self, app, pilot):
        self.app, self.pilot = app, pilot

    @property
    def screen(self):
        return self.app.in_sight

    @property
    def session(self):
        return self.app.session

    @property
    def lines(self):
        """The screen as it is drawn."""
        width, height = self.app.size
        lines = [Strip.blank(width)] * height
        for screen in dict.fromkeys([self.screen, self.app.screen]):  # A dialog lies over its screen.
            for widget in screen.query("LineCanvas, Separator"):
                if not (widget.visible and (region := widget.region.intersection(screen.region))):
                    continue
                for y, drawn in enumerate(widget.render_lines(Region(0, 0, *region.size)), region.y):
                    lines[y] = Strip.join([lines[y].crop(0, region.x), drawn, lines[y].crop(region.right)])
        return [line.text.rstrip() for line in lines]

    @property
    def text(self):
        return "\n".join(self.lines)

    @property
    def message(self):
        return self.screen.message.text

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
            self.app.post_message(key_event(key))

    async def answer(self, text):
        self.send("ctrl+u", *text, "enter")
        await self.settle()

    async def settle(self, wait=True):
        async with asyncio.timeout(PATIENCE_SECONDS):
            # A job that ends during a drain may leave its dialog undrawn, so one must pass without any.
            while await self._drain() and wait:
                while self.app.jobs.running:
                    await asyncio.sleep(0.01)
        if self.app.faults:
            raise self.app.faults[0]

    async def _drain(self):
        """Whether a job was seen running meanwhile."""
        was_busy = bool(self.app.jobs.running)
        for _ in range(2):
            await self.pilot.pause(0)
            was_busy |= bool(self.app.jobs.running)
            if self.app.return_code is None:
                await self.app.screen.wait_for_refresh()
        return was_busy or bool(self.app.jobs.running)


@asynccontextmanager
async def running(source=None, *, size=(80, 24), scoring=None, **dataset_options):
    app = TabscoutApp(None if source is None else str(source), dataset_options, scoring)
    async with app.run_test(size=size) as pilot:
        user = User(app, pilot)
        await user.settle()
        yield user
