"""A log gives the same findings however a log store or a CI job has saved it."""

import csv
import io
import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from ctrlwatch.bundles.exports import order, saved_text, unpacking
from tests.unit.bundles import saved
from tests.unit.bundles.saved import START, denials, klog, only, refusal, report, skipped, stamp

POD = "till-6d5f7c9b44-x2x4z"
KUBERNETES = {"pod_name": POD, "namespace_name": "shop", "container_name": "manager"}
LABELS = {"pod": POD, "namespace": "shop", "container": "manager"}
FAILURE = {"controller": "cart", "namespace": "shop", "name": "basket", "error": "db is down"}
STACK = ["main.(*Till).Reconcile(0xc0001)", "\t/src/till.go:42 +0x1d", "main.main()", "\t/m.go:9"]


def lines(entries):
    return [(second, klog(second, message).rstrip()) for second, message in entries]


def zap_json(second):
    return json.dumps({"level": "error", "ts": stamp(second), "msg": "Reconciler error", **FAILURE})


def zap_console(second):
    header = f"{stamp(second)}\tERROR\tReconciler error\t{json.dumps(FAILURE)}"
    return [(second, line) for line in (header, *STACK)]


DUMP = ["panic: no change left", "", "goroutine 7 [running]:", *STACK]
LOGS = {
    "denied": lines(denials()),
    "recovered": lines([*denials(), (65, saved.ACQUIRED)]),
    "zap JSON": [(second, zap_json(second)) for second in range(0, 200, 20)],
    "zap console": [line for second in range(0, 200, 20) for line in zap_console(second)],
    "crash": [*lines([(0, saved.ACQUIRED), (2, "a"), (5, "b")]), *((5, line) for line in DUMP)],
}


def iso(second):
    return stamp(second, "%Y-%m-%dT%H:%M:%S.000Z")


def count(second, unit):
    return int(START + second) * 10**unit


def json_lines(record):
    return lambda log: "".join(json.dumps(record(*entry)) + "\n" for entry in log)


def document(record, around=lambda records: records, indent=2):
    return lambda log: json.dumps(around([record(*entry) for entry in log]), indent=indent)


def table(header, row, **dialect):
    def write(log):
        text = io.StringIO()
        csv.writer(text, **dialect).writerows([header, *(row(*entry) for entry in log)])
        return text.getvalue()

    return write


def text(line, title=""):
    return lambda log: title + "".join(line(*entry) + "\n" for entry in log)


def parsed(line):
    return json.loads(line) if line.startswith("{") else None


def fluent_bit(second, line):
    return {"log": line + "\n", "stream": "stderr", "time": iso(second), "kubernetes": KUBERNETES}


def filebeat(second, line):
    pod = {"pod": {"name": POD}, "namespace": "shop", "container": {"name": "manager"}}
    source = {"@timestamp": iso(second), "message": line, "log": {"offset": 1}, "kubernetes": pod}
    return {"_index": "logs", "_source": source}


def google(second, line):
    payload = {"jsonPayload": parsed(line)} if parsed(line) else {"textPayload": line}
    return {
        "insertId": "a",
        **payload,
        "resource": {"labels": KUBERNETES},
        "timestamp": iso(second),
    }


def datadog(second, line):
    fields = parsed(line) or {}
    tags = [f"pod_name:{POD}", "kube_namespace:shop", "kube_container_name:manager"]
    record = {"message": fields.pop("msg", line), "timestamp": iso(second), "tags": tags}
    return {"id": "a", "type": "log", "attributes": {**record, "attributes": fields}}


def journal(second, line):
    return {"__REALTIME_TIMESTAMP": str(count(second, 6)), "MESSAGE": line, "_HOSTNAME": "oak"}


def loki(values):
    result = [{"stream": LABELS, "values": values}]
    return {"status": "success", "data": {"resultType": "streams", "result": result}}


def open_telemetry(records):
    names = {"k8s.pod.name": POD, "k8s.namespace.name": "shop"}
    attributes = [{"key": key, "value": {"stringValue": value}} for key, value in names.items()]
    logs = {"resource": {"attributes": attributes}, "scopeLogs": [{"logRecords": records}]}
    return {"resourceLogs": [logs]}


