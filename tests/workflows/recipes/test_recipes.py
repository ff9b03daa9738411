import gzip
import json
import shutil

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from tabscout import Dataset, TabscoutError
from tabscout.models.catalogue import CATALOGUE
from tabscout.preparing.applying import SeenRowHashes
from tabscout.preparing.recipe import Recipe, RecipeStep
from tabscout.tasks.cross_validation import cross_validate
from tabscout.tasks.folds import stratified_splits
from tabscout.tasks.scoring import Scoring
from tabscout.workflows.data.task_builder import make_task
from tabscout.workflows.recipes.effect import measure_recipe, suggest_recipe
from tabscout.workflows.recipes.prepare import prepare
from tabscout_tui.commands.main import cli

SHOP = """note,size,price,colour,sold
=1+1,1.50,10,red,yes
a,NA,20,Red,yes
a,2.50,30,red,yes
b, 4,,blue,no
b,8e0,50,,no
b,8e0,50,,no
c,6,80,blue,
"""


@pytest.fixture
def shop(tmp_path):
    (tmp_path / "shop.csv").write_text(SHOP)
    return Dataset(tmp_path / "shop.csv", ignore=["note"], keep=["size", "price", "colour"])


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.csv"


def cells(path, column):
    return pl.read_csv(path, infer_schema=False)[column].to_list()


