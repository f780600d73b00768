"""Must-gathers, `oc adm inspect`, `kubectl cluster-info dump` and files of objects."""

import gzip
import json
from pathlib import Path

import pytest
import yaml

from tests.unit.bundles import saved
from tests.unit.bundles.saved import (
    END,
    TUNING,
    MustGather,
    denials,
    listed,
    node,
    only,
    pod,
    pod_log,
    profile,
    skipped,
    states,
)

TILL = pod("shop", "till")
TUNER = pod(TUNING, "cluster-node-tuning-operator", {"name": "cluster-node-tuning-operator"})


@pytest.fixture
def report(tmp_path):
    return lambda files: saved.report(saved.write_folder(tmp_path, files))


def cited_line(evidence):
    return Path(evidence["source"]).read_text().split("\n")[evidence["line"] - 1]


class TestMustGather:
    def test_logs_and_objects_make_one_story(self, report):
        result = report(saved.troubled_cluster())
        firing = [reason for reason, state in states(result) if state == "firing"]
        assert firing == ["LeaseDenied", "TunedProfileDegraded"]
        assert "vm.kelp" in only(result, "TunedProfileDegraded")["message"]
        lost = [each for each in result["findings"] if each["reason"] == "LeaderElectionLost"]
        assert [each["causedBy"] for each in lost] == [[only(result, "APIServerOutage")["id"]]] * 4
        assert result["stats"]["objects"] == {"Node": 2, "Profile": 2, "Pod": 6}

    @pytest.mark.parametrize("with_object", [True, False])
    def test_the_controller_is_the_pods_workload(self, report, with_object):
        body = pod("shop", "till")
        body["metadata"]["name"] = "till-6d5f7c9b44-x2x4z"
        gather = MustGather().add_pod(body, pod_log(*denials()))
        kept = {name: text for name, text in gather.items() if with_object or ".yaml" not in name}
        finding = only(report(kept), "LeaseDenied")
        assert (finding["controller"], finding["controllerNamespace"]) == ("till", "shop")

    def test_a_log_that_fell_silent_before_the_collection_has_recovered(self, report):
        result = report(MustGather().add_pod(TILL, pod_log(*denials())))
        assert states(result) == [("LeaseDenied", "resolved")]
        assert result["stats"]["asOf"] == saved.stamp(END)

    def test_the_time_that_collecting_takes_is_not_silence(self, report):
        gather = MustGather(began=END - 900).add_pod(TILL, pod_log(*denials(END - 990, END - 890)))
        assert only(report(gather), "LeaseDenied")["state"] == "firing"

    def test_a_burst_at_the_end_of_a_log_does_not_stay_pending_meanwhile(self, report):
        burst = [(END - 100 + second, "Reconciling Cart shop/basket") for second in range(8)]
        gather = MustGather(began=END - 110).add_pod(TILL, pod_log(*burst))
        assert states(report(gather)) == [("ReconcileLoop", "transient")]

    def test_without_a_timestamp_the_clock_ends_at_the_latest_time_seen(self, report):
        gather = MustGather().add_pod(TILL, pod_log(*denials())).add(node("oak", created=2000))
        del gather["timestamp"]
        result = report(gather)
        assert result["stats"]["asOf"] == saved.stamp(2000)
        assert states(result) == [("LeaseDenied", "resolved")]

    def test_the_outer_folders_later_timestamp_is_not_used(self, report):
        inner = {f"image/{name}": text for name, text in MustGather().add(node("oak")).items()}
        assert report(inner | MustGather(ended=END + 900))["stats"]["asOf"] == saved.stamp(END)

    def test_collections_of_different_days_have_a_clock_each(self, tmp_path):
        saved.write_folder(tmp_path / "a", MustGather().add(node("oak")))
        saved.write_folder(tmp_path / "b", MustGather(90_000, 90_060).add(node("oak")))
        assert saved.report(tmp_path)["stats"]["clusters"] == [
            {"name": "a", "asOf": saved.stamp(END)},
            {"name": "b", "asOf": saved.stamp(90_060)},
        ]

    def test_host_and_audit_logs_are_left_out_wherever_a_tar_puts_them(self):
        stray = {"host_service_logs/masters/kubelet_service.log": pod_log(*denials())}
        gather = MustGather().add(node("oak"))
        for files in (stray | gather, gather | stray):
            result = saved.report("-", stdin=saved.tarred(files))
            assert (result["findings"], result["stats"]["unusedFiles"]) == ([], 1)

    def test_a_log_put_at_its_top_is_read_on_its_own_clock(self, report):
        result = report(MustGather().add(node("oak")) | {"mine.log": pod_log(*denials())})
        assert states(result) == [("LeaseDenied", "firing")]


