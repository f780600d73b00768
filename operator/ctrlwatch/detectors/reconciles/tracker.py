"""Tells one reconcile from the next, and hands each to the detectors that judge it.

Logs mark reconciles unevenly: by a start line, an end line, a new reconcileID, or only by failing.
"""

from collections import deque
from functools import partial
from math import inf

from msgspec import Struct, field

from ctrlwatch.detectors.base import Clock, Context, Detector, Handlers
from ctrlwatch.detectors.helpers import errors
from ctrlwatch.detectors.reconciles.conflicts import Conflicts
from ctrlwatch.detectors.reconciles.failures import Failures
from ctrlwatch.detectors.reconciles.key_state import KeyState, is_sub_step
from ctrlwatch.detectors.reconciles.last_failures import Failure
from ctrlwatch.detectors.reconciles.logged_errors import LoggedErrors
from ctrlwatch.detectors.reconciles.loops import Loops, LoopThresholds
from ctrlwatch.detectors.reconciles.recoveries import Recoveries
from ctrlwatch.detectors.reconciles.repeated_lines import RepeatedLines
from ctrlwatch.detectors.reconciles.slow import RECONCILE_SLOW, SlowReconciles
from ctrlwatch.detectors.reconciles.storms import Storms, Window
from ctrlwatch.model.bounded_table import BoundedTable
from ctrlwatch.model.log_signals import (
    ErrorLogged,
    Line,
    LineRepeated,
    LogEnded,
    ProcessStarted,
    ReconcileFailed,
    ReconcileStep,
    Step,
)
from ctrlwatch.model.object_signals import Registered, Unregistered
from ctrlwatch.model.refs import ReconcileKey, Source
from ctrlwatch.model.report import Activity

TRACKED_KEYS = 60_000
_TRACKED_IDS = 10_000
# Longer than the longest back-off, so that a failing key is still known at its next try.
_FORGET_AFTER = 20 * 60
# Some controllers log "finished" on every way out, and the queue logs the error just after.
_RESULT_DELAY = 2
# A stack may follow a failure.
_UNDATED_LINES = 100
# Looking up an enum's member costs as much as a call, and every line needs these.
_STARTED, _SUCCEEDED, _FINISHED = Step.STARTED, Step.SUCCEEDED, Step.FINISHED
_Failure = ReconcileFailed | ErrorLogged


class _LogState(Struct):
    """One source's state, with the thresholds that every line needs looked up once."""

    keys: BoundedTable[tuple[Source, ReconcileKey], KeyState]
    activity: Activity
    pace: LoopThresholds
    slow_after: float
    window: Window
    latest: deque[KeyState] = field(default_factory=lambda: deque(maxlen=32))
    lines: float = inf
    """Known once the log has ended."""


