"""What a registration's status says, and when it is written."""

from dataclasses import replace

import pytest

from ctrlwatch.detectors.catalog import REASONS
from ctrlwatch.kube.port import ApiError
from ctrlwatch.model.finding import Description, Finding, Identity, State
from ctrlwatch.model.reasons import Severity
from ctrlwatch.model.settings import Mute
from ctrlwatch.outputs.status import Condition, RegistrationState, render
from ctrlwatch.outputs.status_writer import StatusWriter
from ctrlwatch.outputs.unread import Unread

NOW = 1_800_000_000
READING = RegistrationState(1, Condition("Reading", True, "Following", "following 1 container log"))
BLIND = RegistrationState(1, Condition("Reading", False, "LogsUnreadable", "forbidden"))


def finding(summary="loops", reason=REASONS["ReconcileLoop"], severity=Severity.WARNING, key=""):
    identity = Identity(reason, key=key)
    return Finding(
        identity, identity.id, State.FIRING, severity, Description(summary, ""), NOW, NOW
    )


class Recorder:
    def __init__(self):
        self.patches = []
        self.failure = None
        self.unknown = ()

    async def patch(self, path, patch):
        self.patches.append(patch["status"])
        if self.failure:
            raise self.failure
        return {"status": {k: v for k, v in patch["status"].items() if k not in self.unknown}}


@pytest.mark.parametrize(
    ("state", "findings", "healthy"),
    [
        (READING, [], "True"),
        (READING, [finding()], "False"),
        (READING, [finding(reason=REASONS["ReconcileStorm"], severity=Severity.INFO)], "True"),
        (BLIND, [], "Unknown"),
        (BLIND, [finding(reason=REASONS["WatchBlind"])], "Unknown"),
        (BLIND, [finding()], "False"),
    ],
)
def test_healthy(state, findings, healthy):
    assert render(state, findings, {}, NOW)["conditions"][1]["status"] == healthy


SCRAPING = Condition("Scraping", True, "Scraped", "")
WATCHING = Condition("WatchingObjects", True, "Watching", "")


@pytest.mark.parametrize(
    ("known", "offered"),
    [
        ({}, {"spec.metrics", "spec.fights"}),
        ({"trusted": False}, {"spec.metrics"}),
        ({"cluster_is_watched": True}, {"spec.metrics"}),
        ({"other_conditions": (SCRAPING,)}, {"spec.fights"}),
        ({"other_conditions": (WATCHING,)}, {"spec.metrics"}),
        ({"other_conditions": (SCRAPING._replace(status=False), WATCHING)}, set()),
    ],
)
def test_a_silent_controller_is_told_what_is_left_to_turn_on(known, offered):
    text = render(replace(READING, **known), [], {}, NOW)["visibility"]
    assert {field for field in ("spec.metrics", "spec.fights") if field in text} == offered
    assert "log level" in text


@pytest.mark.parametrize(
    "state",
    [
        replace(READING, successes_visible=True),
        replace(READING, other_conditions=(SCRAPING, WATCHING)),
        BLIND,
    ],
)
def test_any_other_is_told_nothing(state):
    assert "visibility" not in render(state, [], {}, NOW)


def test_it_says_what_is_not_read_and_names_none_of_it():
    state = replace(READING, successes_visible=True, unread=Unread(7, ("other.example",), True))
    text = render(state, [], {}, NOW)["visibility"]
    assert "rbac.customResources" in text
    assert "Warning Events" in text
    assert not {"7", "other.example"} & set(text.replace(",", " ").replace(". ", " ").split())


def test_findings_are_bounded_and_the_gravest_stay():
    crash = finding(reason=REASONS["ControllerCrashed"], severity=Severity.CRITICAL)
    status = render(READING, [*(finding(key=str(n)) for n in range(50)), crash], {}, NOW)
    assert (status["firing"], len(status["findings"])) == (51, 20)
    assert status["summary"].startswith("ControllerCrashed (and 50 others)")


