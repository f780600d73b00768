"""DeletionStuck: an object or namespace is still there long after its deletion was due."""

from collections import defaultdict
from functools import partial
from math import inf

from ctrlwatch.detectors.base import Clock, Context, Detector, Handlers, Held
from ctrlwatch.detectors.deletions.descriptions import (
    BUILT_IN_FINALIZERS,
    NAMED_OBJECTS,
    Obstacle,
    describe,
)
from ctrlwatch.detectors.deletions.owners import FinalizerOwners
from ctrlwatch.model.deletion_signals import Deletion, NamespaceTerminating, Obstacles
from ctrlwatch.model.finding import Identity, State
from ctrlwatch.model.interleaving import interleaved
from ctrlwatch.model.reasons import MINUTE, Cause, Reason, Scope, Severity, Symptom, Via
from ctrlwatch.model.refs import ObjectRef
from ctrlwatch.model.write_signals import ObjectChanged
from ctrlwatch.objects.deletions import NAMESPACE, deletion

DELETION_STUCK = Reason(
    "DeletionStuck",
    Severity.WARNING,
    "An object or namespace is still there after its deletion was due. Objects held by one "
    "finalizer are one finding.",
    fires_after=15 * MINUTE,
    scope=Scope.CLUSTER,
    caused_by=(
        Cause(("DiscoveryFailing",), Via.ANYONE, Symptom.API_UNAVAILABLE),
        Cause(("ReconcileFailing", "ObjectNotReady"), Via.MEMBER),
        Cause(
            (
                *("ControllerAbsent", "LeaderMissing", "LeaseDenied", "ControllerCrashed"),
                *("CacheSyncFailed", "AccessDenied", "QueueBacklog"),
            ),
            Via.SUSPECT,
        ),
    ),
)

MOST_OBJECTS = 50_000
MOST_FINDINGS = 100
# Most deletions are over by then, and are not worth a pending finding.
_PENDING_AFTER = MINUTE


class StuckDeletions(Detector):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._access = context.writers.access
        self._deletions: dict[tuple[str, ObjectRef], Deletion] = {}
        """By API group and object."""
        self._namespaces: dict[str, Obstacles] = {}

    def handlers(self) -> Handlers:
        return {
            Deletion: self._add,
            ObjectChanged: self._changed,
            NamespaceTerminating: self._namespace_changed,
        }

    def tick(self, now: float, clock: Clock) -> None:
        wait = self.cluster.threshold(DELETION_STUCK, "for")
        groups = self._groups(now - min(wait, _PENDING_AFTER))
        findings = self.findings.open(DELETION_STUCK, None)
        firing = {finding.identity for finding in findings if finding.state is State.FIRING}
        owners = FinalizerOwners(self.cluster, self.stats, self._access) if groups else None
        held = []
        # One tenant's finalizers must not crowd out the others.
        in_turns = interleaved(groups.items(), lambda group: group[1][0].ref.namespace)
        for obstacle, deletions in in_turns[:MOST_FINDINGS]:
            identity = Identity(DELETION_STUCK, key=obstacle.key)
            overdue = [each for each in deletions if now - each.due >= wait]
            if identity in firing and not overdue:
                continue
            oldest, members = deletions[0], overdue or deletions
            # A namespace only waits for what is in it.
            members.sort(key=lambda each: each.kind == NAMESPACE)
            example, owner = members[0], None
            if owners and obstacle.finalizer and obstacle.finalizer not in BUILT_IN_FINALIZERS:
                owner = owners.of(obstacle.finalizer, members[:NAMED_OBJECTS], now)
            describer = partial(describe, obstacle, members, self._obstacles(example), owner)
            may_have_gone = self.cluster.may_be_stale(oldest.kind, oldest.ref, oldest.time)
            held.append(Held(identity, describer, oldest.due, inf if may_have_gone else 0))
        self.findings.hold(DELETION_STUCK, None, held, now, knows_all=self.cluster.sees("*"))

    def _groups(self, due_by: float) -> dict[Obstacle, list[Deletion]]:
        """The oldest first, both among the groups and in each."""
        # A saved namespace may come with nothing that tells the time.
        late = (
            each
            for each in self._deletions.values()
            if each.due <= due_by or (not self.live and any(self._obstacles(each)))
        )
        groups = defaultdict(list)
        for each in sorted(late, key=lambda each: (each.due, each.ref)):
            groups[self._obstacle(each)].append(each)
        return groups

    def _obstacle(self, held: Deletion) -> Obstacle:
        """Of several finalizers, the first that does not just wait for other objects."""
        namespace = self._obstacles(held)
        if namespace.apis:
            return Obstacle(api=namespace.apis[0])
        finalizers = (*namespace.finalizers, *held.finalizers)
        if finalizers:
            return Obstacle(min(finalizers, key=BUILT_IN_FINALIZERS.__contains__))
        return Obstacle(kind=str(held.kind))

    def _obstacles(self, held: Deletion) -> Obstacles:
        return (held.kind == NAMESPACE and self._namespaces.get(held.ref.name)) or Obstacles()

    def _changed(self, signal: ObjectChanged) -> None:
        found = deletion(signal.kind, signal.metadata, signal.time)
        if found and signal.change != "DELETED":
            self._add(found)
        else:
            self._deletions.pop((signal.kind.group, signal.ref), None)

    def _add(self, found: Deletion) -> None:
        key = found.kind.group, found.ref
        if key in self._deletions or len(self._deletions) < MOST_OBJECTS:
            self._deletions[key] = found
        else:
            self.stats.skipped["deletions"] += 1

    def _namespace_changed(self, signal: NamespaceTerminating) -> None:
        if signal.obstacles is None:
            self._namespaces.pop(signal.name, None)
        else:
            self._namespaces[signal.name] = signal.obstacles
