"""A snapshot's objects tell whether the failures in its logs are over."""

import pytest

from tests.unit.bundles import saved
from tests.unit.bundles.saved import END, MustGather, condition, manifest, states

LAST_FAILURE = END - 800
KEYLESS = "DoorController reconciliation failed: the door has no handle"
KEYED = '"Reconciler error" err="no gas" controller="kiln" Kiln="shop/big" name="big"'
QUICKLY = range(LAST_FAILURE - 600, LAST_FAILURE + 1, 10)
BACKING_OFF = [LAST_FAILURE - 1310 + 0.005 * 2**attempt for attempt in range(19)]


def platform(kind, name, since, available=True):
    status = {"conditions": [condition("Available", available, since)]}
    return manifest("config.openshift.io/v1", kind, name, status=status)


def kiln(name, namespace):
    status = {"conditions": [condition("Ready", True, 0)]}
    return manifest("pottery.example.com/v1", "Kiln", name, namespace, status=status)


@pytest.fixture
def state(tmp_path):
    def judge(*objects, message=KEYLESS, times=QUICKLY, started=0, home="openshift-doors"):
        pod = saved.pod(home, "door-operator")
        pod["status"]["containerStatuses"][0]["state"]["running"]["startedAt"] = saved.stamp(
            started
        )
        log = saved.pod_log(*((second, message) for second in times)).replace("Z W", "Z E")
        gather = MustGather().add(*objects).add_pod(pod, log)
        found = dict(states(saved.report(saved.write_folder(tmp_path, gather))))
        return found["ReconcileFailing"]

    return judge


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (platform("ClusterVersion", "version", LAST_FAILURE + 100), "resolved"),
        (platform("ClusterVersion", "version", LAST_FAILURE - 100), "firing"),
        (platform("ClusterOperator", "door", LAST_FAILURE + 5), "resolved"),
        (platform("ClusterOperator", "door", LAST_FAILURE + 5, available=False), "firing"),
        (platform("ClusterOperator", "window", LAST_FAILURE + 5), "firing"),
    ],
)
def test_failures_are_over_once_the_cluster_or_their_operator_has_become_ready(
    state, body, expected
):
    assert state(body) == expected


@pytest.mark.parametrize(
    "options",
    [{"times": BACKING_OFF}, {"times": [*BACKING_OFF, LAST_FAILURE + 5]}, {"home": "doors"}],
)
def test_one_goes_on_if_its_retry_is_not_yet_due_or_it_is_not_the_platforms(state, options):
    installed = platform("ClusterVersion", "version", LAST_FAILURE + 100)
    assert state(installed, **options) == "firing"


@pytest.mark.parametrize(("started", "expected"), [(END - 700, "resolved"), (END - 100, "firing")])
def test_a_process_that_has_run_for_a_while_without_them_has_got_past_them(
    state, started, expected
):
    assert state(started=started) == expected


@pytest.mark.parametrize(("namespace", "expected"), [("shop", "resolved"), ("far", "firing")])
def test_an_object_that_is_not_among_its_like_has_gone(state, namespace, expected):
    assert state(kiln("small", namespace), message=f'{KEYED} namespace="shop"') == expected
