"""Outputs appear whole or not at all, and never replace an input."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from tabscout.core.errors import StoreError


def check_output(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse a path that cannot take an output. Call it before long work, so that the work is not lost."""
    if not path.parent.is_dir():
        raise StoreError(f"Cannot write {path}: the folder {path.parent} does not exist. Create it first.")
    if not path.exists():
        return
    if not path.is_file():
        raise StoreError(f"Cannot write {path}: it is not a regular file. Give the name of a file.")
    if any(source.exists() and path.samefile(source) for source in inputs):
        raise StoreError(f"{path} is an input, and inputs are never changed. Choose another output path.")


@contextmanager
def atomic_write(path: Path, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """Yield a draft beside `path`, which takes its place once the block has succeeded."""
    check_output(path, inputs)
    final = path.resolve()
    draft = final.with_name(f".tabscout-{secrets.token_hex(4)}.part")
    try:
        draft.touch(exist_ok=False)
        if final.exists():
            shutil.copymode(final, draft)
        yield draft
        with draft.open("rb") as written:
            os.fsync(written.fileno())
        draft.replace(final)
    except OSError as error:
        reason = error.strerror or error
        raise StoreError(f"Cannot write {path}: {reason}. Check its permissions and free space.") from error
    finally:
        draft.unlink(missing_ok=True)
