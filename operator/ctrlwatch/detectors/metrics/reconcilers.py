"""Judges each reconciler by how its counters moved between two scrapes of one pod."""

from functools import partial
from math import inf

from msgspec import Struct
from msgspec.structs import replace

from ctrlwatch.detectors.base import Context, Detector, Handlers
from ctrlwatch.detectors.metrics import descriptions
from ctrlwatch.detectors.metrics.backlog import Backlogs, Queue
from ctrlwatch.detectors.metrics.floods import Flood, Floods
from ctrlwatch.detectors.metrics.intervals import Interval
from ctrlwatch.detectors.metrics.last_lines import LastLines, OpenReconcile
from ctrlwatch.detectors.pods.panics import PANIC_RECOVERED
from ctrlwatch.detectors.reconciles.failures import RECONCILE_FAILING
from ctrlwatch.detectors.reconciles.slow import RECONCILE_SLOW
from ctrlwatch.model.activity_signals import MetricsScraped
from ctrlwatch.model.finding import Identity
from ctrlwatch.model.log_signals import ReconcileFailed, ReconcileStep
from ctrlwatch.model.object_signals import ObjectGone, Unregistered
from ctrlwatch.model.recurrence import Pace, Recurrence
from ctrlwatch.model.refs import Controller, ObjectRef, Source

_FAILING_SHARE = 0.9
# Counters show that no success came between failures, so any pace will do.
_FAILURES = Recurrence("failures", pace=Pace.GROWING, quiet=90)
# Go works the start out from the boot time, which wavers.
_START_JITTER = 2
_GAUGE_JITTER = 1


class _Reconciler(Struct):
    queue: Queue
    flood: Flood | None = None
    succeeded: float = 0
    """When it last had successes to speak of, which end a run of failures."""
    slow_reconciles: int = 0
    held: list[OpenReconcile] = []
    """What its slowest worker may be holding."""


class _Process(Struct):
    sample: MetricsScraped
    at_work_since: float
    reconcilers: dict[str, _Reconciler] = {}


