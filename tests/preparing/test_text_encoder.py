import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge

from tabscout.preparing import text_encoder, text_fitting
from tabscout.preparing.text_encoder import count_terms, tf_idf
from tabscout.preparing.text_fitting import TextFitter
from tabscout.profiling.words import tokens

WORDS = ["red", "green", "blue", "cat", "dog", "fish", "big", "small", "old", "new", "wet", "dry"]


def sentences(rows, seed=0):
    return pl.Series([" ".join(row) for row in np.random.default_rng(seed).choice(WORDS, (rows, 5))])


def fitter(y, classes=0, seconds=3.0, fold=None):
    fold = np.arange(len(y)) % 5 if fold is None else fold
    return TextFitter(np.asarray(y), classes, np.zeros((len(y), 1), np.float32), fold, seconds)


def test_tokens_of_any_script():
    cells = pl.Series(["Ωραίο ΚΡΑΣΊ!", "很好ok", "ｆｉｎｅ😀😀", "हिन्दी", None])
    expected = [["ωραίο", "κρασί", "!"], ["很", "好", "ok"], ["fine", "😀", "😀"], ["हिन्दी"], None]
    assert tokens(cells, 100).to_list() == expected


def test_weights_are_those_of_scikit_learn():
    cells = sentences(60)
    counts = count_terms(cells, 100, by_characters=False)
    rows = np.bincount(counts.indices)
    terms = np.flatnonzero(rows)
    ours = tf_idf(counts, terms, (1 + np.log(60 / rows[terms])).astype(np.float32)).toarray()
    theirs = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, smooth_idf=False).fit_transform(cells)
    assert ours @ ours.T == pytest.approx((theirs @ theirs.T).toarray(), abs=1e-5)


def test_the_hash_is_that_of_stored_models():
    def hashed(term):
        multiplier, size = 0x9E3779B97F4A7C15, 2**64
        value = sum(ord(character) * multiplier**at for at, character in enumerate(term)) % size
        return (value ^ value >> 32) * multiplier % size >> 44

    expected = sorted(map(hashed, [" né ", " 好 ", " né 好 "]))
    assert count_terms(pl.Series(["Né好"]), 100, by_characters=False).indices.tolist() == expected


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.lists(st.none() | st.text(max_size=12), min_size=1, max_size=6))
def test_a_cell_is_counted_alike_whatever_is_beside_it(cells):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text_encoder, "CHARACTERS_AT_ONCE", 20)
        together = count_terms(pl.Series(cells, dtype=pl.String), 10, True)
    for row, cell in enumerate(cells):
        assert not (together[[row]] != count_terms(pl.Series([cell], dtype=pl.String), 10, True)).nnz


def test_a_training_row_is_scored_by_the_ridge_regression_of_the_other_folds(monkeypatch):
    monkeypatch.setattr(text_fitting, "ITERATIONS", 40)
    cells = sentences(150)
    y = cells.str.contains("red").to_numpy().astype(int)
    encoder, encoded = fitter(y, 2).fit({"a": cells})["a"]
    X, held = np.column_stack([encoder.weights(cells).toarray(), np.ones(150)]), np.arange(150) % 5 == 2
    ridge = Ridge(text_fitting.PENALTY, fit_intercept=False).fit(X[~held], (y - y.mean())[~held])
    assert encoded[held, -1] == pytest.approx(X[held, :-1] @ ridge.coef_[:-1], abs=1e-3)
    assert encoded[:, :-1] == pytest.approx(encoder(cells)[:, :-1], abs=1e-5)


def test_long_cells_many_columns_and_many_classes_are_bounded():
    y = np.arange(1000)
    cells = {str(at): sentences(1000, at) for at in range(14)} | {"long": sentences(1000) + " word" * 2000}
    fitted = fitter(y, 1000, seconds=0.1).fit(cells)
    assert 2 <= len(fitted) <= text_fitting.MAX_COLUMNS
    assert sum(encoded.shape[1] for _, encoded in fitted.values()) <= 168
    assert fitter(y, 1000, seconds=0.1).fit({"long": cells["long"]})["long"][0].max_length < 200


def test_of_too_many_columns_the_telling_one_is_encoded():
    cells = {str(at): sentences(200, at) for at in range(15)}
    assert "14" in fitter(cells["14"].str.contains("cat").to_numpy() * 1.0).fit(cells)


def test_a_column_without_common_terms_has_no_encoder():
    assert fitter([0.0, 1.0, 2.0]).fit({"a": pl.Series(["ab", "xy", None])}) == {}
