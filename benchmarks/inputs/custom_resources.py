"""Custom resources as a cluster holds them after a day: applied, answered, and some failing."""

import json
import time
import uuid
from collections.abc import Iterator
from functools import partial

from tests.harness import objects
from tests.harness.api import ApiError
from tests.harness.control_plane import ControlPlane
from tests.harness.waiting import wait_for

KINDS = {f"Part{number}": f"vendor-{number % 20}.example.com" for number in range(200)}
"""The group of each kind."""
GROUPS = sorted(set(KINDS.values()))
_ERROR = "the provider refused the request: the quota of this account is used up"


def install_kinds(cluster: ControlPlane) -> None:
    """Each is listed once, as the garbage collector would have done."""
    for kind, group in KINDS.items():
        cluster.api.apply(objects.crd(group, kind))
    for kind in KINDS:
        wait_for(partial(_is_listed, cluster, kind))


def _is_listed(cluster: ControlPlane, kind: str) -> bool:
    try:
        cluster.api.list(kind, "default")
    except ApiError:
        return False
    return True


def store(cluster: ControlPlane, each: int, failing: int) -> float:
    """Stores `each` objects of every kind. The first `failing` of them fail, with a Warning.

    Returns their mean size in bytes. No two kinds' first objects share a namespace, so that each
    kind has a finding of its own.
    """
    namespaces = [cluster.namespace(f"team-{number:03}") for number in range(len(KINDS) + each)]
    size, now = 0, time.time()
    for first, kind in enumerate(KINDS):
        bodies = [
            _resource(kind, f"item-{number}", namespaces[first + number], number < failing, now)
            for number in range(each)
        ]
        size += sum(len(json.dumps(body, separators=(",", ":"))) for body in bodies)
        for batch in _batches([*bodies, *(_warning(body, now) for body in bodies[:failing])]):
            cluster.store(*batch)
    return size / (each * len(KINDS))


def _batches(bodies: list[dict]) -> Iterator[list[dict]]:
    return (bodies[start : start + 100] for start in range(0, len(bodies), 100))


def _resource(kind: str, name: str, namespace: str, is_failing: bool, now: float) -> dict:
    group, created, answered = KINDS[kind], _time(now - 86400), _time(now - 3600)
    labels = {f"app.kubernetes.io/{key}": name for key in ("name", "instance", "part-of")}
    spec = {
        "interval": "10m",
        "providerRef": {"kind": "Provider", "name": "default"},
        "secretRef": {"name": f"{name}-credentials"},
        "resources": {"requests": {"cpu": "100m", "memory": "128Mi"}},
        "settings": {f"option{number}": f"value-of-{name}-{number}" for number in range(8)},
    }
    body = objects.manifest(f"{group}/v1", kind, name, namespace, labels, spec=spec)
    annotations = {"kubectl.kubernetes.io/last-applied-configuration": json.dumps(body)}
    ready = ("ReconcileError", _ERROR) if is_failing else ("Available", "It is up to date")
    conditions = (
        objects.condition("Accepted", True, "Valid", "The spec has been validated"),
        objects.condition("Synced", not is_failing, *ready),
        objects.condition("Ready", not is_failing, *ready),
    )
    dated = {"lastTransitionTime": answered, "observedGeneration": 2}
    status = {
        "observedGeneration": 2,
        "conditions": [each | dated for each in conditions],
        "atProvider": {"id": str(uuid.uuid4()), "endpoint": f"{name}.{namespace}.example.com"},
    }
    finalizers, manager = [f"{group}/cleanup"], f"{group.partition('.')[0]}-controller"
    applied = {"metadata": {"labels": labels, "annotations": annotations}, "spec": spec}
    entry = {"apiVersion": body["apiVersion"], "operation": "Update", "fieldsType": "FieldsV1"}
    writes = (
        ("kubectl-client-side-apply", created, applied, {}),
        (manager, created, {"metadata": {"finalizers": finalizers}}, {}),
        (manager, answered, {"status": status}, {"subresource": "status"}),
    )
    body["metadata"] |= {
        "uid": str(uuid.uuid4()),
        "creationTimestamp": created,
        "generation": 2,
        "annotations": annotations,
        "finalizers": finalizers,
        "managedFields": [
            entry | {"manager": writer, "time": at, "fieldsV1": _fields(written)} | place
            for writer, at, written, place in writes
        ],
    }
    return body | {"status": status}


def _fields(value: object) -> dict:
    if not isinstance(value, dict):
        return {}
    return {f"f:{key}": _fields(inner) for key, inner in value.items()}


def _warning(about: dict, now: float) -> dict:
    place = {key: about["metadata"][key] for key in ("namespace", "name", "uid")}
    body = objects.manifest(
        "v1",
        "Event",
        f"{place['name']}.{place['uid']}",
        place["namespace"],
        type="Warning",
        reason="ReconcileError",
        message=_ERROR,
        involvedObject={"apiVersion": about["apiVersion"], "kind": about["kind"], **place},
        firstTimestamp=_time(now - 3600),
        lastTimestamp=_time(now),
        count=20,
    )
    body["metadata"]["uid"] = str(uuid.uuid4())
    return body


def _time(moment: float) -> str:
    return objects.timestamp(moment)[:19] + "Z"
