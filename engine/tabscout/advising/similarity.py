"""How alike datasets are: in size and shape, and in which landmarkers do well on them."""

import numpy as np
from scipy.spatial.distance import cdist

from tabscout.advising.meta_learner import Arrays, traits
from tabscout.advising.meta_table import MetaTable, filled, known_mean, row_max, squashed
from tabscout.stats.arrays import Floats


def map_datasets(table: MetaTable) -> Arrays:
    """Each known dataset's place in a space where every meta-feature has the same spread."""
    coordinates = _coordinates(table)
    centre = filled(known_mean(coordinates, axis=0), 0)
    spread = np.sqrt(filled(known_mean((coordinates - centre) ** 2, axis=0), 0))
    spread[spread < 1e-9] = np.inf
    return {"centre": centre, "spread": spread, "places": (coordinates - centre) / spread}


def distances(known: Arrays, asked: MetaTable) -> Floats:
    """The mean difference, in standard deviations, from each asked dataset (down) to each known one.

    A meta-feature that only the known dataset lacks counts as a typical value, so that an entry with few
    of them is not near to everything.
    """
    places = (_coordinates(asked) - known["centre"]) / known["spread"]
    used = np.isfinite(places).any(axis=0)
    apart = cdist(filled(places, 0)[:, used], filled(known["places"], 0)[:, used], "cityblock")
    return np.asarray(apart / max(1, used.sum()))


def is_unusual(known: Arrays, table: MetaTable, nearest: float) -> bool:
    """Whether a dataset lies further from the base than nearly all its members do from other families."""
    others = np.where(table.families[:, None] == table.families, np.inf, distances(known, table)).min(axis=1)
    return bool(np.isinf(others).any() or nearest > np.quantile(others, 0.98))


def _coordinates(table: MetaTable) -> Floats:
    scores = table.landmark_scores
    return np.hstack(
        [squashed(table.columns(traits(table))), np.sqrt(row_max(scores) - scores), row_max(scores)]
    )
