"""ReconcileLoop: one key is reconciled over and over, without error."""

from functools import partial
from itertools import pairwise
from math import inf

from msgspec import Struct

from ctrlwatch.detectors.base import Context
from ctrlwatch.detectors.helpers.commands import kubectl_watch, with_group
from ctrlwatch.detectors.helpers.phrases import about, lasted, named, pods_of, tense, verb, who
from ctrlwatch.detectors.reconciles.key_state import KeyState, SlowRun
from ctrlwatch.detectors.state.triggers import Trigger
from ctrlwatch.model.bounded_table import BoundedTable
from ctrlwatch.model.finding import Description, Finding, Identity, Span
from ctrlwatch.model.log_signals import Line
from ctrlwatch.model.reasons import (
    MINUTE,
    Cause,
    Reason,
    Severity,
    Threshold,
    Via,
    count,
)
from ctrlwatch.model.recurrence import Recurrence
from ctrlwatch.model.refs import Controller
from ctrlwatch.model.times import format_duration

RECONCILE_LOOP = Reason(
    "ReconcileLoop",
    Severity.WARNING,
    "One key is reconciled without error at a loop's pace, or one line about it repeats at that "
    "pace. Pending from the 6th reconcile. A slower loop must last longer. A steady timer is "
    "called polling, and is info, as are reconciles that follow another writer's real changes. "
    "Also a Helm release that is upgraded at every resync and, as info, a long wait.",
    fires_after=2 * MINUTE,
    resolve_after=MINUTE,
    perMinute=count(30, "reconciles of one key in a minute"),
    slowPerMinute=count(15, "reconciles of one key in a minute that make a slow loop"),
    slowFor=Threshold(10 * MINUTE, "how long a slow loop must last"),
    waitFor=Threshold(25 * MINUTE, "how long a log must say the same about an object's wait"),
    one_per_object=True,
    caused_by=(Cause(("ObjectFight", "ReconcileLoop"), Via.SAME_OBJECT),),
)


_PENDING_FROM_RECONCILE = 6
_SLOW_PENDING_FROM_RECONCILE = 30
_SLOW_SLACK = 20.0
_STEADY_GAPS = 12
# A timer's period is a second or more, and a reconcile adds little to it.
_SHORTEST_PERIOD, _JITTER = 0.9, 0.1
# Where nothing is written, a less even pace is enough to show a timer.
_JITTER_WITHOUT_WRITES = 0.6
# kube-controller-manager syncs a workload at each change of each of its pods, so a large rollout
# keeps a loop's pace. Some versions log the ReplicaSets' syncs at the default level.
_WOKEN_BY_PODS = frozenset(
    (
        *("replica_set.go", "replicaset-controller", "replicationcontroller-controller"),
        *("deployment-controller", "daemonset-controller", "statefulset-controller"),
        *("job-controller", "disruption-controller", "resourcequota-controller"),
        *("endpoints-controller", "endpointslice-controller"),
    )
)
_ADVICE = (
    "Watch which field changes on each reconcile. Usually the controller rewrites its own object "
    "(a status timestamp, a reordered list), fights another writer, or always requeues."
)
_POLLING_ADVICE = (
    "So steady a pace comes from a timer or a rate limit. If the object does not change, the "
    "controller polls or waits for something: lengthen its interval, or mute this."
)


class LoopThresholds(Struct, frozen=True):
    """One controller's thresholds."""

    per_minute: int
    slow_gap: float
    slow_for: float
    long_gap: float
    """Two reconciles further apart than this are part of no loop."""


