"""Outputs appear whole or not at all, and never replace an input."""

import os
import re
import secrets
import shutil
import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tabscout.core.errors import StoreError, Unwritable

# A draft names its writer, so that a later write to the folder can tell that it was killed.
MACHINE = f"{zlib.crc32(os.fsencode(os.uname().nodename)):08x}"
DRAFT = re.compile(r"\.tabscout-(?P<machine>[0-9a-f]{8})-(?P<process>[0-9]{1,9})-[0-9a-f]{8}\.part")
ABANDONED_SECONDS = 7 * 24 * 3600


def check_output(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse a path that cannot take an output. Call it before long work, so that the work is not lost."""
    with _writing(path):
        if not path.parent.is_dir():
            raise StoreError(
                f"Cannot write {path}: the folder {path.parent} does not exist. Create it first."
            )
        if path.exists() and not path.is_file():
            raise StoreError(f"Cannot write {path}: it is not a regular file. Give the name of a file.")
        if path.exists() and any(map(path.samefile, filter(os.path.exists, inputs))):
            raise StoreError(f"{path} is an input, and inputs are never changed. Choose another output path.")
        for place in (_followed(path).parent, path):
            if place.exists() and not os.access(place, os.W_OK):
                raise Unwritable(f"Cannot write {path}: {place} is read-only. Choose another output path.")


@contextmanager
def atomic_write(
    path: Path, inputs: Iterable[Path] = (), last: Callable[[Path], None] = lambda draft: None
) -> Iterator[Path]:
    """Yield a draft beside `path`, which takes its place once the block has succeeded.

    `last` is given the finished draft just before that, to write what must change together with it.
    """
    check_output(path, inputs)
    final = _followed(path)
    _remove_abandoned_drafts(final.parent)
    draft = final.with_name(f".tabscout-{MACHINE}-{os.getpid()}-{secrets.token_hex(4)}.part")
    try:
        with _writing(path):
            draft.touch(exist_ok=False)
            if final.exists():
                shutil.copymode(final, draft)
            yield draft
            with draft.open("rb") as written:
                os.fsync(written.fileno())
            last(draft)
            draft.replace(final)
    finally:
        with suppress(OSError):
            draft.unlink()


def write_text(path: Path, text: str, inputs: Iterable[Path] = ()) -> None:
    with atomic_write(path, inputs) as draft:
        draft.write_text(text, encoding="utf-8")


def _followed(path: Path) -> Path:
    return Path(os.path.realpath(path))  # `Path.resolve` raises on a loop of links.


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        reason = error.strerror or error
        raise Unwritable(f"Cannot write {path}: {reason}. Check its permissions and free space.") from error


def _remove_abandoned_drafts(folder: Path) -> None:
    """Another machine's processes cannot be seen, so its drafts go by their age."""
    for draft in folder.glob(".tabscout-*.part"):
        with suppress(OSError):
            if (writer := DRAFT.fullmatch(draft.name)) and (
                time.time() - draft.stat().st_mtime > ABANDONED_SECONDS
                or (writer["machine"] == MACHINE and _has_ended(int(writer["process"])))
            ):
                draft.unlink()


def _has_ended(process: int) -> bool:
    try:
        os.kill(process, 0)
    except ProcessLookupError:
        return True
    return False
