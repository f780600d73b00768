"""Tells from a snapshot's objects that trouble in its logs is over.

A retry may be a quarter of an hour away, so silence alone would leave much of an install firing.
"""

from collections.abc import Iterator

from ctrlwatch.detectors.state.cluster import ClusterState
from ctrlwatch.detectors.state.statuses import Statuses
from ctrlwatch.engine.episode import Episode
from ctrlwatch.model.reasons import MINUTE
from ctrlwatch.model.recurrence import Run
from ctrlwatch.model.refs import Channel, Controller, ObjectRef

_CLUSTER = ObjectRef("ClusterVersion", "", "version")
# It has then won its election and reconciled every object.
_STARTED_UP = 5 * MINUTE


class LastWord:
    def __init__(self, cluster: ClusterState, statuses: Statuses) -> None:
        self._cluster, self._statuses = cluster, statuses

    def is_over(self, episode: Episode, read_to: float) -> bool:
        """Its evidence is overdue, and since the last of it something has shown success."""
        finding, source = episode.finding, episode.source
        if not (source and source.channel is Channel.LOG and source.pod and finding.last_seen):
            return False
        runs = list(finding.runs.values()) or [Run(None, finding.last_seen)]
        if finding.reason.momentary or not all(run.is_overdue(read_to) for run in runs):
            return False
        return any(time > finding.last_seen for time in self._successes(source.controller, read_to))

    def _successes(self, controller: Controller, now: float) -> Iterator[float]:
        """When the cluster, or the operator by its own account, became ready, or it restarted."""
        name = controller.name.removesuffix("-operator")
        names = (name, name.removeprefix("cluster-"), controller.name) * (name != controller.name)
        of_the_platform = [_CLUSTER] * controller.namespace.startswith(("openshift-", "kube-"))
        for ref in (*of_the_platform, *(ObjectRef("ClusterOperator", "", each) for each in names)):
            yield from (one.since or 0 for one in self._statuses.named(ref) if one.is_ready)
        state = self._cluster.controllers.get(controller)
        pods = state.current_pods() if state else []
        starts = [each.running_since or 0 for pod in pods for each in pod.main_containers]
        if starts and all(starts) and now - max(starts) > _STARTED_UP:
            yield min(starts)
