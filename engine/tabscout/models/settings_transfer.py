"""Which settings to try next: those that helped on datasets where the models fared as they do here."""

import csv
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import numpy as np

TABLE = Path(__file__).with_name("transfer.csv")
NEIGHBOURS = 12
# Keeps ratios finite where a Brier score is near zero.
FLOOR = 0.01
# A model within this ratio of the best is still of use, as a member of a combination.
NEAR = 0.05


def transfer_order(
    briers: Mapping[str, float],
    tried: Collection[str],
    untried: Sequence[str],
    without_family: str | None = None,
) -> list[str]:
    """`untried` models, each placed by what it added, on the nearest datasets, to all before it.

    `briers` describes this dataset. A model that the table does not know comes first.
    """
    with TABLE.open(newline="") as file:
        lines = [line for line in csv.DictReader(file) if line["family"] != without_family]
    losses = {
        name: np.log([float(line[name] or 1) + FLOOR for line in lines])
        for name in lines[0].keys() - {"dataset", "family"}
    }
    weights = np.ones(len(lines))
    if shared := sorted(briers.keys() & losses.keys()):
        apart = np.array([losses[name] - np.log(briers[name] + FLOOR) for name in shared])
        # The pattern among the models matters more than how hard the dataset is.
        distances = apart.std(axis=0) + 0.1 * abs(apart.mean(axis=0))
        weights = np.exp(-distances.argsort(kind="stable").argsort() / NEIGHBOURS)
    best = np.min([np.zeros(len(lines)), *(losses[name] for name in tried if name in losses)], axis=0)
    order, waiting = [name for name in untried if name not in losses], [n for n in untried if n in losses]
    while waiting:
        gains = [weights @ np.sqrt((best + NEAR - losses[name]).clip(0)) for name in waiting]
        order.append(waiting.pop(int(np.argmax(gains))))
        best = np.minimum(best, losses[order[-1]])
    return order
