"""How local workers get large data without a copy: as open files that have no name.

A call is pickled as usual, but each `SharedFile` in it travels beside it as a descriptor, and so does the
matrix of a `MatrixView`. Only this program's workers can read such a file, and it goes when they all have.
"""

import io
import mmap
import os
import pickle
import threading
import weakref
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from tabscout.core.errors import StoreError
from tabscout.core.temporary_copies import TemporaryCopy

# A smaller matrix is quicker to send than to store.
MIN_SHARED_BYTES = 2**21
MAX_SHARED_FILES = 64

_received: list[int] = []  # In a worker, the descriptors that came with the call that is being unpickled.
_stored: dict[int, "SharedFile"] = {}  # By the identity of the matrix, for as long as that lives.
_storing = threading.Lock()


class SharedFile:
    """A temporary file that is written by its maker, and read by any worker that is sent it."""

    def __init__(self) -> None:
        self._copy = TemporaryCopy()
        self.descriptor = self._copy.file.fileno()

    def append(self, data: Any) -> None:
        """Add the bytes of a contiguous array."""
        if data.size:
            self._copy.append(data.data.cast("B"))

    def read(self, start: int, length: int) -> bytes:
        return os.pread(self.descriptor, length, start)


class MatrixView:
    """Some rows of a NumPy `matrix` that never changes. Any other pickler may send it as it likes."""

    matrix: Any


def pickled(call: object) -> tuple[bytes, list[SharedFile]]:
    """The message for a worker, and the files to send with it."""
    pickler = _SharingPickler(message := io.BytesIO())
    pickler.dump(call)
    return message.getvalue(), pickler.files


def unpickled(message: bytes, descriptors: Sequence[int]) -> Any:
    """The reverse. The `descriptors` must stay open while the call runs."""
    _received[:] = descriptors
    return pickle.loads(message)


class _SharingPickler(pickle.Pickler):
    def __init__(self, message: io.BytesIO) -> None:
        super().__init__(message, pickle.HIGHEST_PROTOCOL)
        self.files: list[SharedFile] = []

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, SharedFile):
            self.files.append(value)
            return _received_file, (len(self.files) - 1,)
        is_large = isinstance(value, MatrixView) and value.matrix.nbytes >= MIN_SHARED_BYTES
        if is_large and len(self.files) < MAX_SHARED_FILES:
            with suppress(StoreError):  # With no room on the disk, the rows are sent.
                matrix, others = value.matrix, vars(value) | {"matrix": None}
                layout = matrix.shape, matrix.dtype, _order(matrix)
                return _mapped_view, (type(value), others, _file_of(matrix), *layout)
        return NotImplemented


def _order(matrix: Any) -> str:
    return "F" if matrix.flags.f_contiguous else "C"


def _file_of(matrix: Any) -> SharedFile:
    with _storing:
        if id(matrix) not in _stored:
            file = SharedFile()
            file.append(matrix.ravel(_order(matrix)))
            _stored[id(matrix)] = file
            weakref.finalize(matrix, _stored.pop, id(matrix))
        return _stored[id(matrix)]


def _received_file(number: int) -> SharedFile:
    file = object.__new__(SharedFile)
    file.descriptor = _received[number]
    return file


def _mapped_view(
    kind: type[MatrixView], others: dict[str, Any], file: SharedFile, shape: Any, dtype: Any, order: Any
) -> MatrixView:
    import numpy as np

    cells = mmap.mmap(file.descriptor, 0, access=mmap.ACCESS_READ)
    view = object.__new__(kind)
    vars(view).update(others, matrix=np.ndarray(shape, dtype, cells, order=order))
    return view
