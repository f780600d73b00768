"""The source of objects, its inspections and its clocks, on fake time."""

import asyncio

import pytest

from ctrlwatch.kube.resources import PODS
from ctrlwatch.model.refs import ObjectRef
from ctrlwatch.model.write_signals import ObjectChanged, ObjectWritten
from ctrlwatch.watches.clock import WatchClock
from ctrlwatch.watches.inspections import VERSIONS_PER_SECOND, ObjectInspection
from ctrlwatch.watches.kinds import Rules, ServedKind
from ctrlwatch.watches.object_watch import ObjectWatch
from tests.harness.objects import rule
from tests.unit.kube.fake_api import now
from tests.unit.kube.fake_source import Cluster

STUCK, BLIND = "DeletionStuck", "WatchBlind"


def changes(signals):
    return [(each.ref.name, each.change) for each in signals if isinstance(each, ObjectChanged)]


def hold(api, name):
    api.storage.put(name)
    api.storage.objects[name]["metadata"]["deletionTimestamp"] = "1969-12-31T00:00:00Z"


def test_a_gap_holds_the_clock_for_as_long_again():
    clock = WatchClock(0)
    readings = [clock.read(time, not 100 < time < 160) for time in range(300)]
    assert (readings[100], readings[219], readings[220]) == (100, 100, 220)


@pytest.mark.looptime
async def test_a_list_reports_what_is_being_deleted_and_what_went_unseen(api, link, signals):
    api.storage.put("alive")
    for name in ("held", "released"):
        hold(api, name)
    watch = ObjectWatch(link, PODS, lambda: None)
    await asyncio.sleep(1)
    await watch.relist()
    del api.storage.objects["released"]
    await watch.relist()
    watch.close()
    assert changes(signals) == [
        *(("held", "LISTED"), ("released", "LISTED")),
        *(("held", "LISTED"), ("released", "DELETED")),
    ]


@pytest.mark.looptime
async def test_a_malformed_object_does_not_end_the_watch(api, link, signals):
    ObjectWatch(link, PODS, lambda: None)
    await asyncio.sleep(1)
    api.storage.history.append(("MODIFIED", {"metadata": {}}))
    await asyncio.sleep(5)
    api.storage.put("sound")
    await asyncio.sleep(1)
    assert changes(signals) == [("sound", "MODIFIED")]


@pytest.mark.looptime
async def test_a_refused_kind_is_seldom_asked_for(api, link):
    api.faults["*"] = 403
    ObjectWatch(link, PODS, lambda: None)
    await asyncio.sleep(3600)
    assert len(api.calls) == 6


@pytest.mark.looptime
async def test_a_fast_loop_is_sampled_and_never_paused_for_long(api, link, signals):
    inspection = ObjectInspection(link, PODS, ObjectRef("Pod", "", "hot"))
    for _ in range(600):
        for _ in range(50):
            api.storage.put("hot")
        await asyncio.sleep(1)
        assert inspection.is_open
        assert now() - (inspection.paused_at or now()) < 12
    assert all(isinstance(each, ObjectWritten) for each in signals)
    assert 1 <= len(signals) / (600 * VERSIONS_PER_SECOND) < 1.2


async def fire(cluster):
    cluster.start()
    assert await cluster.firing_after(10) == ({STUCK}, set())


@pytest.fixture
def cluster(api, link, monkeypatch):
    hold(api, "held")
    return Cluster(link, monkeypatch, PODS)


@pytest.mark.looptime
@pytest.mark.parametrize("status", [500, 403, 404])
@pytest.mark.parametrize("event", ["nothing", "a new version", "a restart"])
async def test_a_kind_that_cannot_be_read_is_blind_and_not_gone(api, cluster, event, status):
    await fire(cluster)
    api.faults["*"] = status
    if event == "a new version":
        cluster.kinds = [ServedKind(PODS._replace(version="v2"), namespaced=True)]
    elif event == "a restart":
        cluster.start(cluster.engine.open_findings())
    assert await cluster.firing_after(270) == ({STUCK, BLIND}, set())
    api.faults.clear()
    assert await cluster.firing_after(60) == ({STUCK}, {BLIND})
    api.storage.delete("held")
    assert await cluster.firing_after(20) == (set(), {STUCK})


@pytest.mark.looptime
@pytest.mark.parametrize(
    ("status", "outcome"), [(503, ({STUCK, BLIND}, set())), (404, (set(), {STUCK}))]
)
async def test_a_kind_that_leaves_discovery_is_gone_only_if_its_list_says_so(
    api, cluster, status, outcome
):
    await fire(cluster)
    cluster.kinds, api.faults["*"] = [], status
    assert await cluster.firing_after(270) == outcome


@pytest.mark.looptime
@pytest.mark.parametrize("incomplete", [False, True])
async def test_withdrawn_access_ends_the_finding(api, cluster, incomplete):
    await fire(cluster)
    cluster.rules, api.faults["*"] = Rules([], incomplete), 403
    assert await cluster.firing_after(270) == (set(), {STUCK})


@pytest.mark.looptime
async def test_a_restart_that_cannot_discover_the_kinds_is_blind(cluster):
    await fire(cluster)
    cluster.kinds = None
    cluster.start(cluster.engine.open_findings())
    assert await cluster.firing_after(270) == ({STUCK, BLIND}, set())


@pytest.mark.looptime
async def test_a_slow_restart_does_not_end_the_blindness(api, cluster):
    await fire(cluster)
    api.faults["*"] = 500
    await cluster.firing_after(270)
    api.latency = 40
    cluster.start(cluster.engine.open_findings())
    assert await cluster.firing_after(60) == ({STUCK, BLIND}, set())


@pytest.mark.looptime
async def test_a_failing_kind_with_no_finding_is_not_blind(api, cluster):
    await fire(cluster)
    api.storage.delete("held")
    await cluster.firing_after(10)
    api.faults["*"] = 500
    assert await cluster.firing_after(270) == (set(), set())


@pytest.mark.parametrize(
    ("rules", "allowed"),
    [
        ([rule("", "pods", "list watch")], True),
        ([rule("*", "*", "*")], True),
        ([rule("", "pods", "list"), rule("", "*", "watch")], True),
        ([rule("", "pods", "get list")], False),
        ([rule("apps", "*", "*")], False),
        ([rule("", "pods", "*") | {"resourceNames": ["one"]}], False),
    ],
)
def test_the_rules_that_allow_a_watch(rules, allowed):
    assert Rules(rules, incomplete=False).allow_watch(PODS) == allowed
