"""Leader election as the Lease shows it: LeaderMissing and LeaderFlapping."""

from collections import defaultdict
from functools import partial
from math import inf

from ctrlwatch.detectors.base import Clock, Context, Detector, Handlers, Held
from ctrlwatch.detectors.election.lifetime_locks import LifetimeLocks
from ctrlwatch.detectors.election.lock_calls import LEADER_MISSING
from ctrlwatch.detectors.election.repeated_losses import Loss, repeated_loss
from ctrlwatch.detectors.helpers import errors
from ctrlwatch.detectors.helpers.commands import kubectl
from ctrlwatch.detectors.helpers.phrases import duration, lasted, named, tense, verb, who
from ctrlwatch.detectors.state.cluster import ControllerState
from ctrlwatch.detectors.state.leases import Handover, Lease
from ctrlwatch.model.bounded_table import BoundedTable
from ctrlwatch.model.finding import Description, Finding, Identity
from ctrlwatch.model.log_signals import (
    LockAcquired,
    LockAttempted,
    LockAwaited,
    LockCallFailed,
    LockLost,
    LockSignal,
)
from ctrlwatch.model.object_signals import NodeState, PodState, Unregistered
from ctrlwatch.model.reasons import (
    MINUTE,
    Cause,
    Reason,
    Severity,
    Threshold,
    Via,
    count,
)
from ctrlwatch.model.refs import Controller, ObjectRef, Source
from ctrlwatch.model.text import is_name, listing
from ctrlwatch.model.times import format_duration

LEADER_FLAPPING = Reason(
    "LeaderFlapping",
    Severity.WARNING,
    "The leader keeps changing, not counting rollouts, or a pod that last exited over a lost "
    "lease has restarted at that pace for hours.",
    fires_after=0,
    update_grace=True,
    changes=count(4, "changes of holder within the window"),
    window=Threshold(30 * MINUTE, "the time over which changes are counted"),
    caused_by=(
        Cause(("LeaseDenied", "LeaseUnreachable"), Via.SAME_LOCK),
        Cause(("ControllerCrashed", "APIServerOutage")),
    ),
)


_LOCKS_PER_CONTROLLER = _LOSSES_PER_CONTROLLER = 16
_DEFAULT_LEASE_DURATION = 15
# A new candidate watches a held Lease for its whole duration, and retries up to half of one later.
_ELECTION_IN_DURATIONS = 1.5


