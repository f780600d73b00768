from graphlib import TopologicalSorter

from ctrlwatch.detectors.catalog import REASONS
from ctrlwatch.engine.ranking import rank
from ctrlwatch.model.log_signals import (
    APIUnreachable,
    Crashed,
    LockAcquired,
    LockCallFailed,
    ReconcileFailed,
)
from ctrlwatch.model.object_signals import NodeState, ProfileState
from ctrlwatch.model.reasons import Via
from ctrlwatch.model.refs import TUNING_NAMESPACE, Controller, ReconcileKey
from ctrlwatch.model.settings import Mute, Settings
from tests.unit.world import LOCK, SHOP_LOG, START, World, forbidden, source

TUNING_LOG = source(Controller("tuning", "ctrlwatch"), namespace=TUNING_NAMESPACE)


def denied_and_leaderless(*thresholds, **named):
    world = World(*thresholds, **named)
    world.see("Lease")
    world.register(lease=LOCK)
    world.repeat(lambda: world.log(LockCallFailed, LOCK, forbidden()), every=5, during=150)
    return world


def test_causes_are_known_reasons_and_form_no_circle():
    # These lead only from a controller to the cluster, from a log to an object's writes, and
    # from objects that wait to the one that they wait for.
    one_way = (Via.CLUSTER, Via.SAME_OBJECT, Via.BLOCKED)
    graph = {
        name: [
            one for cause in reason.caused_by if cause.via not in one_way for one in cause.reasons
        ]
        for name, reason in REASONS.items()
    }
    assert set(TopologicalSorter(graph).static_order()) == set(REASONS)


def test_a_cause_ranks_first_and_alerts_in_its_effects_place():
    cause, effect = rank(denied_and_leaderless().findings())
    assert (cause.reason, cause.caused, effect.caused) == ("LeaseDenied", False, True)
    assert effect.message.endswith("because it is denied its lease")
    assert effect.fix.startswith("Start with its cause, LeaseDenied of shop-operator.")


def test_a_cause_that_does_not_alert_leaves_that_to_its_effect():
    muted = denied_and_leaderless(mutes=[Mute(REASONS["LeaseDenied"])])
    demoted = denied_and_leaderless("LeaseDenied.severity=info")
    for world in (muted, demoted):
        assert world.one("LeaderMissing").causes
        assert not world.one("LeaderMissing").caused


def test_a_cause_that_has_ended_is_told_in_the_past():
    world = denied_and_leaderless()
    world.log(LockAcquired, LOCK)
    assert world.one("LeaderMissing").message.endswith("because it was denied its lease")


def test_an_effect_alerts_only_if_it_outlasts_its_cause_by_its_own_wait():
    world = denied_and_leaderless("LeaderMissing.for=1m")
    world.log(LockAcquired, LOCK)
    world.wait(59)
    assert world.alerts() == []
    world.wait(2)
    assert world.alerts() == ["LeaderMissing"]


def test_an_effect_alerts_at_once_when_its_cause_is_muted():
    world = denied_and_leaderless()
    world.register(lease=LOCK, settings=Settings(mutes=(Mute(REASONS["LeaseDenied"]),)))
    assert world.alerts() == ["LeaderMissing"]


def tuning_world():
    world = World()
    world.see("Node", "Profile")
    world.register(TUNING_LOG.controller, [TUNING_LOG])
    return world


def test_a_crash_that_is_still_firing_but_came_before_the_wait_is_no_cause():
    world = tuning_world()
    world.log(Crashed, "boom", source=TUNING_LOG)
    world.wait(31)
    world.observe(NodeState, "worker-7", world.now)
    world.wait(300)
    assert world.one("TunedProfileLate").causes == []


def test_only_the_tuning_operator_explains_only_a_profile_not_created():
    world = tuning_world()
    for node in ("uncreated", "unapplied"):
        world.observe(NodeState, node, START)
    world.observe(ProfileState, "unapplied", START)
    for log in (SHOP_LOG, TUNING_LOG):
        world.log(Crashed, "boom", source=log)
    world.wait(300)
    because = {f.subject.name: f.because for f in world.findings("TunedProfileLate")}
    assert because == {"uncreated": "tuning crashed", "unapplied": ""}


def test_an_outage_explains_only_the_failures_to_reach_it_of_those_it_hit():
    world = World()
    hit = [source(Controller(name, "ctrlwatch")) for name in "abc"]

    def fail():
        for log in hit:
            world.log(APIUnreachable, "connection refused", source=log)
        for log, error in (
            (hit[0], "connection refused"),
            (hit[1], "no stock"),
            (SHOP_LOG, "connection refused"),
        ):
            world.log(ReconcileFailed, ReconcileKey("cart", "shop", "basket"), error, source=log)

    world.repeat(fail, every=30, during=150)
    caused = {f.controller.name: f.caused for f in world.findings("ReconcileFailing")}
    assert caused == {"a": True, "b": False, "shop-operator": False}
