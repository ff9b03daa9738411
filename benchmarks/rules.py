"""The rule learner against Weka's JRip and PART, wittgenstein and a regression tree.

    python benchmarks/rules.py reference FOLDER     accuracy and size on the datasets of FOLDER/rules.csv
    python benchmarks/rules.py corpus FOLDER        the same beside JRip, on datasets of FOLDER/manifest.csv
    python benchmarks/rules.py values FOLDER        rules for a quantity beside a pruned regression tree
    python benchmarks/rules.py speed FILE... [--peer PYTHON]

JRip needs Java and Weka's jar. PYTHON is an interpreter that has wittgenstein.
"""

import argparse
import csv
import re
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from harness import print_table, quickest, run
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.tree import DecisionTreeRegressor

from tabscout.core.progress import silent
from tabscout.preparing.encoding import Encoder
from tabscout.rules.learner import RuleRegressor
from tabscout.rules.settings import RuleOptions
from tabscout.tasks.labeled_data import LabeledData
from tabscout.tasks.scoring import Scoring
from tabscout.workflows.data.dataset import Dataset
from tabscout.workflows.rules.learning import RuleLearner
from tabscout.workflows.rules.rules import learn_rules

WITTGENSTEIN = """
import sys, time, pandas, wittgenstein
table = pandas.read_csv(sys.argv[1])
target = table.columns[-1]
rarest = table[target].value_counts().idxmin()
start = time.perf_counter()
wittgenstein.RIPPER(random_state=0).fit(table, class_feat=target, pos_class=rarest)
print(time.perf_counter() - start)
"""


def listed(path: Path) -> list[dict[str, str]]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def opened(path: Path, categorical: str = "", target: str | None = None) -> Dataset:
    kinds = dict.fromkeys(filter(None, categorical.split("|")), "categorical")
    return Dataset(path, target=target, kinds=kinds, saved=False)


def ours(dataset: Dataset, seed: int) -> tuple[float, int, float]:
    """Accuracy over ten folds, and the size of the rules learned from all rows, as Weka reports them."""
    report = learn_rules(dataset, metric="accuracy", folds=10, seed=seed)
    conditions = [len(rule.conditions) for rule in report.rules[:-1]]
    return 100 * report.accuracy, len(report.rules), float(np.mean(conditions)) if conditions else np.nan


def jrip(data: LabeledData, jar: str, *options: str) -> str:
    """JRip's report. Categories are written as codes, at least two, since it fails on a lone one."""
    sizes = [
        *(len(f.levels) if f.kind == "categorical" else 0 for f in data.features),
        len(data.classes),
    ]
    kinds = ["{" + ",".join(map(str, range(max(size, 2)))) + "}" if size else "numeric" for size in sizes]
    head = ["@relation table", *(f"@attribute a{at} {kind}" for at, kind in enumerate(kinds)), "@data"]
    rows = (",".join(f"{cell:.12g}" for cell in row) for row in np.c_[data.X, data.y].tolist())
    with tempfile.NamedTemporaryFile("w", suffix=".arff") as file:
        print(*head, "\n".join(rows).replace("nan", "?"), sep="\n", file=file, flush=True)
        return run(["java", "-cp", jar, "weka.classifiers.rules.JRip", "-t", file.name, *options]).output


def last_number(after: str, report: str) -> float:
    return float(re.findall(after + r"\s+([0-9.]+)", report)[-1])


def with_mean(rows: Iterator[tuple]) -> Iterator[tuple]:
    figures = []
    for row in rows:
        figures.append(row[1:])
        yield row
    yield ("**mean**", *np.nanmean(figures, axis=0).tolist())


def reference(folder: Path, seed: int) -> None:
    theirs = ("jrip_accuracy", 100), ("jrip_rules", 1), ("part_accuracy", 100), ("part_rules", 1)
    rows = (
        (
            entry["dataset"],
            *ours(opened(folder / f"{entry['dataset']}.csv.gz", entry["categorical"]), seed),
            *(float(entry[name]) * scale for name, scale in theirs),
        )
        for entry in listed(folder / "rules.csv")
    )
    header = ("dataset", "accuracy", "rules", "conditions a rule", "JRip", "its rules", "PART", "its rules")
    print_table(header, with_mean(rows))


