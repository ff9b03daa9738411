from tabscout_tui.views.blocks import Grid
from tui.helpers import running
from tui.trial import Trial, shown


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
