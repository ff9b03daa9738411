"""Whether the chosen validation gives scores that hold on fresh rows, and leaves independent rows alone.

python benchmarks/validation.py scores [--seeds 100:120] [--model NAME] [--validation random] [--log FILE]
python benchmarks/validation.py choices [--seeds 100:150]
python benchmarks/validation.py corpus FOLDER
python benchmarks/validation.py cost [FILE ...]

Seeds below 100 were used to tune the checks. A run of `scores` goes on from its `--log`.
"""

import argparse
import csv
import json
import tempfile
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
from dependent_tables import DEPENDENT, INDEPENDENT, dated, periods, subjects, windows
from harness import TABSCOUT, print_table, run
from sklearn.metrics import balanced_accuracy_score

import tabscout
from tabscout.tasks.scoring import Scoring
from tabscout.workflows.data.task_builder import make_task

WITHIN = 0.1


def made(kind, seed):
    return kind(np.random.default_rng([seed, *kind.__name__.encode()]))


def chosen(source, **options):
    return make_task(tabscout.Dataset(source, saved=False, **options), Scoring()).validation


def score(kind, seed, arguments, runtime):
    """What `train` reports, and what its model then scores on fresh rows."""
    table, fresh = made(kind, seed)
    training = tabscout.train(
        table, None, arguments.model, arguments.budget, runtime=runtime, validation=arguments.validation
    )
    with warnings.catch_warnings(action="ignore"):  # New random walks are drift.
        predicted = training.fitted_model.predict(fresh.drop("class"), force=True)
    return {
        "kind": kind.__name__,
        "seed": seed,
        "validation": training.validation.kind,
        "reported": training.score,
        "fresh": balanced_accuracy_score(fresh["class"], predicted),
    }


def scores(arguments):
    log = arguments.log or Path(tempfile.mkdtemp(), "log")
    log.touch()
    runs = [json.loads(line) for line in log.read_text().splitlines()]
    done = {(one["kind"], one["seed"]) for one in runs}
    with tabscout.Runtime(arguments.jobs) as runtime, log.open("a", buffering=1) as lines:
        for seed in arguments.seeds:
            for kind in (kind for kind in DEPENDENT if (kind.__name__, seed) not in done):
                runs.append(score(kind, seed, arguments, runtime))
                print(json.dumps(runs[-1]), file=lines)
    rows = []
    for name in [*(kind.__name__ for kind in DEPENDENT), "all"]:
        own = [one for one in runs if name in (one["kind"], "all") and one["seed"] in arguments.seeds]
        errors = np.array([one["reported"] - one["fresh"] for one in own])
        within = f"{np.count_nonzero(np.abs(errors) <= WITHIN)} of {len(own)}"
        rows.append([name, within, f"{100 * errors.mean():+.1f}", listed(one["validation"] for one in own)])
    print_table(["rows", "within 10 points", "mean error", "validation"], rows)


def choices(arguments):
    rows = []
    for kind in [*INDEPENDENT, *DEPENDENT]:
        tables = (made(kind, seed) for seed in arguments.seeds)
        kinds = [chosen(table[0] if kind in DEPENDENT else table).kind for table in tables]
        rows.append([kind.__name__, "dependent" if kind in DEPENDENT else "independent", listed(kinds)])
    print_table(["table", "rows", "validation"], rows)


def corpus(arguments):
    with (arguments.folder / "manifest.csv").open() as file:
        entries = list(csv.DictReader(file))
    changed = 0
    for entry in entries:
        kinds = dict.fromkeys(filter(None, entry["categorical"].split("|")), "categorical")
        validation = chosen(arguments.folder / entry["file"], target=entry["target"], kinds=kinds)
        changed += validation.kind != "random"
        if validation.kind != "random" or validation.alternative:
            other = validation.alternative and f"{validation.alternative.score:.1%}"
            print(entry["name"], validation.kind, validation.reason, other or "", sep=" | ", flush=True)
    print(f"The validation changes on {changed} of {len(entries)} tables.")


def cost(arguments):
    """`recommend` with the validation tested, and with it given."""
    files, folder = list(arguments.files), Path(tempfile.mkdtemp())
    for kind in () if files else (*INDEPENDENT[:1], dated, periods, windows, subjects):
        files.append(folder / f"{kind.__name__}.csv")
        table = made(kind, 100)
        (table[0] if kind in DEPENDENT else table).write_csv(files[-1])
    rows = []
    for file in files:
        given, tested = (
            run([TABSCOUT, "recommend", file, *options], repeats=5).wall
            for options in (["--validation", "random"], [])
        )
        rows.append([file.name, f"{given:.2f}", f"{tested:.2f}", f"{tested / given - 1:+.0%}"])
    print_table(["table", "seconds, given", "seconds, tested", "added"], rows)


def listed(kinds):
    return ", ".join(f"{kind} {count}" for kind, count in Counter(kinds).most_common())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)
    parsers = {command: commands.add_parser(command.__name__) for command in (scores, choices, corpus, cost)}
    for command, own in parsers.items():
        own.set_defaults(command=command)
    for command, seeds in ((scores, "100:120"), (choices, "100:150")):
        parsers[command].add_argument(
            "--seeds", type=lambda text: range(*map(int, text.split(":"))), default=seeds
        )
    parsers[scores].add_argument("--budget", type=float)
    parsers[scores].add_argument("--model")
    parsers[scores].add_argument("--validation", help="`random` shows what the test is worth.")
    parsers[scores].add_argument("--jobs", type=int)
    parsers[scores].add_argument("--log", type=Path)
    parsers[corpus].add_argument("folder", type=Path)
    parsers[cost].add_argument("files", type=Path, nargs="*")
    arguments = parser.parse_args()
    arguments.command(arguments)


if __name__ == "__main__":
    main()
