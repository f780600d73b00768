"""ReconcileLoop: a Helm release is upgraded over and over."""

from collections import deque
from functools import partial
from itertools import pairwise

from msgspec import Struct

from ctrlwatch.detectors.base import Clock, Context, Detector, Handlers
from ctrlwatch.detectors.helpers.commands import kubectl_watch, with_group
from ctrlwatch.detectors.helpers.phrases import named, pods_of, tense, verb, who
from ctrlwatch.detectors.reconciles.cycles import Cycle
from ctrlwatch.detectors.reconciles.loops import RECONCILE_LOOP
from ctrlwatch.model.bounded_table import BoundedTable
from ctrlwatch.model.finding import Description, Finding
from ctrlwatch.model.log_signals import ReconcileFailed, ReleaseUpgraded
from ctrlwatch.model.reasons import MINUTE
from ctrlwatch.model.refs import ObjectRef, Source
from ctrlwatch.model.times import format_duration

_KEY = "upgrades"
_TRACKED, _MOST_CYCLES = 10_000, 1000
# One upgrade may be logged at its start and at its end.
_SAME_UPGRADE = 5
# People and pipelines upgrade a release too, but neither as steadily as a timer nor this often.
_STEADY_UPGRADES, _JITTER, _LONGEST_PERIOD = 6, 0.25, 35 * MINUTE
_MANY_UPGRADES, _MANY_WITHIN = 12, 20 * MINUTE


class _Release(Struct):
    times: deque[float]
    cycle: Cycle | None = None


class Upgrades(Detector):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._releases: BoundedTable[tuple[Source, str, str], _Release] = BoundedTable(_TRACKED)
        self._cycles: dict[Cycle, None] = {}

    def handlers(self) -> Handlers:
        return {ReleaseUpgraded: self._upgraded, ReconcileFailed: self._failed}

    def tick(self, now: float, clock: Clock) -> None:
        for cycle in list(self._cycles):
            source = cycle.lines[-1].source
            read_to = max(clock(source), cycle.last)
            if is_over := read_to > cycle.due:
                del self._cycles[cycle]
            slow_for = self.cluster.threshold(RECONCILE_LOOP, "slowFor", source.controller)
            if cycle.last - cycle.since >= slow_for and not (is_over and self.live):
                at = cycle.last if is_over else read_to
                cycle.report(self.findings, _KEY, partial(_describe, cycle), at)

    def _upgraded(self, signal: ReleaseUpgraded) -> None:
        line, now, (_, namespace, name) = signal.line, signal.line.time, signal.key
        if now is None:
            return
        release = self._releases.get((line.source, namespace, name))
        if release is None or now < release.times[-1]:
            release = _Release(deque([now], _MANY_UPGRADES), self._resumed(signal, now))
            self._releases.put((line.source, namespace, name), release)
        if now - release.times[-1] < _SAME_UPGRADE:
            return
        release.times.append(now)
        if release.cycle and now <= release.cycle.due:
            release.cycle.extend(line, now)
        elif (times := _in_a_cycle(list(release.times))) and len(self._cycles) < _MOST_CYCLES:
            subject, gap = ObjectRef(signal.kind, namespace, name), max(_gaps(times))
            release.cycle = Cycle(subject, times[0], now, [line], len(times), longest_gap=gap)
            self._cycles[release.cycle] = None

    def _resumed(self, signal: ReleaseUpgraded, now: float) -> Cycle | None:
        """The cycle of an adopted finding, which must not end for want of a history."""
        subject = ObjectRef(signal.kind, *signal.key[1:])
        for finding in self.findings.open(RECONCILE_LOOP, signal.line.source.controller):
            since, times = finding.first_seen, finding.count
            if (finding.subject, finding.identity.key) == (subject, _KEY) and since and times > 1:
                gap = (now - since) / (times - 1)
                cycle = Cycle(subject, since, now, [signal.line], times, times, gap)
                self._cycles[cycle] = None
                return cycle
        return None

    def _failed(self, signal: ReconcileFailed) -> None:
        """An upgrade that fails is tried again, which is ReconcileFailing."""
        key = signal.line.source, *signal.key[1:]
        if release := self._releases.get(key):
            self._releases.discard(key)
            if release.cycle:
                self._cycles.pop(release.cycle, None)


def _gaps(times: list[float]) -> list[float]:
    return [later - earlier for earlier, later in pairwise(times)]


def _in_a_cycle(times: list[float]) -> list[float]:
    """The latest of them, if they are many or steady."""
    if len(times) == _MANY_UPGRADES and times[-1] - times[0] <= _MANY_WITHIN:
        return times
    latest = times[-_STEADY_UPGRADES:]
    gaps = _gaps(latest)
    is_steady = max(gaps) <= min((1 + _JITTER) * min(gaps), _LONGEST_PERIOD)
    return latest if len(latest) == _STEADY_UPGRADES and is_steady else []


def _describe(cycle: Cycle, finding: Finding) -> Description:
    line = cycle.lines[-1]
    target = with_group(cycle.subject, line)
    period = (cycle.last - cycle.since) / (cycle.times - 1)
    rounded = round(period / MINUTE) * MINUTE if period >= 0.9 * MINUTE else round(period)
    return Description(
        f"{who(finding)} {tense(finding, 'upgrades', 'upgraded')} the Helm release of "
        f"{named(cycle.subject)} about every {format_duration(rounded)}",
        "Compare two revisions with `helm get manifest --revision`. Usually the chart renders a "
        "random value, a certificate or a time anew at each reconcile: set it in the values.",
        commands=kubectl_watch(target),
        brief=verb("keeps", "kept", "upgrading a Helm release"),
        details={"upgrades": cycle.times, "periodSeconds": round(period)},
        affected=pods_of(line.source),
        objects=(target,),
    )
