"""The models and meta-features that this user added. They name code, so they stay out of the shared base."""

import json
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from tabscout.core.atomic import write_text
from tabscout.core.errors import StoreError
from tabscout.core.folders import data_folder

VERSION = 1


@dataclass(frozen=True)
class UserAdditions:
    """The user's models, as {"estimator": import path, "settings": {...}}, and meta-features' formulas."""

    models: dict[str, dict[str, Any]] = field(default_factory=dict)
    features: dict[str, str] = field(default_factory=dict)


def _path() -> Path:
    return data_folder() / "additions.json"


def read_additions() -> UserAdditions:
    path = _path()
    if not os.path.exists(path):  # noqa: PTH110  (Path raises in a folder that is closed to us.)
        return UserAdditions()
    try:
        stored = json.loads(path.read_bytes())
        if stored["version"] > VERSION:
            raise StoreError(f"{path} was written by a newer tabscout. Upgrade tabscout.")
        models = {
            name: {"estimator": str(model["estimator"]), "settings": dict(model.get("settings", {}))}
            for name, model in stored.get("models", {}).items()
        }
        return UserAdditions(models, {name: str(text) for name, text in stored.get("features", {}).items()})
    except (OSError, ValueError, TypeError, KeyError, AttributeError) as error:
        raise StoreError(f"Cannot read {path}: {error!r}. Correct it, or move it away.") from error


def write_additions(additions: UserAdditions) -> None:
    write_text(_path(), json.dumps({"version": VERSION, **asdict(additions)}, indent=2) + "\n")
