import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

import tabscout
from tabscout.profiling.findings.registry import GUARDS, REMARKS
from tabscout_tui.commands.main import cli
from tabscout_tui.examples.catalogue import FIRST

ROOT = Path(__file__).parent.parent


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def code(name, language):
    return "\n".join(re.findall(rf"```{language}\n(.*?)```", page(name), flags=re.DOTALL))


@pytest.fixture
def beside_the_example(tmp_path, monkeypatch):
    shutil.copy(FIRST.path, tmp_path)
    monkeypatch.chdir(tmp_path)


def test_the_commands_page_and_the_typed_keywords_are_current():
    script = runpy.run_path(str(ROOT / "docs" / "commands.py"))
    assert page("commands.md") == script["commands_page"](), "Run: python docs/commands.py"
    assert script["KEYWORDS"].read_text() == script["keywords_module"](), "Run: python docs/commands.py"


def test_every_check_and_exported_name_is_documented():
    listed = re.findall(r"^\| `(\w+)` \| (info|warning|error) \|", page("findings.md"), flags=re.MULTILINE)
    assert set(listed) == {(check.name, check.severity) for check in (*GUARDS, *REMARKS)}
    assert [name for name in tabscout.__all__ if not re.search(rf"\b{name}\b", page("python.md"))] == []


def test_links_lead_to_files():
    for path in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        links = re.findall(r"\]\(([\w./-]+)(?:#[\w-]+)?\)", path.read_text(encoding="utf-8"))
        assert [link for link in links if not (path.parent / link).exists()] == [], path.name


def test_the_tutorial_runs(beside_the_example):
    for line in code("tutorial.md", "sh").splitlines():
        result = CliRunner().invoke(cli, shlex.split(line)[1:], catch_exceptions=False)
        assert result.exit_code == 0, f"{line}: {result.output}"
    assert "collections" in Path("loans.html").read_text(encoding="utf-8")


def test_the_python_examples_run(beside_the_example):
    exec(code("python.md", "python"), {})
    assert Path("answers.csv").read_text().partition("\n")[0].endswith(",prediction")