class TestJoiningLogs:
    def test_a_restart_continues_the_story_and_evidence_cites_the_right_file(self, report):
        current = pod_log((61, "starting"), *denials(65, 70), (72, saved.ACQUIRED))
        finding = only(
            report(MustGather().add_pod(TILL, current, pod_log(*denials()))), "LeaseDenied"
        )
        assert (finding["state"], finding["count"]) == ("resolved", 15)
        first, *_, last = finding["evidence"]
        assert (Path(first["source"]).name, first["line"]) == ("previous.log", 1)
        assert (Path(last["source"]).name, last["line"]) == ("current.log", 3)
        assert all("forbidden" in cited_line(evidence) for evidence in finding["evidence"])

    def test_a_crash_loops_previous_log_is_not_counted_again(self, report):
        log = pod_log(*denials())
        finding = only(report(MustGather().add_pod(TILL, log, log)), "LeaseDenied")
        assert finding["count"] == 13
        assert {Path(each["source"]).name for each in finding["evidence"]} == {"current.log"}

    def test_rotated_files_are_put_in_order_and_their_overlap_counts_once(self, report):
        def on_the_node(first, last):
            return pod_log(*denials(first, last)).replace("Z E", "Z stderr F E")

        rotated = {
            "0.log": on_the_node(105, 150),
            "0.log.20250304-090100.gz": gzip.compress(on_the_node(0, 50).encode()),
            "0.log.20250304-090200": on_the_node(55, 100),
        }
        gather = MustGather().add_pod(TILL, pod_log(*denials(105, 200)), **rotated)
        finding = only(report(gather), "LeaseDenied")
        assert (finding["count"], finding["firstSeen"]) == (41, saved.stamp(0))


class TestWhatIsMissing:
    def test_a_node_without_a_profile_is_late(self, report):
        result = report(MustGather().add(node("oak"), node("elm"), profile("oak")))
        assert only(result, "TunedProfileLate")["subject"]["name"] == "elm"

    def test_an_empty_list_of_profiles_says_that_there_are_none(self, report):
        empty = listed(kind="ProfileList", api_version="tuned.openshift.io/v1")
        gather = MustGather().add(node("oak")).add_pod(TUNER)
        gather[f"namespaces/{TUNING}/tuned.openshift.io/profiles.yaml"] = yaml.safe_dump(empty)
        assert ("TunedProfileLate", "firing") in states(report(gather))

    def test_profiles_that_were_not_collected_make_no_node_late(self, report):
        assert report(MustGather().add(node("oak")).add_pod(TUNER))["findings"] == []

    @pytest.mark.parametrize(
        "content", ["", "kind: [", "apiVersion: tuned.openshift.io/v1\nkind: Profile\n"]
    )
    def test_a_profile_that_cannot_be_read_makes_no_node_late(self, report, content):
        gather = MustGather().add(node("oak"), node("elm"), profile("oak"))
        gather[f"namespaces/{TUNING}/tuned.openshift.io/profiles/elm.yaml"] = content
        result = report(gather)
        assert (result["findings"], sum(skipped(result).values())) == ([], 1)

    def test_a_kind_of_the_same_name_in_another_group_is_not_a_profile(self, report):
        other = saved.manifest("kubeflow.org/v1", "Profile", "team")
        files = {"all.yaml": yaml.safe_dump(listed(node("oak"), other))}
        assert report(files)["findings"] == []

    @pytest.mark.parametrize(("written", "leaderless"), [(END - 895, False), (END - 1500, True)])
    def test_a_lease_does_not_age_while_the_rest_is_collected(self, report, written, leaderless):
        lock = saved.lease(TUNING, "node-tuning-operator-lock", "someone_1", written)
        result = report(MustGather(began=END - 900).add(lock).add_pod(TUNER))
        assert states(result) == [("LeaderMissing", "firing")] * leaderless

    def test_a_lease_that_was_not_collected_proves_nothing(self, report):
        elsewhere = saved.lease("shop", "till-lock", "someone_1", END)
        assert report(MustGather().add(elsewhere).add_pod(TUNER))["findings"] == []


def typed_list(kind, *bodies):
    """As the dump prints it: the list names the kind, and its items do not."""
    items = [{key: body[key] for key in body.keys() - {"kind", "apiVersion"}} for body in bodies]
    return {"kind": f"{kind}List", "apiVersion": "v1", "items": items}


def section(container, text):
    which = f"logs for container {container} of pod shop/{TILL['metadata']['name']} ===="
    return f"==== START {which}\n{text}==== END {which}\n"


@pytest.mark.parametrize("style", ["json", "yaml"])
class TestClusterInfoDump:
    logs = section("proxy", "no line end") + section(
        "manager", "".join(saved.klog(*entry) for entry in denials())
    )

    def files(self, style):
        def printed(body):
            return json.dumps(body, indent=4) + "\n" if style == "json" else yaml.safe_dump(body)

        return {
            f"nodes.{style}": printed(typed_list("Node", node("oak", created=50))),
            f"shop/events.{style}": printed(
                typed_list("Event", {"involvedObject": {"kind": "Pod"}})
            ),
            f"shop/pods.{style}": printed(typed_list("Pod", TILL)),
            f"shop/{TILL['metadata']['name']}/logs.txt": self.logs,
        }

    def check(self, result):
        finding = only(result, "LeaseDenied")
        assert (finding["state"], finding["controller"]) == ("firing", "till")
        assert finding["firstSeen"] == saved.stamp(0), "the objects give klog its year"
        assert "09:00:00" in cited_line(finding["evidence"][0])
        assert result["stats"]["objects"] == {"Node": 1, "Pod": 1}
        assert result["stats"]["sources"] == 2

    def test_as_a_folder(self, report, style):
        self.check(report(self.files(style)))

    def test_as_one_stream(self, tmp_path, style):
        *documents, logs = self.files(style).values()
        separator = "---\n" if style == "yaml" else ""
        (tmp_path / "dump.txt").write_text(separator.join(documents) + logs)
        self.check(saved.report(tmp_path / "dump.txt"))
