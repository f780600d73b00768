"""Each headline fault shows in `kubectl describe` and /metrics, and then resolves."""

from tests.cluster.operator import scenes
from tests.cluster.operator.scenes import TUNING_LOCK, TUNING_OPERATOR, see_fire, see_resolve
from tests.harness import objects
from tests.harness.objects import TUNING_NAMESPACE
from tests.harness.waiting import wait_for


def test_a_looping_object(cluster, api, namespace, kubelet, run_operator):
    operator = run_operator(thresholds=["ReconcileLoop.for=2s", "ReconcileLoop.resolveAfter=3s"])
    pod = scenes.run_registered(api, kubelet, namespace, "widgets")
    assert "no successful reconcile" in scenes.status(api, "widgets", namespace)["visibility"]

    stop = kubelet.keep_writing(pod, lambda: scenes.reconciling("spinner"), every=0.05)
    assert "shop/spinner" in see_fire(
        cluster, operator, "ReconcileLoop", "pod", "widgets", namespace
    )
    see_fire(cluster, operator, "ReconcileLoop", "watchedcontroller", "widgets", namespace)
    assert operator.metric("ctrlwatch_finding_info", subject_name="spinner") == 1
    assert operator.metric("ctrlwatch_reconciles_total", controller="widgets") >= 30
    scenes.await_finding(api, "widgets", namespace, "ReconcileLoop")
    overview = cluster.kubectl("get", "watchedcontrollers", "-A").splitlines()[1].split()
    assert overview[:6] == [namespace, "widgets", "True", "False", "1", "1"]

    stop()
    see_resolve(cluster, operator, "ReconcileLoop", "pod", "widgets", namespace)
    wait_for(lambda: scenes.conditions(api, "widgets", namespace)["Healthy"]["status"] == "True")
    status = scenes.status(api, "widgets", namespace)
    assert "findings" not in status and "no successful" not in status.get("visibility", "")


def test_a_denied_lease_is_cured_by_the_suggested_command_and_little_is_written(
    cluster, api, namespace, run_operator, run_controller_manager
):
    name = "kube-controller-manager"
    operator = run_operator(thresholds=["LeaseDenied.for=2s"])
    run_controller_manager(namespace, "no-rights", "--leader-elect-retry-period=1s")
    api.apply(objects.watched_controller(name, namespace))

    assert "no-rights" in see_fire(cluster, operator, "LeaseDenied", "pod", name, namespace)
    assert operator.metric("ctrlwatch_findings", reason="LeaseDenied", severity="critical") == 1
    assert operator.metric("ctrlwatch_lease_denials_total", controller=name) >= 2

    def commands():
        fix = scenes.await_finding(api, name, namespace, "LeaseDenied")["fix"]
        return [line for line in fix.splitlines() if "create rolebinding" in line]

    cluster.shell("\n".join(wait_for(commands)))
    see_resolve(cluster, operator, "LeaseDenied", "pod", name, namespace)
    holder = api.get("Lease", name, namespace)["spec"]["holderIdentity"]
    wait_for(lambda: scenes.status(api, name, namespace).get("leader") == holder)
    assert {write.resource for write in cluster.writes(operator.user)} == {
        "events",
        "watchedcontrollers/status",
        "subjectaccessreviews",
        "configmaps",
    }


def test_watched_objects_are_never_written(cluster, api, namespace, kubelet, run_operator):
    """Left to its defaults, kopf strips this finalizer from whatever it watches."""
    api.apply(objects.node("worker-1"))
    api.apply(objects.lease("lock", namespace, "someone"))
    api.apply(objects.managed_cluster("edge-1", accepted=False))
    api.patch("Node", "worker-1", metadata={"finalizers": ["kopf.zalando.org/KopfFinalizerMarker"]})
    try:
        operator = run_operator("--leader-lease=ctrlwatch", thresholds=["TunedProfileLate.for=1s"])
        scenes.run_registered(api, kubelet, namespace, "widgets")
        wait_for(
            lambda: {"TunedProfileLate", "ManagedClusterLeaseDenied"} <= scenes.warnings(cluster)
        )
    finally:
        api.patch("Node", "worker-1", metadata={"finalizers": None})
    operator.terminate()

    others = {(w.resource, w.name) for w in cluster.writes(operator.user) if w.resource != "events"}
    own = {("configmaps", f"ctrlwatch-{name}") for name in ("findings", "history", "mutes")}
    assert others - own == {("watchedcontrollers/status", "widgets"), ("leases", "ctrlwatch")}


