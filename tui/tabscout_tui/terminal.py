"""Living with the terminal: its character set, its keyboard, and its going away."""

import io
import locale
import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from rich.cells import cell_len
from rich.segment import Segment
from textual.color import Color
from textual.drivers.linux_driver import LinuxDriver
from textual.filter import LineFilter

from tabscout.core.errors import TabscoutError

NO_TERMINAL = "The app needs a terminal. Over SSH use `ssh -t`; for text output see `tabscout --help`."
HANGUP_CHECK_SECONDS = 0.2
ASCII_LOOKS = str.maketrans(
    "▁▂▃▄▅▆▇█▏▎▍▌▋▊▉░▒▓─│┌┐└┘├┤┬┴┼…↑↓→←×±≤≥·•●■", "_..--=##|||####.:%-|+++++++++~^v><x~<>.*OH"
)


class NarrowCharacters(LineFilter):
    """Replaces what the locale's character set lacks, keeping every line's width."""

    def __init__(self, encoding: str) -> None:
        super().__init__()
        self.encoding = encoding

    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [Segment(self._narrow(text), style, control) for text, style, control in segments]

    def _narrow(self, text: str) -> str:
        if text.isascii():
            return text
        return "".join(
            letter if letter.encode(self.encoding, "ignore") else "?" * cell_len(letter)
            for letter in text.translate(ASCII_LOOKS)
        )


def character_filters() -> list[LineFilter]:
    encoding = locale.getencoding()
    return [] if encoding.upper() == "UTF-8" else [NarrowCharacters(encoding)]


def take_keyboard() -> None:
    """Gives descriptor 0 to the keyboard, and leaves a table on standard input to `sys.stdin`."""
    if os.isatty(0):
        return
    try:
        keyboard = os.open("/dev/tty", os.O_RDONLY)
    except OSError as error:
        raise TabscoutError(NO_TERMINAL) from error
    # Unbuffered, since Python aborts at exit if a job still waits inside a buffer's lock.
    sys.stdin = io.TextIOWrapper(io.FileIO(os.dup(0)))
    os.dup2(keyboard, 0)
    os.close(keyboard)


def watch_for_hangup(hung_up: Callable[[], object]) -> None:
    """Call `hung_up` from a thread once the terminal has gone.

    SIGHUP goes to the leader of the terminal's session alone, and one such as `make` does not pass it on.
    """

    def watch() -> None:
        while os.isatty(0):
            time.sleep(HANGUP_CHECK_SECONDS)
        hung_up()

    threading.Thread(target=watch, name="tabscout-hangup", daemon=True).start()


def detach() -> None:
    """Leave a terminal that has gone away, so that the last writes of the program do not fail."""
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, sys.__stderr__.fileno() if sys.__stderr__ else 2):
        os.dup2(nowhere, descriptor)


class DiscardingFile(io.FileIO):
    """A file that discards what cannot be written."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError:
            return len(data)


def survive_failed_writes() -> None:
    """Keep a failed write from Textual's writer thread, which would die of it and leave the app waiting."""
    output = io.BufferedWriter(DiscardingFile(sys.stderr.fileno(), "w", closefd=False))
    stream = io.TextIOWrapper(output, sys.stderr.encoding, "backslashreplace")
    sys.__stderr__ = stream  # type: ignore[misc]  # Textual draws on this one.


class TolerantDriver(LinuxDriver):
    """A driver that outlives a dropped line, and a key that is not UTF-8."""

    reads_keys = False

    def resume_application_mode(self) -> None:
        # A hangup comes with SIGCONT, on which Textual would start a second input thread that never ends.
        if os.isatty(self.fileno) and not self.reads_keys:
            super().resume_application_mode()

    def run_input_thread(self) -> None:
        self.reads_keys = True
        with suppress(OSError):  # The terminal has gone, which `watch_for_hangup` reports.
            while not self.exit_event.is_set():
                with suppress(UnicodeDecodeError):
                    super().run_input_thread()
        self.reads_keys = False
