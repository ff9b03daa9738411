"""File names as a shell completes them."""

import os
from pathlib import Path

from tabscout.core.errors import TabscoutError


def require_files(*paths: Path) -> None:
    """Refuse a mistyped name at once, not after further questions."""
    for path in paths:
        if not path.is_file():
            raise TabscoutError(f"There is no file named {path}. Tab completes a name.")


def complete_path(text: str) -> list[str]:
    folder, slash, start = text.rpartition("/")
    try:
        with os.scandir(Path(folder + slash).expanduser()) as entries:
            return sorted(
                folder + slash + entry.name + ("/" if entry.is_dir() else "")
                for entry in entries
                if entry.name.startswith(start) and (start or not entry.name.startswith("."))
            )
    except (OSError, RuntimeError, ValueError):
        return []


def typed_path(text: str) -> Path:
    return Path(os.path.expanduser(text.strip()))  # noqa: PTH111  (pathlib's raises for an unknown user)
