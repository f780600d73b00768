"""Who and what a signal or a finding is about."""

from enum import StrEnum
from typing import NamedTuple

from msgspec import Struct

TUNING_NAMESPACE = "openshift-cluster-node-tuning-operator"
STDIN = "stdin"
"""The name of a log on standard input."""
DISCOVERED_SUFFIX = ".discovered"
"""Ends the name of each registration that the operator makes, and of no trusted one."""


class ObjectRef(NamedTuple):
    """Names an object. It has no uid, so that a log line and a watch name the same thing."""

    kind: str
    namespace: str
    name: str

    @property
    def path(self) -> str:
        return f"{self.namespace}/{self.name}" if self.namespace else self.name

    @property
    def home(self) -> str:
        """The namespace that it belongs to: for a Namespace, itself."""
        return self.namespace or (self.name if self.kind == "Namespace" else "")

    def __str__(self) -> str:
        return f"{self.kind} {self.path}".strip()


def is_named_by(ref: ObjectRef, logged: ObjectRef) -> bool:
    """A log may leave out the kind, or write it in lower case."""
    return ref[1:] == logged[1:] and logged.kind.lower() in ("", ref.kind.lower())


def qualified_resource(resource: str, group: str) -> str:
    """As kubectl takes it: "deployments.apps/scale"."""
    plural, slash, subresource = resource.partition("/")
    return f"{plural}.{group}{slash}{subresource}" if group else resource


class Controller(NamedTuple):
    """A registration in a cluster; offline, a pod's workload or a file."""

    name: str
    namespace: str = ""
    """The registration's namespace; offline, the workload's."""
    trusted: bool = True
    """False for a registration outside ctrlwatch's own namespace, and for a discovered one."""
    is_file: bool = False
    """Nothing names the controller, so `name` is that of its saved log."""

    @property
    def path(self) -> str:
        return f"{self.namespace}/{self.name}" if self.namespace else self.name

    @property
    def discovered(self) -> bool:
        return not self.trusted and self.name.endswith(DISCOVERED_SUFFIX)

    @property
    def title(self) -> str:
        """What a sentence calls it."""
        return self.name.removesuffix(DISCOVERED_SUFFIX) if self.discovered else self.name


class Channel(StrEnum):
    """How ctrlwatch learns of something."""

    LOG = "log"
    METRICS = "metrics"
    OBJECTS = "objects"

    def key(self, name: str = "") -> str:
        """For the identity of a finding that this channel was the first to show."""
        return f"@{self}/{name}"


class Source(Struct, frozen=True, cache_hash=True):
    """One stream of evidence. Equal sources share a clock, so restarts keep their Source."""

    controller: Controller
    name: str
    """What evidence cites: a file, or "pod/container"."""
    pod: ObjectRef | None = None
    container: str = ""
    node: str = ""
    user: str = ""
    """The pod's own identity, "system:serviceaccount:NAMESPACE:NAME", where known."""
    channel: Channel = Channel.LOG
    is_controller: bool = True
    """False for a saved pod that is surely none, such as etcd or an application."""


class ReconcileKey(NamedTuple):
    """What one work queue holds. A part that the log does not name is empty."""

    reconciler: str
    namespace: str
    name: str
