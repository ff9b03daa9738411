"""What every command that writes has in common: what it may replace, and standard output."""

import gzip
import io
import json
import os
import pty
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from click.testing import CliRunner

import tabscout
from tabscout.core.errors import OutputExistsError, TabscoutError
from tabscout.core.file_kinds import FileKind, kind_of
from tabscout_tui.commands.main import cli

TABSCOUT = [sys.executable, "-c", "from tabscout_tui.commands.main import main; main()"]
RULES = "IF size > 19 THEN large\nELSE small\n"
# Each command, to be followed by a path, with a name for its output.
WRITERS = {
    "train a.csv --model tree --jobs 1 -o": "out.model",
    "train a.csv --model tree --jobs 1 -o other.model --script": "out.py",
    "predict a.rules a.csv -o": "out.csv",
    "predict a.rules a.csv --rule -o": "out",
    "prepare a.csv --impute median -o": "out.csv.gz",
    "prepare a.csv --impute mean -o": "out.parquet",
    "prepare a.csv --impute mode -o": "out.arff",
    "prepare a.csv --impute median --save-recipe": "out.recipe",
    "rules a.csv --method single --jobs 1 -o": "out.rules",
    "rules a.csv --check a.rules -o": "out.sql",
    "rules a.csv --check a.rules --jobs 1 -o": "out.py",
    "rules a.csv --check a.rules --seed 1 -o": "out.json",
    "report a.csv --ignore size --ignore shade -o": "out.md",
    "report a.csv --ignore shade --ignore size -o": "out.html",
    "base export": "out.jsonl",
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [f"{n * 7 % 40}.5,{'abc'[n % 3]},{'large' if n * 7 % 40 >= 19 else 'small'}\n" for n in range(60)]
    Path("a.csv").write_text("size,shade,class\n" + "".join(rows))
    Path("a.rules").write_text(RULES)


def run(command):
    return CliRunner().invoke(cli, shlex.split(command), catch_exceptions=False)


@pytest.mark.parametrize(("command", "name"), WRITERS.items())
def test_a_command_replaces_its_own_output_and_anything_else_only_by_force(command, name):
    precious = RULES if command.startswith(("predict", "prepare")) else "a,b\n1,2\n"
    Path(name).write_text(precious)
    before = set(Path().iterdir())
    refused = run(f"{command} {name}")
    assert refused.exit_code == 1
    assert f"{name} holds " in refused.stderr and "--force" in refused.stderr
    assert Path(name).read_text() == precious
    assert set(Path().iterdir()) - before <= {Path("home")}
    assert run(f"{command} {name} --force").exit_code == 0
    assert Path(name).read_bytes() != precious.encode()
    assert run(f"{command} {name}").exit_code == 0


@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [
        ("a.model", b"x;y\n1;2\n", FileKind.TABLE),
        ("a.txt", b'x\ty\n"two\nlines"\t2\n', FileKind.TABLE),
        ("a.csv", b"one column\n1\n", FileKind.TABLE),
        ("a.csv", b"class of it,if so\n1,2\n", FileKind.TABLE),
        ("a.csv", b"PK\x03\x04" + bytes(26) + b"[Content_Types].xml", FileKind.OTHER),
        ("a.csv.gz", gzip.compress(b"\0\1\2"), FileKind.OTHER),
        ("a.txt", b"Dear all,\nthe table is late.\n", FileKind.OTHER),
        ("a.md", b"# Notes\n\nOn tabscout.\n", FileKind.OTHER),
        ("a.py", b"import tabscout\n", FileKind.OTHER),
        ("a", b"# mine\nclass y\nif x > 1\n  then a\n", FileKind.RULES),
    ],
)
def test_a_file_is_judged_by_its_content(name, content, kind):
    Path(name).write_bytes(content)
    assert kind_of(Path(name)) == kind


