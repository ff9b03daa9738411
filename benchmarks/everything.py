"""Time every feature through the command, Python and the app, on a small, a long and a wide table.

python benchmarks/everything.py [--scale 10] [--only WORD ...]

A WORD is a feature, a table or a way: `--only profile rules wide app` leaves two figures.

Every run starts without saved work, so it includes reading the table. A command is a fresh process, and its
ratio is to a fresh process that reads the file with polars. Python and the app run in this process, after
the imports, and theirs is to the same read here. The app runs headless, from its start until the screen has
its result. Features that fit many models get --sample rows, times the scale, and `train` gets --budget.
"""

import argparse
import asyncio
import os
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from harness import TABSCOUT, print_table, quickest, run

sys.path.append(str(Path(__file__).parent.parent / "tests" / "app"))
import helpers

import tabscout
from tabscout_tui.screens.compare_models import ask_predict, ask_train
from tabscout_tui.screens.teaching import choose_best

TABLES = {"small": (1000, 10), "long": (200_000, 20), "wide": (100, 500)}
READ = "import sys, polars; polars.read_csv(sys.argv[1])"


@dataclass(frozen=True)
class Case:
    table: Path
    model: Path  # Trained beforehand, for `predict`.
    out: Path  # Without an ending.
    budget: float
    scoring: dict


@dataclass(frozen=True)
class Feature:
    """`command` and `keys` are words, which may name the fields of a `Case`.

    Among the keys, `=text` answers a question. A `dialog` is opened before them, without the screen that
    offers it, whose own work is timed apart.
    """

    command: str
    call: Callable[[Case], object]
    keys: str
    is_sampled: bool = False
    dialog: Callable[[object], None] = lambda page: None


FEATURES = {
    "profile": Feature("profile {table}", lambda c: tabscout.profile(c.table), "2"),
    "rows": Feature("rows {table}", lambda c: tabscout.rows(c.table), "2 v"),
    "associations": Feature("associations {table}", lambda c: tabscout.associations(c.table), "2 a"),
    "characterize": Feature("characterize {table}", lambda c: tabscout.characterize(c.table), "3"),
    "recommend": Feature("recommend {table}", lambda c: tabscout.recommend(c.table), "4"),
    "compare": Feature("compare {table}", lambda c: tabscout.compare(c.table, **c.scoring), "5", True),
    "learn": Feature(
        "learn {table} --best tree",
        lambda c: tabscout.learn(c.table, best="tree"),
        "=tree",
        dialog=choose_best,
    ),
    "prepare": Feature(
        "prepare {table} --discretize mdl -o {out}.csv",
        lambda c: tabscout.prepare(c.table, f"{c.out}.csv", ["discretize mdl"]),
        "6 a =mdl w ={out}.csv",
    ),
    "rules": Feature("rules {table}", lambda c: tabscout.learn_rules(c.table, **c.scoring), "7", True),
    "train": Feature(
        "train {table} --budget {budget} -o {out}.model",
        lambda c: tabscout.train(c.table, f"{c.out}.model", budget=c.budget),
        "enter ={budget} ={out}.model",
        dialog=lambda page: ask_train(page, (), lambda path: None),
    ),
    "predict": Feature(
        "predict {model} {table} -o {out}.csv",
        lambda c: tabscout.predict(c.model, c.table, f"{c.out}.csv"),
        "={model} ={table} ={out}.csv enter",
        dialog=lambda page: ask_predict(page, None),
    ),
    "report": Feature(
        "report {table} -o {out}.html",
        lambda c: tabscout.report(c.table, f"{c.out}.html", **c.scoring),
        "P ={out}.html",
        True,
    ),
}


