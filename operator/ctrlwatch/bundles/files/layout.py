"""Tells from a file's path what it holds, and which capture it is part of.

A path that these rules do not know is judged by its content, and a log then joins the Pod that its
path names (logs/owners.py).
"""

import re
from collections.abc import Set
from enum import IntEnum, StrEnum
from functools import lru_cache
from typing import NamedTuple

from ctrlwatch.model.pod_names import GENERATED
from ctrlwatch.model.refs import ObjectRef

_NAME = r"[a-z0-9][a-z0-9.-]*+"
_NAMESPACE, _POD = r"(?P<namespace>[^/]+)", r"(?P<pod>[^/]+)"
_CONTAINER_FILE = r"(?P<container>[^/]+?)(?:[-_.](?:previous|current))?\.log[^/]*$"
_POD_LOGS = (
    # must-gather, kubectl-gather, and Insights' conditional logs.
    rf"/namespaces/{_NAMESPACE}/pods/{_POD}/(?:containers/)?(?P<container>[^/]+)/.*\.log[^/]*$",
    # Insights, whose errors.log names no container.
    rf"/pod/{_NAMESPACE}/logs/{_POD}/(?:(?P<container>[^/]+)_(?:current|previous)|[^/]+)\.log$",
    # troubleshoot and Rancher. Any folder may be called logs, so more must tell of a pod.
    rf"/pods/logs/{_NAMESPACE}/{_POD}/{_CONTAINER_FILE}",
    rf"/logs/{_NAMESPACE}/(?P<pod>[^/]+-{GENERATED}{{5}})/{_CONTAINER_FILE}",
    # /var/log/pods and /var/log/containers.
    rf"/(?P<namespace>{_NAME})_(?P<pod>{_NAME})_[0-9a-f-]+/(?P<container>{_NAME})/\d+\.log[^/]*$",
    rf"/(?:containers/|(?=[^/]*[0-9a-f]{{64}}))(?P<pod>{_NAME})_(?P<namespace>{_NAME})"
    r"_(?P<container>[a-z0-9-]+)-[0-9a-f]+\.log$",
)
_POD_OBJECT = re.compile(rf"/namespaces/{_NAMESPACE}/pods/{_POD}/(?P=pod)\.yaml$")
# The folders in which collectors keep objects. What is above one is a capture's root.
_ROOT = re.compile(
    r"(.*?)/(?:cluster-scoped-resources/|cluster-resources/|yamls/(?:cluster|namespaced)/"
    r"|namespaces/[^/]+/(?:pods/|(?:[^/]+/){0,2}[^/]+$)"
    r"|cluster/(?:nodes|namespaces|[^/]+\.[^/]+/[a-z]+)/[^/]+$"
    r"|config/(?:pod/|node/|clusteroperator/|version\.json$))",
    re.DOTALL,
)
_OBJECT_FILES = (".yaml", ".yml", ".json")
_TIME_FILES = ("timestamp", "metadata.yaml")
_COLLECTORS_OWN = re.compile(
    r"\..*|(?:must-)?gather(?:-debug)?\.logs?|.*\.html|kind-version\.txt"
    r"|bundleGenerationError\.log|.*-logs-errors\.log|.*-errors\.json"
)
_NEVER_JUDGED = re.compile(
    r"/(?:secrets|kube-node-lease/.*leases|leases/kube-node-lease)(?:/[^/]+)?\.[a-z]+$"
)
_OF_HOSTS = re.compile(
    r"/(?:host[_-][^/]*|audit[^/]*|nodes|config/node|journald?|static-pods|network_logs)/"
)
_WORTH_A_LOOK = re.compile(
    r"logs?\b|(?:[/.-]metrics(?:\.txt)?|\.(?:prom|zip|t?gz|tar|xz|zst|bz2))$"
    rf"|(?:-{GENERATED}{{5}}\b|operator|controller)[^/]*\.(?:txt|out)$"
)
_DUMPED_NODES = ("/nodes.json", "/nodes.yaml")


class Role(IntEnum):
    OBJECTS = 1
    TIMESTAMP = 2
    POD_LOG = 3
    OTHER = 4
    UNUSED = 5


class Unused(StrEnum):
    """Why a file is of no use to any check."""

    COLLECTORS = "the collector's own"
    HOSTS = "host and audit logs"
    OBJECTS = "objects with nothing to judge"
    NAMELESS_EVENTS = "Events that name no object"
    OTHER = "neither logs nor objects"


class Location(NamedTuple):
    role: Role
    root: str | None = None
    """The folder of the capture that the file shows itself to be part of."""
    pod: ObjectRef | None = None
    container: str = ""
    unused: Unused | None = None


def locate(path: str) -> Location:
    name = path.rpartition("/")[2]
    if _COLLECTORS_OWN.fullmatch(name) or "/__MACOSX/" in path:
        return Location(Role.UNUSED, unused=Unused.COLLECTORS)
    if name in _TIME_FILES and _root(path) is None:
        return Location(Role.TIMESTAMP)
    if name.endswith(_OBJECT_FILES):
        if (root := _root(path)) is None:
            return Location(Role.OTHER)
        if _NEVER_JUDGED.search(path, len(root)):
            return Location(Role.UNUSED, root, unused=Unused.OBJECTS)
        match = _POD_OBJECT.search(path, len(root))
        return Location(Role.OBJECTS, root, _pod(match) if match else None)
    for pattern in _pod_logs() if ".log" in name else ():
        if match := pattern.search(path):
            return Location(Role.POD_LOG, _root(path), _pod(match), match["container"] or "")
    return Location(Role.OTHER)


@lru_cache(maxsize=1)
def _pod_logs() -> list[re.Pattern[str]]:
    return [re.compile(each) for each in _POD_LOGS]


def _pod(match: re.Match[str]) -> ObjectRef:
    return ObjectRef("Pod", match["namespace"], match["pod"])


def _root(path: str) -> str | None:
    return match[1] if (match := _ROOT.match(path)) else None


def root_above(path: str, roots: Set[str]) -> str | None:
    """The innermost that holds the file."""
    while roots and "/" in path:
        path = path.rpartition("/")[0]
        if path in roots:
            return path
    return None


def why_unused(path: str, location: Location, roots: Set[str]) -> Unused | None:
    """Inside a capture, a file is opened only if its name is that of a log, objects or metrics."""
    if location.role is not Role.OTHER:
        return location.unused
    root = root_above(path, roots)
    if root is None or is_named_as_objects(path):
        return None
    if _OF_HOSTS.match(path, len(root)):
        return Unused.HOSTS
    return None if _WORTH_A_LOOK.search(path, len(root)) else Unused.OTHER


def is_named_as_objects(path: str) -> bool:
    return path.endswith(_OBJECT_FILES)


def dates_logs(path: str) -> bool:
    """The Nodes of a cluster-info dump give its logs their year, so every process reads them."""
    return path.endswith(_DUMPED_NODES) and _root(path) is None


def reading_order(path: str) -> tuple[int, str]:
    """Shallow files first: a dump's nodes.json dates the logs below it."""
    return path.count("/"), path
