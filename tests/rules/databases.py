"""Run a SQL export in real databases. Each function takes the columns' SQL types and the rows."""

import json
import os
import shutil
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager
from datetime import date
from datetime import time as time_of_day
from pathlib import Path

import duckdb
import pytest


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def table(types):
    return f"CREATE TEMP TABLE t (place INTEGER, {', '.join(f'{quoted(n)} {t}' for n, t in types.items())})"


def insert(rows):
    def literal(cell):
        return "NULL" if cell is None else "'" + str(cell).replace("'", "''") + "'"

    values = (f"({place}, {', '.join(map(literal, row))})" for place, row in enumerate(rows))
    return f"INSERT INTO t VALUES {', '.join(values)}"


def in_sqlite(expression, types, rows):
    rows = [[str(cell) if isinstance(cell, date | time_of_day) else cell for cell in row] for row in rows]
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(table(types))
        database.executemany(f"INSERT INTO t VALUES (NULL{', ?' * len(types)})", rows)
        return [row[-1] for row in database.execute(f"SELECT *, {expression} AS prediction FROM t")]


def in_duckdb(expression, types, rows):
    with duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False}) as database:
        database.execute(f"{table(types)}; {insert(rows)}")
        found = database.execute(f"SELECT {expression} AS prediction FROM t ORDER BY place").fetchall()
        return [row[0] for row in found]


@contextmanager
def postgresql():
    """Start a server of its own, on a socket in a temporary folder, and yield a function like those above."""
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if initdb is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL is not installed.")
    programs = Path(initdb).resolve().parent
    user = "nobody" if os.geteuid() == 0 else None  # The server refuses to run as root.
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        own = {"user": user, "cwd": folder, "env": {"LC_ALL": "C"}, "stdout": subprocess.DEVNULL}
        data = ["-D", f"{folder}/data"]
        setup = ["--no-sync", "--encoding=UTF8", "--auth=trust", "--username=test"]
        subprocess.run([programs / "initdb", *data, *setup], check=True, **own)
        client = [programs / "psql", "-XAtq", "-v", "ON_ERROR_STOP=1", "-h", folder, "-U", "test", "postgres"]

        def send(script):
            utf8 = {"PGCLIENTENCODING": "UTF8", "PGTZ": "America/Lima"}
            return subprocess.run(client, input=script.encode(), capture_output=True, env=utf8)

        def in_postgresql(expression, types, rows):
            done = send(
                f"{table(types)}; {insert(rows)}; SELECT json_agg({expression} ORDER BY place) FROM t"
            )
            assert done.returncode == 0, done.stderr.decode()
            return json.loads(done.stdout)

        options = ["-k", folder, "-c", "listen_addresses=", "-c", "fsync=off"]
        with subprocess.Popen(
            [programs / "postgres", *data, *options], stderr=subprocess.DEVNULL, **own
        ) as server:
            try:
                while send("SELECT 1").returncode:
                    assert server.poll() is None, "The server did not start."
                    time.sleep(0.05)
                yield in_postgresql
            finally:
                server.terminate()
