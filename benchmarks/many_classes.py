"""Time and memory of the commands on a table at the limit of 1,000 classes. Linux only.

    python benchmarks/many_classes.py [--rows 50000] [--classes 1000] [--jobs 2] [COMMAND...]

Memory is the peak of the sum over all of a command's processes. Workers are forked and share most of their
pages, so PSS counts each page once, and RSS once for each process. A command past `--cap` is killed.
"""

import argparse
import os
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import polars as pl
import psutil
from harness import TABSCOUT, print_table

COMMANDS = {
    "recommend": [],
    "compare": [],
    "train": ["-o", "table.model"],
    "rules": [],
    "report": ["-o", "table.html"],
}


def write_table(path: Path, rows: int, classes: int, columns: int = 20) -> None:
    """Each class is a Gaussian cloud, and the clouds overlap."""
    random = np.random.default_rng(0)
    labels = random.permutation(rows) % classes
    cells = random.normal(size=(classes, columns))[labels] + random.normal(size=(rows, columns))
    table = pl.DataFrame(cells.round(3), schema=[f"x{column}" for column in range(columns)])
    table.with_columns(label=pl.Series([f"c{label}" for label in labels])).write_csv(path)


def measure(command: list[str], folder: str, cap_mb: float) -> list[object]:
    """Wall and CPU seconds, the peaks of PSS and RSS in megabytes, and how the command ended."""
    environment = {**os.environ, "TABSCOUT_HOME": str(Path(folder, "home"))}
    cpu: dict[int, float] = {}
    peak_pss = peak_rss = 0.0
    began = time.perf_counter()
    with tempfile.TemporaryFile("w+") as errors:
        process = psutil.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL, stderr=errors)
        while process.poll() is None:
            pss = rss = 0.0
            with suppress(psutil.Error):
                for member in (process, *process.children(recursive=True)):
                    memory, times = member.memory_full_info(), member.cpu_times()
                    pss += memory.pss / 1e6
                    rss += memory.rss / 1e6
                    cpu[member.pid] = times.user + times.system
            peak_pss, peak_rss = max(peak_pss, pss), max(peak_rss, rss)
            if pss > cap_mb:
                process.kill()
            time.sleep(0.1)
        errors.seek(0)
        ending = (
            f"exit {process.returncode}: {' '.join(errors.read().split())}" if process.returncode else "done"
        )
    return [time.perf_counter() - began, sum(cpu.values()), round(peak_pss), round(peak_rss), ending]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("commands", nargs="*", help="each may carry options, as in 'compare --all'")
    parser.add_argument("--rows", type=int, default=50_000)
    parser.add_argument("--classes", type=int, default=1000)
    parser.add_argument("--jobs", default="2")
    parser.add_argument("--cap", type=float, default=3000, help="megabytes")
    args = parser.parse_args()

    def row(line: str, folder: str) -> list[object]:
        name, *options = line.split()
        command = [str(TABSCOUT), name, "table.csv", "--jobs", args.jobs, *COMMANDS.get(name, []), *options]
        return [line, *measure(command, folder, args.cap)]

    with tempfile.TemporaryDirectory() as folder:
        write_table(Path(folder, "table.csv"), args.rows, args.classes)
        header = ["Command", "Wall s", "CPU s", "Peak PSS MB", "Peak RSS MB", "Ending"]
        print_table(header, (row(line, folder) for line in args.commands or COMMANDS))


if __name__ == "__main__":
    main()
