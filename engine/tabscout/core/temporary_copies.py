"""Temporary copies, for what cannot be read twice or cannot be read as it is."""

import io
import os
import tempfile
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from tabscout.core.errors import StoreError
from tabscout.core.folders import cache_folder


class TemporaryCopy:
    """A temporary file in the cache folder, or in the system's if that is read-only.

    It has no name, so the system removes it however a run ends.
    """

    def __init__(self) -> None:
        with suppress(OSError):
            cache_folder().mkdir(parents=True, exist_ok=True)
        self._folder = cache_folder() if os.access(cache_folder(), os.W_OK) else None
        with self._storing():
            self.file = tempfile.TemporaryFile(dir=self._folder, buffering=0)  # noqa: SIM115
        weakref.finalize(self, self.file.close)
        self.size = 0
        self._lock = threading.Lock()

    def append(self, data: bytes | memoryview) -> None:
        with self._lock, self._storing():
            self.file.seek(self.size)
            rest = memoryview(data)
            while rest:
                rest = rest[self.file.write(rest) :]
            self.size += len(data)

    def read(self, start: int, length: int) -> bytes:
        with self._lock:
            self.file.seek(start)
            return self.file.read(length)

    def open(self) -> io.BufferedReader:
        return io.BufferedReader(_CopyReader(self))

    @contextmanager
    def _storing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StoreError(
                f"Cannot keep a temporary copy in {self._folder or 'TMPDIR'}: {error.strerror}. "
                "Free some space there, or set TABSCOUT_HOME to another folder."
            ) from error


class _CopyReader(io.RawIOBase):
    """Reads a copy from a position of its own."""

    def __init__(self, copy: TemporaryCopy) -> None:
        self._copy, self._position = copy, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        origins = {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: self._copy.size}
        self._position = max(0, origins[whence] + offset)
        return self._position

    def readinto(self, buffer: Any) -> int:
        data = self._copy.read(self._position, len(buffer))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
