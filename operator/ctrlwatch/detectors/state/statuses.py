"""The status of each custom resource, and since when it has been so.

A condition's own time is believed only at first sight: a new error may inherit an old time, and
some controllers move it at each retry.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from math import inf
from typing import NamedTuple

from msgspec import Struct, field
from msgspec.structs import replace

from ctrlwatch.detectors.helpers.errors import is_conflict
from ctrlwatch.detectors.state.cluster import Handlers
from ctrlwatch.model.bounded_table import BoundedTable
from ctrlwatch.model.log_signals import LAST_ATTEMPT, ErrorLogged, Line, ReconcileFailed
from ctrlwatch.model.reasons import MINUTE
from ctrlwatch.model.refs import ObjectRef, is_named_by
from ctrlwatch.model.report import Stats
from ctrlwatch.model.shared_room import SharedRoom
from ctrlwatch.model.status_signals import FAILURES, Health, ObjectStatus, Outcome, StatusGone
from ctrlwatch.model.write_signals import ApiKind, ObjectChanged

MOST_OBJECTS = 100_000
_LONGEST_RETRY, _STEADY_RETRIES = 10 * MINUTE, 3
SETTLED_AFTER = 10
"""Some controllers clear a failure at the start of each reconcile."""
_REMEMBERED, _MOST_PLACES = 10_000, 1000
_MOST_OWNERS = 5


class LoggedFailure(NamedTuple):
    line: Line
    kind: str
    error: str
    gave_up: bool


class Failure(Struct, frozen=True, gc=False):
    """It is kept through a retry, during which the status says only that work goes on."""

    outcome: Outcome
    since: float
    paused_at: float | None = None
    expires: float = inf
    pauses: int = 0
    paused_for: float = 0

    def until(self, now: float) -> float:
        """Two short errors that are far apart are no lasting failure."""
        end = self.paused_at or now
        is_steady = self.pauses >= _STEADY_RETRIES or 2 * self.paused_for <= end - self.since
        return end if is_steady else end - self.paused_for


class Tracked(Struct, eq=False, gc=False):
    status: ObjectStatus
    since: float | None
    """When it last became ready, or stopped being so. None if nothing tells."""
    behind_since: float | None = None
    failure: Failure | None = None
    is_dated: bool = True
    """False if its times are only those of its creation, and it has been changed since."""

    @property
    def is_ready(self) -> bool:
        return self.status.outcome.health is Health.READY and not self.status.is_behind

    def failure_at(self, now: float) -> Failure | None:
        return self.failure if self.failure and now < self.failure.expires else None


class Answers(Struct):
    """What the objects of one kind show of its controller."""

    latest: ObjectStatus | None = None
    """The one whose status was written last."""
    written: float = -inf
    first_created: float = inf
    answered: Counter[tuple[int, str | None]] = field(default_factory=Counter)
    """Of the objects that are there, by variant and the namespace that they speak for."""
    namespaces: set[str] = set()
    unanswered: dict[Tracked, None] = {}

    def alike(self, status: ObjectStatus) -> int:
        """How many show that this one should have a status too."""
        return sum(self.answered[status.variant, place] for place in (None, status.ref.namespace))


class Statuses:
    def __init__(self, stats: Stats) -> None:
        self._troubled: dict[Tracked, None] = {}
        self.paused: dict[Tracked, None] = {}
        self.kinds: defaultdict[tuple[str, str], Answers] = defaultdict(Answers)
        self._stats, self._room = stats, SharedRoom(MOST_OBJECTS)
        self._by_name: dict[tuple[str, str], tuple[Tracked, ...]] = {}
        self._logged: BoundedTable[tuple[str, str], LoggedFailure] = BoundedTable(_REMEMBERED)
        self._deleted: BoundedTable[ObjectRef, tuple[ApiKind, float]] = BoundedTable(_REMEMBERED)

    def handlers(self) -> Handlers:
        return {
            ObjectStatus: self._changed,
            StatusGone: lambda signal: self._remove(self._get(signal.kind, signal.ref)),
            ObjectChanged: self._written,
            **dict.fromkeys((ReconcileFailed, ErrorLogged), self._failure_logged),
        }

    def troubled(self, now: float) -> list[Tracked]:
        """Those that fail, wait or are behind."""
        self._troubled = {one: None for one in self._troubled if _is_troubled(one, now)}
        return list(self._troubled)

    def named(self, key: ObjectRef) -> list[Tracked]:
        """The kind may be left out, or be in lower case."""
        found = self._by_name.get(key[1:], ())
        return [each for each in found if is_named_by(each.status.ref, key)]

    def answers(self, kind: ApiKind) -> Answers:
        return self.kinds[kind.name, kind.group]

    def is_missing(self, key: ObjectRef, group: str) -> bool:
        """Others of its kind are there in its namespace, and it is not. `group` may be empty."""
        alike = (
            answers
            for (kind, its_group), answers in self.kinds.items()
            if kind.lower() == key.kind.lower() and group in ("", its_group)
        )
        return not self.named(key) and any(key.namespace in one.namespaces for one in alike)

    def owners(self, tracked: Tracked) -> Iterator[Tracked]:
        """Its owner, then that one's, and so on."""
        for _ in range(_MOST_OWNERS):
            owner = tracked.status.owner
            found = owner and (self.named(owner) or self.named(owner._replace(namespace="")))
            if not found:
                return
            yield (tracked := found[0])

    def is_paused(self, tracked: Tracked) -> bool:
        return any(each.status.paused_by for each in (tracked, *self.owners(tracked)))

    def logged(self, ref: ObjectRef) -> LoggedFailure | None:
        """The last error that any log has about it."""
        found = self._logged.get(ref[1:])
        if found and not found.kind and len(self._by_name.get(ref[1:], ())) > 1:
            return None  # It may be about a namesake.
        return found if found and is_named_by(ref, ref._replace(kind=found.kind)) else None

    def deletion(self, key: ObjectRef) -> tuple[ApiKind, float] | None:
        """Of an object of any kind that was seen to go, and has not come back."""
        return self._deleted.get(key._replace(kind=key.kind.lower()))

    def _get(self, kind: ApiKind, ref: ObjectRef) -> Tracked | None:
        return next((one for one in self.named(ref) if one.status.kind.group == kind.group), None)

    def _changed(self, status: ObjectStatus) -> None:
        earlier, name = self._get(status.kind, status.ref), status.ref[1:]
        self._remove(earlier)
        if not self._room.take(status.ref.namespace):
            self._stats.skipped["custom resources"] += 1
            return
        is_same = earlier and earlier.status.created == status.created
        tracked = _followed(earlier, status) if earlier and is_same else _first_seen(status)
        self._by_name[name] = (*self._by_name.get(name, ()), tracked)
        answers = self.answers(status.kind)
        if _is_troubled(tracked, status.time):
            self._troubled[tracked] = None
        if status.paused_by:
            self.paused[tracked] = None
        if not status.has_status:
            answers.unanswered[tracked] = None
        elif status.outcome.health is not Health.UNKNOWN:
            is_news = earlier is not None and earlier.status.outcome != status.outcome
            _note_answer(answers, status, status.time if is_news else None)

    def _remove(self, tracked: Tracked | None) -> None:
        if tracked is None:
            return
        status = tracked.status
        others = tuple(each for each in self._by_name.pop(status.ref[1:]) if each is not tracked)
        if others:
            self._by_name[status.ref[1:]] = others
        answers = self.answers(status.kind)
        if status.has_status and status.outcome.health is not Health.UNKNOWN:
            answers.answered[_speaks_for(status)] -= 1
            if not answers.answered[_speaks_for(status)]:
                del answers.answered[_speaks_for(status)]
        for group in (self._troubled, self.paused, answers.unanswered):
            group.pop(tracked, None)
        self._room.free(status.ref.namespace)

    def _written(self, signal: ObjectChanged) -> None:
        # A key without a kind is far likelier a custom resource than its ConfigMap.
        for kind in (signal.ref.kind.lower(), "")[: 1 + signal.kind.is_custom]:
            if signal.change == "DELETED":
                self._deleted.put(signal.ref._replace(kind=kind), (signal.kind, signal.time))
            elif signal.change == "ADDED":
                self._deleted.discard(signal.ref._replace(kind=kind))

    def _failure_logged(self, signal: ReconcileFailed | ErrorLogged) -> None:
        if signal.key.name:
            gave_up = signal.attempt == LAST_ATTEMPT or signal.error.startswith("terminal error")
            failure = LoggedFailure(signal.line, signal.kind, signal.error[:1000], gave_up)
            self._logged.put(signal.key[1:], failure)


