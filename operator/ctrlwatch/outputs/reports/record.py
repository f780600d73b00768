"""The plain record of a finding: what every report shows, and what the operator stores.

Later releases must read stored records. A field may be added if it has a default; any other change
needs a new version in journal/stored.py, and a reader for the old one.
"""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from ctrlwatch.detectors.catalog import REASONS
from ctrlwatch.model.finding import LOGGED, REPORTED, Finding, Span, State
from ctrlwatch.model.reasons import Severity
from ctrlwatch.model.settings import MOST_MUTED_MEMBERS, member_hash
from ctrlwatch.model.text import printable
from ctrlwatch.model.times import format_time

_LONG_MESSAGE = 180
_MOST_HELD_UP = 20


class Time(float):
    """Seconds since the epoch. JSON has it as RFC 3339."""

    __slots__ = ()


class Plain(Struct, frozen=True, rename="camel"):
    def as_json(self) -> dict[str, Any]:
        fields: dict[str, Any] = msgspec.to_builtins(self, enc_hook=format_time)
        return fields


class Ref(Plain, frozen=True):
    kind: str
    namespace: str
    name: str

    def __str__(self) -> str:
        return f"{self.kind} {self.namespace}{'/' if self.namespace else ''}{self.name}".strip()


class Cited(Plain, frozen=True):
    source: str
    line: int
    text: str


class TimelineEntry(Plain, frozen=True):
    time: Time
    what: str


class Place(Plain, frozen=True):
    """Where the latest evidence is in a container's log."""

    namespace: str
    pod: str
    container: str
    time: float
    is_exit: bool = False


class Excerpt(Plain, frozen=True):
    """The container as it was when it was read, and the lines around a Place."""

    source: str
    node: str = ""
    image: str = ""
    image_id: str = ""
    version: str = ""
    lines: tuple[str, ...] = ()
    cited: int = -1
    """The index of the evidence among the lines, if it is one of them."""
    is_cut: bool = False


class StoredMute(Plain, frozen=True, omit_defaults=True):
    version: Literal[1]
    expires: Time | None = None
    comment: str = ""
    by: str = ""
    member_hashes: bytes = b""
    """Only in the ConfigMap of mutes: those that the finding had when it was muted."""


class FindingRecord(Plain, frozen=True):
    """One episode of a finding. docs/analyze.md and docs/commands.md describe the fields."""

    id: Annotated[str, Meta(pattern=r"^[0-9a-f]{16}\Z")]
    reason: str
    severity: Severity
    state: State
    message: str
    controller: str | None = None
    controller_namespace: str | None = None
    subject: Ref | None = None
    subjects: tuple[Ref, ...] = ()
    fix: str = ""
    caused_by: tuple[str, ...] = ()
    first_seen: Time | None = None
    last_seen: Time | None = None
    count: int = 0
    muted: bool = False
    details: dict[str, Any] = {}
    evidence: tuple[Cited, ...] = ()
    alerts: bool = False
    """It has an alert of its own: it fires, and is neither muted, nor info, nor caused."""
    cause: str = ""
    """What is at fault, as its alert names it."""
    fired_at: Time | None = None
    ended_at: Time | None = None
    tenant: bool = False
    namespaces: tuple[str, ...] = ()
    """Those of its controller, its pods and its objects."""
    subjects_left_out: int = 0
    mute: StoredMute | None = None
    muted_by_id: bool = False
    unconfirmed: bool = False
    """An earlier process left it open, and this one has not seen it yet."""
    timeline: tuple[TimelineEntry, ...] = ()
    place: Place | None = None
    excerpt: Excerpt | None = None
    trimmed: str = ""
    """What had no room: its "excerpt", also its "evidence", or also its fix and "details"."""
    periods: tuple[Span, ...] = ()
    """The parts of its life in which it held, if it paused in between."""
    member_hashes: bytes = b""
    """For `ctrlwatch mute`: the `member_hash` of each object of a group, unless too many."""

    @property
    def is_open(self) -> bool:
        return self.state in (State.PENDING, State.FIRING)

    @property
    def status(self) -> str:
        """Its state as `findings` and `explain` name it."""
        if self.unconfirmed:
            return "unconfirmed"
        if self.is_open and self.muted:
            return "muted"
        is_caused = self.state is State.FIRING and not self.alerts and self.severity != "info"
        return "caused" if is_caused else str(self.state)

    @property
    def is_background(self) -> bool:
        """It only quotes a log, so reports fold it."""
        reason = REASONS.get(self.reason)
        return bool(reason and reason.is_catch_all) and self.severity is Severity.INFO

    @property
    def controller_path(self) -> str:
        return "/".join(filter(None, (self.controller_namespace, self.controller)))

    @property
    def about(self) -> str:
        """Its controller, or else its subject. Empty for a finding of the whole cluster."""
        return self.controller_path or str(self.subject or "")

    @property
    def short_message(self) -> str:
        """A long message loses its quote."""
        is_long = len(self.message) > _LONG_MESSAGE
        before = (self.message.partition(f"{lead}«")[0] for lead in (LOGGED, REPORTED))
        return min(before, key=len) if is_long else self.message


