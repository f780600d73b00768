"""The alerts, run by promtool. Samples are 30 s apart, and times are in minutes."""

import json

import pytest
import yaml

from ctrlwatch.cli.explain import summary
from ctrlwatch.detectors.catalog import REASONS
from tests.chart.rendering import render
from tests.harness.processes import run
from tests.harness.tools import ROOT

RELEASE = {"job": "ctrlwatch", "namespace": "ctrlwatch"}
WIDGETS = {"controller": "widgets", "controller_namespace": "shop"}
END = 30
LATE = "TunedProfileLate"


def series(name, value, start=0, end=END, pod="a", **labels):
    labels = RELEASE | {"instance": pod, "pod": pod} | labels
    matchers = ",".join(f'{label}="{text}"' for label, text in labels.items())
    values = ["_"] * int(start * 2) + [str(value)] * int((end - start) * 2) + ["stale"]
    return [{"series": f"{name}{{{matchers}}}", "values": " ".join(values)}]


def replica(*active, pod="a", started=-60, **labels):
    """Takes (value, start, end) for each stretch of ctrlwatch_active. By default always 1."""
    values = ["_"] * (END * 2 + 1)
    for value, start, end in active or [(1, 0, END)]:
        values[int(start * 2) : int(end * 2) + 1] = [str(value)] * int((end - start) * 2) + [
            "stale"
        ]
    (gauge,) = series("ctrlwatch_active", 0, pod=pod, **labels)
    process = series("process_start_time_seconds", started * 60, max(started, 0), pod=pod, **labels)
    return [gauge | {"values": " ".join(values)}, *process]


def findings(reason, *names, count=1, severity="warning", caused="false", kind="Node", **more):
    labels = {"reason": reason, "severity": severity, "caused": caused, **more}
    found = series("ctrlwatch_findings", count, **labels)
    for path in names:
        namespace, _, name = path.rpartition("/")
        subject = {"subject_kind": kind, "subject_name": name}
        subject |= {"subject_namespace": namespace} if namespace else {}
        found += series("ctrlwatch_finding_info", 1, id=name, **subject, **labels)
    return found


def fires(minute, topic, description, labels, **annotations):
    annotations |= {"summary": summary(topic), "runbook": f"ctrlwatch explain {topic}"}
    alert = {
        "exp_labels": RELEASE | labels,
        "exp_annotations": annotations | {"description": description},
    }
    name = f"Ctrlwatch{topic.removeprefix('Ctrlwatch')}"
    return {
        "alert_rule_test": [{"eval_time": f"{minute}m", "alertname": name, "exp_alerts": [alert]}]
    }


def late(minute, subjects, annotations=None, **labels):
    hint = f"For the cause and the fix: kubectl get events -A --field-selector reason={LATE}"
    labels = {"reason": LATE, "severity": "warning"} | labels
    return fires(minute, LATE, f"{subjects}. {hint}", labels, **annotations or {})


def query(minute, expression, value):
    sample = {"labels": "{}", "value": value}
    test = {"expr": expression, "eval_time": f"{minute}m", "exp_samples": [sample]}
    return {"promql_expr_test": [test]}


def firing(minute, count, name=".+"):
    return query(
        minute, f'count(ALERTS{{alertstate="firing", alertname=~"{name}"}}) or vector(0)', count
    )


@pytest.fixture
def check(promtool, tmp_path):
    """Runs the plain rule file, or else the chart's rules for some settings."""

    def check(inputs, *expectations, **settings):
        rules = ROOT / "deploy" / "prometheus-rules.yaml"
        if settings:
            rules = tmp_path / "rules.json"
            manifests = render({"prometheusRule": {"enabled": True, **settings}})
            rules.write_text(json.dumps(manifests.one("PrometheusRule")["spec"]))
        test = {"interval": "30s", "input_series": inputs}
        for expectation in expectations:
            for kind, cases in expectation.items():
                test.setdefault(kind, []).extend(cases)
        suite = {"rule_files": [str(rules)], "evaluation_interval": "30s", "tests": [test]}
        (tmp_path / "test.yaml").write_text(yaml.safe_dump(suite))
        assert "SUCCESS" in run(promtool, "test", "rules", tmp_path / "test.yaml")

    return check