class Reconcilers(Detector):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._floods, self._backlogs = Floods(context), Backlogs(context)
        self._processes: dict[Source, _Process] = {}
        self._last_lines: dict[tuple[Controller, ObjectRef | None], LastLines] = {}
        """Only for the pods that are scraped."""

    def handlers(self) -> Handlers:
        return {
            **dict.fromkeys((ReconcileStep, ReconcileFailed) if self.live else (), self._logged),
            MetricsScraped: self._sampled,
            ObjectGone: self._gone,
            Unregistered: self._unregistered,
        }

    def _sampled(self, sample: MetricsScraped) -> None:
        source, now = sample.source, sample.time
        process = self._processes.get(source)
        if process is None:
            self._processes[source] = _Process(sample, sample.process_started or -inf)
            self._last_lines[source.controller, source.pod] = LastLines()
            if not self.live:
                self._judge_saved_page(sample)
            return
        earlier, process.sample = process.sample, sample
        if sample.standby or _is_idle(earlier) or _restarted(earlier, sample):
            process = self._processes[source] = _Process(sample, now)
        if sample.standby or now <= earlier.time or _restarted(earlier, sample):
            return
        self.stats.activity[source.controller].scraped_reconcilers = tuple(sample.reconcilers)
        known, process.reconcilers = process.reconcilers, {}
        writes = None if sample.writes is None else sample.writes - (earlier.writes or 0)
        for name, totals in sample.reconcilers.items():
            state = process.reconcilers[name] = known.get(name) or _Reconciler(Queue(earlier.time))
            before = earlier.reconcilers.get(name, totals)
            interval = Interval(source, name, earlier.time, now, before, totals, writes)
            state.flood = self._floods.judge(state.flood, interval, process.at_work_since)
            self._backlogs.judge(state.queue, interval)
            self._judge_errors(state, interval)
            self._judge_worker(state, interval)
            self._judge_panics(interval)

    def _judge_saved_page(self, sample: MetricsScraped) -> None:
        """One scrape shows no rate, but it does show how long a worker has held its key."""
        for name, totals in sample.reconcilers.items():
            before = replace(totals, longest_running=0)
            interval = Interval(sample.source, name, sample.time, sample.time, before, totals, None)
            self._judge_worker(_Reconciler(Queue(sample.time)), interval)

    def _logged(self, signal: ReconcileStep | ReconcileFailed) -> None:
        source = signal.line.source
        if lines := self._last_lines.get((source.controller, source.pod)):
            lines.note(signal)

    def _judge_errors(self, state: _Reconciler, interval: Interval) -> None:
        if interval.errors < _FAILING_SHARE * (interval.errors + interval.successes):
            state.succeeded = interval.end
        elif interval.errors:
            self.findings.observe(
                interval.identity(RECONCILE_FAILING),
                interval.line(),
                partial(descriptions.failing, interval.source, interval.panics > 0),
                _FAILURES,
                of=(interval.source, interval.reconciler, state.succeeded),
                count=interval.errors,
            )

    def _judge_worker(self, state: _Reconciler, interval: Interval) -> None:
        identity, source = interval.identity(RECONCILE_SLOW), interval.source
        before, seconds = interval.before.longest_running, interval.after.longest_running
        slow_after = self._threshold(identity, "duration")
        since = interval.end - min(seconds, interval.end)
        is_same_reconcile = abs(seconds - before - (interval.end - interval.start)) <= _GAUGE_JITTER
        # Looked up at first sight, because a busy log soon pushes the line out.
        if seconds <= _GAUGE_JITTER:
            state.held = []
        elif not (is_same_reconcile and state.held):
            known = self._processes[source].sample.reconcilers
            lines = self._last_lines[source.controller, source.pod]
            state.held = lines.begun_at(since, interval.reconciler, known)
        # The gauge of a queue that was shut down stands still.
        if seconds >= slow_after and seconds != before:
            is_new = not (slow_after <= before < seconds and state.slow_reconciles)
            describer = partial(descriptions.stuck, source, seconds, state.held)
            self.findings.observe(
                identity, interval.line(), describer, since=since, count=int(is_new)
            )
            state.slow_reconciles += is_new
        # If slow reconciles recur, a worker's return is no recovery.
        elif before >= slow_after > seconds and state.slow_reconciles == 1:
            self.findings.end(identity, interval.end, unless_within=2 * slow_after)

    def _judge_panics(self, interval: Interval) -> None:
        if interval.panics:
            identity = interval.identity(PANIC_RECOVERED)
            describer = partial(descriptions.panicked, interval.source)
            self.findings.observe(identity, interval.line(), describer, count=interval.panics)

    def _threshold(self, identity: Identity, name: str) -> float:
        return self.cluster.threshold(identity.reason, name, identity.controller)

    def _gone(self, signal: ObjectGone) -> None:
        if signal.controller:
            gone = (signal.controller, signal.ref)
            self._last_lines.pop(gone, None)
            self._processes = {
                s: each for s, each in self._processes.items() if (s.controller, s.pod) != gone
            }

    def _unregistered(self, signal: Unregistered) -> None:
        self._last_lines = {
            pod: lines for pod, lines in self._last_lines.items() if pod[0] != signal.controller
        }
        self._processes = {
            s: each for s, each in self._processes.items() if s.controller != signal.controller
        }


def _is_idle(sample: MetricsScraped) -> bool:
    """Not every standby says that it is one."""
    work = (m.successes or m.errors or m.longest_running for m in sample.reconcilers.values())
    return sample.standby or not any(work)


def _restarted(earlier: MetricsScraped, later: MetricsScraped) -> bool:
    if abs((later.process_started or 0) - (earlier.process_started or 0)) > _START_JITTER:
        return True
    pairs = ((earlier.reconcilers.get(name, now), now) for name, now in later.reconcilers.items())
    return any(
        b.successes < a.successes or b.errors < a.errors or b.panics < a.panics for a, b in pairs
    )
