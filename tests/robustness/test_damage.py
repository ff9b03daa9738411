"""Damaged and newer stores are named and kept, and a file that changes is never half read."""

import gzip
import json
import os
import random
import sqlite3
import zipfile
from contextlib import closing
from functools import partial
from itertools import product
from pathlib import Path

import polars as pl
import pytest

import tabscout
from robustness.children import run
from tabscout.core.errors import ReadError, StoreError
from tabscout.reading.table import open_table
from tabscout.store.provenance import load_provenances
from tabscout.workflows.base.refresh import reopen
from tabscout.workflows.recipes import leaky_outputs

PAGE = 4096


def execute(path, statement, *arguments):
    with closing(sqlite3.connect(path)) as db, db:
        return db.execute(statement, arguments).fetchall()


def test_a_base_with_any_page_damaged_is_named_and_never_written(home):
    tabscout.import_base("base-1.jsonl")
    execute(path := home / "knowledge.db", "VACUUM")
    whole = path.read_bytes()
    for start in range(0, len(whole), PAGE):
        noise = random.Random(start).randbytes(PAGE)
        for damaged in (whole[:start] + noise + whole[start + PAGE :], whole[: start + 100]):
            path.write_bytes(damaged)
            with pytest.raises(StoreError, match="is damaged"):
                tabscout.import_base("base-1.jsonl")
            assert path.read_bytes() == damaged


def test_a_damaged_meta_learner_is_trained_again(home):
    def advice():
        return [(r.model, r.expected_score) for r in tabscout.recommend("iris.csv", learner="tree").ranking]

    usual, path = advice(), home / "knowledge.db"
    ((arrays,),) = execute(path, "SELECT arrays FROM meta_learners")
    for damaged in (arrays[:200] + b"\xff\xff" + arrays[202:], "text"):
        execute(path, "UPDATE meta_learners SET arrays = ?", damaged)
        assert repr(advice()) == repr(usual)
        assert len(execute(path, "SELECT arrays FROM meta_learners")[0][0]) == len(arrays)


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE files SET choices = replace(choices, 'target', 'tXrget')",
        "UPDATE files SET settings = replace(settings, 'quote', 'quXte')",
        "UPDATE files SET settings = '[1]'",
        "UPDATE profiles SET summary = replace(summary, 'rows', 'rXws')",
        "UPDATE profiles SET summary = NULL",
        "UPDATE profiles SET summary = replace(summary, '5.84', '5.94')",
    ],
)
def test_damage_inside_saved_work_never_gives_another_answer(command, home, damage):
    tabscout.Dataset("iris.csv").choose(target="species")
    usual = command("profile iris.csv --json").stdout
    execute(home / "saved-work.sqlite", damage)
    result = command("profile iris.csv --json")
    assert result.stdout == usual or "saved-work.sqlite is damaged" in result.stderr


def test_a_newer_base_is_not_migrated(command, home):
    tabscout.list_base()
    execute(path := home / "knowledge.db", "UPDATE _sqlite_migrations SET name = name || ' later'")
    before = path.read_bytes()
    assert "newer tabscout" in command("base import base-1.jsonl").stderr
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("sample", "line"),
    [
        ("base-1.jsonl", "base import newer"),
        ("iris-1.recipe", "prepare iris.csv --recipe newer"),
        ("weather-1.rules", "rules iris.csv --check newer"),
        ("rings-1.model", "predict newer iris.csv -o out.csv"),
        ("additions-1.json", "base models"),
    ],
)
def test_a_newer_file_asks_for_an_upgrade(command, home, sample, line):
    home.mkdir()
    if zipfile.is_zipfile(sample):
        with zipfile.ZipFile(sample) as old, zipfile.ZipFile("newer", "w") as new:
            new.writestr("model.json", json.dumps(json.loads(old.read("model.json")) | {"version": 99}))
    else:
        text = Path(sample).read_text().replace("FORMAT 1", "FORMAT 99")
        text = text.replace('"version":1', '"version":99').replace('"version": 1', '"version": 99')
        Path("newer" if "newer" in line else home / "additions.json").write_text(text)
    result = command(line)
    assert result.exit_code == 1 and "upgrade" in result.stderr.lower()


def test_the_stored_marks_of_prepared_output_are_recognised(home):
    Path("leaky.csv").write_text("size,kind\n" + "small,a\nlarge,b\n" * 10)
    home.mkdir()
    Path("prepared-1").rename(home / "prepared")
    origin = leaky_outputs.origin_of(tabscout.Dataset("leaky.csv"), lambda _: None)
    assert origin == leaky_outputs.LeakyOutput("sizes.csv", "leaky.recipe", 1)


def test_the_stored_sources_of_taught_entries_open(home):
    home.mkdir()
    with closing(sqlite3.connect(home / "saved-work.sqlite")) as db:
        db.executescript(Path("provenance-1.sql").read_text())
    ((dataset, scoring),) = map(reopen, load_provenances().values())
    assert (dataset.about().rows, dataset.about().target, scoring.folds) == (150, "species", 3)


def grow(path):
    with path.open("ab") as file:
        file.write(b"1,2\n")


def shrink(path):
    os.truncate(path, path.stat().st_size // 3)


def read_while_changing(name):
    """A library that maps a file can crash when it shrinks, so this runs in a process of its own."""
    whole = (path := Path(name)).read_bytes()
    for change, share in product((grow, shrink, Path.unlink), (0, 0.01)):
        path.write_bytes(whole)
        due = [change]

        def meddle(step, due=due, share=share):
            if due and step.done >= share * step.total:
                due.pop()(path)

        with pytest.raises(ReadError, match="has changed or gone"):
            list(open_table(path, progress=meddle).text_batches(meddle))


@pytest.mark.parametrize("name", ["t.csv", "t.csv.gz", "t.jsonl", "t.parquet", "t.arrow"])
def test_a_file_that_grows_shrinks_or_vanishes_is_refused(name):
    frame = pl.select(a=pl.int_range(3000 if "json" in name else 400_000), b=1_000_000)
    write = {
        ".csv": frame.write_csv,
        ".gz": lambda name: Path(name).write_bytes(gzip.compress(frame.write_csv().encode(), 1)),
        ".jsonl": frame.write_ndjson,
        ".parquet": partial(frame.write_parquet, row_group_size=20_000),
        ".arrow": frame.write_ipc,
    }
    write[Path(name).suffix](name)
    assert run(partial(read_while_changing, name)).status == 0


def test_nothing_is_written_from_a_file_that_changed():
    Path("out.csv").write_text("old")
    Path("all.rules").write_text("ELSE setosa")
    Path("t.csv").write_text("a,b\n" + "1,2\n" * 300_000)

    def meddle(step):
        if step.activity == "Predicting" and step.done:
            grow(Path("t.csv"))

    with pytest.raises(ReadError, match="has changed"):
        tabscout.predict("all.rules", "t.csv", "out.csv", progress=meddle)
    assert Path("out.csv").read_text() == "old"
