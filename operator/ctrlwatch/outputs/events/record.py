"""What a finding's home Event stores, so that the next process can take the finding over.

Later releases must read this format. A field may be added if it has a default; any other change
needs a new version, and a reader for the old one.
"""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from ctrlwatch.detectors.catalog import REASONS
from ctrlwatch.model.finding import Clause, Description, Finding, Identity, State
from ctrlwatch.model.reasons import Severity
from ctrlwatch.model.refs import Controller, ObjectRef
from ctrlwatch.model.registration import GROUP
from ctrlwatch.model.text import in_quotes, printable, printable_message
from ctrlwatch.outputs.events.targets import MAX_TARGETS, Target

INSTANCE_LABEL = f"{GROUP}/instance"
FINDING_LABEL = f"{GROUP}/finding"
RECORD_KEY = f"{GROUP}/record"
"""The annotation that holds the record, and a label to list by."""

_Time = Annotated[float, Meta(ge=0, le=2**33)]
_MAX_CAUSES = 8
_MAX_MEMBERS = 50
_MAX_MEMBER_CHARACTERS = 4000
# Finding.advice adds this again if the cause is still there.
_POINTER_TO_CAUSE = re.compile(r"^Start with its cause, \w+(?: of \S+)?\. ")
_UNTIL_SEEN_AGAIN = (
    "ctrlwatch has restarted, and has this from an Event in the controller's namespace. The fix "
    "follows when it sees the fault again."
)


class EventRecord(Struct, frozen=True, rename="camel", omit_defaults=True):
    version: Literal[1]
    episode: Annotated[str, Meta(pattern=r"^[0-9a-f]{1,32}\Z")]
    """Is in the names of the episode's Events."""
    reason: str
    severity: Severity
    controller: str = ""
    """The registration's name. Its namespace is the Event's, which a forger cannot choose."""
    subject: ObjectRef | None = None
    key: str = ""
    resolved: bool = False
    first_seen: _Time | None = None
    last_seen: _Time | None = None
    fired_at: _Time | None = None
    count: Annotated[int, Meta(ge=0, le=2**53)] = 0
    summary: str = ""
    advice: str = ""
    brief: str = ""
    brief_past: str = ""
    quote: str = ""
    commands: tuple[str, ...] = ()
    targets: Annotated[tuple[Target, ...], Meta(max_length=MAX_TARGETS)] = ()
    causes: Annotated[tuple[str, ...], Meta(max_length=_MAX_CAUSES)] = ()
    """The ids of the findings that explain it."""
    caused: bool = False
    """It has no alert, because a cause has or had one."""
    members: Annotated[tuple[ObjectRef, ...], Meta(max_length=_MAX_MEMBERS)] = ()
    """For mutes: all the objects of a finding that groups, or none if there are too many."""
    objects: Annotated[tuple[ObjectRef, ...], Meta(max_length=MAX_TARGETS)] = ()
    """Those whose reconciles it holds up."""
    unaffected: Annotated[tuple[ObjectRef, ...], Meta(max_length=MAX_TARGETS)] = ()
    """The targets that are not in Description.affected. Such a pod must not be shown the log."""
    culprit: str = ""
    suspect: Controller | None = None
    quoted: ObjectRef | None = None


def encode(finding: Finding, episode: str, targets: tuple[Target, ...], *, resolved: bool) -> str:
    record = EventRecord(
        1,
        episode,
        str(finding.reason),
        finding.severity,
        controller=finding.controller.name if finding.controller else "",
        subject=finding.subject,
        key=finding.identity.key,
        resolved=resolved,
        last_seen=finding.last_seen,
    )
    if not resolved:
        brief = finding.description.brief or Clause("", "")
        record = msgspec.structs.replace(
            record,
            first_seen=finding.first_seen,
            fired_at=finding.fired_at,
            count=finding.count,
            summary=finding.description.summary,
            advice=finding.advice,
            brief=brief.present,
            brief_past=brief.past,
            quote=finding.description.quote,
            commands=finding.commands,
            targets=targets,
            causes=(tuple(c.id for c in finding.causes) or finding.recorded_causes)[:_MAX_CAUSES],
            caused=finding.caused,
            members=_members(finding),
            objects=_printable(finding.description.objects[:MAX_TARGETS]),
            unaffected=tuple(t.ref for t in targets if t.ref not in finding.description.affected),
            culprit=finding.description.culprit,
            suspect=finding.description.suspect,
            quoted=finding.description.quoted,
        )
    return msgspec.json.encode(record).decode()


def _members(finding: Finding) -> tuple[ObjectRef, ...]:
    members = finding.description.members
    if len(members) > _MAX_MEMBERS:
        return ()
    shown = _printable(members)
    return shown if len(msgspec.json.encode(shown)) <= _MAX_MEMBER_CHARACTERS else ()


def _printable(refs: Iterable[ObjectRef]) -> tuple[ObjectRef, ...]:
    return tuple(ObjectRef(*map(printable, ref)) for ref in refs)


def decode(text: str) -> EventRecord | None:
    """None if it is malformed, or of an unknown version or reason."""
    try:
        record = msgspec.json.decode(text, type=EventRecord)
    except (msgspec.DecodeError, RecursionError):
        return None
    return record if record.reason in REASONS else None


def to_finding(record: EventRecord, controller: Controller | None) -> Finding:
    identity = Identity(REASONS[record.reason], controller, record.subject, record.key)
    brief = Clause(*map(printable_message, (record.brief, record.brief_past or record.brief)))
    affected = (each.ref for each in record.targets if each.ref not in record.unaffected)
    description = Description(
        printable_message(record.summary),
        _POINTER_TO_CAUSE.sub("", printable_message(record.advice)),
        quote=printable(record.quote),
        brief=brief if brief.present else None,
        commands=record.commands,
        affected=tuple(ref for ref in affected if ref != record.subject),
        lists=None,
        objects=_printable(record.objects),
        culprit=printable(record.culprit),
        members=record.members,
        # A record with a controller may be a tenant's, and only the cluster's findings have one.
        suspect=None if controller else record.suspect,
        quoted=None if controller else record.quoted,
        severity=record.severity,
    )
    return Finding(
        identity,
        identity.id,
        State.FIRING,
        record.severity,
        description if controller is None or controller.trusted else _as_hearsay(description),
        first_seen=record.first_seen,
        last_seen=record.last_seen,
        fired_at=record.fired_at,
        count=record.count,
        quiet_until=record.last_seen if record.caused else None,
        recorded_causes=record.causes,
    )


def _as_hearsay(stored: Description) -> Description:
    """A tenant could have written it, and someone with more rights may follow or paste it."""
    return replace(
        stored,
        summary=in_quotes(stored.summary),
        advice=_UNTIL_SEEN_AGAIN,
        brief=stored.brief and Clause(*map(in_quotes, stored.brief)),
        commands=(),
        culprit="",
    )
