"""What advice costs: beside importing its libraries, and beside measuring every model.

    python benchmarks/advice.py start
    python benchmarks/advice.py corpus CORPUS [--datasets 20]

`tabscout base evaluate` prints how good the advice is.
"""

import argparse
import os
import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from harness import print_table, run
from sklearn.datasets import make_classification

import tabscout
from tabscout.core.executors import open_executor
from tabscout.workflows.manifest import read_manifest

TABSCOUT = Path(sys.executable).with_name("tabscout")


def start(folder: Path) -> None:
    X, y = make_classification(10_000, 20, n_informative=10, n_classes=3, weights=[0.6, 0.3], random_state=1)
    pl.DataFrame(X.round(4)).with_columns(label=np.array(["a", "b", "c"])[y]).write_csv(
        table := folder / "t.csv"
    )
    imports = run([sys.executable, "-c", "import sklearn.ensemble, polars"], repeats=5).wall
    command, home = [TABSCOUT, "recommend", table, "--fresh"], {"TABSCOUT_HOME": str(folder / "home")}
    first, later = run(command, home).wall, run(command, home, repeats=5).wall
    rows = [("importing", imports), ("recommend", later), ("recommend, the first time in a new home", first)]
    print_table(["10,000 x 20", "seconds", "ratio"], [(name, wall, wall / imports) for name, wall in rows])


def corpus(folder: Path, count: int) -> None:
    """Both times include reading the file, and neither includes imports or training the adviser."""
    sizes = pl.read_csv(folder / "manifest.csv")["rows"]
    large = [
        d
        for (d, _), rows in zip(read_manifest(folder / "manifest.csv", {}), sizes, strict=True)
        if rows >= 5000
    ]
    drawn = random.Random(0).sample(large, min(count, len(large)))
    ratios = []

    def seconds(work, dataset, **options) -> float:
        fresh = tabscout.Dataset(
            dataset.source, target=dataset.choices.target, kinds=dataset.choices.kinds, saved=False
        )
        began = time.perf_counter()
        work(fresh, **options)
        return time.perf_counter() - began

    def rows():
        with open_executor() as workers:
            seconds(tabscout.recommend, drawn[0])
            for dataset in drawn:
                advice = seconds(tabscout.recommend, dataset)
                measuring = seconds(tabscout.compare, dataset, all=True, cluster=workers)
                ratios.append(advice / measuring)
                yield dataset.name, advice, measuring, f"{ratios[-1]:.3f}"
        yield "median", "", "", f"{statistics.median(ratios):.3f}"

    print_table(["dataset", "recommend, s", "compare --all, s", "ratio"], rows())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["start", "corpus"])
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--datasets", type=int, default=20)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["TABSCOUT_HOME"] = scratch
        start(Path(scratch)) if arguments.what == "start" else corpus(arguments.folder, arguments.datasets)
