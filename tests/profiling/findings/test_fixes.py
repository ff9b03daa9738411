"""A finding's fix removes it, and duplicates are the same to the finding, the folds and the fix."""

import numpy as np
import polars as pl
import pytest

import tabscout
from faulty_tables import (
    REMARKABLE,
    counter,
    found,
    is_yes,
    loans,
    relabelled,
    uniform_by_class,
    with_first,
    with_missing,
    written,
)
from tabscout.profiling.findings.registry import GUARDS, REMARKS
from tabscout.tasks.scoring import Scoring
from tabscout.workflows.data.choice_edits import fixed
from tabscout.workflows.data.dataset import Dataset
from tabscout.workflows.data.task_builder import make_task


def with_copies(copies=130):
    table = loans(amount=lambda f, r: r.lognormal(5, 1, len(f)).round(2))
    return pl.concat([table, table.head(copies)]).with_row_index("id")


FAULTY = {
    **REMARKABLE,
    "identifier": loans(x=counter),
    "repeated_identifier": loans(patient=lambda f, r: r.integers(0, 60, len(f))),
    "target_in_text": loans(
        x=lambda f, r: [f"the answer in case {n} was {y}" for n, y in enumerate(f["default"])]
    ),
    "class_copy": loans(x=relabelled),
    "missing_by_class": loans(x=lambda f, r: with_missing(r.random(len(f)), ~is_yes(f))),
    "strong_predictor": loans(x=lambda f, r: is_yes(f) + r.normal(0, 0.25, len(f))),
    "key_or_feature": loans(x=uniform_by_class),
    "missing_as_number": loans(x=lambda f, r: with_first(r.integers(1, 9, len(f)), *[97, 98, 99] * 9)),
    "spellings": loans(x=lambda f, r: r.choice(["New York", "new-york", "Boston", "BOSTON"], len(f))),
    "duplicate_rows": with_copies(),
}


def test_every_check_has_a_faulty_table():
    assert {check.name for check in (*GUARDS, *REMARKS)} <= FAULTY.keys()


@pytest.mark.parametrize("check", FAULTY)
def test_every_offered_fix_removes_its_finding(check, tmp_path):
    source = FAULTY[check]
    dataset = source if isinstance(source, Dataset) else Dataset(written(source, tmp_path))
    finding = found(dataset)[check]
    if finding.step:
        tabscout.prepare(dataset, tmp_path / "out.csv", [finding.step])
        assert check not in found(tmp_path / "out.csv")
    elif finding.fix:
        dataset.choose(**fixed(dataset.choices, [finding.fix]).changes())
        if finding.left_out:  # This fix overrules the check, whose finding then says so.
            assert not found(dataset)[check].left_out
            assert finding.columns[0] in [column.name for column in dataset.features()]
        else:
            assert check not in found(dataset)


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_the_finding_the_folds_and_the_fix_count_the_same_duplicates(tmp_path, ending):
    path, out = written(with_copies(), tmp_path), tmp_path / f"out.{ending}"
    assert found(path)["duplicate_rows"].message.startswith(
        "130 of the rows repeat an earlier one but for id"
    )
    assert len(np.unique(make_task(Dataset(path), Scoring()).data.groups)) == 400
    result = tabscout.prepare(path, out, ["duplicates drop"])
    assert (result.rows_dropped, result.steps[0].rows_dropped) == (130, 130)
    assert tabscout.prepare(path, tmp_path / "again.csv", recipe=tmp_path / "out.recipe").rows_dropped == 130
    assert tabscout.prepare(path, tmp_path / "exact.csv", ["duplicates exact"]).rows_dropped == 0


def test_duplicates_are_equal_in_value_however_they_are_spelled(tmp_path):
    table = loans().cast(pl.String)
    respelled = table.head(9).with_columns(pl.col("age") + ".0", purpose=" " + pl.col("purpose"))
    path = written(pl.concat([table, respelled]), tmp_path)
    assert found(path)["duplicate_rows"].message.startswith("9 of the rows")
    assert tabscout.prepare(path, tmp_path / "out.csv", ["duplicates drop"]).rows_dropped == 9


def test_rows_that_are_equal_by_chance_are_told_apart_by_their_identifier(tmp_path):
    table = loans().drop("income").with_row_index("id")
    assert found(table).keys() == {"identifier"}
    assert tabscout.prepare(table, tmp_path / "out.csv", ["duplicates drop"]).rows_dropped == 0
    twice = pl.concat([table, table.head(5)])
    assert found(twice)["duplicate_rows"].message.startswith("5 of the rows")
    assert tabscout.prepare(twice, tmp_path / "twice.csv", ["duplicates drop"]).rows_dropped == 5
