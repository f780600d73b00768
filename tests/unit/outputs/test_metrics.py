"""The metrics are those that the docs list, and their number is bounded."""

import re
from collections import Counter
from pathlib import Path

from ctrlwatch.detectors.catalog import REASONS
from ctrlwatch.model.finding import Description, Finding, Identity, State
from ctrlwatch.model.reasons import Severity
from ctrlwatch.model.refs import Controller, ObjectRef
from ctrlwatch.model.report import Stats
from ctrlwatch.model.settings import Mute
from ctrlwatch.outputs import metrics
from ctrlwatch.outputs.unread import Unread

DOCS = Path(__file__).parents[3] / "docs" / "metrics.md"
WIDGETS = Controller("widgets", "shop")


def finding(name, controller=None, state=State.FIRING, **fields):
    identity = Identity(REASONS["ReconcileLoop"], controller, ObjectRef("Widget", "shop", name))
    return Finding(
        identity, identity.id, state, Severity.WARNING, Description("", ""), 0, 0, **fields
    )


def families(findings, dropped=None, unread=None):
    snapshot = metrics.Snapshot(
        findings=findings,
        stats=Stats(),
        logs={WIDGETS: metrics.LogStats(0, 0, 0, Counter(following=1))},
        profile_waits=metrics.profile_wait_histogram(),
        dropped=dropped or {},
        kinds_visible={"Node": True},
        event_writes={"ok": 0},
        events_owed=0,
        events_withheld=0,
        unread=unread or Unread(),
    )
    return {family.name: family for family in metrics.registry(lambda: snapshot).collect()}


def test_the_docs_list_every_metric_with_its_type_and_labels():
    rows = re.findall(r"^\| `(ctrlwatch_\w+)` \| (\w+) \|([^|]*)\|", DOCS.read_text(), re.MULTILINE)
    documented = {name: (kind, set(re.findall(r"\w+", labels))) for name, kind, labels in rows}
    exported = {
        name + ("_total" if family.type == "counter" else ""): (
            family.type,
            family.samples[0].labels.keys() - {"le"},
        )
        for name, family in families([finding("a")]).items()
        if name.startswith("ctrlwatch_")
    }
    assert exported == documented


def test_only_firing_unmuted_findings_count():
    findings = [finding("a"), finding("b", state=State.PENDING), finding("c", muted_by=Mute())]
    assert [sample.value for sample in families(findings)["ctrlwatch_findings"].samples] == [1]


def test_a_crowd_of_findings_leaves_every_alert_an_object_to_name():
    crowd = [finding(f"widget-{number}", WIDGETS) for number in range(1000)]
    found = families([*crowd, finding("lone", Controller("gadgets", "shop"))])
    assert [sample.value for sample in found["ctrlwatch_findings"].samples] == [1000, 1]
    named = [sample.labels["subject_name"] for sample in found["ctrlwatch_finding_info"].samples]
    assert len(named) == metrics.MOST_FINDING_INFOS
    assert "lone" in named


def test_a_finding_that_groups_names_its_first_object_and_its_culprit_but_no_log_text():
    objects = (ObjectRef("Gadget.toys.example.com", "shop", name) for name in ("bell", "anvil"))
    group = finding("")
    group.identity = Identity(REASONS["ReconcileFailing"], WIDGETS, None, "the logged error")
    group.description = Description(
        "", "", quote="the logged error", objects=tuple(objects), culprit="quota error (small)"
    )
    found = families([group])
    (labels,) = (sample.labels for sample in found["ctrlwatch_finding_cause_info"].samples)
    assert list(labels.values())[-4:] == ["Gadget", "shop", "bell", "quota error (small)"]
    assert "logged" not in str(labels)
    assert found["ctrlwatch_finding_info"].samples[0].labels["subject_name"] == ""


def test_unread_kinds_are_counted_unless_their_number_is_unknown():
    def values(unread):
        found = families([], unread=unread)
        names = ("ctrlwatch_custom_kinds_unread", "ctrlwatch_warning_events_unread")
        return [[sample.value for sample in found[name].samples] for name in names]

    assert values(Unread(3)) == [[3], [0]]
    assert values(Unread(None, warning_events=True)) == [[], [1]]


def test_causes_are_spelled_alike():
    samples = families([], {"JSON nesting": 2})["ctrlwatch_input_dropped"].samples
    assert {s.labels["cause"]: s.value for s in samples if s.value} == {"json_nesting": 2}
