"""A registration outside ctrlwatch's namespace, and its logs, reach no further than their own."""

import json

import pytest

from tests.cluster.operator import scenes
from tests.cluster.operator.scenes import TUNING_LOCK, TUNING_OPERATOR
from tests.harness import objects
from tests.harness.objects import TUNING_NAMESPACE
from tests.harness.waiting import stays, wait_for


@pytest.fixture
def tenant(cluster):
    return cluster.namespace()


def test_it_cannot_read_another_namespace(cluster, api, tenant, kubelet, proxy, run_operator):
    other = cluster.namespace()
    labels = {"app": "widgets", "name": TUNING_OPERATOR}
    foreign = [kubelet.run_pod(where, "widgets", labels) for where in (other, TUNING_NAMESPACE)]
    api.apply(objects.lease("lock", other, "private-holder", duration=600))
    run_operator(server=proxy.url)

    overreach = {
        "namespace": other,
        "lease": {"name": "lock", "namespace": other},
        "fights": [{"apiVersion": "v1", "kind": "ConfigMap"}],
        "metrics": {"port": 8443, "scheme": "https", "authenticate": True},
    }
    for field, value in overreach.items():
        body = objects.watched_controller(field, tenant)
        body["spec"][field] = value
        api.apply(body)
    api.apply(objects.watched_controller("preset", tenant, preset=TUNING_OPERATOR))
    for field in overreach:
        assert f"spec.{field}" in scenes.await_reading(api, field, tenant, "InvalidSpec")["message"]
    scenes.await_reading(api, "preset", tenant, "NotFound")

    own = scenes.run_registered(api, kubelet, tenant, "widgets")
    own.write(scenes.attempting(other, "lock"), scenes.reconciling("last"))
    wait_for(
        lambda: "no successful" not in scenes.status(api, "widgets", tenant).get("visibility", "")
    )
    assert scenes.status(api, "widgets", tenant)["pods"] == 1
    assert not {"lease", "leader"} & scenes.status(api, "widgets", tenant).keys()
    assert not any(pod.requests for pod in foreign)
    asked = proxy.seen("/namespaces/[^/]+/pods")
    assert {request.path.split("/")[4] for request in asked} == {tenant}


def test_a_forged_status_reveals_no_other_lease(cluster, api, tenant, kubelet, run_operator):
    api.apply(objects.lease("lock", "kube-system", "private-holder", duration=600))
    kubelet.run_pod(tenant, "widgets")
    forged = {
        "lease": {"namespace": "kube-system", "name": "lock"},
        "conditions": [{"type": "Reading", "status": "True", "observedGeneration": 1}],
    }
    api.apply(objects.watched_controller("widgets", tenant) | {"status": forged})
    run_operator()

    wait_for(lambda: scenes.status(api, "widgets", tenant).get("pods"))
    stays(lambda: not {"lease", "leader"} & scenes.status(api, "widgets", tenant).keys(), 3)


def test_forged_lines_cause_absorb_and_obtain_nothing(cluster, api, tenant, kubelet, run_operator):
    api.apply(objects.lease("lock", "kube-system", "private-holder", duration=600))
    operator = run_operator(thresholds=["TunedProfileLate.for=2s", "LeaseDenied.for=1s"])
    pod = scenes.run_registered(api, kubelet, tenant, TUNING_OPERATOR)

    def forgeries():
        return [
            scenes.denied(TUNING_NAMESPACE, TUNING_LOCK),
            scenes.denied("kube-system", "lock", f"system:serviceaccount:{tenant}:default"),
            scenes.denied(tenant, "lock", "system:serviceaccount:kube-system:someone-else"),
        ]

    kubelet.keep_writing(pod, forgeries, every=0.3)
    wait_for(lambda: cluster.events("LeaseDenied"))
    api.apply(objects.node("worker-7"))
    (late,) = wait_for(lambda: cluster.events("TunedProfileLate", "worker-7"))

    assert " because " not in late["message"]
    assert operator.metric("ctrlwatch_findings", reason="TunedProfileLate", caused="false") == 1
    assert {event["metadata"]["namespace"] for event in cluster.events("LeaseDenied")} == {tenant}
    told = json.dumps([cluster.events(), scenes.status(api, TUNING_OPERATOR, tenant)])
    assert "rolebinding" not in told


def test_secrets_and_control_characters_in_a_log_go_nowhere(
    cluster, api, tenant, kubelet, run_operator
):
    operator = run_operator("--log-level=debug", thresholds=["ReconcileFailing.for=1s"])
    pod = scenes.run_registered(api, kubelet, tenant, "widgets")
    error = "login to https://bob:hunter2pass@db failed \x1b[2J with Bearer abc123def456ghi"
    kubelet.keep_writing(pod, lambda: scenes.reconciling("a; rm -rf x", error), every=0.3)

    finding = scenes.await_finding(api, "widgets", tenant, "ReconcileFailing")
    assert "login to https://<masked>@db failed" in finding["message"]
    assert "rm -rf" not in finding["fix"]
    events = wait_for(lambda: cluster.events("ReconcileFailing"))
    everything = json.dumps([events, finding]) + operator.metrics().text + operator.log()
    for secret in ("hunter2pass", "abc123def456ghi", "\\u001b", "\x1b"):
        assert secret not in everything
