"""The terminal report, the JSON and the HTML page, as `analyze` prints them."""

import json
import re
from html.parser import HTMLParser

import pytest

from tests.unit.bundles import saved
from tests.unit.bundles.saved import analyze, denials, only, pod, pod_log, report

FIRING = pod_log(*denials())
NASTY = "<img src=x onerror=alert(1)>[red]\x1b]0;title\x07\x1b[2J\u202e"
SECRET = "hunter2hunter2"


@pytest.fixture(scope="module")
def gather(tmp_path_factory):
    """Forty more operators lose their leases in the outage, and thirty more are denied theirs."""
    files = saved.troubled_cluster()
    for number in range(40):
        name = f"team{number}"
        files.add_pod(pod(name, f"{name}-operator"), pod_log(*saved.outage(name, "lock")))
    for number in range(30):
        files.add_pod(pod("shop", f"till{number}"), pod_log(*denials(3400, 3550)))
    return saved.write_folder(tmp_path_factory.mktemp("gather"), files)


@pytest.fixture
def hostile(tmp_path):
    failure = f'"Reconciler error" err="{NASTY} password={SECRET}" controller="kiln" name="pot"'
    log = pod_log(*((second, failure) for second in range(0, 200, 10)))
    return saved.write_folder(tmp_path, {f"{NASTY}\n.log": log, f"{NASTY}.bin": bytes(9)})


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data

    def all(self, attribute):
        return [attributes[attribute] for _, attributes in self.tags if attribute in attributes]


class TestJson:
    def test_a_finding_has_the_promised_fields(self):
        result = report("-", stdin=FIRING)
        finding = only(result, "LeaseDenied")
        moments = {"firstSeen": saved.stamp(0), "lastSeen": saved.stamp(60), "count": 13}
        episode = {"state": "firing", "causedBy": [], "during": None, **moments}
        assert finding.items() >= episode.items()
        assert finding["episodes"] == [episode]
        assert finding["subject"] == {"kind": "Lease", "namespace": "shop", "name": "till-lock"}
        assert (finding["severity"], finding["controller"]) == ("critical", "stdin")
        assert finding.keys() >= {"id", "message", "fix", "details", "muted", "controllerNamespace"}
        assert finding["evidence"][0].keys() == {"source", "line", "text"}
        assert (result["version"], result["stats"]["sources"], result["stats"]["lines"]) == (
            1,
            1,
            13,
        )

    def test_a_finding_that_came_back_is_one_finding_with_two_episodes(self):
        log = pod_log(*denials(), (62, saved.ACQUIRED), *denials(900, 960))
        episodes = only(report("-", stdin=log), "LeaseDenied")["episodes"]
        assert [(each["state"], each["firstSeen"]) for each in episodes] == [
            ("resolved", saved.stamp(0)),
            ("firing", saved.stamp(900)),
        ]

    def test_a_finding_that_groups_lists_its_subjects(self):
        nodes = [f"node{number:02}" for number in range(30)]
        profiles = saved.listed(*(saved.profile(name, degraded=True) for name in nodes))
        finding = only(report("-", stdin=json.dumps(profiles, indent=1)), "TunedProfileDegraded")
        assert [each["name"] for each in finding["subjects"]] == nodes
        single = only(report("-", stdin=FIRING), "LeaseDenied")
        assert single["subjects"] == [single["subject"]]

    def test_undated_lines_give_null_times(self):
        finding = only(report("-", stdin=saved.DENIED), "LeaseDenied")
        assert (finding["firstSeen"], finding["lastSeen"]) == (None, None)


