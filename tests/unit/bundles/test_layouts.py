"""Logs and objects are found wherever a collector puts them, and the rest is counted."""

import json

import pytest
import yaml

from tests.unit.bundles import saved
from tests.unit.bundles.saved import END, MustGather, denials, listed, node, only, pod_log, states

POD = "till-6d5f7c9b44-x2x4z"
LOG = pod_log(*denials())


@pytest.fixture(params=["folder", "tar", "reversed tar", "zip in a zip"])
def report(request, tmp_path):
    def of(files):
        if request.param == "folder":
            return saved.report(saved.write_folder(tmp_path, files))
        if request.param == "zip in a zip":
            return saved.report("-", stdin=saved.zipped({"inner.zip": saved.zipped(files)}))
        in_order = sorted(files.items(), reverse=request.param == "reversed tar")
        return saved.report("-", stdin=saved.tarred(dict(in_order)))

    return of


def named_pod(name, created=0):
    body = saved.pod("shop", "till")
    body["metadata"] |= {"name": name, "creationTimestamp": saved.stamp(created)}
    return body


def without_kind(body):
    return {key: value for key, value in body.items() if key not in ("kind", "apiVersion")}


def unused(result):
    return {entry["what"]: entry["count"] for entry in result["stats"]["unused"]}


def whose(result):
    finding = only(result, "LeaseDenied")
    return finding["controllerNamespace"], finding["controller"]


@pytest.mark.parametrize(
    "path",
    [
        f"hub/namespaces/shop/pods/{POD}/manager/current.log",
        f"conditional/namespaces/shop/pods/{POD}/containers/manager/logs/last-50-lines.log",
        f"config/pod/shop/logs/{POD}/manager_previous.log",
        f"config/pod/shop/logs/{POD}/errors.log",
        f"logs/shop/{POD}/manager.log.1",
        f"cluster-resources/pods/logs/shop/{POD}/manager-previous.log",
        f"shop_{POD}.log",
        f"shop_{POD}_manager.log",
    ],
)
def test_the_path_alone_gives_namespace_and_workload(report, path):
    assert whose(report({path: LOG})) == ("shop", "till")


@pytest.mark.parametrize(
    "path",
    [
        "shop_solo.log",
        "podlogs/shop-solo-previous",
        "solo-manager.log",
        "logs/shop/solo/manager.log",
        "solo/logs.txt",
    ],
)
def test_a_log_joins_the_pod_that_its_path_names_and_shares_its_clock(report, path):
    result = report({path: LOG, "all.yaml": yaml.safe_dump(listed(named_pod("solo", END)))})
    assert whose(result) == ("shop", "till")
    assert states(result) == [("LeaseDenied", "resolved")]


@pytest.mark.parametrize("path", ["solo-operator.log", "logs/monday/run-2/op.log", "pay_solo.log"])
def test_a_name_that_only_resembles_a_pods_joins_none(report, path):
    result = report({path: LOG, "all.yaml": yaml.safe_dump(listed(named_pod("solo", END)))})
    assert whose(result) == (None, path.rpartition("/")[2])


def test_objects_without_a_kind_take_that_of_their_path(report):
    degraded = saved.condition("Degraded", True, 60, message="the gate is stuck")
    gate = saved.manifest("", "", "gate", status={"conditions": [degraded]})
    event = {"lastTimestamp": saved.stamp(END), "reason": "Slow", "type": "Warning"}
    files = {
        "config/clusteroperator/gate.json": without_kind(gate),
        "config/node/oak.json": without_kind(node("oak")),
        f"config/pod/shop/{POD}.json": without_kind(named_pod(POD)),
        "config/alerts.json": [{"labels": {"alertname": "Watchdog"}}],
        "events/shop.json": {"items": [event]},
    }
    result = report({name: json.dumps(body) for name, body in files.items()})
    assert only(result, "ObjectNotReady")["subjects"][0]["kind"] == "ClusterOperator"
    assert result["stats"]["objects"] == {"Node": 1, "Pod": 1, "custom resource": 1}
    assert result["stats"]["asOf"] == saved.stamp(END)
    assert unused(result) == {"Events that name no object": 1, "neither logs nor objects": 1}


