"""Model files: what they hold, and that a damaged one is refused."""

import io
import json
import stat
import zipfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import tabscout
from house_prices import houses
from models.racing import Threads, add_models, only, rings
from tabscout.core.errors import ReadError, TabscoutError
from tabscout_tui.views.terminal import render
from tabscout_tui.views.training import training_view

STORED = Path(__file__).parents[2] / "fixtures" / "stored" / "0.1.0"
KINDS = ("tree", "gradient_boosting", "knn", "svm", "rules", "stacking", "lda-quadratic", "logistic-ranks")


def arrays_of(path):
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if name.endswith(".npy")]
        return {name: np.load(io.BytesIO(archive.read(name))) for name in names}


def stored_rows(path, table):
    """How many of the table's pairs of x and z some array has, as they are or standardized."""
    pairs = table.select("x", "z").to_numpy()
    forms = np.stack([pairs, (pairs - pairs.mean(axis=0)) / pairs.std(axis=0)])
    matrices = [array for array in arrays_of(path).values() if array.ndim == 2 and array.shape[1] > 1]
    points = np.vstack([matrix[:, :2] for matrix in matrices])
    return int((np.abs(forms[:, :, None] - points).max(axis=3) < 1e-5).any(axis=(0, 2)).sum())


def is_private(path):
    return not stat.S_IMODE(path.stat().st_mode) & 0o077


@pytest.mark.parametrize("model", [None, "voting"])
def test_the_members_that_tabscout_picks_store_no_row(model, tmp_path):
    only("knn", "svm", "lda")
    first, again = tmp_path / "a.model", tmp_path / "b.model"
    training = tabscout.train(table := rings(200), first, model, folds=2, cluster=Threads())
    assert training.score > 0.8 and training.members[0].model.startswith("svm")
    tabscout.train(table, again, like=first, cluster=Threads())
    assert (stored_rows(first, table), stored_rows(again, table), training.keeps_rows) == (0, 0, ())
    (tmp_path / "plain").touch()
    assert first.stat().st_mode == (tmp_path / "plain").stat().st_mode


@pytest.mark.parametrize("model", ["knn", "svm"])
def test_a_named_model_that_keeps_rows_says_so_and_is_private(model, tmp_path):
    (path := tmp_path / "a.model").touch(0o644)
    training = tabscout.train(table := rings(200), path, model, cluster=Threads())
    assert stored_rows(path, table) > 40 and training.keeps_rows == (model,)
    assert "holds training rows" in render(training_view(training)).plain
    tabscout.load_model(path).save(copy := tmp_path / "b.model")
    assert is_private(path) and is_private(copy)


def test_an_added_model_that_keeps_rows_is_trained_only_by_name():
    add_models(near="sklearn.svm.SVC")
    only("near", "lda")
    assert "stores training rows" in tabscout.train(rings(100), folds=2, cluster=Threads()).failures["near"]
    assert tabscout.train(rings(100), model="near", cluster=Threads()).keeps_rows == ("near",)
    only("near")
    with pytest.raises(TabscoutError, match="without training rows"):
        tabscout.train(rings(100), cluster=Threads())


def write_archive(path, card, arrays):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("model.json", json.dumps(card))
        for name, array in arrays.items():
            with archive.open(name, "w") as file:
                np.save(file, array)


def damaged(array, random):
    match random.integers(6):
        case 0:
            return array[:-1]
        case 1:
            return array.astype(random.choice(["f4", "i1", "U3", "?"]))
        case 2:
            return array[None] if random.random() < 0.5 else array.T
        case 3:
            return random.permutation(array)
    values = [-1, -2, 0, 1, array.size, 2**40] + [np.nan, np.inf, 1e308] * (array.dtype.kind == "f")
    array = array.copy()
    array.flat[random.integers(max(1, array.size), size=min(2, array.size))] = random.choice(values)
    return array


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", KINDS)
def test_a_damaged_array_is_refused_or_gives_probabilities(kind, tmp_path):
    """The recorded answers are taken out, since they would catch nearly all before the other checks do."""
    whole, path, random = tmp_path / "whole.model", tmp_path / "a.model", np.random.default_rng(0)
    tabscout.load_model(STORED / "models" / f"{kind}.model").save(whole)
    arrays, table, refused = arrays_of(whole), pl.read_csv(STORED / "plants-new.csv"), 0
    with zipfile.ZipFile(whole) as archive:
        card = json.loads(archive.read("model.json"))
    card["fitted"]["answers"] = None
    for name in random.choice(list(arrays), 40):
        write_archive(path, card, arrays | {name: damaged(arrays[name], random)})
        try:
            probabilities = tabscout.load_model(path).predict_proba(table)
        except ReadError:
            refused += 1
        else:
            assert probabilities.min() >= 0 and probabilities.sum(axis=1) == pytest.approx(1)
    assert 0 < refused < 40


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("model", ["linear", "lightgbm", "knn", "kernel_ridge"])
def test_a_damaged_array_of_a_quantity_is_refused_or_gives_numbers(model, tmp_path):
    whole, path, random = tmp_path / "whole.model", tmp_path / "a.model", np.random.default_rng(0)
    tabscout.train(houses(60), whole, model, folds=2, validation="random", cluster=Threads())
    arrays, refused = arrays_of(whole), 0
    with zipfile.ZipFile(whole) as archive:
        card = json.loads(archive.read("model.json"))
    card["fitted"]["answers"] = None
    for name in random.choice(list(arrays), 25):
        write_archive(path, card, arrays | {name: damaged(arrays[name], random)})
        try:
            fitted = tabscout.load_model(path)
        except ReadError:
            refused += 1
        else:
            assert np.isfinite(fitted.predict_interval(houses(5), force=True)).all()
    assert 0 < refused < 25