WITH_POD = {
    "OpenTelemetry": document(
        lambda s, line: {"timeUnixNano": str(count(s, 9)), "body": {"stringValue": line}},
        open_telemetry,
        None,
    ),
    "gcloud's YAML": lambda log: yaml.safe_dump_all(
        [google(*entry) for entry in log], explicit_start=True
    ),
    "Azure CSV": table(
        ["TimeGenerated [UTC]", "PodName", "PodNamespace", "LogMessage"],
        lambda s, line: [stamp(s, "%m/%d/%Y, %I:%M:%S.000 %p"), POD, "shop", line],
    ),
    "Fluentd's file": text(lambda s, line: f"{stamp(s)}\tk8s\t{json.dumps(fluent_bit(s, line))}"),
    "Fluent Bit's file": text(lambda s, line: f"k8s: [1.0, {json.dumps(fluent_bit(s, line))}]"),
    "Elasticsearch bulk": text(lambda s, line: '{"index":{}}\n' + json.dumps(fluent_bit(s, line))),
    "Logs Insights, parsed": document(
        lambda s, line: {"@timestamp": iso(s), "@message": fluent_bit(s, line)}
    ),
    "logcli with parsed labels": json_lines(
        lambda s, line: {"labels": (parsed(line) or {}) | LABELS, "line": line, "timestamp": iso(s)}
    ),
    "logcli": text(lambda s, line: f'{stamp(s)} {{namespace="shop", pod="{POD}"}}  {line}'),
    "logcli JSON": json_lines(
        lambda s, line: {"labels": LABELS, "line": line, "timestamp": iso(s)}
    ),
    "Loki's API": document(lambda s, line: [str(count(s, 9)), line], loki, None),
    "Grafana JSON": document(
        lambda s, line: {"line": line, "timestamp": str(count(s, 9)), "fields": LABELS}, indent=None
    ),
    "Elasticsearch hits": json_lines(filebeat),
    "Elasticsearch's API": document(filebeat, lambda hits: {"took": 3, "hits": {"hits": hits}}),
    "Kibana CSV": table(
        ["@timestamp", "kubernetes.pod.name", "kubernetes.namespace", "message"],
        lambda s, line: [stamp(s + 7200, "%b %d, %Y @ %H:%M:%S.000"), POD, "shop", line],
    ),
    "Fluent Bit": json_lines(fluent_bit),
    "Fluent Bit, merged": json_lines(
        lambda s, line: {**(parsed(line) or {"log": line}), "kubernetes": KUBERNETES}
    ),
    "Container Insights": document(
        lambda s, line: [
            {"field": "@timestamp", "value": stamp(s, "%Y-%m-%d %H:%M:%S.000")},
            {"field": "@message", "value": json.dumps(fluent_bit(s, line))},
        ],
        lambda results: {"results": results, "status": "Complete"},
    ),
    "Google Cloud": document(google),
    "Datadog's API": document(datadog, lambda data: {"data": data, "meta": {}}),
}
FORMS = WITH_POD | {
    "plain": text(lambda s, line: line),
    "with timestamps": text(lambda s, line: f"{stamp(s, '%Y-%m-%dT%H:%M:%S.%f000Z')} {line}"),
    "Grafana text": text(lambda s, line: f"{count(s, 3)}\t{iso(s)}\t{line}", 'Line limit: "9"\n\n'),
    "CloudWatch events": document(
        lambda s, line: {"timestamp": count(s, 3), "message": line, "ingestionTime": 1},
        lambda events: {"events": events},
    ),
    "Datadog CSV": table(["Date", "Host", "Content"], lambda s, line: [iso(s), "oak", line]),
    "Splunk JSON": json_lines(lambda s, line: {"result": {"_raw": line, "_time": iso(s)}}),
    "Splunk CSV": table(["_raw", "_time"], lambda s, line: [line, iso(s)], quoting=csv.QUOTE_ALL),
    "saved by a spreadsheet": table(
        ["Time", "Line"], lambda s, line: [stamp(s, "%d.%m.%Y %H:%M"), line], delimiter=";"
    ),
    "aws logs tail": text(
        lambda s, line: f"{stamp(s, '%Y-%m-%dT%H:%M:%S.%f+00:00')} kube-scheduler-0a1b {line}"
    ),
    "Filebeat with no pod": json_lines(lambda s, line: {"@timestamp": iso(s), "message": line}),
    "plain with CR": lambda log: "".join(f"{line}\r" for _, line in log),
    "printed by a job": text(lambda s, line: f"2025-03-04T12:00:00.1234567Z {line}", "Started\n"),
    "journalctl -o short-full": text(
        lambda s, line: f"{stamp(s, '%a %Y-%m-%d %H:%M:%S')} GMT oak k3s[7]: {line}"
    ),
    "journalctl -o short-unix": text(lambda s, line: f"{count(s, 0)}.000000 oak k3s[7]: {line}"),
    "journal with colours": json_lines(lambda s, line: journal(s, [*f"\x1b[0m{line}".encode()])),
    "journal": json_lines(journal),
    "journal, indented": text(lambda s, line: json.dumps(journal(s, line), indent="\t")),
}


