"""A model file is a ZIP of one JSON document and the arrays that it refers to."""

import io
import json
import math
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tabscout.core.atomic import atomic_write
from tabscout.core.errors import LimitError, ReadError
from tabscout.core.limits import MAX_COMPRESSION_RATIO
from tabscout.tasks.cross_validation import failure_reason

FORMAT, VERSION = "tabscout-model", 2
CARD = "model.json"
LARGEST_UNPACKED = 16 * 2**30
PACKED_PER_SECOND = 40e6  # Bytes.
BAD_ARCHIVE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, MemoryError, SyntaxError, TokenError)
BAD_CONTENT = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)


def write_model_file(
    card: dict[str, Any], path: Path, inputs: Iterable[Path], private: bool, seconds: float = math.inf
) -> None:
    """Each array in the `card` becomes a part of its own. They are compressed if `seconds` allow it."""
    arrays: dict[str, NDArray[Any]] = {}

    def refer_to(array: NDArray[Any]) -> dict[str, str]:
        arrays[name := f"arrays/{len(arrays)}.npy"] = array
        return {"$array": name}

    text = json.dumps({"format": FORMAT, "version": VERSION} | card, indent=1, default=refer_to)
    has_time = sum(array.nbytes for array in arrays.values()) < seconds * PACKED_PER_SECOND
    packing = zipfile.ZIP_DEFLATED if has_time else zipfile.ZIP_STORED
    with atomic_write(path, inputs) as draft:
        if private:
            draft.chmod(0o600)
        _write_parts(draft, text, arrays, packing)
        if _unpacked_size(draft) > _largest_unpacked(draft):  # Very regular arrays, such as many zeros.
            _write_parts(draft, text, arrays, zipfile.ZIP_STORED)


def _write_parts(path: Path, card: str, arrays: dict[str, NDArray[Any]], packing: int) -> None:
    with zipfile.ZipFile(path, "w", packing, compresslevel=1) as archive:
        archive.writestr(zipfile.ZipInfo(CARD), card, zipfile.ZIP_DEFLATED)
        for name, array in arrays.items():
            with archive.open(name, "w", force_zip64=True) as part:
                np.save(part, array, allow_pickle=False)


def read_card(path: Path) -> dict[str, Any]:
    """The JSON alone, with references in place of the arrays."""
    with opening(path), zipfile.ZipFile(path) as archive:
        if _unpacked_size(path) > _largest_unpacked(path):
            raise LimitError(
                f"{path} unpacks to far more than a model does, so it is refused. Train it again."
            )
        card: dict[str, Any] = json.loads(archive.read(CARD))
        if card["format"] != FORMAT:
            raise ValueError("it is of another format")
        if card["version"] > VERSION:
            raise ReadError(f"{path} was written by a newer tabscout. Upgrade tabscout.")
    return card


def with_arrays(plain: Any, archive: zipfile.ZipFile) -> Any:
    """A part of the card, with its references replaced by the arrays."""
    if isinstance(plain, list):
        return [with_arrays(item, archive) for item in plain]
    if not isinstance(plain, dict):
        return plain
    if isinstance(plain.get("$array"), str):
        return np.load(io.BytesIO(archive.read(plain["$array"])), allow_pickle=False)
    return {key: with_arrays(item, archive) for key, item in plain.items()}


@contextmanager
def opening(path: Path) -> Iterator[None]:
    """Turns what a missing or damaged model file raises into a message."""
    try:
        yield
    except OSError as error:
        raise ReadError(f"Cannot read {path}: {error.strerror or error}. Check the path.") from error
    except (*BAD_ARCHIVE, *BAD_CONTENT) as error:
        raise ReadError(
            f"{path} is not a whole model file ({failure_reason(error)}). `tabscout train` writes one."
        ) from error


def _unpacked_size(path: Path) -> int:
    with zipfile.ZipFile(path) as archive:
        return sum(part.file_size for part in archive.infolist())


def _largest_unpacked(path: Path) -> int:
    return min(LARGEST_UNPACKED, 2**27 + MAX_COMPRESSION_RATIO * path.stat().st_size)
