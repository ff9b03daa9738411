"""`train --budget` against its peers, on fixed 70/30 splits with random validation.

    python benchmarks/train.py FOLDER --budget 3 [--peer autogluon ...] [--peers PYTHON] [--shuffled]

FOLDER has a manifest. A score is accuracy, or R². Each dataset's family is left out of the base. The time
runs from a table that has been read, with workers that have started, to a written model file.
"""

import csv
import gzip
import json
import random
import subprocess
import time
import warnings
from pathlib import Path
from statistics import fmean, median, stdev

import numpy as np
import polars as pl
from harness import print_table
from models_shared import drawn, parser_for, scratch_home, warm_runtime

from tabscout.workflows.data.dataset import Dataset
from tabscout.workflows.training.train import train

PEERS = Path(__file__).with_name("train_peers.py")


def split_files(path, folder, shuffled):
    """The target is the last column."""
    with gzip.open(path, "rt", newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    random.Random(0).shuffle(rows)
    if shuffled:
        targets = random.Random(1).sample([row[-1] for row in rows], len(rows))
        rows = [[*row[:-1], target] for row, target in zip(rows, targets, strict=True)]
    paths, cut = (folder / "train.csv", folder / "test.csv"), len(rows) * 7 // 10
    for path, part in zip(paths, (rows[:cut], rows[cut:]), strict=True):
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([header, *part])
    return paths


def calibration_error(confidences, hits):
    """The expected calibration error of the predicted class, in points, over ten bins of equal width."""
    bins = (10 * np.array(confidences)).astype(int).clip(max=9)
    return 100 * float(np.abs(np.bincount(bins, np.subtract(confidences, hits))).sum() / len(hits))


def scores_of(model, test):
    """The score, the mean squared error or the Brier score, and the calibration error."""
    truth = pl.read_csv(test, infer_schema=False)[:, -1]
    if not model.classes:
        values = truth.cast(pl.Float64).to_numpy()
        error = np.mean((model.predict(test, force=True) - values) ** 2)
        return 1 - error / values.var(), error, None
    probabilities = model.predict_proba(test, force=True)
    expected = truth.to_numpy()[:, None] == np.array(model.classes)
    error = ((probabilities - expected) ** 2).sum(axis=1) + ~expected.any(axis=1)
    hits = expected[np.arange(len(truth)), probabilities.argmax(axis=1)]
    return hits.mean(), error.mean(), calibration_error(probabilities.max(axis=1), hits)


def peer_result(args, peer, request):
    """From the cache if it is there. None if the peer failed, or is not to be run."""
    lines = args.cache.read_text().splitlines() if args.cache and args.cache.exists() else []
    known = (r for r in map(json.loads, lines) if (r["dataset"], r["peer"]) == (request["dataset"], peer))
    if (result := next(known, None)) is None and args.peers:
        command, asked = [args.peers, "-P", PEERS, str(args.jobs)], json.dumps(request | {"peer": peer})
        answer = subprocess.run(command, input=asked, capture_output=True, text=True, check=True).stdout
        result = {"dataset": request["dataset"], "peer": peer, **json.loads(answer.splitlines()[-1])}
        if args.cache:
            args.cache.write_text("\n".join([*lines, json.dumps(result), ""]))
    return result if result and "score" in result else None


def measure(args, entry, folder, runtime):
    paths, task = split_files(args.corpus / entry["file"], folder, args.shuffled), entry.get("task")
    dataset = Dataset(paths[0], target=entry["target"], task=task or "classification", saved=False)
    metric = "r2" if dataset.about().task == "regression" else "accuracy"
    began = time.perf_counter()
    training = train(
        dataset, folder / "a.model", budget=args.budget, metric=metric, validation="random", runtime=runtime
    )
    line = {"dataset": entry["name"], "seconds": time.perf_counter() - began, "tried": training.tried}
    score, error, calibration = scores_of(training.fitted_model, paths[1])
    line |= {"reported": 100 * training.score, "tabscout": 100 * score, "guessing": 100 * training.baseline}
    line["ECE"] = calibration
    request = {"dataset": entry["name"], "task": training.task, "train": str(paths[0]), "test": str(paths[1])}
    for peer in args.peer:
        result = peer_result(args, peer, request)
        line[peer] = result and 100 * result["score"]
        line[f"error/{peer}"] = result and error / max(result["squared_error"], 1e-12)
        line[f"ECE/{peer}"] = (
            calibration_error(result["confidences"], result["hits"]) if result and "hits" in result else None
        )
    return line


def summary(lines, rivals):
    for rival in rivals:
        if len(both := [line for line in lines if line[rival] is not None]) > 1:
            leads = [line["tabscout"] - line[rival] for line in both]
            means = [fmean(line[name] for line in both) for name in ("tabscout", rival)]
            ratio = median(line[key] for line in both) if (key := f"error/{rival}") in both[0] else None
            calibrated = [line for line in both if line["ECE"] is not None and ratio is not None]
            keys = "ECE", f"ECE/{rival}"
            calibrations = (fmean(line[key] for line in calibrated) if calibrated else None for key in keys)
            yield (
                rival,
                len(both),
                *means,
                fmean(leads),
                stdev(leads) / len(both) ** 0.5,
                ratio and f"{ratio:.3f}",
                *calibrations,
            )


def main():
    parser = parser_for(__doc__, datasets=30)
    parser.add_argument("--budget", type=float, default=5)
    parser.add_argument("--peer", action="append", default=[], help="a name in train_peers.py")
    parser.add_argument("--shuffled", action="store_true", help="shuffle the target, to score at chance")
    warnings.simplefilter("ignore")  # Those on unseen labels.
    args, lines = parser.parse_args(), []
    header = ["dataset", "seconds", "tried", "reported", "tabscout", "guessing", "ECE"]
    header += [name for peer in args.peer for name in (peer, f"error/{peer}", f"ECE/{peer}")]

    with scratch_home() as folder:

        def rows():
            for entry in drawn(args):
                with warm_runtime(args.jobs, entry["family"]) as runtime:
                    lines.append(measure(args, entry, folder, runtime))
                yield lines[-1].values()

        print_table(header, rows())
    print_table(
        [
            "against",
            "datasets",
            "tabscout",
            "theirs",
            "lead",
            "standard error",
            "median error ratio",
            "ECE",
            "theirs",
        ],
        summary(lines, ["reported", "guessing", *args.peer]),
    )
    seconds = [line["seconds"] for line in lines]
    late = sum(taken > 1.2 * args.budget for taken in seconds)
    print_table(
        ["budget", "mean seconds", "longest", "over by 20%"],
        [(args.budget, fmean(seconds), max(seconds), late)],
    )


if __name__ == "__main__":
    main()
