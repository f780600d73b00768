"""Sums up a custom resource, or a Warning Event. The object itself is never kept."""

from math import inf
from sys import intern
from zlib import crc32

from ctrlwatch.model.excerpt import quoted
from ctrlwatch.model.refs import ObjectRef
from ctrlwatch.model.registration import COMPONENT, GROUP
from ctrlwatch.model.status_signals import Health, ObjectStatus, Outcome, WarningEvent
from ctrlwatch.model.text import printable
from ctrlwatch.model.write_signals import ApiKind
from ctrlwatch.objects import fields, specs
from ctrlwatch.objects.conditions import Condition, conditions_of
from ctrlwatch.objects.fields import Body, mapping_at, text_at, time_at, whole_number
from ctrlwatch.objects.health import UNKNOWN, outcome_of
from ctrlwatch.objects.kinds import KINDS
from ctrlwatch.objects.metadata import owner_of
from ctrlwatch.objects.status_words import STATES, tells_wait, words

EVENT_GROUPS = ("", "events.k8s.io")

_BUILT_IN = frozenset(
    f"{name}.k8s.io"
    for name in (
        *("admissionregistration", "apiextensions", "apiregistration", "authentication"),
        *("authorization", "certificates", "coordination", "discovery", "events", "metrics"),
        *("flowcontrol.apiserver", "internal.apiserver", "networking", "node", "resource"),
        *("rbac.authorization", "scheduling", "storage", "storagemigration"),
    )
)
# These have detectors of their own.
_JUDGED_APART = {(name, KINDS[name].group) for name in ("Profile", "Tuned", "ManagedCluster")}
_MOST_NAMES, _LONGEST_NAME = 4, 253
_PAUSED = (("Paused", "True"), ("Suspended", "True"), ("ReconciliationPaused", "True"))
_ALWAYS_SET = [(word,) for word in STATES]
_TIMES = (
    *("firstTimestamp", "lastTimestamp", "eventTime"),
    *("deprecatedFirstTimestamp", "deprecatedLastTimestamp"),
)
_FIRST_START = 3600
_COMBINED = "(combined from similar events): "


def has_status_to_read(kind: ApiKind) -> bool:
    """Gateway API and other groups under k8s.io come as CRDs too."""
    is_custom = "." in kind.group and kind.group not in _BUILT_IN and kind.group != GROUP
    return is_custom and (kind.name, kind.group) not in _JUDGED_APART


def is_event(kind: ApiKind) -> bool:
    return kind.name == "Event" and kind.group in EVENT_GROUPS


def object_status(kind: ApiKind, body: Body, now: float) -> ObjectStatus:
    """Only the metadata must be well-formed."""
    metadata, spec, status = body["metadata"], mapping_at(body, "spec"), mapping_at(body, "status")
    ref = ObjectRef(kind.name, intern(metadata.get("namespace") or ""), metadata["name"])
    created, conditions = time_at(metadata, "creationTimestamp"), conditions_of(status)
    outcome = _in_its_life(outcome_of(kind.name, status), conditions, created, spec)
    generation = whole_number(metadata.get("generation")) or 0
    observed = _observed_generation(status, conditions)
    entries = metadata.get("managedFields") or ()
    writes = sorted(
        (time_at(entry, "time") or 0, _is_of_status(entry), text_at(entry, "manager"))
        for entry in entries
    )
    to_status = [(time, manager) for time, is_status, manager in reversed(writes) if is_status]
    spec_written = max((time for time, is_status, _ in writes if not is_status), default=0)
    status_written = to_status[0][0] if to_status else 0
    # Some controllers advance it only on success, and a write of the status may raise generation.
    is_behind = observed is not None and observed < generation and status_written <= spec_written
    is_behind &= status.get("desiredGeneration") != generation  # It was seen, and put off.
    paused = (each.type for each in conditions if each[:2] in _PAUSED)
    owner, is_ready = owner_of(metadata), outcome.health is Health.READY and not is_behind
    return ObjectStatus(
        now,
        kind,
        ref,
        created,
        outcome,
        has_status=any(value or value == 0 for value in status.values()),
        generation=generation,
        is_behind=is_behind,
        is_deleting=fields.is_deleting(body),
        paused_by=printable(specs.paused_by(metadata, spec) or next(paused, ""), 100),
        variant=crc32(repr(specs.variant(metadata, spec)).encode()),
        managers=tuple(intern(manager[:_LONGEST_NAME]) for _, manager in to_status[:_MOST_NAMES]),
        status_written=status_written or None,
        is_protected=not entries or any(each.get("subresource") == "status" for each in entries),
        spec_written=spec_written or None,
        owner=owner.ref(ref.namespace) if owner else None,
        finalizers=() if is_ready else _finalizers(metadata),
        references=() if is_ready else specs.references(kind.name, spec),
    )


