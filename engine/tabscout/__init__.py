"""See what a table holds, what is wrong with it, and which classifier to use.

Each name is imported when it is first used, so `import tabscout` costs nothing.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "TabscoutError": "core.errors",
    "Stopped": "core.errors",
    "Dataset": "workflows.dataset",
    "profile": "workflows.profile",
    "characterize": "workflows.characterize",
    "recommend": "workflows.recommend",
    "compare": "workflows.compare",
    "teach": "workflows.teach",
    "learn": "workflows.learn",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tabscout' has no attribute {name!r}")
    return getattr(import_module(f"tabscout.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
