"""`train` on large tables, beside LightGBM with early stopping on all rows.

python benchmarks/large.py tables FOLDER --peers PYTHON           the tables of FOLDER/manifest.csv
python benchmarks/large.py generated --peers PYTHON               5 million rows, of classes and of a quantity
python benchmarks/large.py memory [--megabytes 4000] [--max-memory 3G]      under a real cap (Linux)

PYTHON has pandas, scikit-learn and LightGBM. Tables are split 70/30 at random. The squared error is the mean
squared error, or the Brier score.
"""

import argparse
import json
import subprocess
import tempfile
import time
import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np
import polars as pl
import psutil
from harness import TABSCOUT, print_table, run

import tabscout
from tabscout.core.memory import parse_size

NUMBERS, TERMS, SHOPS, PRODUCTS, BATCH_ROWS = 10, 24, 30, 20_000, 250_000


def generated_rows(rows, seed, task, noise_columns=0):
    """Many three-way interactions, and an effect of each of many products, which take many rows to learn."""
    fixed, random = np.random.default_rng(0), np.random.default_rng(seed)
    X = random.normal(size=(rows, NUMBERS + noise_columns)).round(3)
    signal = np.zeros(rows)
    for _ in range(TERMS):
        wave, step, sign = (X[:, fixed.choice(NUMBERS, 3, replace=False)] - 0.7 * fixed.normal(size=3)).T
        signal += fixed.normal() * np.sin(1.5 * wave) * (step > 0) * np.where(sign > 0, 1, -0.5)
    shop, product = random.integers(SHOPS, size=rows), (PRODUCTS * random.random(rows) ** 2).astype(int)
    signal += 0.5 * fixed.normal(size=SHOPS)[shop] * X[:, 0] + 0.4 * fixed.normal(size=PRODUCTS)[product]
    y = signal + 1.5 * random.normal(size=rows)
    return pl.from_numpy(X, [f"x{number}" for number in range(X.shape[1])]).with_columns(
        shop="s" + pl.Series(shop).cast(pl.String),
        product="p" + pl.Series(product).cast(pl.String),
        y=y.round(3) if task == "regression" else np.where(y > 0, "high", "low"),
    )


def compared(name, table, task, folder, options):
    """The last column is the target."""
    table, cut = table.sample(fraction=1, shuffle=True, seed=0), round(0.7 * table.height)
    paths = {side: str(folder / f"{side}.csv") for side in ("train", "test")}
    table[:cut].write_csv(paths["train"])
    table[cut:].write_csv(paths["test"])
    command = [TABSCOUT, "train", paths["train"], "-o", folder / "a.model", "--force", "--json"]
    command += ["--target", table.columns[-1], "--task", task, "--validation", "random"]
    training = json.loads(run([*command, "--budget", options.budget or 30, "--jobs", options.jobs]).output)
    model, truth = tabscout.load_model(folder / "a.model"), table[cut:, -1]
    if task == "regression":
        ours = np.mean((np.asarray(model.predict(paths["test"])) - truth.cast(float).to_numpy()) ** 2)
    else:
        expected = truth.cast(pl.String).to_numpy()[:, None] == np.array(model.classes)
        errors = ((np.asarray(model.predict_proba(paths["test"])) - expected) ** 2).sum(axis=1)
        ours = np.mean(errors + ~expected.any(axis=1))
    request = json.dumps({"peer": "lightgbm", "task": task, **paths})
    script = [options.peers, Path(__file__).with_name("train_peers.py"), str(options.jobs)]
    peer = json.loads(
        subprocess.run(script, input=request, text=True, capture_output=True, check=True).stdout
    )
    errors = (f"{error:.5g}" for error in (ours, peer["squared_error"]))
    ratio = f"{ours / peer['squared_error']:.4f}"
    return (
        name,
        f"{cut:,}",
        f"{training['rows_used']:,}",
        *errors,
        ratio,
        training["seconds"],
        peer["seconds"],
    )


def print_compared(tables, folder, options):
    header = ["Table", "Rows", "Used", "Squared error", "LightGBM's", "Ratio", "Seconds", "LightGBM's"]
    print_table(header, (compared(*table, folder, options) for table in tables))


def tables(folder, options):
    def read():
        for entry in pl.read_csv(options.folder / "manifest.csv").iter_rows(named=True):
            if not options.only or entry["name"] in options.only:
                table = pl.read_csv(options.folder / entry["file"], infer_schema=False)
                yield entry["name"], table.select(pl.exclude(entry["target"]), entry["target"]), entry["task"]

    print_compared(read(), folder, options)


def generated(folder, options):
    tasks = options.only or ("classification", "regression")
    print_compared(
        ((f"generated {t}", generated_rows(options.rows, 1, t), t) for t in tasks), folder, options
    )


def memory(folder, options):
    """Each process is capped by `prlimit`, and the memory of all of them together is watched."""
    path, rows = folder / "large.csv", 0
    with path.open("wb") as file:
        while file.tell() < options.megabytes * 1e6:
            generated_rows(BATCH_ROWS, 1 + rows, "classification", 18).write_csv(
                file, include_header=not rows
            )
            rows += BATCH_ROWS
    command = ["prlimit", f"--data={parse_size(options.max_memory)}", TABSCOUT, "train", path, "--json"]
    command += ["-o", folder / "a.model", "--fresh", "--validation", "random", "--jobs", options.jobs]
    command += ["--max-memory", options.max_memory, "--model", "lightgbm"]
    command += ["--budget", options.budget] if options.budget else []
    began, peak = time.perf_counter(), 0
    with (
        (folder / "result.json").open("w") as output,
        psutil.Popen(list(map(str, command)), stdout=output) as job,
    ):
        while job.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(p.memory_full_info().pss for p in (job, *job.children(recursive=True))))
            time.sleep(0.2)
    training = json.loads((folder / "result.json").read_text())
    row = [round(path.stat().st_size / 1e6), f"{rows:,}", f"{training['rows_used']:,}", options.max_memory]
    row += [round(peak / 1e6), time.perf_counter() - began, training["rows_reason"]]
    print_table(["File MB", "Rows", "Used", "Cap", "Peak MB of all processes", "Seconds", "Reason"], [row])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("mode", choices=["tables", "generated", "memory"])
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--peers", metavar="PYTHON")
    parser.add_argument("--only", nargs="+", help="these tables, or these tasks of the generated one")
    parser.add_argument("--budget", type=float, help="by default 30, and none for memory")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument("--megabytes", type=int, default=4000)
    parser.add_argument("--max-memory", default="3G")
    options = parser.parse_args()
    warnings.filterwarnings("ignore", "Cells of")
    with tempfile.TemporaryDirectory() as folder:
        globals()[options.mode](Path(folder), options)
