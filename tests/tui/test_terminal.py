"""The program as a terminal sees it."""

import os
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

import tabscout_tui.examples.catalogue as examples
from tabscout.workflows.data.dataset import Dataset
from tabscout.workflows.data.drafts import found_draft
from tui.console import PROGRAM, Console

# Like `make`, it leads the terminal's session, and keeps SIGHUP from its child, which inherits SIG_IGN.
DEAF_PARENT = [
    sys.executable,
    "-c",
    "import signal, subprocess, sys; signal.signal(signal.SIGHUP, signal.SIG_IGN); "
    "sys.exit(subprocess.call(sys.argv[1:]))",
]


def children(pid):
    found = []
    for task in Path(f"/proc/{pid}/task").iterdir():
        with suppress(OSError):  # The thread has ended.
            found += (task / "children").read_text().split()
    return found


def test_the_first_rows_need_no_heavy_library():
    code = f"""
import sys, tabscout_tui.commands.main, tabscout_tui.app, tabscout_tui.screens.importing as screen
from tabscout.workflows.data.dataset import Dataset
screen.preview(Dataset({str(examples.FIRST.path)!r}).source, screen.Settings(), 50)
print(*sorted({{"numpy", "polars", "scipy", "sklearn", "sqlite_utils"}} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []


def test_no_screen_imports_a_heavy_library_on_the_thread_that_draws():
    code = """
import sys
from tabscout_tui.tabs import SCREENS
from tabscout_tui.app import screen_class
for name in SCREENS:
    screen_class(name)
    assert not {"numpy", "polars", "scipy", "sklearn"} & set(sys.modules), name
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_jobs_that_start_together_can_enter_the_libraries_by_different_modules():
    code = """
import asyncio, sys
from importlib import import_module
from tabscout_tui.jobs import JobRunner
sys.setswitchinterval(1e-4)
needs = dict.fromkeys(["numpy", "numpy.typing", "numpy.linalg", "numpy.random", "numpy.matrixlib"], "tables")
needs |= dict.fromkeys(["sklearn.tree", "sklearn.metrics", "sklearn.utils", "scipy.stats"], "models")
async def main():
    jobs = JobRunner(lambda: None)
    await asyncio.gather(*(jobs.start(None, n, lambda _, n=n: import_module(n), needs[n]) for n in needs))
asyncio.run(main())
"""
    subprocess.run([sys.executable, "-c", code], check=True, timeout=120)


def test_a_piped_table_in_a_plain_terminal_has_no_colour_only_ascii_and_a_keyboard():
    reading, writing = os.pipe()
    os.write(writing, ("město,size,class\n" + "Plzeň,1,a\nBrno,2,b\n" * 20).encode())
    os.close(writing)
    with Console("-", stdin=reading, LC_ALL="C", NO_COLOR="1") as console:
        os.close(reading)
        console.expect("Plze?")
        console.send(b"\xff")  # A key in a code page that is not UTF-8.
        console.listen(0.5)
        console.send("2")
        console.expect("distinct")
        assert console.output.isascii()
        assert not re.search(rb"\x1b\[(\d+;)*(3[0-8]|4[0-8]|9[0-7])[;m]", console.output)
        while console.listen(1):
            pass
        assert console.listen(1) == 0
        console.send("Q")
        assert console.exit_code() == 0


def test_the_adviser_is_trained_in_the_app_under_any_start_method(fixtures, monkeypatch):
    first = "import multiprocessing; multiprocessing.set_start_method('forkserver')"
    monkeypatch.setattr("tui.console.PROGRAM", [*PROGRAM[:2], f"{first}; {PROGRAM[2]}"])
    with Console(fixtures / "iris.csv") as console:
        console.expect("setosa")
        console.send("4")
        console.expect("80% interval")


def test_a_slow_pipe_loses_no_row_to_a_stop():
    reading, writing = os.pipe()
    with Console("-", stdin=reading) as console, os.fdopen(writing, "wb", buffering=0) as pipe:
        os.close(reading)
        pipe.write(b"size,class\n" + b"1,a\n" * 100)
        console.expect("ctrl+c")
        console.send("2")
        console.expect("[2 Columns]")
        pipe.write(b"2,b\n" * 100)
        console.send("\x03")
        console.expect("Stopped")
        pipe.write(b"3,b\n" * 100)
        console.listen(0.2)
        pipe.write(b"4,a\n" * 100)
        pipe.close()
        console.send("\x12")
        console.expect("distinct")
        console.send("v")
        console.expect(" rows  target: ")
        assert b"400 rows  target: class" in console.output


def test_quitting_does_not_wait_for_a_pipe_that_never_ends():
    reading, writing = os.pipe()
    with Console("-", stdin=reading) as console:
        console.expect("ctrl+c")
        console.send("Q")
        assert console.exit_code() == 0
    os.close(reading)
    os.close(writing)


@pytest.mark.skipif(sys.platform != "linux", reason="looks for processes in /proc")
@pytest.mark.parametrize("parent", [(), DEAF_PARENT], ids=["with SIGHUP", "without SIGHUP"])
def test_a_hangup_during_a_job_leaves_no_process_and_keeps_the_choices(parent):
    with Console("--example", "--jobs", "1", parent=parent) as console:
        console.expect("100001")
        app = children(console.process.pid)[0] if parent else console.process.pid
        console.send("2")
        console.expect("distinct")
        console.send("/age\r ")
        console.expect("switch age off")
        console.send("5")
        while not (workers := children(app)):
            console.listen(0.05)
        console.hang_up()
        assert console.process.wait(30) == 128 + signal.SIGHUP
    deadline = time.monotonic() + 30
    while left := [pid for pid in workers if Path(f"/proc/{pid}/exe").exists()]:
        assert time.monotonic() < deadline, left
        time.sleep(0.05)
    assert Dataset(examples.FIRST.path).choices.ignore == ("age",)


def test_an_idle_app_ends_with_its_terminal_though_no_signal_comes_and_keeps_drafts(fixtures):
    with Console(fixtures / "iris.csv", "--jobs", "1", parent=DEAF_PARENT) as console:
        console.expect("setosa")
        console.send("7")
        console.expect("working rows")
        console.send("apetal_length > 99 THEN setosa\r")
        console.expect("add a rule")
        console.send("6azscore\r")
        console.expect("sepal_width")
        while console.listen(0.5):  # With nothing left to draw, no write can fail.
            pass
        console.hang_up()
        assert console.process.wait(15) == 128 + signal.SIGHUP
    dataset = Dataset(fixtures / "iris.csv")
    assert "petal_length > 99" in found_draft(dataset, ".rules").read_text()
    assert "zscore" in found_draft(dataset, ".recipe").read_text()


def test_sigterm_gives_the_terminal_back():
    with Console() as console:
        console.expect("iris.csv")
        console.process.terminate()
        assert console.exit_code() == 128 + signal.SIGTERM
        console.listen(0.1)
        assert b"\x1b[?1049l" in console.output
