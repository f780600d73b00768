"""Leaders that are missing or fine, where a Lease's age alone does not tell."""

from datetime import UTC, datetime

import pytest

from ctrlwatch.model.log_signals import LockAcquired, LockAwaited, LockCallFailed, LockLost
from ctrlwatch.model.object_signals import ContainerState, NodeState, Termination
from ctrlwatch.model.refs import Controller, Source
from ctrlwatch.objects.kinds import KINDS
from tests.unit.world import LOCK, SHOP_LOG, START, World, source

MISSING, FLAPPING = "LeaderMissing", "LeaderFlapping"
HOUR, DAY = 3600, 86400
OLD = source(pod="shop-0", node="worker-2")
FILE = Source(Controller("shop-operator"), "shop-1.log")


def lease(written, renewed, acquired=-DAY, name=LOCK.name, others=()):
    """Times are in seconds from now."""

    def stamp(seconds):
        return datetime.fromtimestamp(START + seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")

    metadata = {"namespace": LOCK.namespace, "name": name, "creationTimestamp": stamp(-DAY)}
    metadata["managedFields"] = [{"time": stamp(time)} for time in (written, *others)]
    spec = {"holderIdentity": "shop-1_7f3a", "renewTime": stamp(renewed)}
    spec |= {"acquireTime": stamp(acquired)} if acquired else {}
    return KINDS["Lease"].read({"metadata": metadata, "spec": spec}, START)


def snapshot(*leases):
    world = World(live=False)
    world.see("Lease")
    world.register(lease=LOCK)
    for each in leases:
        world.engine.feed(each)
    return world


@pytest.mark.parametrize(
    "leases",
    [
        pytest.param([lease(-DAY, -2)], id="the server's time stays at creation"),
        pytest.param([lease(-DAY, 400)], id="and the Lease was saved late"),
        pytest.param([lease(-HOUR, -2, acquired=-HOUR)], id="or at a new manager's first write"),
        pytest.param([lease(-DAY, -2, others=[-HOUR])], id="a label was added since"),
        pytest.param([lease(-2, -HOUR)], id="the holder's clock is behind"),
    ],
)
def test_a_lease_that_either_clock_shows_fresh_is_healthy(leases):
    assert snapshot(*leases).findings() == []


@pytest.mark.parametrize(
    "leases",
    [
        pytest.param([lease(-600, -600)], id="both clocks"),
        pytest.param([lease(-DAY, -600)], id="only the holder's clock moves"),
        pytest.param([lease(-600, 0)], id="the holder's clock is ahead"),
        pytest.param(
            [lease(-600, HOUR, acquired=None), lease(-1, -1, name="other")],
            id="another Lease shows that the server dates renewals",
        ),
    ],
)
def test_a_stale_lease_is_found(leases):
    found = snapshot(*leases).one(MISSING)
    assert (found.state, found.description.details["leaderlessSeconds"]) == ("firing", 600)


@pytest.mark.parametrize(("renewed", "state"), [(-2, "transient"), (-100, "pending")])
def test_a_saved_lease_tells_whether_a_leader_followed_the_end_of_a_log(renewed, state):
    world = World(live=False)
    world.engine.feed(lease(renewed, renewed))
    world.now = START - 90
    world.log(LockCallFailed, LOCK, "context deadline exceeded", source=FILE)
    world.log(LockLost, LOCK, source=FILE)
    assert world.states(MISSING) == world.states("LeaseUnreachable") == [state]


def standing_by(live=True, **old_pod):
    world = World(live=live)
    world.see("Lease")
    world.register()
    world.pod(OLD, **old_pod)
    return world


def wait(world, seconds, log=SHOP_LOG, **named):
    for _ in range(seconds // 20):
        world.log(LockAwaited, source=log, **named)
        world.now += 20
        if log is SHOP_LOG:
            world.tick()


@pytest.mark.parametrize(
    ("old_pod", "why"),
    [
        ({"deleting": True, "deadline": START}, "pod shop-0, which is stuck terminating"),
        ({"finished": True}, "pod shop-0, which has ended"),
    ],
)
def test_a_lock_for_life_of_a_pod_that_cannot_lead_leaves_no_leader(old_pod, why):
    world = standing_by(**old_pod)
    wait(world, 100)
    assert world.states(MISSING) == ["pending"]
    wait(world, 200)
    assert world.one(MISSING).message.endswith(f"5m: its leader-for-life lock is held by {why}")
    world.log(LockAcquired, None)
    assert world.states(MISSING) == ["resolved"]


def test_it_is_found_in_a_file_beside_its_pods_and_counts_from_the_nodes_death():
    world = standing_by(live=False)
    world.observe(NodeState, "worker-2", 0, ready=False, ready_changed=START + 600)
    wait(world, 1200, FILE)
    found = world.one(MISSING)
    assert (found.state, found.description.details["leaderlessSeconds"]) == ("firing", 600)
    assert found.message.endswith("pod shop-0, whose node worker-2 is not ready")


def test_a_lock_that_outlives_its_pod_needs_no_pods_to_be_seen():
    world = World(live=False)
    wait(world, 300, FILE, is_orphaned=True)
    assert world.one(MISSING).message.endswith("held by a pod that has been deleted")


def test_a_standby_is_healthy_even_beside_an_evicted_pod_that_it_named():
    world = standing_by()
    world.pod(source(pod="shop-9"), finished=True)
    wait(world, HOUR, holder="shop-9")
    assert world.findings() == []


def test_a_leader_within_its_grace_period_is_not_missing():
    world = standing_by(deleting=True, deadline=START + 600)
    wait(world, 580)
    assert world.findings() == []


def restarted(restarts=24, age=DAY, last_run=HOUR, lost_before_exit=1, live=True, log=SHOP_LOG):
    world = World(live=live)
    world.see("Lease")
    world.register()
    world.log(LockLost, LOCK, source=log)
    world.now += lost_before_exit
    ended = Termination(world.now, 1, "Error", world.now - last_run)
    world.pod(
        container=ContainerState("manager", world.now, "", restarts, ended), created=START - age
    )
    return world


@pytest.mark.parametrize(("live", "log"), [(True, SHOP_LOG), (False, SHOP_LOG), (False, FILE)])
def test_restarts_at_the_pace_of_a_run_that_lost_its_lease_are_flapping(live, log):
    found = restarted(live=live, log=log).one(FLAPPING)
    assert (found.state, found.subject) == ("firing", LOCK)
    assert "pod shop-1 has restarted 24 times, about every 1h," in found.message


def test_that_ends_once_the_next_loss_is_long_overdue():
    world = restarted()
    world.wait(2 * HOUR)
    assert world.states(FLAPPING) == ["firing"]
    world.wait(HOUR + 60)
    assert world.states(FLAPPING) == ["resolved"]


@pytest.mark.parametrize(
    "pod",
    [
        pytest.param({"lost_before_exit": 1800}, id="its last exit had another cause"),
        pytest.param({"last_run": 20 * HOUR}, id="a crash loop long ago"),
        pytest.param({"last_run": 90}, id="one outage"),
        pytest.param({"restarts": 4, "age": 4 * HOUR}, id="few"),
        pytest.param({"restarts": 6, "age": HOUR, "last_run": 600}, id="an install"),
        pytest.param({"age": 200 * DAY, "last_run": 8 * DAY}, id="once a week"),
    ],
)
def test_restarts_for_other_reasons_are_not_flapping(pod):
    assert restarted(**pod).states(FLAPPING) == []