def noise(rows=300):
    random = np.random.default_rng(0)
    X = np.where(random.random((rows, 5)) < 0.3, np.nan, random.normal(size=(rows, 5)))
    return pl.DataFrame(X).fill_nan(None).with_columns(label=random.permutation(["a", "b"] * (rows // 2)))


def test_untouched_cells_keep_their_text(shop, out):
    result = prepare(shop, out, ["merge spelling", "impute flag:size", "impute class_mean"])
    assert out.read_text().splitlines() == [
        "note,size,price,colour,size_missing,sold",
        "'=1+1,1.50,10,red,0,yes",
        "a,2,20,red,1,yes",
        "a,2.50,30,red,0,yes",
        "b, 4,50,blue,0,no",
        "b,8e0,50,blue,0,no",
        "b,8e0,50,blue,0,no",
        "c,6,80,blue,0,",
    ]
    assert result.output.escaped == 1


def test_dropped_rows_are_counted(shop, out):
    assert prepare(shop, out, ["duplicates drop", "impute drop:size"]).rows_dropped == 2
    assert cells(out, "price") == ["10", "30", None, "50", "80"]


def test_a_range_covers_rows_that_were_not_fitted_on(shop, out):
    prepare(shop, out, ["scale minmax:price"])
    assert cells(out, "price")[::6] == ["0.0", "1.0"]


def test_the_users_fixes_and_names_reach_new_files(shop, out, tmp_path):
    shop.choose(markers={"price": ["50"]}, merged={"colour": {"Red": "red"}}, rename={"size": "width"})
    prepare(shop, out, ["discretize cuts=2:width"])
    prepare(tmp_path / "shop.csv", tmp_path / "again.csv", recipe=tmp_path / "out.recipe")
    shutil.copy(tmp_path / "shop.csv", tmp_path / "new.csv")
    prepare(tmp_path / "new.csv", tmp_path / "anew.csv", recipe=tmp_path / "out.recipe")
    assert cells(out, "price")[2:6] == ["30", None, None, None]
    assert cells(out, "colour")[:2] == ["red", "red"]
    assert cells(out, "width")[:3] == ["(-inf, 2]", None, "(2, inf)"]
    assert out.read_text() == (tmp_path / "again.csv").read_text() == (tmp_path / "anew.csv").read_text()


def test_new_rows_never_use_their_class_and_keep_unseen_labels(shop, out, tmp_path):
    prepare(shop, out, ["impute class_mean"])
    (tmp_path / "new.csv").write_text("size,price,colour,sold\nNA,5,green,yes\n")
    result = prepare(tmp_path / "new.csv", out, recipe=tmp_path / "out.recipe")
    assert out.read_text() == "size,price,colour,sold\n4.8,5,green,yes\n"
    assert not result.saw_class


@pytest.mark.parametrize(
    "step", ["impute knn", "impute regression", "impute constant", "merge rare=2", "scale robust"]
)
@pytest.mark.parametrize("ending", [".csv", ".parquet", ".arff"])
def test_a_stored_recipe_writes_what_the_fitted_one_did(shop, tmp_path, step, ending):
    first, second = (tmp_path / folder / f"t{ending}" for folder in "ab")
    first.parent.mkdir(), second.parent.mkdir()
    prepare(shop, first, [step])
    prepare(shop.paths[0], second, recipe=first.with_suffix(".recipe"))
    assert first.read_bytes() == second.read_bytes()


def test_one_row_without_a_header_is_read_as_the_source_was(fixtures, out, tmp_path):
    lines = (fixtures / "iris.csv").read_text().splitlines(keepends=True)
    (tmp_path / "all.csv").write_text("".join(lines[1:]))
    (tmp_path / "one.csv").write_text("?,3.5,1.4,0.2,setosa\n")
    prepare(tmp_path / "all.csv", out, ["impute median"])
    prepare(tmp_path / "one.csv", out, recipe=tmp_path / "out.recipe")
    assert out.read_text().splitlines()[1:] == ["5.8,3.5,1.4,0.2,setosa"]


def test_the_stored_sample_of_version_1_applies(fixtures, out, tmp_path):
    (tmp_path / "one.csv").write_text("sepal_length,sepal_width,petal_length,petal_width\n5,3,4.75,\n")
    prepare(tmp_path / "one.csv", out, recipe=fixtures / "stored" / "iris-1.recipe")
    assert pl.read_csv(out).to_dicts() == [{"petal_length": "(2.45, 4.75]", "petal_width": 0.5}]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"version": 1', '"version": 99', "version 99"),
        ("tabscout recipe", "other", "not a recipe"),
        ('"steps": [', '"steps": [,', "not valid JSON"),
        ('"mdl"', '"mld"', "Did you mean 'mdl'"),
        ("[2.45, 4.75]", "[4.75, 2.45]", "do not rise"),
        ('"fill": 1.3', '"fill": "x"', "damaged"),
        ('"unit": 2.4', '"unit": 0', "damaged"),
    ],
)
def test_a_damaged_recipe_is_explained(fixtures, tmp_path, out, old, new, words):
    text = (fixtures / "stored" / "iris-1.recipe").read_text()
    (tmp_path / "bad.recipe").write_text(text.replace(old, new))
    with pytest.raises(TabscoutError, match=words):
        prepare(fixtures / "iris.csv", out, recipe=tmp_path / "bad.recipe")


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ("scale zscore:colour", "does not suit"),
        ("impute mean:sise", "Did you mean 'size'"),
        ("discretize width=1", "from 2 to 1000"),
        ("discretize cuts", "numbers with commas"),
        ("impute mean=size", "after a colon"),
        ("select forward=tre", "Did you mean 'tree'"),
    ],
)
def test_a_wrong_step_is_explained(shop, step, words):
    with pytest.raises(TabscoutError, match=words):
        prepare(shop, steps=[step])


def test_inputs_are_never_replaced(shop):
    with pytest.raises(TabscoutError, match="is an input"):
        prepare(shop, shop.paths[0], ["impute mean"])


@given(st.lists(st.text('ab,":= ', min_size=1).filter(lambda name: name == name.strip()), max_size=3))
def test_a_step_reads_back_from_its_text(columns):
    step = RecipeStep("discretize", "cuts", "1,2", tuple(columns))
    assert RecipeStep.parse(str(step)) == step


@given(st.lists(st.lists(st.integers(0, 30), max_size=12), max_size=12))
def test_repeats_are_found_across_batches(batches):
    seen, rows = SeenRowHashes(), [row for batch in batches for row in batch]
    found = [repeat for batch in batches for repeat in seen.repeats(np.array(batch, dtype=np.uint64))]
    assert found == [row in rows[:at] for at, row in enumerate(rows)]


