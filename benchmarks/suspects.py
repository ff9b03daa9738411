"""Inject leaks that no check can tell from a good feature, and count those that a score asks about.

    python benchmarks/suspects.py CORPUS [--every N] [--seed N]

CORPUS is as for leaks.py. Each table gets one leak. Tables where the quick model scores over 85% without it
are counted apart, since a leak can add little there. The untouched tables are checked for questions too.
"""

import argparse
import time
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl
from leaks import MAX_ROWS, labels, mistaken, print_rates, with_missing

from tabscout.core.progress import silent
from tabscout.tasks.quick_model import QUICK_FOLDS, quick_predictions
from tabscout.tasks.scoring import Scoring
from tabscout.workflows.data.caveats import caveats
from tabscout.workflows.data.dataset import Dataset
from tabscout.workflows.data.task_builder import make_task

EASY = 0.85


def paid_and_billed(y, random):
    billed = random.lognormal(6, 1, len(y)).round(2)
    return [billed, (billed * (1 - y / y.max() * random.uniform(0.8, 0.9, len(y)) / 4)).round(2)]


def due_and_closed(y, random):
    due = np.datetime64("2021-01-01") + random.integers(0, 900, len(y))
    return [due.astype(str), (due + 10 * y + random.integers(-9, 1, len(y))).astype(str)]


LEAKS = {
    "class with 4 to 10% wrong": lambda y, random: [labels(mistaken(y, random.uniform(0.04, 0.1), random))],
    "skewed measurement of the class": lambda y, random: [
        np.exp(2 * (y + random.normal(0, 0.33, len(y))) / y.max())
    ],
    "paid against billed": paid_and_billed,
    "closed against due": due_and_closed,
    "filled in for part of one class": lambda y, random: [
        with_missing(random.random(len(y)), (y != np.bincount(y).argmax()) | (random.random(len(y)) < 0.4))
    ],
}


def examine(source, target):
    """The task, the columns that are asked about, warned of or left out, and the seconds that asking took."""
    dataset = Dataset(source, target=target, saved=False)
    task = make_task(dataset, Scoring())
    began = time.process_time()
    suspects, warnings = caveats(task, dataset.roles(), silent)
    named = {name for suspect in suspects for name in suspect.columns}
    named |= {warning.split()[0] for warning in warnings} | {out.column for out in task.about.left_out}
    return task, suspects, named, time.process_time() - began


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--every", type=int, default=1, help="use every Nth table")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    manifest = pl.read_csv(arguments.corpus / "manifest.csv").rows(named=True)[:: arguments.every]
    random = np.random.default_rng(arguments.seed)
    tried, missed = {False: Counter(), True: Counter()}, {False: {}, True: {}}
    asked, seconds = {}, []
    for turn, entry in enumerate(manifest, arguments.seed):
        table, target = pl.read_csv(arguments.corpus / entry["file"], infer_schema=False), entry["target"]
        table = table[np.sort(random.permutation(len(table))[:MAX_ROWS])]
        task, suspects, _, spent = examine(table, target)
        seconds.append(spent)
        if suspects:
            asked[entry["name"]] = suspects
        is_easy = (
            quick_predictions(task.row_splits(slice(None), QUICK_FOLDS, 0)).score("balanced_accuracy") > EASY
        )

        kind = list(LEAKS)[turn % len(LEAKS)]
        columns = LEAKS[kind](np.unique(table[target].to_numpy(), return_inverse=True)[1], random)
        added = {f"extra_{at}": pl.Series(values).cast(pl.String) for at, values in enumerate(columns)}
        tried[is_easy][kind] += 1
        if added.keys().isdisjoint(examine(table.with_columns(**added), target)[2]):
            missed[is_easy].setdefault(kind, []).append(f"{entry['name']} ({len(table)} rows)")

    print_rates("Injected", "Named", LEAKS, tried[False], missed[False])
    print_rates("Injected into easy tables", "Named", LEAKS, tried[True], missed[True])
    print(f"CPU seconds of the check: median {np.median(seconds):.2f}, most {max(seconds):.2f}")
    print(
        f"Untouched tables with a question: {len(asked)} of {len(manifest)}\n\n| Table | Columns |\n|---|---|"
    )
    for name, suspects in asked.items():
        listed = (
            f"{', '.join(s.columns)} ({s.score_with:.0%}, {s.score_without:.0%} without)" for s in suspects
        )
        print(f"| {name} | {'; '.join(listed)} |")


if __name__ == "__main__":
    main()
