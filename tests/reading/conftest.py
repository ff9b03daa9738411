import pytest

from tabscout.profiling.profile import profile_table
from tabscout.reading import delimited
from tabscout.reading.settings import Settings
from tabscout.reading.table import open_table


@pytest.fixture
def write(tmp_path):
    def write(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def profile(write):
    """The profile of some text or bytes."""
    return lambda content, kinds={}, **given: profile_table(
        open_table(write(content), Settings(**given)), kinds
    )


@pytest.fixture
def small_blocks(monkeypatch):
    """A few kilobytes then take the path of a large file."""
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 1024)
