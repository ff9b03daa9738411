"""Input past each stated limit, at its real size, is refused in little memory and time."""

import io
import os
import resource
import struct
import sys
import zipfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from robustness.children import run
from tabscout.core.errors import LimitError
from tabscout.reading.inputs import InputFile, zstd

MB = 2**20
MAX_GROWTH = 500 * MB
MAX_CPU_SECONDS = 20


@contextmanager
def capped():
    """Libraries reserve far more addresses than they use, so the cap is on the peak of resident memory."""

    def peak():
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)

    resource.setrlimit(resource.RLIMIT_CPU, (MAX_CPU_SECONDS, MAX_CPU_SECONDS))
    before = peak()
    try:
        yield
    finally:
        assert peak() - before < MAX_GROWTH


def packed(head, piece, times):
    """Frames of zstd can be joined, so a huge content takes no time to make."""
    return zstd.compress(head) + zstd.compress(piece) * times


def claiming(size, source):
    """The archive, with its last member said to unpack to `size`."""
    content = bytearray(Path(source).read_bytes())
    struct.pack_into("<I", content, content.rindex(b"PK\1\2") + 24, size)
    return bytes(content)


def workbook():
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("xl/workbook.xml", "")
    Path("book").write_bytes(file.getvalue())
    return claiming(2**31 + 1, "book")


def sparse(head, size):
    Path("input").write_bytes(head)
    os.truncate("input", size)


def wide(width, between=","):
    return between.join(f"c{n}" for n in range(width)).encode()


ROWS = b"a,b\n" + b"1,2\n" * 100_000
ARFF = b"@relation r\n@attribute a real\n@attribute b real\n@data\n"
PROFILE = "profile input"
CASES = {
    "first line": (PROFILE, lambda: packed(b"a", b"x" * MB, 4000), "line is longer"),
    "later line": (PROFILE, lambda: packed(ROWS, b"x" * MB, 4000), "line is longer"),
    "ARFF line": (PROFILE, lambda: packed(ARFF, b"1" * MB, 4000), "line is longer"),
    "JSON line": (PROFILE, lambda: packed(b'{"a": 1}\n{"a": "', b"x" * MB, 4000), "line is longer"),
    "columns": (PROFILE, lambda: (wide(100_001) + b"\n") * 2, "limit is 100,000"),
    "JSON columns": (PROFILE, lambda: b'{"' + wide(100_001, '":1,"') + b'":1}\n', "limit is 100,000"),
    "ARFF columns": (
        PROFILE,
        lambda: packed(b"@relation r\n", b"@attribute a real\n" * 50_000, 500),
        "limit is 100,000",
    ),
    "block cells": (
        PROFILE,
        lambda: wide(3000) + b"\n" + (b"1," * 2999 + b"1\n") * 200 + b"1\n" * 500_000,
        "far fewer",
    ),
    "workbook": (PROFILE, workbook, "limit for a workbook"),
    "classes": (
        "recommend input",
        lambda: b"x,class\n" + b"".join(b"%d,k%d\n" % (n % 7, n % 1001) for n in range(5005)),
        "more than 1,000",
    ),
    "folds": ("compare iris.csv --folds 101", lambda: b"", "100"),
    "base": ("base import input", lambda: sparse(b"{", 256 * MB + 1), "over 256 MB"),
    "rules size": ("rules iris.csv --check input", lambda: sparse(b"IF", 4 * MB + 1), "over 4 MB"),
    "rules": ("rules iris.csv --check input", lambda: b"IF a > 1 THEN b\n" * 2001, "2,000 rules"),
    "recipe": (
        "prepare iris.csv --recipe input",
        lambda: sparse(b'{"format": "tabscout recipe"', 257 * MB),
        "over 256 MB",
    ),
    "model": ("predict input iris.csv -o out.csv", lambda: claiming(2**31, "rings-1.model"), "far more"),
}


@pytest.mark.parametrize("case", CASES)
def test_past_a_limit(case):
    line, make, message = CASES[case]
    if (content := make()) is not None:
        Path("input").write_bytes(content)
    status, errors = run(line, capped)
    assert status in (1, 2) and message in errors


def unpack():
    with pytest.raises(LimitError, match="unpacks to more"):
        all(InputFile("input", Path("input")).chunks(MB))


def test_past_the_limit_for_unpacking():
    Path("input").write_bytes(packed(ROWS, b"1,2\n" * MB, 25_000))
    assert run(unpack, capped) == (0, "")
