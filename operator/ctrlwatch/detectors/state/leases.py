"""Keeps the Leases, and how long ago each was seen to change.

Until one is seen to change, its managedFields tell, by the server's clock. Older servers leave that
time at a manager's first write, so a later renewTime counts until some Lease shows a newer server.
"""

from collections import deque
from typing import NamedTuple

from msgspec import Struct

from ctrlwatch.detectors.state.cluster import ClusterState, Handlers
from ctrlwatch.model.object_signals import LeaseState, ObjectGone
from ctrlwatch.model.refs import ObjectRef

_REMEMBERED_HANDOVERS = 100


class Handover(NamedTuple):
    time: float
    former: str
    former_since: float
    successor: str


class Lease(Struct):
    state: LeaseState
    changed: float
    holder: str
    """The last holder that it had: a released Lease names none."""
    holder_since: float
    was_seen_to_change: bool = False
    skew: float = 0
    """How far its holder's clock was ahead at the last change."""
    handovers: deque[Handover] | None = None


class Leases:
    def __init__(self, cluster: ClusterState, *, live: bool) -> None:
        self._cluster, self._live = cluster, live
        self._by_namespace: dict[str, dict[str, Lease]] = {}
        self._server_dates_renewals = False

    def handlers(self) -> Handlers:
        return {LeaseState: self._changed, ObjectGone: self._gone}

    def get(self, ref: ObjectRef) -> Lease | None:
        return self.in_namespace(ref.namespace).get(ref.name)

    def in_namespace(self, namespace: str) -> dict[str, Lease]:
        return self._by_namespace.get(namespace) or {}

    def age(self, lease: Lease, now: float) -> float:
        """Seconds since it last changed; in a snapshot, up to when that was taken."""
        return (now if self._live else lease.state.time) - lease.changed

    def watched_age(self, lease: Lease, now: float) -> float:
        """Its age, capped at how long our watch has been up: an outage may have stopped the
        holder too.
        """
        age = self.age(lease, now)
        return min(age, now - self._cluster.visible_since["Lease"]) if self._live else age

    def last_renewal(self, state: LeaseState) -> float | None:
        """As the object itself tells."""
        if state.written is None or self._server_dates_renewals:
            return state.written or state.renewed
        return max(state.written, state.renewed or 0)

    def _changed(self, state: LeaseState) -> None:
        if state.dates_renewals and not self._server_dates_renewals:
            self._server_dates_renewals = True
            for leases in self._by_namespace.values():
                for each in leases.values():
                    self._date(each)
        lease = self.get(state.ref)
        if lease is None:
            lease = Lease(state, state.time, state.holder, state.time)
            self._by_namespace.setdefault(state.ref.namespace, {})[state.ref.name] = lease
        elif state.version != lease.state.version:
            lease.changed, lease.was_seen_to_change = state.time, True
        lease.state = state
        self._date(lease)
        if state.holder and state.holder != lease.holder:
            if lease.holder:
                lease.handovers = lease.handovers or deque(maxlen=_REMEMBERED_HANDOVERS)
                lease.handovers.append(
                    Handover(state.time, lease.holder, lease.holder_since, state.holder)
                )
            lease.holder, lease.holder_since = state.holder, state.time

    def _date(self, lease: Lease) -> None:
        state = lease.state
        if not (state.written and (renewal := self.last_renewal(state))):
            return
        if not lease.was_seen_to_change:
            lease.changed = min(lease.changed, renewal)
        if state.renewed:
            lease.skew = state.renewed - min(renewal, lease.changed if self._live else renewal)

    def _gone(self, signal: ObjectGone) -> None:
        if signal.ref.kind == "Lease":
            leases = self.in_namespace(signal.ref.namespace)
            leases.pop(signal.ref.name, None)
            if not leases:
                self._by_namespace.pop(signal.ref.namespace, None)
