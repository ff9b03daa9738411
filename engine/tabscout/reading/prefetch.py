"""Read the next batch while the last is being worked on."""

from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

Item = TypeVar("Item")


def prefetch(items: Iterator[Item], waiting: Callable[[], None]) -> Generator[Item, None, None]:
    """Yield the items, each made in a thread. `waiting` is called while one is late, and may raise."""
    pool = ThreadPoolExecutor(1, "tabscout-read")
    try:
        coming = pool.submit(next, items, None)
        while True:
            while not wait([coming], 0.2).done:
                waiting()
            if (item := coming.result()) is None:
                return
            coming = pool.submit(next, items, None)
            yield item
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
