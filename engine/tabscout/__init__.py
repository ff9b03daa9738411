"""See what a table holds, what is wrong with it, and which classifier to use.

The public names are listed in `__init__.pyi`. Each is imported at its first use, which keeps this quick.
"""

from functools import cache
from importlib import import_module


@cache
def _modules() -> dict[str, str]:
    """Each public name's module."""
    import ast
    from pathlib import Path

    stub = ast.parse(Path(__file__).with_suffix(".pyi").read_text(encoding="utf-8"))
    imports = (node for node in stub.body if isinstance(node, ast.ImportFrom))
    return {alias.name: str(node.module) for node in imports for alias in node.names}


def __getattr__(name: str) -> object:
    if name == "__all__":
        return list(_modules())
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name not in _modules():
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_modules()[name]), name)


def __dir__() -> list[str]:
    return list(_modules())
