"""Reads what a controller's metrics page says of its reconcilers."""

from collections import defaultdict

from prometheus_client.samples import Sample

from ctrlwatch.model.activity_signals import MetricsScraped, ReconcilerMetrics
from ctrlwatch.model.refs import Source
from ctrlwatch.objects.series import PageError, PickedSeries

MAX_BYTES = 32 << 20
# Parsing takes up to a second for each MiB. One reconciler's series come to about 1 KiB.
MAX_PARSED_BYTES = 2 << 20
MAX_TENANT_PARSED_BYTES = 128 << 10
_MAX_NAME = 100

_RECONCILES = "controller_runtime_reconcile_total"
_POLL = "requeue_after"
_PANICS = "controller_runtime_reconcile_panics_total"
_WORK_DONE = "workqueue_work_duration_seconds_count"
# This is no measure of errors: it also counts every key that is put off on purpose.
_PUT_OFF = "workqueue_retries_total"
_DEPTH = "workqueue_depth"
_TAKEN = "workqueue_queue_duration_seconds_count"
_WAITED = "workqueue_queue_duration_seconds_sum"
_LONGEST_RUNNING = "workqueue_longest_running_processor_seconds"
_LEADS = "leader_election_master_status"
_STARTED = "process_start_time_seconds"
_REQUESTS = "rest_client_requests_total"
_QUEUE_FAMILIES = (_WORK_DONE, _PUT_OFF, _LONGEST_RUNNING, _DEPTH, _TAKEN, _WAITED)
_FAMILIES = (_RECONCILES, _PANICS, *_QUEUE_FAMILIES, _LEADS, _STARTED, _REQUESTS)


class NoControllerError(PageError):
    """The page is well-formed, but not a controller's."""


class MetricsPage:
    def __init__(self, trusted: bool = True) -> None:
        self._max_parsed = MAX_PARSED_BYTES if trusted else MAX_TENANT_PARSED_BYTES
        self._series = PickedSeries(_FAMILIES)
        self._size = 0

    def add(self, chunk: bytes) -> None:
        self._size += len(chunk)
        if self._size > MAX_BYTES:
            raise PageError(f"the page is larger than {MAX_BYTES >> 20} MiB")
        self._series.add(chunk)
        if self._series.size > self._max_parsed:
            limit = f"{self._max_parsed >> 10:,} KiB"
            raise PageError(f"the page has more than {limit} of series about reconcilers")

    def signal(self, source: Source, now: float) -> MetricsScraped:
        """Call once the whole page has been added."""
        families = self._series.parse()
        leads = [sample.value for sample in families[_LEADS]]
        reconcilers = _reconcilers(families)
        if not (reconcilers or leads):
            raise NoControllerError("the page has no controller-runtime or work-queue metrics")
        started = next((sample.value for sample in families[_STARTED]), None)
        standby = bool(leads) and not any(leads)
        requests = _totals(families[_REQUESTS], "method")
        writes = sum(requests.values()) - requests["GET"] if requests else None
        return MetricsScraped(now, source, reconcilers, started, standby, writes)


def _reconcilers(families: defaultdict[str, list[Sample]]) -> dict[str, ReconcilerMetrics]:
    counted = families[_RECONCILES]
    errors = _totals([s for s in counted if s.labels.get("result") == "error"], "controller")
    reconciles = _totals([s for s in counted if s.labels.get("result") != "error"], "controller")
    panics = _totals(families[_PANICS], "controller")
    polls = _totals([s for s in counted if s.labels.get("result") == _POLL], "controller")
    work_done, put_off, running, depth, taken, waited = (
        _totals(families[family], "name") for family in _QUEUE_FAMILIES
    )
    # Prefer controller-runtime's counter: the queue's does not tell errors from successes.
    for name in work_done.keys() - {*reconciles, *errors}:
        reconciles[name], polls[name] = work_done[name], put_off[name]
    return {
        name: ReconcilerMetrics(
            reconciles[name],
            errors[name],
            panics[name],
            running[name],
            polls[name],
            depth.get(name),
            taken[name],
            waited[name],
        )
        for name in sorted({*reconciles, *errors, *panics, *running})
    }


def _totals(samples: list[Sample], label: str) -> defaultdict[str, float]:
    totals: defaultdict[str, float] = defaultdict(float)
    for sample in samples:
        totals[sample.labels.get(label, "")[:_MAX_NAME]] += sample.value
    return totals
