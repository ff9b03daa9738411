"""Living with the terminal: its character set, its keyboard, and its going away."""

import io
import locale
import os
import signal
import sys
from contextlib import suppress
from typing import Any, TextIO

from rich.cells import cell_len
from rich.segment import Segment
from textual.color import Color
from textual.drivers.linux_driver import LinuxDriver
from textual.filter import LineFilter

from tabscout.core.errors import TabscoutError

NO_TERMINAL = "The app needs a terminal. Over SSH use `ssh -t`; for text output see `tabscout --help`."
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
    """With a table on standard input, leave it to `sys.stdin` and give descriptor 0 to the keyboard."""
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


def mute() -> None:
    """Leave a terminal that has gone away, so that the last writes of the program do not fail."""
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(nowhere, descriptor)


class Output:
    """Takes a failed write as a hangup. Textual's writer would die of it, and the app then wait for ever."""

    def __init__(self, file: TextIO) -> None:
        self._file = file

    def write(self, text: str) -> None:
        try:
            self._file.write(text)
        except OSError:
            signal.raise_signal(signal.SIGHUP)

    def flush(self) -> None:
        try:
            self._file.flush()
        except OSError:
            signal.raise_signal(signal.SIGHUP)


class Driver(LinuxDriver):
    """Outlives a dropped line, and a key that is not UTF-8."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._file = Output(self._file)  # type: ignore[arg-type, assignment]

    def resume_application_mode(self) -> None:
        """A hangup comes with SIGCONT, on which Textual would start a second input thread that never ends."""
        if os.isatty(self.fileno) and not (self._key_thread and self._key_thread.is_alive()):
            super().resume_application_mode()

    def run_input_thread(self) -> None:
        try:
            while not self.exit_event.is_set():
                with suppress(UnicodeDecodeError):
                    super().run_input_thread()
        except OSError:
            signal.raise_signal(signal.SIGHUP)
