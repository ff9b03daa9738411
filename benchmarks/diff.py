"""What `diff` costs, and how often it is right.

python benchmarks/diff.py speed [--megabytes 400]      beside the profiles of its two files
python benchmarks/diff.py corpus CORPUS [--every N]    random halves of tables, also with a column spoiled

CORPUS has a manifest.csv with `name` and `file`.
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

from harness import TABSCOUT, print_table, run

from reading import generate

MAX_ROWS, MIN_SPOILED_ROWS = 10_000, 200


def speed(folder, options):
    files = [generate(folder / name, 30, megabytes=options.megabytes) for name in ("old.csv", "new.csv")]
    profiles = [run([TABSCOUT, "profile", file, "--json"], repeats=options.repeats) for file in files]
    diff = run([TABSCOUT, "diff", *files, "--json"], repeats=options.repeats)
    wall, peak = sum(one.wall for one in profiles), max(one.peak for one in profiles)
    rows = [
        ("Two profiles", wall, 1.0, round(peak)),
        ("`diff`", diff.wall, diff.wall / wall, round(diff.peak)),
    ]
    print_table(["Work", "Wall s", "Ratio", "Peak MB"], rows)


def spoiled(new, random):
    """Each fault's name, the table with it, and the name of the column that has it."""
    import polars as pl

    numbers = [c for c in new.iter_columns() if c.cast(float, strict=False).drop_nulls().n_unique() > 10]
    if not numbers:
        return
    cells = numbers[random.integers(len(numbers))]
    values, chance = cells.cast(float, strict=False), pl.Series(random.random(len(new)))
    faults = {
        "another unit": values * 100,
        "a sentinel in a fifth": values.set(chance < 0.2, -99_999),
        "a third missing": cells.set(chance < 1 / 3, None),
    }
    for fault, column in faults.items():
        yield fault, new.with_columns(column), cells.name
    yield "renamed", new.rename({cells.name: "something else"}), "something else"


def corpus(folder, options):
    import numpy as np
    import polars as pl

    import tabscout

    def compared(new):
        new.write_csv(folder / "new.csv")
        return tabscout.diff(folder / "old.csv", folder / "new.csv", runtime=runtime, saved=False)

    random, tried, seen = np.random.default_rng(options.seed), Counter(), Counter()
    with tabscout.Runtime() as runtime:
        for entry in pl.read_csv(options.corpus / "manifest.csv").to_dicts()[:: options.every]:
            table = pl.read_csv(options.corpus / entry["file"], infer_schema=False)
            table = table[random.permutation(len(table))[:MAX_ROWS]]
            table[::2].write_csv(folder / "old.csv")
            result = compared(new := table[1::2])
            outcomes = {
                "Random halves: a warning or an error": bool(result.changes("warning")),
                "Random halves: any change": bool(result.changes()),
                "Random halves: the model tells them apart": bool(result.model and result.model.differs),
            }
            if any(outcomes.values()):
                print(entry["name"], [(c.name, c.message) for c in result.changes()[:3]], result.model)
            for fault, changed, name in spoiled(new, random) if len(new) >= MIN_SPOILED_ROWS else ():
                first = compared(changed).columns[0]
                outcomes[f"Listed first, as a warning or an error: {fault}"] = is_found = (
                    first.name == name and first.severity != "info"
                )
                if not is_found:
                    print(entry["name"], fault, name, "but first is", first.name, first.message)
            tried.update(outcomes.keys())
            seen.update(outcome for outcome, happened in outcomes.items() if happened)
    print_table(["Outcome", "Tables", "Of"], ((outcome, seen[outcome], tried[outcome]) for outcome in tried))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["speed", "corpus"])
    parser.add_argument("corpus", nargs="?", type=Path)
    parser.add_argument("--megabytes", type=int, default=400)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--every", type=int, default=1)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        {"speed": speed, "corpus": corpus}[options.what](Path(folder), options)
