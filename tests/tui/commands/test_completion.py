import pytest
from click.testing import CliRunner

from tabscout_tui.commands.main import cli


def offered(line):
    """What bash is told when Tab is pressed at the end of the line."""
    words = f"tabscout {line}"
    env = {"_TABSCOUT_COMPLETE": "bash_complete", "COMP_WORDS": words, "COMP_CWORD": str(words.count(" "))}
    return CliRunner().invoke(cli, prog_name="tabscout", env=env, catch_exceptions=False).stdout.split()


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("rep", ["plain,report"]),
        ("le", ["plain,learn", "plain,leads.csv"]),
        ("da", ["file,da"]),
        ("--sep", ["plain,--separator"]),
        ("leads.csv --metric ro", ["plain,roc_auc"]),
        ("report le", ["file,le"]),
        ("report leads.csv --bu", ["plain,--budget"]),
        ("rules leads.csv --check o", ["file,o"]),
        ("compare leads.csv --model n", ["plain,naive_bayes", "plain,neural_net"]),
        ("recommend leads.csv --learner fo", ["plain,forest"]),
        ("base ev", ["plain,evaluate"]),
    ],
)
def test_tab_offers(line, expected, tmp_path, monkeypatch, home):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "leads.csv").touch()
    assert offered(line) == expected
    assert not home.exists()


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_each_shell_has_a_script(shell):
    assert f"_TABSCOUT_COMPLETE={shell}_complete" in CliRunner().invoke(cli, ["completion", shell]).stdout
