import re
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

import tabscout
from churn import EFFECTS, customers
from models.racing import only

NEW = customers(200, seed=1)
EXACT = ["tree", "logistic", "logistic/additive", "extra_trees", "gradient_boosting", "lightgbm", "adaboost"]
SAMPLED = ["rules", "svm", "knn", "naive_bayes", "neural_net/small"]


def totals(contributions):
    return contributions.base_values + contributions.values.to_numpy().sum(axis=1)


@pytest.mark.parametrize("name", EXACT + SAMPLED)
def test_contributions_add_up_and_say_if_they_are_approximate(trained, name):
    model = trained(customers(500), name, folds=2, metric="f1_macro").fitted_model
    contributions = model.contributions(NEW)
    np.testing.assert_allclose(totals(contributions), model.predict_proba(NEW)[:, 1], atol=1e-4)
    assert contributions.approximate == ((name,) if name in SAMPLED else ())
    assert np.corrcoef(contributions.values["calls"], NEW["calls"])[0, 1] > 0.5


@pytest.mark.parametrize("combiner", ["voting", "stacking"])
def test_those_of_a_blend_of_several_classes_add_up_to_the_predicted_one(trained, fixtures, combiner):
    only("tree", "lightgbm", "naive_bayes")
    wine = pl.read_csv(fixtures / "wine.csv")
    model = trained(wine, combiner, metric="accuracy", folds=2).fitted_model
    np.testing.assert_allclose(
        totals(model.contributions(wine)), model.predict_proba(wine).max(axis=1), atol=1e-4
    )


def test_a_linear_models_contribution_is_its_coefficient_times_the_distance_from_the_mean(trained):
    random = np.random.default_rng(0)
    a, b = random.uniform(0, 10, (2, 800))
    start = [date(2024, 1, 1) + timedelta(int(days)) for days in random.integers(300, size=800)]
    stay = random.integers(1, 20, 800)
    end = [day + timedelta(int(days)) for day, days in zip(start, stay, strict=True)]
    table = pl.DataFrame(
        {
            "a": a,
            "b": b,
            "start": start,
            "end": end,
            "y": 3 * a - 2 * b + 4 * stay + random.normal(0, 0.1, 800),
        }
    )
    values = trained(table, "linear").fitted_model.contributions(table).values
    np.testing.assert_allclose(values["a"], 3 * (a - a.mean()), atol=0.3)
    np.testing.assert_allclose(values["start"] + values["end"], 4 * (stay - stay.mean()), atol=1.5)


def test_those_of_a_model_on_a_log_scale_behind_a_recipe_add_up(trained):
    table = customers(600).with_columns(bill=(pl.col("calls") + pl.col("noise") / 3).exp())
    table = table.with_columns(tenure=pl.when(pl.col("tenure") > 9).then("tenure"))
    recipe = tabscout.prepare(table, steps=["impute flag", "discretize width"]).recipe
    model = trained(table, "lightgbm/log", recipe=recipe.fitted.recipe).fitted_model
    contributions = model.contributions(table)
    assert contributions.values.columns == table.columns[:-1]
    np.testing.assert_allclose(totals(contributions), model.predict(table), rtol=0.01, atol=0.01)


def test_the_first_reason_of_the_top_rows_is_the_true_main_cause(trained, churn_file):
    top = tabscout.predict(
        trained(churn_file).fitted_model, customers(4000, 1), top="5%", reasons=2
    ).to_frame()
    causes = np.array(list(EFFECTS))[np.argmax([effect(top) for effect in EFFECTS.values()], axis=0)]
    assert np.mean(top["reason_1"].str.extract(r"^(\w+)").to_numpy() == causes) >= 0.9
    assert re.fullmatch(rf"calls = {top['calls'][0]} \(\+0\.\d\d\)", top["reason_1"][0])


def test_text_is_explained_by_its_words_under_the_tables_own_names(trained):
    random = np.random.default_rng(0)
    filler = [f"{a}{b}{c}" for a in "bdfg" for b in ("ala", "ero", "imu") for c in "klmn"]
    is_angry = random.random(700) < 0.3
    texts = [
        " ".join(random.permutation([*random.choice(filler, 9), "refund" if angry else "lamp"]))
        for angry in is_angry
    ]
    table = pl.DataFrame(
        {"review": texts, "n": random.random(700), "angry": is_angry ^ (random.random(700) < 0.1)}
    )
    model = trained(table, keep=["review"]).fitted_model
    renamed = table.rename({"review": "=Text"})
    top = tabscout.predict(model, renamed, top=20, reasons=1, rename={"=Text": "review"}).to_frame()
    assert top["reason_1"].str.starts_with('=Text has "refund"').all()


def test_a_changed_value_moves_a_rows_prediction_as_it_would_in_the_table(trained, churn_file):
    model = trained(churn_file).fitted_model
    row = tabscout.explain_row(model, churn_file, 7, values={"calls": 9, "tenure": ""})
    same = customers(4000)[6].with_columns(calls=9, tenure=pl.lit(None, int))
    assert row.output == pytest.approx(model.predict_proba(same)[0, 1])
    assert row.output_before == pytest.approx(model.predict_proba(churn_file)[6, 1])
    assert row.base_value + sum(reason.contribution for reason in row.reasons) == pytest.approx(row.output)
    assert str(row.reasons[0]).startswith("calls = 9 (+0.") and row.prediction == "yes"
    for values, message in (
        ({"calls": "many"}, "not a number"),
        ({"plan": "x"}, "never"),
        ({"cals": 1}, "calls"),
    ):
        with pytest.raises(tabscout.TabscoutError, match=message):
            tabscout.explain_row(model, churn_file, 7, values=values)
    with pytest.raises(tabscout.TabscoutError, match="has no row 4,001"):
        tabscout.explain_row(model, churn_file, 4001)
