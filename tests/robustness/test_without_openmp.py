"""LightGBM's import raises OSError on a machine without libgomp."""

import json
import os
import subprocess
import sys

from models.racing import only, rings

PROGRAM = """
import json, sys
from click.testing import CliRunner
from tabscout.workflows.data import task_rows
from tabscout_tui.commands.main import cli

task_rows.MAX_CELLS, task_rows.MIN_ROWS_OF_WIDE_TABLES = 1, 150
results = [CliRunner().invoke(cli, command) for command in json.loads(sys.argv[1])]
print(json.dumps([(result.exit_code, result.output) for result in results]))
"""


def test_commands_work_and_give_the_cure_once(tmp_path):
    only("lda", "lightgbm")
    (tmp_path / "lightgbm.py").write_text("raise OSError('libgomp.so.1: cannot open shared object file')")
    rings(300).write_csv(table := tmp_path / "rings.csv")
    names = [["compare"], ["characterize"], ["train", "-o", str(tmp_path / "a.model")]]
    commands = [[*name, str(table), "--folds", "2", "--validation", "random"] for name in names]
    path = os.pathsep.join([str(tmp_path), *sys.path])
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM, json.dumps(commands)],
        env={**os.environ, "PYTHONPATH": path, "COLUMNS": "200"},
        capture_output=True,
        check=True,
    )
    results = json.loads(done.stdout)
    assert [(code, output.count("libgomp1")) for code, output in results] == [(0, 1)] * len(commands)
    assert "Rows used: 150 of 300. Only lightgbm goes on to all rows" in results[-1][1]