def test_a_node_without_a_profile(cluster, api, run_operator):
    operator = run_operator(thresholds=["TunedProfileLate.for=2s"])
    api.apply(objects.node("worker-7"))
    see_fire(cluster, operator, "TunedProfileLate", "node", "worker-7")
    assert operator.metric("ctrlwatch_tuned_nodes_waiting") == 1

    api.apply(objects.profile("worker-7"))
    see_resolve(cluster, operator, "TunedProfileLate", "node", "worker-7")
    assert operator.metric("ctrlwatch_tuned_nodes_waiting") == 0
    assert operator.metric("ctrlwatch_tuned_profile_wait_seconds_count") == 1
    assert operator.metric("ctrlwatch_tuned_profile_wait_seconds_sum") >= 1


def test_a_nodes_event_names_the_denied_lease_as_its_cause(
    cluster, api, namespace, kubelet, run_operator
):
    operator = run_operator(thresholds=["TunedProfileLate.for=2s", "LeaseDenied.for=1s"])
    pod = kubelet.run_pod(TUNING_NAMESPACE, "tuner", {"name": TUNING_OPERATOR})
    api.apply(objects.watched_controller(TUNING_OPERATOR, namespace, preset=TUNING_OPERATOR))
    kubelet.keep_writing(pod, lambda: scenes.denied(TUNING_NAMESPACE, TUNING_LOCK), every=0.5)
    wait_for(lambda: "LeaseDenied" in operator.firing())

    api.apply(objects.node("worker-7"))
    line = see_fire(cluster, operator, "TunedProfileLate", "node", "worker-7")
    cause = line.partition(" because ")[2]
    assert TUNING_OPERATOR in cause
    assert "denied" in cause
    assert operator.metric("ctrlwatch_findings", reason="TunedProfileLate", caused="true") == 1
    assert operator.metric("ctrlwatch_findings", reason="LeaseDenied", caused="false") == 1


def test_a_degraded_profile_is_explained_by_the_tuned_pods_log(cluster, api, kubelet, run_operator):
    api.apply(objects.node("worker-2"))
    pod = kubelet.run_pod(TUNING_NAMESPACE, "tuned-x", {"openshift-app": "tuned"}, node="worker-2")
    api.patch("Node", "worker-2", metadata={"labels": {"kubernetes.io/os": "linux"}})
    pod.write("2026-03-01 10:00:00,123 ERROR    tuned.plugins.plugin_sysctl: no such key vm.bogus")
    api.apply(objects.profile("worker-2", "degraded", error="Errors were issued. TuneD stderr: "))
    run_operator(thresholds=["TunedProfileDegraded.for=1s"])

    wait_for(
        lambda: any("vm.bogus" in event["message"] for event in cluster.events()),
        show=lambda: [event["message"] for event in cluster.events()],
    )


def test_a_stale_and_a_denied_managed_cluster(cluster, api, run_operator):
    operator = run_operator()
    scenes.join_cluster(cluster, "edge-1")
    see_fire(cluster, operator, "ManagedClusterLeaseStale", "managedcluster", "edge-1")

    with scenes.renewing(api, lambda: [objects.managed_cluster_lease("edge-1")]):
        see_resolve(cluster, operator, "ManagedClusterLeaseStale", "managedcluster", "edge-1")
        api.patch("ManagedCluster", "edge-1", spec={"hubAcceptsClient": False})
        see_fire(cluster, operator, "ManagedClusterLeaseDenied", "managedcluster", "edge-1")
        api.patch("ManagedCluster", "edge-1", spec={"hubAcceptsClient": True})
        see_resolve(cluster, operator, "ManagedClusterLeaseDenied", "managedcluster", "edge-1")


def test_a_leaderless_controller(cluster, api, namespace, kubelet, run_operator):
    operator = run_operator(thresholds=["LeaderMissing.for=1s"])
    api.apply(objects.lease("lock", namespace, "widgets-old_1", duration=1))
    scenes.run_registered(api, kubelet, namespace, "widgets", lease={"name": "lock"})
    line = see_fire(cluster, operator, "LeaderMissing", "pod", "widgets", namespace)
    assert "widgets-old" in line

    api.apply(objects.lease("lock", namespace, "widgets_2", duration=600))
    see_resolve(cluster, operator, "LeaderMissing", "pod", "widgets", namespace)


def test_an_absent_controller(cluster, api, namespace, kubelet, run_operator):
    operator = run_operator(thresholds=["ControllerAbsent.for=1s"])
    scenes.run_registered(api, kubelet, namespace, "widgets").delete()
    see_fire(cluster, operator, "ControllerAbsent", "watchedcontroller", "widgets", namespace)
    assert "app=widgets" in scenes.await_reading(api, "widgets", namespace, "NoPods")["message"]

    kubelet.run_pod(namespace, "widgets-2", {"app": "widgets"})
    see_resolve(cluster, operator, "ControllerAbsent", "watchedcontroller", "widgets", namespace)
