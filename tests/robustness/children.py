"""Commands in processes of their own, forked from one that has loaded the libraries but used none."""

import multiprocessing
import os
import sys
import tempfile
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple

from tabscout.store import knowledge
from tabscout_tui.commands.main import main

PATIENCE = 120
WORKFLOWS = ("base.learn", "recipes.prepare", "exploring.profile", "training.train", "training.run")

# A child imports the test's module by the name that pytest gave it.
sys.path.append(str(Path(__file__).parents[2]))
forks = multiprocessing.get_context("forkserver")
forks.set_forkserver_preload(
    ["pytest", "tabscout_tui.views.terminal", *(f"tabscout.workflows.{name}" for name in WORKFLOWS)]
)


class Ended(NamedTuple):
    status: int
    errors: str


class Child:
    """Runs `work`, which is a function or a command line, within the context that `mishap` makes."""

    def __init__(self, work, mishap=nullcontext):
        self._errors = tempfile.NamedTemporaryFile()  # noqa: SIM115
        place = Path.cwd(), os.environ["TABSCOUT_HOME"], knowledge.BUNDLED, self._errors.name
        self.process = forks.Process(target=_live, args=(work, mishap, *place))
        self.process.start()

    def wait(self):
        self.process.join(PATIENCE)
        self.process.kill()
        with self._errors:
            ended = Ended(self.process.exitcode, self._errors.read().decode())
        assert "Traceback" not in ended.errors and "Exception" not in ended.errors, ended.errors
        return ended


def run(work, mishap=nullcontext):
    return Child(work, mishap).wait()


def drafts():
    return list(Path().rglob(".tabscout-*"))


def _live(work, mishap, folder, home, bundle, errors):
    os.chdir(folder)
    os.environ["TABSCOUT_HOME"], knowledge.BUNDLED = home, bundle
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    os.dup2(os.open(errors, os.O_WRONLY), 2)
    with mishap():
        sys.stdout = open(1, "w", closefd=False)  # noqa: SIM115
        if callable(work):
            work()
        else:
            sys.argv[1:] = work.split()
            main()