def generate(path, rows, width):
    """Decimals, counts and categories with 3% missing, and three classes that the first columns tell of."""
    import numpy as np
    import polars as pl

    random = np.random.default_rng(0)
    y, columns = random.integers(0, 3, rows), {}
    for position in range(width - 1):
        values = random.normal(size=rows) + (y == position % 3) * 2 / (1 + position / 2)
        if position % 4 == 2:
            column = pl.Series(["north", "east", "south", "west"]).gather(np.digitize(values, (-1, 0, 1)))
        else:
            column = pl.Series(random.poisson(np.exp(values / 2 + 2)) if position % 4 else values.round(4))
        columns[f"x{position}"] = column.scatter(np.flatnonzero(random.random(rows) < 0.03), None)
    pl.DataFrame(columns | {"class": pl.Series(["low", "middle", "high"]).gather(y)}).write_csv(path)
    return path


def words(text, case):
    return [word.format(**vars(case)) for word in text.split()]


def by_command(feature, case):
    options = [f"--{name}={value}" for name, value in case.scoring.items()]
    return run([TABSCOUT, *words(feature.command, case), *options], os.environ).wall


def by_python(feature, case):
    return quickest(partial(feature.call, case), repeats=1)


def by_app(feature, case):
    async def use():
        start = time.perf_counter()
        async with helpers.running(case.table, scoring=case.scoring) as user:
            feature.dialog(user.page)
            await user.settle()
            for word in words(feature.keys, case):
                await (user.answer(word[1:]) if word.startswith("=") else user.press(word))
            seconds = time.perf_counter() - start
            if user.page.trouble:
                raise RuntimeError(f"The keys {feature.keys} led to:\n{user.text}")
            return seconds

    return asyncio.run(use())


WAYS = {"command": by_command, "python": by_python, "app": by_app}


def check(feature, way, home):
    """A key that missed its dialog would pass for quick work."""
    if "{out}" in feature.command and not any(home.glob("out.*")):
        raise RuntimeError(f"{feature.command} wrote nothing ({way}).")
    if "--best" in feature.command and all(entry.origin != "user" for entry in tabscout.list_base().datasets):
        raise RuntimeError(f"{feature.command} taught nothing ({way}).")


def chosen(options, only):
    return {name: options[name] for name in options if name in only} or options


def measure(folder, given):
    import polars as pl

    ways, features = chosen(WAYS, given.only), chosen(FEATURES, given.only)
    for name, (rows, width) in chosen(TABLES, given.only).items():
        if name == "wide":
            width = max(10, round(width * given.scale))
        else:
            rows = max(100, round(rows * given.scale))
        table, model = generate(folder / f"{name}.csv", rows, width), folder / f"{name}.model"
        if "predict" in features:
            tabscout.train(tabscout.Dataset(table, saved=False), model, "tree", sample=1000)
        bare = dict.fromkeys(ways, quickest(partial(pl.read_csv, table)))
        bare["command"] = run([sys.executable, "-c", READ, table], repeats=3).wall
        yield f"{rows:,} by {width:,}", "bare polars read", *(f"{bare[way]:.3f} s" for way in ways)
        for title, feature in features.items():
            scoring = {"sample": max(100, round(given.sample * given.scale))} if feature.is_sampled else {}
            cells = []
            for way, work in ways.items():
                with tempfile.TemporaryDirectory(dir=folder) as home:
                    os.environ["TABSCOUT_HOME"] = home
                    seconds = work(feature, Case(table, model, Path(home, "out"), given.budget, scoring))
                    check(feature, way, Path(home))
                cells.append(f"{seconds:.2f} s, {seconds / bare[way]:,.1f}x")
            yield "", title, *cells


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--scale", type=float, default=1, help="times the rows, or the wide table's columns")
    parser.add_argument("--only", nargs="+", default=(), choices=[*FEATURES, *TABLES, *WAYS], metavar="WORD")
    parser.add_argument("--sample", type=int, default=1000, help="rows for compare, rules and report")
    parser.add_argument("--budget", type=float, default=2, help="seconds for train")
    given = parser.parse_args()
    helpers.PATIENCE_SECONDS = None
    for name in tabscout.__all__:
        getattr(tabscout, name)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["TABSCOUT_HOME"] = folder
        print_table(("table", "feature", *chosen(WAYS, given.only)), measure(Path(folder), given))


if __name__ == "__main__":
    main()
