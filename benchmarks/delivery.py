"""Thresholds, reasons and segments, on generated tables whose truth is known, and reasons beside `shap`.

python benchmarks/delivery.py threshold [--runs 12]     the cost of the chosen threshold, and the first
reasons python benchmarks/delivery.py segments [--runs 40]      planted weak segments, and pure noise python
benchmarks/delivery.py shap FILE...              agreement and speed; it needs `pip install shap` python
benchmarks/delivery.py top [--megabytes 1000]    the memory of `predict --top 5%` python
benchmarks/delivery.py redraw                    moving the threshold on the Model screen
"""

import argparse
import asyncio
import time
import warnings
from pathlib import Path
from statistics import fmean

import numpy as np
import polars as pl
from harness import TABSCOUT, print_table, run
from models_shared import scratch_home

import tabscout

REGIONS = ["north", "south", "east", "west", "centre"]


def customers(rows, seed, intercept=-3.0):
    """A table, each row's true probability, and what each cause adds to its log odds."""
    random = np.random.default_rng(seed)
    table = pl.DataFrame(
        {
            "calls": random.poisson(1.5, rows),
            "minutes": random.normal(200, 50, rows).round(1),
            "tenure": random.integers(1, 72, rows),
            "plan": random.choice(["basic", "family", "roaming"], rows, p=[0.6, 0.3, 0.1]),
            "region": random.choice(REGIONS, rows),
            **{f"other_{n}": random.normal(size=rows).round(2) for n in range(5)},
        }
    )
    causes = {
        "calls": 3.0 * (table["calls"] >= 4).to_numpy(),
        "minutes": 0.07 * (table["minutes"].to_numpy() - 250).clip(0),
        "tenure": -0.02 * table["tenure"].to_numpy(),
        "plan": 2.2 * (table["plan"] == "roaming").to_numpy(),
    }
    true = 1 / (1 + np.exp(-intercept - sum(causes.values())))
    table = table.with_columns(churn=np.where(random.random(rows) < true, "yes", "no"))
    return table, true, {name: effect - effect.mean() for name, effect in causes.items()}


