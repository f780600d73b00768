"""One log of the input: where it came from, and its signals in the spool."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from msgspec.structs import astuple

from ctrlwatch.bundles.logs.spool import Block, BlockWriter, Spool
from ctrlwatch.logs.limits import ReadStats
from ctrlwatch.logs.meaning.patterns import CompiledPatterns
from ctrlwatch.logs.reader import LogReader
from ctrlwatch.model.log_signals import (
    Crashed,
    ErrorLogged,
    LineRepeated,
    LogEnded,
    LogSignal,
    PanicSurvived,
    ProcessStarted,
)
from ctrlwatch.model.refs import Controller, ObjectRef, Source
from ctrlwatch.model.text import printable
from ctrlwatch.objects.controllers import is_server
from ctrlwatch.outputs.reports.report import LONGEST_PATH

NUMBERS_PER_BLOCK = 4096
_BLOCK_CHARACTERS = 6 << 10
_OF_ANY_PROGRAM = {Crashed, ErrorLogged, LineRepeated, LogEnded, PanicSurvived, ProcessStarted}

SignalRow = tuple[float | None, int, str, Source | None, type[LogSignal], list[Any]]
"""A signal as it is stored, which is twice as quick as storing it whole: its line's time, number,
text and named source, its type, and its other fields."""


class Container(NamedTuple):
    pod: ObjectRef
    name: str


class Origin(NamedTuple):
    name: str
    """What evidence cites."""
    path: str = ""
    container: Container | None = None
    service: str = ""
    """What an export calls the writer, where it names no pod."""
    own_clock: bool = False
    """It was not collected together with the rest of the input."""
    lines_before: int = 0

    @property
    def shown_name(self) -> str:
        return printable(self.name, LONGEST_PATH)


class SavedLog(NamedTuple):
    origin: Origin
    signals: Sequence[Block]
    named_sources: tuple[Source, ...]
    """The writers that its lines name in a prefix."""
    first_signal_time: float | None
    last_time: float | None
    stats: ReadStats
    silence: float = 0
    """Seconds from its last line to the end of the export that it is part of."""
    line_numbers: Sequence[Block] = ()
    """Each line's number in the file, if lines were unpacked or put in order."""
    is_searched: bool = False
    """It is a server's, so it was only searched for faults."""
    uses_the_api: bool = False
    """It tells of a reconcile, a lease, a watch or a request."""

    def on_shared_clock(self) -> "SavedLog":
        return self._replace(origin=self.origin._replace(own_clock=False))


class LogRecorder:
    """Reads one log into the spool. `now` is a time not before the log's end."""

    def __init__(
        self,
        origin: Origin,
        now: float,
        spool: Spool,
        patterns: CompiledPatterns | None,
        *,
        kubelet: bool = False,
    ) -> None:
        self._origin = origin
        # It stands for the log's writer until all of the input is known.
        self._source = Source(Controller(""), origin.name)
        self._is_searched = not kubelet and _is_a_servers(origin)
        self._types: set[type[LogSignal]] = set()
        self._reader = LogReader(
            self._source,
            now=now,
            patterns=patterns,
            kubelet=kubelet,
            samples_densely=origin.own_clock,
            only_faults=self._is_searched,
        )
        self._writer: BlockWriter[SignalRow] = BlockWriter(spool, _BLOCK_CHARACTERS)
        self._first_time: float | None = None

    def feed(self, chunk: bytes) -> None:
        self._write(self._reader.feed(chunk))

    def finish(self) -> SavedLog:
        reader = self._reader
        self._write(reader.finish())
        self._write(reader.ending())
        blocks, named = self._writer.flush(), tuple(reader.sources - {self._source})
        return SavedLog(
            *(self._origin, blocks, named, self._first_time, reader.last_time, reader.stats),
            is_searched=self._is_searched,
            uses_the_api=not self._types <= _OF_ANY_PROGRAM,
        )

    def _write(self, signals: list[LogSignal]) -> None:
        self._types.update(map(type, signals))
        for signal in signals:
            line, *fields = astuple(signal)
            self._first_time = self._first_time or line.time
            named = None if line.source is self._source else line.source
            row = (line.time, line.number, line.text, named, type(signal), fields)
            self._writer.add(row, len(line.text))


def _is_a_servers(origin: Origin) -> bool:
    """A log that the user named is read in full. So is one from before a restart, for its end."""
    if origin.own_clock or not origin.container or "prev" in origin.path.rpartition("/")[2]:
        return False
    return is_server(origin.container.pod.name, origin.container.name)
