"""One function tells any object's health. The statuses here are invented, in shapes that exist."""

import random

import pytest

from ctrlwatch.model.refs import ObjectRef
from ctrlwatch.model.status_signals import Health
from ctrlwatch.model.write_signals import ApiKind
from ctrlwatch.objects.health import outcome_of
from ctrlwatch.objects.statuses import has_status_to_read, object_status, warning_event

KILN = ApiKind("Kiln", "pottery.example.com/v1")
EARLY, LATE = "2027-01-15T08:00:00Z", "2027-01-15T09:00:00Z"


def conditions(*entries):
    """Each is "Type=Status", and then its reason and message."""

    def entry(head, reason="", message="", **more):
        kind, status = head.split("=")
        return {"type": kind, "status": status, "reason": reason, "message": message, **more}

    return {"conditions": [each if isinstance(each, dict) else entry(*each) for each in entries]}


def ready_at(time):
    return {"type": "Ready", "status": "True", "lastTransitionTime": time}


READY, NOT_READY = ("Ready=True",), ("Ready=False",)
FAILING = [
    conditions(("Ready=False", "ErrGetClay")),
    conditions(("Ready=False", "Pending", 'glaze "blue" not found')),
    conditions(READY, ("Synced=False", "ReconcileError")),
    conditions(("Synced=False", "", "no key opens it")),
    conditions(("Available=True",), ("Degraded=True",)),
    conditions(("Available=False", "Cold"), ("Progressing=False",)),
    conditions(("Progressing=False", "ProgressDeadlineExceeded")),
    conditions(("NotReady=True", "TimeoutException")),
    conditions(("KilnSynchronized=False", "ApplyFailed")),
    conditions(("NoMatchingShelf=True", "NotFound")),
    conditions(("Failure=False",), ("Failure=True",)),
    conditions(NOT_READY, ("BurnerDegraded=True",)),
    conditions({"type": "Ready", "status": False, "severity": "Error"}),
    {"conditions": {"Ready": {"status": "false", "reason": "invalid_spec"}}},
    {"phase": "ConfigError"},
    {"health": {"status": "Degraded"}},
    {"healthy": False},
    {"error": {"message": "no shelf"}},
    {"phase": "Unavailable", "message": "access is denied"},
    {"conditions": [{"type": "RecipeError", "message": "no such glaze"}]},
    {"failureMessage": "the flue is gone"},
    {"parents": [conditions(("Accepted=True",)), conditions(("Accepted=False",))]},
]
HEALTHY = [
    conditions(("Installed=True",)),
    conditions(READY, ("UnsupportedGlazesUpgradeable=True", "NoUnsupportedGlazes")),
    conditions(READY, ("Degraded=False", "NoErrors"), ("Progressing=False",)),
    conditions(READY, ("Upgradeable=False", "Unsupported"), ("Active=False",)),
    conditions(READY, ("NoErrors=True", "AsExpected"), ("FailedOver=True",)),
    conditions(("Failure=True",), ("Failure=False",), READY),
    conditions({"type": "Failed", "status": "True", "lastTransitionTime": EARLY}, ready_at(LATE)),
    conditions(
        {"type": "Accepted", "status": "False", "observedGeneration": 1},
        {"type": "Ready", "status": "True", "observedGeneration": 2},
    ),
    {"phase": "Running", "history": [{"state": "Failed"}], "steps": [{"phase": "Failed"}]},
    {
        "parents": [
            conditions({"type": "Accepted", "status": status, "observedGeneration": generation})
            for generation, status in ((1, "False"), (2, "True"))
        ]
    },
    {"phase": "Ready", "children": [{"kind": "Shelf", **conditions(("Degraded=True",))}]},
]
WAITING = [
    conditions(("Ready=False", "Creating")),
    conditions(("Ready=Unknown", "Progressing", "firing with a timeout of 5m")),
    conditions(("Ready=False", "Cold", "waiting for the pod error-pages-0")),
    conditions(("Ready=False", "DependencyNotReady", "no errors so far")),
    conditions(
        ("Issuing=True", "DoesNotExist"), ("Ready=False", "DoesNotExist", "it does not exist")
    ),
    conditions({"type": "Ready", "status": "False", "reason": "Failed", "severity": "Info"}),
    {"state": "pending"},
]
SIDE = [
    conditions(READY, ("BurnerDegraded=True",)),
    conditions(READY, ("ShelvesReady=False", "ShelfFailed")),
    conditions(READY, ("Archiving=False", "ArchivingFailing")),
    {"files": {"a": {"state": "failed"}}},
]
SILENT = [
    {},
    {"phase": "FailedOver"},
    {"printableStatus": "Stopped", **conditions(("Ready=False", "Cold", "it does not exist"))},
    {"phase": "Stopped", **conditions(NOT_READY)},
    conditions(("Ready=False", "Hibernated")),
    {"conditions": "none", "phase": 3},
]


