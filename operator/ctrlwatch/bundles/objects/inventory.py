"""The objects of a collection.

They become signals only at the end, when the time of the collection is known. Until then each is
kept as compressed JSON, about a kilobyte.
"""

import re
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from ctrlwatch.bundles.errors import InputError
from ctrlwatch.model.deletion_signals import Deletion, NamespaceTerminating
from ctrlwatch.model.object_signals import KindVisible, ObjectSignal, PodsVisible, Registered
from ctrlwatch.model.refs import Controller, ObjectRef
from ctrlwatch.model.registration import Spec
from ctrlwatch.model.settings import Settings
from ctrlwatch.model.status_signals import Health, ObjectStatus, WarningEvent
from ctrlwatch.model.text import printable
from ctrlwatch.model.times import parse_time
from ctrlwatch.model.write_signals import ApiKind
from ctrlwatch.objects import fields
from ctrlwatch.objects.deletions import NAMESPACE, deletion, terminating_namespace
from ctrlwatch.objects.fields import Body
from ctrlwatch.objects.kinds import KINDS
from ctrlwatch.objects.pods import log_source, pod_state, workload_name
from ctrlwatch.objects.presets import preset_of
from ctrlwatch.objects.statuses import (
    has_status_to_read,
    is_event,
    object_status,
    warning_event,
)
from ctrlwatch.outputs.reports.report import Update

MOST_OBJECTS = 250_000
LARGEST_OBJECT_BYTES = 4 << 20
"""etcd takes 1.5 MB."""
_ANY_KIND = "*"
_GROUPS = {"Pod": "", **{name: kind.group for name, kind in KINDS.items()}}

# Times of things that have happened; a deletionTimestamp lies in the future.
_PAST_TIME = re.compile(
    rb'"(?:creationTimestamp|last(?:Heartbeat|Transition)Time|(?:started|finished)At|time)"'
    rb':"(2\d{3}-\d\d-\d\d[T ][\d:.Z+-]{8,25})"'
)
# A CRD's schema has this key too, but with no time.
_DELETION_TIME = re.compile(rb"""deletionTimestamp"?: ?["']?[0-9]{4}-""")
_WRONG_SHAPE = (AttributeError, LookupError, OverflowError, RecursionError, TypeError, ValueError)


class _Packed(NamedTuple):
    packed: bytes
    registration: Spec | None

    def body(self) -> Body:
        body: Body = msgspec.json.decode(zlib.decompress(self.packed))
        return body


