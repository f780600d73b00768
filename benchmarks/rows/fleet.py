"""The operator over minutes: idle on a small cluster, and on a hub at full scale."""

import math
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

from benchmarks.figures import MB, Figure, expect
from benchmarks.inputs import hub
from benchmarks.inputs.controllers import PODS_EACH, Controllers
from benchmarks.inputs.custom_resources import GROUPS, KINDS, install_kinds
from benchmarks.inputs.fleet import Fleet
from benchmarks.observers import EventArrivals, ServerLoad, Steady, dropped, lines_read, server_load
from benchmarks.options import Options
from benchmarks.usage import cpu_so_far, peak_bytes_so_far
from tests.harness.control_plane import ControlPlane
from tests.harness.kubelet import Kubelet
from tests.harness.operators import Operator
from tests.harness.waiting import wait_for

_NAMESPACE = "ctrlwatch"
_SETTLING_SECONDS = 20
_HOT_OBJECTS = 20
# More findings of one reason than 25 at once get no Event, by design.
_CLUSTERS_CUT_OFF = 20

Fault = Callable[[], tuple[str, str]]
"""Causes a finding. Returns its reason, and the name of the object that is owed the Event."""


def idle(options: Options) -> Iterator[Figure]:
    """the operator with 200 CRDs, 6 Nodes, 3 clusters and 3 quiet controllers"""
    with ControlPlane(options.folder) as cluster, Kubelet(cluster) as kubelet:
        cluster.install_crds()
        install_kinds(cluster)
        fleet = Fleet(cluster, nodes=6, clusters=3)
        fleet.create()
        controllers = Controllers(cluster, kubelet, _NAMESPACE, 3)
        values = {"rbac": {"extraGroups": GROUPS}}
        operator = Operator(cluster, _NAMESPACE, values=values, discovery=True)
        with fleet.alive():
            before = _time_the_server_alone(cluster)
            alone = server_load(cluster)
            with operator:
                _settle(operator, controllers)
                steady = Steady(cluster, operator)
                steady.run_until(options.seconds)
                yield Figure("CPU", 100 * steady.cores(), "% core", most=2)
                peak = peak_bytes_so_far(operator.process.pid)
                yield Figure("peak memory", peak / MB, "MB", most=120)
                yield from steady.server_figures(alone)
                yield Figure("API server: CPU without the operator", 100 * before, "% core")
                expect("findings", operator.firing(), set())
                expect(
                    "every CRD watched",
                    server_load(cluster).watches - alone.watches > len(KINDS),
                    True,
                )


def _time_the_server_alone(cluster: ControlPlane) -> float:
    """Its share of a core, once it has settled."""
    time.sleep(_SETTLING_SECONDS)
    cpu, started = server_load(cluster).cpu, time.monotonic()
    time.sleep(2 * _SETTLING_SECONDS)
    return (server_load(cluster).cpu - cpu) / (time.monotonic() - started)


def under_load(options: Options) -> Iterator[Figure]:
    """the operator with thousands of Nodes and clusters, and hundreds of pods and findings"""
    nodes, clusters, untuned, registered, pods = (
        round(n * options.scale) for n in (5000, 3500, 200, 100, 2000)
    )
    with ControlPlane(options.folder) as cluster, Kubelet(cluster) as kubelet:
        cluster.install_crds()
        fleet = Fleet(cluster, nodes, clusters, untuned, pods, _HOT_OBJECTS)
        fleet.create()
        controllers = Controllers(cluster, kubelet, _NAMESPACE, registered)
        yield Figure("Nodes with a Profile", nodes)
        yield Figure("ManagedClusters", clusters)
        yield Figure("followed pods", len(controllers.pods))
        operator = Operator(
            cluster,
            _NAMESPACE,
            thresholds=["TunedProfileLate.for=1s", "ReconcileLoop.for=30s"],
            discovery=True,
        )
        alone = server_load(cluster)
        with fleet.alive():
            try:
                with controllers.logging():
                    yield from _start(operator, controllers)
                    yield from _run_with_faults(
                        cluster, operator, fleet, controllers, options, alone
                    )
                yield from _check_counts(operator, controllers, untuned)
            finally:
                operator.kill()


