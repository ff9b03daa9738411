"""How often 80% intervals hold the true value of unseen rows, and the R² that a shuffled target gets.

    python benchmarks/intervals.py CORPUS [--datasets 12] [--skip 0] [--model NAME | --budget SECONDS]

Each table, cut to `--rows`, is split 70/30 at random. `width` is the intervals' mean width over that of the
target's own middle 80%. `narrow` and `wide` are the coverage of the half of the rows with the narrower
intervals, and of the other half. `shuffled` is the R² on the new rows after shuffling the target, and
`claimed` is the R² that training then reported.
"""

import io
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
from harness import print_table
from models_shared import dataset_of, drawn, parser_for, scratch_home

import tabscout

HEADER = ["table", "rows", "R²", "held, %", "narrow, %", "wide, %", "width", "shuffled", "claimed"]


def applied(args, entry, table, folder, cluster):
    """The training on the first rows, and the prediction for the rest."""
    old, new, cut = folder / "old.csv", folder / "new.csv", round(0.7 * len(table))
    table[:cut].write_csv(old)
    table[cut:].write_csv(new)
    options = {"model": args.model, "budget": args.budget, "jobs": args.jobs, "cluster": cluster}
    training = tabscout.train(dataset_of(entry, old), task="regression", validation="random", **options)
    output = io.BytesIO()
    prediction = tabscout.predict(training.fitted_model, new, output, intervals=True, force=True)
    return training, prediction, pl.read_csv(output.getvalue(), infer_schema=False)


def measure(args, entry, folder, cluster):
    table, target = pl.read_csv(args.corpus / entry["file"], infer_schema=False), entry["target"]
    table = table[np.random.default_rng(0).permutation(len(table))[: args.rows]]
    _, prediction, written = applied(args, entry, table, folder, cluster)
    columns = written.select(target, "prediction_low", "prediction_high").cast(pl.Float64, strict=False)
    true, low, high = columns.drop_nulls().to_numpy().T
    held = 100 * ((low <= true) & (true <= high))
    narrow, wide = np.array_split(held[np.argsort(high - low, kind="stable")], 2)
    width = (high - low).mean() / np.ptp(np.quantile(true, [0.1, 0.9]))
    shuffled = table.with_columns(table[target].shuffle(0))
    training, chance, _ = applied(args, entry, shuffled, folder, cluster)
    figures = prediction.score, held.mean(), narrow.mean(), wide.mean(), width, chance.score, training.score
    return entry["name"], len(table), *map(float, figures)


def main():
    parser = parser_for(__doc__, 12)
    parser.add_argument("--rows", type=int, default=3000)
    parser.add_argument("--model", help="by default, the best that a search finds")
    parser.add_argument("--budget", type=float)
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    entries = drawn(args, pl.col("task") == "regression")
    with scratch_home() as folder, ThreadPoolExecutor(1) as thread:
        rows = [measure(args, entry, folder, thread if args.model else None) for entry in entries]
    means = np.mean([row[2:] for row in rows], axis=0).tolist()
    print_table(HEADER, [*rows, ("mean", "", *means)])


if __name__ == "__main__":
    main()
