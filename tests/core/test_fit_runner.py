import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest

from tabscout.core.errors import Stopped
from tabscout.core.fit_call import FitCall, FitFailure
from tabscout.core.fit_runner import FitRunner
from tabscout.core.memory import total_memory

FOREVER = partial(time.sleep, 600)


def go_on():
    pass


def answer(runner, function, *arguments, timeout=60):
    return runner.run_one(FitCall(partial(function, *arguments), timeout), go_on)


def wait_for(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def is_gone(pid):
    return not Path(f"/proc/{pid}/exe").exists()


def busy(path):
    """A call that writes the ids of its worker and of a child, and then waits for the child."""
    return partial(os.system, f"echo $PPID $$ > {path}.part; mv {path}.part {path}; exec sleep 600")


def test_a_call_that_fails_dies_or_hangs_costs_only_itself():
    with FitRunner(1) as runner:
        assert answer(runner, int, "x") == FitFailure("error", "invalid literal for int() with base 10: 'x'")
        assert answer(runner, sys.exit, 3).kind == "error"
        assert answer(runner, os._exit, 1).kind == "crash"
        assert answer(runner, FOREVER, timeout=0.2).kind == "timeout"
        assert answer(runner, open, __file__).kind == "error"  # Its result cannot be sent.
        assert answer(runner, print, "noise") is None
        assert answer(runner, pow, 2, 5) == 32


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the limit.")
def test_a_fit_may_allocate_only_its_share():
    with FitRunner(1, max_memory=100 * 2**20) as runner:
        assert answer(runner, eval, "len(bytearray(50 * 2**20))") == 50 * 2**20
        assert answer(runner, eval, "len(bytearray(150 * 2**20))") == FitFailure("memory", "out of memory")


def test_stopping_kills_the_busy_worker_with_its_children_and_keeps_the_idle_one(tmp_path):
    note, idle = tmp_path / "pids", []

    def stop():
        if idle and note.exists():
            raise Stopped

    with FitRunner(2) as runner:
        with pytest.raises(Stopped):
            for _, pid in runner.run([(0, FitCall(busy(note), 600)), (1, FitCall(os.getpid, 60))], stop):
                idle.append(pid)
        wait_for(lambda: all(map(is_gone, note.read_text().split())))
        assert not is_gone(idle[0])
        assert answer(runner, pow, 2, 5) == 32
    assert is_gone(idle[0])


def test_one_failure_ends_its_group_alone():
    calls = [FitCall(FOREVER, 600, "bad"), FitCall(partial(int, "x"), 60, "bad")]
    calls += [FitCall(FOREVER, 600, "bad"), FitCall(int, 60, "good"), FitCall(FOREVER, 600, "bad")]
    results = dict(FitRunner(2).run(enumerate(calls), go_on))
    assert results.keys() == {1, 3} and results[1].kind == "error" and results[3] == 0


def test_a_worker_and_a_server_that_died_while_idle_are_replaced():
    with FitRunner(1) as runner:
        server, worker = answer(runner, os.getppid), answer(runner, os.getpid)
        for pid in (server, worker):
            os.kill(pid, signal.SIGKILL)
            wait_for(partial(is_gone, pid))
        time.sleep(0.2)  # A dying process closes its sockets last.
        assert answer(runner, os.getppid) != server


def test_threads_share_a_runner():
    with FitRunner(2) as runner, ThreadPoolExecutor(4) as threads:
        assert list(threads.map(partial(answer, runner, abs), range(0, -20, -1))) == list(range(20))


def test_no_worker_outlives_a_program_that_is_killed(tmp_path):
    note = tmp_path / "pids"
    program = f"""
import functools, os
from tabscout.core.fit_runner import FitCall, FitRunner
FitRunner(1).run_one(FitCall(functools.partial(os.system, {busy(note).args[0]!r}), 600), int)"""
    with subprocess.Popen([sys.executable, "-c", program]) as parent:
        wait_for(note.exists)
        parent.kill()
    wait_for(lambda: all(map(is_gone, note.read_text().split())))


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        ("0::/", {"memory.max": "4096"}),
        ("0::/jobs/7", {"jobs/7/memory.max": "max", "jobs/memory.max": "4096"}),
        ("5:cpu:/\n4:memory:/docker/a", {"memory/memory.limit_in_bytes": "4096"}),
    ],
)
def test_the_memory_is_that_of_the_container(tmp_path, membership, files):
    machine = total_memory(tmp_path)
    files = {"proc/self/cgroup": membership} | {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert total_memory(tmp_path) == 4096 < machine
