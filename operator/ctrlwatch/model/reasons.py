"""What a reason declares. Each reason is declared beside its detector."""

from collections.abc import Mapping
from enum import Enum, StrEnum, auto
from typing import NamedTuple, Self

from ctrlwatch.model.recurrence import ONCE, Recurrence
from ctrlwatch.model.refs import Controller

MINUTE = 60


class Severity(StrEnum):
    INFO = "info"
    WARNING = "warning"
    CRITICAL = "critical"

    @property
    def rank(self) -> int:
        return list(Severity).index(self)


class Scope(Enum):
    """What a reason's findings are about."""

    CONTROLLER = auto()
    CTRLWATCH = auto()
    """ctrlwatch's own view, which says nothing of a controller's health."""
    OBJECT = auto()
    """An object's writes. What they quote is that object's own, so it may be shown on it."""
    CLUSTER = auto()
    STATUS = auto()
    """An object's status. The finding is the cluster's, shown under the object's controller."""
    TUNING = auto()
    """Nodes' tuning: the cluster's, and also listed under the tuning operator."""

    @property
    def allows_tenants(self) -> bool:
        return self in (Scope.CONTROLLER, Scope.CTRLWATCH, Scope.OBJECT)


class Symptom(StrEnum):
    """Narrows down what can explain a finding."""

    UNREACHABLE = "unreachable"
    KIND_MISSING = "kind missing"
    PANIC = "panic"
    DENIED = "denied"
    LEASE_DENIED = "lease denied"
    EXITS = "exits"
    NOT_CREATED = "not created"
    NOT_APPLIED = "not applied"
    NOT_LOADED = "not loaded"
    API_UNAVAILABLE = "API unavailable"
    WAITS = "waits"
    NO_OBJECT = "no object"
    """Only metrics show it, so one object may be behind it all."""


class Via(StrEnum):
    """How a cause is tied to its effect. An outage counts for each controller that it hit."""

    SAME_CONTROLLER = "of the same controller"
    SAME_LOCK = "on the same lock"
    SAME_OBJECT = "on the same object"
    SAME_NODE = "on the same node"
    SAME_CLUSTER = "about the same managed cluster"
    TUNING_OPERATOR = "of the tuning operator"
    TUNED_POD = "of that node's tuned pod"
    CLUSTER = "of the whole cluster"
    MEMBER = "on one of its objects"
    BLOCKED = "that blocks all of its objects"
    SUSPECT = "of the controller that it names"
    ANYONE = "of any trusted controller"


class Cause(NamedTuple):
    reasons: tuple[str, ...]
    via: Via = Via.SAME_CONTROLLER
    symptom: Symptom | None = None
    """If given, only an effect with this symptom has this cause."""
    is_kept_open: bool = False
    """The effect shows that the cause is not over, though its log has gone quiet."""


class Threshold(NamedTuple):
    default: float
    meaning: str
    is_duration: bool = True


class Reason(str):
    """A kind of finding. As a string, it is its name."""

    severity: Severity
    condition: str
    thresholds: Mapping[str, Threshold]
    scope: Scope
    momentary: bool
    caused_by: tuple[Cause, ...]
    recurrence: Recurrence
    one_per_object: bool
    """Evidence about one object is one finding, whichever channel or reconciler shows it."""
    sign_of: tuple[str, ...]
    """Reasons of which this one, from metrics, is a mere sign where a log shows them."""
    is_shared: bool
    """The finding is the cluster's. A tenant's log can claim anything, so a tenant gets its own."""
    is_catch_all: bool
    """It is for what no other finding says."""

    def __new__(
        cls,
        name: str,
        severity: Severity,
        condition: str,
        *,
        fires_after: float | None,
        resolve_after: float | None = None,
        update_grace: bool = False,
        scope: Scope = Scope.CONTROLLER,
        caused_by: tuple[Cause, ...] = (),
        recurrence: Recurrence = ONCE,
        one_per_object: bool = False,
        sign_of: tuple[str, ...] = (),
        is_shared: bool = False,
        is_catch_all: bool = False,
        **more: Threshold,
    ) -> Self:
        """`condition` is for the docs. `more` holds further thresholds, named as users name them.

        `fires_after` is the default of `for`. With None the reason is momentary, like a crash: it
        fires at once and resolves after 15 minutes. Without `resolve_after`, silence ends nothing.
        Of `caused_by`, the first that is found leads the message.
        """
        self = super().__new__(cls, name)
        self.severity, self.condition, self.scope = severity, condition, scope
        self.momentary, self.caused_by = fires_after is None, caused_by
        self.recurrence, self.one_per_object, self.sign_of = recurrence, one_per_object, sign_of
        self.is_shared, self.is_catch_all = is_shared, is_catch_all
        wait = Threshold(fires_after or 0, "how long the condition must hold before it fires")
        self.thresholds = thresholds = {"for": wait, **more}
        if silence := 15 * MINUTE if self.momentary else resolve_after:
            thresholds["resolveAfter"] = Threshold(silence, "the longest silence before it ends")
        if update_grace:
            thresholds["updateGrace"] = Threshold(
                20 * MINUTE, "how long it is expected while the cluster or its node is updating"
            )
        return self

    def owner(self, controller: Controller) -> Controller | None:
        """Whose finding that controller's evidence makes. None is the cluster."""
        return None if self.is_shared and controller.trusted else controller


def count(default: int, meaning: str) -> Threshold:
    return Threshold(default, meaning, is_duration=False)
