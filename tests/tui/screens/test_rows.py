from faulty_tables import loans, written
from tui.helpers import running


async def test_rows_jump_search_and_filter_across_the_file(tmp_path):
    table = loans(60_000, note=lambda f, r: ["needle" if n == 51_233 else "hay" for n in range(len(f))])
    async with running(written(table, tmp_path)) as user:
        await user.press("2", "v", "G")
        assert str(table["income"][-1]) in user.line("> " + " 60,000")
        await user.press("#")
        await user.answer("30000")
        assert str(table["income"][29_999]) in user.line("> " + " 30,000")
        await user.press("slash")
        await user.answer("NEEDLE")
        assert "51,234" in user.line("needle")
        await user.press("f")
        await user.answer("age>old")
        assert "numeric" in user.message
        await user.press("l", "comma")
        assert f"{len(table.filter(age=table['age'][51_233])):,} rows where age is" in user.text
