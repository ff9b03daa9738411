import json
import subprocess
import sys
import zipfile

import numpy as np
import polars as pl
import pytest

import tabscout
from tabscout.preparing.text_encoder import count_terms
from tabscout.tasks.scoring import Scoring
from tabscout.workflows.data.task_builder import make_task

FILLERS = [
    first + second for first in ("ba", "ko", "mi", "tu", "ze") for second in ("ran", "lop", "dis", "vem")
]


def reviews(rows=300, seed=0, words=("good", "awful"), space=" "):
    """Only a word of the review tells the class."""
    random = np.random.default_rng(seed)
    y = random.integers(2, size=rows)
    cells = [space.join(random.permutation([*random.choice(FILLERS, 6), words[c]])) for c in y]
    return pl.DataFrame({"review": cells, "n": random.normal(size=rows), "y": np.array(["up", "down"])[y]})


def predicted(model, table):
    return np.asarray(model.predict(table))


@pytest.mark.parametrize("words", [("καλό", "κακό"), ("好", "差"), ("😀", "😡")])
def test_words_of_any_script_predict_after_loading(words, tmp_path):
    training = tabscout.train(reviews(words=words).drop("n"), model="logistic", output=tmp_path / "m.tsm")
    new = reviews(seed=1, words=words)
    assert training.score > 0.95
    assert np.mean(predicted(tabscout.load_model(tmp_path / "m.tsm"), new) == new["y"].to_numpy()) > 0.95


def test_shuffled_labels_score_at_chance():
    table = reviews(600).with_columns(pl.col("y").shuffle(0), other=reviews(600, seed=2)["review"])
    comparison = tabscout.compare(table, target="y", models=["logistic"], metric="accuracy")
    assert comparison.results[0].score == pytest.approx(0.5, abs=0.06)
    assert tabscout.train(table, target="y", model="logistic").score == pytest.approx(0.5, abs=0.13)


def test_no_rare_word_or_name_is_stored(tmp_path):
    names = [f"{a} {b}" for a in FILLERS[:10] for b in FILLERS[10:]] * 3
    table = reviews().with_columns(name=pl.Series(names))
    table[0, "review"], table[1, "review"], table[2, "name"] = "qxsecret one", "qxsecret two", "Jo Qxprivate"
    path = tmp_path / "m.tsm"
    model = tabscout.train(table, target="y", model="logistic", output=path).fitted_model
    with zipfile.ZipFile(path) as archive:
        stored = b"".join(map(archive.read, archive.namelist())).lower()
    assert b"qx" + b"secret" not in stored and b"qxprivate" not in stored and names[5].encode() not in stored
    assert model.layout.encoders.keys() == {"review", "name"}
    hashes = [count_terms(pl.Series([word]), 20, False).indices[0] for word in ("qxsecret", "good")]
    assert np.isin(hashes, model.layout.encoders["review"].terms).tolist() == [False, True]


def test_a_damaged_encoder_is_refused(tmp_path):
    tabscout.train(reviews(), model="logistic", output=tmp_path / "m.tsm")
    with zipfile.ZipFile(tmp_path / "m.tsm") as whole, zipfile.ZipFile(tmp_path / "bad.tsm", "w") as damaged:
        card = json.loads(whole.read("model.json"))
        card["fitted"]["text"]["review"]["terms"] = card["fitted"]["text"]["review"]["idf"]
        for name in whole.namelist():
            damaged.writestr(name, json.dumps(card) if name == "model.json" else whole.read(name))
    with pytest.raises(tabscout.TabscoutError, match="text encoder of review"):
        tabscout.load_model(tmp_path / "bad.tsm")


def test_a_quantity_with_a_test_file_a_recipe_and_a_retraining(tmp_path):
    for seed, name in enumerate(("train.csv", "test.csv")):
        table = reviews(seed=seed)
        weights = np.random.default_rng(seed).uniform(1, 9, 300).round(3)
        amounts = pl.Series([f"{weight} kg" for weight in weights])
        y = 8 * (table["y"] == "up").to_numpy() + weights
        table.drop("y").with_columns(weight=amounts, y=y).write_csv(tmp_path / name)
    options = {
        "test": tmp_path / "test.csv",
        "recipe": tabscout.Recipe("impute median"),
        "output": tmp_path / "m.tsm",
    }
    training = tabscout.train(tmp_path / "train.csv", model="linear", **options)
    assert (training.score > 0.97, training.scored_rows) == (True, 300)
    assert tabscout.train(tmp_path / "test.csv", like=tmp_path / "m.tsm").score > 0.97


def test_importance_goes_by_the_columns_of_the_table():
    comparison = tabscout.compare(reviews(), models=["logistic"])
    importance = tabscout.model_details(comparison, "logistic").importance
    assert [each.column for each in importance] == ["review", "n"]
    assert importance[0].loss > 0.3


def test_the_script_trains_on_text_too(tmp_path):
    reviews().write_csv(tmp_path / "t.csv")
    tabscout.train(tmp_path / "t.csv", model="logistic", output=tmp_path / "m.tsm")
    script = tabscout.export_script(tmp_path / "m.tsm", tmp_path / "m.py")
    printed = subprocess.run([sys.executable, "-I", script], capture_output=True, text=True)
    assert float(printed.stdout.split()[-1]) > 0.95, printed.stderr


def test_copies_are_rows_with_the_same_text():
    table = reviews(words=("good", "evil")).with_columns(n=pl.int_range(pl.len()) // 3)
    scoring = Scoring(validation="random")
    assert make_task(tabscout.Dataset(table), scoring).data.groups is None
    doubled = make_task(tabscout.Dataset(pl.concat([table, table[:100]])), scoring)
    assert len(np.unique(doubled.data.groups)) == 300


def test_only_a_table_with_such_inputs_has_a_new_protocol():
    table, scoring = reviews(), Scoring(validation="random")
    assert make_task(tabscout.Dataset(table), scoring).protocol.endswith("seed=0 inputs=1")
    assert make_task(tabscout.Dataset(table.drop("review")), scoring).protocol.endswith("seed=0")


def test_a_unique_title_is_an_identifier_unless_its_words_predict():
    def left_out(table):
        return [out.column for out in tabscout.profile(table, target="y").about.left_out]

    table = reviews().drop("review")
    names = [f"{first}{second}" for first in FILLERS for second in FILLERS][:300]
    titles = table.with_columns(title=pl.col("y") + "town " + pl.Series(names))
    assert left_out(titles) == []
    assert left_out(titles.with_columns(pl.col("y").shuffle(0))) == ["title"]
    assert left_out(table.with_columns(title=pl.format("{} {}", "y", pl.int_range(pl.len())))) == ["title"]
