"""The Prometheus metrics.

Series are built at each scrape from the state of that moment. So none outlives its finding or
registration, and a replica that steps down has nothing to clean up.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from importlib.metadata import version
from itertools import chain, islice, zip_longest
from typing import Any

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from ctrlwatch.detectors.helpers.phrases import named
from ctrlwatch.model.finding import Finding, State
from ctrlwatch.model.refs import Controller, ObjectRef
from ctrlwatch.model.report import Activity, Stats
from ctrlwatch.model.text import printable
from ctrlwatch.outputs.unread import Unread

MOST_FINDING_INFOS = 200
LONGEST_CAUSE = 200
PROFILE_WAIT_BUCKETS = (5, 15, 30, 60, 120, 300, 600, 1200, 1800, 3600)

_Series = Mapping[Any, float]
"""Values by their tuple of labels."""

_CONTROLLER = ("controller", "controller_namespace")
_FINDING = ("reason", "severity", *_CONTROLLER, "caused")
_SUBJECT = ("subject_kind", "subject_namespace", "subject_name")


class StreamState(StrEnum):
    CONNECTING = "connecting"
    CATCHING_UP = "catching_up"
    FOLLOWING = "following"
    WAITING = "waiting"
    """The container is not running, and all that it wrote has been read."""
    BLIND = "blind"


@dataclass(slots=True)
class LogStats:
    """`lines` and `bytes` only grow; the rest is as of now."""

    lines: int = 0
    bytes: int = 0
    lag: float = 0
    """Seconds by which the slowest stream is behind."""
    streams: Counter[StreamState] = field(default_factory=Counter)
    problem: str = ""
    """Why one of the blind streams is blind."""


@dataclass(frozen=True, slots=True)
class Snapshot:
    """The active replica's state."""

    findings: Sequence[Finding]
    stats: Stats
    logs: Mapping[Controller, LogStats]
    """Has an entry for every registration."""
    profile_waits: Histogram
    dropped: Mapping[str, int]
    kinds_visible: Mapping[str, bool]
    event_writes: Mapping[str, int]
    events_owed: int
    events_withheld: int
    unread: Unread


def profile_wait_histogram() -> Histogram:
    return Histogram(
        "ctrlwatch_tuned_profile_wait_seconds",
        "How long new Nodes waited for their tuned Profile to be applied.",
        buckets=PROFILE_WAIT_BUCKETS,
        registry=None,
    )


def registry(snapshot: Callable[[], Snapshot | None]) -> CollectorRegistry:
    """`snapshot` gives None on a replica that is not active."""
    metrics = CollectorRegistry()
    ProcessCollector(registry=metrics)
    metrics.register(_Exporter(snapshot))
    return metrics


class _Exporter(Collector):
    def __init__(self, snapshot: Callable[[], Snapshot | None]) -> None:
        self._snapshot = snapshot
        self._version = version("ctrlwatch")

    def collect(self) -> Iterator[Metric]:
        now = self._snapshot()
        yield _gauge("build_info", "The version.", ["version"], {(self._version,): 1})
        yield _gauge("active", "1 on the active replica, else 0.", [], {(): now is not None})
        if now:
            yield from _findings(now.findings)
            yield from _controllers(now)
            yield from _tuning(now)
            yield from _own_health(now)


def _findings(findings: Iterable[Finding]) -> Iterator[Metric]:
    groups: defaultdict[tuple[str, ...], list[Finding]] = defaultdict(list)
    for finding in findings:
        if finding.state is State.FIRING and not finding.muted_by:
            groups[_finding_labels(finding)].append(finding)
    counts = {labels: len(group) for labels, group in groups.items()}
    yield _gauge("findings", "Findings that are firing and not muted.", _FINDING, counts)

    # The groups take turns, so that each has an object for its alert to name.
    in_turns = filter(None, chain.from_iterable(zip_longest(*groups.values())))
    named = list(islice(in_turns, max(MOST_FINDING_INFOS, len(groups))))
    yield _gauge(
        "finding_info",
        "Names the subjects of a bounded number of those findings.",
        ["id", *_FINDING, *_SUBJECT],
        Counter((f.id, *_finding_labels(f), *_subject_labels(f.subject)) for f in named),
    )
    yield _gauge(
        "finding_cause_info",
        "Names one object of each of the same findings, and what is at fault.",
        ["id", *_FINDING, *_SUBJECT, "cause"],
        Counter(
            (f.id, *_finding_labels(f), *_subject_labels(_example(f)), _cause(f)) for f in named
        ),
    )


