"""An error of the program's own is logged in full, and the user is told where."""

import subprocess
import sys

from tabscout_tui import faults

BROKEN_COMMAND = """
import tabscout.workflows.data.dataset as module
from tabscout_tui.commands.main import main
module.Dataset.__init__ = lambda *arguments, **options: 1 / 0
main()
"""


def raised(error):
    try:
        raise error
    except Exception:
        return error


def test_a_command_names_the_log_which_has_the_traceback_and_is_private(fixtures):
    command = [sys.executable, "-c", BROKEN_COMMAND, "profile", fixtures / "iris.csv"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1
    (message,) = done.stderr.splitlines()
    assert str(faults.log_path()) in message and "ZeroDivisionError" in message
    log = faults.log_path().read_text()
    assert "commands/main.py" in log and "in <lambda>" in log
    assert faults.log_path().stat().st_mode & 0o077 == 0


def test_faults_add_up_until_the_log_is_too_long(monkeypatch):
    faults.report_fault(raised(ValueError("first")))
    faults.report_fault(raised(ValueError("second")))
    assert faults.log_path().read_text().count("Traceback") == 2
    monkeypatch.setattr(faults, "MAX_LOG_BYTES", 100)
    faults.report_fault(raised(ValueError("third")))
    assert faults.log_path().read_text().count("Traceback") == 1


def test_the_message_holds_the_traceback_where_the_log_cannot_be_written(home):
    home.write_text("A file stands where the folder should be.")
    message = faults.report_fault(raised(ValueError("mine")))
    assert "Cannot write" in message and "in raised" in message