def essence(result):
    return [
        (each["reason"], each["state"], each["count"], each["lastSeen"][5:], each["details"])
        for each in result["findings"]
    ]


def plain(log):
    found = essence(report("-", stdin=FORMS["plain"](log)))
    assert found
    return found


@pytest.mark.parametrize("form", FORMS)
def test_every_form_in_either_order_gives_the_findings_of_the_plain_log(form):
    for log in LOGS.values():
        for ordered in (log, log[::-1]):
            assert essence(report("-", stdin=FORMS[form](ordered))) == plain(log)


@pytest.mark.parametrize("form", WITH_POD)
def test_the_pod_names_the_controller(form):
    for log in (LOGS["denied"], LOGS["zap JSON"]):
        (finding,) = report("-", stdin=FORMS[form](log))["findings"]
        assert (finding["controller"], finding["controllerNamespace"]) == ("till", "shop")


@pytest.mark.parametrize("form", ["plain", "Grafana text", "Splunk CSV", "Fluent Bit"])
def test_a_store_that_keeps_a_dump_as_one_record_prints_it_downwards(form):
    crash = [*LOGS["crash"][:3], (5, "\n".join(DUMP))]
    stacks = [(s, "\n".join(line for _, line in zap_console(s))) for s in range(0, 200, 20)]
    for records, log in ((crash, "crash"), (stacks, "zap console")):
        assert essence(report("-", stdin=FORMS[form](records[::-1]))) == plain(LOGS[log])


@pytest.mark.parametrize("form", ["plain", "Grafana text", "Kibana CSV", "Fluent Bit"])
def test_evidence_cites_the_line_of_the_file(form):
    content = FORMS[form](LOGS["denied"][::-1])
    evidence = only(report("-", stdin=content), "LeaseDenied")["evidence"]
    assert evidence
    for each in evidence:
        assert each["text"][:21] in content.splitlines()[each["line"] - 1]


def test_an_export_larger_than_memory_is_sorted_in_runs(monkeypatch):
    monkeypatch.setattr(unpacking, "_RUN_CHARACTERS", 2000)
    monkeypatch.setattr(saved_text, "_HEAD_BYTES", 3000)
    monkeypatch.setattr("ctrlwatch.bundles.files.decompression.CHUNK_BYTES", 100)
    log = lines([*denials(0, 400), (405, saved.ACQUIRED)])
    for form in ("plain", "Google Cloud", "Elasticsearch's API", "Splunk CSV", "Loki's API"):
        assert essence(report("-", stdin=FORMS[form](log[::-1]))) == plain(log)


