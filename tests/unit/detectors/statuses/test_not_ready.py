import random

import pytest

from ctrlwatch.model.refs import Controller, ObjectRef
from ctrlwatch.model.settings import Mute
from ctrlwatch.model.write_signals import ApiKind, WritesVisible
from ctrlwatch.outputs.events.wording import firing_message
from ctrlwatch.outputs.visibility import seen_on
from tests.unit.pottery import API, Pottery, failed, ready, waiting
from tests.unit.world import SHOP, source

NOT_READY = "ObjectNotReady"


def test_a_failure_is_pending_after_a_minute_fires_after_five_and_ends_with_readiness():
    world = Pottery()
    world.put("big", failed())
    world.wait(59)
    assert world.states(NOT_READY) == []
    world.wait(240)
    assert world.states(NOT_READY) == ["pending"]
    world.wait(1)

    finding = world.one(NOT_READY)
    assert (finding.state, finding.severity, finding.shown_controller) == (
        "firing",
        "warning",
        SHOP,
    )
    assert finding.message == (
        "Kiln shop/big has been failing for 5m (Secret shop/glaze is missing); the controller is "
        "shop-operator. It reports: «Ready=False FiringFailed: reading the recipe: secrets "
        '"glaze" not found»'
    )
    assert finding.commands == (
        "kubectl -n shop get secret/glaze",
        "kubectl -n shop describe kiln.pottery.example.com/big",
    )
    world.put("big", ready())
    world.wait(10)
    assert world.states(NOT_READY) == ["resolved"]


def test_a_new_error_does_not_inherit_the_time_of_a_long_wait():
    world = Pottery()
    world.put("big", waiting())
    world.wait(1200)
    world.put("big", failed())
    world.wait(200)
    assert world.fired() == []


def test_retries_neither_restart_the_clock_nor_end_the_finding():
    world = Pottery()

    def retry():
        world.put("big", ready("Unknown", "Progressing"))
        world.wait(20)
        world.put("big", failed())

    world.repeat(retry, every=40, during=600)
    assert world.states(NOT_READY) == ["firing"]


def test_a_failure_that_is_cleared_at_the_start_of_each_reconcile_is_one_failure():
    world = Pottery()

    def reconcile():
        world.put("big", ready())
        world.wait(2)
        world.put("big", failed())

    world.repeat(reconcile, every=120, during=1200)
    assert world.states(NOT_READY) == ["firing"]


def test_two_short_errors_in_a_long_wait_are_no_failure():
    world = Pottery()
    for _ in range(2):
        world.put("big", failed())
        world.wait(2)
        world.put("big", waiting())
        world.wait(360)
    assert world.fired() == []


def test_an_old_failed_run_does_not_explain_its_owner():
    world = Pottery()
    world.put("nightly", {"phase": "Failed"}, kind="KilnBackup", owner=("Kiln", "big"))
    world.wait(3600)
    world.put("big", failed())
    world.wait(300)
    (alert,) = (each for each in world.findings() if each.alerts)
    assert alert.message.startswith("Kiln shop/big has been failing for 5m (Secret shop/glaze")


def test_info_crowds_out_no_warning():
    world = Pottery()
    for number in range(250):
        status = {"phase": "Failed", "message": f'secrets "s{number}" not found'}
        world.put("nightly", status, kind="KilnBackup", namespace=f"team-{number}")
    world.wait(400)
    world.put("big", failed())
    world.wait(300)
    assert world.alerts() == [NOT_READY]


def test_a_new_attempt_for_a_failing_owner_keeps_the_finding():
    world = Pottery()
    world.put("vase", failed("the order failed"), kind="Pot")
    for number in range(3):
        world.wait(400)
        world.put(f"vase-{number}", failed(), kind="Order", owner=("Pot", "vase"))
        world.wait(400)
        world.delete(f"vase-{number}", "Order")
    assert world.states(NOT_READY) == ["firing"]


def test_namesakes_that_name_themselves_stay_apart():
    world = Pottery()
    world.put("web", failed(), kind="Pot")
    world.put("web", failed("cannot fire shop/web"))
    world.wait(300)
    assert world.alerts() == [NOT_READY] * 2


def test_an_early_failure_and_then_a_long_wait_is_no_failure():
    world = Pottery()
    world.put("big", failed())
    world.wait(5)
    world.put("big", waiting())
    world.repeat(lambda: None, every=60, during=1500)
    assert world.fired() == []


