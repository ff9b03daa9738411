"""What `import tabscout` gives to programs and to type checkers."""

import subprocess
import sys
import tomllib
from pathlib import Path

import tabscout

ROOT = Path(__file__).parents[1]


def test_importing_loads_no_large_library():
    code = (
        "import sys, tabscout; tabscout.Dataset('a.csv'); tabscout.Recipe('impute mean'); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "polars", "sklearn", "pandas"}.intersection(loaded)


def test_the_version_is_the_projects():
    assert tabscout.__version__ == tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]


def test_every_error_is_exported():
    for name in tabscout.__all__:
        assert getattr(tabscout, name).__name__ == name

    def family(error):
        return [error, *(member for child in error.__subclasses__() for member in family(child))]

    errors = [error for error in family(tabscout.TabscoutError) if error.__module__.startswith("tabscout.")]
    assert [error for error in errors if error.__name__ not in tabscout.__all__] == []
