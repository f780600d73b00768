"""Finds a line that keeps coming about one object, whatever its wording.

Parsing every line would be too slow, so the log is sampled: about one line for each two seconds
of its time. A line that is seen twice is then searched for, until it stops coming. A line that
the sampling misses can only make a loop look slower than it is.
"""

import re
from collections import deque
from functools import lru_cache

from msgspec import Struct

from ctrlwatch.logs.meaning.errors import subject_in
from ctrlwatch.logs.reading.formats import Record
from ctrlwatch.logs.reading.levels import Level
from ctrlwatch.model.bounded_table import BoundedTable
from ctrlwatch.model.log_signals import LONGEST_REPEAT_GAP, Line, LineRepeated, WaitLogged
from ctrlwatch.model.refs import ReconcileKey, Source

_SECONDS_PER_SAMPLE = 2
_LONGEST_STRIDE = 64 * 1024
_MEASURED_SECONDS = 5
_SEEN_TWICE_WITHIN = 300
_MOST_SEARCHES = 8
# A wait is searched for only while few searches run, so that waits crowd out no loop.
_MOST_SEARCHES_WITH_WAITS, _WAIT_SEARCHED_FOR = 3, 70
_LONGEST_LINE = 1500
# A process that works through many objects names what they share, such as a Secret, for each.
_MANY_OBJECTS, _MANY_OBJECTS_WITHIN = 4, 20

_NO_KEY = ReconcileKey("", "", "")
_WORD = re.compile(r"(?<![\w.-])[A-Za-z_.-]++(?!\d)", re.ASCII)
_PLAIN_WORDS = re.compile(r"[A-Za-z][A-Za-z ]{2,80}")
# Lines that come at any pace in a healthy process: progress, probes and requests that it serves.
_EXPECTED_TO_REPEAT = re.compile(
    r"(?i)\b(?:wait|await|progress|not (?:yet )?(?:ready|available|complete|finished)|still\b"
    r"|remaining|pending|percent|roll(?:ing|out)|drain|evict|sleep|poll|prob(?:e|ing)|health"
    r"|heartbeat|renew|lease|scrap|metric|download|upload|cop(?:ied|ying)|transferr|admission"
    r"|validat|mutat|defaulting|webhook|too (?:few|many) replicas|served|serving|http\b)"
    r"|\d ?%|\b\d++(?:/| of | out of )\d++\b|(?-i:\b(?:GET|POST|PUT|PATCH|DELETE|HEAD|LIST)\b)"
)
_REQUEST_FIELDS = frozenset(("method", "verb", "URI", "uri", "latency", "remote_addr", "progress"))


class RepeatCandidate(Struct):
    """A line that may be one of a loop."""

    record: Record
    key: ReconcileKey
    kind: str
    hashes: tuple[int, ...] | None = None
    """Of its wording and of its content, once they are needed."""


def candidate(line: Line, record: Record) -> RepeatCandidate:
    # A warning tells of an object's state, not of work on it.
    if len(line.text) > _LONGEST_LINE or record.level >= Level.WARNING:
        return RepeatCandidate(record, _NO_KEY, "")
    key, kind, _ = subject_in(record)
    return RepeatCandidate(record, ReconcileKey("", *key[1:]) if key.name else _NO_KEY, kind)


class _Search(Struct):
    shorter: bytes
    longer: bytes
    """One is the line's words, and the other its object's name."""
    until: float
    found: int = -1
    """The offset in the log of its next line, or of the block's end."""


