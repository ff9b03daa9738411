import asyncio
import threading
import time

import pytest

from tabscout.core.errors import TabscoutError
from tabscout.core.progress import Step
from tabscout_tui.keys import bind
from tabscout_tui.scaffold.app_screen import AppScreen
from tabscout_tui.views.blocks import Grid, Line
from tabscout_tui.views.numbers import count
from tabscout_tui.widgets.table_pane import TablePane
from tui.helpers import running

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


def names(user):
    return [line[3:].split()[0] for line in user.lines[3:7]]


async def test_sorting_goes_by_value_and_puts_absent_ones_last():
    async with running() as user:
        screen = await shown(user, Trial())
        await user.press("[")
        assert names(user) == ["Apple", "fig", "pear", "quince"]
        await user.press("l", "[")
        assert names(user) == ["Apple", "pear", "quince", "fig"]
        await user.press("]")
        assert names(user) == ["quince", "pear", "Apple", "fig"]
        assert screen.table.index == 3
        await user.press("=")
        assert names(user) == ["pear", "Apple", "fig", "quince"]
        assert user.line("quince").startswith(">")


async def test_keys_sent_in_one_burst_reach_the_dialog_and_then_the_table():
    async with running() as user:
        screen = await shown(user, Trial(selectable=True))
        user.send("/", *"QUIX", "backspace", "enter", "s", "g", "s")
        await user.settle()
        assert screen.table.chosen == [0, 3]
        assert user.line("2 selected")
        await user.press("/")
        await user.answer("p")
        await user.press("n")
        assert screen.table.index == 0
        await user.press("/")
        await user.answer("melon")
        assert "Nothing here holds 'melon'" in user.message


async def test_a_huge_table_is_asked_only_for_what_is_in_sight():
    asked = set()

    class Rows:
        def __len__(self):
            return 10**9

        def __getitem__(self, index):
            asked.add(index)
            return [f"r{index}c{column}" for column in range(2000)]

    async with running() as user:
        await shown(user, Trial(Grid([f"c{n}" for n in range(2000)], Rows()), lazy=True))
        assert user.lines[2].endswith(">")
        await user.press("G", "$")
        assert user.line("r999999999c1999").startswith(">  r999999999c0")
        assert user.lines[2].startswith(" <")
        assert len(asked) <= 40


async def test_text_is_never_markup_or_an_escape_sequence():
    nasty = "a[/x] [b]\x1b[2J"
    async with running() as user:
        screen = await shown(user, Trial(Grid([nasty], [[nasty]])))
        screen.say(nasty)
        user.app.spawn(screen.pick(nasty, [nasty]))
        await user.settle()
        assert user.text.count(r"a[/x] [b]\x1b[2J") == 4
        await user.press("escape")
        screen.read([Line(nasty)])
        await user.settle()
        assert user.line(r"a[/x] [b]\x1b[2J")


async def test_errors_become_messages_and_the_palette_runs_any_action():
    async with running() as user:
        await shown(user, Trial())
        assert "x refuse" in user.lines[-1]
        await user.press(":")
        await user.answer("politely")
        assert user.line("No [/b] thanks.")
        await user.press("?")
        assert "Refuse politely" in user.line(" x ")
        assert "Select" not in user.text
        await user.press("q", "2")
        assert "needs a table" in user.message


async def test_a_fault_in_a_job_is_reported_and_the_app_goes_on():
    async with running() as user:
        screen = await shown(user, Trial())
        screen.show_later(lambda progress: 1 / 0, print, "main")
        with pytest.raises(ZeroDivisionError):
            await user.settle()
        assert "fault in tabscout" in user.message
        assert user.app.is_running


async def test_a_replaced_job_is_dropped():
    go, results = threading.Event(), []
    async with running() as user:
        screen = await shown(user, Trial())
        screen.show_later(lambda progress: go.wait() and "old", results.append, "main")
        old = user.app.jobs.running[screen, "main"]
        screen.show_later(lambda progress: "new", results.append, "main")
        await user.settle()
        go.set()
        old.thread.join()
        await user.settle()
        assert results == ["new"]


async def test_a_job_shows_progress_and_ctrl_c_ends_it_with_its_partial_result():
    def endless(progress):
        while True:
            progress(Step("Reading", 50e6, 200e6, "bytes", partial="half"))
            time.sleep(0.01)

    results = []
    async with running() as user:
        screen = await shown(user, Trial())
        user.app.spawn(screen.run_job(endless, on_partial=results.append))
        job = user.app.jobs.running[screen, "main"]
        async with asyncio.timeout(30):
            while "50 MB of 200 MB" not in user.text:
                await asyncio.sleep(0.05)
        assert user.line("Reading").endswith("ctrl+c stop")
        await user.press("ctrl+c")
        job.thread.join(30)
        assert not job.thread.is_alive()
        assert results == ["half"]
        assert "Stopped" in user.message


async def test_scoring_options_are_checked_before_they_are_taken():
    async with running() as user:
        for answer in ("folds", "3", "folds"):
            await user.press(*"o" * (answer == "folds"))
            await user.answer(answer)
        assert user.line("default): 3")
        for answer, mistake in (("1", "must be from 2"), ("many", "not a whole number")):
            await user.answer(answer)
            assert user.line(mistake) and user.session.scoring == {"folds": 3}


async def test_a_message_in_wide_characters_is_wrapped_and_not_cut():
    async with running() as user:
        user.screen.say("顧客 " * 40 + "[b]end")
        await user.settle()
        assert user.text.count("顧客") == 40 and "[b]end" in user.text
