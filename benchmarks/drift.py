"""How often `predict` stops: on random splits, on subsets, and with a main or an idle input broken.

    python benchmarks/drift.py CORPUS [--seed 1] [--half 0|1] [--model logistic] [--cache FILE] [--list]
    python benchmarks/drift.py CORPUS --time

Each table, cut to 3,000 rows, is split 70/30. Its main input is the one whose shuffling costs the model most
log loss or squared error on the new rows, which `predict` does not know. A way of breaking applies if there
is a main input of its kind: the costliest number or category, with at least half the cost of the costliest
column.
"""

import argparse
import io
import json
import warnings
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from harness import print_table, quickest
from models_shared import dataset_of, scratch_home

import tabscout
from tabscout.preparing.feature_layout import codes

MAX_ROWS, MAX_SHUFFLED = 3000, 40
TIMED = ("adult", "letter", "bank-marketing")


def as_numbers(column):
    return column.cast(pl.Float64, strict=False)


def partly(column, value, share):
    rows = np.random.default_rng(0).permutation(len(column))[: round(share * len(column))]
    return column.clone().scatter(np.sort(rows), value)


ANY_KIND = {"emptied": lambda column: column.clear(len(column))}
NUMBERS = {
    "unit: times 1,000": lambda column: as_numbers(column) * 1000,
    "unit: divided by 100": lambda column: as_numbers(column) / 100,
    "unit: times 12": lambda column: as_numbers(column) * 12,
    "unit: times 2.2": lambda column: as_numbers(column) * 2.2,
    "sentinel: -999 in all rows": lambda column: partly(column, "-999", 1),
    "sentinel: 9999 in 40%": lambda column: partly(column, "9999", 0.4),
}
LABELS = {
    "unseen levels: all": lambda column: "new " + column,
    "unseen levels: 70%": lambda column: partly(column, "new", 0.7),
}


def stops(model, table):
    """The table goes through CSV, as a user's would."""
    table.write_csv(path := Path("new.csv"))
    try:
        tabscout.predict(model, tabscout.Dataset(path, saved=False), io.BytesIO(), jobs=1)
    except tabscout.DriftError as error:
        return error.drift[0].message
    except tabscout.TabscoutError as error:
        return f"Refused: {error}"
    return ""


def shuffling_costs(model, table):
    """Of very many columns, only those that correlate most with the predictions, and one that does least."""
    table.write_csv("new.csv")
    [batch, *_] = model.answered(tabscout.Dataset("new.csv", saved=False), force=True)
    X, true = batch.answers.X, batch.values[model.target]
    y = (codes(true, model.classes).fill_null(0) if model.classes else true).to_numpy()
    outputs = model.outputs(X).matrix

    def loss(X):
        if not model.classes:
            return np.nanmean((model.outputs(X).values - y) ** 2)
        return -np.log(model.outputs(X).natural[np.arange(len(y)), y] + 1e-3).mean()

    def correlation(name):
        column = np.nan_to_num(X[:, model.positions[name][0]])
        return np.nan_to_num(np.abs(np.corrcoef(column, outputs.T)[0, 1:])).max()

    def cost(name):
        shuffled, columns = X.copy(), model.positions[name]
        shuffled[:, columns] = np.random.default_rng(0).permutation(X[:, columns])
        return loss(shuffled) - whole

    whole, names = loss(X), sorted(model.positions, key=correlation, reverse=True)
    return {name: cost(name) for name in (*names[:MAX_SHUFFLED], names[-1])}