class TestTerminal:
    def test_says_what_since_when_the_evidence_and_the_fix(self):
        text = analyze("-", stdin=FIRING).stdout
        parts = [
            "1 firing",
            "LeaseDenied",
            "firing since 09:00:00 (1m)",
            " 1 │",
            "13 │",
            "Fix",
            "Read 13",
        ]
        positions = [text.index(part) for part in parts]
        assert positions == sorted(positions)

    def test_a_command_is_never_wrapped(self):
        _, *commands = only(report("-", stdin=FIRING), "LeaseDenied")["fix"].splitlines()
        lines = analyze("-", stdin=FIRING, env={"COLUMNS": "60"}).stdout.splitlines()
        assert commands
        assert [line.strip() for line in lines if len(line) > 60] == commands

    def test_a_whole_cluster_is_short_and_has_effects_under_their_cause(self, gather, monkeypatch):
        monkeypatch.setenv("COLUMNS", "100")
        text = analyze(gather).stdout
        assert len(text.splitlines()) < 75
        assert re.search(r"APIServerOutage.*└ LeaderElectionLost \(44\)", text, re.DOTALL)
        assert "LeaseDenied (30)" in text
        assert "vm.kelp" in text

    def test_the_first_screen_has_every_root_cause_and_the_gravest_first(self, gather):
        screen = analyze(gather).stdout.splitlines()[:30]
        assert re.findall(r"^ \d\. (\w+(?: \(\d+\))?)", "\n".join(screen), re.MULTILINE) == [
            "LeaseDenied",
            "LeaseDenied (30)",
            "TunedProfileDegraded",
        ]

    def test_a_repeated_error_is_folded_and_is_no_alert(self, tmp_path):
        log = pod_log(*((second, "the flue rattles") for second in range(0, 600, 20)))
        result = analyze(saved.write_folder(tmp_path, {"kiln.log": log.replace("Z W", "Z E")}))
        assert (result.exit_code, result.stdout.partition(" as of")[0]) == (0, "No alerts, 1 info")
        assert "«the flue rattles»" in result.stdout and "Fix" not in result.stdout

    def test_every_firing_cause_is_shown_and_what_is_pending_comes_apart(self, tmp_path):
        def failing(error, seconds):
            failure = f'"Reconciler error" err="{error}" controller="kiln" name="pot"'
            return pod_log(*((second, failure) for second in range(0, seconds, 10)))

        errors = ["no clay", "no glaze", "no fire", "no wheel", "no potter", "no water"]
        files = {f"{error}.log": failing(error, 300) for error in errors}
        text = analyze(saved.write_folder(tmp_path, files | {"z.log": failing("cold", 40)})).stdout
        firing, pending = " ".join(text.split()).split("Pending: ")
        assert all(f"«{error}»" in firing for error in errors)
        assert "«cold»" in pending and "«cold»" not in firing

    def test_verbose_shows_every_finding(self, gather):
        text = analyze(gather, "--verbose").stdout
        assert len(re.findall(r"^[●└] ", text, re.MULTILINE)) == len(report(gather)["findings"])

    def test_a_long_history_shows_its_end_and_says_so(self):
        days = range(0, 40 * 3600, 3600)
        log = pod_log(*(entry for start in days for entry in denials(start, start + 60)))
        assert "15 more before these" in analyze("-", stdin=log).stdout

    def test_no_findings_does_not_hide_that_nothing_was_understood(self):
        unknown = " ".join(analyze("-", stdin="Dear diary,\nnothing.\n").stdout.split())
        assert "the logs prove nothing. No log format was recognised" in unknown
        healthy = analyze("-", stdin=pod_log((0, saved.ACQUIRED))).stdout
        assert "No findings" in healthy and "prove nothing" not in healthy

    def test_a_log_that_was_not_understood_is_named(self, tmp_path):
        files = {
            "diary.txt": f"{saved.stamp(0, '%FT%T.%f000Z')} Dear diary\n",
            "a.log": saved.klog(0, "hi", "I"),
        }
        saved.write_folder(tmp_path, files)
        name = str(tmp_path / "diary.txt")
        assert report(tmp_path)["stats"]["notUnderstood"] == {"count": 1, "examples": [name]}
        for output in ("text", "html"):
            text = analyze(tmp_path, "-o", output).stdout
            assert "No findings, but 1 log could not be understood" in text and name in text

    def test_errors_that_led_to_no_finding_are_listed_in_every_format(self, tmp_path):
        errors = ("shelf 1 is wobbly", "the bell is cracked", "shelf 2 is wobbly")
        log = "".join(saved.klog(second, error, "E") for second, error in enumerate(errors))
        log += saved.klog(600, "all is well", "I")
        saved.write_folder(tmp_path, {"a.log": pod_log((0, saved.ACQUIRED)), "b.log": "\n" + log})
        first, second = report(tmp_path)["stats"]["unclaimedErrors"]
        assert (first["count"], first["text"], second["count"]) == (2, "shelf 1 is wobbly", 1)
        assert (first["source"], first["line"]) == (str(tmp_path / "b.log"), 2)
        for output in ("text", "html"):
            text = analyze(tmp_path, "-o", output).stdout
            assert "No findings, but errors were logged" in text
            assert "2 times in b.log, last at " in text and "the bell is cracked" in text
        (later,) = report(tmp_path, "--since", first["lastSeen"])["stats"]["unclaimedErrors"]
        assert later == first

    def test_the_errors_of_an_outage_are_claimed_by_it(self):
        files = {name: pod_log(*saved.outage(name, "lock")[1:3]) for name in "abc"}
        result = report("-", stdin=saved.tarred(files))
        assert only(result, "APIServerOutage") and not result["stats"]["unclaimedErrors"]

    def test_colour_is_for_terminals_that_want_it(self):
        assert "\x1b[" in analyze("-", stdin=FIRING, color=True, env={"NO_COLOR": ""}).stdout
        assert "\x1b[" not in analyze("-", stdin=FIRING, color=True, env={"NO_COLOR": "1"}).stdout


