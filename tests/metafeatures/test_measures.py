import json
import math
import runpy
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import mutual_info_score

from tabscout.metafeatures.registry import FAMILIES, meta_features
from tabscout.models.catalogue import CATALOGUE
from tabscout.workflows.advice.characterize import characterize
from tabscout.workflows.data.dataset import Dataset

MEASURES = [feature.name for family in FAMILIES for feature in family if feature.suits("classification")]


def measured(columns, names=MEASURES, **options):
    """Every column is kept, however useless or revealing."""
    frame = pl.DataFrame(columns).fill_nan(None)
    dataset = Dataset(frame, target="y", keep=[name for name in frame.columns if name != "y"], saved=False)
    return characterize(dataset, names, **options)


def noise(rows, columns, seed=0):
    return {
        f"x{i}": values for i, values in enumerate(np.random.default_rng(seed).normal(size=(columns, rows)))
    }


def classes(codes):
    return {"y": [f"c{code}" for code in codes]}


def test_wine_agrees_with_pymfe(fixtures):
    """The values are pymfe 0.4.4's, with random_state=0."""
    expected = json.loads(Path(__file__).with_name("wine_by_pymfe.json").read_text())
    assert characterize(fixtures / "wine.csv", [*expected]).meta_features == pytest.approx(expected, rel=1e-4)


def test_iris_agrees_with_pymfe_where_wine_cannot(fixtures):
    expected = {"sd_ratio": 1.27087, "attr_conc_mean": 0.20980}
    assert characterize(fixtures / "iris.csv", [*expected]).meta_features == pytest.approx(expected, rel=1e-4)


def test_a_few_gaps_cost_no_value_and_change_little(fixtures):
    frame = pl.read_csv(fixtures / "wine.csv").rename({"cultivar": "y"})
    clean, random = measured(frame), np.random.default_rng(0)
    informative = measured(
        [c.clone().scatter(random.integers(178, size=2 * (c.name != "y")), None) for c in frame]
    )
    assert (
        informative.reasons
        == clean.reasons
        == dict.fromkeys(["levels_mean", "levels_max"], "no attribute is categorical")
    )
    for name in ("cor_mean", "can_cor_max", "mut_inf_mean", "f1_mean", "n2_mean"):
        assert informative.meta_features[name] == pytest.approx(clean.meta_features[name], rel=0.05)


@settings(max_examples=10)
@given(st.integers(0, 1000), st.sampled_from([0, 1e9]))
def test_correlation_is_over_the_rows_that_have_both(seed, offset):
    random = np.random.default_rng(seed)
    a = random.normal(size=60)
    b = a + random.normal(size=60) + offset
    a[a > 1], b[:9] = np.nan, np.nan
    both = ~np.isnan(a + b)
    values = measured({"a": a, "b": b, **classes(np.arange(60) % 2)}, ["cor_mean", "cov_mean"]).meta_features
    assert values["cor_mean"] == pytest.approx(abs(stats.pearsonr(a[both], b[both]).statistic), rel=1e-5)
    assert values["cov_mean"] == pytest.approx(abs(np.cov(a[both], b[both])[0, 1]), rel=1e-5)


def test_categories_and_gaps_are_values_of_their_own():
    colour = ["red"] * 30 + ["blue"] * 20 + [None] * 10
    y = ["a"] * 25 + ["b"] * 25 + ["a"] * 10
    values = measured({"colour": colour, "y": y}).meta_features
    assert values["attr_ent_mean"] == pytest.approx(stats.entropy([30, 20, 10], base=2))
    assert values["mut_inf_mean"] == pytest.approx(mutual_info_score(list(map(str, colour)), y) / math.log(2))
    assert values["missing_mean"] == values["incomplete_inst_ratio"] == pytest.approx(1 / 6)
    assert (values["levels_max"], values["imbalance_ratio"], values["leaves"]) == (2, 1.4, 3)


def test_boxs_m_weighs_each_class_by_its_own_size():
    random = np.random.default_rng(0)
    few, many = random.normal(0, 5, 21), random.normal(0, 1, 81)
    pooled = (20 * few.var(ddof=1) + 80 * many.var(ddof=1)) / 100
    m = 100 * np.log(pooled) - 20 * np.log(few.var(ddof=1)) - 80 * np.log(many.var(ddof=1))
    expected = np.exp(m * (1 - (1 / 20 + 1 / 80 - 1 / 100) / 3) / 100)
    result = measured({"x": np.r_[few, many], **classes([0] * 21 + [1] * 81)}, ["sd_ratio"])
    assert result.meta_features["sd_ratio"] == pytest.approx(expected)


