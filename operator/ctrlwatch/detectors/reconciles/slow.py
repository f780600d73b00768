"""ReconcileSlow: one reconcile is seen at work for too long."""

from functools import partial

from ctrlwatch.detectors.base import Context
from ctrlwatch.detectors.helpers.phrases import named, pods_of, verb, who
from ctrlwatch.detectors.reconciles.key_state import KeyState
from ctrlwatch.model.finding import Description, Finding, Identity
from ctrlwatch.model.log_signals import Line
from ctrlwatch.model.reasons import MINUTE, Cause, Reason, Severity, Threshold
from ctrlwatch.model.refs import Source
from ctrlwatch.model.times import format_duration

RECONCILE_SLOW = Reason(
    "ReconcileSlow",
    Severity.WARNING,
    "One reconcile is seen at work for too long.",
    fires_after=None,
    duration=Threshold(MINUTE, "how long one reconcile may be at work"),
    caused_by=(
        # A read through the cache waits for as long as its informer is refused.
        Cause(("APIServerOutage", "AccessDenied")),
    ),
)


# The longest quiet gap after which a line still belongs to the same reconcile. A reconcileID is
# proof, short of a goroutine that kept the logger; the key alone is not.
_GAP_WITH_ID = 15 * 60
_GAP_WITHOUT_ID = 30
# The API server gives up on a request after a minute. Waiting for that is not work.
_REQUEST_TIMEOUT = 62

ADVICE = (
    "It holds up that object and, once all workers are busy, the others. Give its calls a timeout, "
    "split its work over more keys, or add workers."
)


class SlowReconciles:
    def __init__(self, context: Context) -> None:
        self._findings = context.findings

    def at_work(self, state: KeyState, line: Line, reconcile_id: str, slow_after: float) -> None:
        now = line.time
        if now is None or state.started is None or state.last_work is None:
            return
        proven = reconcile_id and reconcile_id == state.reconcile_id
        gap = now - state.last_work
        if gap > (_GAP_WITH_ID if proven else _GAP_WITHOUT_ID):
            state.last_work = None
            return
        if _GAP_WITHOUT_ID < gap <= _REQUEST_TIMEOUT:
            state.started += gap
        # An error mostly ends a reconcile, so later lines are its retries unless an ID ties them.
        state.last_work = now if proven or state.is_clean else None
        if now - state.started < slow_after:
            return
        controller, reconciler = line.source.controller, state.key.reconciler
        self._findings.observe(
            Identity(RECONCILE_SLOW, controller, state.subject, reconciler),
            line,
            partial(_describe, line.source, state, now - state.started),
            since=state.started,
            count=0 if state.slow else 1,
            reconciler=reconciler,
        )
        state.slow = True


def _describe(source: Source, state: KeyState, seconds: float, finding: Finding) -> Description:
    return Description(
        f"{who(finding)} spent {format_duration(round(seconds))} on one reconcile of "
        f"{named(state.subject)}",
        ADVICE,
        brief=verb("is", "was", "held up by one slow reconcile"),
        details={"reconciler": named(state.key.reconciler), "durationSeconds": round(seconds)},
        affected=pods_of(source),
        reconcilers=(state.key.reconciler,),
        members=(state.subject,),
    )
