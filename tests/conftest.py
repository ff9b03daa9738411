from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test stores into an empty home of its own."""
    folder = tmp_path / "home"
    monkeypatch.setenv("TABSCOUT_HOME", str(folder))
    return folder


@pytest.fixture(scope="session")
def fixtures():
    return Path(__file__).parent.parent / "fixtures"