def _finding_labels(finding: Finding) -> tuple[str, ...]:
    controller = _controller_labels(finding.shown_controller or Controller(""))
    return (finding.reason, finding.severity, *controller, str(finding.caused).lower())


def _subject_labels(subject: ObjectRef | None) -> tuple[str, ...]:
    return tuple(named(part, 253) for part in subject or ObjectRef("", "", ""))


def _example(finding: Finding) -> ObjectRef | None:
    """Its subject or, for a finding that groups, the object that has been in it the longest."""
    description = finding.description
    keys = (key._replace(kind=key.kind.partition(".")[0]) for key in description.objects)
    return finding.subject or next(chain(keys, description.members), None)


def _cause(finding: Finding) -> str:
    return printable(finding.description.culprit, LONGEST_CAUSE)


def _controller_labels(controller: Controller) -> tuple[str, ...]:
    return controller.name, controller.namespace


def _controllers(now: Snapshot) -> Iterator[Metric]:
    logs = {_controller_labels(who): stats for who, stats in now.logs.items()}
    seen = {_controller_labels(who): now.stats.activity.get(who, Activity()) for who in now.logs}
    for name, meaning, values in (
        ("reconciles", "Reconciles seen.", {c: a.reconciles for c, a in seen.items()}),
        ("reconcile_errors", "Failed reconciles.", {c: a.errors for c, a in seen.items()}),
        ("lease_denials", "Refused lock calls.", {c: a.lease_denials for c, a in seen.items()}),
        ("log_lines", "Log lines read.", {c: log.lines for c, log in logs.items()}),
        ("log_bytes", "Log bytes read.", {c: log.bytes for c, log in logs.items()}),
    ):
        yield _counter(name, meaning, _CONTROLLER, values)
    lags = {c: log.lag for c, log in logs.items()}
    yield _gauge("log_lag_seconds", "How far behind the slowest log is.", _CONTROLLER, lags)
    streams = {(*c, state): log.streams[state] for c, log in logs.items() for state in StreamState}
    yield _gauge("log_streams", "Container logs, by state.", [*_CONTROLLER, "state"], streams)


def _tuning(now: Snapshot) -> Iterator[Metric]:
    yield from now.profile_waits.collect()
    waiting = {(): now.stats.nodes_waiting}
    yield _gauge("tuned_nodes_waiting", "Nodes now without an applied Profile.", [], waiting)


def _own_health(now: Snapshot) -> Iterator[Metric]:
    # A counter that appears with its first drop would hide that drop from rate().
    dropped = dict.fromkeys(("log_gap", "log_jump", "log_shed", "log_stream_limit"), 0)
    dropped |= {cause.lower().replace(" ", "_"): count for cause, count in now.dropped.items()}
    yield _counter("input_dropped", "Input dropped at a limit.", ["cause"], _keyed(dropped))
    yield _counter("event_writes", "Writes of Events.", ["result"], _keyed(now.event_writes))
    yield _gauge("events_owed", "Events waiting to be written.", [], {(): now.events_owed})
    withheld = {(): now.events_withheld}
    yield _gauge("events_withheld", "Firing findings past the bound on Events.", [], withheld)
    visible = _keyed(now.kinds_visible)
    yield _gauge("kind_visible", "1 while the kind is listed and watched.", ["kind"], visible)
    kinds = {} if now.unread.custom_kinds is None else {(): now.unread.custom_kinds}
    yield _gauge("custom_kinds_unread", "Custom kinds whose status may not be read.", [], kinds)
    warnings = {(): now.unread.warning_events}
    yield _gauge("warning_events_unread", "1 while Warning Events may not be read.", [], warnings)


def _keyed(values: Mapping[str, float]) -> _Series:
    return {(label,): value for label, value in values.items()}


def _gauge(name: str, meaning: str, labels: Sequence[str], series: _Series) -> Metric:
    return _filled(GaugeMetricFamily(f"ctrlwatch_{name}", meaning, labels=labels), series)


def _counter(name: str, meaning: str, labels: Sequence[str], series: _Series) -> Metric:
    return _filled(CounterMetricFamily(f"ctrlwatch_{name}", meaning, labels=labels), series)


def _filled(family: GaugeMetricFamily | CounterMetricFamily, series: _Series) -> Metric:
    for labels, value in series.items():
        family.add_metric(labels, float(value))
    return family
