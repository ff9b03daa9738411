from rules.tables import planted, priced, saved, write
from tabscout.rules.parser import read_rules
from tui.helpers import running

BY_HAND = "IF income < 500 THEN bad\nIF colour IN (red, teal) AND age > 55 THEN bad\nELSE good\n"


async def read_by_hand(user, tmp_path):
    await user.press("7", "r")
    await user.answer(str(write(tmp_path, "hand.rules", BY_HAND)))


async def test_editing_nudging_moving_and_undoing(tmp_path):
    async with running(saved(tmp_path, planted())) as user:
        await read_by_hand(user, tmp_path)
        assert "may have been made from reserved rows" in user.text
        before = user.line("working rows")

        user.send("j", "-", "-", "K")
        await user.settle()
        assert user.line("age > 53").split()[:2] == [">", "1"]
        assert user.line("working rows") != before
        await user.press("u", "u", "u")
        assert user.line("working rows") == before

        await user.press("g", "e")
        await user.answer("IF incme < 500 THEN bad")
        assert "Did you mean 'income'?" in user.text and "IF incme < 500" in user.text
        await user.answer("IF (income < 500 OR MISSING) THEN bad")
        await user.press("j", "c", "down", "enter")
        await user.answer("age > 40")
        assert "100.0% on 450 working rows; 100.0% on 150 reserved" in user.text

        await user.press("a")
        await user.answer("IF income < 100 THEN good")
        assert "Rule 2 is shadowed by rule 1" in user.text
        await user.press("d", "w")
        await user.answer(str(tmp_path / "out.rules"))
    assert [rule.record[0] == rule.record[1] for rule in read_rules(tmp_path / "out.rules").rules] == [
        True
    ] * 3


async def test_wrong_rows_proposals_and_pinning(tmp_path):
    async with running(saved(tmp_path, planted())) as user:
        await read_by_hand(user, tmp_path)
        await user.press("G", "enter")
        assert "that rule 3 gets wrong" in user.text and "Rule 3: ELSE good" in user.text
        assert user.line(">  ").split()[1:4] == ["3", "good", "bad"]
        await user.press("escape", "f")
        await user.answer("age > 55 to")
        assert "age > 40" in user.line("colour IN")

        await user.press("p", "L")
        assert user.line("colour IN").split()[:2] == [">*", "1"]
        assert "100.0% on 450 working rows" in user.text

        user.session.scoring["metric"] = "accuracy"
        user.screen.changed()
        await user.settle()
        assert user.line("working rows").split()[0] == "accuracy"
        assert "*" in user.line("colour IN")


async def test_method_bounds_and_size(tmp_path):
    async with running(saved(tmp_path, planted(300, noise=0.1))) as user:
        await user.press("7", "M")
        await user.answer("tree")
        await user.press("C")
        assert "by number of rules" in user.text
        await user.press("G", "enter")
        assert "method: tree  detail: 7" in user.text
        await user.press("b")
        await user.answer("2")
        assert "rules: 2 " in user.text
        await user.press("i")
        assert "Rows left to the default" in user.text


async def test_edits_wait_while_another_class_is_chosen(tmp_path):
    async with running(saved(tmp_path, planted(200))) as user:
        await read_by_hand(user, tmp_path)
        for target, shown in (("colour", False), ("risk", True)):
            user.session.dataset.choose(target=target)
            user.screen.changed()
            await user.settle()
            assert ("colour IN (red, teal) AND age > 55" in user.text) == shown


async def test_a_key_that_came_too_early_leaves_no_stale_message(fixtures):
    async with running(fixtures / "iris.csv") as user:
        user.send("7", "+")
        await user.settle()
        assert user.line("working rows") and "no rules yet" not in user.message


async def test_rules_for_a_quantity_are_edited_corrected_and_written(tmp_path):
    async with running(saved(tmp_path, priced())) as user:
        await user.press("7")
        assert user.line("working rows").split()[0] == "R²" and "value" in user.line("spread")
        await user.press("G", "e")
        await user.answer("ELSE cheap")
        assert "Write a number" in user.text
        await user.answer("ELSE 250")
        await user.press("enter")
        assert "misses by more than its spread" in user.text
        await user.press("escape", "f")
        await user.answer("instead of 250")
        await user.press("i")
        assert "RMSE" in user.text
        await user.press("escape", "w")
        await user.answer(str(tmp_path / "out.rules"))
    written = read_rules(tmp_path / "out.rules")
    assert written.is_quantity and all(rule.spread.spread < 7 for rule in written.rules)
