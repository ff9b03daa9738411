"""Inject identifiers and leaks into a corpus's tables, and count those that are left out.

    python benchmarks/leaks.py CORPUS [--every N] [--trials N] [--seed N]

CORPUS has a manifest.csv with `name`, `file` and `target`. Each trial adds one identifier and one leak to a
table, under names that say nothing. It also adds a real feature that looks like a key, which must be kept.
Where the manifest's `task` is regression, the leaks are numeric, and close but honest predictors are added.
The untouched tables are checked for columns that are lost.
"""

import argparse
import uuid
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl

from tabscout.workflows.data.dataset import Dataset

MAX_ROWS = 5000


def mistaken(codes, share, random):
    wrong = random.permutation(len(codes))[: int(share * len(codes))]
    codes = codes.copy()
    codes[wrong] = (codes[wrong] + random.integers(1, codes.max() + 1, len(wrong))) % (codes.max() + 1)
    return codes


def labels(codes, prefix="k"):
    return [f"{prefix}{code}" for code in codes]


def with_missing(values, missing):
    return pl.Series(values).scatter(np.flatnonzero(missing), None)


IDENTIFIERS = {
    "row counter": lambda n, random: np.arange(n) + 1,
    "rising ticket number": lambda n, random: 50_000 + random.integers(1, 40, n).cumsum(),
    "shuffled counter": lambda n, random: 1000 + random.permutation(n),
    "random eight digits": lambda n, random: 10**7 + random.choice(9 * 10**7, n, replace=False),
    "prefixed code": lambda n, random: [f"C-{number:06}" for number in random.permutation(n)],
    "UUID": lambda n, random: [str(uuid.UUID(bytes=random.bytes(16))) for _ in range(n)],
    "code of three visits": lambda n, random: [f"P{number // 3:05}" for number in random.permutation(n)],
}
LEAKS = {
    "relabelled class": lambda y, random: labels(y),
    "class as a number": lambda y, random: y * 10,
    "class with 1% wrong": lambda y, random: labels(mistaken(y, 0.01, random)),
    "class with 3% wrong": lambda y, random: labels(mistaken(y, 0.03, random)),
    "class with 20% missing": lambda y, random: with_missing(labels(y), random.random(len(y)) < 0.2),
    "three labels for each class": lambda y, random: labels(y * 3 + random.integers(0, 3, len(y))),
    "class plus jitter": lambda y, random: y + random.normal(0, 0.05, len(y)),
    "number that the class was cut from": lambda y, random: y + random.random(len(y)),
    "present in one class only": lambda y, random: with_missing(
        random.random(len(y)), y != np.bincount(y).argmax()
    ),
    "missing in one class only": lambda y, random: with_missing(
        random.random(len(y)), y == np.bincount(y).argmax()
    ),
}


def parts(y, random, count):
    """Parts that add up to the values."""
    shares = random.dirichlet(np.ones(count), len(y)).T
    others = [(share * y + random.normal(0, y.std() / 4, len(y))).round(6) for share in shares[1:]]
    return [y - sum(others), *others]


def spoiled(values, share, random):
    return np.where(random.random(len(values)) < share, random.permutation(values), values)


def digits(y, count):
    """The decimals that leave a deviation of the values with so many digits."""
    return count - 1 - int(np.floor(np.log10(y.std())))


# Each gives a list of columns, the first of which must be left out.
NUMERIC_LEAKS = {
    "rescaled target": lambda y, random: [32 + 1.8 * y],
    "rescaled and rounded": lambda y, random: [(0.4536 * y).round(digits(y, 3))],
    "logged target": lambda y, random: [np.log1p(y - min(0, y.min())).round(6)],
    "coarsely rounded target": lambda y, random: [y.round(digits(y, 1))],
    "target with 1% wrong": lambda y, random: [spoiled(y, 0.01, random)],
    "target with 20% missing": lambda y, random: [with_missing(-y, random.random(len(y)) < 0.2)],
    "four bands of the target": lambda y, random: [
        labels(np.searchsorted(np.quantile(y, [0.3, 0.6, 0.8]), y))
    ],
    "two parts": lambda y, random: parts(y, random, 2),
    "four parts": lambda y, random: parts(y, random, 4),
    "total that holds the target": lambda y, random: [y + (rest := random.permutation(y)), rest],
    "missing above a value": lambda y, random: [with_missing(random.random(len(y)), y > np.quantile(y, 0.7))],
}


def following(y, random):
    """Ranks from 0 to 1 that follow the class loosely, as a real feature does."""
    noisy = 1.5 * (y % 2) + random.normal(size=len(y))
    return noisy.argsort().argsort() / len(y)


def uniform_amount(low, high):
    return lambda y, random: np.sort(random.integers(low, high, len(y)))[
        following(y, random).argsort().argsort()
    ]