def threshold(options, runtime, folder):
    def measured(seed):
        rows, intercept, cost = [5000, 20_000][seed % 2], [-3.0, -4.5][seed // 2 % 2], [2, 5, 20][seed % 3]
        table, (new, true, causes) = (
            customers(rows, seed, intercept)[0],
            customers(50_000, 1000 + seed, intercept),
        )
        training = tabscout.train(table, budget=options.budget, cost=cost, runtime=runtime)
        model = training.fitted_model
        costs = [
            np.where(flagged, 1 - true, cost * true).sum()
            for flagged in (model.predict(new) == "yes", true > 1 / (1 + cost))
        ]
        top = tabscout.predict(model, new[:10_000], top="5%", reasons=1)
        main = np.array(list(causes))[np.argmax(list(causes.values()), axis=0)][np.array(top.row_numbers) - 1]
        named = top.to_frame()["reason_1"].str.extract(r"^(\w+)").to_numpy()
        return (
            rows,
            100 * true.mean(),
            cost,
            training.threshold,
            100 * (costs[0] / costs[1] - 1),
            100 * np.mean(named == main),
        )

    lines = [measured(seed) for seed in range(options.runs or 12)]
    means = ["mean", "", "", "", *np.mean([line[4:] for line in lines], axis=0).tolist()]
    print_table(
        ["Rows", "% positive", "Cost", "Threshold", "% above the least cost", "% right first reason"],
        [*lines, means],
    )


def segments(options, runtime, folder):
    def is_found(seed, task, kind):
        table, random = customers(3000, seed)[0].drop("churn"), np.random.default_rng([seed, 1])
        is_weak = ((table["region"] == "south") & (table["tenure"] < 36)).to_numpy() & (kind == "planted")
        signal = (table["minutes"].to_numpy() - 200) / 10 * (kind == "planted") * ~is_weak
        y = signal + random.normal(size=3000) * np.where(is_weak, 3, 1)
        y = y.round(3) if task == "regression" else np.where(y > seed % 2, "high", "low")
        model = ["lightgbm", "random_forest"][seed // 2 % 2]
        training = tabscout.train(table.with_columns(y=y), model=model, keep=["minutes"], runtime=runtime)
        found = tabscout.explain(training.fitted_model).segments
        return any(kind == "noise" or "region = south" in segment.conditions for segment in found)

    def lines():
        for task in ("classification", "regression"):
            for kind, runs in (("planted", (options.runs or 40) // 4), ("noise", options.runs or 40)):
                yield task, kind, runs, sum(is_found(seed, task, kind) for seed in range(runs))

    print_table(["Task", "Table", "Runs", "Reported a segment"], lines())


def shap(options, runtime, folder):
    warnings.simplefilter("ignore")
    print_table(["Model", "Largest difference from shap", "Seconds", "shap's"], exact_values())

    def lines():
        for path in options.files:
            model = tabscout.train(
                path, folder / "a.model", budget=options.budget, runtime=runtime
            ).fitted_model
            table = pl.read_csv(path, infer_schema=False).sample(10_000, with_replacement=True, seed=0)
            table.write_csv(folder / "new.csv")
            ours = run(
                [
                    TABSCOUT,
                    "predict",
                    folder / "a.model",
                    folder / "new.csv",
                    "-o",
                    folder / "out.csv",
                    "--reasons",
                    3,
                ]
            )
            theirs = 10_000 * agnostic_seconds(model, folder / "new.csv")
            yield path.name, ", ".join(model.members), ours.wall, theirs, theirs / ours.wall

    print_table(
        ["Table", "Members", "Seconds for 10,000 rows", "shap's, scaled from 10 rows", "Ratio"], lines()
    )


def exact_values():
    import shap
    from lightgbm import LGBMRegressor
    from sklearn.ensemble import ExtraTreesRegressor, HistGradientBoostingRegressor, RandomForestRegressor
    from sklearn.linear_model import Ridge

    from tabscout.models.explaining.chains import ChainExplainer
    from tabscout.models.predictors.converting import to_steps

    table, true, _ = customers(3000, 0)
    X = table.select(pl.selectors.numeric()).to_numpy().astype(np.float32).astype(float)
    forests = (kind(50, min_samples_leaf=2) for kind in (RandomForestRegressor, ExtraTreesRegressor))
    for model in (*forests, HistGradientBoostingRegressor(), LGBMRegressor(verbose=-1, n_jobs=1), Ridge()):
        model.fit(X, true)
        began = time.perf_counter()
        ours = ChainExplainer(to_steps(model), np.arange(X.shape[1]), X[:64], X[:2])(
            X[:300], np.ones((300, 1))
        )
        middle = time.perf_counter()
        theirs = (
            shap.LinearExplainer(model, X[:64]) if isinstance(model, Ridge) else shap.TreeExplainer(model)
        )
        difference = np.abs(ours - theirs.shap_values(X[:300])).max()
        yield type(model).__name__, f"{difference:.0e}", middle - began, time.perf_counter() - middle


def agnostic_seconds(model, path, rows=10):
    """For one row, by shap's default for a function: its permutation explainer, with 100 background rows."""
    import shap

    X = next(model.answered(path, force=True)).answers.X
    explainer = shap.PermutationExplainer(lambda X: model.outputs(X).matrix[:, model.positive or 0], X[:100])
    explainer(X[:1], silent=True)  # It compiles its code first.
    began = time.perf_counter()
    explainer(X[100 : 100 + rows], silent=True)
    return (time.perf_counter() - began) / rows


def top(options, runtime, folder):
    tabscout.train(customers(5000, 0)[0], folder / "a.model", "logistic", runtime=runtime)
    part, path = customers(500_000, 1)[0], folder / "large.csv"

    def lines():
        for megabytes in (options.megabytes / 4, options.megabytes):
            with path.open("ab") as file:
                while file.tell() < megabytes * 1e6:
                    part.write_csv(file, include_header=not file.tell())
            for more in ([], ["--top", "1000"], ["--top", "5%"]):
                done = run([TABSCOUT, "predict", folder / "a.model", path, "-o", folder / "out.csv", *more])
                yield round(path.stat().st_size / 1e6), " ".join(more), done.wall, done.peak

    print_table(["File MB", "Options", "Seconds", "Peak MB"], lines())


def redraw(options, runtime, folder):
    from textual import events

    from tabscout_tui.app import TabscoutApp

    tabscout.train(customers(50_000, 0)[0], folder / "a.model", "lightgbm", runtime=runtime)

    async def measure():
        async with (app := TabscoutApp(str(folder / "a.model"))).run_test() as pilot:
            while app.in_sight.result is None:
                await pilot.pause(0.1)
            lines = []
            for pane, key in (("card", "i"), ("curves", "C")):
                await pilot.press(key)
                times = []
                for _ in range(40):
                    began, before = time.perf_counter(), app.in_sight.result.model
                    app.post_message(events.Key("right", None))
                    while app.in_sight.result.model is before:
                        await asyncio.sleep(0)
                    await app.screen.wait_for_refresh()
                    times.append(1000 * (time.perf_counter() - began))
                lines.append((pane, fmean(times), float(np.quantile(times, 0.95))))
            return lines

    print_table(["Under the counts", "Mean ms", "95th percentile"], asyncio.run(measure()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("mode", choices=["threshold", "segments", "shap", "top", "redraw"])
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--runs", type=int)
    parser.add_argument("--budget", type=float, default=5)
    parser.add_argument("--megabytes", type=int, default=1000)
    options = parser.parse_args()
    with scratch_home() as folder, tabscout.Runtime() as runtime:
        globals()[options.mode](options, runtime, folder)