@pytest.mark.parametrize("reason", list(REASONS))
def test_each_reason_alerts_while_it_fires_unless_it_is_info_or_explained(check, reason):
    found = {"kind": "Widget", **WIDGETS}
    description = (
        f"1 {reason} finding for shop/widgets, on Widget shop/blue. "
        "For the cause and the fix: kubectl -n shop describe watchedcontroller widgets"
    )
    check(
        replica()
        + findings(reason, "shop/blue", severity="critical", start=2, end=4, **found)
        + findings(reason, "shop/context", severity="info", **found)
        + findings(reason, "shop/effect", severity="critical", caused="true", **found),
        firing(1, 0),
        firing(2, 1),
        fires(2, reason, description, {"reason": reason, "severity": "critical", **WIDGETS}),
        firing(4, 0),
    )


def test_500_late_nodes_are_one_alert_that_names_some(check):
    nodes = [f"worker-{number:03}" for number in range(200)]
    named = ", ".join(f"Node {node}" for node in nodes[:5])

    check(
        replica() + findings(LATE, *nodes, count=500),
        firing(2, 1),
        late(2, f"500 {LATE} findings, on {named} and others"),
    )


def causes(reason, *texts, end=END, **labels):
    """For findings that group, whose ctrlwatch_finding_info names no object."""
    labels |= {"reason": reason, "severity": "warning", "caused": "false"}
    found = series("ctrlwatch_findings", len(texts), end=end, **labels)
    for number, cause in enumerate(texts):
        own = {"id": f"id{number}", "end": end, **labels}
        found += series("ctrlwatch_finding_info", 1, **own)
        subject = {"subject_kind": "Namespace", "subject_name": f"shop-{number}"}
        found += series("ctrlwatch_finding_cause_info", 1, cause=cause, **subject, **own)
    return found


def test_an_alert_names_the_object_the_cause_and_the_id_also_through_a_gap(check):
    reason = "DeletionStuck"
    description = (
        f"1 {reason} finding, on Namespace shop-0: finalizer example.com/a. For the cause and the "
        f"fix: ctrlwatch explain id0, or kubectl get events -A --field-selector reason={reason}"
    )
    labels = {"reason": reason, "severity": "warning"}
    check(
        replica((1, 0, 4)) + causes(reason, "finalizer example.com/a", end=4),
        fires(2, reason, description, labels),
        fires(7, reason, description, labels),
    )


def test_an_alert_for_several_findings_names_some_causes_each_once(check):
    reason = "ReconcileFailing"
    names = ", ".join(f"Namespace shop-{number}" for number in range(5))
    description = (
        f"6 {reason} findings for shop/widgets, on {names} and others: a; b; c; and more. For the "
        "cause and the fix: ctrlwatch findings, or kubectl -n shop describe "
        "watchedcontroller widgets"
    )
    check(
        replica() + causes(reason, "d", "a", "a", "", "b", "c", **WIDGETS),
        fires(2, reason, description, {"reason": reason, "severity": "warning", **WIDGETS}),
    )


def test_an_object_alerts_with_or_without_a_known_controller(check):
    inputs, expected = replica(), []
    for reason, cause, owner in (
        ("ObjectNotReady", "Secret tls is missing", WIDGETS),
        ("ObjectIgnored", "no answer from its controller", {}),
        ("ReconcileFailing", "SyncLoadBalancerFailed", {}),
    ):
        whose, command = "", f"get events -A --field-selector reason={reason}"
        if owner:
            whose, command = " for shop/widgets", "-n shop describe watchedcontroller widgets"
        description = (
            f"1 {reason} finding{whose}, on Namespace shop-0: {cause}. For the cause and the fix: "
            f"ctrlwatch explain id0, or kubectl {command}"
        )
        inputs += causes(reason, cause, **owner)
        labels = {"reason": reason, "severity": "warning", **owner}
        expected.append(fires(2, reason, description, labels))

    check(inputs, *expected)


def test_an_alert_with_no_subject_still_reads_well(check):
    check(replica() + findings(LATE), late(2, f"1 {LATE} finding"))


