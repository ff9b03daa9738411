import json
import shutil
import sqlite3
from contextlib import closing, suppress
from dataclasses import replace

import polars as pl
import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import tabscout
from tabscout import Stopped, TabscoutError
from tabscout.models.catalogue import CATALOGUE
from tabscout.store import database, knowledge
from tabscout.store.exchange import read_entries, write_entries
from tabscout_tui.commands.main import cli

QUICK = ["lda", "tree", "knn"]


def mine():
    return tabscout.list_base(origin="user").datasets


@pytest.fixture
def learn(workers):
    return lambda *sources, **options: tabscout.learn(
        *sources, cluster=workers, **{"models": QUICK} | options
    )


@pytest.fixture
def iris(fixtures):
    return fixtures / "iris.csv"


def test_learning_stores_what_compare_measures_and_resumes_model_by_model(iris, learn, workers):
    assert set(learn(iris, models=QUICK[:2]).lessons[0].measured) == {"lda", "tree"}
    assert learn(iris).lessons[0].measured == ("knn",)
    assert learn(iris).lessons[0].change == "unchanged"
    measured = {
        r.model: r.score for r in tabscout.compare(iris, all=True, models=QUICK, cluster=workers).results
    }
    stored = {m.model: m.scores["balanced_accuracy"] for m in tabscout.show_entry("iris").measurements}
    assert stored == pytest.approx(measured, abs=1e-5)
    assert {r.model: r.expected_score for r in tabscout.recommend(iris).ranking if r.model in QUICK} == stored


def test_a_learning_curve_is_stored_as_partial(fixtures, learn):
    wine = pl.read_csv(fixtures / "wine.csv")
    learn(
        pl.concat([wine.with_columns(pl.col("alcohol") + shift / 1000) for shift in range(7)]), models=["lda"]
    )
    runs = sorted((m.rows, m.complete) for m in tabscout.show_entry(mine()[0].id).measurements)
    assert runs == [(250, False), (500, False), (997, True)]


def test_a_renamed_and_reordered_copy_is_the_same_entry_but_other_labels_are_not(iris):
    frame = pl.read_csv(iris)
    copy = frame.sample(fraction=1, shuffle=True, seed=1).select(pl.nth(3, 1, 0, 2, 4)).rename(str.upper)
    assert tabscout.teach(iris, best="tree").change == "added"
    assert tabscout.teach(copy, best="knn").change == "updated"
    assert tabscout.teach(frame.with_columns(pl.col("species").shuffle(1)), best="lda").change == "added"
    assert sorted(known.best for known in mine()) == ["knn", "lda"]
    assert len({known.family for known in mine()}) == 1


def test_a_folder_goes_on_past_a_bad_file_and_the_command_fails(iris, tmp_path):
    (folder := tmp_path / "tables").mkdir()
    (folder / "a.csv").write_text("x,class\n1,same\n2,same\n")
    shutil.copy(iris, folder / "b.csv")
    result = CliRunner().invoke(cli, ["learn", str(folder), "--best", "tree"])
    assert result.exit_code == 1 and "a: failed" in result.stdout and "b: added" in result.stdout


def test_a_stopped_run_keeps_its_finished_tables(iris, fixtures, learn):
    def stop_at_the_second(step):
        if step.done == 1:
            raise Stopped

    assert learn(iris, fixtures / "wine.csv", progress=stop_at_the_second).stopped
    assert [taught.change for taught in learn(iris, fixtures / "wine.csv").lessons] == ["unchanged", "added"]


def test_a_manifest_gives_class_family_and_nominal_columns(iris, tmp_path):
    shutil.copy(iris, tmp_path)
    (manifest := tmp_path / "list.csv").write_text(
        "name,file,target,family,categorical\nflowers,iris.csv,species,plants,petal_width|sepal_width\n"
    )
    tabscout.learn(manifest=manifest, best="tree")
    (known,) = mine()
    assert (known.name, known.family, known.meta_features["n_categorical"]) == ("flowers", "plants", 2)


def test_a_changed_model_is_stale_until_refreshed_with_the_choices_of_then(iris, learn, monkeypatch):
    tabscout.switch_models(sorted(set(CATALOGUE) - set(QUICK)), on=False)
    learn(tabscout.Dataset(iris, ignore=["petal_width"]))
    monkeypatch.setitem(CATALOGUE, "knn", replace(CATALOGUE["knn"], version="next"))
    assert tabscout.show_entry("iris").stale == ("knn",)
    (taught,) = learn(refresh=True).lessons
    assert (taught.change, taught.measured) == ("updated", ("knn",))
    assert tabscout.show_entry("iris").stale == () and learn(refresh=True).lessons == ()


