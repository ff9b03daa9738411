from tui.helpers import running


async def test_a_folder_fills_in_and_opens_a_table(leaky):
    async with running(leaky.parent) as user:
        assert "400" in user.line("loans.csv")
        assert "status is the class under other labels" in user.text
        await user.press("enter")
        assert "[2 Columns]" in user.text
