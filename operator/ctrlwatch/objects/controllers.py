"""Tells which of a cluster's workloads are controllers.

A Lease's holder is proof, but the controller most worth finding is the one that never got its
Lease. So presets, flags, labels and names count too.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from ctrlwatch.model.pod_names import name_stem
from ctrlwatch.model.refs import ObjectRef
from ctrlwatch.model.registration import LeaseName, MetricsEndpoint, Selector, Spec
from ctrlwatch.objects import fields
from ctrlwatch.objects.fields import Body, part
from ctrlwatch.objects.pods import lasting_containers, workload_name
from ctrlwatch.objects.presets import preset_of

_ROLE = re.compile(r"(?:^|-)(?:operator|controllers?|controller-manager)$")
_ROLE_LABELS = ("control-plane", "app.kubernetes.io/component", "component")
_ELECTION_FLAG = re.compile(r"--?(?:enable-)?leader-elect(?:ion)?(?:=true)?(?:\s|$)")
_SIDECAR = re.compile(r"rbac-proxy|^(?:istio|linkerd|oauth)-proxy$")
_NAMING_LABELS = re.compile(
    r"app\.kubernetes\.io/(?:name|instance|component)|app|name|k8s-app|component|control-plane"
)
_CHANGING_LABELS = re.compile(r"hash|version|revision|generation|chart|pod-name|pod-index")
_METRICS_PORT = re.compile(r"metrics|^http-prom$")
_METRICS_FLAG = re.compile(
    r"-metrics-(?:bind-)?addr(?:ess)?[= ](?:0\.0\.0\.0|\[::\])?:(?P<port>[1-9][0-9]{0,4})\b"
)
_SECURE_METRICS_PORT = 8443
# "POD/CONTAINER" of well-known servers and sidecars.
_SERVER = re.compile(
    r"(?![^/]*(?:operator|controller))"
    r".*/(?:etcd(?:ctl|-metrics|-health-monitor|-readyz)?|(?:kube|openshift|oauth)-apiserver"
    r"|packageserver|oauth-openshift|prometheus|alertmanager|grafana|thanos-(?:query|sidecar)"
    r"|coredns|haproxy|keepalived|node-exporter|config-reloader|download-server)"
    r"|.*/.*(?:rbac-proxy.*|oauth-proxy|istio-proxy|linkerd-proxy|-cert-syncer|check-endpoints"
    r"|liveness-probe)"
    r"|(?:installer|revision-pruner)-\d.*|image-registry-.*/registry|dns-default-.*/dns"
)
_LIKE_A_CONTROLLER = re.compile(
    r"operator|control|manager|agent|provision|schedul|sync|webhook|injector|csi|autoscaler"
)


@dataclass(slots=True)
class Workload:
    namespace: str
    name: str
    pods: list[Body] = field(default_factory=list)
    leases: list[ObjectRef] = field(default_factory=list)

    @property
    def containers(self) -> list[Body]:
        return [container for pod in self.pods for container in lasting_containers(pod)]

    @property
    def is_job(self) -> bool:
        owners = self.pods[0]["metadata"].get("ownerReferences") or ()
        return any(owner["kind"] == "Job" for owner in owners)


@dataclass(frozen=True, slots=True)
class Discovered:
    workload: Workload
    why: str
    spec: Spec
    """With a preset's fields filled in. It has no selector if no labels tell these pods apart."""


def find_controllers(pods: Iterable[Body], leases: Iterable[Body]) -> list[Discovered]:
    holders = {
        fields.reference("Lease", lease): str(part(lease, "spec").get("holderIdentity"))
        for lease in leases
    }
    return controllers_among(pods, holders)


def controllers_among(pods: Iterable[Body], holders: Mapping[ObjectRef, str]) -> list[Discovered]:
    """`holders` gives each Lease's holderIdentity."""
    workloads = _workloads(pods)
    _assign_leases(workloads, holders)
    neighbours = defaultdict(list)
    for workload in workloads:
        neighbours[workload.namespace].append(workload)
    return [
        Discovered(workload, why, _spec(workload, neighbours[workload.namespace]))
        for workload in workloads
        if (why := next(_signs(workload), ""))
    ]


def is_server(pod: str, container: str) -> bool:
    """True for a well-known container that reconciles nothing, such as etcd or a proxy."""
    return _SERVER.fullmatch(f"{pod}/{container}") is not None


def is_application(pod: Body) -> bool:
    """Nothing about the pod hints at a controller. Its Lease or its log still may."""
    metadata = pod["metadata"]
    if next(_signs(Workload(metadata.get("namespace", ""), workload_name(pod), [pod])), None):
        return False
    names = [metadata["name"], *(each["name"] for each in lasting_containers(pod))]
    return not _LIKE_A_CONTROLLER.search(" ".join(names))


def object_name(text: str, limit: int = 253) -> str:
    """The nearest valid name for an object."""
    return re.sub(r"[^a-z0-9.-]", "-", text.lower())[:limit].strip(".-")


def _workloads(pods: Iterable[Body]) -> list[Workload]:
    workloads: dict[tuple[str, str], Workload] = {}
    for pod in pods:
        if part(pod, "status").get("phase") not in ("Succeeded", "Failed"):
            key = pod["metadata"]["namespace"], workload_name(pod)
            workloads.setdefault(key, Workload(*key)).pods.append(pod)
    return [workloads[key] for key in sorted(workloads)]