def test_shuffled_labels_score_at_chance_only_when_the_recipe_is_refitted():
    recipe = Recipe("impute class_mean", "discretize mdl", "select forward")
    task = make_task(Dataset(noise()), Scoring(recipe=recipe))
    leaked = stratified_splits(task.prepared()[1], 5, 0)
    honest, inflated = (
        cross_validate(CATALOGUE["tree"].fit, s).score("accuracy") for s in (task.splits, leaked)
    )
    assert abs(honest - 0.5) < 0.07
    assert inflated > 0.8


def test_dropping_spares_scored_rows_and_keeps_training_rows_stratified():
    bare, task = (make_task(Dataset(noise()), Scoring(recipe=r)) for r in (None, Recipe("impute drop")))
    for before, after in zip(bare.splits, task.splits, strict=True):
        np.testing.assert_array_equal(before.test.X, after.test.X)
        assert len(after.train) == (~np.isnan(before.train.X).any(axis=1)).sum()
        assert np.bincount(after.train.y[:4]).tolist() == [2, 2]


@pytest.mark.parametrize("name", ["out.csv", "out.parquet", "out.arff"])
def test_output_that_saw_the_class_is_refused_under_any_name(fixtures, tmp_path, name):
    prepare(fixtures / "iris.csv", tmp_path / name, ["discretize mdl"])
    (tmp_path / "elsewhere").mkdir()
    moved = (tmp_path / name).rename(tmp_path / "elsewhere" / f"clean-{name}")
    with pytest.raises(TabscoutError, match=r"iris\.csv with recipe=.*out\.recipe"):
        make_task(Dataset(moved), Scoring())


def test_the_mark_outlives_packing_further_steps_and_another_home(fixtures, tmp_path, out, monkeypatch):
    prepare(fixtures / "iris.csv", out, ["select cfs"])
    (tmp_path / "packed.csv.gz").write_bytes(gzip.compress(out.read_bytes().replace(b"\n", b"\r\n")))
    assert prepare(tmp_path / "packed.csv.gz", tmp_path / "more.csv", ["scale zscore"]).saw_class
    assert prepare(fixtures / "iris.csv", tmp_path / "again.tsv", recipe=tmp_path / "out.recipe").saw_class
    monkeypatch.setenv("TABSCOUT_HOME", str(tmp_path / "other"))
    with pytest.raises(TabscoutError, match="saw the target"):
        make_task(Dataset(out), Scoring())


def test_sources_and_blind_outputs_are_scored(fixtures, tmp_path, out):
    prepare(fixtures / "iris.csv", tmp_path / "same.csv", ["impute class_mean"])
    prepare(fixtures / "iris.csv", out, ["discretize width"])
    for path in (fixtures / "iris.csv", out):
        assert len(make_task(Dataset(path), Scoring()).data) == 150


def test_a_step_that_helps_is_suggested_and_measured():
    x = np.random.default_rng(0).normal(size=(300, 2))
    frame = pl.DataFrame({"x": x[:, 0], "z": x[:, 1], "label": np.where(abs(x[:, 0]) < 0.7, "in", "out")})
    suggestion = suggest_recipe(frame, "lda", jobs=1)
    assert suggestion.steps[0].startswith("discretize")
    effect = measure_recipe(frame, "lda", recipe=suggestion.recipe, jobs=1)
    assert effect.without < 0.65 < 0.9 < effect.score
    assert 0 < effect.standard_error < 0.05


def test_the_command(fixtures, out):
    given = ["prepare", str(fixtures / "iris.csv"), "-o", str(out), "--select", "cfs", "--discretize", "mdl"]
    result = json.loads(CliRunner().invoke(cli, [*given, "--json"]).stdout)
    assert [step["step"] for step in result["steps"]] == ["discretize mdl", "select cfs"]
    assert result["steps"][0]["columns"][2]["learned"] == {"cuts": [2.45, 4.75]}
    assert (result["target"], result["output"]["rows"]) == ("species", 150)
    assert "dropped: redundant with petal" in CliRunner().invoke(cli, given).stdout
