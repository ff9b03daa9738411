import json
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

import tabscout
from tabscout.store.exchange import read_entries, write_entries
from tabscout.store.knowledge import KnowledgeBase

RELEASED_METRICS = ("balanced_accuracy", "accuracy", "f1_macro", "roc_auc")


@pytest.fixture
def released(fixtures):
    return fixtures / "stored" / "0.1.0"


def mine():
    return [entry for entry in KnowledgeBase().entries() if entry.origin == "user"]


def measured_entry(released):
    return next(entry for entry in read_entries(released / "base.jsonl") if entry.measurements)


def flat(entries):
    return sorted(
        (
            entry.name,
            m.model,
            m.complete,
            m.repeat,
            m.rows,
            m.fit_seconds,
            *map(m.scores.get, RELEASED_METRICS),
        )
        for entry in entries
        for m in entry.measurements
    )


def test_the_migration_keeps_every_score_of_a_released_base(released, home):
    home.mkdir()
    with closing(sqlite3.connect(home / "knowledge.db")) as connection:
        connection.executescript((released / "knowledge.sql").read_text())
        before = connection.execute(
            f"""SELECT datasets.name, models.name, complete, repeat, rows, fit_seconds,
            {", ".join(RELEASED_METRICS)}
            FROM measurements JOIN datasets ON datasets.id = dataset JOIN models ON models.id = model
            WHERE origin = 'user'"""
        ).fetchall()
    assert before and flat(mine()) == sorted(before)


def test_a_released_export_is_written_again_as_version_2_with_the_same_content(released, tmp_path):
    entries = read_entries(released / "base.jsonl")
    write_entries(entries, tmp_path / "again.jsonl")
    assert json.loads((tmp_path / "again.jsonl").read_text().partition("\n")[0])["version"] == 2
    assert flat(entries) and read_entries(tmp_path / "again.jsonl") == entries


def test_any_metric_is_stored_exported_and_removed_with_its_dataset(released, home, tmp_path):
    entry = measured_entry(released)
    first, *others = entry.measurements
    first = replace(first, scores={**first.scores, "log_loss": 2.5, "of_a_later_release": -3.0})
    KnowledgeBase().teach([replace(entry, measurements=(first, *others))])
    tabscout.export_base(tmp_path / "mine.jsonl", origin="user")
    for found in mine(), read_entries(tmp_path / "mine.jsonl"):
        assert [m for m in found[0].measurements if "log_loss" in m.scores] == [first]
    tabscout.remove_entries(origin="user")
    with closing(sqlite3.connect(home / "knowledge.db")) as connection:
        orphans = "SELECT count(*) FROM scores WHERE measurement NOT IN (SELECT id FROM measurements)"
        assert connection.execute(orphans).fetchone() == (0,)


@pytest.mark.parametrize(
    ("scores", "message"),
    [
        ({"accuracy": [1.5]}, "out of range"),
        ({"log_loss": [-1]}, "out of range"),
        ({"accuracy": []}, "line 3"),
    ],
)
def test_an_impossible_score_refuses_the_import(released, tmp_path, scores, message):
    entry = measured_entry(released)
    write_entries(
        [replace(entry, values={}, measurements=entry.measurements[:1])], path := tmp_path / "a.jsonl"
    )
    *lines, last = map(json.loads, path.read_text().splitlines())
    last["scores"] |= scores
    path.write_text("\n".join(map(json.dumps, [*lines, last])))
    with pytest.raises(tabscout.TabscoutError, match=message):
        tabscout.import_base(path)
