"""Reads pods: their state, their workload, and the sources of their logs."""

from collections.abc import Collection

from ctrlwatch.model.object_signals import ContainerState, PodState, Termination
from ctrlwatch.model.refs import TUNING_NAMESPACE, Controller, Source
from ctrlwatch.objects import fields
from ctrlwatch.objects.fields import Body, part, timestamp

TUNED_DAEMON_LABELS = {"openshift-app": "tuned"}


def pod_state(
    body: Body, controller: Controller | None, now: float, containers: Collection[str] = ()
) -> PodState:
    """`containers` limits the state to those; empty means all."""
    spec, status = part(body, "spec"), part(body, "status")
    ref = fields.reference("Pod", body)
    labels = part(body, "metadata", "labels")
    ready = fields.condition(body, "Ready")
    sidecars = {sidecar["name"] for sidecar in _sidecars(body)}
    statuses = [
        *(status.get("containerStatuses") or ()),
        *(each for each in status.get("initContainerStatuses") or () if each["name"] in sidecars),
    ]
    return PodState(
        now,
        controller,
        ref,
        fields.created(body, now),
        node=spec.get("nodeName") or "",
        host_network=bool(spec.get("hostNetwork")),
        tuned_daemon=ref.namespace == TUNING_NAMESPACE
        and TUNED_DAEMON_LABELS.items() <= labels.items(),
        finished=status.get("phase") in ("Succeeded", "Failed"),
        deleting=fields.is_deleting(body),
        unschedulable=fields.condition(body, "PodScheduled").get("reason") == "Unschedulable",
        containers=tuple(
            _container(entry, auxiliary=entry["name"] in sidecars and not containers)
            for entry in statuses
            if not containers or entry["name"] in containers
        ),
        revision=labels.get("pod-template-hash") or labels.get("controller-revision-hash") or "",
        unready_since=None if fields.is_true(ready) else fields.transition_time(ready),
        deadline=timestamp(body["metadata"].get("deletionTimestamp")),
    )


def lasting_containers(body: Body) -> list[Body]:
    """The specs of the regular containers and native sidecars, without other init containers."""
    return [*body["spec"]["containers"], *_sidecars(body)]


def log_source(body: Body, controller: Controller, container: str) -> Source:
    ref, spec = fields.reference("Pod", body), part(body, "spec")
    account = spec.get("serviceAccountName") or "default"
    return Source(
        controller,
        f"{ref.name}/{container}",
        ref,
        container,
        node=spec.get("nodeName") or "",
        user=f"system:serviceaccount:{ref.namespace}:{account}",
    )


def workload_name(body: Body) -> str:
    """The name of the Deployment or other owner; for a static pod, its name without the node's."""
    metadata = body["metadata"]
    name: str = metadata["name"]
    owner: Body = next(iter(metadata.get("ownerReferences") or ()), {})
    if owner.get("kind") == "ReplicaSet":
        revision = part(metadata, "labels").get("pod-template-hash")
        return str(owner["name"]).removesuffix(f"-{revision}")
    if owner.get("kind") in ("StatefulSet", "DaemonSet", "Job"):
        return str(owner["name"])
    return name.removesuffix(f"-{part(body, 'spec').get('nodeName')}")


def _sidecars(body: Body) -> list[Body]:
    init_containers = part(body, "spec").get("initContainers") or ()
    return [each for each in init_containers if each.get("restartPolicy") == "Always"]


def _container(entry: Body, *, auxiliary: bool) -> ContainerState:
    state = part(entry, "state")
    exited = part(state, "terminated") or part(entry, "lastState", "terminated")
    finished = timestamp(exited.get("finishedAt"))
    running = state.get("running")
    return ContainerState(
        entry["name"],
        running_since=None if running is None else timestamp(running.get("startedAt")) or 0,
        waiting=part(state, "waiting").get("reason") or "",
        restarts=entry.get("restartCount") or 0,
        last_exit=Termination(
            finished,
            exited.get("exitCode") or 0,
            exited.get("reason") or "",
            timestamp(exited.get("startedAt")),
        )
        if finished
        else None,
        auxiliary=auxiliary,
    )
