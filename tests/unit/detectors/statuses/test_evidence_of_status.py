"""How an object's status, its Warnings and its controller's log bear on each other."""

import pytest

from ctrlwatch.model.log_signals import ReconcileFailed
from ctrlwatch.model.refs import Controller, ObjectRef, ReconcileKey
from ctrlwatch.model.registration import KIND
from ctrlwatch.outputs.visibility import seen_on
from tests.unit.pottery import NO_SECRET, Pottery, failed, ready, waiting
from tests.unit.world import SHOP_LOG, source

FAILING, NOT_READY = "ReconcileFailing", "ObjectNotReady"
NO_METRICS = "the server could not find the requested resource (get pods.metrics.k8s.io)"
DEAD_WEBHOOK = 'failed calling webhook "pots.example.com": no endpoints available'
CONFLICT = "Operation cannot be fulfilled on services: the object has been modified"
TENANT = Controller("potter.discovered", "potter", trusted=False)
TENANT_LOG = source(TENANT, "potter-0", "potter")


def fail(world, name="big", error=NO_SECRET, kind="Kiln", log=SHOP_LOG):
    world.log(ReconcileFailed, ReconcileKey("kiln", "shop", name), error, kind, source=log)


def back_off(world, **options):
    """Fails for eleven minutes, so that the next retry is minutes away."""
    for attempt in range(18):
        world.wait(0.005 * 2 ** (attempt - 1) if attempt else 0)
        fail(world, **options)
    world.tick()


def test_log_and_status_give_one_alert_throughout():
    world, alerts = Pottery(), set()
    world.put("big", failed())
    for _ in range(60):
        fail(world)
        world.wait(10)
        alerts.add(tuple(world.alerts()))
    assert alerts == {(), (FAILING,)}
    assert world.one(NOT_READY).causes == [world.one(FAILING)]
    assert world.one(FAILING).commands == ("kubectl -n shop get secret/glaze",)


@pytest.mark.parametrize("kind", ["Kiln", ""])
@pytest.mark.parametrize("is_deleted", [False, True])
def test_an_object_that_is_ready_or_gone_ends_its_failure(kind, is_deleted):
    world = Pottery()
    world.put("big", failed())
    back_off(world, kind=kind)
    world.wait(5)
    world.delete("big") if is_deleted else world.put("big", ready())
    world.wait(15)
    assert [each.state for each in world.findings() if each.fired_at] == ["resolved"] * 2


def test_an_object_that_says_ready_throughout_overrules_nothing():
    world = Pottery()
    world.put("big", ready())
    world.wait(1)
    back_off(world)
    world.wait(1)
    world.put("big", ready(observedGeneration=1), generation=2)
    world.put("big", ready(observedGeneration=2))
    world.wait(60)
    assert world.alerts() == [FAILING]


def test_one_namespaces_log_does_not_take_the_alert_of_another():
    world = Pottery()
    for namespace in ("shop", "far"):
        world.put("big", failed("the flue is broken"), namespace=namespace)
    world.repeat(lambda: fail(world), every=10, during=400)
    assert world.alerts() == [NOT_READY, FAILING]


def test_one_ready_object_does_not_end_the_failure_of_another():
    world = Pottery()
    world.put("big", failed())
    world.repeat(lambda: (fail(world), fail(world, "small")), every=10, during=200)
    world.wait(1)
    world.put("big", ready())
    world.wait(15)
    assert "shop/big" not in world.one(FAILING).message
    assert world.one(FAILING).description.members == [ObjectRef("Kiln", "shop", "small")]
    assert world.alerts() == [FAILING]


def test_a_broken_object_keeps_the_finding_open_when_the_log_goes_quiet():
    world = Pottery()
    world.put("big", failed())
    world.repeat(lambda: fail(world), every=10, during=130)
    world.repeat(lambda: None, every=60, during=7200)
    assert (world.states(FAILING), world.alerts()) == (["firing"], [FAILING])
    world.put("big", ready())
    world.wait(15)
    assert world.alerts() == []


def test_a_terminal_failure_that_the_log_bears_out_fires_at_once():
    world = Pottery()
    for name, error in (("big", NO_SECRET), ("quiet", "cannot fire")):
        stalled = {"type": "Stalled", "status": "True", "message": error}
        world.put(name, {"conditions": [stalled]})
    fail(world)
    world.wait(1)
    assert [each.description.members[0].name for each in world.findings(NOT_READY)] == ["big"]
    assert world.alerts() == [NOT_READY]


def test_the_log_of_objects_that_only_wait_is_an_effect_of_their_root():
    world = Pottery()
    world.put("big", failed())
    world.put("vase", failed("no kiln"), kind="Pot", spec={"kilnRef": {"name": "big"}})
    world.repeat(lambda: fail(world, "vase", "no kiln", "Pot"), every=10, during=700)
    assert world.alerts() == [NOT_READY]
    assert world.one(FAILING).causes == [world.one(NOT_READY)]


def test_a_dead_webhook_lists_the_objects_that_it_holds_up():
    world = Pottery()
    world.put("small", failed(DEAD_WEBHOOK))
    world.repeat(lambda: fail(world, error=DEAD_WEBHOOK), every=10, during=400)
    assert world.alerts() == ["WebhookFailing"]
    assert "; it holds up Kiln shop/small" in world.one("WebhookFailing").message