@pytest.mark.parametrize(
    ("kind", "status", "after"),
    [
        ("Kiln", waiting(), 1800),
        ("KilnBackup", {"phase": "Failed"}, 300),
        ("Kiln", {"phase": "Ready", "conditions": [{"type": "FanFailed", "status": "True"}]}, 300),
    ],
)
def test_a_wait_a_failed_run_and_a_side_condition_are_only_info(kind, status, after):
    world = Pottery()
    world.put("big", status, kind=kind)
    world.wait(after - 1)
    assert world.fired() == []
    world.wait(1)
    assert (world.fired(), world.alerts()) == ([NOT_READY], [])


def test_a_paused_object_and_what_it_owns_are_no_finding():
    world = Pottery()
    world.put("big", failed(), spec={"paused": True})
    world.put("top", failed(), kind="Shelf", owner=("Kiln", "big"))
    world.wait(3600)
    assert world.findings() == []


def test_an_owner_gets_its_reason_from_what_it_owns():
    world = Pottery()
    world.put("vase", waiting(), kind="Pot")
    world.put("vase-1", waiting(), kind="Order", owner=("Pot", "vase"))
    world.put("vase-1-a", failed("the clay is invalid"), kind="Firing", owner=("Order", "vase-1"))
    world.wait(300)
    assert world.one(NOT_READY).message.startswith(
        "Firing shop/vase-1-a has been failing for 5m; it blocks Pot shop/vase and Order"
    )


def test_what_waits_is_listed_under_its_failing_owner():
    world = Pottery()
    world.put("big", failed())
    world.put("top", waiting(), kind="Shelf", owner=("Kiln", "big"))
    world.wait(3600)
    assert world.one(NOT_READY).description.details["blocked"] == ["Shelf shop/top"]


@pytest.mark.parametrize(
    ("status", "spec"),
    [(waiting(), {"kilnRef": {"name": "big"}}), (failed('cannot use the kiln "big"'), None)],
)
def test_fifty_objects_that_wait_on_one_are_one_finding(status, spec):
    world = Pottery()
    world.put("big", failed(), kind="ClusterKiln", namespace="")
    for number in range(50):
        world.put("vase", status, kind="Pot", namespace=f"team-{number}", spec=spec)
    world.wait(3600)

    finding = world.one(NOT_READY)
    assert finding.description.members == [ObjectRef("ClusterKiln", "", "big")]
    assert finding.description.details["blockedCount"] == 50
    assert "kubectl get secret --all-namespaces --field-selector metadata.name=glaze" in finding.fix


def test_a_namespaced_object_cannot_hide_a_failure_by_claiming_its_owner():
    world = Pottery()
    world.put("big", failed("the flue is broken"), kind="ClusterKiln", namespace="")
    world.put("mine", failed(), owner=("ClusterKiln", "big"))
    world.wait(300)
    assert world.alerts() == [NOT_READY] * 2


def test_a_failed_attempt_that_its_owner_has_got_past_is_only_info():
    world = Pottery()
    world.put("vase", waiting(), kind="Pot")
    world.put("vase-1", failed(), kind="Order", owner=("Pot", "vase"))
    world.wait(120)
    world.put("vase", ready(), kind="Pot")
    world.wait(600)
    assert (world.fired(), world.alerts()) == ([NOT_READY], [])


def test_one_cause_is_one_finding_and_each_namespace_sees_only_its_own():
    world = Pottery()
    for namespace in ("north", "south"):
        world.put("big", failed(f'cannot reach "{namespace}-vault"'), namespace=namespace)
    world.wait(300)

    finding = world.one(NOT_READY)
    north, south = (
        firing_message(seen_on(finding, ref, "ctrlwatch")) for ref in finding.description.members
    )
    assert "north-vault" in north and "south" not in north
    assert south.startswith("Kiln south/big and 1 object in another namespace")
    assert "north" not in south


def test_a_new_wording_keeps_the_finding():
    world = Pottery()
    world.put("big", failed("connection refused"))
    world.wait(300)
    world.put("big", failed("the token has expired"))
    world.wait(5)
    assert world.states(NOT_READY) == ["firing"]
    assert "has expired" in world.one(NOT_READY).message


