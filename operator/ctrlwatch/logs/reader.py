"""Turns the bytes of one log into signals.

Speed comes from not parsing: the searches of search.py find the few lines that hold a known word
or an error level, and repeats.py samples the rest. Of those, the lines of a busy call site fit a
template (templates.py), and in saved logs a line that comes again is remembered (assembler.py).
Which lines are parsed depends on the text alone, never on where a chunk was cut.
"""

import re

from ctrlwatch.logs.assembler import Assembler, ReaderState
from ctrlwatch.logs.interpreter import Interpreter
from ctrlwatch.logs.limits import MAX_SOURCES, MAX_TEXT, Limit, ReadStats
from ctrlwatch.logs.meaning.patterns import CompiledPatterns
from ctrlwatch.logs.meaning.waits import may_say_it_waits
from ctrlwatch.logs.reading.framing import Framer
from ctrlwatch.logs.reading.joining import screen_width
from ctrlwatch.logs.reading.lookback import Lookback
from ctrlwatch.logs.reading.times import Clock
from ctrlwatch.logs.reading.wrappers import (
    Prefix,
    section_marker,
    stamps_in,
    unwrap,
    unwrap_kubelet,
)
from ctrlwatch.logs.repeats import RepeatFinder
from ctrlwatch.logs.routine import RoutineLines, is_no_news
from ctrlwatch.logs.search import finders
from ctrlwatch.logs.templates import Templates
from ctrlwatch.model.bounded_table import BoundedTable
from ctrlwatch.model.log_signals import Line, LogEnded, LogSignal
from ctrlwatch.model.refs import Source

HEAD_LINES = 100
_HEAD_BYTES = 256 * 1024
_KUBELET_STAMP = re.compile(rb"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{9}Z ")
# In bytes. The kubelet dates every line, while a saved log may end in a long stack.
_LIVE_LOOKBACK, _SAVED_LOOKBACK = 1024, 256 * 1024
# The fewest bytes between two lines that are parsed to see whether they repeat.
_DENSE_SAMPLING, _SPARSE_SAMPLING = 128, 8192
# Sampling by bytes favours long lines, which are slow to parse and too long to count as repeats.
_LONGEST_SAMPLE = 3000
_KNOWN_LINES = 512
_FORMAT_LINES = 3
_LAST_LINES = 2
# A stack or a clean-up may follow it.
_LINES_AFTER_LAST_ERROR = 20