class TestHtml:
    def test_the_page_needs_nothing_else_and_every_bar_leads_to_its_finding(self, gather):
        page = Page(analyze(gather, "-o", "html").stdout)
        assert not page.all("src") and "script" not in dict(page.tags)
        shown = [each for each in report(gather)["findings"] if each["state"] != "transient"]
        assert len(page.all("href")) == len(shown)
        assert set(page.all("href")) == {f"#{name}" for name in page.all("id") if name[0] != "o"}

    def test_bars_stand_where_their_times_are(self):
        log = pod_log(*denials(0, 100), (100, saved.ACQUIRED), *denials(300, 400))
        tags = Page(analyze("-", "-o", "html", stdin=log).stdout).tags
        assert [attributes["style"] for name, attributes in tags if name == "a"] == [
            "left:75.00%;width:25.00%",
            "left:0.00%;width:25.00%",
        ]

    def test_what_fires_and_the_timeline_come_before_the_past_and_start_folded(self, gather):
        page = Page(analyze(gather, "-o", "html").stdout)
        positions = [page.text.index(title) for title in ("Wrong now", "Timeline", "Earlier")]
        assert positions == sorted(positions) and not page.all("open")

    def test_each_option_hides_what_lacks_its_class(self, gather):
        html = analyze(gather, "-o", "html").stdout
        name = re.search(r'<option id="(\w+)">frost \(\d+\)</option>', html)[1]
        assert f"body:has(#{name}:checked) .item:not(.{name})" in html
        kept = re.findall(rf'<details class="[^"]*\b{name}\b[^>]*><summary>(.*?)</summary>', html)
        assert len(kept) > 1
        assert all("frost-operator" in summary or "APIServerOutage" in summary for summary in kept)

    def test_the_namespace_menu_agrees_with_the_flag(self, gather):
        html = analyze(gather, "-o", "html").stdout
        name = re.search(rf'<option id="(\w+)">{saved.TUNING} \(1\)</option>', html)[1]
        kept = re.findall(rf'<details class="[^"]*\b{name}\b[^>]*><summary><strong>(\w+)', html)
        narrowed = saved.report(gather, "--namespace", saved.TUNING)["findings"]
        assert kept == [each["reason"] for each in narrowed] == ["TunedProfileDegraded"]

    def test_a_size_just_under_a_unit_is_rounded_up_to_it(self):
        log = saved.DENIED.ljust(999) + "\n"
        assert "(1 MB)" in analyze("-", "-o", "html", stdin=(log * 1000)[:999_700]).stdout

    def test_undated_findings_get_a_page_without_a_picture(self):
        page = Page(analyze("-", "-o", "html", stdin=saved.DENIED).stdout)
        assert "LeaseDenied" in page.text and "Timeline" not in page.text


class TestInstallsAndUpdates:
    @pytest.fixture
    def updated(self, tmp_path):
        """A denial in the install, one after it, one in the update and one that outlasts that."""
        history = [
            {
                "version": "4.2",
                "startedTime": saved.stamp(2000),
                "completionTime": saved.stamp(2600),
            },
            {"version": "4.1", "startedTime": saved.stamp(30), "completionTime": saved.stamp(900)},
        ]
        version = saved.manifest(
            "config.openshift.io/v1", "ClusterVersion", "version", status={"history": history}
        )
        files = saved.MustGather().add(version)
        for name, first in {"early": 0, "between": 1000, "within": 2100, "beyond": 2580}.items():
            files.add_pod(pod("shop", name), pod_log(*denials(first, first + 60)))
        files.add_pod(pod("shop", "still"), pod_log(*denials(0, saved.END)))
        return saved.write_folder(tmp_path, files)

    def test_what_came_and_went_within_one_is_one_line(self, updated):
        text = " ".join(analyze(updated).stdout.split())
        assert text.startswith("1 firing, 2 resolved, 2 resolved during an install or an update")
        assert "During the install of 4.1 (completed 09:15:00), 1 finding came and went" in text
        assert "During the update to 4.2 (completed 09:43:20)" in text
        told = set(re.findall(r"(\w+) (?:is|was) denied", text))
        assert told == {"still", "between", "beyond"}

    def test_it_is_still_there_in_every_format(self, updated):
        result = report(updated)
        during = {each["controller"]: each["during"] for each in result["findings"]}
        assert {name: kind for name, kind in during.items() if kind} == {
            "early": "install",
            "within": "update",
        }
        assert [each["version"] for each in result["updates"]] == ["4.1", "4.2"]
        for flag in ("-v", "-ohtml"):
            assert "early was denied" in analyze(updated, flag).stdout


class TestTextStaysText:
    @pytest.mark.parametrize("flags", [[], ["--verbose"], ["-ohtml"], ["-ojson"]])
    def test_no_control_character_and_no_secret_gets_out(self, hostile, flags):
        text = analyze(hostile, *flags, color=True).stdout
        text = json.dumps(json.loads(text), ensure_ascii=False) if flags == ["-ojson"] else text
        assert "[red]" in text
        assert re.sub(r"\x1b\[\d+m|\n", "", text).isprintable()
        assert SECRET not in text and "\\u001b" not in text

    def test_markup_is_shown_and_not_obeyed(self, hostile):
        page = Page(analyze(hostile, "-o", "html").stdout)
        assert "<img src=x" in page.text and "img" not in dict(page.tags)

    def test_an_error_names_a_hostile_file_on_one_plain_line(self, hostile):
        assert saved.refusal(hostile / f"{NASTY}.bin").isprintable()
