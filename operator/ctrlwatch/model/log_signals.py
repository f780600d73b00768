"""What a log line can say. A signal states what was logged; detectors judge what it means."""

from enum import Enum, IntEnum, auto

from msgspec import Struct

from ctrlwatch.model.refs import ObjectRef, ReconcileKey, Source

LAST_ATTEMPT = 1000
"""The attempt of a failure after which the controller gives up."""
LONGEST_REPEAT_GAP = 8
"""Seconds. A line that comes more seldom, as in a poll every 10 s, is no loop."""


class Line(Struct, frozen=True, gc=False):
    """Where a signal was read. Its text is raw: it is masked on its way into a finding."""

    source: Source
    number: int
    time: float | None
    """Seconds since the epoch or, in a log with relative times, since its process started."""
    text: str


class LogSignal(Struct, frozen=True, gc=False):
    line: Line


class ProcessStarted(LogSignal, frozen=True, gc=False):
    """The process or one of its reconcilers starts, so it will visit every object once."""


class ProcessStopping(LogSignal, frozen=True, gc=False):
    """The process was told to stop. Only the log reader sees this one."""


class Step(IntEnum):
    STARTED = auto()
    WORKING = auto()
    """Any other line that carries the key or the reconcileID of a running reconcile."""
    FINISHED = auto()
    """An end with no result. Such lines are mostly deferred, so a failure prints them too."""
    SUCCEEDED = auto()
    """In the controller's own words. Its queue may yet log a failure."""
    HANDLED = auto()
    """The framework says that this handler succeeded."""


class ReconcileStep(LogSignal, frozen=True, gc=False):
    key: ReconcileKey
    step: Step
    kind: str = ""
    reconcile_id: str = ""
    wording: str = ""
    """Without a reconcileID: the line's words less key and numbers, equal for one call site."""


class ReconcileFailed(LogSignal, frozen=True, gc=False):
    """A reconcile ended in an error. With an empty name, `reconcile_id` may tell the object."""

    key: ReconcileKey
    error: str
    kind: str = ""
    reconcile_id: str = ""
    attempt: int = 0
    """How many times in a row this key has failed, if the line says so."""


class ErrorLogged(LogSignal, frozen=True, gc=False):
    """An error that is no queue's result. The key's name is empty if the line names no object."""

    key: ReconcileKey
    error: str
    kind: str = ""
    reconcile_id: str = ""
    attempt: int = 0


class LineRepeated(LogSignal, frozen=True, gc=False):
    """The same words about the same object came at most LONGEST_REPEAT_GAP before."""

    key: ReconcileKey
    wording: int
    """A hash of the words."""
    is_identical: bool
    """Even its numbers are the same, so it is not one of a series within a reconcile."""
    kind: str = ""


class WaitLogged(LogSignal, frozen=True, gc=False):
    """A line that is no error says that the work on an object waits for something."""

    key: ReconcileKey
    words: str
    content: int
    """A hash of its words and fields, less times and IDs. It changes if the wait makes progress."""
    kind: str = ""


class ReleaseUpgraded(LogSignal, frozen=True, gc=False):
    """A new revision of an object's Helm release is made."""

    key: ReconcileKey
    kind: str = ""


class RequestDelayed(LogSignal, frozen=True, gc=False):
    """A request waited for the client's rate limiter, or because the API server asked it to."""

    seconds: float
    by_server: bool = False


class LockSignal(LogSignal, frozen=True, gc=False):
    lock: ObjectRef | None
    """The leader lock, as a Lease. None where the line does not spell it as namespace/name."""


class LockAttempted(LockSignal, frozen=True, gc=False):
    """A candidate starts to campaign."""


class LockAcquired(LockSignal, frozen=True, gc=False):
    """The lock was acquired or renewed."""


class LockCallFailed(LockSignal, frozen=True, gc=False):
    """Reading, creating or updating the lock failed, conflicts included. Releasing is not one."""

    error: str


class LockLost(LockSignal, frozen=True, gc=False):
    """The leader failed to renew, or says that it lost the election. One loss may be said twice."""

    error: str = ""


class LockAwaited(LogSignal, frozen=True, gc=False):
    """Another pod holds the lock for as long as it exists, which is called leader for life."""

    holder: str = ""
    """That pod's name, if the line has it."""
    is_orphaned: bool = False
    """That pod has been deleted."""


class CrashKind(Enum):
    GO = auto()
    """A panic or a fatal error of the runtime."""
    PYTHON = auto()
    JAVA = auto()
    DOTNET = auto()
    RUST = auto()
    LOGGED = auto()
    """The process logged an error and chose to exit."""
    BAD_FLAG = auto()


class Crashed(LogSignal, frozen=True, gc=False):
    """A panic, an uncaught exception or a fatal error ended the process."""

    message: str
    frame: str = ""
    """The first frame of the controller's own code, as "file.go:99"."""
    function: str = ""
    kind: CrashKind = CrashKind.GO


class LogEnded(LogSignal, frozen=True, gc=False):
    """A container's log ends here. If the container exited, `words` may say why."""

    words: str
    """Its last error if that was one of its last lines, or else those lines."""


class PanicSurvived(LogSignal, frozen=True, gc=False):
    """A logged panic or a dead thread. If `Crashed` follows at once, it was that crash."""

    message: str
    frame: str = ""
    function: str = ""
    key: ReconcileKey | None = None
    kind: str = ""


class NameRegisteredTwice(LogSignal, frozen=True, gc=False):
    name: str


class WatchFailed(LogSignal, frozen=True, gc=False):
    """An informer's list or watch failed, for any reason but a watch's routine end."""

    type_name: str
    """As logged, such as "*v1.Secret"; empty if the line has none."""
    error: str


class KindNotServed(LogSignal, frozen=True, gc=False):
    """Any line that says the API server does not serve a kind."""

    kind: str
    group_version: str = ""


class CachesSynced(LogSignal, frozen=True, gc=False):
    """Informer caches are filled, or workers start, which they do only after that."""


class CacheSyncTimedOut(LogSignal, frozen=True, gc=False):
    reconciler: str = ""
    kind: str = ""


class APIUnreachable(LogSignal, frozen=True, gc=False):
    """A call to the Kubernetes API server (not to a webhook or a cloud) got no answer."""

    error: str


class TuningStep(Enum):
    NODE_ADDED = auto()
    NODE_SYNCED = auto()
    NODE_IGNORED = auto()
    """The Node was deleted, or is not Linux."""
    PROFILE_CREATED = auto()
    PROFILE_EXISTS = auto()


class TuningProgress(LogSignal, frozen=True, gc=False):
    """What the tuning operator did about a Node."""

    node: str
    step: TuningStep


class TunedError(LogSignal, frozen=True, gc=False):
    """TuneD logged an error, or that a sysctl of its profile is overridden."""

    error: str
    is_override: bool = False


class TunedStep(LogSignal, frozen=True, gc=False):
    """TuneD starts to load a profile, or has applied it."""

    is_applied: bool


class ClusterLabelsNotReady(LogSignal, frozen=True, gc=False):
    cluster: str
