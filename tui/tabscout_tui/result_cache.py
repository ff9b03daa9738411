"""Results that the app has worked out, by the inputs that they came from."""

from collections import defaultdict, deque
from typing import Any

MAX_PER_KIND = 4  # A result may hold its sample of the table.

# The kind of result, then all that it depends on. Options are dicts, so keys are compared and never hashed.
ResultKey = tuple[Any, ...]


class ResultCache:
    """The few results of each kind that were last stored."""

    def __init__(self) -> None:
        self._kinds: dict[str, deque[tuple[ResultKey, Any]]] = defaultdict(lambda: deque(maxlen=MAX_PER_KIND))

    def get(self, key: ResultKey) -> Any:
        return next((result for known, result in self._kinds[key[0]] if known == key), None)

    def put(self, key: ResultKey, result: object) -> None:
        entries = self._kinds[key[0]]
        for replaced in [at for at, (known, _) in enumerate(entries) if known == key]:
            del entries[replaced]
        entries.append((key, result))

    def forget(self, kind: str) -> None:
        self._kinds.pop(kind, None)

    def clear(self) -> None:
        self._kinds.clear()
