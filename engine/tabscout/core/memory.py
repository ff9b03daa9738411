"""How much memory there is, and how a process is held to its share."""

import os
import resource
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

PAGE_BYTES = os.sysconf("SC_PAGE_SIZE")


def total_memory(root: Path = Path("/")) -> int:
    """The bytes of the machine, or the limit of the container or batch job if that is lower."""
    return min([os.sysconf("SC_PHYS_PAGES") * PAGE_BYTES, *_cgroup_limits(root)])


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
