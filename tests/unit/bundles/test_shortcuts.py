"""What a capture's reader leaves unparsed for speed, and what it still finds there."""

import contextlib

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from ctrlwatch.bundles.objects import block_yaml
from ctrlwatch.bundles.objects.safe_yaml import load_yaml
from tests.unit.bundles import saved
from tests.unit.bundles.saved import END, MustGather, condition, listed, only, stamp, states

WEBHOOK = (
    'Failed calling webhook, failing closed guard.shop.example: failed calling webhook "guard.shop.'
    'example": Post "https://guard.shop.svc:443/validate": no endpoints available for service'
)


@pytest.fixture
def report(tmp_path):
    return lambda files: saved.report(saved.write_folder(tmp_path, files))


def log(*messages, level="E", every=10):
    """Its last line is at the end of the capture."""
    seconds = range(END - every * (len(messages) - 1), END + 1, every)
    return "".join(
        f"{stamp(second, '%Y-%m-%dT%H:%M:%S.%f000Z')} {saved.klog(second, text, level)}"
        for second, text in zip(seconds, messages, strict=True)
    )


def gather(workload, container, text):
    body = saved.pod("shop", workload)
    body["spec"]["containers"] = [{"name": container}]
    folder = f"namespaces/shop/pods/{body['metadata']['name']}/{container}/{container}/logs"
    return MustGather().add(body) | {f"{folder}/current.log": text}


def test_a_servers_log_is_searched_for_known_faults_and_the_report_says_so(report):
    result = report(gather("api", "kube-apiserver", log(*["watch chan error", WEBHOOK] * 40)))
    assert states(result) == [("WebhookFailing", "firing")]
    assert only(result, "WebhookFailing")["count"] == 40
    assert (result["stats"]["onlySearched"]["count"], result["stats"]["lines"]) == (1, 80)


@pytest.mark.parametrize(
    ("workload", "container", "first", "fires"),
    [
        ("till-operator", "main", "starting", True),
        ("till", "main", saved.ACQUIRED, True),
        ("till", "main", "starting", False),
        ("till-operator", "kube-rbac-proxy", "starting", False),
    ],
)
def test_only_what_may_be_a_controller_has_repeating_errors(
    report, workload, container, first, fires
):
    result = report(gather(workload, container, log(first, *["the drawer is jammed"] * 60)))
    assert states(result) == [("ErrorRepeating", "firing")] * fires


def test_a_call_site_that_says_nothing_still_has_its_other_messages_read(report):
    routine = [f"Done syncing for shelf {number}" for number in range(300)]
    lines = log(*routine, *[saved.DENIED] * 30, level="I", every=5)
    assert only(report(gather("till", "manager", lines)), "LeaseDenied")["count"] == 30


def test_long_waits_count_among_short_ones(report):
    wait = "Waited for {} due to client-side throttling, not priority and fairness, request: GET:x"
    lines = log(*[wait.format("80.1ms")] * 200, *[wait.format("9.5s")] * 40, level="I")
    assert only(report(gather("till", "manager", lines)), "ClientThrottled")["count"] == 40


def till(ready, **more):
    status = {"conditions": [ready], "usage": [{"hour": hour} for hour in range(300)]}
    return saved.manifest("shop.example/v1", "Till", "left", "shop", status=status, **more)


def test_a_large_resource_keeps_its_conditions_and_references(report):
    ready = condition("Ready", False, 60, reason="Failed", message='secret "keys" not found')
    spec = {"store": {"prices": list(range(500)), "auth": {"secretRef": {"name": "keys"}}}}
    finding = only(report(MustGather().add(till(ready, spec=spec))), "ObjectNotReady")
    assert finding["details"]["missing"] == "Secret shop/keys"


@pytest.mark.parametrize(("pod", "warnings"), [("left-0", 1), ("right-0", None)])
def test_a_pods_warning_is_parsed_only_for_a_resource_that_waits(report, pod, warnings):
    event = saved.manifest("v1", "Event", "late", "shop", type="Warning", reason="FailedMount")
    event["involvedObject"] = {"kind": "Pod", "namespace": "shop", "name": pod}
    event |= {"message": "no such volume", "lastTimestamp": stamp(END - 30)}
    files = MustGather().add(till(condition("Ready", False, 60, reason="Progressing")))
    files["namespaces/shop/core/events.yaml"] = yaml.safe_dump(listed(event, kind="EventList"))
    result = report(files)
    assert result["stats"]["objects"].get("Warning") == warnings
    assert ("no such volume" in only(result, "ObjectNotReady")["message"]) == bool(warnings)


TEXT = st.text("ab1 -:#\n\"'.{[&*|", max_size=120) | st.sampled_from(["on", "null", "-1", "0x1"])
KEYS = st.sampled_from(["a", "b/c", "on", "d-e"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | TEXT,
    lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner),
    max_leaves=12,
)


def assert_loads_alike(text):
    with contextlib.suppress(block_yaml.NotSimpleError):
        assert [block_yaml.load_mapping(text.encode())] == load_yaml(text.encode())


@given(st.dictionaries(KEYS, VALUES, min_size=1), st.sampled_from([None, "|", '"']))
def test_the_fast_path_loads_what_libyaml_does(value, style):
    assert_loads_alike(yaml.safe_dump(value, width=40, default_style=style))


PIECES = ["a:", "b: 1", "- ", "- c:", "d", " ", "  ", "\n", "\n  ", "e: |", "#", ": ", "'"]


@given(st.lists(st.sampled_from(PIECES), max_size=14))
def test_the_fast_path_accepts_no_yaml_that_libyaml_reads_otherwise(pieces):
    assert_loads_alike("z:" + "".join(pieces) + "\n")


def test_the_fast_path_takes_what_kubectl_prints():
    body = listed(
        saved.pod("shop", "till"), till(condition("Ready", False, 9, message="a b " * 50))
    )
    assert block_yaml.load_mapping(yaml.safe_dump(body).encode()) == body
