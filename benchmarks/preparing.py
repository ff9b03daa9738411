"""Preparation beside Weka and bare polars.

python benchmarks/preparing.py weka FOLDER [--live]      agreement with FOLDER/preparation.json, or with Weka
                                                         run on every table of FOLDER/rules.csv
python benchmarks/preparing.py shuffled [--repeats 5]    scores of a class-seeing recipe on shuffled labels
python benchmarks/preparing.py speed [--rows 1000000]    MDL and information gain, from file to result
python benchmarks/preparing.py apply [--megabytes 1000]  a stored recipe beside a bare read and write

Times are those of whole processes, imports included.
"""

import argparse
import csv
import json
import re
import tempfile
from pathlib import Path

from harness import TABSCOUT, print_table, run, run_function

WIDTH = 10
RECIPES = (
    ("--impute", "mean"),
    ("--impute", "median", "--scale", "zscore"),
    ("--impute", "class_mean", "--discretize", "mdl", "--select", "cfs"),
)


def generate(path, rows=None, megabytes=None, gaps=0.0):
    """Numbers of falling relevance, one category, and three classes."""
    import numpy as np
    import polars as pl

    random, written = np.random.default_rng(0), 0
    with path.open("wb") as file:
        while written < rows if rows else file.tell() < megabytes * 1e6:
            height = min(100_000, rows - written) if rows else 100_000
            y = random.integers(0, 3, height)
            X = (10 * (random.normal(size=(height, WIDTH)) + y[:, None] * np.linspace(1, 0, WIDTH))).round(3)
            X[random.random(X.shape) < gaps] = np.nan
            frame = pl.DataFrame(X, schema=[f"x{i}" for i in range(WIDTH)]).fill_nan(None)
            frame = frame.with_columns(
                pl.Series("colour", ["red", "green", "blue", "grey"]).gather(random.integers(0, 4, height)),
                pl.Series("class", ["low", "middle", "high"]).gather(y),
            )
            frame.write_csv(file, include_header=not written)
            written += height
    return path


def java(jar, *arguments):
    return run(["java", "-Xmx8g", "-cp", jar, *arguments])


def weka_selection(jar, path, evaluator, search="Ranker"):
    return java(
        jar, f"weka.attributeSelection.{evaluator}", "-s", f"weka.attributeSelection.{search}", "-i", path
    )


def weka_mdl(jar, path, output):
    return java(jar, "weka.filters.supervised.attribute.Discretize", "-c", "last", "-i", path, "-o", output)


def learned(dataset, step):
    from tabscout.workflows.recipes.prepare import prepare

    return {column.name: column.learned for column in prepare(dataset, steps=[step]).steps[0].columns}


def agreement(name, dataset, cuts, gains, ratios, subset, tolerance):
    """`cuts`, `gains` and `ratios` are by column. Columns that tabscout leaves out are not compared."""
    mdl = learned(dataset, "discretize mdl")
    same = sum(
        len(own["cuts"]) == len(cuts[column])
        and all(
            abs(a - b) <= tolerance * max(1, abs(b)) for a, b in zip(own["cuts"], cuts[column], strict=True)
        )
        for column, own in mdl.items()
    )
    gaps = [
        f"{max(abs(own['score'] - theirs[column]) for column, own in learned(dataset, step).items()):.0e}"
        for step, theirs in (("select info_gain", gains), ("select gain_ratio", ratios))
    ]
    kept = {column for column, own in learned(dataset, "select cfs").items() if own["kept"]}
    return name, f"{same} of {len(mdl)}", *gaps, "same" if kept == set(subset) else sorted(kept ^ set(subset))


def recorded(folder):
    from tabscout import Dataset

    for name, known in json.loads((folder / "preparation.json").read_text())["datasets"].items():
        values = [
            {a["name"]: a[key] for a in known["attributes"]}
            for key in ("cut_points", "info_gain", "gain_ratio")
        ]
        dataset = Dataset(folder / f"{name}.csv.gz", saved=False)
        yield agreement(name, dataset, *values, known["cfs_subset"]["names"], 1e-12)