def record_of(finding: Finding, most_names: int | None = None) -> FindingRecord:
    """`most_names` limits its subjects and its namespaces."""
    description, controller, mute = finding.description, finding.shown_controller, finding.muted_by
    subject = Ref(*finding.subject) if finding.subject else None
    members = sorted(description.members)
    listed = tuple(Ref(*map(printable, member)) for member in members[:most_names])
    is_hashed = subject is None and len(members) <= MOST_MUTED_MEMBERS
    home = controller.namespace if controller else ""
    namespaces = sorted({*finding.namespaces, home} - {""})
    return FindingRecord(
        id=finding.id,
        reason=str(finding.reason),
        severity=finding.severity,
        state=finding.state,
        message=finding.message,
        controller=controller.name if controller else None,
        controller_namespace=(controller.namespace or None) if controller else None,
        subject=subject,
        subjects=listed or ((subject,) if subject else ()),
        fix=finding.fix,
        caused_by=tuple(dict.fromkeys(cause.id for cause in finding.causes)),
        first_seen=time_of(finding.first_seen),
        last_seen=time_of(finding.last_seen),
        count=finding.count,
        muted=mute is not None,
        details=dict(description.details) | _held_up(finding),
        evidence=tuple(Cited(*line) for line in finding.evidence),
        alerts=finding.alerts and not finding.caused,
        cause=printable(description.culprit),
        fired_at=time_of(finding.fired_at),
        ended_at=time_of(finding.ended_at),
        tenant=finding.controller is not None and not finding.controller.trusted,
        namespaces=tuple(printable(name, 63) for name in namespaces[:most_names]),
        subjects_left_out=len(members) - len(listed),
        mute=StoredMute(1, time_of(mute.expires), mute.comment, mute.by) if mute else None,
        muted_by_id=mute is not None and mute.is_by_id,
        place=place_of(finding),
        periods=description.periods,
        member_hashes=b"".join(map(member_hash, members)) if is_hashed else b"",
    )


def _held_up(finding: Finding) -> dict[str, object]:
    names = [printable(str(ref)) for ref in finding.held_up[:_MOST_HELD_UP]]
    return {"heldUp": names, "heldUpCount": len(finding.held_up)} if names else {}


def place_of(finding: Finding) -> Place | None:
    if finding.place is None:
        return None
    pod, container, time, is_exit = finding.place
    return Place(pod.namespace, pod.name, container, time, is_exit)


def time_of(seconds: float | None) -> Time | None:
    # A mute may expire in the year 9999, in a zone that takes it past what a datetime holds.
    return None if seconds is None else Time(min(seconds, 2**37))
