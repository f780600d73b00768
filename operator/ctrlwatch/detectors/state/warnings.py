"""The Warning Events about each object, and how long each kind of them has been repeating."""

from collections.abc import Iterator
from math import inf
from typing import NamedTuple

from msgspec.structs import replace

from ctrlwatch.detectors.state.cluster import Handlers
from ctrlwatch.model.reasons import MINUTE
from ctrlwatch.model.refs import ObjectRef
from ctrlwatch.model.report import Stats
from ctrlwatch.model.shared_room import SharedRoom
from ctrlwatch.model.status_signals import WarningEvent
from ctrlwatch.model.write_signals import ObjectChanged

MOST_EVENTS = 20_000
WORKLOADS = frozenset(
    (
        *("Node", "Pod", "ReplicaSet", "ReplicationController", "Deployment", "DeploymentConfig"),
        *("StatefulSet", "DaemonSet", "Job", "CronJob", "PodDisruptionBudget"),
    )
)
"""Their failures are for kube-state-metrics to report."""
_MOST_OF_AN_OBJECT = 30
_KEPT = 60 * MINUTE
# A work queue backs off to 1,000 s, and a series is written every half hour.
_LONGEST_GAP, _LONGEST_SERIES_GAP = 1100, 36 * MINUTE


class _Stored(NamedTuple):
    event: WarningEvent
    """Cut to its latest repeats in a row."""
    whole_count: int


def is_repeating(event: WarningEvent, now: float) -> bool:
    """Its next repeat may yet come."""
    return now - event.last <= (_LONGEST_SERIES_GAP if event.is_series else _LONGEST_GAP)


class Warnings:
    def __init__(self, stats: Stats) -> None:
        self._stats, self._room = stats, SharedRoom(MOST_EVENTS)
        self._events: dict[str, dict[ObjectRef, dict[str, _Stored]]] = {}
        """By namespace, object and the Event's name."""
        self._runs: dict[ObjectRef, list[WarningEvent]] = {}
        self._swept = -inf

    def handlers(self) -> Handlers:
        return {WarningEvent: self._warned, ObjectChanged: self._written}

    def objects(self, namespace: str | None = None) -> Iterator[ObjectRef]:
        for each in self._events if namespace is None else (namespace,):
            yield from self._events.get(each, ())

    def of(self, ref: ObjectRef) -> list[WarningEvent]:
        """One for each reason, the latest first. It counts all the Events in a row."""
        stored = self._events.get(ref.namespace, {}).get(ref)
        if stored and ref not in self._runs:
            runs: dict[str, WarningEvent] = {}
            for event, _ in sorted(stored.values(), key=lambda each: -each.event.last):
                run = runs.setdefault(event.reason, event)
                if run is not event and is_repeating(event, run.first):
                    first = min(run.first, event.first)
                    runs[run.reason] = replace(run, first=first, count=run.count + event.count)
            self._runs[ref] = list(runs.values())
        return self._runs.get(ref, [])

    def _warned(self, event: WarningEvent) -> None:
        self._sweep(event.time)
        ref, whole_count = event.ref, event.count
        event = replace(event, first=min(event.first, event.time), last=min(event.last, event.time))
        stored = self._events.get(ref.namespace, {}).get(ref, {})
        if earlier := stored.get(event.name):
            added = max(0, whole_count - earlier.whole_count)
            if is_repeating(earlier.event, event.last):
                event = replace(event, first=earlier.event.first, count=earlier.event.count + added)
            else:
                event = replace(event, first=event.last, count=max(1, added))
        elif len(stored) >= _MOST_OF_AN_OBJECT:
            del stored[min(stored, key=lambda name: stored[name].event.last)]
        elif not self._room.take(ref.namespace):
            self._stats.skipped["Warning Events"] += 1
            return
        stored[event.name] = _Stored(event, whole_count)
        self._events.setdefault(ref.namespace, {})[ref] = stored
        self._runs.pop(ref, None)

    def _written(self, signal: ObjectChanged) -> None:
        if signal.change == "DELETED":
            self._forget(signal.ref)

    def _sweep(self, now: float) -> None:
        if now - self._swept > MINUTE:
            self._swept = now
            for ref in [ref for ref in self.objects() if now - self.of(ref)[0].last > _KEPT]:
                self._forget(ref)

    def _forget(self, ref: ObjectRef) -> None:
        in_namespace = self._events.get(ref.namespace, {})
        for _ in in_namespace.pop(ref, ()):
            self._room.free(ref.namespace)
        self._runs.pop(ref, None)
        if not in_namespace:
            self._events.pop(ref.namespace, None)
