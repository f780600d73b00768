"""Puts what is known of one registration into the shape of a WatchedController's status."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ctrlwatch.engine.ranking import rank
from ctrlwatch.kube.port import Body
from ctrlwatch.model.finding import Finding, State
from ctrlwatch.model.reasons import Scope, Severity
from ctrlwatch.model.refs import ObjectRef
from ctrlwatch.model.text import counted, listing, printable, printable_message
from ctrlwatch.model.times import format_time
from ctrlwatch.outputs.unread import Unread

MOST_FINDINGS = 20
SUMMARY_LENGTH = 120
IDLE, INVALID, BAD_MUTE = "NotFound", "InvalidSpec", "InvalidMute"
"""Reasons of the Reading condition."""
_PAST_AFTER = 120


class Condition(NamedTuple):
    type: str
    status: bool | None
    reason: str
    message: str


@dataclass(frozen=True, slots=True)
class RegistrationState:
    """The state of one registration's watchers."""

    generation: int
    reading: Condition
    pods: int = 0
    matched: bool = False
    lease: ObjectRef | None = None
    leader: str = ""
    successes_visible: bool = False
    other_conditions: tuple[Condition, ...] = ()
    """Scraping and WatchingObjects, where the spec asks for them."""
    trusted: bool = True
    cluster_is_watched: bool = False
    """The cluster-wide watches run, so a loop that writes a kind which they read is seen."""
    unread: Unread = field(default_factory=Unread)


def render(
    state: RegistrationState, findings: Sequence[Finding], previous: Body, now: float
) -> Body:
    """The whole status. `previous` is the one before, which dates the conditions."""
    ranked = sorted(
        rank(findings),
        key=lambda f: (f.state is not State.FIRING, bool(f.muted_by), _is_past(f, now)),
    )
    healthy = _healthy(state, ranked, now)
    status = {
        "conditions": [
            _condition(condition, state.generation, previous, now)
            for condition in (state.reading, healthy, *state.other_conditions)
        ],
        "summary": printable_message(healthy.message, SUMMARY_LENGTH),
        "overview": _overview(state.reading, healthy, ranked) or None,
        "pods": state.pods,
        "matched": state.matched,
        "leader": printable(state.leader, 253) or None,
        "lease": state.lease and {"namespace": state.lease.namespace, "name": state.lease.name},
        "visibility": _visibility(state),
        "firing": sum(f.state is State.FIRING and not f.muted_by for f in ranked),
        "findings": [_finding(finding) for finding in ranked[:MOST_FINDINGS]] or None,
    }
    return _without_nulls(status)


def _visibility(state: RegistrationState) -> str | None:
    unread = state.unread.sentences(with_names=False) if state.reading.status else []
    return " ".join(filter(None, [*unread, _unseen_loops(state)])) or None


def _unseen_loops(state: RegistrationState) -> str | None:
    """Tells the owner of a silent controller what is left to turn on."""
    if state.successes_visible or not state.reading.status:
        return None
    configured = {condition.type for condition in state.other_conditions}
    ways = ["raise the log level (5 for controller-runtime)"]
    if state.trusted and not state.cluster_is_watched and "WatchingObjects" not in configured:
        ways.insert(0, "list the kinds that it writes under spec.fights")
    if "Scraping" not in configured:
        ways.insert(0, "set spec.metrics")
    by_metrics = any(each.type == "Scraping" and each.status for each in state.other_conditions)
    by_writes = any(
        each.type == "WatchingObjects" and each.status for each in state.other_conditions
    )
    if by_metrics and by_writes:
        return None
    if by_metrics and not state.cluster_is_watched:
        unseen = "a loop that succeeds shows only as a rate, without its object"
    elif state.cluster_is_watched:
        unseen = "a loop that succeeds shows only if it writes a kind that ctrlwatch may read"
    elif by_writes:
        unseen = "a loop that succeeds shows only if it writes an object"
    else:
        unseen = "failures are seen but a loop that succeeds is not"
    return (
        f"The logs have shown no successful reconcile, so {unseen}. To see more, "
        f"{', '.join(ways)}, or describe its log lines in spec.patterns."
    )


