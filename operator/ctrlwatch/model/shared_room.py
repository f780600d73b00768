"""Counts what is kept for each namespace, so that one cannot use up the room of all."""

from collections import Counter


class SharedRoom:
    def __init__(self, limit: int) -> None:
        """Past `limit`, only a namespace with under a hundredth of it gets more, up to twice it."""
        self._limit, self._total = limit, 0
        self._taken: Counter[str] = Counter()

    def take(self, namespace: str) -> bool:
        is_small = self._taken[namespace] < self._limit // 100
        if self._total >= self._limit * (2 if is_small else 1):
            return False
        self._taken[namespace] += 1
        self._total += 1
        return True

    def free(self, namespace: str) -> None:
        self._taken[namespace] -= 1
        self._total -= 1
        if not self._taken[namespace]:
            del self._taken[namespace]