def test_an_empty_file_is_replaced_and_an_input_never_is():
    Path("empty").touch()
    assert tabscout.predict("a.rules", "a.csv", "empty").rows == 60
    with pytest.raises(TabscoutError, match="is an input"):
        tabscout.predict("a.rules", "a.csv", "a.csv", force=True)


def test_the_recipe_beside_an_output_is_replaced_only_if_it_belongs_to_it():
    shutil.copy("a.csv", "b.csv")
    tabscout.prepare("a.csv", steps=["impute median"], save_recipe="z.recipe")
    theirs = Path("z.recipe").read_bytes()
    with pytest.raises(OutputExistsError, match=r"z\.recipe holds a recipe that was not written with z\.csv"):
        tabscout.prepare("a.csv", "z.csv", ["impute median"])
    assert Path("z.recipe").read_bytes() == theirs and not Path("z.csv").exists()

    tabscout.prepare("a.csv", "z.csv", ["impute median"], force=True)
    tabscout.prepare("b.csv", "z.csv", ["impute mean"])
    with pytest.raises(OutputExistsError):
        tabscout.prepare("b.csv", "z.parquet", ["impute median"])
    assert tabscout.prepare("b.csv", "z.parquet", ["impute mean"]).recipe_file == "z.recipe"


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("predict a.rules a.csv", "out.csv"),
        ("prepare a.csv --impute median", "out.csv"),
        ("rules a.csv --check a.rules", "out.rules"),
        ("base export", "out.jsonl"),
    ],
)
def test_standard_output_gets_what_a_file_would_and_the_result_goes_to_standard_error(command, name):
    piped = run(f"{command} -o - --json")
    assert {path.name for path in Path().iterdir()} <= {"a.csv", "a.rules", "home"}
    assert isinstance(json.loads(piped.stderr), dict)
    run(f"{command} -o {name}")
    assert piped.stdout_bytes == Path(name).read_bytes()


def test_an_ending_after_the_dash_picks_the_format():
    assert pl.read_parquet(io.BytesIO(run("predict a.rules a.csv -o -.parquet").stdout_bytes)).height == 60
    assert "@data" in run("predict a.rules a.csv -o -.arff").stdout
    assert run("rules a.csv --check a.rules -o -.sql").stdout.startswith("-- Rules")
    assert run("report a.csv --ignore size --ignore shade -o -").stdout.startswith("# a.csv")


def test_a_piped_table_that_saw_the_class_is_recognised_later():
    Path("piped.csv").write_bytes(run("prepare a.csv --keep size --discretize mdl -o -").stdout_bytes)
    with pytest.raises(TabscoutError, match="saw the target"):
        tabscout.learn_rules("piped.csv")


def test_standard_output_takes_one_output():
    assert "cannot hold both" in run("prepare a.csv --impute median -o -.tsv --save-recipe -").stderr


def test_a_binary_output_is_kept_off_a_terminal():
    terminal, screen = pty.openpty()
    done = subprocess.run([*TABSCOUT, "train", "a.csv", "-o", "-"], stdout=screen, stderr=subprocess.PIPE)
    os.close(terminal), os.close(screen)
    assert (done.returncode, b"binary" in done.stderr) == (1, True)


def test_a_closed_pipe_ends_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    command = [*TABSCOUT, "predict", "a.rules", "a.csv", "-o", "-"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert done.stderr == b""


def test_predict_names_the_lines_that_it_did_not_write():
    lines = Path("a.csv").read_text().splitlines()
    lines[10] = lines[30] = "1,a,small,too,many,cells"
    Path("b.csv").write_text("\n".join(lines))
    result = json.loads(run("predict a.rules b.csv -o out.csv --json").stdout)
    assert (result["rows"], [run["line"] for run in result["set_aside"]]) == (58, [11, 31])
    text = run("predict a.rules b.csv -o out.csv").stdout.partition("Lines that were not written: 2.")[2]
    assert [line.split()[0] for line in text.splitlines()[-2:]] == ["11", "31"]