def test_a_tenant_is_told_only_how_many_objects_it_holds_up_elsewhere():
    world = Pottery(register=False)
    world.register(TENANT, [TENANT_LOG])
    world.put("big", failed(), manager="potter")
    world.put("vase", waiting(), kind="Pot", spec={"kilnRef": {"name": "big"}})
    world.repeat(lambda: fail(world, log=TENANT_LOG), every=10, during=400)

    finding = world.one(FAILING)
    seen = seen_on(finding, ObjectRef(KIND, TENANT.namespace, TENANT.name), "ctrlwatch")
    assert "it holds up Pot shop/vase" in finding.message
    assert "it holds up 1 object in another namespace" in seen.message


def test_the_log_of_a_tenant_without_access_neither_explains_nor_follows_an_object():
    world = Pottery()
    world.register(TENANT, [TENANT_LOG])
    world.powerless.add(TENANT)
    world.put("big", failed())
    back_off(world, log=TENANT_LOG)
    assert world.alerts() == [NOT_READY, FAILING]
    world.wait(1)
    world.put("big", ready())
    world.wait(30)
    assert world.alerts() == [FAILING]


def test_a_warning_supplies_the_cause():
    world = Pottery()
    world.put("big", failed("could not get the recipe"))
    world.warn("big", NO_SECRET)
    world.wait(300)
    assert "(Secret shop/glaze is missing)" in world.one(NOT_READY).message


@pytest.mark.parametrize(("text", "alerts"), [("no gas", [NOT_READY]), ("gas not ready yet", [])])
def test_a_warning_that_goes_on_bears_out_a_wait_unless_it_tells_of_one(text, alerts):
    world = Pottery()
    world.put("big", waiting())
    since = world.now
    world.repeat(lambda: world.warn("big", text, count=9, since=since), every=60, during=400)
    assert world.alerts() == alerts


@pytest.mark.parametrize("after", [0, 180])
def test_one_warning_and_one_error_during_a_wait_bear_out_nothing(after):
    world = Pottery()
    world.put("big", waiting())
    world.wait(after)
    world.warn("big", "no gas")
    fail(world, error="no gas")
    world.wait(600)
    assert world.findings() == []


def test_a_long_wait_quotes_the_warning_of_its_pod():
    world = Pottery()
    world.put("big", waiting())
    world.repeat(
        lambda: world.warn("big-0", "no node", kind="Pod", api="v1"), every=300, during=1800
    )
    assert "Warning on Pod shop/big-0 FailedFiring: no node" in world.one(NOT_READY).message
    assert world.alerts() == []


def keep_warning(world, seconds, kind="HorizontalPodAutoscaler", every=60):
    since = world.now
    for count in range(1, seconds // every + 2):
        world.warn("web", NO_METRICS, kind=kind, api="autoscaling/v2", count=count, since=since)
        world.wait(every)


def test_a_warning_that_goes_on_for_half_an_hour_is_a_failing_reconcile():
    world = Pottery()
    keep_warning(world, 1800)
    finding = world.one(FAILING)
    assert finding.state == "firing"
    assert "metrics-server" in finding.advice and "CRD" not in finding.advice
    world.wait(1100)
    assert finding.state == "resolved"


@pytest.mark.parametrize(
    "options",
    [{"seconds": 1700}, {"seconds": 7200, "kind": "Pod"}, {"seconds": 86400, "every": 1500}],
)
def test_no_other_warning_alerts(options):
    world = Pottery()
    keep_warning(world, **options)
    assert world.findings() == []


@pytest.mark.parametrize(
    ("reason", "text"),
    [("PolicyViolation", "a label check has failed"), ("FailedToUpdate", CONFLICT)],
)
def test_a_warning_that_tells_of_no_failed_reconcile_is_nothing(reason, text):
    world = Pottery()
    world.warn("web", text, kind="Service", reason=reason, count=99, since=world.now - 3600)
    assert world.findings() == []


def test_a_warning_on_an_object_that_says_it_is_ready_is_nothing():
    world = Pottery()
    world.put("web", ready())
    keep_warning(world, 3600, kind="Kiln")
    assert world.findings() == []


def test_warnings_that_differ_in_a_request_id_count_together():
    world = Pottery()
    for number in range(12):
        world.warn("web", f"creating it: over the limit, {number}", kind="Service", event=number)
        world.wait(180)
    assert world.alerts() == [FAILING]


@pytest.mark.parametrize(
    ("error", "command"),
    [
        ('Secret \\"glaze\\" not found', "kubectl -n shop get secret/glaze"),
        ('in namespace "far": secrets "glaze" not found', "kubectl -n far get secret/glaze"),
        ("configmap far/recipes not found", "kubectl -n far get configmap/recipes"),
        (
            'Fuel.gas.example.com "mains" not found',
            "kubectl -n shop get fuel.gas.example.com/mains",
        ),
        ('Kiln.pottery.example.com "big" not found', "kubectl -n shop describe kiln/big"),
        ('key "colour" not found', "kubectl -n shop describe kiln/big"),
        ("the secret is not found", "kubectl -n shop describe kiln/big"),
        ('secrets "a;reboot" not found', "kubectl -n shop describe kiln/big"),
        (NO_METRICS, "kubectl get apiservices"),
    ],
)
def test_the_command_checks_what_is_missing(error, command):
    world = Pottery()
    world.repeat(lambda: fail(world, error=error), every=10, during=130)
    assert world.one(FAILING).commands == (command,)