def _start(operator: Operator, controllers: Controllers) -> Iterator[Figure]:
    started = time.monotonic()
    operator.start()
    yield Figure("ready after", time.monotonic() - started, "s", most=60)
    yield Figure("CPU until ready", cpu_so_far(operator.process.pid), "s")
    _settle(operator, controllers)


def _settle(operator: Operator, controllers: Controllers) -> None:
    wait_for(lambda: all(pod.streams for pod in controllers.pods), "every log to be followed")
    wait_for(lambda: "kinds for loops" in operator.log(), "the cluster-wide watches")
    time.sleep(_SETTLING_SECONDS)


def _run_with_faults(
    cluster: ControlPlane,
    operator: Operator,
    fleet: Fleet,
    controllers: Controllers,
    options: Options,
    alone: ServerLoad,
) -> Iterator[Figure]:
    faults: list[Fault] = [
        *(partial(_crash, pod) for pod in controllers.pods[::PODS_EACH]),
        *(partial(_cut_off, cluster, name) for name in fleet.clusters[:_CLUSTERS_CUT_OFF]),
    ]
    arrivals = EventArrivals(cluster)
    writes_before, lines_before = Counter(fleet.writes), controllers.lines
    steady = Steady(cluster, operator)
    caused = {}
    for number, fault in enumerate(faults, 1):
        now = time.monotonic()
        caused[fault()] = now
        # Not a whole number of the operator's ticks, so that faults meet every phase of one.
        steady.run_until(options.seconds * number / (len(faults) - 1.7))

    for what, count in (fleet.writes - writes_before).items():
        yield Figure(f"load: {what}", count / steady.seconds(), "/s")
    yield Figure("load: log lines", (controllers.lines - lines_before) / steady.seconds(), "/s")
    yield Figure("CPU", steady.cores(), "core", most=0.35)
    yield Figure("peak memory", peak_bytes_so_far(operator.process.pid) / MB, "MB", most=300)
    yield from steady.server_figures(alone)
    yield Figure("series in /metrics", len(operator.metrics().samples), most=3000)

    with suppress(AssertionError):
        wait_for(lambda: caused.keys() <= arrivals.times.keys())
    expect("faults without an Event", caused.keys() - arrivals.times.keys(), set())
    delays = sorted(arrivals.times[key] - moment for key, moment in caused.items())
    yield Figure("faults caused", len(delays))
    yield Figure("from fault to Event, median", delays[len(delays) // 2], "s")
    slowest_of_99 = delays[math.ceil(0.99 * len(delays)) - 1]
    yield Figure("from fault to Event, 99th percentile", slowest_of_99, "s", most=2)


def _crash(pod) -> tuple[str, str]:
    pod.write(hub.CRASH)
    return "ControllerCrashed", pod.name


def _cut_off(cluster: ControlPlane, name: str) -> tuple[str, str]:
    cluster.api.patch("ManagedCluster", name, spec={"hubAcceptsClient": False})
    return "ManagedClusterLeaseDenied", name


def _check_counts(operator: Operator, controllers: Controllers, untuned: int) -> Iterator[Figure]:
    crashes = len(controllers.pods) // PODS_EACH
    lines = controllers.lines + crashes * len(hub.CRASH.split("\n"))
    expect("lines", lines_read(operator, lines), lines)
    metrics = operator.metrics()
    expect("reconciles", metrics.value("ctrlwatch_reconciles_total"), controllers.reconciles)
    skipped = dropped(operator)
    # Every pod visits a new key each second, which passes the stated limit within minutes.
    yield Figure("idle keys forgotten at the limit", skipped.pop("tracked_keys", 0))
    expect("dropped input", skipped, {})
    firing = {name: metrics.value("ctrlwatch_findings", reason=name) for name in metrics.firing()}
    caused = {
        "TunedProfileLate": untuned,
        "ControllerCrashed": crashes,
        "ManagedClusterLeaseDenied": _CLUSTERS_CUT_OFF,
        "ReconcileLoop": _HOT_OBJECTS,
    }
    expect("findings", firing, caused)
