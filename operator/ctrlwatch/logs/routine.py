"""Learns which call sites of a klog log say nothing, so that few of their lines are parsed."""

import re
from collections.abc import Hashable

FIRST_LINES = 20
"""Of a call site, which are all parsed."""
THEN_EVERY = 31
_MOST_SITES = 2000
_SAYS_SOMETHING = -1

_INFO_SITE = re.compile(rb"(?:\S++ )?I\d{4} [\d:.]++ ++\d++ (\S++ \S{0,20}+)")
# A request that waited under a second, a Normal Event, and library-go's diff of a status.
_NO_NEWS = re.compile(
    rb"(?:\S++ )?I\d{4} [^\]]{0,100}+\] (?:(?:Waited for|Throttling request took) [\d.]++ms"
    rb"|Event\(v1\.ObjectReference\{[^}]{0,1000}+\}\): type: 'Normal'|\S{1,300}+ diff \{)"
)


def is_no_news(line: bytes) -> bool:
    return _NO_NEWS.match(line) is not None


class RoutineLines:
    def __init__(self) -> None:
        self._silent: dict[Hashable, int] = {}
        """By call site, first word and known words: how many such lines there have been."""
        self._asked: Hashable = None

    def may_skip(self, line: bytes, hits: list[tuple[int, int, int]]) -> bool:
        """`hits` are the known words in the line. If it is not skipped, `parsed` must follow."""
        self._asked = None
        if not (site := _INFO_SITE.match(line)):
            return False
        key = site[1], *[hit[0] for hit in hits]
        count = self._silent.get(key, 0)
        if count == _SAYS_SOMETHING or (not count and len(self._silent) >= _MOST_SITES):
            return False
        self._silent[key], self._asked = count + 1, key
        return count >= FIRST_LINES and count % THEN_EVERY != 0

    def parsed(self, *, said_something: bool) -> None:
        if said_something and self._asked:
            self._silent[self._asked] = _SAYS_SOMETHING
