"""How quick the app feels: first rows beside VisiData in tmux, key presses, and bytes sent.

python benchmarks/app.py --visidata PATH/TO/vd [--megabytes 4000] [--folder SCRATCH]
"""

import argparse
import os
import random
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path[0] = str(Path(__file__).parent.parent / "tests")  # This file would hide the package `app`.
from tui.console import PROGRAM, Console  # noqa: E402

FIRST_CELL = "firstrow"


def write_table(path: Path, rows: int, columns: int, megabytes: int = 0) -> Path:
    """Numbers, categories and gaps. A large file repeats its rows."""
    dice = random.Random(0)

    def cell(column: int) -> str:
        if dice.random() < 0.03:
            return ""
        return f"{dice.gauss(50, 20):.3f}" if column % 3 else dice.choice(("red", "green", "blue"))

    lines = [
        ",".join(
            [FIRST_CELL if row == 0 else f"r{row % 97:03}", *map(cell, range(columns - 2)), dice.choice("ab")]
        )
        for row in range(rows)
    ]
    block = "\n".join(lines).encode() + b"\n"
    with path.open("wb") as file:
        file.write(",".join([*(f"c{column:04}" for column in range(columns - 1)), "class"]).encode() + b"\n")
        for _ in range(max(1, megabytes * 10**6 // len(block))):
            file.write(block)
    return path


def first_rows(command: list[str], folder: Path) -> float:
    """Seconds from starting the command in tmux until the first cell is on screen."""
    tmux = ["tmux", "-u", "-f", os.devnull, "-S", str(folder / f"tmux-{time.time_ns()}")]
    home = tempfile.mkdtemp(dir=folder)
    subprocess.run([*tmux, "new", "-d", "-x80", "-y24", "sh"], check=True)
    try:
        start = time.perf_counter()
        line = shlex.join(["env", f"TABSCOUT_HOME={home}", f"HOME={home}", *command])
        subprocess.run([*tmux, "respawn-pane", "-k", line], check=True)
        while FIRST_CELL.encode() not in subprocess.check_output([*tmux, "capture-pane", "-p"]):
            if time.perf_counter() - start > 60:
                raise SystemExit(f"{line} showed no rows.")
            time.sleep(0.01)
        return time.perf_counter() - start
    finally:
        subprocess.run([*tmux, "kill-server"], check=True)
        time.sleep(1)


def key_times(console: Console, drawn: list[str]) -> float:
    """The 95th percentile, in ms, of the time from pressing `j` until the next row is drawn."""
    times = []
    for text in drawn:
        console.listen(0.04)
        start = time.perf_counter()
        console.send("j")
        console.expect(text)
        times.append(1000 * (time.perf_counter() - start))
    return statistics.quantiles(times, n=20)[-1]


def report(work: str, ours: str, target: str, peer: str = "") -> None:
    print(f"| {work} | {ours} | {peer} | {target} |", flush=True)


def measure(folder: Path, visidata: str | None, megabytes: int, repeats: int) -> None:
    small = write_table(folder / "small.csv", 1000, 30)
    large = write_table(folder / "large.csv", 5000, 30, megabytes)
    wide = write_table(folder / "wide.csv", 500, 2000)
    print("| Work | tabscout | VisiData | Target |\n|---|---|---|---|")
    for name, path in (("1,000 rows", small), (f"{megabytes:,} MB", large)):
        commands = [[*PROGRAM, str(path)], *([[visidata, str(path)]] if visidata else [])]
        rounds = [[first_rows(command, folder) for command in commands] for _ in range(repeats + 1)]
        ours, *peer = map(statistics.median, zip(*rounds[1:], strict=True))
        ratio = f" ({ours / peer[0]:.2f}x)" if peer else ""
        report(
            f"First rows, {name}", f"{ours:.2f} s{ratio}", "1.5x", f"{peer[0]:.2f} s" if peer else "not run"
        )

    home = str(folder / "home")
    with Console(large, TABSCOUT_HOME=home) as console:
        console.expect(FIRST_CELL)
        drawn = [FIRST_CELL, *(f"r{row:03}" for row in range(1, 50))]
        report(
            "Key press as the pass begins, 95th percentile", f"{key_times(console, drawn):.0f} ms", "50 ms"
        )
        report("Sent during the pass", f"{console.listen(3) / 3:,.0f} B/s", "2,000 B/s")
    with Console(wide, TABSCOUT_HOME=home) as console:
        console.expect(FIRST_CELL)
        console.send("2")
        console.expect("distinct")
        names = [f"c{column:04}" for column in range(1, 301)]
        report(
            "Key press, 2,000 columns, 95th percentile", f"{key_times(console, names[:100]):.0f} ms", "50 ms"
        )
        console.listen(2)
        report("Sent when idle", f"{console.listen(3) / 3:,.0f} B/s", "0")
        console.send("9")
        console.expect("ctrl+c")
        console.send("2")
        console.expect("distinct")
        report(
            "The same keys while judging meta-learners",
            f"{key_times(console, names[100:200]):.0f} ms",
            "50 ms",
        )
        console.send("\x035")
        console.expect("ctrl+c")
        report("Sent while comparing models", f"{console.listen(5) / 5:,.0f} B/s", "2,000 B/s")
        console.send("2")
        console.expect("distinct")
        report("The same keys while comparing models", f"{key_times(console, names[200:]):.0f} ms", "50 ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--visidata", default=shutil.which("vd"), help="VisiData's program, installed apart")
    parser.add_argument("--megabytes", type=int, default=4000)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--folder", help="where to put the generated tables")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=arguments.folder) as scratch:
        # Both programs get compiled modules, from a first round that does not count.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = f"{scratch}/compiled"
        measure(Path(scratch), arguments.visidata, arguments.megabytes, arguments.repeats)
