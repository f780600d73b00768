"""Looks at a running operator from outside."""

import json
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import requests

from benchmarks.figures import Figure
from benchmarks.usage import cpu_so_far
from tests.harness.cluster import Cluster
from tests.harness.metrics import Metrics
from tests.harness.operators import Operator
from tests.harness.waiting import wait_for

_WATCHED = {
    *("nodes", "leases", "profiles", "tuneds", "managedclusters", "clusterversions"),
    *("pods", "events", "watchedcontrollers"),
}
_DISPATCHED = "apiserver_flowcontrol_dispatched_requests_total"
_SERVER_FAMILIES = (
    *("apiserver_request_total", "apiserver_longrunning_requests", _DISPATCHED),
    *("apiserver_watch_events_sizes_sum", "process_cpu"),
)
_SCRAPE_EVERY = 30
# The operator reads one Lease 12 times a minute. Polling each of the 100 registrations or of the
# 8,500 objects even once a minute would pass this.
_MOST_READS_PER_MINUTE = 60


def lines_read(operator: Operator, written: int) -> float:
    """The operator's count of lines, once it has reached `written` or has had time to."""
    with suppress(AssertionError):
        wait_for(lambda: operator.metric("ctrlwatch_log_lines_total") >= written, interval=1)
    return operator.metric("ctrlwatch_log_lines_total")


def dropped(operator: Operator) -> dict[str, float]:
    samples = operator.metrics().series("ctrlwatch_input_dropped_total")
    return {sample.labels["cause"]: sample.value for sample in samples if sample.value}


class ServerLoad(NamedTuple):
    """The API server's own totals. Only the operator uses a ServiceAccount."""

    reads: float
    """Gets and lists of the kinds that grow with the fleet."""
    operator_requests: float
    watches: float
    watch_bytes: float
    cpu: float


def server_load(cluster: Cluster) -> ServerLoad:
    lines = cluster.api.request("GET", "/metrics").text.splitlines(keepends=True)
    metrics = Metrics("".join(line for line in lines if line.startswith(_SERVER_FAMILIES)))
    return ServerLoad(
        sum(
            sample.value
            for sample in metrics.series("apiserver_request_total")
            if sample.labels["verb"] in ("GET", "LIST") and sample.labels["resource"] in _WATCHED
        ),
        metrics.value(_DISPATCHED, flow_schema="service-accounts"),
        metrics.value("apiserver_longrunning_requests", verb="WATCH"),
        metrics.value("apiserver_watch_events_sizes_sum"),
        metrics.value("process_cpu_seconds_total"),
    )


class EventArrivals:
    """When a watcher first saw an Event, by its reason and its object's name."""

    def __init__(self, cluster: Cluster) -> None:
        self.times: dict[tuple[str, str], float] = {}
        watch = cluster.api.request("GET", "/api/v1/events?watch=true", stream=True)
        threading.Thread(target=self._note, args=(watch,), daemon=True).start()

    def _note(self, watch: requests.Response) -> None:
        with suppress(requests.RequestException):  # It ends with the API server.
            for line in watch.iter_lines(chunk_size=None):
                event = json.loads(line)["object"]
                key = (event["reason"], event["involvedObject"]["name"])
                self.times.setdefault(key, time.monotonic())


class Steady:
    """Measures from its creation on, and scrapes the operator as Prometheus would."""

    def __init__(self, cluster: Cluster, operator: Operator) -> None:
        self._cluster, self._operator = cluster, operator
        self._server = server_load(cluster)
        self._cpu = cpu_so_far(operator.process.pid)
        self._started = time.monotonic()
        self._scrapes = 0

    def run_until(self, seconds: float) -> None:
        while (left := seconds - self.seconds()) > 0:
            if self.seconds() >= self._scrapes * _SCRAPE_EVERY:
                self._scrapes += 1
                self._operator.probe("/metrics")
            else:
                time.sleep(min(left, 1))

    def seconds(self) -> float:
        return time.monotonic() - self._started

    def cores(self) -> float:
        return (cpu_so_far(self._operator.process.pid) - self._cpu) / self.seconds()

    def server_figures(self, alone: ServerLoad) -> Iterator[Figure]:
        """`alone` is from before the operator started."""
        load, seconds = server_load(self._cluster), self.seconds()
        rate = ServerLoad(*((b - a) / seconds for a, b in zip(self._server, load, strict=True)))
        yield Figure("API reads", 60 * rate.reads, "/min", most=_MOST_READS_PER_MINUTE)
        yield Figure("API server: all the operator's requests", 60 * rate.operator_requests, "/min")
        yield Figure("API server: the operator's watches", load.watches - alone.watches)
        yield Figure("API server: sent to all watches", rate.watch_bytes / 1000, "kB/s")
        yield Figure("API server: CPU", 100 * rate.cpu, "% core")
