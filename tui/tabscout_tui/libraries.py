"""Imports the heavy libraries for jobs, one thread at a time.

Python locks each module apart. Two threads that enter NumPy or scikit-learn by different modules are handed
half-made ones, and the library stays broken. So a job names the libraries that it needs, and starts once
they are whole.
"""

import threading
from importlib import import_module
from typing import Literal

import tabscout

# "tables" is polars and NumPy, for reading and profiling. "models" is the whole engine, with scikit-learn.
Libraries = Literal["none", "tables", "models"]

_turn = threading.Lock()
_loaded: set[Libraries] = {"none"}


def load_libraries(libraries: Libraries) -> None:
    if libraries in _loaded:
        return
    with _turn:
        import_module("numpy")
        import_module("polars")
        _loaded.add("tables")
    if libraries == "models":
        with _turn:
            for name in dir(tabscout):
                getattr(tabscout, name)
            _loaded.add("models")
