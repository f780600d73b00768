"""LeaderMissing under "leader for life": the lock is a pod's until that pod's object is gone.

A standby waits for such a lock for ever, so waiting counts only if the holder cannot be leading.
"""

from collections import defaultdict
from functools import partial

from msgspec import Struct

from ctrlwatch.detectors.base import Clock, Held
from ctrlwatch.detectors.election.lock_calls import LEADER_MISSING
from ctrlwatch.detectors.election.log_pods import own_pod, workload_pods
from ctrlwatch.detectors.helpers.commands import kubectl
from ctrlwatch.detectors.helpers.phrases import duration, lasted, named, pods_of, tense, verb, who
from ctrlwatch.detectors.state.cluster import ClusterState
from ctrlwatch.model.bounded_table import BoundedTable
from ctrlwatch.model.finding import Description, Finding, Identity
from ctrlwatch.model.log_signals import Line, LockAcquired, LockAwaited
from ctrlwatch.model.object_signals import NodeState, PodState
from ctrlwatch.model.refs import Controller, Source

# A candidate tries again after at most 20 s, or 40 s in old releases.
_LONGEST_SILENCE = 90
_MOST_CANDIDATES, _MOST_NODES = 20, 20_000


class _Candidate(Struct):
    since: float
    last: float
    first: Line
    line: Line
    holder: str = ""
    orphaned_since: float | None = None


class LifetimeLocks:
    def __init__(self, cluster: ClusterState) -> None:
        self._cluster = cluster
        self.waiting: defaultdict[Controller, dict[Source, _Candidate]] = defaultdict(dict)
        self._down_since: BoundedTable[str, float] = BoundedTable(_MOST_NODES)

    def awaited(self, signal: LockAwaited) -> None:
        line, now = signal.line, signal.line.time
        if now is None:
            return
        candidates = self.waiting[line.source.controller]
        candidate = candidates.pop(line.source, None)
        if candidate is None or now - candidate.last > _LONGEST_SILENCE:
            candidate = _Candidate(now, now, line, line)
        candidate.last, candidate.line = now, line
        candidate.holder = signal.holder or candidate.holder
        candidate.orphaned_since = (candidate.orphaned_since or now) if signal.is_orphaned else None
        candidates[line.source] = candidate
        if len(candidates) > _MOST_CANDIDATES:
            del candidates[next(iter(candidates))]

    def acquired(self, signal: LockAcquired) -> None:
        self.waiting.pop(signal.line.source.controller, None)

    def node_changed(self, node: NodeState) -> None:
        if node.ready:
            self._down_since.discard(node.name)
        else:
            self._down_since.put(node.name, node.ready_changed or node.time)

    def vacancy(self, controller: Controller, now: float, clock: Clock) -> Held | None:
        candidates = [
            each
            for source, each in self.waiting.get(controller, {}).items()
            if clock(source) - each.last <= _LONGEST_SILENCE
        ]
        if not candidates:
            return None
        first = min(candidates, key=lambda each: each.since)
        holder, lost = None, first.orphaned_since
        if lost is None and (holder := self._lost_holder(candidates)):
            lost = self._lost_since(holder)
        if lost is None or lost > first.last:
            return None
        # A saved log may end long before the other input does.
        since = max(first.since, lost) + now - max(clock(first.line.source), first.last)
        is_node_down = bool(holder and self._down_since.get(holder.node))
        return Held(
            Identity(LEADER_MISSING, controller),
            partial(_describe, first.line.source, holder, is_node_down),
            since=min(since, now),
            evidence=list(dict.fromkeys((first.first, first.line))),
        )

    def _lost_holder(self, candidates: list[_Candidate]) -> PodState | None:
        """None if any pod may be leading. The holder that a log names may have changed since."""
        sources = [each.line.source for each in candidates]
        pods = workload_pods(self._cluster, sources[0])
        waiting = {pod.ref for source in sources if (pod := own_pod(pods, source))}
        others = [pod for pod in pods if pod.ref not in waiting]
        lost = [pod for pod in others if self._lost_since(pod) is not None]
        if not (waiting and lost) or any(pod.running and pod not in lost for pod in others):
            return None
        names = {each.holder for each in candidates}
        return max(lost, key=lambda pod: (pod.ref.name in names, self._lost_since(pod) or 0))

    def _lost_since(self, pod: PodState) -> float | None:
        """Since when it cannot be leading."""
        ended = (pod.unready_since or pod.created) if pod.finished else None
        return min(
            filter(None, (pod.deadline, ended, self._down_since.get(pod.node))), default=None
        )


def _describe(
    source: Source, holder: PodState | None, is_node_down: bool, finding: Finding
) -> Description:
    if holder is None:
        why = "a pod that has been deleted"
        advice = (
            "The garbage collector should remove the lock, a ConfigMap in the controller's "
            "namespace. Check kube-controller-manager, or delete that ConfigMap."
        )
    else:
        state = "which has ended" if holder.finished else "which is stuck terminating"
        state = f"whose node {named(holder.node)} is not ready" if is_node_down else state
        why = f"pod {named(holder.ref.name)}, {state}"
        advice = (
            "The lock is freed only when that pod's object is gone. Make sure that the pod no "
            "longer runs, then delete it, with --force if its node is down."
        )
    return Description(
        f"{who(finding)} {tense(finding, 'has had', 'had')} no leader for "
        f"{duration(finding, lasted(finding))}: its leader-for-life lock "
        f"{tense(finding, 'is', 'was')} held by {why}",
        advice,
        commands=kubectl("describe", holder.ref if holder else None),
        brief=verb("has", "had", "no leader"),
        details={
            "lastHolder": named(holder.ref.name if holder else ""),
            "leaderlessSeconds": int(lasted(finding)),
        },
        affected=pods_of(source),
    )
