"""Measure the table from which `train` learns which settings suit which datasets.

    python benchmarks/transfer.py CORPUS engine/tabscout/models/transfer.csv [--datasets N]

CORPUS has a manifest.csv with `name`, `file`, `target`, `family`, `rows`, `columns`, `classes` and
`categorical`. Each line of the table is a dataset, with the Brier score of every model and variant on it.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from tabscout.models.catalogue import CATALOGUE
from tabscout.models.variants import VARIANTS
from tabscout.preparing.feature_layout import FeatureLayout
from tabscout.reading.parsing import Parsing
from tabscout.stats.sampling import stratified_order
from tabscout.tasks.cross_validation import cross_validate
from tabscout.tasks.duplicate_groups import join_copies
from tabscout.tasks.folds import stratified_splits
from tabscout.tasks.labeled_data import LabeledData
from tabscout.tasks.target import ClassTarget

MAX_ROWS = 900


def examples_of(corpus, entry):
    frame = pl.read_csv(corpus / entry["file"], infer_schema_length=None)
    classes, y = np.unique(frame.drop_in_place(entry["target"]).cast(str).to_numpy(), return_inverse=True)
    nominal = (entry["categorical"] or "").split("|")
    numeric = [name for name, dtype in frame.schema.items() if dtype.is_numeric() and name not in nominal]
    frame = frame.cast({name: float if name in numeric else str for name in frame.columns})
    layout = FeatureLayout.of(
        frame, {n: Parsing("numeric" if n in numeric else "categorical") for n in frame.columns}
    )
    data = LabeledData(layout.matrix(frame), y, layout.features, ClassTarget(tuple(classes), np.bincount(y)))
    return join_copies(data.take(stratified_order(y, 0)[:MAX_ROWS]))


def measure(model, splits):
    try:
        return cross_validate(partial(model.fit, metric="accuracy"), splits)
    except ValueError:  # Some models cannot take a class of one row.
        return None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("table", type=Path)
    parser.add_argument("--datasets", type=int, default=60)
    args = parser.parse_args()
    manifest = pl.read_csv(args.corpus / "manifest.csv")
    usable = manifest.filter(pl.col("rows") >= 100, pl.col("columns") <= 110, pl.col("classes") <= 12)
    entries = usable.unique("family", keep="first", maintain_order=True).to_dicts()
    lines = []
    for index in np.random.default_rng(0).permutation(len(entries))[: args.datasets]:
        entry = entries[index]
        splits = stratified_splits(examples_of(args.corpus, entry), 3, 0)
        fold_predictions = {name: measure(model, splits) for name, model in (CATALOGUE | VARIANTS).items()}
        scores = {
            name: predictions and round(predictions.brier(), 4)
            for name, predictions in fold_predictions.items()
        }
        lines.append({"dataset": entry["name"], "family": entry["family"], **scores})
        pl.DataFrame(lines, infer_schema_length=None).sort("dataset").write_csv(args.table)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