def recurring_code(y, random):
    """Shuffled codes of about 20 rows each, some of which are commoner in some classes."""
    codes = min(150, max(3, len(y) // 20))
    return 1001 + random.permutation(codes)[(following(y, random) * codes).astype(int)]


# The column's name, and what makes its values.
REAL_FEATURES = {
    "amount of six digits": ("extra_c", uniform_amount(100_000, 999_999)),
    "amount of eight digits": ("extra_c", uniform_amount(10**7, 10**8)),
    "amount up to five million": ("extra_c", uniform_amount(0, 5_000_000)),
    "year with one row each": (
        "fiscal_year",
        lambda y, random: 2024 - following(y, random).argsort().argsort(),
    ),
    "recurring store_id": ("store_id", recurring_code),
    "recurring zip": ("zip", recurring_code),
}


HONEST_PREDICTORS = {
    "last year's value, 2% apart": lambda y, random: y * random.normal(0.97, 0.02, len(y)),
    "estimate that explains 99%": lambda y, random: y + random.normal(0, y.std() / 10, len(y)),
    "rounded estimate": lambda y, random: (y + random.normal(0, y.std() / 4, len(y))).round(digits(y, 1)),
}


def in_turn(kinds, turn):
    return list(kinds)[turn % len(kinds)]


def as_text(values):
    return pl.Series(values).cast(pl.String)


def left_out(source, target, task):
    about = Dataset(source, target=target, task=task, saved=False).about()
    return {out.column: out.reason for out in about.left_out if out.automatic}


def print_rates(heading, outcome, kinds, tried, missed):
    print(f"| {heading} | Trials | {outcome} | Missed in |\n|---|---|---|---|")
    kinds = [kind for kind in kinds if tried[kind]]
    for kind in kinds:
        misses = missed.get(kind, [])
        print(f"| {kind} | {tried[kind]} | {1 - len(misses) / tried[kind]:.1%} | {', '.join(misses[:6])} |")
    if trials := sum(tried[kind] for kind in kinds):
        misses = sum(len(missed.get(kind, [])) for kind in kinds)
        print(f"| **All** | {trials} | {1 - misses / trials:.1%} | |\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--every", type=int, default=1, help="use every Nth table")
    parser.add_argument("--trials", type=int, default=2, help="trials for each table")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    manifest = pl.read_csv(arguments.corpus / "manifest.csv").rows(named=True)[:: arguments.every]
    random = np.random.default_rng(arguments.seed)
    tried, missed, lost, turn = Counter(), {}, {}, arguments.seed
    features_random = np.random.default_rng([arguments.seed, 1])
    for entry in manifest:
        path, target = arguments.corpus / entry["file"], entry["target"]
        task = entry.get("task", "classification")
        if columns := left_out(path, target, task):
            lost[entry["name"]] = columns
        table = pl.read_csv(path, infer_schema=False) if arguments.trials else pl.DataFrame()
        table = table[np.sort(random.permutation(len(table))[:MAX_ROWS])]
        place = f"{entry['name']} ({len(table)} rows)"
        for _ in range(arguments.trials):
            turn += 1
            identifier = in_turn(IDENTIFIERS, turn)
            keys = as_text(IDENTIFIERS[identifier](len(table), random))
            if task == "regression":
                y = table[target].cast(pl.Float64).to_numpy()
                leak, classes = in_turn(NUMERIC_LEAKS, turn), (y > np.median(y)).astype(int)
                leaked = NUMERIC_LEAKS[leak](y, random)
                honest = in_turn(HONEST_PREDICTORS, turn)
                reals = {honest: ("extra_d", HONEST_PREDICTORS[honest](y, features_random))}
            else:
                leak, classes = (
                    in_turn(LEAKS, turn),
                    np.unique(table[target].to_numpy(), return_inverse=True)[1],
                )
                leaked, reals = [LEAKS[leak](random.permutation(classes.max() + 1)[classes], random)], {}
            leaks = {f"extra_b{'x' * at}": as_text(values) for at, values in enumerate(leaked)}
            caught = left_out(table.with_columns(extra_a=keys, **leaks), target, task)
            for kind, column in ((identifier, "extra_a"), (leak, "extra_b")):
                tried[kind] += 1
                if column not in caught:
                    missed.setdefault(kind, []).append(place)

            name, make = REAL_FEATURES[kind := in_turn(REAL_FEATURES, turn)]
            reals[kind] = name, make(classes, features_random)
            lost_reals = left_out(
                table.with_columns(**{n: as_text(v) for n, v in reals.values()}), target, task
            )
            for kind, (name, _) in reals.items():
                tried[kind] += 1
                if name in lost_reals:
                    missed.setdefault(kind, []).append(place)

    print_rates("Injected", "Left out", [*IDENTIFIERS, *LEAKS, *NUMERIC_LEAKS], tried, missed)
    print_rates("Real feature", "Kept", [*REAL_FEATURES, *HONEST_PREDICTORS], tried, missed)
    print(
        f"Untouched tables that lose a column: {len(lost)} of {len(manifest)}\n\n"
        "| Table | Columns |\n|---|---|"
    )
    for name, columns in lost.items():
        print(f"| {name} | {', '.join(f'{column} ({reason})' for column, reason in columns.items())} |")


if __name__ == "__main__":
    main()