def _first_seen(status: ObjectStatus) -> Tracked:
    outcome, now = status.outcome, status.time
    since = outcome.since
    if outcome.health is not Health.READY:
        since = max(since or status.status_written or 0, status.created or 0) or None
    since = since and min(since, now)
    is_dated = bool(outcome.since or status.status_written) or status.generation <= 1
    tracked = Tracked(status, since, is_dated=is_dated or status.is_behind or not status.has_status)
    if status.is_behind:
        changed = status.spec_written or (status.generation == 1 and status.created) or now
        tracked.behind_since = min(changed, now)
    if outcome.health in FAILURES:
        tracked.failure = Failure(outcome, since or now)
    return tracked


def _followed(earlier: Tracked, status: ObjectStatus) -> Tracked:
    outcome, now = status.outcome, status.time
    tracked, failure = Tracked(status, earlier.since), earlier.failure_at(now)
    # Any edit leaves it behind for a moment, which tells nothing of its controller's success.
    has_caught_up = tracked.is_ready and now - (earlier.behind_since or now) >= MINUTE
    was_ready = earlier.status.outcome.health is Health.READY
    if (
        (outcome.health is Health.READY) != was_ready
        or has_caught_up
        or not earlier.status.has_status
    ):
        tracked.since = now
    else:
        tracked.is_dated = earlier.is_dated or outcome.health is not earlier.status.outcome.health
    if status.is_behind:
        is_answered = status.status_written != earlier.status.status_written
        tracked.behind_since = now if is_answered else earlier.behind_since or now
    if outcome.health in FAILURES:
        tracked.failure = _failed_again(failure, outcome, now)
    elif failure:
        expires = now + (_LONGEST_RETRY if _is_a_retry(failure, earlier, status) else SETTLED_AFTER)
        paused_at, expires = failure.paused_at or now, min(expires, failure.expires)
        tracked.failure = replace(failure, paused_at=paused_at, expires=expires)
    return tracked


