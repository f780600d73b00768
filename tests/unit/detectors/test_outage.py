import pytest

from ctrlwatch.model.log_signals import APIUnreachable, Crashed, CrashKind, ReconcileFailed
from ctrlwatch.model.refs import Controller, ReconcileKey
from tests.unit.world import World, source


def fail(world, names, seconds, every=10):
    for _ in range(seconds // every + 1):
        for name in names:
            world.log(APIUnreachable, "refused", source=source(Controller(name, "ns")))
        world.wait(every)


def test_an_outage_that_pauses_is_told_as_its_periods():
    world = World()
    fail(world, "abcd", 60)
    world.wait(80)
    fail(world, "abc", 30)
    finding = world.one("APIServerOutage")
    assert "in 2 periods" in finding.message and "of 1m and 30s (" in finding.message
    assert [each["controllerCount"] for each in finding.description.details["spells"]] == [4, 3]


def test_a_controller_that_fails_on_alone_does_not_prolong_it():
    world = World()
    fail(world, "abc", 40)
    fail(world, "a", 90)
    assert "API server for 40s from" in world.one("APIServerOutage").message


def test_failures_too_far_apart_to_overlap_are_given_no_length():
    world = World()
    for name in "abcabc":
        fail(world, name, 0, every=50)
    assert "API server at times from" in world.one("APIServerOutage").message


REFUSED = "connect: connection refused"


@pytest.mark.parametrize(
    ("error", "is_explained"),
    [
        (f'Get "https://10.9.8.7:8443/api/v1/pods": dial tcp 10.9.8.7:8443: {REFUSED}', True),
        (f'Get "https://api.farm.example:6443/healthz": dial tcp 10.9.8.7:6443: {REFUSED}', True),
        (f"dial tcp 10.96.0.1:443: {REFUSED}", True),
        ("context deadline exceeded", True),
        ("etcdserver: request timed out", True),
        (f'Get "https://10.96.4.20:443/healthz": dial tcp 10.96.4.20:443: {REFUSED}', False),
        ('Post "https://graphs.farm.svc:9091/api/v1/query": context deadline exceeded', False),
        (f"transport: Error while dialing dial tcp 10.0.0.1:2379: {REFUSED}", False),
        (f"cannot reach db.farm:5432: {REFUSED}", False),
    ],
)
def test_it_explains_only_calls_that_may_have_gone_to_the_api_server(error, is_explained):
    world, log = World(), source(Controller("a", "ns"))
    for _ in range(15):
        world.log(ReconcileFailed, ReconcileKey("tree", "farm", "oak"), error, source=log)
        world.log(Crashed, error, kind=CrashKind.LOGGED, source=log)
        fail(world, "abc", 0)
    for reason in ("ReconcileFailing", "ControllerCrashed"):
        assert (world.one("APIServerOutage") in world.one(reason).causes) == is_explained
