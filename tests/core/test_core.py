import subprocess
import sys
from dataclasses import dataclass, field

import numpy as np
import pytest

import tabscout
from tabscout.core.atomic import atomic_write
from tabscout.core.errors import StoreError, unknown
from tabscout.core.plain_data import to_plain
from tabscout_tui.views.blocks import Grid, Line, Number
from tabscout_tui.views.terminal import render


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path):
    path = tmp_path / "out.txt"
    path.write_text("old")
    with pytest.raises(RuntimeError), atomic_write(path) as draft:
        draft.write_text("half")
        raise RuntimeError
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("out.txt", "old")]


def test_an_input_is_not_replaced_even_through_a_link(tmp_path):
    (source := tmp_path / "in.csv").write_text("a")
    (link := tmp_path / "link.csv").symlink_to(source)
    with pytest.raises(StoreError, match="is an input"), atomic_write(link, [source]):
        pass


def test_an_unknown_name_is_answered_with_the_nearest():
    assert "Did you mean 'Species'?" in str(unknown("column", "speces", ["width", "Species"]))


def test_results_become_finite_json():
    @dataclass
    class Result:
        about: dict
        class_: str
        score: float
        hidden: int = field(repr=False)

    assert to_plain(Result({"rows": np.int64(3)}, "a", np.nan, 1)) == {"rows": 3, "class": "a", "score": None}


def test_views_show_escapes_and_markup_as_text_within_the_width():
    grid = Grid(["name", "n"], [["[b]\x1b[2J" + "x" * 80, Number(1, "1")]])
    lines = render([Line("a\x07b"), grid], 40).plain.split("\n")
    assert lines[0] == "a\\x07b"
    assert lines[2].startswith("[b]\\x1b[2Jx") and lines[2].endswith("…  1") and len(lines[2]) == 40


@pytest.mark.parametrize("name", tabscout.__all__)
def test_every_exported_name_exists(name):
    assert getattr(tabscout, name).__name__ == name


def test_the_library_and_the_help_load_nothing_heavy():
    code = """
import sys, tabscout
from tabscout_tui.commands.main import cli
cli(["--help"], standalone_mode=False)
print("loaded:", [name for name in ("polars", "numpy", "sklearn", "textual") if name in sys.modules])
"""
    assert "loaded: []" in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
