"""Findings from a status or from Warnings, in metrics, mutes, the list and after a restart."""

import pytest

from ctrlwatch.detectors.catalog import REASONS
from ctrlwatch.model.refs import Controller, ObjectRef
from ctrlwatch.model.settings import Mute, Settings, member_hash
from ctrlwatch.model.times import format_time
from ctrlwatch.model.write_signals import ApiKind
from ctrlwatch.objects.statuses import object_status, warning_event
from ctrlwatch.outputs.events import record
from ctrlwatch.outputs.journal.explanation import sections
from ctrlwatch.outputs.reports import terminal
from tests.unit.outputs.journal.journals import JournaledWorld
from tests.unit.outputs.test_metrics import families
from tests.unit.world import START, source

GADGET = ApiKind("Gadget", "toys.example/v1")
KEEPER = Controller("gadget-operator", "toys", trusted=False)
TRUSTED = Controller("gadget-operator", "ctrlwatch")
NOT_READY, IGNORED, FAILING = "ObjectNotReady", "ObjectIgnored", "ReconcileFailing"
each_reason = pytest.mark.parametrize("reason", [NOT_READY, IGNORED, FAILING])


def gadget(world, name, ready, generation=1):
    then = format_time(START - 3600)
    condition = {"type": "Ready", "status": ready, "lastTransitionTime": then}
    if ready == "False":
        condition |= {"reason": "SupplierError", "message": "no supplier has that size"}
    managers = [
        {"manager": "gadget-operator", "subresource": "status", "time": then},
        {"manager": "kubectl", "time": format_time(START - 1800)},
    ]
    metadata = {"name": name, "namespace": "shop", "creationTimestamp": then}
    body = {
        "metadata": metadata | {"generation": generation, "managedFields": managers},
        "status": {"observedGeneration": 1, "conditions": [condition]},
    }
    world.engine.feed(object_status(GADGET, body, world.now))


def warn(world, name):
    about = {"apiVersion": GADGET.api_version, "kind": "Gadget", "namespace": "shop", "name": name}
    body = {
        "metadata": {"name": f"{name}.1", "namespace": "shop"},
        "involvedObject": about,
        "source": {"component": "gadget-operator"},
        "firstTimestamp": format_time(START - 3600),
        "lastTimestamp": format_time(world.now),
    }
    said = {"type": "Warning", "reason": "SupplierError", "message": "no supplier", "count": 40}
    world.engine.feed(warning_event(body | said, world.now))


def break_one(world, reason, name="anvil"):
    if reason == FAILING:
        warn(world, name)
    else:
        gadget(world, name, str(reason == IGNORED), generation=1 + (reason == IGNORED))


def started(controller=KEEPER, own_mutes=(), **options):
    world = JournaledWorld(**options)
    if controller:
        pods = (source(controller, "gadget-operator-0", "toys"),)
        world.register(controller, pods, Settings(mutes=own_mutes))
    world.see("*")
    return world


def broken(reason, *arguments, names=("anvil",), **options):
    world = started(*arguments, **options)
    for name in names:
        break_one(world, reason, name)
    world.repeat(lambda: None, every=10, during=30)
    return world


def labels(world):
    found = families(world.engine.open_findings())["ctrlwatch_finding_cause_info"]
    return [sample.labels for sample in found.samples]


@each_reason
@pytest.mark.parametrize("controller", [KEEPER, None])
def test_the_metrics_name_the_object_and_the_controller_if_known(reason, controller):
    (found,) = labels(broken(reason, controller))
    assert (found["reason"], found["subject_name"], found["caused"]) == (reason, "anvil", "false")
    assert found["controller"] == (controller.name if controller else "")
    assert found["cause"]
    assert "no supplier" not in str(found)


@each_reason
@pytest.mark.parametrize("size", [1, 60])
def test_a_restart_keeps_the_labels_of_the_alert(reason, size):
    def alert_labels(world):
        found = families(world.engine.open_findings())["ctrlwatch_findings"]
        return [sample.labels for sample in found.samples]

    names = [f"g{number}" for number in range(size)]
    before = broken(reason, names=names)
    stored = record.decode(record.encode(before.one(reason), "c0ffee", (), resolved=False))
    after = started()
    after.now, after.answers = before.now + 20, False
    after.engine.adopt(record.to_finding(stored, None), after.now)
    assert alert_labels(after) == alert_labels(before)
    assert ". Logged" not in after.engine.open_findings()[0].message

    for name in names:
        break_one(after, reason, name)
    after.wait(10)  # The controller's access has not been reviewed yet.
    assert alert_labels(after) == alert_labels(before)


@each_reason
class TestMutes:
    def test_in_the_values_by_reason_or_subject(self, reason):
        by_subject = Mute(subject=ObjectRef("Gadget", "shop", "an*"))
        assert not broken(reason, mutes=[Mute(REASONS[reason])]).alerts()
        assert not broken(reason, mutes=[by_subject]).alerts()
        assert broken(reason, mutes=[by_subject], names=("anvil", "bell")).alerts() == [reason]

    def test_in_a_registration_unless_it_is_a_tenant_of_another_namespace(self, reason):
        mutes = (Mute(REASONS[reason]),)
        assert not broken(reason, TRUSTED, mutes).alerts()
        assert not broken(reason, KEEPER._replace(namespace="shop"), mutes).alerts()
        assert broken(reason, KEEPER, mutes).alerts() == [reason]

    def test_by_id_until_another_object_joins(self, reason):
        world = broken(reason)
        (listed,) = world.view().records
        assert listed.member_hashes == member_hash(ObjectRef("Gadget", "shop", "anvil"))
        mute = Mute(is_by_id=True, member_hashes=frozenset([listed.member_hashes]))
        world.engine.muting.by_id = {listed.id: mute}
        assert not world.alerts()
        break_one(world, reason, "bell")
        world.wait(10)
        assert world.alerts() == [reason]


@each_reason
def test_the_list_has_it_under_its_objects_and_its_controllers_namespace(reason):
    view = broken(reason).view()
    report = view.report(view.records)
    shown = [name for name in ("shop", "toys", "lab") if report.narrowed(None, [name]).findings]
    assert shown == ["shop", "toys"]


@each_reason
def test_without_a_controller_its_row_names_an_object(reason):
    view = broken(reason, None, names=("anvil", "bell")).view()
    assert "  Gadget shop/anvil and 1 more\n" in terminal.render(view.report(view.records), 100)


def test_it_is_explained_in_words_and_kept_in_the_history():
    world = broken(NOT_READY, names=("anvil", "bell"))
    (listed,) = (view := world.view()).records
    text = terminal.render_finding(listed, sections(view, listed, {}, ""), 140)
    assert "Gadget shop/bell: «Ready=False SupplierError: no supplier has that size»" in text

    for name in ("anvil", "bell"):
        gadget(world, name, "True")
    world.wait(30)
    (ended,) = world.view().history.findings
    assert (ended.id, ended.controller, ended.state) == (listed.id, KEEPER.name, "resolved")
