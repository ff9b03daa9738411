from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

from tabscout.preparing.feature_layout import FeatureLayout
from tabscout.preparing.model_inputs import ModelInputs
from tabscout.profiling.label_patterns import amounts_in
from tabscout.reading.parsing import Parsing


def plain_layout(frame):
    kinds = {
        name: "datetime" if dtype.is_temporal() else "categorical" for name, dtype in frame.schema.items()
    }
    return FeatureLayout.of(frame, {name: Parsing(kind) for name, kind in kinds.items()})


def read(cells, new):
    frame = pl.DataFrame({"a": cells})
    layout = ModelInputs.of(plain_layout(frame), frame).layout
    X = layout.matrix(pl.DataFrame({"a": new}))
    return {feature.name: X[:, at].tolist() for at, feature in enumerate(layout.features)}


@pytest.mark.parametrize("form", ["{}|{}", "{}; {}", "{}, {}", '["{}", "{}"]'])
def test_each_common_item_of_a_list_is_a_flag(form):
    cells = [form.format(*pair) for pair in (("red", "c++"), ("c++", "dark red"), ("red", "dark red"))]
    found = read([*cells, "red"] * 5, [form.format("dark red", "new"), "c++"])
    assert found["a (items)"] == [2, 1]
    assert [found[f"a (has {item})"] for item in ("red", "dark red", "c++")] == [[0, 0], [1, 0], [0, 1]]


def test_amounts_are_converted_to_the_commonest_unit():
    cells = [f"{n} kg" for n in range(20)] + [f"{n}00g" for n in range(1, 9)]
    assert read(cells, ["2.5 KG", "500 g", "1 lbs", "heavy"])["a (in kg)"] == pytest.approx(
        [2.5, 0.5, 0.45359237, np.nan], nan_ok=True
    )


def test_decimal_and_thousands_marks():
    cells = pl.Series(["1,5 m", "1,500 m", "1.234,5 m", "1,234.5m", "0,125 m", "-.5 km", "£2,000"])
    assert amounts_in(cells, "m").to_list() == [1.5, 1500, 1234.5, 1234.5, 0.125, -500, 2000]


@pytest.mark.parametrize(
    "cells",
    [
        [f"P-{n:04}" for n in range(100)],
        [f"level_{n}" for n in range(100)],
        [f"({n}, {n + 1}]" for n in range(20)] * 5,
        [f"{n}0-{n}9" for n in range(12)] * 5,
        [f"{chr(97 + n % 26)}{chr(97 + n // 26)} county" for n in range(60)] * 5,
    ],
)
def test_codes_ranges_and_closed_sets_stay_plain_categories(cells):
    frame = pl.DataFrame({"a": cells})
    assert ModelInputs.of(plain_layout(frame), frame) == ModelInputs(plain_layout(frame), ())


def test_the_days_between_dates_do_not_bring_back_a_hidden_time():
    start, waits = datetime(2020, 1, 1), np.random.default_rng(0).integers(9, size=60).tolist()
    frame = pl.DataFrame(
        {
            "opened": [start + timedelta(wait) for wait in waits],
            "ordered": [start + timedelta(10 * day) for day in range(60)],
            "shipped": [start + timedelta(10 * day + wait) for day, wait in enumerate(waits)],
        }
    )
    plain = plain_layout(frame)
    assert len(ModelInputs.of(plain, frame).layout.features) == len(plain.features) + 3
    timeless = plain.only([at for at, source in enumerate(plain.sources) if source != ("ordered", "days")])
    layout = ModelInputs.of(timeless, frame, "ordered").layout
    assert [f.name for f in layout.features[len(timeless.features) :]] == ["shipped (days since ordered)"]
    assert layout.matrix(frame)[:, -1].tolist() == waits
    assert len(layout.features) - 1 in {*layout.positions["ordered"]} & {*layout.positions["shipped"]}
