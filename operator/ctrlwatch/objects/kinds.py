"""The cluster-wide kinds that detectors use, and how each becomes a signal."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from ctrlwatch.model.object_signals import (
    ClusterVersionState,
    LeaseState,
    ManagedClusterState,
    NodeState,
    ObjectSignal,
    ProfileState,
    TunedState,
)
from ctrlwatch.model.refs import TUNING_NAMESPACE
from ctrlwatch.objects import fields
from ctrlwatch.objects.fields import (
    Body,
    condition,
    is_false,
    is_true,
    part,
    timestamp,
    transition_time,
)

LONGEST_HOLDER = 500
"""The API server sets no limit."""
_LONG_AFTER_FIRST_WRITE, _SAME_WRITE = 300, 5
_MACHINE_CONFIG = "machineconfiguration.openshift.io/"
_OBSERVABILITY_ADD_ON = "feature.open-cluster-management.io/addon-observability-controller"


def _node(body: Body, now: float) -> NodeState:
    annotations = part(body, "metadata", "annotations")
    ready = condition(body, "Ready")
    return NodeState(
        now,
        body["metadata"]["name"],
        fields.created(body, now),
        linux=part(body, "metadata", "labels").get("kubernetes.io/os") == "linux",
        ready=is_true(ready) or not ready,
        ready_changed=transition_time(ready),
        updating=annotations.get(_MACHINE_CONFIG + "currentConfig")
        != annotations.get(_MACHINE_CONFIG + "desiredConfig"),
        deleting=fields.is_deleting(body),
        hosted="hypershift.openshift.io/nodePool" in part(body, "metadata", "labels"),
    )


def _profile(body: Body, now: float) -> ProfileState | None:
    if body["metadata"].get("namespace") != TUNING_NAMESPACE:
        return None
    applied, degraded = condition(body, "Applied"), condition(body, "Degraded")
    wanted = part(body, "spec", "config").get("tunedProfile") or ""
    current = part(body, "status").get("tunedProfile") == wanted
    return ProfileState(
        now,
        body["metadata"]["name"],
        fields.created(body, now),
        reported=bool(applied),
        applied=is_true(applied) and current,
        # Applied=True for another profile dates that one, not the wait for this one.
        applied_changed=None if is_true(applied) and not current else transition_time(applied),
        deferred=applied.get("reason") == "Deferred"
        or degraded.get("reason") == "TunedDeferredUpdate",
        degraded=is_true(degraded),
        degraded_changed=transition_time(degraded),
        degraded_message=degraded.get("message") or "",
        profile=wanted,
    )


def _tuned(body: Body, now: float) -> TunedState | None:
    if body["metadata"].get("namespace") != TUNING_NAMESPACE:
        return None
    valid = condition(body, "Valid")
    return TunedState(
        now,
        managed=part(body, "spec").get("managementState") not in ("Unmanaged", "Removed"),
        name=body["metadata"]["name"],
        invalid=(valid.get("message") or "Valid=False") if is_false(valid) else "",
    )


def _lease(body: Body, now: float) -> LeaseState | None:
    metadata, spec = body["metadata"], part(body, "spec")
    if metadata.get("namespace") == "kube-node-lease":
        return None
    writes = [timestamp(entry.get("time")) for entry in metadata.get("managedFields") or ()]
    written, renewed = max(filter(None, writes), default=None), timestamp(spec.get("renewTime"))
    acquired = timestamp(spec.get("acquireTime"))
    began = max(fields.created(body, now), acquired or 0)
    # A later write may be another manager's, unless there is no other or it matches a renewal.
    dates_renewals = (written or 0) > began + _LONG_AFTER_FIRST_WRITE and (
        (acquired is not None and len(writes) == 1)
        or abs((written or 0) - (renewed or 0)) <= _SAME_WRITE
    )
    holder = (spec.get("holderIdentity") or "")[:LONGEST_HOLDER]
    return LeaseState(
        now,
        fields.reference("Lease", body),
        # Not the resourceVersion: a new label or annotation is no renewal.
        version=f"{holder} {spec.get('renewTime')}",
        holder=holder,
        duration=spec.get("leaseDurationSeconds"),
        written=written,
        renewed=renewed,
        dates_renewals=dates_renewals,
    )


def _missing_label(labels: Body) -> str:
    if labels.get("observability") == "disabled":
        return ""
    vendor = labels.get("vendor")
    if not vendor or vendor == "auto-detect":
        return "vendor"
    return "openshiftVersion" if vendor == "OpenShift" and "openshiftVersion" not in labels else ""


def _managed_cluster(body: Body, now: float) -> ManagedClusterState:
    spec = part(body, "spec")
    clock = condition(body, "ManagedClusterConditionClockSynced")
    return ManagedClusterState(
        now,
        body["metadata"]["name"],
        fields.created(body, now),
        accepted=bool(spec.get("hubAcceptsClient")),
        joined=is_true(condition(body, "ManagedClusterJoined")),
        deleting=fields.is_deleting(body),
        lease_duration=spec.get("leaseDurationSeconds") or 60,
        missing_label=_missing_label(part(body, "metadata", "labels")),
        clock_out_of_sync=is_false(clock),
        observed=_OBSERVABILITY_ADD_ON in part(body, "metadata", "labels"),
    )


def _cluster_version(body: Body, now: float) -> ClusterVersionState:
    progressing = condition(body, "Progressing")
    return ClusterVersionState(
        now, (transition_time(progressing) or now) if is_true(progressing) else None
    )


class Kind(NamedTuple):
    group: str
    version: str
    plural: str
    namespaced: bool
    read: Callable[[Body, float], ObjectSignal | None]
    """Takes an object and the time it was seen. None for one that no detector uses."""


KINDS: Mapping[str, Kind] = {
    "Node": Kind("", "v1", "nodes", False, _node),
    "Lease": Kind("coordination.k8s.io", "v1", "leases", True, _lease),
    "Profile": Kind("tuned.openshift.io", "v1", "profiles", True, _profile),
    "Tuned": Kind("tuned.openshift.io", "v1", "tuneds", True, _tuned),
    "ManagedCluster": Kind(
        "cluster.open-cluster-management.io", "v1", "managedclusters", False, _managed_cluster
    ),
    "ClusterVersion": Kind("config.openshift.io", "v1", "clusterversions", False, _cluster_version),
}