def test_pods_in_one_export_are_kept_apart_and_share_its_clock():
    other = [
        fluent_bit(*entry) | {"kubernetes": KUBERNETES | {"pod_name": "cart-0"}}
        for entry in lines(denials(0, 900))
    ]
    records = [*other, *(fluent_bit(*entry) for entry in LOGS["denied"])]
    findings = report("-", stdin=json.dumps(records))["findings"]
    assert {each["controller"]: each["state"] for each in findings} == {
        "cart": "firing",
        "till": "resolved",
    }


def test_lines_without_times_take_those_of_the_export():
    finding = only(report("-", stdin=FORMS["Splunk CSV"](denials()[::-1])), "LeaseDenied")
    assert (finding["firstSeen"], finding["lastSeen"]) == (stamp(0), stamp(60))
    message = refusal("-", stdin=FORMS["saved by a spreadsheet"](denials()))
    assert 'line 2 has "04.03.2025 09:00"' in message


@pytest.mark.parametrize("fraction", ["{:07}Z ", "{:06}Z ", "{:06}Z 01O "])
def test_a_log_that_a_ci_job_printed_keeps_its_own_times(fraction):
    job = ["Run kubectl logs", *(line for _, line in LOGS["denied"]), "Cleaning up"]
    start = stamp(9000, "%Y-%m-%dT%H:%M:%S.")
    content = "".join(f"{start}{fraction.format(n)}{line}\n" for n, line in enumerate(job))
    finding = only(report("-", stdin=content), "LeaseDenied")
    assert (finding["state"], finding["lastSeen"]) == ("firing", stamp(60))
    assert finding["evidence"][0]["line"] == 2


@pytest.mark.parametrize(
    "form",
    [
        "CloudWatch events",
        "Google Cloud",
        "journal, indented",
        "Splunk CSV",
        "Fluent Bit",
        "gcloud's YAML",
    ],
)
def test_a_title_and_a_fence_are_passed_over(form):
    content = f"From last night:\n```\n{FORMS[form](LOGS['denied'])}\n```\n"
    result = report("-", stdin=content)
    assert (essence(result), result["stats"]["sources"]) == (plain(LOGS["denied"]), 1)


@pytest.mark.parametrize("cut", ["00", "00.580"])
def test_a_time_that_a_logger_cut_short_is_no_step_back(cut):
    later = f"2025-03-04T09:00:{cut}Z\tINFO\tclosing\n"
    content = klog(0.5804, saved.ACQUIRED) + later + "\n".join(DUMP)
    assert only(report("-", stdin=content), "ControllerCrashed")["state"] == "firing"
    assert not order.is_newest_first(order.own_times(content.splitlines()))


@pytest.mark.parametrize(
    "first",
    [
        '{"message": "starting", "line": "42"}',
        'the settings are\n{"data": [{"colour": "red"}]}',
        "INFO\tlog\tstarting",
        "message",
        'settings {"log": "debug"}',
        '{"data": [{"colour": "red"}], "msg": "starting"}',
        "---",
    ],
)
def test_a_log_that_only_starts_like_an_export_is_a_log(first):
    content = f"{first}\n{FORMS['plain'](LOGS['denied'])}"
    assert essence(report("-", stdin=content)) == plain(LOGS["denied"])


def test_a_controllers_own_json_is_no_envelope():
    own = json_lines(
        lambda s, _: {"time": iso(s), "message": "Reconciler error", "pod": "subject", **FAILURE}
    )
    (finding,) = report("-", stdin=own(LOGS["zap JSON"]))["findings"]
    assert (finding["controller"], finding["details"]["objects"]) == ("stdin", ["shop/basket"])


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.csv", table(["At", "Who", "Text"], lambda s, line: [iso(s), POD, line])),
        ("a.json", document(lambda s, line: {"at": iso(s), "who": POD, "data": {"text": line}})),
    ],
)
def test_unknown_fields_are_refused_until_a_flag_names_them(tmp_path, name, write):
    saved.write_folder(tmp_path, {name: write(LOGS["denied"]), "b.log": "hello\n"})
    assert "name it with --field line=NAME" in refusal(tmp_path / name)
    assert skipped(report(tmp_path)) == {"no known field holds the log line": 1}
    line = "text" if name == "a.csv" else "data.text"
    flags = (f"--field=line={line}", "--field=time=at", "--field=pod=who")
    assert only(report(tmp_path / name, *flags), "LeaseDenied")["controller"] == "till"
    assert "the roles are line" in refusal(tmp_path / name, "--field=text")


