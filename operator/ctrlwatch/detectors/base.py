"""What a detector is, and the interface through which it reports.

A detector reports what it sees. The engine counts it, merges it with what others see, carries it
over a restart, and so decides when a finding is pending, firing or resolved.
"""

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from typing import NamedTuple, Protocol, TypeVar

from msgspec import Struct

from ctrlwatch.detectors.state.churn import Churn
from ctrlwatch.detectors.state.cluster import ClusterState, Handlers
from ctrlwatch.detectors.state.leases import Leases
from ctrlwatch.detectors.state.statuses import Statuses
from ctrlwatch.detectors.state.triggers import Triggers
from ctrlwatch.detectors.state.tuning import TuningState
from ctrlwatch.detectors.state.warnings import Warnings
from ctrlwatch.detectors.state.writers import Writers
from ctrlwatch.model.finding import Description, Finding, Identity
from ctrlwatch.model.log_signals import Line
from ctrlwatch.model.reasons import Reason
from ctrlwatch.model.recurrence import Recurrence
from ctrlwatch.model.refs import Controller, ObjectRef, Source
from ctrlwatch.model.report import Question, Stats

__all__ = ["Handlers"]

Describer = Callable[[Finding], Description]
"""Words a finding. Called at most once a tick, and once more when the finding ends."""

AnyDescriber = TypeVar("AnyDescriber", bound=Describer)
Clock = Callable[[Source], float]
"""The time up to which a source has been read."""


class Held(NamedTuple):
    """A state that is seen to hold. It fires `for` after `since`, by default its first sight."""

    identity: Identity
    describer: Describer
    since: float | None = None
    not_before: float = 0
    confirm: Collection[ObjectRef] = ()
    """In a live cluster, it fires only once these have been read afresh."""
    evidence: Sequence[Line] = ()
    is_final: bool = False
    """It cannot end by itself, so it need not last."""


class Findings(Protocol):
    def observe(
        self,
        identity: Identity,
        line: Line,
        describer: Describer,
        policy: Recurrence | None = None,
        *,
        of: Hashable = None,
        since: float | None = None,
        count: int = 1,
        attempt: int = 0,
        reconciler: str = "",
    ) -> bool:
        """Reports a sighting, to be judged by `policy` or its reason's. True if a finding took it.

        `of` is what recurs, such as one key's failure, if not the finding as a whole. `since` is
        when the trouble began, and `attempt` how often it has recurred, where the evidence tells.
        `reconciler` matches it with metrics. A line numbered 0 is something seen outside a log.
        """

    def hold(
        self,
        reason: Reason,
        controller: Controller | None,
        states: Iterable[Held],
        now: float,
        *,
        knows_all: bool = True,
    ) -> None:
        """Reports all the states of that reason and controller. Their other findings end.

        Without `knows_all`, it has not watched long enough to know of all that began before.
        """

    def end(
        self, identity: Identity, at: float | None, *, of: Hashable = None, unless_within: float = 0
    ) -> None:
        """Reports a sign of recovery. One that is older than the last evidence is ignored.

        With `of`, only that has recovered, in any finding of the reason and controller. After a
        doubtful sign, the finding ends if no evidence comes `unless_within` seconds, or in time
        for its next retry.
        """

    def notes(
        self, identity: Identity, at: float | None, fresh: AnyDescriber, reconciler: str = ""
    ) -> AnyDescriber:
        """The describer of the finding that a sighting would join, to add to; or else `fresh`."""

    def open(self, reason: Reason, controller: Controller | None) -> list[Finding]:
        """The pending and firing findings of one of the detector's own reasons."""


class Context(Struct, frozen=True):
    findings: Findings
    cluster: ClusterState
    leases: Leases
    tuning: TuningState
    churn: Churn
    writers: Writers
    triggers: Triggers
    statuses: Statuses
    warnings: Warnings
    stats: Stats
    live: bool


class Detector:
    """The catalog runs each subclass that has none of its own. State stores see a signal first."""

    def __init__(self, context: Context) -> None:
        self.findings = context.findings
        self.cluster = context.cluster
        self.stats = context.stats
        self.live = context.live

    def handlers(self) -> Handlers:
        """The signals that it wants, by exact type."""
        return {}

    def tick(self, now: float, clock: Clock) -> None:
        """Judges the states that it keeps. Offline, this happens once, after the last signal."""

    def finish(self, clock: Clock) -> None:
        """Offline only, once every detector has had its tick."""

    def questions(self) -> Collection[Question]:
        return ()
