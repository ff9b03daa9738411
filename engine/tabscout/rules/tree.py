"""Rules from a decision tree, as C4.5 makes them: one for each leaf, then rid of needless conditions."""

from collections.abc import Iterator

import numpy as np
from scipy.special import betaincinv
from sklearn.tree import DecisionTreeClassifier

from tabscout.rules.covering import CoveringProblem
from tabscout.rules.growing import RuleGrower, Terms, passing

CONFIDENCE = 0.75
MAX_LEAVES = 300


def tree_rules(problem: CoveringProblem, grower: RuleGrower, price: float) -> list[tuple[Terms, int]]:
    """Each leaf's conditions and class, the most reliable first."""
    rows, weights = np.arange(len(problem.y)), problem.weights

    def error_bound(terms: Terms, label: int) -> float:
        """The pessimistic error rate: the upper end of its confidence interval."""
        covered = passing(terms, rows)
        right = problem.reward[label, covered].sum()
        return float(betaincinv(weights[covered].sum() - right + 1, right + 1e-6, CONFIDENCE))

    rules = []
    for terms, label in _leaves(problem, grower, price):
        while len(terms) > 1:
            shorter = [terms[:index] + terms[index + 1 :] for index in range(len(terms))]
            bounds = [error_bound(option, label) for option in shorter]
            if min(bounds) > error_bound(terms, label) and len(terms) <= problem.max_conditions:
                break
            terms = shorter[int(np.argmin(bounds))]
        rules.append((terms, label))
    return sorted(rules, key=lambda rule: error_bound(*rule))


def _leaves(problem: CoveringProblem, grower: RuleGrower, price: float) -> Iterator[tuple[Terms, int]]:
    # Each input of the tree is a function of one column's bin: its rank, or whether it is a given value.
    inputs = []
    for column, binning in enumerate(problem.binnings):
        bins = np.arange(binning.size, dtype=np.float32)
        if binning.nominal:
            inputs += [
                (column, (bins == value).astype(np.float32)) for value in np.unique(problem.codes[:, column])
            ]
        else:
            inputs.append((column, np.append(bins[:-1], np.float32("nan"))))
    X = np.column_stack([by_bin[problem.codes[:, column]] for column, by_bin in inputs])
    model = DecisionTreeClassifier(
        criterion="entropy",
        min_samples_leaf=2,
        max_leaf_nodes=MAX_LEAVES,
        ccp_alpha=4 * price / len(X),
        random_state=problem.seed,
    )
    tree = model.fit(X, problem.y, sample_weight=problem.weights).tree_
    paths: list[tuple[int, Terms]] = [(0, ())]
    while paths:
        node, terms = paths.pop()
        if tree.children_left[node] >= 0:
            column, by_bin = inputs[tree.feature[node]]
            left = by_bin <= tree.threshold[node]
            left[np.isnan(by_bin)] = tree.missing_go_to_left[node]
            paths.append((tree.children_left[node], (*terms, grower.term(column, left))))
            paths.append((tree.children_right[node], (*terms, grower.term(column, ~left))))
        elif terms:
            yield terms, int(model.classes_[tree.value[node].argmax()])
