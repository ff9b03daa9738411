"""The real `tabscout` program on a pseudo-terminal of 80x24."""

import fcntl
import os
import pty
import select
import signal
import struct
import subprocess
import sys
import termios
import time
from contextlib import suppress

PROGRAM = [sys.executable, "-c", "from tabscout_tui.commands.main import main; main()"]


class Console:
    def __init__(self, *arguments, stdin=None, parent=(), **environment):
        self.master, terminal = pty.openpty()
        fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("HHHH", 24, 80, 0, 0))
        inherited = {
            k: v for k, v in os.environ.items() if k not in ("COLUMNS", "LINES", "NO_COLOR", "COLORTERM")
        }
        self.process = subprocess.Popen(
            [*parent, *PROGRAM, *map(str, arguments)],
            stdin=terminal if stdin is None else stdin,
            stdout=terminal,
            stderr=terminal,
            env={**inherited, "TERM": "xterm-256color", "LC_ALL": "C.UTF-8", **environment},
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(1, termios.TIOCSCTTY, 0),
        )
        os.close(terminal)
        self.output = b""
        self._seen = 0

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.hang_up()
        try:
            self.process.wait(10)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)

    def send(self, keys):
        self._seen = len(self.output)
        os.write(self.master, keys if isinstance(keys, bytes) else keys.encode())

    def expect(self, text, patience=120):
        """Wait until `text` is drawn, after the last keys that were sent."""
        deadline = time.monotonic() + patience
        while text.encode() not in self.output[self._seen :]:
            assert time.monotonic() < deadline and self.process.poll() is None, self.output[-3000:]
            self._read(0.5)

    def listen(self, seconds):
        """How many bytes come in this time."""
        before, deadline = len(self.output), time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            self._read(left)
        return len(self.output) - before

    def exit_code(self):
        while self.process.poll() is None:
            self._read(0.05)
        return self.process.returncode

    def hang_up(self):
        if self.master is not None:
            os.close(self.master)
            self.master = None

    def _read(self, seconds):
        if select.select([self.master], [], [], seconds)[0]:
            with suppress(OSError):  # The program has closed its side.
                self.output += os.read(self.master, 1 << 16)
