"""Where must-gather, a kubelet, a support bundle and `kubectl cluster-info dump` put things."""

import re
from collections.abc import Set
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from ctrlwatch.model.refs import ObjectRef
from ctrlwatch.objects.kinds import KINDS

_KIND_BY_FOLDER = {
    "core/pods": "Pod",
    **{f"{kind.group or 'core'}/{kind.plural}": name for name, kind in KINDS.items()},
}
_NAME = r"[a-z0-9][a-z0-9.-]*+"
_POD = r"/namespaces/(?P<namespace>[^/]+)/pods/(?P<pod>[^/]+)"
_POD_LOG = re.compile(_POD + r"/(?P<container>[^/]+)/(?P=container)/logs/(?:rotated/)?[^/]+$")
_POD_OBJECT = re.compile(_POD + r"/(?P=pod)\.yaml$")
_OBJECTS = re.compile(
    r"/(?:namespaces/(?P<namespace>[^/]+)|cluster-scoped-resources)"
    r"/(?P<folder>(?:core|apps|batch|[^/]+\.[^/]+)/[a-z]+)(?:/[^/]+)?\.(?:yaml|json)$"
)
_NAMESPACE_OBJECT = re.compile(r"/namespaces/([^/]+)/\1\.yaml$")
_UNUSED_FOLDERS = ("core/secrets",)
_OTHER_POD_LOGS = (
    # /var/log/pods and /var/log/containers, both of which `kind export logs` copies.
    rf"/(?P<namespace>{_NAME})_(?P<pod>{_NAME})_[0-9a-f-]+/(?P<container>{_NAME})/\d+\.log[^/]*$",
    rf"/(?:containers/|(?=[^/]*[0-9a-f]{{64}}))(?P<pod>{_NAME})_(?P<namespace>{_NAME})"
    r"_(?P<container>[a-z0-9-]+)-[0-9a-f]+\.log$",
    r"/cluster-resources/pods/logs/(?P<namespace>[^/]+)/(?P<pod>[^/]+)"
    r"/(?P<container>[^/]+?)(?:-previous)?(?<!-logs-errors)\.log$",
)
# A file for a cluster-scoped kind, and a folder with a file for each namespace for any other.
_SUPPORT_BUNDLE_OBJECTS = re.compile(
    r"/cluster-resources/(?:custom-resources/)?(?P<plural>[^/.]+)(?:\.(?P<group>[^/]+))?"
    r"(?:/(?P<namespace>[^/]+))?\.(?:json|yaml)$"
)
_NOT_EVIDENCE = re.compile(r"\..*|(?:must-)?gather(?:-debug)?\.logs?|.*\.html|kind-version\.txt")
_DUMPED_NODES = ("/nodes.json", "/nodes.yaml")


class Role(IntEnum):
    """In the best order for reading: the objects tell that a folder is a collection."""

    OBJECTS = 1
    TIMESTAMP = 2
    POD_LOG = 3
    OTHER_OBJECTS = 4
    """Of a kind that has no check of its own."""
    OTHER = 5
    UNUSED = 6


class Location(NamedTuple):
    role: Role
    root: str | None = None
    """The folder of the collection that the file belongs to."""
    kind: str = ""
    """For a file that lies among all the objects of a kind."""
    pod: ObjectRef | None = None
    container: str = ""


@lru_cache(maxsize=1)
def locate(path: str) -> Location:
    if _NOT_EVIDENCE.fullmatch(path.rpartition("/")[2]) or "/__MACOSX/" in path:
        return Location(Role.UNUSED)
    if match := _POD_LOG.search(path):
        pod = ObjectRef("Pod", match["namespace"], match["pod"])
        return Location(Role.POD_LOG, path[: match.start()], pod=pod, container=match["container"])
    if match := _POD_OBJECT.search(path):
        pod = ObjectRef("Pod", match["namespace"], match["pod"])
        return Location(Role.OBJECTS, path[: match.start()], pod=pod)
    if match := _OBJECTS.search(path):
        return _objects(match["folder"], match["namespace"], path[: match.start()])
    if match := _NAMESPACE_OBJECT.search(path):
        return Location(Role.OTHER_OBJECTS, path[: match.start()])
    if path.endswith("/timestamp"):
        return Location(Role.TIMESTAMP)
    for pattern in _OTHER_POD_LOGS if ".log" in path else ():
        if match := re.search(pattern, path):
            pod = ObjectRef("Pod", match["namespace"], match["pod"])
            return Location(Role.POD_LOG, pod=pod, container=match["container"])
    if "/cluster-resources/" in path and path.endswith((".json", ".yaml", "-logs-errors.log")):
        match = None if path.endswith("-errors.json") else _SUPPORT_BUNDLE_OBJECTS.search(path)
        if not match:
            return Location(Role.UNUSED)
        group = match["group"] or ("coordination.k8s.io" if match["plural"] == "leases" else "core")
        return _objects(f"{group}/{match['plural']}", match["namespace"], None)
    return Location(Role.OTHER)


def _objects(folder: str, namespace: str | None, root: str | None) -> Location:
    """`folder` is GROUP/PLURAL."""
    kind = _KIND_BY_FOLDER.get(folder, "")
    role = Role.OBJECTS if kind else Role.OTHER_OBJECTS
    is_heartbeat = (kind, namespace) == ("Lease", "kube-node-lease")
    return Location(Role.UNUSED if is_heartbeat or folder in _UNUSED_FOLDERS else role, root, kind)


def is_wanted(path: str, roots: set[str]) -> bool:
    """Also adds to `roots` the collection that the file shows itself to be part of."""
    location = locate(path)
    if location.root is not None:
        roots.add(location.root)
    return location.role is not Role.UNUSED and not is_unrelated(path, roots)


def is_unrelated(path: str, roots: Set[str]) -> bool:
    """A collection's host and audit logs are no controller's. A log put at its top may be."""
    if locate(path).role is not Role.OTHER:
        return False
    folder, _, name = path.rpartition("/")
    if folder in roots:
        return not name.endswith((".log", ".log.gz"))
    return any(folder.startswith(f"{root}/") for root in roots)


def dates_logs(path: str) -> bool:
    """The Nodes of a cluster-info dump give its logs their year, so every process reads them."""
    return path.endswith(_DUMPED_NODES) and locate(path).role is Role.OTHER


def reading_order(path: str) -> tuple[Role, int, str]:
    """Shallow files first: a dump's nodes.json dates the logs below it."""
    return locate(f"/{path}").role, path.count("/"), path