def corpus(folder: Path, seed: int, jar: str, rows: range, most: int) -> None:
    """One dataset of each family, spread evenly over the manifest."""
    fitting = (entry for entry in listed(folder / "manifest.csv") if int(entry["rows"]) in rows)
    entries = list({e["family"]: e for e in fitting if int(e["columns"]) <= 60}.values())

    def measured(entry: dict[str, str]) -> tuple:
        dataset = opened(folder / entry["file"], entry["categorical"], entry["target"])
        report = jrip(RuleLearner(dataset, Scoring()).task.data, jar)
        accuracy = last_number(r"\nCorrectly Classified Instances\s+\d+", report)
        return entry["name"], *ours(dataset, seed), accuracy, last_number("Number of Rules :", report)

    chosen = entries[:: max(1, len(entries) // most)][:most]
    header = ("dataset", "accuracy", "rules", "conditions a rule", "JRip", "its rules")
    print_table(header, with_mean(map(measured, chosen)))


def values(folder: Path, seed: int, most: int) -> None:
    """R² on 30% of up to 15,000 rows. The tree's pruning is chosen by cross-validation on the other 70%."""

    def measured(entry: dict[str, str]) -> tuple:
        dataset = Dataset(folder / entry["file"], target=entry["target"], task="regression", saved=False)
        data = RuleLearner(dataset, Scoring(sample=15_000, validation="random")).task.data
        y = (data.y - data.y.mean()) / data.y.std()
        X, new_X, y, new_y = train_test_split(data.X, y, test_size=0.3, random_state=seed)
        start = time.process_time()
        rules = RuleRegressor(data.features).fit(X, y)
        seconds = time.process_time() - start
        conditions = sum(len(rule.clauses) for rule in rules.rules_)

        encoder = Encoder(data.features).fit(X, y)
        pruning = {"ccp_alpha": np.geomspace(3e-5, 3e-2, 7)}
        search = GridSearchCV(DecisionTreeRegressor(min_samples_leaf=5, random_state=seed), pruning, cv=3)
        tree = search.fit(encoder.transform(X), y).best_estimator_
        paths = int((tree.tree_.compute_node_depths() - 1)[tree.tree_.children_left < 0].sum())
        theirs = tree.score(encoder.transform(new_X), new_y), tree.get_n_leaves(), paths
        return (
            entry["name"],
            len(y),
            100 * rules.score(new_X, new_y),
            len(rules.rules_),
            conditions,
            seconds,
            100 * theirs[0],
            *theirs[1:],
        )

    entries = listed(folder / "manifest.csv")
    header = ("dataset", "rows", "100 R²", "rules", "conditions", "seconds", "tree", "leaves", "on its paths")
    print_table(header, with_mean(map(measured, entries[:: max(1, len(entries) // most)][:most])))


def speed(paths: list[Path], jar: str, peer: str | None) -> None:
    """Seconds to learn from all the rows, once they have been read."""

    def measured(path: Path) -> tuple:
        learner = RuleLearner(opened(path), Scoring("accuracy"))
        seconds = quickest(lambda: learner.learn([(learner.rows, RuleOptions())], (), silent), repeats=3)
        weka = last_number("Time taken to build model:", jrip(learner.task.data, jar, "-no-cv"))
        python = float(run([peer, "-c", WITTGENSTEIN, path]).output) if peer else np.nan
        return path.name, len(learner.rows), seconds, weka, weka / seconds, python, python / seconds

    header = ("table", "rows", "seconds", "JRip", "times ours", "wittgenstein", "times ours")
    print_table(header, map(measured, paths))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=("reference", "corpus", "values", "speed"))
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--weka", default="/usr/share/java/weka.jar")
    parser.add_argument("--peer")
    parser.add_argument("--rows", type=int, nargs=2, default=(100, 500), metavar=("FROM", "BELOW"))
    parser.add_argument("--datasets", type=int, default=40)
    given = parser.parse_args()
    if given.what == "reference":
        reference(given.paths[0], given.seed)
    elif given.what == "corpus":
        corpus(given.paths[0], given.seed, given.weka, range(*given.rows), given.datasets)
    elif given.what == "values":
        values(given.paths[0], given.seed, given.datasets)
    else:
        speed(given.paths, given.weka, given.peer)


if __name__ == "__main__":
    main()