@pytest.mark.parametrize(
    ("content", "why"),
    [
        (json_lines(lambda s, line: {"text": line})(LOGS["denied"]), "line=NAME (it has text)"),
        (table(["at", "text"], lambda *row: row)(LOGS["zap JSON"]), "line=NAME (it has at, text)"),
        (f"__CURSOR=s={'a' * 32};i=1\nMESSAGE=hello\n", "save it with -o json"),
        ('{"events": []}', "an export with no rows"),
    ],
    ids=["JSON lines", "CSV", "journal", "empty"],
)
def test_an_export_that_cannot_be_taken_apart_is_refused_whatever_its_name(content, why):
    assert why in refusal("-", stdin=content)


@pytest.mark.parametrize("role", ["line", "time", "pod"])
def test_a_misspelt_field_is_refused(role):
    content = FORMS["Fluent Bit"](LOGS["denied"])
    assert 'no record has "tpyo"' in refusal("-", f"--field={role}=tpyo", stdin=content)


def test_an_array_with_a_record_on_each_line_keeps_its_first():
    records = [json.dumps(fluent_bit(*entry)) for entry in LOGS["denied"][:2]]
    assert only(report("-", stdin="[" + ",\n".join(records) + "]"), "LeaseDenied")["count"] == 2


def test_a_title_that_names_a_column_is_no_header(tmp_path):
    (tmp_path / "a.csv").write_text("Log,\n,\n" + FORMS["Splunk CSV"](LOGS["denied"]))
    assert essence(report(tmp_path / "a.csv")) == plain(LOGS["denied"])


@pytest.mark.parametrize("form", ["Google Cloud", "CloudWatch events"])
def test_appended_pages_are_all_read(form):
    log, write = LOGS["denied"], FORMS[form]
    empty = '{"events": []}\n' * (form == "CloudWatch events")
    assert essence(report("-", stdin=empty + write(log[:4]) + write(log[4:]))) == plain(log)


@pytest.mark.parametrize("form", ["Google Cloud", "Splunk CSV"])
def test_a_cut_off_export_is_refused(form):
    assert "line" in refusal("-", stdin=FORMS[form](LOGS["denied"])[:-70])


@settings(max_examples=150)
@given(st.sampled_from(sorted(FORMS)), st.sampled_from(sorted(LOGS)), st.data())
def test_damage_anywhere_gives_a_report_or_one_line(form, log, data):
    content = FORMS[form](LOGS[log][::-1])
    start = data.draw(st.integers(0, len(content)))
    end = start + data.draw(st.integers(0, 40))
    damage = data.draw(st.sampled_from(["", '"', "\n", "{", "[", "]", ",", "null", "\r", "9" * 30]))
    result = saved.analyze("-", stdin=content[:start] + damage + content[end:])
    assert len(result.stderr.splitlines()) == (result.exit_code == 2)


def test_lokis_opentelemetry_labels_name_the_pod():
    labels = {f"k8s_{role}_name": name for role, name in LABELS.items()}
    values = [[count(second, 9), saved.klog(second, text)] for second, text in saved.denials()]
    page = {"data": {"resultType": "streams", "result": [{"stream": labels, "values": values}]}}
    finding = only(report("-", stdin=json.dumps(page)), "LeaseDenied")
    assert (finding["controller"], finding["controllerNamespace"]) == ("till", "shop")


def test_a_collectors_record_behind_aws_logs_tail_names_the_pod():
    rows = (
        f"{saved.stamp(second, '%Y-%m-%dT%H:%M:%S.%f+00:00')} oak-application.till "
        + json.dumps({"log": saved.klog(second, text), "kubernetes": KUBERNETES})
        for second, text in saved.denials()
    )
    finding = only(report("-", stdin="\n".join(rows)), "LeaseDenied")
    assert (finding["controller"], finding["count"]) == ("till", 13)