def _failed_again(earlier: Failure | None, outcome: Outcome, now: float) -> Failure:
    if not earlier or earlier.outcome.health is Health.SIDE_FAILURE is not outcome.health:
        return Failure(outcome, now)
    pauses = earlier.pauses + (earlier.paused_at is not None)
    paused_for = earlier.paused_for + now - (earlier.paused_at or now)
    return Failure(outcome, earlier.since, pauses=pauses, paused_for=paused_for)


def _is_a_retry(failure: Failure, earlier: Tracked, status: ObjectStatus) -> bool:
    outcome = status.outcome
    is_open = outcome.field == failure.outcome.field or outcome.value == "Unknown"
    is_same = is_open and status.generation == earlier.status.generation
    return is_same and outcome.health is Health.WAITING and not is_conflict(failure.outcome.message)


def _is_troubled(tracked: Tracked, now: float) -> bool:
    status = tracked.status
    return (
        bool(tracked.failure_at(now)) or status.is_behind or status.outcome.health is Health.WAITING
    )


def _speaks_for(status: ObjectStatus) -> tuple[int, str | None]:
    """A status that a tenant may have written says nothing of other namespaces."""
    return status.variant, None if status.is_protected else status.ref.namespace


def _note_answer(answers: Answers, status: ObjectStatus, seen: float | None) -> None:
    answers.answered[_speaks_for(status)] += 1
    answers.first_created = min(answers.first_created, status.created or 0)
    if len(answers.namespaces) < _MOST_PLACES:
        answers.namespaces.add(status.ref.namespace)
    written = seen or status.status_written or status.outcome.since or status.created or 0
    if written >= answers.written:
        answers.latest, answers.written = status, written