class Inventory:
    def __init__(self) -> None:
        self._stored: dict[ObjectRef, _Packed] = {}
        self.listed_kinds: set[str] = set()
        self.partial_kinds: set[str] = set()
        """Some object of these could not be read, so one that is missing may yet exist."""
        self.updates: list[Update] = []
        self._deletions: dict[tuple[str, ObjectRef], Deletion] = {}
        self._terminating: dict[str, NamespaceTerminating] = {}
        self._statuses: dict[tuple[str, ObjectRef], ObjectStatus] = {}
        self._warnings: dict[tuple[str, str], WarningEvent] = {}
        self._latest: dict[str, float] = {}
        self.uids: dict[ObjectRef, str] = {}
        """Of the objects that tell one cluster from another."""

    def __contains__(self, ref: ObjectRef | None) -> bool:
        return ref in self._stored

    def add(self, kind: str, body: Any, registration: Spec | None = None) -> bool:
        """False if the object is malformed. A pod's registration defaults to its preset."""
        try:
            text = msgspec.json.encode(body)
            ref = msgspec.convert([*fields.reference(kind, body)], ObjectRef)
            if kind == "Pod" and not registration and (preset := preset_of(body)):
                _, registration = preset
            kept = _Packed(zlib.compress(text, level=1), registration)
            signal = _state(kind, kept, 0)
            _check_types(signal, kind == "Pod" and log_source(body, controller_of(body), ""))
            if kind == "ClusterVersion":
                self.updates = _updates(body)
        except (*_WRONG_SHAPE, msgspec.MsgspecError):
            self.partial_kinds.add(kind)
            return False
        with suppress(ValueError):
            self._saw(kind, max(parse_time(t.decode()) for t in set(_PAST_TIME.findall(text))))
        if signal:
            self._stored[ref] = kept
        if signal and kind != "Pod":
            self.uids[ref] = fields.text_at(body["metadata"], "uid")
        self._check_size()
        return True

    def add_any(self, kind: ApiKind, body: Any) -> bool:
        """Keeps what an object of any kind tells: its deletion, status or Warning.

        False if it is malformed.
        """
        try:
            if "metadata" not in body:
                # Insights' Events have only a time. A Kustomization has a kind too.
                self._saw(_ANY_KIND, fields.time_at(body, "lastTimestamp"))
                return True
            if kind == NAMESPACE:
                ref = ObjectRef(kind.name, "", fields.text_at(body["metadata"], "name"))
                self.uids[ref] = fields.text_at(body["metadata"], "uid")
            if found := deletion(kind, body["metadata"], 0):
                _check_types(found)
                self._deletions[kind.group, found.ref] = found
                if kind == NAMESPACE:
                    self._terminating[found.ref.name] = terminating_namespace(body, 0)
            if is_event(kind):
                self._add_event(body)
            elif has_status_to_read(kind) and "name" in body["metadata"]:
                status = object_status(kind, body, 0)
                _check_types(status)
                self._statuses[kind.group, status.ref] = status
                times = status.created, status.outcome.since, status.status_written
                self._saw(_ANY_KIND, *times, status.spec_written)
        except (*_WRONG_SHAPE, msgspec.MsgspecError):
            return False
        self._check_size()
        return True

    def _add_event(self, body: Body) -> None:
        if event := warning_event(body, 0):
            _check_types(event)
            self._warnings[event.ref.namespace, event.name] = event
            self._saw(_ANY_KIND, event.last)

    def _saw(self, kind: str, *times: float | None) -> None:
        if latest := max(filter(None, (*times, self._latest.get(kind))), default=None):
            self._latest[kind] = latest // 1

    def update(self, later: "Inventory") -> None:
        self._stored |= later._stored
        self.uids |= later.uids
        self._deletions |= later._deletions
        self._terminating |= later._terminating
        self._statuses |= later._statuses
        self._warnings |= later._warnings
        self.listed_kinds |= later.listed_kinds
        self.partial_kinds |= later.partial_kinds
        self.updates = later.updates or self.updates
        for kind, latest in later._latest.items():
            self._saw(kind, latest)
        self._check_size()

    def counts(self) -> Counter[str]:
        deleted = Counter(f"deleted {each.kind.name}" for each in self._deletions.values())
        others = Counter({"custom resource": len(self._statuses), "Warning": len(self._warnings)})
        return Counter(ref.kind for ref in self._stored) + deleted + others

    def latest_time(self, kind: str = "") -> float | None:
        return self._latest.get(kind) if kind else max(self._latest.values(), default=None)

    def waiting_names(self) -> set[str]:
        """Of the custom resources that wait in a namespace."""
        waiting = (
            each for each in self._statuses.values() if each.outcome.health is Health.WAITING
        )
        return {each.ref.name for each in waiting if each.ref.namespace}

    def pods(self) -> Iterator[ObjectRef]:
        return (ref for ref in self._stored if ref.kind == "Pod")

    def is_registered(self, pod: ObjectRef) -> bool:
        return pod in self._stored and self._stored[pod].registration is not None

    def pod(self, ref: ObjectRef) -> Body | None:
        return self._stored[ref].body() if ref in self._stored else None

    def signals(self, now: float, leases_listed: float) -> Iterator[ObjectSignal]:
        registered: dict[Controller, Spec] = {}
        visible, withheld = self._judged()
        for ref, kept in self._stored.items():
            if ref in withheld:
                continue
            if state := _state(ref.kind, kept, leases_listed if ref.kind == "Lease" else now):
                yield state
            if kept.registration:
                registered[controller_of(kept.body())] = kept.registration
        for controller, spec in registered.items():
            lease = None
            if spec.lease:
                namespace = spec.lease.namespace or controller.namespace
                lease = ObjectRef("Lease", namespace, spec.lease.name)
            yield Registered(now, controller, Settings(), likely_lease=lease, optional=True)
            yield PodsVisible(now, controller)
        for kept_signals in (self._deletions, self._terminating, self._statuses, self._warnings):
            yield from (replace(each, time=now) for each in kept_signals.values())
        for kind in sorted(visible):
            yield KindVisible(now, kind)

    def _judged(self) -> tuple[set[str], set[ObjectRef]]:
        """The kinds to judge, and the Nodes to leave out.

        Objects that came singly are judged like a list, but they do not show that a Node has no
        Profile, or a ManagedCluster no Lease.
        """
        single = self.counts().keys() - self.listed_kinds
        visible = ((self.listed_kinds | single) - self.partial_kinds) & KINDS.keys()
        leases = {ref.namespace for ref in self._stored if ref.kind == "Lease"}
        nodes, profiles, clusters = (
            {ref.name for ref in self._stored if ref.kind == kind}
            for kind in ("Node", "Profile", "ManagedCluster")
        )
        if "Lease" in single and clusters - leases:
            visible.discard("Lease")
        if "Node" in single and profiles - nodes:
            visible.discard("Node")
        untuned = nodes - profiles if "Profile" in single else ()
        return visible, {ObjectRef("Node", "", name) for name in untuned}

    def _check_size(self) -> None:
        if len(self._stored) + len(self._statuses) + len(self._warnings) > MOST_OBJECTS:
            raise InputError(f"the input holds over {MOST_OBJECTS:,} objects; analyze a part of it")


def is_used(kind: ApiKind) -> bool:
    """True if the kind has a check of its own."""
    return _GROUPS.get(kind.name) == kind.group


def may_matter(kind: ApiKind, text: bytes) -> bool:
    """Tells from the text of one object, or of a list of them, whether it is worth parsing."""
    if is_event(kind):
        return b"Warning" in text
    is_deleted = b"deletionTimestamp" in text and _DELETION_TIME.search(text)
    return bool(is_deleted) or is_used(kind) or kind == NAMESPACE or has_status_to_read(kind)


def _updates(cluster_version: Body) -> list[Update]:
    """Oldest first. The history is newest first, and its last entry is the install."""
    history = reversed(fields.part(cluster_version, "status").get("history") or ())
    return [
        Update(
            printable(str(entry.get("version") or ""), 80),
            fields.timestamp(entry.get("startedTime")) or 0,
            fields.timestamp(entry.get("completionTime")),
            is_install=not index,
        )
        for index, entry in enumerate(history)
    ]


def controller_of(pod: Body) -> Controller:
    return Controller(workload_name(pod), fields.reference("Pod", pod).namespace)


def _state(kind: str, kept: _Packed, now: float) -> ObjectSignal | None:
    body = kept.body()
    if kind != "Pod":
        return KINDS[kind].read(body, now)
    containers = kept.registration.containers if kept.registration else ()
    return pod_state(body, controller_of(body), now, containers)


def _check_types(*values: object) -> None:
    """Raises if a field has the wrong type, which is possible in a file."""
    for value in values:
        msgspec.convert(msgspec.to_builtins(value), type(value))
