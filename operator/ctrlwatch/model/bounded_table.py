"""A table for keys that come from outside, and so must not grow without end."""

from collections.abc import Callable
from typing import Generic, TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")


class BoundedTable(Generic[Key, Value]):
    """Keeps what was used lately, in two generations, so that a hit costs one dict look-up."""

    def __init__(self, limit: int, on_overflow: Callable[[int], None] | None = None) -> None:
        self._generation_size = limit // 2
        self._on_overflow = on_overflow
        self._young: dict[Key, Value] = {}
        self._old: dict[Key, Value] = {}

    def get(self, key: Key) -> Value | None:
        value = self._young.get(key)
        if value is None:
            value = self._old.pop(key, None)
            if value is not None:
                self.put(key, value)
        return value

    def put(self, key: Key, value: Value) -> None:
        if len(self._young) >= self._generation_size:
            if self._old and self._on_overflow:
                self._on_overflow(len(self._old))
            self.age()
        self._young[key] = value

    def discard(self, key: Key) -> None:
        self._young.pop(key, None)
        self._old.pop(key, None)

    def age(self) -> None:
        """Forgets whatever was not used since the last call."""
        self._old, self._young = self._young, {}