class RepeatFinder:
    def __init__(self, shortest_stride: int) -> None:
        self._shortest_stride = self._stride = shortest_stride
        self._measured_from: tuple[float, int] | None = None
        self._seen: BoundedTable[tuple[Source, ReconcileKey, int], tuple[float, int]]
        self._seen = BoundedTable(500)
        """When each line last came, and a hash of all but its time."""
        self._objects: BoundedTable[str, float] = BoundedTable(500)
        self._new_objects: deque[float] = deque(maxlen=_MANY_OBJECTS)
        self._searches: dict[tuple[Source, ReconcileKey, int], _Search] = {}

    def next_wanted(self, block: bytes, offset: int, position: int) -> int:
        """A position in the next line to parse. `offset` is that of the block in the log."""
        here = offset + position
        has_no_times = self._measured_from is None and here > _LONGEST_STRIDE
        wanted = here + -here % (_LONGEST_STRIDE if has_no_times else self._stride)
        for search in self._searches.values():
            if search.found <= here:
                search.found = offset + _find(search, block, position)
            if search.found < wanted:
                wanted = search.found
        return wanted - offset

    def advance(self, now: float, offset: int) -> None:
        """Takes the time and the offset of a line that was parsed."""
        then, start = self._measured_from = self._measured_from or (now, offset)
        if abs(now - then) < _MEASURED_SECONDS and offset - start < 16 * self._stride:
            return
        self._measured_from = now, offset
        wanted = (offset - start) * _SECONDS_PER_SAMPLE / max(abs(now - then), 0.001)
        stride = 1 << max(0, int(wanted).bit_length() - 1)
        self._stride = min(max(stride, self._shortest_stride), _LONGEST_STRIDE)
        self._searches = {key: one for key, one in self._searches.items() if one.until >= now}

    def offer(self, line: Line, now: float, candidate: RepeatCandidate) -> LineRepeated | None:
        """Takes a line that gave no other signal."""
        key, record = candidate.key, candidate.record
        if not key.name or self._is_one_of_many(key, now):
            return None
        if candidate.hashes is None:
            candidate.hashes = _hashes(line, record, key.name)
        if not candidate.hashes:
            return None
        wording, content = candidate.hashes
        same = line.source, key, wording
        last, last_content = self._seen.get(same) or (None, 0)
        self._seen.put(same, (now, content))
        if last is None or abs(now - last) > _SEEN_TWICE_WITHIN:
            return None
        if search := self._searches.get(same):
            search.until = now + LONGEST_REPEAT_GAP
        elif len(self._searches) < _MOST_SEARCHES:
            self._searches[same] = _search_for(record.message, key, now + LONGEST_REPEAT_GAP)
        if not 0 <= now - last <= LONGEST_REPEAT_GAP:
            return None
        return LineRepeated(line, key, wording, content == last_content, candidate.kind)

    def follow(self, wait: WaitLogged) -> None:
        """Searches for the next lines of a wait that only the sampling would find."""
        if wait.line.time is None:
            return
        same, until = (
            (wait.line.source, wait.key, wait.content),
            wait.line.time + _WAIT_SEARCHED_FOR,
        )
        if search := self._searches.get(same):
            search.until = until
        elif len(self._searches) < _MOST_SEARCHES_WITH_WAITS:
            self._searches[same] = _search_for(wait.words, wait.key, until)

    def _is_one_of_many(self, key: ReconcileKey, now: float) -> bool:
        path = f"{key.namespace}/{key.name}"
        last = self._objects.get(path)
        self._objects.put(path, now)
        if last is None or abs(now - last) > _MANY_OBJECTS_WITHIN:
            self._new_objects.append(now)
            return False
        recent = self._new_objects
        return len(recent) == _MANY_OBJECTS and abs(now - recent[0]) <= _MANY_OBJECTS_WITHIN


@lru_cache(maxsize=256)
def _is_expected(message: str) -> bool:
    return _EXPECTED_TO_REPEAT.search(message) is not None


def _hashes(line: Line, record: Record, name: str) -> tuple[int, ...]:
    """Empty for a line that is expected to repeat."""
    if _is_expected(record.message.replace(name, "")):
        return ()
    if not _REQUEST_FIELDS.isdisjoint(record.fields):
        return ()
    values = (value for value in record.fields.values() if value != record.stamp)
    return hash(tuple(_WORD.findall(line.text))), hash((record.message, *map(str, values)))


def _search_for(message: str, key: ReconcileKey, until: float) -> _Search:
    words = max(_PLAIN_WORDS.findall(message), key=len, default="")
    shorter, longer = sorted((words.encode(), key.name.encode()), key=len)
    return _Search(shorter, longer, until)


def _find(search: _Search, block: bytes, position: int) -> int:
    """A position in the next line that holds both its words and its name, or the block's end."""
    while (found := block.find(search.longer, position)) >= 0:
        position = block.index(b"\n", found) + 1
        if search.shorter in block[block.rfind(b"\n", 0, found) + 1 : position]:
            return found
    return len(block)