def test_a_tenant_makes_few_findings_and_crowds_nobody_out():
    world = Pottery()
    for number in range(1000):
        world.put(f"k{number}", failed(f'secrets "s{number}" not found'), namespace="noisy")
    world.wait(20)
    world.put("big", failed())
    world.wait(300)

    findings = world.findings(NOT_READY)
    sizes = sorted(len(each.description.members) for each in findings)
    assert sizes == [1] * 6 + [995]
    assert all(each.state == "firing" for each in findings)


def test_a_mute_names_the_object_at_the_root():
    world = Pottery(mutes=[Mute(subject=ObjectRef("Kiln", "shop", "big"))])
    world.put("big", failed())
    world.put("vase", waiting(), kind="Pot", spec={"kilnRef": {"name": "big"}})
    world.wait(3600)
    assert (world.fired(), world.alerts()) == ([NOT_READY], [])


def test_nothing_fires_or_ends_while_the_watch_is_broken():
    world = Pottery()
    world.put("big", failed())
    world.wait(100)
    world.observe(WritesVisible, ApiKind("Kiln", API), "", False)
    world.wait(600)
    assert world.states(NOT_READY) == ["pending"]
    world.put("big", failed())
    assert world.states(NOT_READY) == ["firing"]


def test_after_a_restart_it_goes_on_under_its_id_whatever_it_now_says():
    world = Pottery()
    world.put("big", failed("connection refused"))
    world.wait(300)
    finding, successor = world.one(NOT_READY), Pottery()
    successor.now = world.now + 10
    successor.engine.adopt(finding, successor.now)
    successor.put("big", failed("the token has expired"))
    successor.wait(60)
    assert [(each.id, each.state) for each in successor.findings()] == [(finding.id, "firing")]


class TestItsController:
    def named(self, world, **options):
        world.put("big", failed(), **options)
        world.wait(300)
        world.wait(10)
        return world.one(NOT_READY).shown_controller

    def tenant(self, world, name):
        controller = Controller(f"{name}.discovered", name, trusted=False)
        world.register(controller, [source(controller, f"{name}-0", name)])
        return controller

    def test_is_named_by_a_part_of_the_field_manager(self):
        world = Pottery()
        glazer = self.tenant(world, "glaze-manager")
        assert self.named(world, manager="glaze-manager-kilns") == glazer

    def test_is_no_tenant_that_may_not_write_the_object(self):
        world = Pottery(register=False)
        world.powerless.add(self.tenant(world, "glaze-manager"))
        assert self.named(world, manager="glaze-manager") is None
        assert "the controller is glaze-manager" in world.one(NOT_READY).message

    def test_is_the_only_one_with_access_if_the_field_manager_is_generic(self):
        world = Pottery(register=False)
        world.powerless.add(self.tenant(world, "north"))
        south = self.tenant(world, "south")
        assert self.named(world, manager="manager") == south

    def test_is_awaited_for_a_moment_before_the_alert(self):
        world = Pottery("ObjectNotReady.for=0", register=False)
        self.tenant(world, "south")
        world.answers = False
        world.put("big", failed(), manager="manager")
        world.wait(19)
        assert world.states(NOT_READY) == ["pending"]
        world.wait(1)
        assert world.states(NOT_READY) == ["firing"]

    def test_is_said_to_be_unknown(self):
        world = Pottery(register=False)
        assert self.named(world, manager="manager") is None
        assert "the controller is not known" in world.one(NOT_READY).message


@pytest.mark.parametrize("seed", range(20))
def test_whatever_owns_and_refers_to_what_each_failure_is_reported_once_and_ends(seed):
    rng, world, broken = random.Random(seed), Pottery(), set()
    names = [f"k{number}" for number in range(30)]
    for name in names:
        status = rng.choice([ready(), waiting(), failed(f"cannot use kiln {rng.choice(names)}")])
        broken |= {name} if status["conditions"][0]["status"] == "False" else set()
        spec = {"dependsOn": [{"name": rng.choice(names)}]}
        world.put(name, status, spec=spec, owner=("Kiln", rng.choice(names)))
    world.wait(1800)
    said = [each.description for each in world.findings()]
    assert sorted(ref.name for one in said for ref in (*one.members, *one.blocked)) == sorted(
        broken
    )

    for name in names:
        world.put(name, ready()) if rng.random() < 0.5 else world.delete(name)
    world.wait(10)
    assert set(world.states(NOT_READY)) == {"resolved"}
