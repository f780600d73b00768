"""What an object says of itself in its status, and what Warning Events say of it."""

from enum import Enum, auto
from typing import NamedTuple

from ctrlwatch.model.object_signals import ObjectSignal
from ctrlwatch.model.refs import ObjectRef
from ctrlwatch.model.write_signals import ApiKind


class Health(Enum):
    UNKNOWN = auto()
    READY = auto()
    SIDE_FAILURE = auto()
    """Something fails, but not the condition or phase that sums the object up."""
    WAITING = auto()
    ENDED_IN_FAILURE = auto()
    """It runs once, like a backup, and has failed."""
    FAILING = auto()


FAILURES = (Health.FAILING, Health.ENDED_IN_FAILURE, Health.SIDE_FAILURE)


class Outcome(NamedTuple):
    """A status in short. Its text is printable."""

    health: Health
    field: str = ""
    """The condition or field that tells."""
    value: str = ""
    reason: str = ""
    message: str = ""
    since: float | None = None
    """The condition's own time. Some controllers move it at each retry, and some too seldom."""
    is_terminal: bool = False
    """The controller says that it will not try again."""

    @property
    def text(self) -> str:
        head = f"{self.field}={self.value} {self.reason}".strip()
        return f"{head}: {self.message}" if self.message else head


class ObjectStatus(ObjectSignal, frozen=True, gc=False):
    """All that is kept of an object that a controller may keep."""

    kind: ApiKind
    ref: ObjectRef
    created: float | None
    outcome: Outcome
    has_status: bool = True
    generation: int = 0
    is_behind: bool = False
    """Its status is of an earlier generation."""
    is_deleting: bool = False
    paused_by: str = ""
    """The field, annotation or condition that tells its controller to leave it alone."""
    variant: int = 0
    """A hash of its class, type and shard. Another variant may have another controller."""
    managers: tuple[str, ...] = ()
    """Those that wrote its status, the latest first."""
    status_written: float | None = None
    is_protected: bool = True
    """Its status is a subresource, which those who make the object mostly may not write."""
    spec_written: float | None = None
    owner: ObjectRef | None = None
    """In the object's namespace, although the owner may have none."""
    finalizers: tuple[str, ...] = ()
    references: tuple[ObjectRef, ...] = ()
    """What its spec refers to, unless it is ready. A kind or namespace may be empty."""


class StatusGone(ObjectSignal, frozen=True):
    """The object was deleted, or may no longer be read."""

    kind: ApiKind
    ref: ObjectRef


class WarningEvent(ObjectSignal, frozen=True, gc=False):
    """A Warning that is not ctrlwatch's own. Its text is printable."""

    kind: ApiKind
    ref: ObjectRef
    """Of the object that it is about."""
    name: str
    reason: str
    message: str
    reporter: str
    first: float
    last: float
    count: int = 1
    is_series: bool = False
    """Its recorder reports repeats only every half hour."""

    @property
    def text(self) -> str:
        return f"{self.reason}: {self.message}"
