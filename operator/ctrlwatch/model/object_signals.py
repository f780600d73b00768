"""What objects and their watchers say. Each state replaces the one before it."""

from msgspec import Struct

from ctrlwatch.model.finding import Grant
from ctrlwatch.model.refs import Controller, ObjectRef, Source
from ctrlwatch.model.settings import Settings


class ObjectSignal(Struct, frozen=True):
    time: float
    """When it was observed."""


class NodeState(ObjectSignal, frozen=True):
    name: str
    created: float
    linux: bool = True
    ready: bool = True
    ready_changed: float | None = None
    updating: bool = False
    """Its machine config is being updated."""
    deleting: bool = False
    hosted: bool = False
    """It belongs to a HyperShift hosted cluster, whose operators run on another cluster."""


class ProfileState(ObjectSignal, frozen=True):
    node: str
    created: float
    reported: bool = False
    """The node's daemon has written a status."""
    applied: bool = False
    applied_changed: float | None = None
    """When `applied` last changed, where the object tells."""
    deferred: bool = False
    degraded: bool = False
    degraded_changed: float | None = None
    degraded_message: str = ""
    profile: str = ""


class TunedState(ObjectSignal, frozen=True):
    managed: bool = True
    """Only that of the Tuned named "default" counts."""
    name: str = "default"
    invalid: str = ""
    """Why its Valid condition is false."""


class LeaseState(ObjectSignal, frozen=True):
    ref: ObjectRef
    version: str
    holder: str = ""
    duration: float | None = None
    written: float | None = None
    """The server's time of the last write, from managedFields."""
    renewed: float | None = None
    """By the holder's own clock."""
    dates_renewals: bool = False
    """It shows that the server moves `written` at each renewal. Older servers do not."""


class ManagedClusterState(ObjectSignal, frozen=True):
    name: str
    created: float
    accepted: bool = True
    joined: bool = True
    deleting: bool = False
    lease_duration: float = 60
    missing_label: str = ""
    """The label that the observability operator waits for, if any."""
    clock_out_of_sync: bool = False
    observed: bool = False
    """It has the observability add-on."""


class ClusterVersionState(ObjectSignal, frozen=True):
    updating_since: float | None


class CRDState(ObjectSignal, frozen=True):
    """How the cluster's WatchedController CRD compares with this release's."""

    missing: tuple[str, ...]
    """The fields and values that it lacks. Empty too if the cluster has no such CRD."""
    manifest: str
    """The path of this release's CRD, in `pod` or else on the operator's machine."""
    pod: ObjectRef | None


class Termination(Struct, frozen=True):
    finished: float
    exit_code: int
    reason: str = ""
    started: float | None = None


class ContainerState(Struct, frozen=True):
    name: str
    running_since: float | None = None
    waiting: str = ""
    restarts: int = 0
    last_exit: Termination | None = None
    auxiliary: bool = False
    """A native sidecar that the registration does not name. It runs before the controller does."""


class PodState(ObjectSignal, frozen=True):
    controller: Controller | None
    """None for a tuned daemon's pod that was read only to explain its node."""
    ref: ObjectRef
    created: float
    node: str = ""
    host_network: bool = False
    tuned_daemon: bool = False
    finished: bool = False
    deleting: bool = False
    unschedulable: bool = False
    containers: tuple[ContainerState, ...] = ()
    revision: str = ""
    """The hash of its workload's pod template, if it has one."""
    unready_since: float | None = None
    deadline: float | None = None
    """If it is being deleted, when its grace period ends."""

    @property
    def main_containers(self) -> list[ContainerState]:
        return [container for container in self.containers if not container.auxiliary]

    @property
    def running(self) -> bool:
        return any(container.running_since is not None for container in self.main_containers)


class ObjectGone(ObjectSignal, frozen=True):
    ref: ObjectRef
    controller: Controller | None = None
    """For a pod: the registration that it left."""


class KindVisible(ObjectSignal, frozen=True):
    """Every object of the kind has been reported, and changes arrive. Sent again after a gap."""

    kind: str


class KindBlind(ObjectSignal, frozen=True):
    """The kind cannot be watched, so nothing is concluded from its silence."""

    kind: str
    why: str


class KindAbsent(ObjectSignal, frozen=True):
    """The cluster does not serve the kind. That is normal, and its objects are forgotten."""

    kind: str


class Registered(ObjectSignal, frozen=True):
    """A controller is registered, or its registration changed."""

    controller: Controller
    settings: Settings
    """The registration's own thresholds and mutes; the engine lays them over the global ones."""
    lease: ObjectRef | None = None
    """The Lease that the user named. If it does not exist, there is no leader."""
    likely_lease: ObjectRef | None = None
    """A preset's Lease, or one learned earlier. It may not exist: elections can be turned off."""
    optional: bool = False
    """A preset that has never matched a pod, and may have no business in this cluster."""


class Unregistered(ObjectSignal, frozen=True):
    controller: Controller


class PodsVisible(ObjectSignal, frozen=True):
    """Every pod of the controller has been reported, and changes arrive."""

    controller: Controller


class PodsBlind(ObjectSignal, frozen=True):
    controller: Controller
    why: str


class LogVisible(ObjectSignal, frozen=True):
    """The log is being read, or there is no longer one to read."""

    source: Source


class LogBlind(ObjectSignal, frozen=True):
    source: Source
    why: str


class Confirmed(ObjectSignal, frozen=True):
    """Answers a question about an object: it was read afresh, and what was found has been fed."""

    ref: ObjectRef


class AccessReviewed(ObjectSignal, frozen=True):
    """Answers a question about a grant."""

    grant: Grant
    lacking: bool
    """The API server agrees that the user lacks this access."""
