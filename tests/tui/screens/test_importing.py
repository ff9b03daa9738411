import json
import shlex

import pytest
from click.testing import CliRunner

from tabscout_tui.commands.main import cli
from tui.helpers import running

CZECH = "město;cena;třída\n" + "Brno;1,5;a\nOstrava;2,5;b\n" * 40 + "Plzeň, žluťoučký kůň;3,5;a\n"


@pytest.fixture
def czech(tmp_path):
    path = tmp_path / "it's czech.csv"
    path.write_text("Report of 2021\n\n" + CZECH, encoding="cp1250")
    return path


async def test_what_was_detected_stands_above_the_rows_and_the_raw_lines(czech):
    async with running(czech, encoding="cp1250") as user:
        assert "semicolon" in user.line("s separator")
        assert "cp1250 set" in user.line("e encoding")
        assert user.line("next best:")
        assert user.line("cena").split() == ["město", "cena", "třída"]
        assert "[above the table] Report of 2021" in user.line("Report")
        assert "81 rows  target: třída (2 classes)" in user.lines[0]


async def test_cycling_the_encoding_shows_the_lines_that_tell(czech):
    async with running(czech) as user:
        await user.press("E")
        await user.answer("cp1252")
        assert "žluťoučký" not in user.text
        for _ in range(12):
            await user.press("e")
            if "žluťoučký kůň" in user.text:
                break
        assert user.line("žluťoučký kůň").split()[0] == "84"
        assert "Brno;1,5" not in user.text


async def test_settings_survive_a_restart_and_the_copied_command_repeats_them(czech):
    async with running(czech) as user:
        for key, answer in (("r", "10"), ("m", "Brno, ?"), ("p", "3")):
            await user.press(key)
            await user.answer(answer)
        assert len(user.screen.preview.rows) == 3
    async with running(czech) as user:
        assert "10 set" in user.line("row limit")
        await user.press("y")
        command = shlex.split(user.app.clipboard)
        await user.press("Y")
        await user.answer(str(czech))
        await user.press("y")
        assert "is an input" in user.message
        await user.press("x", "enter")
        assert "81 rows" in user.lines[0]
    profile = json.loads(CliRunner().invoke(cli, [*command[1:], "--json", "--fresh"]).stdout)
    assert (profile["rows"], profile["columns"][0]["missing"]) == (10, 5)


async def test_a_setting_that_cannot_work_is_refused_and_not_saved(czech):
    async with running(czech) as user:
        await user.press("E")
        await user.answer("klingon")
        assert user.line("no encoding named 'klingon'")
        await user.press("escape", "a")
        await user.answer("5000")
        assert user.screen.message.tone == "warning"
        assert user.session.dataset.settings.skip_rows is None
        await user.press("x")
        assert user.line("Ostrava")


@pytest.mark.parametrize("content", [None, b"", bytes(range(256)) * 20], ids=["missing", "empty", "binary"])
async def test_a_bad_file_is_a_message_wherever_it_is_read(tmp_path, content):
    path = tmp_path / "bad.csv"
    if content is not None:
        path.write_bytes(content)
    async with running(path) as user:
        assert "bad.csv" in user.message
        for digit in "23457":  # Prepare reads nothing until it has a step.
            await user.press(digit)
            assert "bad.csv" in user.message, digit
        await user.press("0", "enter")
        assert "loans.csv" in user.lines[0]


async def test_open_browses_completes_paths_and_remembers(czech, monkeypatch):
    monkeypatch.chdir(czech.parent)
    (czech.parent / "inner").mkdir()
    (czech.parent / "inner" / "second.csv").write_text("a,b\n1,x\n2,y\n")
    async with running() as user:
        assert "here" in user.line("it's czech.csv")
        await user.press("/")
        await user.answer("inner")
        await user.press("enter", "enter")
        assert "second.csv" in user.lines[0]
        await user.press("escape", "escape", "p", "i", "t", "tab", "enter")
        assert "it's czech.csv" in user.lines[0]
    async with running() as user:
        assert [line[3:].split("  ")[0] for line in user.lines if "recent" in line] == [
            czech.name,
            "second.csv",
        ]