@pytest.mark.parametrize(
    ("status", "health"),
    [
        (status, health)
        for statuses, health in (
            (FAILING, Health.FAILING),
            (HEALTHY, Health.READY),
            (WAITING, Health.WAITING),
            (SIDE, Health.SIDE_FAILURE),
            (SILENT, Health.UNKNOWN),
        )
        for status in statuses
    ],
)
def test_health(status, health):
    assert outcome_of("Kiln", status).health is health


@pytest.mark.parametrize(
    ("kind", "status"),
    [
        ("KilnBackup", {"phase": "Failed"}),
        ("Kiln", {"phase": "Failed", "completionTime": LATE}),
        ("Kiln", conditions(("Succeeded=False", "Cracked"))),
        ("Kiln", conditions(("Complete=True", "JobFailed"))),
    ],
)
def test_what_runs_once_has_ended(kind, status):
    assert outcome_of(kind, status).health is Health.ENDED_IN_FAILURE


def test_a_bare_summary_borrows_a_message_and_all_text_is_masked():
    status = conditions(("Degraded=True",), ("FlueDegraded=True", "", "\x1b[31mpassword=hunter22"))
    assert outcome_of("Kiln", status).text == "Degraded=True: password=<masked>"


def kiln(status=None, spec=None, **metadata):
    body = {"metadata": {"name": "big", "namespace": "shop", **metadata}}
    return object_status(KILN, body | {"spec": spec, "status": status}, 0)


@pytest.mark.parametrize(
    ("status", "is_behind"),
    [
        ({"observedGeneration": 2}, True),
        ({"observedGeneration": "2"}, True),
        ({"observedGeneration": -1}, True),
        ({"observedGeneration": 3}, False),
        ({"observedGeneration": 0}, False),
        ({"observedGeneration": "7bcdbf7bd9"}, False),
        (conditions({"type": "Ready", "observedGeneration": 2}, ("Other=True",)), True),
        (conditions({"type": "Named", "observedGeneration": 2}, READY), False),
        ({"observedGeneration": -1, **conditions({"type": "A", "observedGeneration": 3})}, False),
    ],
)
def test_a_generation_is_behind_only_if_nothing_has_seen_it(status, is_behind):
    assert kiln(status, generation=3).is_behind is is_behind


@pytest.mark.parametrize(
    ("since", "health"), [(EARLY, Health.WAITING), ("2027-02-01", Health.FAILING)]
)
def test_a_loss_of_availability_is_no_wait(since, health):
    lost = {"type": "Available", "status": "False", "reason": "NoPod", "lastTransitionTime": since}
    status = conditions(lost, ("Progressing=True",), ("Degraded=False",))
    assert kiln(status, creationTimestamp=EARLY).outcome.health is health


def test_a_status_that_was_written_after_the_spec_has_seen_it():
    writes = [{"manager": "me", "time": EARLY}, {"subresource": "status", "time": LATE}]
    assert not kiln({"observedGeneration": 2}, generation=3, managedFields=writes).is_behind