def test_an_alert_stays_the_same_one_through_a_failover_and_a_change_of_objects(check):
    check(
        replica((1, 0, 4))
        + findings(LATE, "one", end=4)
        + replica((0, 0, 5), (1, 5, END), pod="b")
        + findings(LATE, "two", pod="b", start=5.5, end=9),
        late(4, f"1 {LATE} finding, on Node one"),
        late(7, f"1 {LATE} finding, on Node two"),
        query(8, 'sum(count_over_time(ALERTS{alertstate="firing"}[449s]))', 15),
        query(8, 'count(count_over_time(ALERTS{alertstate="firing"}[449s]))', 1),
        firing(9, 0),
    )


def test_an_alert_outlasts_a_restart_between_two_scrapes(check):
    (started,) = series("process_start_time_seconds", 0)
    restarted = [started | {"values": "-3600+0x7 235+0x50"}]

    check(
        series("ctrlwatch_active", 1) + restarted + findings(LATE, "one", end=4),
        firing(4, 1),
        firing(6, 0),
    )


def test_a_gap_does_not_bring_back_what_had_resolved(check):
    check(
        replica((1, 0, 4)) + findings(LATE, "one", end=3), firing(2, 1), firing(4, 0), firing(5, 0)
    )


def test_the_down_alert_takes_over_when_the_gap_lasts(check):
    description = (
        "No replica of ctrlwatch/ctrlwatch is scraped, active and able to see the cluster, "
        "so trouble in controllers goes unreported. If its pods run and the target is down with "
        "401, 403 or 503, Prometheus is refused, and ctrlwatch's log names the fix."
    )
    check(
        replica((1, 0, 4)) + findings(LATE, "one", end=4),
        firing(8, 1, f"Ctrlwatch{LATE}"),
        firing(8, 0, "CtrlwatchDown"),
        fires(9, "CtrlwatchDown", description, {"severity": "warning"}),
        firing(9, 1),
    )


def kinds(**visible):
    return [
        s for kind, v in visible.items() for s in series("ctrlwatch_kind_visible", v, kind=kind)
    ]


@pytest.mark.parametrize(
    ("inputs", "down"),
    [
        pytest.param(replica(job="another"), 1, id="never scraped"),
        pytest.param(replica((0, 0, END)) + replica((0, 0, END), pod="b"), 1, id="only standbys"),
        pytest.param(replica() + kinds(Node=0, Lease=0), 1, id="sees nothing"),
        pytest.param(
            replica() + kinds(Node=0, Lease=0) + findings("WatchBlind"), 0, id="WatchBlind says so"
        ),
        pytest.param(replica() + kinds(Node=1, Profile=0), 0, id="one kind is missing"),
        pytest.param(replica() + replica((0, 0, END), pod="b"), 0, id="active and standby"),
    ],
)
def test_down_means_no_active_replica_that_sees(check, inputs, down):
    check(inputs, firing(4, 0, "CtrlwatchDown"), firing(6, down, "CtrlwatchDown"))


def test_a_release_ignores_the_series_of_another(check):
    other = {"namespace": "another"}
    check(
        replica(**other) + findings(LATE, "one", **other),
        firing(6, 0, f"Ctrlwatch{LATE}"),
        firing(6, 1, "CtrlwatchDown"),
        enabled=True,
    )


def test_overrides_labels_and_the_runbook_link(check):
    link = {"runbook_url": f"https://example.com/runbooks/{LATE}.md"}
    labels = {"severity": "page", "team": "nodes", "site": "x"}

    check(
        replica()
        + findings(LATE, "one")
        + findings(LATE, "two", severity="critical")
        + findings("ReconcileSlow"),
        firing(2, 0),
        firing(3, 1),
        late(3, f"2 {LATE} findings, on Node one, Node two", link, **labels),
        runbookBaseUrl="https://example.com/runbooks/",
        alertLabels={"team": "platform", "site": "x"},
        overrides={
            "CtrlwatchReconcileSlow": {"enabled": False},
            f"Ctrlwatch{LATE}": {"for": "3m", "severity": "page", "labels": {"team": "nodes"}},
        },
    )