class LeaseHolders(Detector):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._leases = context.leases
        # A learned lock counts only while a pod that wants it exists: an upgrade may rename it.
        self._campaigners: defaultdict[Controller, dict[ObjectRef, set[ObjectRef]]]
        self._campaigners = defaultdict(dict)
        self._denied: BoundedTable[tuple[Controller, ObjectRef], bool] = BoundedTable(10_000)
        """Whether the last failed call on that lock was refused as one on a Lease."""
        self._lifetime_locks = LifetimeLocks(self.cluster)
        self._losses: defaultdict[Controller, dict[Source, Loss]] = defaultdict(dict)
        """The last one in each log."""

    def handlers(self) -> Handlers:
        return {
            **dict.fromkeys((LockAttempted, LockCallFailed), self._campaigned),
            LockAcquired: self._acquired,
            LockAwaited: self._lifetime_locks.awaited,
            LockLost: self._lost,
            NodeState: self._lifetime_locks.node_changed,
            Unregistered: self._unregistered,
        }

    def tick(self, now: float, clock: Clock) -> None:
        unjudged = dict.fromkeys((*self._lifetime_locks.waiting, *self._losses))
        for controller, state in self.cluster.controllers.items():
            has_pods = state.pods_visible or (state.pods and not self.live)
            if has_pods and self.cluster.sees("Lease"):
                self._judge(controller, state, now, clock)
                unjudged.pop(controller, None)
        # Saved input may have no Lease, or logs that are not tied to their pods.
        for controller in () if self.live else unjudged:
            if vacancy := self._lifetime_locks.vacancy(controller, now, clock):
                self.findings.hold(LEADER_MISSING, controller, [vacancy], now)
            self.findings.hold(LEADER_FLAPPING, controller, self._restarts(controller, now), now)

    def _unregistered(self, signal: Unregistered) -> None:
        for table in (self._campaigners, self._losses, self._lifetime_locks.waiting):
            table.pop(signal.controller, None)

    def _acquired(self, signal: LockAcquired) -> None:
        self._campaigned(signal)
        self._lifetime_locks.acquired(signal)

    def _lost(self, signal: LockLost) -> None:
        source = signal.line.source
        losses = self._losses[source.controller]
        earlier = losses.pop(source, None)
        losses[source] = Loss(signal.line, signal.lock or (earlier.lock if earlier else None))
        if len(losses) > _LOSSES_PER_CONTROLLER:
            del losses[next(iter(losses))]

    def _restarts(self, controller: Controller, now: float) -> list[Held]:
        fewest = self.cluster.threshold(LEADER_FLAPPING, "changes", controller)
        return [
            Held(
                Identity(LEADER_FLAPPING, controller, loss.lock),
                describer,
                loss.line.time,
                evidence=(loss.line,),
            )
            for loss in self._losses.get(controller, {}).values()
            if (describer := repeated_loss(self.cluster, loss, fewest, now))
        ]

    def _campaigned(self, signal: LockSignal) -> None:
        source = signal.line.source
        if signal.lock and source.pod:
            self._learn(source.controller, signal.lock, source.pod)
        if (
            signal.lock
            and isinstance(signal, LockCallFailed)
            and (denial := errors.denial(signal.error))
        ):
            self._denied.put((source.controller, signal.lock), denial.resource == "leases")

    def _learn(self, controller: Controller, lock: ObjectRef, pod: ObjectRef) -> None:
        # A tenant must not learn who holds a Lease elsewhere by naming it in a log.
        allowed = controller.trusted or lock.namespace == controller.namespace
        locks = self._campaigners[controller]
        has_room = lock in locks or len(locks) < _LOCKS_PER_CONTROLLER
        if allowed and has_room and is_name(lock.namespace) and is_name(lock.name):
            locks.setdefault(lock, set()).add(pod)

    def _locks(self, controller: Controller, state: ControllerState, now: float) -> list[ObjectRef]:
        learned = self._campaigners[controller]
        for lock in list(learned):
            learned[lock] &= state.pods.keys()
            if not learned[lock]:
                del learned[lock]
        registration = state.registration
        if registration and registration.lease:
            return [registration.lease]
        name = registration.likely_lease if registration else None
        likely = self._leases.get(name) if name else None
        if not (learned or (likely and _pods_named_by(likely.holder, state.current_pods()))):
            self._learn_from_holders(controller, state, now)
        return list(learned) or ([likely.state.ref] if likely else [])

    def _learn_from_holders(
        self, controller: Controller, state: ControllerState, now: float
    ) -> None:
        """A leader that has run for long logged its election before ctrlwatch was reading."""
        pods = {pod.ref.name: pod.ref for pod in state.current_pods()}
        for namespace in {pod.namespace for pod in pods.values()}:
            for lease in self._leases.in_namespace(namespace).values():
                pod = pods.get(lease.state.holder.partition("_")[0])
                # Leases that are no elections are seldom held as "<pod>_<uuid>".
                if pod and "_" in lease.state.holder and not self._expired(lease, now):
                    self._learn(controller, lease.state.ref, pod)

    def _expired(self, lease: Lease, now: float) -> bool:
        return not lease.state.holder or self._leases.age(lease, now) > _lease_duration(lease)

    def _judge(
        self, controller: Controller, state: ControllerState, now: float, clock: Clock
    ) -> None:
        locks = self._locks(controller, state, now)
        activity = self.stats.activity[controller]
        activity.lease = next(iter(locks), activity.lease)
        first = self._leases.get(locks[0]) if locks else None
        activity.leader = named(first.holder) if first and not self._expired(first, now) else ""

        contested = locks if state.current_pods() else ()
        if vacancy := self._lifetime_locks.vacancy(controller, now, clock):
            self.findings.hold(LEADER_MISSING, controller, [vacancy], now)
        # Saved input may lack the Lease, and then the logs have the last word.
        elif self.live or any(map(self._leases.get, locks)):
            missing = (self._judge_vacancy(controller, state, lock, now) for lock in contested)
            self.findings.hold(LEADER_MISSING, controller, filter(None, missing), now)
        flapping = (self._judge_handovers(controller, state, lock, now) for lock in contested)
        window = self.cluster.threshold(LEADER_FLAPPING, "window", controller)
        knows_all = now - self.cluster.visible_since["Lease"] >= window
        held = (*self._restarts(controller, now), *filter(None, flapping))
        self.findings.hold(LEADER_FLAPPING, controller, held, now, knows_all=knows_all)

    def _judge_vacancy(
        self, controller: Controller, state: ControllerState, lock: ObjectRef, now: float
    ) -> Held | None:
        identity = Identity(LEADER_MISSING, controller, lock)
        lease = self._leases.get(lock)
        staffed_since = min(pod.created for pod in state.current_pods())
        known = [f for f in self.findings.open(LEADER_MISSING, controller) if f.subject == lock]
        if lease is None:
            if not self._should_exist(controller, state, lock):
                return None
            since = expired = min((one.first_seen or now for one in known), default=now)
        elif self._expired(lease, now):
            expired = now - self._leases.watched_age(lease, now) + _lease_duration(lease)
            if expired > now and not known:
                return None
            since = now - self._leases.age(lease, now)
        else:
            return None
        wait = self.cluster.threshold(LEADER_MISSING, "for", controller)
        election = (
            _ELECTION_IN_DURATIONS * _lease_duration(lease) if lease and lease.state.holder else 0
        )
        started = min(map(_candidate_since, state.current_pods())) if self.live else -inf
        return Held(
            identity,
            partial(_describe_vacancy, state.named_pods(), lease.holder if lease else None),
            since=max(since, staffed_since),
            not_before=max(expired + wait, started + max(wait, election)),
            confirm=(lock,),
        )

    def _should_exist(
        self, controller: Controller, state: ControllerState, lock: ObjectRef
    ) -> bool:
        """Elections can be turned off, or held on a ConfigMap, so no Lease proves little."""
        if state.registration and state.registration.lease:
            return self.live
        return self.live and bool(self._denied.get((controller, lock)))

    def _judge_handovers(
        self, controller: Controller, state: ControllerState, lock: ObjectRef, now: float
    ) -> Held | None:
        reason, lease = LEADER_FLAPPING, self._leases.get(lock)
        identity = Identity(reason, controller, lock)
        window = self.cluster.threshold(reason, "window", controller)
        pods = state.current_pods()
        recent = [
            handover
            for handover in (lease.handovers if lease else None) or ()
            if now - handover.time <= window and _former_pod_stayed(handover, pods)
        ]
        if len(recent) < self.cluster.threshold(reason, "changes", controller):
            return None
        describer = partial(_describe_flapping, state.named_pods(), recent, window)
        return Held(identity, describer, recent[0].time)