class Reconciles(Detector):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._loops, self._failures = Loops(context), Failures(context)
        self._storms, self._slow = Storms(context), SlowReconciles(context)
        self._conflicts, self._logged_errors = Conflicts(context), LoggedErrors(self._failures)
        self._sources: dict[Source, _LogState] = {}
        # Apart, so that a tenant's flood of keys cannot push out those of trusted controllers.
        self._keys: dict[bool, BoundedTable[tuple[Source, ReconcileKey], KeyState]] = {
            trusted: BoundedTable(TRACKED_KEYS, self._count_forgotten) for trusted in (True, False)
        }
        self._by_id: BoundedTable[tuple[Source, str], KeyState] = BoundedTable(_TRACKED_IDS)
        self._repeats, self._recoveries = RepeatedLines(self._loops), Recoveries(context)
        self._awaiting_result: dict[KeyState, Line] = {}
        self._aged = 0.0

    def handlers(self) -> Handlers:
        return {
            ReconcileStep: self._step,
            ReconcileFailed: self._failed,
            ErrorLogged: self._error_logged,
            LineRepeated: self._line_repeated,
            LogEnded: self._log_ended,
            ProcessStarted: self._process_started,
            Registered: self._settings_changed,
            Unregistered: self._settings_changed,
        }

    def tick(self, now: float, clock: Clock) -> None:
        for state, line in list(self._awaiting_result.items()):
            if not self.live or clock(line.source) > (line.time or 0) + _RESULT_DELAY:
                self._recovered(state, line)
        self._recoveries.tick(now, clock)
        if self.live and now - self._aged > _FORGET_AFTER:
            self._aged = now
            self._by_id.age()
            for table in self._keys.values():
                table.age()
            controllers = self.cluster.controllers
            self._sources = {s: v for s, v in self._sources.items() if s.controller in controllers}
        # At each tick, because a pod's last lines may come after word of its end.
        for source in [source for source in self._sources if self._has_gone(source)]:
            del self._sources[source]

    def finish(self, clock: Clock) -> None:
        self._failures.finish(partial(self._is_outlived, clock))

    def _is_outlived(self, clock: Clock, failure: Failure, seconds: float) -> bool:
        line, failed = failure.line, failure.key
        log = self._sources.get(line.source) or self._add_source(line.source)
        if line.time is None:
            has_gone_on = log.lines - line.number > _UNDATED_LINES
        else:
            has_gone_on = clock(line.source) - line.time > seconds
        has_gone_on |= self._recoveries.has_recovered(failure)
        return has_gone_on or any(
            state.is_clean
            and (_is_same_object(state.key, failed) or not failed.name)
            and (state.started or inf) >= (line.time or 0)
            for state in log.latest
        )

    def _step(self, signal: ReconcileStep) -> None:
        line, step, reconcile_id = signal.line, signal.step, signal.reconcile_id
        log = self._sources.get(line.source) or self._add_source(line.source)
        state = log.keys.get((line.source, signal.key))
        if state is None or not (state.key.name and state.kind == signal.kind):
            state = self._state_of(log, signal)
            if not state.key.name:
                return
        if reconcile_id:
            if reconcile_id != state.reconcile_id:
                if self._by_id.get((line.source, reconcile_id)):
                    return  # A goroutine kept the logger of a reconcile that is over.
                self._begin(log, state, line, reconcile_id)
        elif signal.wording and is_sub_step(state, signal):
            return
        elif step is _STARTED or step is _FINISHED:
            # An end line with no start line before it is all that this reconcile prints.
            if step is _STARTED or not state.awaits_end:
                self._begin(log, state, line, "")
            state.awaits_end = step is _STARTED
        elif step >= _SUCCEEDED and not state.running:
            self._begin(log, state, line, "")
        if state.running:
            if line.time != state.started:
                self._slow.at_work(state, line, reconcile_id, log.slow_after)
            if step >= _SUCCEEDED:
                self._succeeded(state, line, step)

    def _failed(self, signal: ReconcileFailed) -> None:
        line = signal.line
        log = self._sources.get(line.source) or self._add_source(line.source)
        state = self._state_of(log, signal)
        worker = self._reconcile_that_failed(log, state, signal)
        if worker is None:
            worker = state
            self._begin(log, state, line, signal.reconcile_id, failed=True)
        else:
            self._spoil(log, worker, signal)
        worker.running, worker.succeeded, worker.has_result = False, False, True
        worker.fails_as = state.fails_as = state.key
        self._repeats.failed(signal)
        if errors.is_conflict(signal.error):
            self._conflicts.conflicted(state, line, signal.error)
        else:
            failure = Failure(line, state.key, state.kind, signal.error, is_result=True)
            self._failures.failed(failure, signal.attempt)

    def _error_logged(self, signal: ErrorLogged) -> None:
        line, reconcile_id = signal.line, signal.reconcile_id
        log = self._sources.get(line.source) or self._add_source(line.source)
        if not (signal.key.name or reconcile_id):
            self._logged_errors.without_object(signal)
            return
        state = self._state_of(log, signal)
        if worker := self._reconcile_that_failed(log, state, signal):
            self._spoil(log, worker, signal)
        elif reconcile_id and not self._by_id.get((line.source, reconcile_id)):
            self._begin(log, state, line, reconcile_id, failed=True)
        self._repeats.failed(signal)
        if errors.is_conflict(signal.error):
            state.fails_as = state.fails_as or state.key
            self._conflicts.conflicted(state, line, signal.error)
        else:
            self._logged_errors.about(state.key, state.kind, signal)

    def _spoil(self, log: _LogState, worker: KeyState, signal: _Failure) -> None:
        """The latest reconcile has an error, so it is no success and no part of a loop."""
        if worker.is_clean:
            worker.is_clean, worker.slow_run = False, None
            del worker.reconciles[-1:]
            log.activity.clean_reconciles -= 1
            log.activity.errors += 1
        self._awaiting_result.pop(worker, None)
        self._slow.at_work(worker, signal.line, signal.reconcile_id, log.slow_after)

    def _line_repeated(self, signal: LineRepeated) -> None:
        source = signal.line.source
        log = self._sources.get(source) or self._add_source(source)
        self._repeats.repeated(signal, log.pace)

    def _state_of(self, log: _LogState, signal: ReconcileStep | _Failure) -> KeyState:
        source, key = signal.line.source, signal.key
        state = None
        if not key.name and signal.reconcile_id:
            state = self._by_id.get((source, signal.reconcile_id))
        state = state or log.keys.get((source, key))
        if state is None:
            state = KeyState(key, signal.kind, [])
            log.keys.put((source, key), state)
        elif not state.kind:
            state.kind = signal.kind
        return state

    def _reconcile_that_failed(
        self, log: _LogState, state: KeyState, signal: _Failure
    ) -> KeyState | None:
        """The controller's own logger and its queue often call one reconciler by two names."""
        for candidate in (state, *reversed(log.latest)):
            if candidate.has_result or not _is_same_object(candidate.key, state.key):
                continue
            if candidate.reconcile_id and signal.reconcile_id:
                if candidate.reconcile_id == signal.reconcile_id:
                    return candidate
            elif candidate.running or _just_succeeded(candidate, signal.line):
                return candidate
        return None

    def _begin(
        self,
        log: _LogState,
        state: KeyState,
        line: Line,
        reconcile_id: str,
        failed: bool = False,
    ) -> None:
        # One reconcile may log two starts, so only a new reconcileID proves a silent success.
        has_ended = state.succeeded or (state.running and state.reconcile_id and reconcile_id)
        if has_ended and state.is_clean:
            self._recovered(state, line)
        state.reconcile_id = reconcile_id
        state.started = state.last_work = line.time
        state.running, state.is_clean = True, not failed
        state.succeeded = state.has_result = state.slow = False
        if reconcile_id:
            self._by_id.put((line.source, reconcile_id), state)
        log.latest.append(state)
        activity = log.activity
        activity.reconciles += 1
        if failed:
            activity.errors += 1
        else:
            activity.clean_reconciles += 1
        if line.time is None or not state.key.name:
            return
        if failed or not self._loops.reconciled(state, line, line.time, log.pace):
            self._storms.reconciled(log.window, state.key, line, line.time)

    def _succeeded(self, state: KeyState, line: Line, step: Step) -> None:
        state.running, state.succeeded, state.last_work = False, True, line.time
        state.has_result = step is not _SUCCEEDED
        if state.is_clean and state.fails_as:
            self._awaiting_result[state] = line

    def _recovered(self, state: KeyState, line: Line) -> None:
        succeeded = self._awaiting_result.pop(state, line)
        if key := state.fails_as:
            state.fails_as = None
            self._failures.recovered(key, succeeded)
            self._conflicts.recovered(key, succeeded)

    def _process_started(self, signal: ProcessStarted) -> None:
        source = signal.line.source
        log = self._sources.get(source) or self._add_source(source)
        if signal.line.time is not None:
            log.window.restart(signal.line.time)

    def _log_ended(self, signal: LogEnded) -> None:
        if log := self._sources.get(signal.line.source):
            log.lines = signal.line.number

    def _add_source(self, source: Source) -> _LogState:
        controller = source.controller
        settings = self.cluster.settings(controller)
        log = self._sources[source] = _LogState(
            self._keys[controller.trusted],
            self.stats.activity[controller],
            self._loops.pace(controller),
            settings.threshold(RECONCILE_SLOW, "duration"),
            self._storms.window(source),
        )
        return log

    def _has_gone(self, source: Source) -> bool:
        state = self.cluster.controllers.get(source.controller)
        return state is not None and source.pod not in state.pods

    def _settings_changed(self, signal: Registered | Unregistered) -> None:
        changed = signal.controller
        self._sources = {s: v for s, v in self._sources.items() if s.controller != changed}

    def _count_forgotten(self, keys: int) -> None:
        self.stats.skipped["tracked keys"] += keys


def _is_same_object(started: ReconcileKey, failed: ReconcileKey) -> bool:
    """A start line may leave out the namespace that the queue's result has."""
    return started.name == failed.name and started.namespace in ("", failed.namespace)


def _just_succeeded(state: KeyState, line: Line) -> bool:
    return state.succeeded and (line.time or 0) - (state.last_work or 0) <= _RESULT_DELAY
