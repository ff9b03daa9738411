"""How much memory there is, and how a process is held to its share."""

import os
import re
import resource
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from tabscout.core.errors import ArgumentError

PAGE_BYTES = os.sysconf("SC_PAGE_SIZE")
UNITS = "kMGT"
MIN_SIZE = 10**6


def total_memory(root: Path = Path("/")) -> int:
    """The bytes of the machine, or the limit of the container or batch job if that is lower."""
    return min([os.sysconf("SC_PHYS_PAGES") * PAGE_BYTES, *_cgroup_limits(root)])


def parse_size(size: int | str) -> int:
    """The bytes in `2G`, `1.5 GB` or `800MiB`. A unit is a power of 1,000, or with an `i` of 1,024."""
    found = re.fullmatch(rf"\s*(\d{{1,18}}(?:\.\d+)?)\s*(?:([{UNITS}])(i?))?b?\s*", str(size), re.IGNORECASE)
    number, unit, binary = found.groups() if found else (0, None, None)
    power = UNITS.lower().index(unit.lower()) + 1 if unit else 0
    if (parsed := int(float(number) * (1024 if binary else 1000) ** power)) < MIN_SIZE:
        raise ArgumentError(f"{size!r} is no size of memory. Give a number with a unit, such as 800M or 4G.")
    return parsed


def format_size(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"


def limit_growth(allowed_bytes: int) -> None:
    """Make allocations fail once this process has grown by so much. Only Linux enforces it."""
    with suppress(OSError):
        data_pages = int(Path("/proc/self/statm").read_text().split()[5])
        limit = data_pages * PAGE_BYTES + allowed_bytes
        soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
        if soft == resource.RLIM_INFINITY or limit < soft:
            resource.setrlimit(resource.RLIMIT_DATA, (limit, hard))


def _cgroup_limits(root: Path) -> Iterator[int]:
    """The limits on this process's control group and on those above it, in versions 1 and 2."""
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if controllers not in ("", "memory"):
                continue
            name = "memory.limit_in_bytes" if controllers else "memory.max"
            group = Path(path.lstrip("/"))
            for folder in (group, *group.parents):
                with suppress(OSError, ValueError):  # A group without a limit says "max".
                    yield int((root / "sys/fs/cgroup" / controllers / folder / name).read_text())
