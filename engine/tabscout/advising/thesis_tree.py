"""The thesis's meta-learner: one decision tree from the twelve meta-features to the best model."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from tabscout.advising.meta_learner import Arrays, MeritForecast, MetaLearner, traits
from tabscout.advising.meta_table import MetaTable, filled, known_mean
from tabscout.advising.tree_arrays import descend, flatten, leaves
from tabscout.stats.arrays import Floats

MAX_LEAVES = 16


class ThesisTree(MetaLearner):
    """A decision tree from the thesis's meta-features to the best model."""

    name = "tree"
    description = "The thesis's decision tree, from the twelve meta-features to the winner"

    def train(self, table: MetaTable) -> Arrays:
        fills = filled(known_mean(_inputs(table), axis=0), 0)
        X = filled(_inputs(table), fills)
        tree = DecisionTreeClassifier(
            criterion="entropy", min_samples_leaf=2, max_leaf_nodes=MAX_LEAVES, random_state=0
        )
        learned = flatten([tree.fit(X, table.winners, table.weights)])
        inside = leaves(learned, X)[0] == np.arange(len(learned["feature"]))[:, None]
        won = table.winners[:, None] == np.arange(len(table.models))
        weights = (inside * table.weights)[:, :, None]
        return learned | {
            "fills": fills,
            "names": np.array([*traits(table), ""]),
            "models": np.array(table.models),
            "wins": inside.astype(int) @ won,
            # Models with equal wins in a leaf are ranked by their regret in it.
            "merit": (weights * won).sum(axis=1)
            - filled(known_mean(table.regrets[None], 1, weights)[:, 0], 1) / 2,
            "score": known_mean(table.steady_scores[None], 1, weights)[:, 0],
        }

    def forecast(self, learned: Arrays, asked: MetaTable) -> MeritForecast:
        leaf = leaves(learned, filled(_inputs(asked), learned["fills"]))[0]
        return MeritForecast(learned["merit"][leaf], learned["score"][leaf])

    def reasons(self, learned: Arrays, asked: MetaTable) -> list[list[str]]:
        path = [int(nodes[0, 0]) for nodes in descend(learned, filled(_inputs(asked), learned["fills"]))]
        tests = [_test(learned, node, child) for node, child in pairwise(path)]
        route = f"The path through the tree: {', then '.join(tests) or 'it is a single leaf'}."
        wins = learned["wins"][path[-1]]
        return [
            [route, f"It won on {won} of the {wins.sum()} known datasets that end there."] for won in wins
        ]


def tree_lines(learned: Arrays) -> list[str]:
    """The tree as indented text. A leaf names its model, and says on how many of its datasets that won."""

    def verdict(leaf: int) -> str:
        best, wins = learned["merit"][leaf].argmax(), learned["wins"][leaf]
        return f"{learned['models'][best]} ({wins[best]} of {wins.sum()})"

    def branches(node: int, depth: int) -> Iterator[str]:
        for child in learned["children"][:, node]:
            is_leaf = learned["children"][0, child] == child
            yield "|  " * depth + _test(learned, node, child) + (f": {verdict(child)}" if is_leaf else "")
            if not is_leaf:
                yield from branches(child, depth + 1)

    return list(branches(0, 0)) if len(learned["feature"]) > 1 else [verdict(0)]


def _inputs(table: MetaTable) -> Floats:
    """The constant column lets a tree be grown with every meta-feature switched off."""
    return np.column_stack([table.columns(traits(table)), np.zeros(len(table))])


def _test(learned: Arrays, node: int, child: int) -> str:
    sign = "<=" if learned["children"][0, node] == child else ">"
    return f"{learned['names'][learned['feature'][node]]} {sign} {learned['threshold'][node]:.6g}"
