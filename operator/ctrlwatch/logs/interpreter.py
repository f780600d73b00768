"""Turns one parsed record into signals, and keeps those that the lines before leave standing."""

import re
from collections.abc import Hashable

from msgspec import Struct
from msgspec.structs import replace

from ctrlwatch.logs.filters.duplicates import Duplicates, FailedResult, RestatedErrors
from ctrlwatch.logs.filters.shutdown import Shutdowns
from ctrlwatch.logs.limits import MAX_MESSAGE
from ctrlwatch.logs.meaning import builders, vocabulary
from ctrlwatch.logs.meaning.ansible import FailedTasks
from ctrlwatch.logs.meaning.errors import attempt_in, error_logged, event_logged
from ctrlwatch.logs.meaning.keys import is_in_reconcile, subject_of
from ctrlwatch.logs.meaning.patterns import CompiledPatterns
from ctrlwatch.logs.meaning.vocabulary.api import NO_ANSWER
from ctrlwatch.logs.meaning.waits import says_it_waits, wait_logged
from ctrlwatch.logs.reading.formats import Record
from ctrlwatch.logs.reading.levels import Level
from ctrlwatch.logs.repeats import RepeatCandidate, RepeatFinder, candidate
from ctrlwatch.model.log_signals import (
    APIUnreachable,
    ErrorLogged,
    KindNotServed,
    Line,
    LockCallFailed,
    LockLost,
    LogSignal,
    ReconcileFailed,
    ReconcileStep,
    Step,
    WaitLogged,
    WatchFailed,
)

# Matched at the start: an error that only quotes a timeout came from the API server.
_LOCK_UNANSWERED = re.compile(rf"(?:client rate limiter [^:]{{1,40}}: )?{NO_ANSWER}")
# Any other signal already says what the line's error means.
_BESIDE_AN_ERROR = frozenset((ReconcileStep, APIUnreachable))
_BESIDE_A_WAIT = frozenset((ReconcileStep,))
_WORK_SECONDS = 0.25
_RECONCILE_SECONDS = 4
_WORKING = Step.WORKING
_Error = FailedResult | ErrorLogged


class Meaning(Struct):
    """What a line says, whatever came before it. It holds for a line that differs only in time."""

    record: Record
    signals: list[LogSignal]
    form: Hashable
    is_own: bool = False
    """One of the user's patterns gave it."""
    candidate: RepeatCandidate | None = None


class Interpreter:
    def __init__(self, patterns: CompiledPatterns | None, repeats: RepeatFinder) -> None:
        self._duplicates, self._restated = Duplicates(), RestatedErrors()
        self._shutdowns, self._tasks = Shutdowns(), FailedTasks()
        self.last_error: _Error | None = None
        self.last_step: ReconcileStep | None = None
        self._patterns, self._repeats = patterns, repeats

    def meaning(self, line: Line, record: Record, text: str) -> Meaning:
        if self._patterns and (own := self._patterns.signal(line, record, text)):
            return Meaning(record, [own], "", is_own=True)
        return Meaning(record, *interpret(line, record))

    def signals(self, line: Line, meaning: Meaning) -> list[LogSignal]:
        """Those that the lines before leave standing."""
        found, form = meaning.signals, meaning.form
        if found:
            if found[0].line is not line:
                found = [replace(signal, line=line) for signal in found]
            if type(found[0]) is WaitLogged:
                self._repeats.follow(found[0])
            if type(found[0]) is not ReconcileStep:
                found = list(map(self._tasks.explained, found))
            keeps = self.keeps
            return found if meaning.is_own else [each for each in found if keeps(each, form)]
        if self._tasks.unowned:
            self._tasks.assign(line, meaning.record)
        if not form or line.time is None or self.follows_a_reconcile(line.time):
            return []
        meaning.candidate = meaning.candidate or candidate(line, meaning.record)
        repeated = self._repeats.offer(line, line.time, meaning.candidate)
        return [repeated] if repeated else []

    def keeps(self, signal: LogSignal, form: Hashable) -> bool:
        if not isinstance(signal, ReconcileStep):
            if self._shutdowns.hides(signal) or self._duplicates.hides(signal, form):
                return False
            if isinstance(signal, _Error):
                self.last_error = signal
            if isinstance(signal, FailedResult):
                self._restated.note(signal)
            return not (isinstance(signal, ErrorLogged) and self._restated.hides(signal, form))
        time = signal.line.time
        if signal.step is _WORKING and self.was_just_at_work(time, signal.key, signal.reconcile_id):
            return False
        self.last_step = signal
        return True

    def follows_a_reconcile(self, time: float | None) -> bool:
        """True within 4 s of a step of any reconcile, to which a line at that time may belong."""
        then = self.last_step.line.time if self.last_step else None
        return time is not None and then is not None and abs(time - then) <= _RECONCILE_SECONDS

    def was_just_at_work(self, time: float | None, key: tuple[str, ...], reconcile_id: str) -> bool:
        """True within 0.25 s of this reconcile's last step. It may log thousands a second."""
        last = self.last_step
        if last is None or last.key != key or last.reconcile_id != reconcile_id:
            return False
        then = last.line.time
        return time is not None and then is not None and 0 <= time - then < _WORK_SECONDS


