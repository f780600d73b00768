"""Judges each object by itself: its status first, and what Events and logs add to that."""

from collections.abc import Container, Iterator
from enum import IntEnum
from typing import NamedTuple

from msgspec import Struct

from ctrlwatch.detectors.base import Context
from ctrlwatch.detectors.helpers import errors
from ctrlwatch.detectors.reconciles.failures import RECONCILE_FAILING
from ctrlwatch.detectors.state.statuses import Answers, LoggedFailure, Tracked
from ctrlwatch.detectors.state.warnings import WORKLOADS, is_repeating
from ctrlwatch.detectors.statuses.reasons import OBJECT_IGNORED, OBJECT_NOT_READY
from ctrlwatch.model.reasons import MINUTE, Reason
from ctrlwatch.model.refs import ObjectRef
from ctrlwatch.model.status_signals import Health, ObjectStatus, Outcome, WarningEvent
from ctrlwatch.model.write_signals import ApiKind
from ctrlwatch.objects.health import UNKNOWN
from ctrlwatch.objects.status_words import names_failure, tells_failure

# Clocks differ, and a condition's time is cut to the second.
_SAME_MOMENT = 5
_SAME_ENDING = 20
_FEWEST_REPEATS, _FEWEST_BESIDE_A_WAIT, _LONGEST_BACK_OFF = 10, 3, 1000
_DAY = 24 * 60 * MINUTE
# Where a live controller answers fewer than this share of a kind, a status is optional.
_SMALLEST_SHARE = 0.2


class Level(IntEnum):
    """An object is listed under one that it waits for only if that one's level is no lower."""

    SIDE_FAILURE = 1
    WAITING = 2
    IGNORED = 3
    ENDED_IN_FAILURE = 4
    FAILING = 5


class Trouble(Struct, eq=False):
    reason: Reason
    level: Level
    kind: ApiKind
    ref: ObjectRef
    since: float
    until: float
    """When it was last seen so."""
    status: ObjectStatus | None = None
    outcome: Outcome = UNKNOWN
    warning: WarningEvent | None = None
    """About the object, or about a workload that is named after it."""
    logged: LoggedFailure | None = None
    is_dated: bool = True
    is_final: bool = False
    """A log bears out that the controller has given up."""

    @property
    def lasted(self) -> float:
        return self.until - self.since

    @property
    def texts(self) -> list[str]:
        """What the object and its Events say."""
        own = [self.outcome.message or self.outcome.reason]
        return list(filter(None, [*own, self.warning.message if self.warning else ""]))


class Waits(NamedTuple):
    """The thresholds, in seconds."""

    failure: float
    wait: float
    answer: float
    warning: float