def test_landmarkers_tell_signal_from_noise():
    columns = noise(400, 4)
    values = measured({**columns, **classes(columns["x2"] > 0)}).meta_features
    assert min(values["best_node"], values["elite_nn"]) > 0.98 > values["one_nn"] > 0.8
    assert values["worst_node"] < 0.6
    assert (
        values["n4_mean"]
        < 0.1
        < 0.25
        < measured({**columns, **classes(np.arange(400) % 2)}).meta_features["n4_mean"]
    )


def test_a_gain_is_the_difference_of_two_landmarkers():
    columns = noise(300, 2)
    names = ["kernel_gain", "svm_accuracy", "logistic_accuracy"]
    gain, svm, logistic = measured(
        {**columns, **classes(columns["x0"] * columns["x1"] > 0)}, names
    ).meta_features.values()
    assert gain == pytest.approx(svm - logistic)
    assert gain > 0.25
    assert "kernel_gain" not in meta_features([CATALOGUE["svm"]])


AWKWARD = {
    "a class of one row": {**noise(41, 3), **classes([*np.arange(40) % 2, 2])},
    "100 classes": {**noise(500, 5), **classes(np.arange(500) % 100)},
    "more columns than rows": {**noise(40, 400), **classes(np.arange(40) % 2)},
    "a constant column": {**noise(40, 2), "same": [1.0] * 40, **classes(np.arange(40) % 2)},
    "only categories": {
        "a": list("pqr") * 14,
        "b": ["u", "v", None] * 7 + ["u"] * 21,
        **classes(np.arange(42) // 21),
    },
    "huge numbers": {**noise(40, 1), "huge": noise(40, 1, 1)["x0"] * 1e200, **classes(np.arange(40) % 2)},
}


@pytest.mark.parametrize("table", AWKWARD)
def test_awkward_tables_get_values_or_reasons(table):
    result = measured(AWKWARD[table])
    assert {name for name, value in result.meta_features.items() if value is None} == set(result.reasons)
    assert {result.details[name].family for name in result.reasons}.isdisjoint(
        ["information", "model_based", "landmarking"]
    )
    assert table == "huge numbers" or "it is not a finite number" not in result.reasons.values()


def test_a_large_table_keeps_its_exact_figures_and_its_seeded_estimates():
    columns = noise(20_000, 2)
    columns["x1"] = columns["x1"] + columns["x0"]
    table = {**columns, **classes(np.arange(20_000) % 100 == 0)}
    names = ["freq_class_min", "var_mean", "cor_mean", "n3_mean", "leaves"]
    values = measured(table, names).meta_features
    assert values["freq_class_min"] == 0.01
    assert values["var_mean"] == pytest.approx(np.mean([c.var(ddof=1) for c in columns.values()]))
    assert values["cor_mean"] == pytest.approx(0.5**0.5, abs=0.03)
    assert (
        values == measured(table, names, jobs=1).meta_features != measured(table, names, seed=1).meta_features
    )


def test_no_value_is_a_cell_of_the_data():
    """Mostly zeros and a class of one row, so that ranges, quartiles and centres would all be cells."""
    secrets = 1000 + np.random.default_rng(0).random(15) * 1000
    table = {"salary": np.r_[np.zeros(26), secrets], **classes([0] * 26 + [1] * 14 + [2])}
    values = [value for value in measured(table).meta_features.values() if value is not None]
    assert not np.isclose(np.array(values)[:, None], secrets, rtol=1e-6).any()


def test_no_two_measures_share_a_name():
    assert len(set(MEASURES)) == len(MEASURES)
    assert all(meta_features([*CATALOGUE.values()])[f.name] is f for family in FAMILIES for f in family)


def test_the_docs_list_is_current():
    docs = Path(__file__).parents[2] / "docs"
    current = runpy.run_path(str(docs / "meta_features.py"))["meta_features_page"]()
    assert (docs / "meta-features.md").read_text(encoding="utf-8") == current, (
        "Run: python docs/meta_features.py"
    )
