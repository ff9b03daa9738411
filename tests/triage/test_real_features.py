"""Real features that look like keys."""

import numpy as np
import pytest

from tabscout.workflows.data.dataset import Dataset
from triage.tables import is_yes, loans
from triage.test_findings import found, used


def uniform_by_class(frame, random):
    """Eight digits, uniform and all different, and lower in one class."""
    ranks = (random.normal(size=len(frame)) - is_yes(frame)).argsort().argsort()
    return np.sort(10**7 + random.choice(9 * 10**7, len(frame), replace=False))[ranks]


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("x", uniform_by_class),
        ("x", lambda f, r: r.integers(0, 5_000_000, len(f))),
        ("x", lambda f, r: np.sort(r.integers(10**7, 10**8, len(f)))[f["age"].rank("ordinal") - 1]),
        ("mortgage", lambda f, r: r.integers(100_000, 999_999, len(f))),
        ("year", lambda f, r: 1600 + np.arange(len(f))),
        ("week_no", lambda f, r: 1 + np.arange(len(f))),
        ("store_id", lambda f, r: r.integers(1, 40, len(f))),
        ("SupplierKey", lambda f, r: [f"S{n:03}" for n in r.integers(1, 40, len(f))]),
    ],
)
def test_amounts_times_and_recurring_keys_are_used(name, make):
    dataset = Dataset(loans(**{name: make}))
    assert name in used(dataset)
    assert dataset.group_column() is None


def test_years_are_known_by_their_values_unless_named_as_a_key():
    table = loans(70, rok=lambda f, r: 1950 + np.arange(70), loan_id=lambda f, r: 1901 + np.arange(70))
    assert used(table) == ["income", "age", "purpose", "rok"]


def test_a_number_that_may_be_key_or_feature_is_reported_on_either_side():
    assert found(loans(x=uniform_by_class))["key_or_feature"].fix.action == "ignore"
    shuffled_counter = loans(x=lambda f, r: uniform_by_class(f, r).argsort().argsort())
    assert {"identifier", "key_or_feature"} <= found(shuffled_counter).keys()
    assert "key_or_feature" not in found(loans(x=lambda f, r: r.permutation(len(f))))
