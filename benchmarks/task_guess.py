"""Count the targets whose task is guessed right, under their own names and under one that says nothing.

    python benchmarks/task_guess.py CORPUS...

Each CORPUS has a manifest.csv with `name`, `file`, `target` and, unless all are classification, `task`.
"""

import argparse
from collections import Counter
from pathlib import Path

import polars as pl

from tabscout.workflows.data.dataset import Dataset


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", type=Path, nargs="+")
    outcomes = Counter()
    for corpus in parser.parse_args().corpora:
        for entry in pl.read_csv(corpus / "manifest.csv").rows(named=True):
            task, target = entry.get("task", "classification"), entry["target"]
            cells = pl.read_csv(corpus / entry["file"], columns=[target], infer_schema=False).to_series()
            numbers = cells.cast(pl.Float64, strict=False)
            values = numbers if numbers.count() == cells.count() else cells
            for naming, name in (("own", target), ("none", "v")):
                about = Dataset(pl.DataFrame({name: values}), target=name).about()
                outcomes[task, naming, about.task == task, about.task_is_sure] += 1
                if about.task != task:
                    print(f"Wrong: {entry['name']}, named {name}")
    print("| Task | Name | Right, sure | Right, unsure | Wrong, unsure | Wrong, sure |")
    print("|---|---|---|---|---|---|")
    for task, naming in sorted({key[:2] for key in outcomes}):
        kinds = (True, True), (True, False), (False, False), (False, True)
        print(f"| {task} | {naming} | {' | '.join(str(outcomes[task, naming, *kind]) for kind in kinds)} |")


if __name__ == "__main__":
    main()