def _in_its_life(
    outcome: Outcome, conditions: list[Condition], created: float | None, spec: Body
) -> Outcome:
    """Beside Progressing and Degraded, a loss of Available is an outage and no wait."""
    if outcome.health is not Health.WAITING:
        return outcome
    if spec.get("replicas") == 0:
        return UNKNOWN
    is_late = (outcome.since or 0) > (created or inf) + _FIRST_START
    is_lost = is_late and outcome[1:3] == ("Available", "False") and not tells_wait(outcome.reason)
    others = {each.type for each in conditions if each.reason != outcome.reason}
    is_outage = is_lost and others >= {"Progressing", "Degraded"}
    return outcome._replace(health=Health.FAILING) if is_outage else outcome


def _finalizers(metadata: Body) -> tuple[str, ...]:
    return tuple(each[:_LONGEST_NAME] for each in (metadata.get("finalizers") or ())[:_MOST_NAMES])


def _is_of_status(entry: Body) -> bool:
    return entry.get("subresource") == "status" or [*mapping_at(entry, "fieldsV1")] == ["f:status"]


def _observed_generation(status: Body, conditions: list[Condition]) -> int | None:
    """0 is unset. A condition that is set only now and then may keep an old one."""
    has_all = all(each.generation for each in conditions)
    told = [each.generation for each in conditions if has_all or words(each.type) in _ALWAYS_SET]
    known = list(filter(None, (whole_number(status.get("observedGeneration")), *told)))
    return max(*known, *(each.generation or -1 for each in conditions), -1) if known else None


def warning_event(body: Body, now: float) -> WarningEvent | None:
    """Reads both core/v1 and events.k8s.io/v1. None for any other Event."""
    metadata, series = body["metadata"], mapping_at(body, "series")
    about = mapping_at(body, "involvedObject") or mapping_at(body, "regarding")
    source = mapping_at(body, "source") or mapping_at(body, "deprecatedSource")
    reporter = text_at(body, "reportingComponent") or text_at(body, "reportingController")
    reporter = reporter or text_at(source, "component")
    if body.get("type") != "Warning" or reporter == COMPONENT:
        return None
    ref = ObjectRef(*(text_at(about, key)[:_LONGEST_NAME] for key in ObjectRef._fields))
    # The API server lets an Event in any namespace be about an object in any other.
    is_at_home = metadata.get("namespace") in (
        (ref.namespace,) if ref.namespace else ("default", "kube-system", None)
    )
    times = [time_at(body, key) for key in _TIMES] + [time_at(series, "lastObservedTime")]
    known = list(filter(None, times)) or list(
        filter(None, [time_at(metadata, "creationTimestamp")])
    )
    if not (is_at_home and known and ref.kind and ref.name):
        return None
    counts = (series.get("count"), body.get("count"), body.get("deprecatedCount"))
    message = text_at(body, "message") or text_at(body, "note")
    return WarningEvent(
        now,
        ApiKind(ref.kind, text_at(about, "apiVersion")[:_LONGEST_NAME]),
        ref,
        metadata["name"],
        printable(text_at(body, "reason"), 100),
        quoted(message.removeprefix(_COMBINED)),
        printable(reporter, 100),
        min(known),
        max(known),
        max(whole_number(each) or 1 for each in counts),
        is_series=bool(series),
    )
