"""The watches of custom resources and of Warning Events, on fake time."""

import asyncio

import pytest

from ctrlwatch.kube.resources import PODS, Resource
from ctrlwatch.model.status_signals import ObjectStatus, StatusGone, WarningEvent
from ctrlwatch.model.write_signals import ObjectChanged
from ctrlwatch.watches.kinds import WARNINGS, Rules, ServedKind
from ctrlwatch.watches.object_watch import ObjectWatch, WarningWatch
from ctrlwatch.watches.source import LISTS_AT_ONCE
from tests.harness.objects import condition, timestamp
from tests.unit.kube.fake_source import Cluster

pytestmark = pytest.mark.looptime

GADGETS = Resource("Gadget", "toys.example.com", "v1", "gadgets")
NOT_READY, BLIND = "ObjectNotReady", "WatchBlind"


def put(api, name, *, ready):
    said = () if ready else ("Failed", "no supplier has that size")
    api.storage.put(name, status={"conditions": [condition("Ready", ready, *said)]})


def warn(api, name, **fields):
    about = {"apiVersion": "v1", "kind": "PersistentVolume", "name": name}
    usual = {"type": "Warning", "involvedObject": about, "lastTimestamp": timestamp()}
    api.storage.put(name, **usual | fields)


def told(signals):
    """Takes the statuses and deletions from `signals`."""
    found = []
    for each in signals:
        if isinstance(each, ObjectStatus):
            found.append((each.ref.name, each.outcome.health.name))
        elif isinstance(each, StatusGone):
            found.append((each.ref.name, "GONE"))
        elif isinstance(each, ObjectChanged) and each.change == "DELETED":
            found.append((each.ref.name, "DELETED"))
    signals.clear()
    return found


async def listed(watch):
    await asyncio.sleep(1)
    await watch.relist()
    assert watch.listed
    return watch


@pytest.fixture
async def watch(api, link, signals):
    put(api, "anvil", ready=False)
    put(api, "crane", ready=True)
    return ObjectWatch(link, GADGETS, lambda: None)


async def test_each_status_is_reported_and_then_each_change(api, watch, signals):
    await listed(watch)
    assert told(signals) == [("anvil", "FAILING"), ("crane", "READY")]
    put(api, "anvil", ready=True)
    api.storage.delete("crane")
    await asyncio.sleep(1)
    assert told(signals) == [("anvil", "READY"), ("crane", "GONE"), ("crane", "DELETED")]
    assert [ref.name for ref in watch.summarised] == ["anvil"]


async def test_the_list_after_a_gap_reports_what_has_gone(api, watch, signals):
    await listed(watch)
    signals.clear()
    api.storage.delete("anvil")
    put(api, "crane", ready=False)
    api.storage.compacted = api.storage.version
    await asyncio.sleep(10)
    assert (told(signals), watch.listed) == ([], False)
    await listed(watch)
    assert told(signals) == [("crane", "FAILING"), ("anvil", "GONE"), ("anvil", "DELETED")]


async def test_a_failed_list_reports_nothing_gone(api, watch, signals):
    await listed(watch)
    signals.clear()
    api.faults["list"] = 500
    await watch.relist()
    assert (told(signals), watch.list_error.status) == ([], 500)


async def test_a_slow_list_does_not_undo_newer_changes(api, watch, signals):
    await listed(watch)
    signals.clear()
    api.latency = 10
    listing = asyncio.create_task(watch.relist())
    await asyncio.sleep(6)
    put(api, "anvil", ready=True)
    api.storage.delete("crane")
    await listing
    assert told(signals) == [("anvil", "READY"), ("crane", "GONE"), ("crane", "DELETED")]


async def test_a_refusal_drops_the_statuses_and_claims_no_deletion(api, watch, signals):
    await listed(watch)
    signals.clear()
    api.faults["*"] = 403
    await asyncio.sleep(130)
    assert sorted(told(signals)) == [("anvil", "GONE"), ("crane", "GONE")]


def test_only_the_kinds_with_a_status_to_read_are_read_whole():
    def is_whole(resource):
        (read,) = ServedKind(resource, namespaced=True).resources((), cluster_scoped=True)
        return not read.metadata_only

    assert [*map(is_whole, (GADGETS, WARNINGS.resource, PODS))] == [True, True, False]


async def test_warnings_are_listed_and_watched_and_are_no_writes(api, link, signals):
    warn(api, "earlier")
    await listed(WarningWatch(link, WARNINGS.resource, lambda: None))
    warn(api, "later")
    warn(api, "normal", type="Normal")
    warn(api, "own", source={"component": "ctrlwatch"})
    warn(api, "aimless", involvedObject={})
    api.storage.delete("earlier")
    await asyncio.sleep(1)
    assert [(type(each), each.ref.name) for each in signals] == [
        (WarningEvent, "earlier"),
        (WarningEvent, "later"),
    ]


async def test_a_warning_from_a_gap_is_listed(api, link, signals):
    watch = await listed(WarningWatch(link, WARNINGS.resource, lambda: None))
    warn(api, "unseen")
    api.storage.compacted = api.storage.version
    await asyncio.sleep(10)
    assert (signals, watch.listed) == ([], False)
    await listed(watch)
    assert [each.ref.name for each in signals] == ["unseen"]


@pytest.fixture
def cluster(api, link, monkeypatch):
    put(api, "anvil", ready=False)
    return Cluster(link, monkeypatch, GADGETS)


@pytest.mark.parametrize("event", ["nothing", "a new version", "a restart"])
async def test_a_failing_object_that_cannot_be_read_is_blind_until_it_has_gone(api, cluster, event):
    cluster.start()
    assert await cluster.firing_after(310) == ({NOT_READY}, set())
    api.faults["*"] = 500
    if event == "a new version":
        cluster.kinds = [ServedKind(GADGETS._replace(version="v2"), namespaced=True)]
    elif event == "a restart":
        cluster.start(cluster.engine.open_findings())
    assert await cluster.firing_after(270) == ({NOT_READY, BLIND}, set())
    api.storage.delete("anvil")
    api.faults.clear()
    assert await cluster.firing_after(60) == (set(), {NOT_READY, BLIND})


async def test_kinds_are_listed_a_few_at_a_time_and_once(api, cluster, monkeypatch):
    kinds = [GADGETS._replace(kind=f"Part{n}", plural=f"part{n}s") for n in range(10)]
    cluster.kinds = [ServedKind(each, namespaced=True) for each in kinds]
    under_way, at_once, objects = set(), [], api.objects

    async def slow_objects(resource):
        under_way.add(resource)
        at_once.append(len(under_way))
        await asyncio.sleep(5)
        under_way.remove(resource)
        async for body in objects(resource):
            yield body

    monkeypatch.setattr(api, "objects", slow_objects)
    cluster.start()
    await asyncio.sleep(30)
    assert (len(at_once), max(at_once)) == (len(kinds), LISTS_AT_ONCE)


@pytest.mark.parametrize("incomplete", [False, True])
async def test_withdrawn_access_ends_the_finding(api, cluster, incomplete):
    cluster.start()
    assert await cluster.firing_after(310) == ({NOT_READY}, set())
    cluster.rules, api.faults["*"] = Rules([], incomplete), 403
    assert await cluster.firing_after(270) == (set(), {NOT_READY})