def test_an_export_holds_no_cell_or_path_and_merges_without_doubles(iris, learn, tmp_path, monkeypatch):
    learn(iris)
    record = tabscout.show_entry("iris")
    tabscout.export_base(export := tmp_path / "base.jsonl")
    assert not any(private in export.read_text() for private in ("setosa", "sepal_length", str(iris.parent)))
    monkeypatch.setenv("TABSCOUT_HOME", str(tmp_path / "colleague"))
    assert (tabscout.import_base(export).added, tabscout.import_base(export).added) == (1, 0)
    assert len(mine()) == 1 and tabscout.show_entry("iris") == record


def test_a_printed_base_imports_and_its_tree_is_evaluated(tmp_path):
    rows = [f"set{i};{i + 1};{i},5;{'tree' if i < 10 else 'knn'}" for i in (*range(10), *range(20, 30))]
    (path := tmp_path / "printed.csv").write_text(
        "\n".join(["dataset;n_rows;class_entropy;best_model", *rows])
    )
    assert tabscout.import_base(path).added == 20
    assert tabscout.show_entry("set3").dataset.meta_features["class_entropy"] == 3.5
    standings = {s.learner: s.accuracy for s in tabscout.evaluate(["tree"], origin="user").standings}
    assert standings["tree"] == 1 and standings["average"] <= 0.5
    path.write_text("dataset,n_rows,best_model\na,1,tree\nb,2,treee\n")
    with pytest.raises(TabscoutError, match=r"row 2.*Did you mean 'tree'"):
        tabscout.import_base(path)


def test_a_new_release_replaces_bundled_entries_only(iris, tmp_path, monkeypatch):
    tabscout.teach(iris, best="tree")
    removed, kept, *_ = entries = read_entries(knowledge.BUNDLED)
    tabscout.remove_entries(removed.name)
    write_entries([removed, kept, replace(entries[2], name="new")], release := tmp_path / "next.jsonl")
    monkeypatch.setattr(knowledge, "BUNDLED", release)
    assert {known.name for known in tabscout.list_base().datasets} == {kept.name, "new", "iris"}
    tabscout.restore_bundled()
    assert removed.name in {known.name for known in tabscout.list_base().datasets}


def test_an_empty_base_names_the_cure(iris):
    tabscout.remove_entries(origin="bundled")
    with pytest.raises(TabscoutError, match="restore_bundled"):
        tabscout.recommend(iris)


def test_a_damaged_base_is_reported_and_kept(home):
    home.mkdir()
    (path := home / "knowledge.db").write_bytes(b"not a database" * 100)
    result = CliRunner().invoke(cli, ["base", "list"])
    assert result.exit_code == 1 and "is damaged" in result.stderr
    assert path.read_bytes() == b"not a database" * 100


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("BEGIN EXCLUSIVE", "is locked"),
        (
            "INSERT INTO _sqlite_migrations (migration_set, name) VALUES ('knowledge', 'later')",
            "newer tabscout",
        ),
    ],
)
def test_a_locked_or_newer_base_is_reported(home, monkeypatch, statement, message):
    tabscout.list_base()
    monkeypatch.setattr(database, "BUSY_SECONDS", 0.05)
    with closing(sqlite3.connect(home / "knowledge.db", isolation_level=None)) as other:
        other.execute(statement)
        with pytest.raises(TabscoutError, match=message):
            tabscout.list_base()


json_values = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=6,
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=80)
@given(data=st.data())
def test_a_mangled_export_is_imported_or_refused_but_never_spoils_the_base(fixtures, tmp_path, data):
    lines = [json.loads(line) for line in (fixtures / "stored" / "base-1.jsonl").read_text().splitlines()]
    holder = data.draw(st.sampled_from(lines))
    key = data.draw(st.sampled_from(list(holder)))
    while isinstance(holder[key], list | dict) and data.draw(st.booleans()):
        holder = holder[key]
        key = data.draw(st.sampled_from(list(holder) if isinstance(holder, dict) else range(len(holder))))
    holder[key] = data.draw(json_values)
    (path := tmp_path / "mangled.jsonl").write_text("\n".join(map(json.dumps, lines)))
    with suppress(TabscoutError):
        tabscout.import_base(path)
    listing = tabscout.list_base(metric="accuracy")
    assert all(known.score is None or 0 <= known.score <= 1 for known in listing.datasets)


def test_the_first_released_formats_open(fixtures, home):
    home.mkdir()
    with closing(sqlite3.connect(home / "knowledge.db")) as connection:
        connection.executescript((fixtures / "stored" / "knowledge-1.sql").read_text())
    shutil.copy(fixtures / "stored" / "additions-1.json", home / "additions.json")
    (exported,) = read_entries(fixtures / "stored" / "base-1.jsonl")
    (stored,) = [entry for entry in knowledge.KnowledgeBase().entries() if entry.origin == "user"]
    assert (stored.values, set(map(repr, stored.measurements))) == (
        exported.values,
        set(map(repr, exported.measurements)),
    )
    assert (mine()[0].best, mine()[0].meta_features["per_class"]) == ("tree", 50)
    assert tabscout.list_models().models[-1].name == "boosted_stumps"