def _assign_leases(workloads: list[Workload], holders: Mapping[ObjectRef, str]) -> None:
    """A holder is `HOSTNAME_UUID`. The hostname is the pod's name or, on the host's network, the
    node's. A holder that was replaced still shares its name's stem with its successors."""
    by_stem, by_node = defaultdict(list), defaultdict(list)
    for workload in workloads:
        for stem in {name_stem(pod["metadata"]["name"]) for pod in workload.pods}:
            by_stem[stem].append(workload)
        for node in {pod["spec"].get("nodeName") for pod in workload.pods if _on_host(pod)}:
            by_node[str(node).partition(".")[0]].append(workload)
    for ref, holder in holders.items():
        host = holder.partition("_")[0]
        candidates = by_stem[name_stem(host)] or [
            workload for workload in by_node[host.partition(".")[0]] if workload.name in ref.name
        ]
        near = [workload for workload in candidates if workload.namespace == ref.namespace]
        if len(near or candidates) == 1:
            (near or candidates)[0].leases.append(ref)


def _on_host(pod: Body) -> bool:
    return bool(pod["spec"].get("hostNetwork"))


def _signs(workload: Workload) -> Iterator[str]:
    """Why it is taken for a controller, the surest reason first."""
    pod = workload.pods[0]
    labels = part(pod, "metadata", "labels")
    if labels.get("app.kubernetes.io/name") == "ctrlwatch":
        return
    if preset := preset_of(pod):
        yield f"matches the preset {preset[0]}"
    if workload.leases:
        yield f"holds the Lease {workload.leases[0].path}"
    if workload.is_job:
        return
    if any(_ELECTION_FLAG.search(_command_line(each)) for each in workload.containers):
        yield "runs with leader election"
    for key in _ROLE_LABELS:
        if _ROLE.search(labels.get(key, "")) or labels.get(key) == "manager":
            yield f"has the label {key}={labels[key]}"
    if _ROLE.search(name_stem(workload.name)):
        yield "is named like a controller"


def _command_line(container: Body) -> str:
    return " ".join((*container.get("command", ()), *container.get("args", ())))


def _spec(workload: Workload, neighbours: list[Workload]) -> Spec:
    preset, place = preset_of(workload.pods[0]) or ("", Spec())
    names = tuple(dict.fromkeys(container["name"] for container in workload.containers))
    own = tuple(name for name in names if not _SIDECAR.search(name))
    # With several Leases, as beside a CSI driver, none stands for the whole controller.
    held = workload.leases[0] if len(workload.leases) == 1 else None
    return Spec(
        preset=preset,
        selector=place.selector or _selector(workload, neighbours),
        containers=place.containers or (own if own != names else ()),
        lease=place.lease or (held and LeaseName(held.name, held.namespace)),
        metrics=_metrics(workload),
    )


def _selector(workload: Workload, neighbours: list[Workload]) -> Selector | None:
    """The fewest labels that outlast a rollout and select no other workload."""
    shared = set.intersection(
        *(set(part(pod, "metadata", "labels").items()) for pod in workload.pods)
    )
    lasting = {key: value for key, value in sorted(shared) if not _CHANGING_LABELS.search(key)}
    naming = {key: value for key, value in lasting.items() if _NAMING_LABELS.fullmatch(key)}
    others = [
        part(pod, "metadata", "labels")
        for neighbour in neighbours
        if name_stem(neighbour.name) != name_stem(workload.name)
        for pod in neighbour.pods
    ]
    selectors = (Selector(labels) for labels in (naming, lasting) if labels)
    return next((each for each in selectors if not any(map(each.matches, others))), None)


def _metrics(workload: Workload) -> MetricsEndpoint | None:
    # Beside kube-rbac-proxy, the controller's own port listens on localhost alone.
    for container in sorted(workload.containers, key=lambda each: "rbac-proxy" not in each["name"]):
        for port in container.get("ports", ()):
            name, number = port.get("name", ""), port["containerPort"]
            behind_proxy = "rbac-proxy" in container["name"]
            if _METRICS_PORT.search(name) or behind_proxy:
                secure = behind_proxy or "https" in name or number == _SECURE_METRICS_PORT
                return MetricsEndpoint(number, scheme="https" if secure else "http")
    # Kubebuilder's manifests declare no port.
    for line in map(_command_line, workload.containers):
        if (flag := _METRICS_FLAG.search(line)) and (number := int(flag["port"])) < 1 << 16:
            secure = number == _SECURE_METRICS_PORT and "metrics-secure=false" not in line
            return MetricsEndpoint(number, scheme="https" if secure else "http")
    return None


def slim_pod(pod: Body) -> dict[str, Any]:
    """The parts that ctrlwatch reads. A large cluster's pods would take gigabytes whole."""
    spec = _only(pod["spec"], "nodeName", "hostNetwork", "serviceAccountName")
    for group in ("containers", "initContainers"):
        spec[group] = [
            _only(container, "name", "ports", "command", "args", "restartPolicy")
            for container in pod["spec"].get(group, ())
        ]
    return {
        "metadata": _only(
            pod["metadata"],
            *("name", "namespace", "labels", "ownerReferences"),
            *("creationTimestamp", "deletionTimestamp"),
        ),
        "spec": spec,
        "status": _only(
            pod.get("status", {}),
            *("phase", "conditions", "containerStatuses", "initContainerStatuses"),
        ),
    }


def _only(body: Body, *keys: str) -> dict[str, Any]:
    return {key: body[key] for key in keys if key in body}
