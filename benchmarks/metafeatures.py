"""Hold the meta-features against the thesis's table and against pymfe, for their values and their time.

    python -m venv PEER && PEER/bin/pip install pymfe
    python benchmarks/metafeatures.py CORPUS THESIS_BASE.csv PEER/bin/python [--only thesis|values|time]

tabscout's time includes reading and profiling the file; pymfe's starts with the table in memory. Neither
includes imports. It exits non-zero if a value differs for a reason that docs/meta-features.md does not give.
"""

import argparse
import csv
import json
import math
import os
import re
import subprocess
import tempfile
import time
from pathlib import Path

import polars as pl
from harness import print_table
from sklearn import datasets

from tabscout.workflows.advice.characterize import characterize
from tabscout.workflows.base.registry import Registry
from tabscout.workflows.data.dataset import Dataset

IN_THESIS = {"glass": "glass", "ecoli": "eboli", "letter": "chars", "bank-marketing": "bank"}
THESIS_MEASURES = ("n_rows", "n_classes", "class_entropy", "mean_skewness", "mean_kurtosis")
CLEAN = ("sonar", "pima-diabetes", "glass", "ecoli")
CLEAN_IN_SKLEARN = ("iris", "wine", "breast_cancer")
TIMED = ("adult", "letter", "spambase")
TOLERANCE = 1e-3
RENAMED = {
    "n_rows": "nr_inst",
    "n_attributes": "nr_attr",
    "n_classes": "nr_class",
    "n_numeric": "nr_num",
    "n_categorical": "nr_cat",
    "class_entropy": "class_ent",
    "mean_skewness": "skewness.mean",
    "mean_kurtosis": "kurtosis.mean",
    **{name: f"{name}.mean" for name in ("best_node", "random_node", "worst_node", "one_nn", "elite_nn")},
}
DEFAULT_GROUPS = "general,statistical,info-theory,model-based,landmarking"
PAGE = Path(__file__).parents[1] / "docs" / "meta-features.md"


def in_pymfe(name):
    return RENAMED.get(name) or re.sub("_(mean|sd|min|max)$", r".\1", name)


def ask_pymfe(python, path, groups):
    """Its seconds, and its values under tabscout's names, for the measures that both have."""
    names = {in_pymfe(name): name for name in Registry.load().features}
    measures = ",".join({name.partition(".")[0] for name in names})
    command = [python, Path(__file__).with_name("pymfe_peer.py"), path, groups, measures]
    answer = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return answer["seconds"], {names[name]: v for name, v in answer["values"].items() if name in names}


def ours(path, names):
    return characterize(Dataset(path, saved=False), list(names)).meta_features


def thesis(options):
    with options.thesis.open() as file:
        printed = {line["dataset"]: line for line in csv.DictReader(file)}
    agreed, rows = [], []
    for name, printed_name in IN_THESIS.items():
        values = ours(options.corpus / f"{name}.csv.gz", THESIS_MEASURES)
        agreed.append(all(round(v, 3) == float(printed[printed_name][key]) for key, v in values.items()))
        rows.append([name, *(f"{round(v, 3):g}" for v in values.values()), "yes" if agreed[-1] else "NO"])
    print_table(["Dataset", *THESIS_MEASURES, "As printed"], rows)
    return all(agreed)


def clean_tables(options):
    yield from (options.corpus / f"{name}.csv.gz" for name in CLEAN)
    for name in CLEAN_IN_SKLEARN:
        X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
        path = Path(os.environ["TABSCOUT_HOME"]) / f"{name}.csv"
        pl.from_numpy(X, orient="row").with_columns(target=y).write_csv(path)
        yield path


def values(options):
    differences = {}
    for path in clean_tables(options):
        theirs = ask_pymfe(options.pymfe, path, f"{DEFAULT_GROUPS},complexity")[1]
        for name, value in ours(path, theirs).items():
            found = differences.setdefault(name, [])
            if math.isfinite(theirs[name]):
                value = math.inf if value is None else value
                found.append(abs(value - theirs[name]) / max(abs(theirs[name]), 1e-6))
    explained = PAGE.read_text(encoding="utf-8").partition("## Beside pymfe")[2].partition("\n## ")[0]
    differing = {name: found for name, found in differences.items() if max(found, default=1) > TOLERANCE}
    rows = []
    for name, found in differing.items():
        agreeing = f"{sum(difference <= TOLERANCE for difference in found)} of {len(found)}"
        largest = f"{max(found):.1%}" if found else ""
        rows.append([name, agreeing, largest, "yes" if f"`{name}`" in explained else "NO"])
    print_table(["Measure", "Tables that agree", "Largest difference", "In the docs"], rows)
    same = len(differences) - len(differing)
    print(f"{same} of {len(differences)} measures are within {TOLERANCE:.1%} wherever pymfe has a value.\n")
    return all(f"`{name}`" in explained for name in differing)


def timing(options):
    rows = []
    characterize(options.corpus / "glass.csv.gz")  # Imports what is imported late, and installs the base.
    for name in TIMED:
        path = options.corpus / f"{name}.csv.gz"
        peer_seconds, theirs = ask_pymfe(options.pymfe, path, DEFAULT_GROUPS)
        began = time.perf_counter()
        ours(path, theirs)
        seconds = time.perf_counter() - began
        rows.append(
            [name, len(theirs), *(f"{x:.2f}" for x in (peer_seconds, seconds, peer_seconds / seconds))]
        )
    print_table(["Dataset", "Measures", "pymfe, s", "tabscout, s", "Times as fast"], rows)
    return True


def main():
    parts = {"thesis": thesis, "values": values, "time": timing}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("thesis", type=Path)
    parser.add_argument("pymfe", help="a Python that has pymfe")
    parser.add_argument("--only", choices=parts)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ["TABSCOUT_HOME"] = home
        passed = [part(options) for name, part in parts.items() if options.only in (None, name)]
    raise SystemExit(not all(passed))


if __name__ == "__main__":
    main()
