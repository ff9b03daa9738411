"""The order in which configurations are tried."""

from tabscout.models.portfolio import PastDataset, Portfolio

NAMES = ["linear", "linear/twin", "trees", "kernel", "new"]
LINEAR = {"linear": 0.10, "linear/twin": 0.101, "trees": 0.2, "kernel": 0.15}
JAGGED = {"linear": 0.3, "linear/twin": 0.3, "trees": 0.1, "kernel": 0.2}
SMOOTH = {"linear": 0.3, "linear/twin": 0.3, "trees": 0.29, "kernel": 0.1}


def portfolio(*groups, seconds=None):
    past = [
        PastDataset(1000, weight, errors, seconds or {}) for errors, n, weight in groups for _ in range(n)
    ]
    return Portfolio(past, NAMES, 1000)


def test_a_complement_comes_before_a_twin_and_an_unknown_model_before_all():
    order = portfolio((LINEAR, 20, 1), (JAGGED, 8, 1)).order({}, [], NAMES, by_cost=False)
    assert order[:3] == ["new", "linear", "trees"]


def test_datasets_with_the_same_pattern_of_errors_decide():
    known = portfolio((JAGGED, 60, 1), (SMOOTH, 60, 1), (LINEAR | {"linear/twin": 0.07}, 60, 1))

    def following(errors):
        return known.order(errors, list(errors), ["linear/twin", "kernel"], by_cost=False)[0]

    assert following({"linear": 0.2, "trees": 0.19}) == "kernel"
    assert following({"linear": 0.2, "trees": 0.4}) == "linear/twin"


def test_heavier_datasets_and_cheaper_configurations_count_more():
    def first(known, by_cost=False):
        return known.order({}, [], ["trees", "kernel"], by_cost)[0]

    assert first(portfolio((JAGGED, 3, 1), (SMOOTH, 2, 1))) == "trees"
    assert first(portfolio((JAGGED, 3, 1), (SMOOTH, 2, 3))) == "kernel"
    slow_trees = portfolio((JAGGED, 3, 1), (SMOOTH, 2, 1), seconds={"trees": 10, "kernel": 0.1})
    assert (first(slow_trees), first(slow_trees, by_cost=True)) == ("trees", "kernel")