class Loops:
    def __init__(self, context: Context) -> None:
        self._findings = context.findings
        self._cluster, self._triggers = context.cluster, context.triggers
        self._excused: BoundedTable[str, float] = BoundedTable(2000)
        """By finding: when its trigger was last seen to be benign."""

    def pace(self, controller: Controller) -> LoopThresholds:
        threshold = partial(self._cluster.settings(controller).threshold, RECONCILE_LOOP)
        slow_gap = MINUTE / threshold("slowPerMinute")
        per_minute = int(threshold("perMinute"))
        long_gap = max(2 * slow_gap, _keeps_pace_until(0, 2, per_minute))
        return LoopThresholds(per_minute, slow_gap, threshold("slowFor"), long_gap)

    def reconciled(
        self, state: KeyState, line: Line, now: float, pace: LoopThresholds, lines: int = 1
    ) -> bool:
        """Records a reconcile, or that many quick ones, and tells whether the key is looping."""
        reconciles, per_minute = state.reconciles, pace.per_minute
        # Most reconciles come long after the one before, and then nothing below applies.
        if not reconciles or (len(reconciles) == 1 and now - reconciles[0] > pace.long_gap):
            state.reconciles, state.slow_run, state.looping = [now], None, None
            return False
        if now < reconciles[-1] - MINUTE:
            reconciles.clear()  # The clock was set back, or two logs were pasted together.
        run = state.slow_run = _extended(state.slow_run, reconciles, now, pace.slow_gap)
        reconciles.append(now)
        most = per_minute if per_minute > 2 else 2
        kept = len(reconciles)
        while kept > most or (
            kept > 1 and now > _keeps_pace_until(reconciles[0], kept, per_minute)
        ):
            del reconciles[0]
            kept -= 1
        is_fast = kept >= _PENDING_FROM_RECONCILE or kept >= most
        if run and run.reconciles < _SLOW_PENDING_FROM_RECONCILE and not is_fast:
            run = None
        if not (is_fast or run):
            state.looping = None
            return False
        reconciler = state.key.reconciler
        if reconciler in _WOKEN_BY_PODS and not state.reconcile_id:
            return False

        begins = state.looping is None
        identity = state.looping = state.looping or Identity(
            RECONCILE_LOOP, line.source.controller, state.subject, reconciler
        )
        since, count, may_fire = reconciles[0], kept, is_fast
        if is_fast:
            since = state.fast.start if state.fast and now <= state.fast.end else since
            following = reconciles[1] if kept >= per_minute else reconciles[0]
            state.fast = Span(since, _keeps_pace_until(following, kept + 1, per_minute))
        silence = state.fast.end - now if state.fast else 0
        if run and run.reconciles >= _SLOW_PENDING_FROM_RECONCILE:
            silence = max(silence, 2 * pace.slow_gap)
            has_lasted = now - run.since >= pace.slow_for
            if has_lasted or not is_fast:
                since, count, may_fire = run.since, run.reconciles, has_lasted
        self._findings.observe(
            identity,
            line,
            partial(self._describe, line, state),
            Recurrence(1 if may_fire else inf, pending_from=1, gap=silence),
            since=since,
            count=count if begins else lines,
        )
        return True

    def _describe(self, line: Line, state: KeyState, finding: Finding) -> Description:
        assert finding.subject
        source, target = line.source, with_group(finding.subject, line)
        seconds, reconciler, now = lasted(finding), state.key.reconciler, finding.last_seen or 0
        per_minute = round((finding.count - 1) * MINUTE / max(seconds, 1))
        rate = (
            f"{about(per_minute)} times a minute"
            if seconds >= MINUTE
            else f"{finding.count:,} times in {format_duration(max(seconds, 1))}"
        )
        period = _period(state.slow_run, _JITTER)
        steady = _period(state.slow_run, _JITTER_WITHOUT_WRITES) is not None
        trigger = self._triggers.of_key(
            source.controller, finding.subject, per_minute, now, steady=steady
        )
        is_excused = self._is_excused(finding, trigger, now)
        return Description(
            f"{who(finding)} {tense(finding, 'reconciles', 'reconciled')} {named(finding.subject)} "
            f"{rate} without error"
            + (f", polling every {format_duration(round(period))}" if period else "")
            + (f"; {trigger.clause}" if trigger else ""),
            trigger.advice if trigger else _POLLING_ADVICE if period else _ADVICE,
            commands=kubectl_watch(target),
            brief=verb("is", "was", "looping"),
            details={
                "reconciler": named(reconciler),
                "perMinute": per_minute,
                "polling": bool(period),
                **({"trigger": trigger.details} if trigger else {}),
            },
            affected=pods_of(source),
            lists=(trigger.written,) if trigger else (),
            objects=(target,),
            reconcilers=(reconciler,),
            severity=Severity.INFO if period or is_excused else None,
        )

    def _is_excused(self, finding: Finding, trigger: Trigger | None, now: float) -> bool:
        """An excuse lasts a minute, so that neither a lull nor a restart of ctrlwatch alerts."""
        excused = self._excused.get(finding.id)
        was_excused = excused is None and finding.description.severity is Severity.INFO
        if was_excused or (trigger and trigger.benign):
            self._excused.put(finding.id, excused := now)
        return excused is not None and now - excused < MINUTE


def _extended(
    run: SlowRun | None, reconciles: list[float], now: float, gap: float
) -> SlowRun | None:
    """None if this reconcile came too late to continue a run, or to make one with the last."""
    if not reconciles:
        return None
    since_last = now - reconciles[-1]
    slack = (run.slack if run else 0) + gap - since_last
    if slack < -gap or since_last > 2 * gap:
        return None
    run = run or SlowRun(reconciles[-1])
    run.reconciles, run.slack = run.reconciles + 1, slack if slack < _SLOW_SLACK else _SLOW_SLACK
    run.gaps.append(since_last)
    if run.reconciles > _STEADY_GAPS + 1:
        del run.gaps[0]
    return run


def _period(run: SlowRun | None, jitter: float) -> float | None:
    """Seconds between its reconciles, if they come as steadily as from a timer."""
    if run is None or len(run.gaps) < _STEADY_GAPS:
        return None
    # In pairs, because a reconcile may log at its start and at its end.
    pairs = sorted(one + other for one, other in pairwise(run.gaps))
    period = pairs[len(pairs) // 2] / 2
    return (
        period
        if period >= _SHORTEST_PERIOD and pairs[-1] - pairs[0] <= jitter * 2 * period
        else None
    )


def _keeps_pace_until(first: float, reconciles: int, per_minute: int) -> float:
    """The latest time for the last of that many reconciles, if they keep a loop's pace."""
    return first + (MINUTE if reconciles >= per_minute else (reconciles - 1) * MINUTE / per_minute)
