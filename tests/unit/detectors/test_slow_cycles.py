"""Long waits, and Helm releases that are upgraded over and over."""

from itertools import accumulate

import pytest

from ctrlwatch.logs.reader import LogReader
from ctrlwatch.model.log_signals import ReconcileFailed, ReleaseUpgraded, WaitLogged
from ctrlwatch.model.refs import ReconcileKey
from ctrlwatch.model.write_signals import ApiKind
from ctrlwatch.objects.statuses import object_status
from tests.unit.diagnosing import every, findings, line, states
from tests.unit.logs.reading import NOW, SOURCE
from tests.unit.world import START, World

LOOP = "ReconcileLoop"
REF = 'namespace="shop" name="basket"'
KEY = ReconcileKey("basket", "shop", "basket")
WAITS = f'"Waiting for the till to open" {REF}'
UPGRADED = f'"Upgraded release" {REF}'


@pytest.mark.parametrize("period", [5, 30, 120])
@pytest.mark.parametrize(
    "message",
    [
        WAITS,
        f'{WAITS} reconcileID="r{{n}}" elapsed="{{n}}s"',
        '"2 tills are not ready" Request.Namespace="shop" Request.Name="basket"',
        'Pricing of "shop/basket" is blocked by a stock count, for {n}s now',
    ],
)
def test_half_an_hour_of_the_same_wait_is_told_as_info(message, period):
    found = findings(every(period, 1800, message, "I"))[LOOP]
    assert (found.state, found.severity, found.subject.path) == ("firing", "info", "shop/basket")
    assert "has been waiting to reconcile shop/basket for 30m" in found.message


def test_a_wait_is_found_between_the_starts_of_its_reconciles():
    starts = every(10, 1800, f'"Reconciling" {REF}', "I")
    assert states(starts + every(10, 1800, WAITS, "I", start=0.1)) == {LOOP: "firing"}


def test_a_wait_is_followed_where_sampling_is_sparse():
    log = every(1, 2400, "swept aisle {n}", "I") + every(10, 2400, WAITS, "I", start=0.5)
    reader = LogReader(SOURCE, now=NOW, samples_densely=False)
    assert len(reader.feed("".join(sorted(log)).encode()) + reader.finish()) > 200


@pytest.mark.parametrize(
    "log",
    [
        pytest.param(every(5, 1200, WAITS, "I"), id="twenty minutes"),
        pytest.param([*every(5, 1800, WAITS, "I"), line(1900, "open", "I")], id="it is over"),
        pytest.param(every(600, 7200, WAITS, "I"), id="a moment at each resync"),
        pytest.param(every(5, 1800, f'"{{n}} tills are not ready" {REF}', "I"), id="progress"),
        pytest.param(every(5, 1800, f'{WAITS} till="t{{n}}"', "I"), id="one after another"),
        pytest.param(every(5, 1800, f'"Waiting for the next sale" {REF}', "I"), id="idle"),
        pytest.param(every(5, 1800, f'"Waiting for 5s" {REF}', "I"), id="a sleep"),
        pytest.param(every(5, 1800, f'"0 tills are not ready" {REF}', "I"), id="none"),
        pytest.param(every(5, 1800, "Waiting for the till to open", "I"), id="no object"),
    ],
)
def test_a_normal_wait_is_quiet(log):
    assert states(log) == {}


def test_an_object_that_fails_is_not_also_waiting():
    errors = every(20, 1800, "cannot price shop/basket: no tariff")
    assert states(every(5, 1800, WAITS, "I") + errors) == {"ReconcileFailing": "firing"}


def test_objects_that_wait_alike_are_one_finding():
    waits = [WAITS.replace("basket", name) for name in ("red", "blue")]
    found = findings([one for wait in waits for one in every(10, 1800, wait, "I")])[LOOP]
    assert found.description.details == {"waitingSeconds": 1800, "objectCount": 2}


def test_a_wait_fires_once_in_a_cluster_and_ends_with_its_lines():
    world = World()
    world.repeat(lambda: world.log(WaitLogged, KEY, "no till yet", 1), every=30, during=1470)
    assert world.findings() == []
    world.repeat(lambda: world.log(WaitLogged, KEY, "no till yet", 1), every=30, during=300)
    assert world.states(LOOP) == ["firing"]
    world.repeat(lambda: None, every=10, during=150)
    assert world.states(LOOP) == ["resolved"]


def test_the_wait_of_an_object_that_is_ready_is_harmless():
    world = World()
    status = {"conditions": [{"type": "Ready", "status": "True"}]}
    body = {"metadata": {"namespace": "shop", "name": "basket"}, "status": status}
    world.engine.feed(object_status(ApiKind("Basket", "shop.io/v1"), body, START))
    world.repeat(lambda: world.log(WaitLogged, KEY, "no till yet", 1), every=30, during=1800)
    assert world.findings() == []


def upgrades(*gaps):
    return [line(second, UPGRADED, "I") for second in accumulate((0, *gaps))]


@pytest.mark.parametrize(("period", "pace"), [(61, "1m"), (180, "3m"), (600, "10m")])
def test_an_upgrade_at_every_resync_is_a_loop(period, pace):
    found = findings(upgrades(*[period] * 11))[LOOP]
    assert (found.state, found.severity, found.count) == ("firing", "warning", 12)
    assert found.message.endswith(f"the Helm release of shop/basket about every {pace}")


def test_many_uneven_upgrades_are_a_loop_too():
    assert states(upgrades(*[20, 70, 45] * 6)) == {LOOP: "firing"}


@pytest.mark.parametrize(
    "gaps",
    [
        pytest.param((), id="one"),
        pytest.param((60,) * 7, id="a few minutes"),
        pytest.param((300, 900, 120, 1500, 400, 200, 700, 1300), id="a day's deployments"),
        pytest.param((3600,) * 12, id="an hourly pipeline"),
    ],
)
def test_upgrades_that_someone_may_have_asked_for_are_quiet(gaps):
    assert states(upgrades(*gaps)) == {}


def upgrade(world, times, period=300):
    for _ in range(times):
        world.log(ReleaseUpgraded, KEY)
        world.repeat(lambda: None, every=20, during=period)


def test_upgrades_further_apart_than_resolve_after_are_one_episode():
    world = World()
    upgrade(world, 9)
    assert (world.states(LOOP), world.one(LOOP).count) == (["firing"], 9)
    world.repeat(lambda: None, every=20, during=540)
    assert world.states(LOOP) == ["resolved"]


def test_an_adopted_loop_of_upgrades_goes_on():
    before, after = World(), World()
    upgrade(before, 12, 60)
    after.now = before.now
    after.register()
    after.engine.adopt(before.one(LOOP), after.now)
    upgrade(after, 4, 120)
    assert after.states(LOOP) == ["firing"]


def test_retries_of_a_failing_upgrade_are_no_loop():
    world = World()
    for _ in range(20):
        upgrade(world, 1, 60)
        world.log(ReconcileFailed, KEY, "the hook timed out")
    assert world.fired() == ["ReconcileFailing"]


def test_errors_after_a_start_line_are_retries_and_no_slow_reconcile():
    errors = every(3, 90, f'"Cannot price" err="no tariff" {REF}', start=1)
    log = [line(0, f'"Reconciling" {REF}', "I"), *errors]
    assert "ReconcileSlow" not in states(log)
    assert "ReconcileSlow" in states([one.replace(REF, f'{REF} reconcileID="r1"') for one in log])