def test_a_support_bundles_bare_list_takes_the_kind_of_its_folder(report):
    files = {"cluster-resources/pods/shop.json": json.dumps([without_kind(named_pod(POD))])}
    assert report(files)["stats"]["objects"] == {"Pod": 1}


def test_a_rancher_bundle_has_its_own_time_and_says_what_was_not_read(report):
    result = report(
        {
            "metadata.yaml": f'bundleversion: 0.1.0\nbundlecreatedat: "{saved.stamp(END)}"\n',
            "bundleGenerationError.log": "Failed to get a list\n",
            f"logs/shop/{POD}/manager.log": LOG,
            "nodes/oak.zip": saved.zipped({"kubelet.log": LOG}),
            "notes.md": "It broke on Monday.\n",
            "yamls/cluster/v1/nodes.yaml": yaml.safe_dump(listed(node("oak"))),
            "yamls/namespaced/shop/v1/services.yaml": yaml.safe_dump(listed()),
        }
    )
    assert (states(result), result["stats"]["sources"]) == ([("LeaseDenied", "resolved")], 1)
    assert result["stats"]["asOf"] == saved.stamp(END)
    assert unused(result) == {
        "the collector's own": 1,
        "host and audit logs": 1,
        "neither logs nor objects": 1,
        "objects with nothing to judge": 1,
    }


def test_a_log_in_an_unknown_place_of_a_capture_is_read_on_its_clock(report):
    result = report(MustGather().add(node("oak")) | {"plugin/out/till.log": LOG})
    assert states(result) == [("LeaseDenied", "resolved")]


def under(folder, files):
    return {f"{folder}/{name}": text for name, text in files.items()}


def cluster(node_name, uid=None, ended=END):
    body = node(node_name)
    body["metadata"]["uid"] = uid
    log = pod_log(*denials(END - 60, END))
    return MustGather(ended - 10, ended).add(body).add_pod(saved.pod("shop", "till"), log)


@pytest.mark.parametrize("other", [("elm", None), ("oak", "2")], ids=["by name", "by uid"])
def test_clusters_stay_apart_each_on_its_own_clock(report, other):
    result = report(under("hub", cluster("oak", "1")) | under("edge", cluster(*other, 2 * END)))
    found = {each["details"]["inCluster"]: each for each in result["findings"]}
    assert {name: each["state"] for name, each in found.items()} == {
        "hub": "firing",
        "edge": "resolved",
    }
    assert found["hub"]["id"] != found["edge"]["id"]
    assert found["hub"]["message"].startswith("[hub] till ")
    assert result["stats"]["objects"] == {"Node": 2, "Pod": 2}


def test_causes_stay_within_their_cluster(report):
    result = report(under("hub", saved.troubled_cluster()) | under("edge", cluster("ash")))
    lost = [each for each in result["findings"] if each["reason"] == "LeaderElectionLost"]
    assert [each["causedBy"] for each in lost] == [[only(result, "APIServerOutage")["id"]]] * 4


def test_the_images_of_one_must_gather_are_one_cluster(report):
    nodes = MustGather().add(node("oak"), node("elm"))
    result = report(under("one", nodes) | under("two", MustGather().add(saved.profile("oak"))))
    assert only(result, "TunedProfileLate")["subject"]["name"] == "elm"
    assert result["stats"]["clusters"] == []


def test_the_contexts_of_kubectl_gather_stay_apart_without_nodes(report):
    logs = {f"namespaces/shop/pods/{POD}/manager/current.log": LOG}
    result = report(under("hub", logs) | under("edge", logs))
    assert [each["details"]["inCluster"] for each in result["findings"]] == ["edge", "hub"]
