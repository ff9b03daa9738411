from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

from tabscout.core.progress import silent
from tabscout.models.whole_file.inputs import BoosterInputs
from tabscout.tasks.scoring import Scoring
from tabscout.workflows.data.dataset import Dataset
from tabscout.workflows.data.task_builder import make_task
from tabscout.workflows.training.spooling import TableSpooler

ROWS = 6000
ROW, SUBJECT, SHOP = range(3)


def table(task="classification"):
    """A row's number tells its place in the file, its subject and its time."""
    random, row = np.random.default_rng(0), np.arange(ROWS)
    y = random.random(ROWS)
    return pl.DataFrame(
        {
            "row": row + 0.5,
            "subject": row % 300 + 0.5,
            "shop": [f"s{number}" for number in random.integers(600, size=ROWS)],
            "person": [f"p{number % 300}" for number in row],
            "day": [datetime(2020, 1, 1) + timedelta(hours=int(number) // 3) for number in row],
            "y": np.where(y < 0.1, "rare", "common") if task == "classification" else y,
        }
    )


def spooled(frame, tmp_path, rows=np.inf, **options):
    frame.write_csv(tmp_path / "table.csv")
    kinds = {"shop": "categorical"} if "shop" in frame.columns else {}
    dataset = Dataset(tmp_path / "table.csv", target="y", keep=frame.columns[:3], kinds=kinds)
    task = make_task(dataset, Scoring(sample=1000, **options))
    inner, held = task.set_aside()
    return TableSpooler(dataset, task, inner, silent).spool(min(rows, len(frame)), lambda: False), held


def column(spool, at):
    return spool[:]["X"][:, at]


def test_each_row_is_on_one_side_and_no_held_out_row_is_fitted_or_watched(tmp_path):
    result, held = spooled(table(), tmp_path, validation="random")
    numbers = [column(spool, ROW) for spool in (result.fitted, result.watched, result.held)]
    assert np.array_equal(np.sort(np.concatenate(numbers)), np.arange(ROWS) + 0.5)
    assert set(numbers[2]) == set(held.X[:, ROW]) and 0.08 < len(numbers[1]) / ROWS < 0.14


def test_rows_that_are_equal_by_chance_are_held_out_as_often_as_they_are_scored(tmp_path):
    random = np.random.default_rng(0)
    frame = pl.DataFrame({name: random.integers(2, size=ROWS) for name in ("a", "b", "c", "y")})
    result, held = spooled(frame, tmp_path, validation="random")
    assert len(result.held) == len(held) and len(result.fitted) + len(result.watched) == ROWS - len(held)


def test_the_copies_of_a_row_go_with_it(tmp_path):
    result, held = spooled(pl.concat([table()[:1500]] * 4), tmp_path, validation="random")
    fitted, watched = set(column(result.fitted, ROW)), set(column(result.watched, ROW))
    assert len(fitted) > 900 and not fitted & watched and not (fitted | watched) & set(held.X[:, ROW])


def test_whole_groups_are_held_out_and_watched(tmp_path):
    result, held = spooled(table(), tmp_path, group=["person"])
    fitted, watched = set(column(result.fitted, SUBJECT)), set(column(result.watched, SUBJECT))
    assert len(fitted) > 150 and not fitted & watched and not (fitted | watched) & set(held.X[:, SUBJECT])


def test_the_watched_rows_come_after_the_fitted_and_before_the_held_out_ones(tmp_path):
    result, held = spooled(table(), tmp_path, time="day")
    fitted, watched = column(result.fitted, ROW), column(result.watched, ROW)
    assert 3000 < len(fitted) == watched.min() - 0.5 and watched.max() < held.X[:, ROW].min()


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_no_fitted_row_lies_inside_a_held_out_block(task, tmp_path):
    result, held = spooled(table(task), tmp_path, validation="blocked")
    fitted = column(result.fitted, ROW)
    assert len(fitted) > 1200
    for block in np.unique(held.groups):
        own = held.X[held.groups == block, ROW]
        assert not ((fitted > own.min()) & (fitted < own.max())).any()


def test_the_rows_of_a_test_file_are_not_fitted(tmp_path):
    table()[::10].write_csv(tmp_path / "test.csv")
    result, held = spooled(table(), tmp_path, test=tmp_path / "test.csv")
    assert len(held) > 400 and not set(column(result.fitted, ROW)) & set(held.X[:, ROW])


def test_fewer_rows_are_drawn_from_the_whole_file(tmp_path):
    result, _ = spooled(table(), tmp_path, 3000, validation="random")
    assert sum(map(len, (result.fitted, result.watched, result.held))) == pytest.approx(3000, abs=120)
    assert column(result.fitted, ROW).mean() == pytest.approx(ROWS / 2, abs=120)


def test_a_target_encoding_holds_the_other_folds_of_a_level_and_not_the_row_itself(tmp_path):
    effects = np.random.default_rng(1).normal(size=600)
    frame = table("regression").with_columns(
        pl.col("y") + pl.Series(effects).gather(table()["shop"].str.slice(1).cast(int))
    )
    result, _ = spooled(frame, tmp_path, validation="random")
    assert len(result.watched_rows.features[SHOP].levels) == frame["shop"].n_unique()
    inputs, records = BoosterInputs([result.fitted], result.watched_rows), result.fitted[:]
    encoded = inputs.cells(records)[:, len(result.watched_rows.features)]
    for row in range(20):
        others = (records["X"][:, SHOP] == records["X"][row, SHOP]) & (
            records["fold"] != records["fold"][row]
        )
        # The levels differ so much that the overall mean, which is zero, counts as one row only.
        assert encoded[row] == pytest.approx(inputs.labels[others].sum() / (others.sum() + 1), abs=1e-4)