def _is_past(finding: Finding, now: float) -> bool:
    """A crash fires for minutes after it took place. A crash loop goes on through its pauses."""
    is_looping = finding.description.details.get("crashLoop")
    age = now - (finding.last_seen or now)
    return finding.reason.momentary and not is_looping and age > _PAST_AFTER


def _healthy(state: RegistrationState, ranked: Sequence[Finding], now: float) -> Condition:
    """Its message counts what the Firing column does, and starts with what a cut must not lose."""
    firing = [f for f in ranked if f.state is State.FIRING and not f.muted_by]
    muted = [f for f in ranked if f.state is State.FIRING and f.muted_by]
    reading = state.reading
    invalid = "invalid spec; " if reading.reason == INVALID else ""
    invalid += "invalid mute; " * any(each.reason == BAD_MUTE for each in state.other_conditions)
    troubles = (f for f in firing if f.alerts and f.reason.scope is not Scope.CTRLWATCH)
    if first := next(troubles, None):
        notes = [f"last at {format_time(first.last_seen)}"] if _is_past(first, now) else []
        notes += [f"and {counted(len(firing) - 1, 'other')}"] if firing[1:] else []
        notes += [f"{len(muted):,} muted"] if muted else []
        aside = f" ({'; '.join(notes)})" if notes else ""
        message = f"{invalid}{first.reason}{aside}: {first.message_without_quote}"
        return Condition("Healthy", False, str(first.reason), message)
    notes = [f"muted: {_reasons(muted)}"] if muted else []
    if not reading.status:
        notes += [_reasons(firing)] if firing else []
        message = invalid + "; ".join([*notes, reading.message])
        return Condition("Healthy", None, reading.reason, message)
    notes += [f"for context: {_reasons(firing)}"] if firing else []
    calm = f"{invalid}no alerts" if invalid else "nothing needs attention"
    return Condition("Healthy", True, "NoAlerts", "; ".join([calm, *notes]))


def _reasons(findings: Sequence[Finding]) -> str:
    counts = Counter(str(finding.reason) for finding in findings)
    return listing([f"{n:,} {reason}" if n > 1 else reason for reason, n in sorted(counts.items())])


def _overview(reading: Condition, healthy: Condition, ranked: Sequence[Finding]) -> list[Body]:
    """What `kubectl get` shows in place of a condition whose status would mislead there."""
    shown = {}
    hidden = (f for f in ranked if f.state is State.FIRING and f.severity is not Severity.INFO)
    if reading.reason in (IDLE, INVALID):
        shown[reading.type] = "Idle" if reading.reason == IDLE else "Invalid"
    if healthy.reason == IDLE:
        shown[healthy.type] = "-"
    elif healthy.status and any(finding.muted_by for finding in hidden):
        shown[healthy.type] = "Muted"
    return [{"type": name, "status": word} for name, word in shown.items()]


def _condition(condition: Condition, generation: int, previous: Body, now: float) -> Body:
    status = "Unknown" if condition.status is None else str(condition.status)
    earlier = (
        entry.get("lastTransitionTime")
        for entry in previous.get("conditions", ())
        if (entry["type"], entry["status"]) == (condition.type, status)
    )
    return {
        "type": condition.type,
        "status": status,
        "reason": condition.reason,
        "message": printable_message(condition.message, 1000),
        "lastTransitionTime": next(earlier, None) or format_time(now),
        "observedGeneration": generation,
    }


def _finding(finding: Finding) -> Body:
    entry = {
        "id": finding.id,
        "reason": str(finding.reason),
        "state": str(finding.state),
        "severity": str(finding.severity),
        "subject": finding.subject and finding.subject._asdict(),
        "message": finding.message,
        "fix": finding.fix,
        "causedBy": [cause.id for cause in finding.causes],
        "firstSeen": format_time(finding.first_seen),
        "muted": finding.muted_by is not None,
    }
    return _without_nulls(entry)


def _without_nulls(fields: Body) -> Body:
    return {name: value for name, value in fields.items() if value is not None}
