import polars as pl

from faulty_tables import loans, written
from tui.helpers import running


async def test_another_table_is_compared_with_the_open_one_and_swapped(tmp_path):
    old = written(loans(), tmp_path)
    new = written(loans(seed=1).with_columns(pl.col("income") * 100).drop("age"), tmp_path, "june.csv")
    async with running(old) as user:
        await user.press("2", "D")
        await user.answer(str(new))
        assert user.line("From loans.csv (400 rows) to june.csv")
        assert "income" in user.line("AUC of 1.00")
        assert "age" in user.line("removed")
        await user.press("j")
        assert user.line("income: Values are about")
        await user.press("enter")
        assert "100.0%" in user.line(">= ")
        await user.press("escape", "x")
        assert "age" in user.line("added")
