"""Custom resources and Events in a must-gather, and in what kubectl prints."""

import json

import pytest
import yaml

from tests.unit.bundles import saved
from tests.unit.bundles.saved import END, MustGather, condition, listed, manifest, only, states

API = "pottery.example.com/v1"


def kiln(name, since=0, **more):
    broken = condition("Ready", False, since, reason="FiringFailed", **more)
    return manifest(API, "Kiln", name, "shop", status={"conditions": [broken]})


def event(kind, message, first, last):
    about = {"apiVersion": API, "kind": "Kiln", "namespace": "shop", "name": "big"}
    times = {"firstTimestamp": saved.stamp(first), "lastTimestamp": saved.stamp(last)}
    fields = {"type": kind, "involvedObject": about, "reason": "Cold", "message": message, **times}
    return manifest("v1", "Event", f"big.{kind}".lower(), "shop", **fields)


@pytest.fixture
def report(tmp_path):
    return lambda files: saved.report(saved.write_folder(tmp_path, files))


def test_a_must_gather_has_the_status_and_the_cause_in_an_event(report):
    gather = MustGather().add(kiln("big"))
    events = event("Normal", "lit", 0, 1), event("Warning", 'secrets "glaze" not found', 0, END)
    gather["namespaces/shop/core/events.yaml"] = yaml.safe_dump(listed(*events, kind="EventList"))

    result = report(gather)

    assert states(result) == [("ObjectNotReady", "firing")]
    assert only(result, "ObjectNotReady")["details"]["missing"] == "Secret shop/glaze"


@pytest.mark.parametrize("dump", [yaml.safe_dump, json.dumps])
def test_one_object_alone_does_not_tell_how_long_it_has_failed(report, dump):
    assert states(report({"kiln.txt": dump(kiln("big"))})) == [("ObjectNotReady", "pending")]


def test_a_warning_dates_a_condition_whose_time_moves_at_each_retry(report):
    error = "failed to fetch the recipe: no such host"
    objects = kiln("big", END - 5, message=error), event("Warning", error, 10, END)
    result = report({"all.yaml": yaml.safe_dump(listed(*objects))})
    assert states(result) == [("ObjectNotReady", "firing")]
    assert only(result, "ObjectNotReady")["firstSeen"] == saved.stamp(10)


@pytest.mark.parametrize(("ready_since", "state"), [(END - 30, "resolved"), (0, "firing")])
def test_an_error_about_an_object_that_has_since_become_ready_is_history(
    report, ready_since, state
):
    key = 'controller="kiln" Kiln="shop/big" name="big" namespace="shop"'
    failure = f'"Reconciler error" err="no gas" {key}'
    log = saved.pod_log(*((second, failure) for second in range(END - 400, END - 50, 20)))
    log = log.replace("Z W", "Z E")
    fine = {"conditions": [condition("Ready", True, ready_since)]}
    gather = MustGather().add(manifest(API, "Kiln", "big", "shop", status=fine))
    result = report(gather.add_pod(saved.pod("shop", "kiln-operator"), log))
    assert states(result) == [("ReconcileFailing", state)]


BROKEN = [condition("Ready", False, 0, reason="FiringFailed")]


@pytest.mark.parametrize(
    "status",
    [
        {"error": {"message": "no shelf"}, "notes": ["padding"] * 300},
        {"resources": [{"conditions": BROKEN}]},
        {"conditions": BROKEN},
    ],
)
def test_yaml_and_json_read_alike(tmp_path, status):
    body = manifest(API, "Kiln", "big", "shop", status=status)
    body["metadata"]["managedFields"] = [
        {"manager": "potter", "time": saved.stamp(1), "fieldsV1": {"f:status": {"f:a": {}}}}
    ]
    said = [
        only(saved.report("-", stdin=dump(body)), "ObjectNotReady")["message"]
        for dump in (yaml.safe_dump, json.dumps)
    ]
    assert said[0] == said[1] and "the controller is potter" in said[0]


@pytest.mark.parametrize("pause", [600, 7200])
def test_of_two_captures_of_one_cluster_the_later_is_not_hidden(report, pause):
    fine = manifest(API, "Kiln", "big", "shop", status={"phase": "Ready"})
    before, after = (
        MustGather(END - pause - 60, END - pause).add(fine),
        MustGather().add(kiln("big")),
    )
    parts = {"before": before, "after": after}
    files = {f"{name}/{path}": text for name in parts for path, text in parts[name].items()}
    assert states(report(files)) == [("ObjectNotReady", "firing")]


def test_dumps_of_two_clusters_stay_apart(report):
    fine = manifest(API, "Kiln", "big", "shop", status={"phase": "Ready"})
    dumps = {"prod": (saved.node("oak", END), kiln("big")), "stage": (saved.node("elm"), fine)}
    result = report({f"{name}/all.yaml": yaml.safe_dump(listed(*dumps[name])) for name in dumps})
    assert only(result, "ObjectNotReady")["details"]["inCluster"] == "prod"


def test_the_paused_objects_of_every_cluster_are_listed(report):
    def dump(name):
        paused = manifest(API, "Kiln", name, "shop", spec={"paused": True})
        return yaml.safe_dump(listed(saved.node(name, END), paused))

    result = report({"prod/all.yaml": dump("oak"), "stage/all.yaml": dump("elm")})
    assert [each["name"] for each in result["stats"]["paused"]] == ["oak", "elm"]