@pytest.mark.parametrize(
    ("body", "is_paused"),
    [
        ({"spec": {"suspend": True}}, True),
        ({"spec": {"suspend": False}}, False),
        ({"spec": {"managementState": "Unmanaged"}}, True),
        ({"annotations": {"example.com/paused": ""}}, True),
        ({"annotations": {"example.com/pause-reconciliation": "false"}}, False),
        ({"annotations": {"example.com/reconciliationLoop": "disabled"}}, True),
        ({"annotations": {"example.com/reconcile-at": "now"}}, False),
        ({"labels": {"stop-time": "true", "auto-stop": "true", "pause-image": "on"}}, False),
        ({"annotations": {"example.com/paused-replicas": "0"}}, True),
        ({"labels": {"app.kubernetes.io/managed-by": "Helm"}}, False),
        ({"status": conditions(("Paused=True",))}, True),
    ],
)
def test_paused(body, is_paused):
    assert bool(kiln(**body).paused_by) is is_paused


def test_references_are_kept_only_while_it_is_not_ready():
    spec = {"a": [{"fuelRef": {"name": "gas"}}], "dependsOn": [{"name": "old", "namespace": "x"}]}
    assert kiln(conditions(READY), spec).references == ()
    assert kiln(conditions(NOT_READY), spec).references == (
        ("fuel", "", "gas"),
        ("Kiln", "x", "old"),
    )


def test_only_custom_resources_without_a_check_of_their_own_are_read():
    versions = (
        "gateway.networking.k8s.io/v1",
        "networking.k8s.io/v1",
        "apps/v1",
        "ctrlwatch.dev/v1",
    )
    assert [has_status_to_read(ApiKind("X", each)) for each in versions] == [True] + [False] * 3
    assert not has_status_to_read(ApiKind("Profile", "tuned.openshift.io/v1"))


ABOUT = {"apiVersion": KILN.api_version, "kind": "Kiln", "namespace": "shop", "name": "big"}
EVENT = {"metadata": {"name": "e", "namespace": "shop"}, "type": "Warning", "reason": "Cold"}
CORE = EVENT | {
    "involvedObject": ABOUT,
    "message": "no gas",
    "source": {"component": "potter"},
    "count": 7,
    "firstTimestamp": EARLY,
    "lastTimestamp": LATE,
}


def test_both_shapes_of_an_event_read_alike():
    newer = EVENT | {
        "regarding": ABOUT,
        "note": "no gas",
        "reportingController": "potter",
        "eventTime": EARLY,
        "series": {"count": 7, "lastObservedTime": LATE},
    }
    for event in (warning_event(CORE, 0), warning_event(newer, 0)):
        seen = event.ref, event.text, event.reporter, event.count, event.last - event.first
        assert seen == (ObjectRef("Kiln", "shop", "big"), "Cold: no gas", "potter", 7, 3600)


@pytest.mark.parametrize(
    "change",
    [
        {"type": "Normal"},
        {"reportingComponent": "ctrlwatch"},
        {"metadata": {"name": "e", "namespace": "another"}},
    ],
)
def test_an_event_is_left_out_if_normal_own_or_about_another_namespace(change):
    assert warning_event(CORE | change, 0) is None


def test_any_spec_and_status_can_be_read():
    rng = random.Random(20)
    keys = [
        *("conditions", "type", "status", "reason", "message", "phase", "health", "ready", "name"),
        *("observedGeneration", "lastTransitionTime", "fuelRef", "dependsOn", "error", "", 7),
    ]
    leaves = [None, True, -1, 1.5, "", "Ready", "Not", "False", "Failed", "9999-99", LATE, "é"]

    def value(depth):
        shape = rng.random()
        if not depth or shape < 0.3:
            return rng.choice(leaves)
        if shape < 0.5:
            return [value(depth - 1) for _ in range(rng.randrange(3))]
        return {rng.choice(keys): value(depth - 1) for _ in range(rng.randrange(7))}

    seen = {kiln(value(4), value(4)).outcome.health for _ in range(3000)}
    assert seen >= {Health.UNKNOWN, Health.READY, Health.FAILING}