def trials(model, new):
    costs = shuffling_costs(model, new)
    ranked = sorted(costs, key=costs.get, reverse=True)
    main = [name for name in ranked if costs[name] >= costs[ranked[0]] / 2] or ranked[:1]
    kinds = {name: parsing.kind for name, parsing in model.schema.parsings.items()}
    number = next((name for name in main if kinds[name] == "numeric"), None)
    label = next((name for name in main if kinds[name] in ("categorical", "ordinal", "boolean")), None)
    yield "no fault: random split", new
    yield "no fault: 12 rows", new.head(12)
    if model.classes:
        yield "no fault: one class", new.filter(new[model.target] == new[model.target][0])
    else:
        true = as_numbers(new[model.target])
        yield "no fault: top fifth of the target", new.filter(true >= true.quantile(0.8))
    if number:
        values = as_numbers(new[number])
        yield "no fault: top tenth of the main input", new.filter(values >= values.quantile(0.9))
        yield "no fault: bottom tenth of the main input", new.filter(values <= values.quantile(0.1))
    if label:
        yield "no fault: one level of the main input", new.filter(new[label] == new[label].drop_nulls()[0])
    if abs(costs[ranked[-1]]) < costs[ranked[0]] / 50:
        yield "no fault: an idle input emptied", new.with_columns(new[ranked[-1]].clear(len(new)))
    for name, ways in ((main[0], ANY_KIND), (number, NUMBERS), (label, LABELS)):
        for way, broken in ways.items() if name else ():
            yield way, new.with_columns(broken(new[name]).alias(name))


def trained(args, entry, path, cluster):
    return tabscout.train(dataset_of(entry, path), model=args.model, cluster=cluster).fitted_model


def measure(args, entry, cluster):
    table = pl.read_csv(args.corpus / entry["file"], infer_schema=False)
    table = table[np.random.default_rng(args.seed).permutation(len(table))[:MAX_ROWS]]
    old, new = table[: round(0.7 * len(table))], table[round(0.7 * len(table)) :]
    old.write_csv("old.csv")
    try:
        model = trained(args, entry, "old.csv", cluster)
    except tabscout.TabscoutError:
        return {}
    return {way: stops(model, changed) for way, changed in trials(model, new)}


def report(results, listed):
    by_way = defaultdict(dict)
    for dataset, outcomes in results.items():
        for way, message in outcomes.items():
            by_way[way][dataset] = message
    stopped = {way: sum(map(bool, outcomes.values())) for way, outcomes in sorted(by_way.items())}
    rows = ((way, len(by_way[way]), n, 100 * n / len(by_way[way])) for way, n in stopped.items())
    print_table(["new table", "tables", "stopped", "%"], rows)
    for way, outcomes in sorted(by_way.items()) if listed else ():
        for dataset, message in outcomes.items():
            if bool(message) == way.startswith("no fault"):
                print(way, "|", dataset, "|", message)


def timings(args, entries, cluster):
    """The same model, with and without its summaries, on at least 300,000 rows."""
    for entry in (entry for entry in entries if entry["name"] in TIMED):
        table = pl.read_csv(args.corpus / entry["file"], infer_schema=False)
        table.write_csv("old.csv")
        pl.concat([table] * -(-300_000 // len(table))).write_csv("new.csv")
        model = trained(args, entry, "old.csv", cluster)
        bare = replace(model, schema=replace(model.schema, summaries={}))
        off, on = (quickest(partial(tabscout.predict, m, "new.csv", "out.csv")) for m in (bare, model))
        yield entry["name"], off, on, on / off


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=lambda path: Path(path).resolve())
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--half", type=int, choices=(0, 1), help="only every other table")
    parser.add_argument("--model", default="logistic")
    parser.add_argument("--cache", type=lambda path: Path(path).resolve(), help="a JSON file to resume from")
    parser.add_argument("--list", action="store_true", help="list the misses and false alarms")
    parser.add_argument("--time", action="store_true", help="time predict with and without the check")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    entries = pl.read_csv(args.corpus / "manifest.csv").to_dicts()
    results = json.loads(args.cache.read_text()) if args.cache and args.cache.exists() else {}
    with scratch_home() as folder, chdir(folder), ThreadPoolExecutor(1) as cluster:
        if args.time:
            print_table(["table", "without, s", "with, s", "ratio"], timings(args, entries, cluster))
            return
        for entry in entries if args.half is None else entries[args.half :: 2]:
            if entry["name"] not in results:
                results[entry["name"]] = measure(args, entry, cluster)
            if args.cache:
                args.cache.write_text(json.dumps(results))
    report(results, args.list)


if __name__ == "__main__":
    main()
