"""Time every feature through the command, Python and the app, on a small, a long and a wide table.

python benchmarks/everything.py [--scales 1 10] [--only WORD ...] [--seed N]

A WORD is a feature, a table or a way: `--only profile rules wide app --scales 1` leaves two figures.

Every run has default options and no saved work, so it includes reading the table. Its home holds the bundled
base and the adviser trained on it. A command is a fresh process, and its ratio is to a fresh process that
reads the file with polars. Python and the app run in this process, after the imports. The app runs headless,
from its start until the screen has its result.
"""

import argparse
import asyncio
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from harness import TABSCOUT, print_table, quickest, run

sys.path.append(str(Path(__file__).parent.parent / "tests" / "tui"))
import helpers

import tabscout
from tabscout_tui.flows.model_files import predict_table, train_model
from tabscout_tui.flows.teaching import choose_best

TABLES = {"small": (1000, 10), "long": (200_000, 20), "wide": (100, 500)}
READ = "import sys, polars; polars.read_csv(sys.argv[1])"


@dataclass(frozen=True)
class Case:
    table: Path
    model: Path  # Trained beforehand, for `predict`.
    out: Path  # Without an ending.
    budget: float


@dataclass(frozen=True)
class Feature:
    """`command` and `keys` are words, which may name the fields of a `Case`.

    Among the keys, `=text` answers a question. A `dialog` is opened before them, without the screen that
    offers it, whose own work is timed apart.
    """

    command: str
    call: Callable[[Case], object]
    keys: str
    dialog: Callable[[object], Awaitable[None]] | None = None


FEATURES = {
    "profile": Feature("profile {table}", lambda c: tabscout.profile(c.table), "2"),
    "rows": Feature("rows {table}", lambda c: tabscout.rows(c.table), "2 v"),
    "associations": Feature("associations {table}", lambda c: tabscout.associations(c.table), "2 a"),
    "characterize": Feature("characterize {table}", lambda c: tabscout.characterize(c.table), "3"),
    "recommend": Feature("recommend {table}", lambda c: tabscout.recommend(c.table), "4"),
    "compare": Feature("compare {table}", lambda c: tabscout.compare(c.table), "5"),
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
    "rules": Feature("rules {table}", lambda c: tabscout.learn_rules(c.table), "7"),
    "train": Feature(
        "train {table} --budget {budget} -o {out}.model",
        lambda c: tabscout.train(c.table, f"{c.out}.model", budget=c.budget),
        "enter ={budget} ={out}.model",
        dialog=train_model,
    ),
    "predict": Feature(
        "predict {model} {table} -o {out}.csv",
        lambda c: tabscout.predict(c.model, c.table, f"{c.out}.csv"),
        "={model} ={table} ={out}.csv enter",
        dialog=predict_table,
    ),
    "report": Feature(
        "report {table} -o {out}.html",
        lambda c: tabscout.report(c.table, f"{c.out}.html"),
        "P ={out}.html",
    ),
}


def generate(path, rows, width, seed=0):
    """Decimals, counts and categories with 3% missing, and three classes that the first columns tell of."""
    import numpy as np
    import polars as pl

    random = np.random.default_rng(seed)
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
    return run([TABSCOUT, *words(feature.command, case)], os.environ).wall


def by_python(feature, case):
    return quickest(partial(feature.call, case), repeats=1)


def by_app(feature, case):
    async def use():
        start = time.perf_counter()
        async with helpers.running(case.table) as user:
            if feature.dialog:
                user.app.spawn(feature.dialog(user.screen))
            await user.settle()
            for word in words(feature.keys, case):
                await (user.answer(word[1:]) if word.startswith("=") else user.press(word))
            seconds = time.perf_counter() - start
            if user.screen.trouble:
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


def sizes(given):
    for name, (rows, width) in chosen(TABLES, given.only).items():
        for scale in given.scales:
            yield (rows, round(width * scale)) if name == "wide" else (round(rows * scale), width)


def timed(feature, way, table, budget):
    """In a copy of the home that `table` lies in."""
    with tempfile.TemporaryDirectory(dir=table.parent) as home:
        os.environ["TABSCOUT_HOME"] = home
        shutil.copy(table.with_name("knowledge.db"), home)
        seconds = WAYS[way](feature, Case(table, table.with_suffix(".model"), Path(home, "out"), budget))
        check(feature, way, Path(home))
    return seconds


def measure(folder, rows, width, given):
    """Yields the bare read, and then each feature's seconds through each way."""
    import polars as pl

    os.environ["TABSCOUT_HOME"] = str(folder)
    ways, features = chosen(WAYS, given.only), chosen(FEATURES, given.only)
    table = generate(folder / "table.csv", rows, width, given.seed)
    tabscout.train(tabscout.Dataset(table, saved=False), table.with_suffix(".model"), "tree", sample=1000)
    bare = run([sys.executable, "-c", READ, table], repeats=3).wall
    here = quickest(partial(pl.read_csv, table))
    yield "a bare polars read", *(bare if way == "command" else f"{here:.3f}" for way in ways)
    for title, feature in features.items():
        seconds = {way: timed(feature, way, table, given.budget) for way in ways}
        yield title, *(f"{s:.2f} ({s / bare:.0f}x)" if way == "command" else s for way, s in seconds.items())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "--scales", type=float, nargs="+", default=(1, 10), help="times the rows, or the wide table's columns"
    )
    parser.add_argument("--only", nargs="+", default=(), choices=[*FEATURES, *TABLES, *WAYS], metavar="WORD")
    parser.add_argument("--seed", type=int, default=0, help="for the tables")
    parser.add_argument("--budget", type=float, default=5, help="seconds for train")
    given = parser.parse_args()
    helpers.PATIENCE_SECONDS = None
    for name in tabscout.__all__:
        getattr(tabscout, name)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["TABSCOUT_HOME"] = folder
        tabscout.recommend(tabscout.Dataset(generate(Path(folder, "first.csv"), 100, 4), saved=False))
        for rows, width in sizes(given):
            header = f"{rows:,} by {width:,}, seconds", *chosen(WAYS, given.only)
            print_table(header, measure(Path(folder), rows, width, given))


if __name__ == "__main__":
    main()
