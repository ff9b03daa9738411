"""The race against `compare --all` and LazyPredict, on datasets of 5,000 rows or more.

    python benchmarks/race.py CORPUS [--datasets 20] [--peers PYTHON] [--cache FILE] [--lazy-rows N]
    python benchmarks/race.py CORPUS --datasets 0 --memory BIG.csv

Each dataset's family is left out of the base. Both runs start from a table that has been read and from
workers that have started; the race's time includes its advice. The regret goes by the scores of `--all`.
LazyPredict gets the same rows, but makes one 80/20 split where `--all` makes five. `--memory` gives the peak
of all processes together, on Linux.
"""

import subprocess
import time
from contextlib import suppress
from pathlib import Path
from statistics import fmean, median

import polars as pl
from harness import TABSCOUT, print_table, run
from models_shared import dataset_of, drawn, parser_for, peer_result, scratch_home, split_files, warm_runtime

from tabscout.tasks.scoring import METRICS, Scoring
from tabscout.workflows.advice.recommend import recommend
from tabscout.workflows.comparing.compare import compare


def measure(args, entry, folder, runtime):
    dataset = dataset_of(entry, args.corpus / entry["file"])
    options = {"metric": args.metric, "sample": args.sample, "jobs": args.jobs, "runtime": runtime}
    recommend(dataset, **options)  # Trains the adviser without the family, which a user finds ready.

    def timed(function, **more):
        runtime.landmarks.clear()  # Or the advice would come for free.
        began = time.perf_counter()
        return function(dataset, **options, **more), time.perf_counter() - began

    advising = timed(recommend)[1]
    raced, racing = timed(compare)
    measured, measuring = timed(compare, all=True)
    scores, rows = {result.model: result.score for result in measured.results}, len(raced.task.data)
    lazy = None
    if rows <= args.lazy_rows:
        paths = split_files(args, entry, folder, 0.8, rows)
        lazy = peer_result(args, "lazypredict", f"{entry['name']} {rows}", *paths)
    regret = 100 * (scores[measured.best] - scores[raced.best])
    return (
        entry["name"],
        rows,
        raced.best,
        regret,
        racing,
        measuring,
        measuring / racing,
        advising / measuring,
        lazy and lazy["seconds"] / racing,
    )


def summary(lines, folder):
    (folder / "tiny.csv").write_text("x,class\n" + "".join(f"{n % 7},{n % 2}\n" for n in range(40)))
    home = {"TABSCOUT_HOME": str(folder)}
    start = run([TABSCOUT, "compare", folder / "tiny.csv", "--all", "--model", "lda"], home, repeats=2).wall
    _, _, _, regrets, racing, measuring, speed_ups, advice, lazy = zip(*lines, strict=True)
    yield "mean regret, in points", fmean(regrets)
    yield "median speed-up over --all", median(speed_ups)
    whole = [(slow + start) / (quick + start) for quick, slow in zip(racing, measuring, strict=True)]
    yield f"the same with a command's start-up of {start:.1f} s in both", median(whole)
    yield "median time of recommend, in % of --all", 100 * median(advice)
    if lazy := [ratio for ratio in lazy if ratio]:
        yield f"median speed-up over LazyPredict, on {len(lazy)} datasets", median(lazy)


def resident_megabytes(pid):
    with suppress(OSError):
        tasks = Path(f"/proc/{pid}/task").iterdir()
        children = [child for task in tasks for child in (task / "children").read_text().split()]
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        return pages * 4096 / 1e6 + sum(map(resident_megabytes, children))
    return 0


def memory(table, folder, jobs):
    model = folder / "a.model"
    for command in (
        ["compare", table],
        ["train", table, "-o", model, "--budget", "10"],
        ["predict", model, table, "-o", folder / "out.csv"],
    ):
        began, peak = time.perf_counter(), 0
        with subprocess.Popen(
            [TABSCOUT, *command, "--jobs", str(jobs)], stdout=subprocess.DEVNULL
        ) as process:
            while process.poll() is None:
                peak = max(peak, resident_megabytes(process.pid))
                time.sleep(0.05)
        yield command[0], "failed" if process.returncode else round(peak), time.perf_counter() - began


def main():
    parser = parser_for(__doc__, datasets=6)
    parser.add_argument("--metric", choices=METRICS, default=Scoring.metric)
    parser.add_argument("--sample", type=int, default=Scoring.sample, help="the row cap of both runs")
    parser.add_argument(
        "--lazy-rows", type=int, default=11_000, help="LazyPredict's memory grows with their square"
    )
    parser.add_argument("--memory", type=Path, metavar="FILE")
    args, lines = parser.parse_args(), []
    with scratch_home() as folder:
        if entries := drawn(args, pl.col("rows") >= 5000):

            def rows():
                for entry in entries:
                    with warm_runtime(args.jobs, entry["family"]) as runtime:
                        lines.append(measure(args, entry, folder, runtime))
                    yield lines[-1]

            header = [
                "dataset",
                "rows",
                "winner",
                "regret",
                "race, s",
                "--all, s",
                "speed-up",
                "recommend / --all",
                "over LazyPredict",
            ]
            print_table(header, rows())
            print_table([f"{len(lines)} datasets", args.metric], summary(lines, folder))
        if args.memory:
            print_table(["command", "peak MB", "seconds"], memory(args.memory, folder, args.jobs))


if __name__ == "__main__":
    main()
