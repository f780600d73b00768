"""Tells from a pod's restart count that a lost lease is one of many.

A status shows only the last exit. The others are taken to be like it if the last run was about as
long as the average one, which a crash loop long ago or one outage does not give.
"""

from functools import partial
from typing import NamedTuple

from ctrlwatch.detectors.base import Describer
from ctrlwatch.detectors.election.log_pods import workload_pods
from ctrlwatch.detectors.helpers.commands import kubectl
from ctrlwatch.detectors.helpers.phrases import named, tense, verb, who
from ctrlwatch.detectors.state.cluster import ClusterState
from ctrlwatch.model.finding import Description, Finding
from ctrlwatch.model.log_signals import Line
from ctrlwatch.model.object_signals import ContainerState, PodState
from ctrlwatch.model.reasons import MINUTE
from ctrlwatch.model.refs import ObjectRef
from ctrlwatch.model.times import format_duration

_HOUR = 60 * MINUTE
# An install or an upgrade restarts a leader a few times within its first hour or two.
_SHORTEST_HISTORY = 2 * _HOUR
_LONGEST_AVERAGE_RUN = 4 * _HOUR
_SHORTEST_RUN, _LONGEST_RUN = 0.2, 3
"""In average runs."""
_EXITS_WITHIN = 45


class Loss(NamedTuple):
    line: Line
    lock: ObjectRef | None


def repeated_loss(cluster: ClusterState, loss: Loss, fewest: float, now: float) -> Describer | None:
    """None unless it ended the last of more than `fewest` runs, and the next is not overdue."""
    source, lost = loss.line.source, loss.line.time or 0
    for pod in workload_pods(cluster, source):
        if pod.deleting or pod.finished or source.pod not in (None, pod.ref):
            continue
        for container in pod.main_containers:
            ended = container.last_exit
            if not (ended and ended.started and container.restarts > fewest):
                continue
            history = ended.finished - pod.created
            average = history / container.restarts
            if (
                source.container in ("", container.name)
                and abs(ended.finished - lost) <= _EXITS_WITHIN
                and history >= _SHORTEST_HISTORY
                and average <= _LONGEST_AVERAGE_RUN
                and _SHORTEST_RUN <= (ended.finished - ended.started) / average <= _LONGEST_RUN
                and now - ended.finished <= _LONGEST_RUN * average
            ):
                return partial(_describe, pod, container, average)
    return None


def _describe(
    pod: PodState, container: ContainerState, average: float, finding: Finding
) -> Description:
    lease = f"its lease {named(finding.subject.path)}" if finding.subject else "its leader lock"
    every = format_duration(max(round(average / MINUTE), 1) * MINUTE)
    return Description(
        f"{who(finding)} {tense(finding, 'keeps', 'kept')} losing {lease}: pod "
        f"{named(pod.ref.name)} has restarted {container.restarts:,} times, about every {every}, "
        "and its last run ended that way",
        "Look for what recurs at that interval, such as a backup or a defragmentation of etcd, "
        "and for CPU throttling. If the API server is just slow at times, lengthen the lease.",
        commands=kubectl("logs", pod.ref, "--previous", "--tail=50"),
        brief=verb("keeps", "kept", "losing its lease"),
        details={"restarts": container.restarts, "averageRunSeconds": round(average)},
        affected=(pod.ref,),
    )
