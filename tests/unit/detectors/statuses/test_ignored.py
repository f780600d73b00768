import pytest

from ctrlwatch.model.object_signals import ObjectGone
from tests.unit.pottery import Pottery, failed, ready
from tests.unit.world import SHOP, SHOP_LOG

IGNORED = "ObjectIgnored"


@pytest.fixture
def world():
    world = Pottery()
    world.put("old", ready(observedGeneration=1))
    world.wait(600)
    return world


def test_a_new_object_that_nobody_answers(world):
    world.put("new")
    world.wait(299)
    assert world.fired() == []
    world.wait(1)
    assert world.one(IGNORED).message == (
        "Kiln shop/new has been ignored for 5m (no status); shop-operator runs, but has answered "
        "no object of the kind since"
    )
    world.put("new", ready())
    assert world.states(IGNORED) == ["resolved"]


def test_a_generation_that_nobody_observes_however_often_it_changes(world):
    for generation in range(2, 8):
        world.put("old", ready(observedGeneration=1), generation=generation)
        world.wait(60)
    assert world.alerts() == [IGNORED]
    assert "for 6m (generation 7 is not observed)" in world.one(IGNORED).message


def test_a_controller_that_keeps_up_with_a_busy_object_is_never_late(world):
    for generation in range(2, 20):
        world.put("old", ready(observedGeneration=generation - 2), generation=generation)
        world.wait(30)
        world.put("old", ready(observedGeneration=generation - 1))
        world.wait(30)
    assert world.fired() == []


@pytest.mark.parametrize(
    "options",
    [
        {"kind": "Recipe"},
        {"spec": {"kilnClassName": "other"}},
        {"labels": {"sharding.example.com/key": "two"}},
        {"spec": {"suspend": True}},
        {"deletionTimestamp": "2027-01-15T08:00:00Z"},
    ],
)
def test_what_no_controller_is_meant_to_answer(world, options):
    world.put("new", **options)
    world.wait(3600)
    assert world.findings() == []


def test_a_status_that_few_objects_get_is_optional(world):
    for number in range(20):
        world.put(f"new-{number}")
    world.wait(120)
    world.put("special", ready())
    world.wait(3600)
    assert world.fired() == []


def test_what_is_ignored_stays_so_when_another_object_is_answered(world):
    for number in range(20):
        world.put(f"new-{number}")
    world.wait(400)
    world.put("special", ready())
    world.wait(60)
    assert world.states(IGNORED) == ["firing"]


def test_a_status_that_a_tenant_wrote_says_nothing_of_other_namespaces(world):
    entries = [{"manager": "kubectl", "fieldsV1": {"f:status": {}}}]
    world.put("mine", ready(), kind="Recipe", namespace="noisy", managedFields=entries)
    world.put("theirs", kind="Recipe")
    world.wait(3600)
    assert world.findings() == []


def test_a_failure_is_an_answer(world):
    world.put("new", failed(observedGeneration=-1))
    world.wait(600)
    assert world.fired() == ["ObjectNotReady"]


@pytest.mark.parametrize(
    ("namespace", "said"),
    [("shop", "answers others of the kind"), ("far", "answers only objects in other namespaces")],
)
def test_a_controller_that_answers_others_is_wrongly_scoped(world, namespace, said):
    world.put("new", namespace=namespace)
    world.wait(120)
    world.put("other", ready())
    world.wait(300)
    assert world.one(IGNORED).message.endswith(f"shop-operator {said}")


def test_a_controller_without_a_pod_is_the_cause_and_names_what_it_holds_up(world):
    world.observe(ObjectGone, SHOP_LOG.pod, SHOP)
    world.put("new")
    world.wait(400)
    assert (world.fired(), world.alerts()) == (["ControllerAbsent", IGNORED], ["ControllerAbsent"])
    assert world.one("ControllerAbsent").message.endswith("; it holds up Kiln shop/new")


def test_an_uninstalled_controller_is_named_by_its_field_manager():
    world = Pottery(register=False)
    world.put("old", ready())
    world.put("new")
    world.wait(300)
    assert world.one(IGNORED).message.endswith(
        "shop-operator used to answer, and ctrlwatch knows of no such controller"
    )