class Troubles:
    def __init__(self, context: Context) -> None:
        self._statuses, self._warnings = context.statuses, context.warnings
        self._access, self._cluster = context.writers.access, context.cluster
        self._workloads: dict[str, dict[str, WarningEvent]] = {}
        """By namespace, and by each start of a workload's name."""

    @property
    def waits(self) -> Waits:
        threshold = self._cluster.threshold
        return Waits(
            threshold(OBJECT_NOT_READY, "for"),
            threshold(OBJECT_NOT_READY, "waitFor"),
            threshold(OBJECT_IGNORED, "for"),
            threshold(RECONCILE_FAILING, "warningsFor"),
        )

    def at(self, now: float, ignored: Container[ObjectRef]) -> list[Trouble]:
        """`ignored` have been reported, and stay so until they are answered."""
        waits, statuses, self._workloads = self.waits, self._statuses, {}
        tracked = dict.fromkeys((*statuses.troubled(now), *self._unanswered(ignored)))
        judged = (self._judge(one, now, waits) for one in tracked if not statuses.is_paused(one))
        found = {(each.kind.group, each.ref): each for each in judged if each}
        for trouble in self._warned(now, waits):
            found.setdefault((trouble.kind.group, trouble.ref), trouble)
        return list(found.values())

    def _unanswered(self, ignored: Container[ObjectRef]) -> Iterator[Tracked]:
        for answers in self._statuses.kinds.values():
            waiting = answers.unanswered if answers.latest else ()
            for each in waiting:
                if each.status.ref in ignored or _is_owed_a_status(each.status, answers):
                    yield each

    def _judge(self, tracked: Tracked, now: float, waits: Waits) -> Trouble | None:
        status, failure = tracked.status, tracked.failure_at(now)
        is_unanswered = status.is_behind or not status.has_status
        since: float | None
        if failure and not (is_unanswered and failure.outcome.health is Health.SIDE_FAILURE):
            level, since = Level[failure.outcome.health.name], failure.since
        elif status.is_deleting:
            return None
        elif is_unanswered:
            level, since = Level.IGNORED, tracked.behind_since or status.created
        else:
            level, since = Level.WAITING, tracked.since if tracked.is_dated else status.time
        trouble = Trouble(
            OBJECT_IGNORED if level is Level.IGNORED else OBJECT_NOT_READY,
            level,
            status.kind,
            status.ref,
            min(since or now, now),
            failure.until(now) if failure else now,
            status,
            failure.outcome if failure else UNKNOWN if is_unanswered else status.outcome,
            is_dated=tracked.is_dated,
        )
        self._add_evidence(trouble, now, waits)
        if trouble.level is Level.FAILING and self._is_superseded(tracked, trouble):
            trouble.level = Level.SIDE_FAILURE
        return trouble

    def _add_evidence(self, trouble: Trouble, now: float, waits: Waits) -> None:
        message, began = trouble.outcome.message, trouble.since - _SAME_MOMENT
        warnings = self._warnings.of(trouble.ref)
        same = next((each for each in warnings if is_same_error(each.message, message)), None)
        trouble.warning = same or next((each for each in warnings if each.last >= began), None)
        if same and trouble.level is Level.FAILING and is_repeating(same, trouble.since):
            trouble.since = max(min(trouble.since, same.first), _born(trouble))
        logged = self._statuses.logged(trouble.ref)
        if logged and (logged.line.time or began) >= began:
            controller = logged.line.source.controller
            if self._access.may_write(controller, trouble.kind, trouble.ref, now):
                trouble.logged = logged
                is_terminal = trouble.outcome.is_terminal or logged.gave_up
                trouble.is_final = is_terminal and trouble.level is Level.FAILING
        if trouble.level < Level.IGNORED and _is_borne_out(trouble, now, waits):
            trouble.level = Level.FAILING
        elif trouble.warning is None and trouble.level is Level.WAITING:
            is_long = trouble.lasted >= waits.wait
            trouble.warning = self._of_its_workloads(trouble.ref, now) if is_long else None

    def _of_its_workloads(self, ref: ObjectRef, now: float) -> WarningEvent | None:
        """Only metadata is read of those, and a pod's owner is not the object, so names must do."""
        if ref.namespace not in self._workloads:
            self._workloads[ref.namespace] = {
                one.name[:end]: latest
                for one in self._warnings.objects(ref.namespace)
                if one.kind in WORKLOADS and is_repeating(latest := self._warnings.of(one)[0], now)
                for end, character in enumerate(f"{one.name}-")
                if character == "-"
            }
        return self._workloads[ref.namespace].get(ref.name) if ref.namespace else None

    def _is_superseded(self, tracked: Tracked, trouble: Trouble) -> bool:
        """Its owner has become ready since, and so has done without it."""
        owner = next(self._statuses.owners(tracked), None)
        return bool(owner and owner.is_ready and (owner.since or 0) > trouble.since + MINUTE)

    def _warned(self, now: float, waits: Waits) -> Iterator[Trouble]:
        """The objects that have a Warning that goes on and on, and no status to say so."""
        for ref in self._warnings.objects():
            for event in self._warnings.of(ref) if ref.kind not in WORKLOADS else ():
                lasted = event.last - event.first
                is_steady = event.count >= max(_FEWEST_REPEATS, lasted / _LONGEST_BACK_OFF)
                is_long = is_steady and lasted >= waits.warning and is_repeating(event, now)
                if is_long and _is_a_failure(event) and not self._is_told(ref, event):
                    what = RECONCILE_FAILING, Level.FAILING, event.kind, ref
                    yield Trouble(*what, event.first, event.last, warning=event)
                    break

    def _is_told(self, ref: ObjectRef, event: WarningEvent) -> bool:
        logged = self._statuses.logged(ref)
        is_logged = logged and logged.line.source.controller.trusted
        return bool(logged and is_logged and is_same_error(logged.error, event.message)) or any(
            each.status.outcome.health is not Health.UNKNOWN or each.status.paused_by
            for each in self._statuses.named(ref)
        )


def _born(trouble: Trouble) -> float:
    return (trouble.status and trouble.status.created) or 0


def _is_owed_a_status(status: ObjectStatus, answers: Answers) -> bool:
    """Not where a live controller answers only a few, or only what was made after an upgrade."""
    alike, created = answers.alike(status), status.created or 0
    is_passed_over = answers.written > created + MINUTE
    is_optional = alike < _SMALLEST_SHARE * (alike + len(answers.unanswered))
    return bool(alike) and not (
        is_passed_over and (is_optional or created < answers.first_created - _DAY)
    )


def _is_a_failure(event: WarningEvent) -> bool:
    """Policy violations, deprecations and hints are Warnings too."""
    has_failed = names_failure(event.reason) or tells_failure(event.message.partition(" ")[0])
    return has_failed and not _is_routine(event.message)


def _is_routine(text: str) -> bool:
    return errors.is_a_wait(text) or errors.is_conflict(text) or "unready" in text


def is_same_error(one: str, other: str) -> bool:
    """Each that reports an error puts its own words first."""
    shorter, longer = sorted((one, other), key=len)
    return len(shorter) >= _SAME_ENDING and shorter[-2 * _SAME_ENDING :] in longer


def _is_borne_out(trouble: Trouble, now: float, waits: Waits) -> bool:
    """By an error that has the condition's words, or by a Warning that goes on beside a wait."""
    outcome, warning, logged = trouble.outcome, trouble.warning, trouble.logged
    texts = (warning.message if warning else "", logged.error if logged else "")
    if any(is_same_error(text, outcome.message) and not _is_routine(text) for text in texts):
        return True
    if not (warning and trouble.level is Level.WAITING and _is_a_failure(warning)):
        return False
    lasted = warning.last - max(warning.first, trouble.since)
    is_recent = now - warning.last <= _LONGEST_BACK_OFF
    return is_recent and warning.count >= _FEWEST_BESIDE_A_WAIT and lasted >= waits.failure / 2
