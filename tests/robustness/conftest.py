import shutil

import pytest
from click.testing import CliRunner

from tabscout.store import knowledge
from tabscout.store.exchange import read_entries, write_entries
from tabscout_tui.commands.main import cli


@pytest.fixture(scope="session")
def tiny_bundle(small_bundle):
    write_entries(read_entries(small_bundle)[:4], path := small_bundle.with_name("tiny.jsonl"))
    return path


@pytest.fixture(autouse=True)
def desk(tmp_path, fixtures, bundle, tiny_bundle, monkeypatch):
    """The working folder, with a table and a sample of each stored format."""
    shutil.copy(fixtures / "iris.csv", tmp_path)
    shutil.copytree(fixtures / "stored", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(knowledge, "BUNDLED", tiny_bundle)


@pytest.fixture
def command():
    """Runs a command line in this process. What would be a traceback fails the test."""
    return lambda line: CliRunner().invoke(cli, line.split(), catch_exceptions=False)