def interpret(line: Line, record: Record) -> tuple[list[LogSignal], Hashable]:
    """At most one signal of each type, unfiltered, and a value that identifies the call site.

    That value is empty for a line that only quotes something.
    """
    error = builders.error_field(record) if record.fields else ""
    if error and record.message in ("Unhandled Error", ""):
        record, error = _with_error_as_message(record, error), ""
    main, mentions = vocabulary.match(record.message[:MAX_MESSAGE])
    if record.logger.rpartition(".")[2] == "events" or (main and main.build is builders.quotation):
        logged = event_logged(line, record)
        return [logged] if logged else [], ""
    signal = main.build(line, record, main.groups) if main else None
    wording = main.expression if main and signal else ""
    if signal is None and record.fields and is_in_reconcile(record.fields):
        key, kind, reconcile_id = subject_of(record, {})
        signal = ReconcileStep(line, key, Step.WORKING, kind, reconcile_id)
    found = {type(signal): signal} if signal else {}
    for mention in (*vocabulary.match(error)[1], *mentions) if error else mentions:
        mentioned = mention.build(line, record, mention.groups)
        if mentioned and not _is_irrelevant(mentioned, signal, record):
            found.setdefault(type(mentioned), mentioned)
    if isinstance(signal, LockCallFailed) and _LOCK_UNANSWERED.match(signal.error):
        found.setdefault(APIUnreachable, APIUnreachable(line, signal.error))
    if isinstance(signal, ReconcileFailed):
        found[ReconcileFailed] = replace(signal, attempt=signal.attempt or attempt_in(line.text))
    elif (
        found.keys() <= _BESIDE_AN_ERROR
        and not (main and main.build is builders.nothing)
        and (logged := error_logged(line, record, error))
    ):
        found.pop(ReconcileStep, None)
        found[ErrorLogged] = logged
    elif (
        found.keys() <= _BESIDE_A_WAIT
        and says_it_waits(record)
        and (wait := wait_logged(line, record))
    ):
        found[WaitLogged] = wait
    return list(found.values()), (record.format, record.caller, wording)


def _is_irrelevant(mentioned: LogSignal, main: LogSignal | None, record: Record) -> bool:
    if isinstance(main, ReconcileFailed):
        # The election is that of what it manages, and the refusal is this failure's own error.
        return isinstance(mentioned, (LockLost, WatchFailed))
    # So a controller notes that it has probed for something optional.
    is_probe = isinstance(mentioned, (KindNotServed, WatchFailed))
    return is_probe and record.level in (Level.DEBUG, Level.INFO)


def _with_error_as_message(record: Record, error: str) -> Record:
    fields = {key: value for key, value in record.fields.items() if key not in ("err", "error")}
    # klog names the logger "UnhandledError", which says nothing about the reconciler.
    return Record(record.format, record.stamp, error, fields, "", record.caller, record.level)