def _lease_duration(lease: Lease) -> float:
    return lease.state.duration or _DEFAULT_LEASE_DURATION


def _candidate_since(pod: PodState) -> float:
    """Never, for a pod that has yet to start: that is ControllerAbsent."""
    starts = [one.running_since for one in pod.main_containers if one.running_since is not None]
    if starts:
        return min(max(starts), pod.time)
    return pod.created if any(one.last_exit for one in pod.main_containers) else inf


def _pods_named_by(holder: str, pods: list[PodState]) -> list[PodState]:
    host = holder.partition("_")[0]
    return [pod for pod in pods if host == (pod.node if pod.host_network else pod.ref.name)]


def _former_pod_stayed(handover: Handover, pods: list[PodState]) -> bool:
    """False for a rollout or an eviction, where a new holder is to be expected."""
    former = _pods_named_by(handover.former, pods)
    if not former and not _pods_named_by(handover.successor, pods):
        former = pods  # Its holders are not named after pods, so any of them may have been it.
    return bool(former) and all(pod.created <= handover.former_since for pod in former)


def _describe_vacancy(
    pods: tuple[ObjectRef, ...], holder: str | None, finding: Finding
) -> Description:
    assert finding.subject
    if holder is None:
        state = "does not exist"
    else:
        state = f"was last held by {named(holder)}" if holder else "has no holder"
    return Description(
        f"{who(finding)} {tense(finding, 'has had', 'had')} no leader for "
        f"{duration(finding, lasted(finding))} (lease {named(finding.subject.path)} {state})",
        "Nothing is reconciled without a leader. Read the pods' logs for why none takes the "
        "Lease; if they are silent, they hang, so restart them.",
        commands=kubectl("logs", next(iter(pods), None), "--all-containers", "--tail=50"),
        brief=verb("has", "had", "no leader"),
        details={"lastHolder": named(holder or ""), "leaderlessSeconds": int(lasted(finding))},
        affected=pods,
    )


def _describe_flapping(
    pods: tuple[ObjectRef, ...], handovers: list[Handover], window: float, finding: Finding
) -> Description:
    assert finding.subject
    identities = [handovers[0].former, *(handover.successor for handover in handovers)]
    holders = list(dict.fromkeys(named(identity.partition("_")[0]) for identity in identities))
    return Description(
        f"lease {named(finding.subject.path)} of {who(finding)} changed hands {len(handovers)} "
        f"times within {format_duration(window)}, held by {listing(holders)}",
        "Each leader fails to renew or dies. Read a former leader's last lines, and look for "
        "CPU throttling and a slow API server.",
        commands=kubectl("logs", next(iter(pods), None), "--previous", "--tail=50"),
        brief=verb("keeps", "kept", "changing its leader"),
        details={"changes": len(handovers), "holders": holders},
        affected=pods,
    )