def live(folder, jar, scratch):
    from tabscout import Dataset
    from tabscout.workflows.recipes.prepare import prepare

    for row in csv.DictReader((folder / "rules.csv").read_text().splitlines()):
        path, arff = folder / f"{row['dataset']}.csv.gz", scratch / "table.arff"
        names, nominal = Dataset(path, saved=False).table().names[:-1], row["categorical"].split("|")
        kinds = {name: "categorical" if name in nominal else "numeric" for name in names}
        dataset = Dataset(path, kinds=kinds, keep=names, saved=False)
        prepare(dataset, arff)
        weka_mdl(jar, arff, scratch / "cut.arff")
        header = re.findall(r"@attribute (\S+) (.*)", (scratch / "cut.arff").read_text())
        cuts = {
            name: [float(cut) for cut in re.findall(r"[\df]-(-?[\d.]+)\]", kind)] for name, kind in header
        }
        scores = [
            {name: float(score) for score, name in re.findall(r"(?m)^ *([\d.]+) +\d+ (\S+)$", ranked.output)}
            for ranked in (
                weka_selection(jar, arff, f"{name}AttributeEval") for name in ("InfoGain", "GainRatio")
            )
        ]
        chosen = weka_selection(jar, arff, "CfsSubsetEval", "BestFirst").output
        subset = chosen.partition("Selected attributes")[2].partition("\n")[2].split()
        yield agreement(row["dataset"], dataset, cuts, *scores, subset, 1e-6)


def shuffled(repeats):
    """The same recipe refitted in each fold, and wrongly fitted once on all rows."""
    import numpy as np
    import polars as pl

    from tabscout import Dataset
    from tabscout.models.catalogue import CATALOGUE
    from tabscout.preparing.recipe import Recipe
    from tabscout.tasks.cross_validation import cross_validate
    from tabscout.tasks.folds import stratified_splits
    from tabscout.tasks.scoring import Scoring
    from tabscout.workflows.data.task_builder import make_task

    recipe, scores = Recipe("impute class_mean", "discretize mdl", "select forward"), []
    for seed in range(repeats):
        random = np.random.default_rng(seed)
        X = np.where(random.random((400, 8)) < 0.3, np.nan, random.normal(size=(400, 8)))
        frame = pl.DataFrame(X).fill_nan(None).with_columns(label=random.permutation(["a", "b"] * 200))
        task = make_task(Dataset(frame), Scoring(recipe=recipe))
        ways = (task.splits, stratified_splits(task.prepared()[1], 5, 0))
        scores.append([cross_validate(CATALOGUE["tree"].fit, way).score("balanced_accuracy") for way in ways])
    for way, column in zip(("refitted in each fold", "fitted on all rows"), np.array(scores).T, strict=True):
        yield way, f"{column.mean():.1%}", f"{column.min():.1%} to {column.max():.1%}"


def speed(rows, jar, scratch):
    path, arff = generate(scratch / "table.csv", rows), scratch / "table.arff"
    run([TABSCOUT, "prepare", path, "-o", arff])  # Weka reads its own format, which it is quickest at.
    ours = run([TABSCOUT, "prepare", path, "--discretize", "mdl", "-o", scratch / "cut.csv"])
    theirs = weka_mdl(jar, arff, scratch / "cut.arff")
    yield "mdl", ours.wall, theirs.wall, theirs.wall / ours.wall, round(ours.peak), round(theirs.peak)
    ours = run([TABSCOUT, "prepare", path, "--select", "info_gain", "--json"])
    theirs = weka_selection(jar, arff, "InfoGainAttributeEval")
    yield "info_gain", ours.wall, theirs.wall, theirs.wall / ours.wall, round(ours.peak), round(theirs.peak)


def bare(path, output):
    import polars as pl

    pl.scan_csv(path).sink_csv(output)


def applying(megabytes, scratch):
    small = generate(scratch / "small.csv", 20_000, gaps=0.03)
    path, output = generate(scratch / "large.csv", megabytes=megabytes, gaps=0.03), scratch / "out.csv"
    base = run_function(bare, path, output)
    yield "bare polars", base.wall, base.cpu, 1.0, round(base.peak)
    for steps in RECIPES:
        output.unlink()
        run([TABSCOUT, "prepare", small, *steps, "--save-recipe", scratch / "steps.recipe"])
        ours = run([TABSCOUT, "prepare", path, "--recipe", scratch / "steps.recipe", "-o", output])
        yield " ".join(steps[1::2]), ours.wall, ours.cpu, ours.wall / base.wall, round(ours.peak)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=("weka", "shuffled", "speed", "apply"))
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--live", action="store_true")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--megabytes", type=int, default=1000)
    parser.add_argument("--weka", default="/usr/share/java/weka.jar")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        if given.part == "weka":
            rows = live(given.folder, given.weka, scratch) if given.live else recorded(given.folder)
            print_table(("table", "same cuts", "info gain differs by", "gain ratio by", "CFS subset"), rows)
        elif given.part == "shuffled":
            print_table(("recipe", "balanced accuracy", "range"), shuffled(given.repeats))
        elif given.part == "speed":
            header = ("method", "tabscout, s", "Weka, s", "times as fast", "tabscout, MB", "Weka, MB")
            print_table(header, speed(given.rows, given.weka, scratch))
        else:
            print_table(("recipe", "s", "CPU s", "times bare", "MB"), applying(given.megabytes, scratch))


if __name__ == "__main__":
    main()
