"""Read the next batch while the last is being worked on."""

from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

Item = TypeVar("Item")


def read_ahead(items: Iterator[Item], waiting: Callable[[], None]) -> Generator[Item, None, None]:
    """Yield the items, each made in a thread. `waiting` is called while one is late, and may raise to stop."""
    pool = ThreadPoolExecutor(1, "tabscout-read")
    try:
        coming = [pool.submit(next, items, None) for _ in range(2)]
        while True:
            while not wait(coming[:1], 0.2).done:
                waiting()
            if (item := coming.pop(0).result()) is None:
                return
            coming.append(pool.submit(next, items, None))
            yield item
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
