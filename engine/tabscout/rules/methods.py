"""The ways to get a rule list from binned rows, and what each charges for a condition."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from tabscout.rules.covering import CoveringProblem, RuleListSearch
from tabscout.rules.synthetic_rows import smooth
from tabscout.rules.tree import tree_rules
from tabscout.stats.entropy import entropy

# A larger table speaks for itself, and smoothing it would only cost time.
SMOOTHED_ROWS = 3000
PILOT_ROWS = 6000


def covering(problem: CoveringProblem) -> RuleListSearch:
    """Sequential covering, then passes over the whole list. The noisier the table, the dearer a condition."""
    if not problem.passes:
        return _quick(problem)
    error, spread = _noise(problem)
    # A rule contends with only a part of the errors, which is smaller the more classes share them.
    pairs = _class_pairs(problem)
    if len(problem.y) > SMOOTHED_ROWS:
        return _searched(problem, 0.3 + 0.13 * spread / pairs, error)
    # Where the pilot is hardly ever wrong, the real rows say more than any model of them.
    real_share = 0.25 + 0.6 * math.exp(-error / 0.06)
    codes, reward = smooth(problem, error)
    smoothed = replace(
        problem,
        codes=np.vstack([problem.codes, codes]),
        reward=np.hstack([problem.reward * real_share, reward * (1 - real_share)]),
    )
    return _searched(smoothed, (0.19 + 0.32 * real_share) / pairs**0.15 + 0.018 * spread / pairs, error)


def _searched(problem: CoveringProblem, price: float, error: float) -> RuleListSearch:
    """Where a few rules nearly explain the table, a second start often finds that still fewer do."""
    found = RuleListSearch(problem, price).learn()
    if error > 0.1 or not 2 < len(found.rules) <= 10:
        return found
    return max(found, RuleListSearch(problem, price).learn(spare_commonest=True), key=RuleListSearch.worth)


def _quick(problem: CoveringProblem) -> RuleListSearch:
    return RuleListSearch(problem, price=_usual_price(problem)).learn()


def _usual_price(problem: CoveringProblem) -> float:
    return 0.3 + math.sqrt(len(problem.y)) / 35 / _class_pairs(problem)


def _class_pairs(problem: CoveringProblem) -> float:
    """Half the effective number of classes, and at least 1."""
    return max(1.0, 2 ** float(entropy(problem.reward.sum(axis=1))) / 2)


def _noise(problem: CoveringProblem) -> tuple[float, float]:
    """A quick list's error rate on held-out rows, and by how many rows chance moves its count of errors."""
    pilot = problem.take(np.arange(min(len(problem.y), PILOT_ROWS)))
    held = np.arange(len(pilot.y)) % 3 == 0
    blind = replace(pilot, reward=pilot.reward * ~held, passes=0, simplicity=1.0, max_rules=None)
    wrong = (_quick(blind).given() != pilot.y)[held]
    weights = pilot.weights[held]
    return wrong @ weights / weights.sum(), math.sqrt(wrong @ weights**2 * len(problem.y) / len(weights))


def tree(problem: CoveringProblem) -> RuleListSearch:
    """The paths of a pruned decision tree, each simplified, less those that do not earn their place."""
    rules = RuleListSearch(problem, price=_usual_price(problem) / 2)
    rules.adopt(tree_rules(problem, rules.grower, rules.price))
    return rules


def single(problem: CoveringProblem) -> RuleListSearch:
    """The best list that looks at one column only: the baseline that any other should beat."""
    lists = (
        _quick(replace(problem, binnings=[binning], codes=problem.codes[:, [column]]))
        for column, binning in enumerate(problem.binnings)
    )
    return max(lists, key=RuleListSearch.worth)


METHODS: dict[str, Callable[[CoveringProblem], RuleListSearch]] = {
    "covering": covering,
    "tree": tree,
    "single": single,
}
