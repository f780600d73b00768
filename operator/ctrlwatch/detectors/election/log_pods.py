"""Finds the pods that may have written a log."""

from ctrlwatch.detectors.state.cluster import ClusterState
from ctrlwatch.model.object_signals import PodState
from ctrlwatch.model.refs import Source


def workload_pods(cluster: ClusterState, source: Source) -> list[PodState]:
    """Those of its controller. A saved log may tell only its workload's name, or not even that."""
    own = source.controller
    if source.pod or own.namespace:
        state = cluster.controllers.get(own)
        return list(state.pods.values()) if state else []
    staffed = [
        state
        for controller, state in cluster.controllers.items()
        if state.pods and (own.is_file or controller.name == own.name)
    ]
    return list(staffed[0].pods.values()) if len(staffed) == 1 else []


def own_pod(pods: list[PodState], source: Source) -> PodState | None:
    """The one that the source or its file's name names, or else the only one that is not gone."""
    if source.pod:
        return next((pod for pod in pods if pod.ref == source.pod), None)
    found = [pod for pod in pods if pod.ref.name in source.name]
    found = found or [pod for pod in pods if not (pod.deleting or pod.finished)]
    return found[0] if len(found) == 1 else None