class LogReader:
    """Reads one stream. `now` is a time not before its end, and gives yearless dates their year.

    With `kubelet`, each line starts with the kubelet's time, and nothing in a line can rename its
    pod. Otherwise wrappers are recognised, and the first lines wait until there are enough of them
    to inspect, or until `flush`. Without `samples_densely`, it reads faster, and a loop in a
    wording that it does not know must go on for some hundred lines to be seen, and the lines of a
    call site that keeps saying nothing are only sampled. With `only_faults`, only lines with one
    of `fault_literals` are parsed.
    """

    def __init__(
        self,
        source: Source,
        *,
        now: float,
        patterns: CompiledPatterns | None = None,
        kubelet: bool = False,
        samples_densely: bool = True,
        only_faults: bool = False,
    ) -> None:
        self.stats = ReadStats()
        self.sources: set[Source] = set()
        self._kubelet = kubelet
        self._unwrap = unwrap_kubelet if kubelet else unwrap
        self._framer = Framer(self.stats)
        self._finders = finders(patterns.literals if patterns else (), only_faults)
        self._only_faults = only_faults
        self._routine = None if samples_densely else RoutineLines()
        self._repeats = RepeatFinder(_DENSE_SAMPLING if samples_densely else _SPARSE_SAMPLING)
        interpreter = Interpreter(patterns, self._repeats)
        self._state = ReaderState(Clock(now), interpreter, self.stats, self._time_before)
        # A live stream keeps no such table, because there may be hundreds for weeks.
        self._state.known = None if kubelet else BoundedTable(_KNOWN_LINES)
        self._templates = Templates(self._state.clock, self._state.interpreter)
        self._seen_in_head: set[bytes] | None = None if samples_densely else set()
        self._own = self._current = Assembler(source, self._state)
        self._assemblers: dict[Prefix, Assembler] = {}
        reach = _LIVE_LOOKBACK if kubelet else _SAVED_LOOKBACK
        self._lookback = Lookback(self._state.clock, self._unwrap, reach)
        self._first_lines = None if kubelet else bytearray()
        self._block = b""
        self._offset = 0
        self._last_lines = b""
        self._line_start = 0
        self._known_time: float | None = None
        self._known_up_to = 0

    @property
    def last_time(self) -> float | None:
        """Of the last dated line, whether or not it held a signal."""
        return self._lookback.time()

    def feed(self, chunk: bytes) -> list[LogSignal]:
        """A chunk may be cut anywhere. Only a line feed ends a line."""
        self.stats.bytes += len(chunk)
        for block in self._framer.blocks(chunk):
            self._take(block)
        return self._signals()

    def flush(self) -> list[LogSignal]:
        """The stream is idle or has ended: gives up whatever waits for more lines."""
        if self._first_lines:
            self._read_head(bytes(self._first_lines))
        for assembler in list(self._state.waiting):
            assembler.flush()
        return self._signals()

    def finish(self) -> list[LogSignal]:
        """Like `flush`, and also reads a last line that has no line end."""
        for block in self._framer.rest():
            self._take(block)
        signals = self.flush()
        self._lookback.restart(self.last_time)  # A log may end in a long stack.
        if self._state.clock.is_one_process:
            self.stats.doubt = self._state.clock.doubt
        return signals

    def ending(self) -> list[LogSignal]:
        """LogEnded, for the log of one container that has been read to its end."""
        lines = self._last_lines.decode(errors="replace").splitlines()[-_LAST_LINES:]
        words = " / ".join(filter(None, (unwrap_kubelet(line).text.strip() for line in lines)))
        error = self._state.interpreter.last_error
        if error and self.stats.lines - error.line.number <= _LINES_AFTER_LAST_ERROR:
            words = error.error
        line = Line(self._own.source, self.stats.lines, self.last_time, words[:MAX_TEXT])
        return [LogEnded(line, line.text)] if words else []

    def _signals(self) -> list[LogSignal]:
        signals, self._state.signals = self._state.signals, []
        self.stats.signals += len(signals)
        return signals

    def _take(self, block: bytes) -> None:
        first = self._first_lines
        if first is None:
            self._scan(block)
            return
        first += block
        if len(first) >= _HEAD_BYTES or first.count(b"\n") >= HEAD_LINES:
            self._read_head(bytes(first))

    def _read_head(self, first: bytes) -> None:
        self._first_lines = None
        head = first[:_HEAD_BYTES].split(b"\n", HEAD_LINES)[:-1]
        # Where the kubelet has dated the first and the last of them, the first tells all.
        if head and _KUBELET_STAMP.match(head[0]) and _KUBELET_STAMP.match(head[-1]):
            del head[1:]
        lines = [line.decode(errors="replace") for line in head]
        self._state.clock.is_one_process = len({unwrap(line).writer for line in lines} - {None}) < 2
        self._state.clock.prepare(stamps_in(lines))
        self._state.wrap_width = screen_width(lines)
        self._state.reads_every_line = bool(self._state.wrap_width)
        self._scan(first)

    def _scan(self, block: bytes) -> None:
        self._block, size = block, len(block)
        stats, state, read_template = self.stats, self._state, self._templates.read
        position = self._read_while_needed(0)
        hits, has_own = self._finders.positions(block)
        finds_exact = self._finders.exact.find_matches_as_indexes
        # A user's pattern may turn on any word, so a line with its literal fits no template.
        own = self._finders.own if has_own else None
        routine, unsampled = self._routine, size if self._only_faults else -1
        wanted = unsampled
        for hit in (*hits, size):
            while position <= hit:
                if wanted < position:
                    wanted = self._repeats.next_wanted(block, self._offset, position)
                inside = hit if hit < wanted else wanted
                if inside >= size:
                    break
                start = block.rfind(b"\n", 0, inside) + 1
                stats.lines += block.count(b"\n", position, start) + 1 if start > position else 1
                position = block.index(b"\n", inside) + 1
                line = block[start : position - 1]
                is_own = own and own.find_matches_as_indexes(line)
                if routine and is_no_news(line) and not is_own:
                    continue
                raw = line.decode("utf-8", "replace")
                if not is_own and (
                    (time := read_template(raw, stats.lines, state.signals)) is not None
                ):
                    self._known_time, self._known_up_to = time, position
                    continue
                words = finds_exact(line)
                is_new = words and (is_own or not routine or not routine.may_skip(line, words))
                if is_new or (wanted < position and self._may_repeat(raw, position)):
                    signals = len(state.signals)
                    self._read_line(raw, start, position)
                    if routine and words and not is_own:
                        said = len(state.signals) > signals or bool(state.waiting)
                        routine.parsed(said_something=said)
                    position, wanted = self._read_while_needed(position), unsampled
        stats.lines += block.count(b"\n", position)
        self._pass_over(size)
        self._block, self._line_start, self._known_up_to = b"", 0, 0
        self._offset += size
        self._last_lines = (self._last_lines + block[-MAX_TEXT:])[-MAX_TEXT:]

    def _may_repeat(self, raw: str, end: int) -> bool:
        """For a sampled line. One inside a known reconcile cannot, so only its time is read."""
        if len(raw) > _LONGEST_SAMPLE:
            return False
        time = self._templates.time_of(raw)
        if time is None or not self._state.interpreter.follows_a_reconcile(time):
            return True
        if may_say_it_waits(raw):
            return True
        self._note_time(time, end)
        return False

    def _read_while_needed(self, start: int) -> int:
        """Reads lines that may hold no known word: the first ones, and those that continue."""
        block, state, stats = self._block, self._state, self.stats
        head = 1 if self._only_faults else HEAD_LINES
        while start < len(block) and (
            (must_read := state.waiting or state.reads_every_line) or stats.lines < head
        ):
            stats.lines += 1
            end = block.index(b"\n", start) + 1
            line = block[start : end - 1]
            if must_read or self._is_worth_reading(line):
                self._read_line(line.decode(errors="replace"), start, end)
            start = end
        return start

    def _is_worth_reading(self, line: bytes) -> bool:
        """Where sampling is sparse, a first line must show the format, hold a word or repeat."""
        seen = self._seen_in_head
        if seen is None or self.stats.lines <= _FORMAT_LINES or line.endswith((b"{", b"]")):
            return True
        letters = line.translate(None, b"0123456789abcdef")
        repeats = letters in seen and len(line) <= _LONGEST_SAMPLE
        seen.add(letters)
        return repeats or bool(self._finders.exact.find_matches_as_indexes(line))

    def _read_line(self, raw: str, start: int, end: int) -> None:
        self._line_start = start
        line = self._unwrap(raw)
        if line.wrapper:
            self.stats.formats[line.wrapper] += 1
        assembler = self._assembler_of(line.writer) if line.writer else self._current
        marker = None if self._kubelet or line.wrapper else section_marker(line.text)
        if not (marker and line.text.startswith("====")):
            self.sources.add(assembler.source)
            if not (self._state.waiting or marker or line.is_partial):
                self._templates.offer(raw, line, assembler.source)
            if (time := assembler.read(self.stats.lines, line)) is not None:
                self._note_time(time, end)
        if marker:
            self._enter_section(marker)

    def _note_time(self, time: float, end: int) -> None:
        self._known_time, self._known_up_to = time, end
        self._repeats.advance(time, self._offset + end)

    def _enter_section(self, writer: Prefix) -> None:
        self.stats.formats["cluster-info dump"] += 1
        self._current.flush()
        self._templates.forget()
        self._current = self._assembler_of(writer) if writer.pod else self._own

    def _assembler_of(self, writer: Prefix) -> Assembler:
        if assembler := self._assemblers.get(writer):
            return assembler
        if len(self._assemblers) >= MAX_SOURCES:
            self.stats.skipped[Limit.SOURCES] += 1
            return self._own
        assembler = Assembler(writer.source(self._own.source), self._state)
        self._assemblers[writer] = assembler
        if len(self._assemblers) > 1:
            self._state.clock.is_one_process = False
        self.sources.add(assembler.source)
        return assembler

    def _time_before(self) -> float | None:
        self._pass_over(self._line_start)
        time = self._lookback.time()
        self._lookback.restart(time)
        return time

    def _pass_over(self, end: int) -> None:
        """Hands the lookback what this block holds between its last known time and `end`."""
        if self._known_time is not None:
            self._lookback.restart(self._known_time)
        self._lookback.add(self._block[self._known_up_to : end])
        self._known_time, self._known_up_to = None, max(self._known_up_to, end)
