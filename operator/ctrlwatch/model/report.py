"""What the engine hands to the outputs besides findings."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from ctrlwatch.model.access_signals import MayWrite
from ctrlwatch.model.finding import Grant
from ctrlwatch.model.refs import Controller, ObjectRef


@dataclass(slots=True)
class Activity:
    """Running totals for one controller."""

    reconciles: int = 0
    """Reconciles seen in its logs, failed ones included."""
    errors: int = 0
    lease_denials: int = 0
    clean_reconciles: int = 0
    """Those that logged no error. If there are any, a loop would show in its logs too."""
    scraped_reconcilers: tuple[str, ...] = ()
    """As its metrics spell them."""
    lease: ObjectRef | None = None
    leader: str = ""


class UnclaimedError(NamedTuple):
    controller: Controller
    times: int
    text: str
    """Its first printing, made printable."""
    source: str
    line: int
    last_seen: float | None = None


@dataclass(slots=True)
class Stats:
    """Figures that detectors keep for metrics and status."""

    activity: defaultdict[Controller, Activity] = field(
        default_factory=lambda: defaultdict(Activity)
    )
    profile_waits: list[float] = field(default_factory=list)
    """Seconds that each new Node waited. Whoever exports them empties the list."""
    nodes_waiting: int = 0
    unclaimed_errors: list[UnclaimedError] = field(default_factory=list)
    """For saved input: the commonest errors that led to no finding."""
    paused: list[tuple[ObjectRef, str]] = field(default_factory=list)
    """For saved input: the objects that are left alone, and the field that says so."""
    skipped: defaultdict[str, int] = field(default_factory=lambda: defaultdict(int))
    """What was dropped at a limit, by the limit's name."""


class TunedPodOn(NamedTuple):
    """Asks for the tuned daemon's pod on a node, and the errors in its log."""

    node: str


Question = ObjectRef | Grant | MayWrite | TunedPodOn
"""What the engine wants to know from a live cluster.

- ObjectRef: read it afresh, feed its state or ObjectGone, then feed Confirmed. The kind "Pod"
  with a name of "*" means the pods of every registration in that namespace.
- Grant: run a SubjectAccessReview, and feed AccessReviewed.
- MayWrite: run SubjectAccessReviews, and feed WriteAccessReviewed.
- TunedPodOn: feed that pod's PodState and the TunedError signals in its log, if there is one.
"""