def crash(ago, **details):
    found = finding("crashed", REASONS["ControllerCrashed"], Severity.CRITICAL)
    found.last_seen, found.description = NOW - ago, replace(found.description, details=details)
    return found


def muted(key="muted", **fields):
    return replace(finding(key=key, **fields), muted_by=Mute())


STORM = finding(reason=REASONS["ReconcileStorm"], severity=Severity.INFO)
INVALID = RegistrationState(1, Condition("Reading", False, "InvalidSpec", "no such preset"))
IDLE = RegistrationState(1, Condition("Reading", False, "NotFound", "idle"))
UNSEEN = finding(reason=REASONS["WatchBlind"])


@pytest.mark.parametrize(
    ("state", "findings", "row"),
    [
        (READING, [], "True True 0 nothing needs attention"),
        (READING, [finding(), STORM], "True False 2 ReconcileLoop (and 1 other): loops"),
        (READING, [finding(), muted()], "True False 1 ReconcileLoop (1 muted): loops"),
        (
            READING,
            [muted("a"), muted("b"), STORM],
            "True Muted 1 nothing needs attention; muted: 2 ReconcileLoop; "
            "for context: ReconcileStorm",
        ),
        (READING, [crash(600), finding()], "True False 2 ReconcileLoop (and 1 other): loops"),
        (READING, [crash(5), finding()], "True False 2 ControllerCrashed (and 1 other): crashed"),
        (
            READING,
            [crash(290, crashLoop=True), finding()],
            "True False 2 ControllerCrashed (and 1 other): crashed",
        ),
        (
            READING,
            [crash(600)],
            "True False 1 ControllerCrashed (last at 2027-01-15T07:50:00Z): crashed",
        ),
        (INVALID, [], "Invalid Unknown 0 invalid spec; no such preset"),
        (INVALID, [finding()], "Invalid False 1 invalid spec; ReconcileLoop: loops"),
        (BLIND, [UNSEEN, muted()], "False Unknown 1 muted: ReconcileLoop; WatchBlind; forbidden"),
        (IDLE, [], "Idle - 0 idle"),
        (IDLE, [finding()], "Idle False 1 ReconcileLoop: loops"),
    ],
)
def test_the_overview(state, findings, row):
    status = render(state, findings, {}, NOW)
    columns = {c["type"]: c["status"] for c in status["conditions"] + status.get("overview", [])}
    assert " ".join((*columns.values(), str(status["firing"]), status["summary"])) == row


async def test_a_field_that_an_older_crd_drops_is_seldom_written_again():
    api = Recorder()
    api.unknown = ("overview",)
    writer = StatusWriter(api, "/status")
    for second in range(700):
        await writer.update(IDLE, [], NOW + second)
    assert len(api.patches) == 2
    assert "overview" in api.patches[1]


async def test_news_is_written_soon_and_new_wording_once_a_minute():
    api = Recorder()
    writer = StatusWriter(api, "/status")
    for second in range(100):
        await writer.update(READING, [finding(f"has looped for {second}s")], NOW + second)
    assert len(api.patches) == 2

    await writer.update(READING, [], NOW + 100)
    assert api.patches[2]["findings"] is None
    reading, healthy = (entry["lastTransitionTime"] for entry in api.patches[2]["conditions"])
    assert reading == api.patches[0]["conditions"][0]["lastTransitionTime"] != healthy


async def test_a_new_process_leaves_a_true_status_alone():
    api = Recorder()
    writer = StatusWriter(api, "/status")
    writer.observe(render(READING, [], {}, NOW))
    await writer.update(READING, [], NOW + 999)
    assert not api.patches


async def test_a_failed_write_is_tried_again_after_a_pause():
    api = Recorder()
    api.failure = ApiError(503, "unavailable")
    writer = StatusWriter(api, "/status")
    for second in range(6):
        await writer.update(READING, [], NOW + second)
    assert len(api.patches) == 2
