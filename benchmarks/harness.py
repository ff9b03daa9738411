"""What the benchmarks share: run something in a fresh process, measure it, and print a Markdown table."""

import compileall
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

TABSCOUT = Path(sys.executable).with_name("tabscout")

# A child's peak memory starts at that of its parent, so a small launcher stands between them.
_LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
with open(sys.argv[1], "w") as report:
    print(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss, file=report)
sys.exit(os.waitstatus_to_exitcode(status))
"""


@dataclass(frozen=True)
class Run:
    wall: float  # Seconds.
    cpu: float  # Seconds, with those of the children that it waited for.
    peak: float  # Megabytes, of its largest process.
    output: str


def run(command: Sequence[object], env: Mapping[str, str] = {}, repeats: int = 1) -> Run:
    """The quickest of some runs of a command. Each has an empty TABSCOUT_HOME, unless `env` names one."""
    _compile()
    return min((_run_once(command, env) for _ in range(repeats)), key=lambda one: one.wall)


def run_function(
    function: Callable[..., object], *arguments: object, env: Mapping[str, str] = {}, repeats: int = 1
) -> Run:
    """Run a top-level function of a benchmark script. Its arguments arrive as text."""
    script = Path(function.__code__.co_filename).resolve()
    call = f"import sys, runpy; sys.path.insert(0, {str(script.parent)!r}); "
    call += f"runpy.run_path({str(script)!r})[{function.__name__!r}](*sys.argv[1:])"
    return run([sys.executable, "-c", call, *arguments], env, repeats)


def quickest(work: Callable[[], object], repeats: int = 5) -> float:
    """The seconds that some work takes in this process, at best."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Rows are printed as they come, so a generator shows progress."""
    print("|", " | ".join(header), "|")
    print("|" + "---|" * len(header))
    for row in rows:
        cells = (f"{cell:,.2f}" if isinstance(cell, float) else str(cell) for cell in row)
        print("|", " | ".join(cells), "|", flush=True)
    print()


@cache
def _compile() -> None:
    """An installed package has its bytecode, as the peers do. A checkout might compile in every run."""
    for package in ("tabscout", "tabscout_tui"):
        compileall.compile_dir(Path(find_spec(package).origin).parent, quiet=2)


def _run_once(command: Sequence[object], env: Mapping[str, str]) -> Run:
    # Importing polars here sets its allocator's options, which a user's shell would not hand on.
    inherited = {name: value for name, value in os.environ.items() if name != "_RJEM_MALLOC_CONF"}
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report")
        done = subprocess.run(
            [sys.executable, "-S", "-c", _LAUNCHER, str(report), *map(str, command)],
            env={**inherited, "TABSCOUT_HOME": str(Path(folder, "home")), **env},
            capture_output=True,
            text=True,
        )
        if done.returncode:
            raise RuntimeError(f"{command} failed with {done.returncode}:\n{done.stderr[-2000:]}")
        wall, cpu, peak = map(float, report.read_text().split())
    return Run(wall, cpu, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024), done.stdout)
