"""The operator on a cluster with many custom resources, whose statuses it reads."""

import time
from collections.abc import Iterator

from benchmarks.figures import MB, Figure, expect
from benchmarks.inputs import custom_resources
from benchmarks.inputs.controllers import Controllers
from benchmarks.inputs.custom_resources import GROUPS, KINDS
from benchmarks.observers import Steady, dropped, server_load
from benchmarks.options import Options
from benchmarks.usage import cpu_so_far, peak_bytes_so_far
from ctrlwatch.outputs.journal import stored
from tests.harness.control_plane import ControlPlane
from tests.harness.kubelet import Kubelet
from tests.harness.operators import Operator
from tests.harness.waiting import wait_for

_NAMESPACE = "ctrlwatch"
_REASON = "ObjectNotReady"
_OF_EACH_KIND = 100
_QUIET_SECONDS = 10


def few_failing(options: Options) -> Iterator[Figure]:
    """the operator with 20,000 custom resources of 200 kinds, of which 200 fail"""
    return _measure(options, 0.01)


def many_failing(options: Options) -> Iterator[Figure]:
    """the same, but 5,000 fail"""
    return _measure(options, 0.25)


def _measure(options: Options, failing_share: float) -> Iterator[Figure]:
    each = round(_OF_EACH_KIND * options.scale)
    failing = max(1, round(each * failing_share))
    with ControlPlane(options.folder) as cluster, Kubelet(cluster) as kubelet:
        cluster.install_crds()
        size = custom_resources.store(cluster, each, failing)
        custom_resources.install_kinds(cluster)
        Controllers(cluster, kubelet, _NAMESPACE, 3)
        yield Figure("custom resources", each * len(KINDS))
        yield Figure("their mean size", size / 1000, "kB")
        values = {"rbac": {"extraGroups": GROUPS}}
        operator = Operator(cluster, _NAMESPACE, values=values, discovery=True)
        alone, started = server_load(cluster), time.monotonic()
        with operator:
            # A kind's finding fires only once its list has been read.
            wait_for(lambda: _findings(operator) == len(KINDS), timeout=300, interval=1)
            yield Figure("all read after", time.monotonic() - started, "s", most=60)
            yield Figure("CPU until then", cpu_so_far(operator.process.pid), "s")
            _await_rest(cluster, operator)
            yield Figure("at rest after", time.monotonic() - started, "s")
            steady = Steady(cluster, operator)
            steady.run_until(options.seconds)
            yield Figure("CPU at rest", steady.cores(), "core", most=0.15)
            peak = peak_bytes_so_far(operator.process.pid)
            yield Figure("peak memory", peak / MB, "MB", most=250)
            yield from steady.server_figures(alone)
            expect("reasons", operator.firing(), {_REASON})
            expect("findings", _findings(operator), len(KINDS))
            expect("failing objects", _objects_in_findings(cluster), failing * len(KINDS))
            expect("dropped input", dropped(operator), {})


def _await_rest(cluster: ControlPlane, operator: Operator) -> None:
    """New findings bring Events, which are paced."""
    counts = [-1]

    def has_stopped() -> bool:
        writes = cluster.writes(operator.user)
        counts.append(sum((each.verb, each.resource) == ("create", "events") for each in writes))
        return counts[-1] == counts[-2]

    wait_for(has_stopped, "the first Events to be written", timeout=600, interval=_QUIET_SECONDS)


def _findings(operator: Operator) -> float:
    return operator.metric("ctrlwatch_findings", reason=_REASON)


def _objects_in_findings(cluster: ControlPlane) -> int:
    listing = stored.read_listing(cluster.api.get("ConfigMap", "ctrlwatch-findings", _NAMESPACE))
    return sum(len(each.subjects) + each.subjects_left_out for each in listing.findings)
