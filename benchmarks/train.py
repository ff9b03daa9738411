"""`train --budget` against a default random forest and FLAML, by test accuracy on 70/30 splits.

    python benchmarks/train.py CORPUS [--datasets 50] [--peers PYTHON] [--cache FILE] [--shuffled]

Each dataset's family is left out of the base and of the table of settings. The time runs from a table that
has been read, with workers that have started, to a written model file.
"""

import io
import time
from statistics import fmean, stdev

from harness import print_table
from models_shared import (
    dataset_of,
    drawn,
    parser_for,
    peer_result,
    scratch_home,
    split_files,
    warm_runtime,
)

from tabscout.workflows.predicting.predict import predict
from tabscout.workflows.training.train import train

PEERS = ("forest", "flaml")


def measure(args, entry, folder, runtime):
    paths = split_files(args, entry, folder, 0.7, shuffle_labels=args.shuffled)
    dataset = dataset_of(entry, paths[0])
    dataset.about()
    began = time.perf_counter()
    training = train(
        dataset,
        folder / "a.model",
        budget=args.budget,
        metric="balanced_accuracy" if args.shuffled else "accuracy",
        runtime=runtime,
    )
    line = {"dataset": entry["name"], "rows": entry["rows"], "seconds": time.perf_counter() - began}
    line |= {"tried": training.tried, "members": len(training.members), "reported": 100 * training.score}
    if args.shuffled:
        return line | {"chance": 100 * training.baseline}
    line["tabscout"] = 100 * predict(training.path, paths[1], io.BytesIO()).scores["accuracy"]
    results = {peer: peer_result(args, peer, entry["name"], *paths) for peer in PEERS}
    return line | {peer: result and 100 * result["accuracy"] for peer, result in results.items()}


def summary(lines, pairs):
    for ours, theirs in pairs:
        both = [line for line in lines if line[theirs] is not None]
        if len(both) > 1:
            leads = [line[ours] - line[theirs] for line in both]
            means = [fmean(line[name] for line in both) for name in (ours, theirs)]
            yield f"{ours} against {theirs}", len(both), *means, fmean(leads), stdev(leads) / len(both) ** 0.5


def main():
    parser = parser_for(__doc__, datasets=20)
    parser.add_argument("--budget", type=float, default=5)
    parser.add_argument(
        "--shuffled", action="store_true", help="shuffle the labels: the score must be at chance"
    )
    args, lines = parser.parse_args(), []
    rivals = ["chance"] if args.shuffled else ["tabscout", *PEERS]

    with scratch_home() as folder:

        def rows():
            for entry in drawn(args):
                with warm_runtime(args.jobs, entry["family"]) as runtime:
                    lines.append(measure(args, entry, folder, runtime))
                yield lines[-1].values()

        print_table(["dataset", "rows", "seconds", "tried", "members", "reported", *rivals], rows())
    pairs = [("reported", rivals[0]), *(("tabscout", peer) for peer in rivals[1:])]
    print_table(
        ["mean score", "datasets", "first", "second", "lead", "standard error"], summary(lines, pairs)
    )
    seconds = [line["seconds"] for line in lines]
    late = sum(taken > 1.2 * args.budget for taken in seconds)
    print_table(
        ["budget", "mean seconds", "longest", "over by 20%"],
        [(args.budget, fmean(seconds), max(seconds), late)],
    )


if __name__ == "__main__":
    main()
