import pytest
import yaml

from tests.unit.bundles import saved
from tests.unit.bundles.saved import analyze, denials, only, pod_log, refusal, report, states

FIRING = pod_log(*denials())
PENDING = pod_log(*denials(0, 10))
RESOLVED = pod_log(*denials(), (62, saved.ACQUIRED))
SLOW_TO_FIRE = {"thresholds": {"LeaseDenied": {"for": "5m"}}}
MUTE = {"mute": [{"reason": "LeaseDenied", "comment": "known"}]}


@pytest.fixture(scope="module")
def gather(tmp_path_factory):
    return saved.write_folder(tmp_path_factory.mktemp("gather"), saved.troubled_cluster())


@pytest.fixture
def config(tmp_path):
    def write(*documents):
        text = documents[0] if isinstance(documents[0], str) else yaml.safe_dump_all(documents)
        (tmp_path / "config.yaml").write_text(text)
        return f"--config={tmp_path / 'config.yaml'}"

    return write


def registration(spec):
    spec = spec | {"selector": {"matchLabels": {"app": "till"}}}
    return saved.manifest("ctrlwatch.dev/v1alpha1", "WatchedController", "till", spec=spec)


class TestExitCode:
    @pytest.mark.parametrize(
        ("log", "flags", "code"),
        [
            (FIRING, [], 1),
            (PENDING, [], 0),
            (RESOLVED, [], 0),
            (FIRING, ["--fail-on=never"], 0),
            (FIRING, ["--fail-on=Critical"], 1),
            (FIRING, ["--fail-on=critical", "--threshold=LeaseDenied.severity=warning"], 0),
            (FIRING, ["--threshold=LeaseDenied.severity=info"], 0),
            (FIRING, ["--threshold=LeaseDenied.severity=info", "--fail-on=info"], 1),
            (PENDING, ["--fail-on=pending"], 1),
        ],
        ids=lambda value: "log" if isinstance(value, str) else str(value),
    )
    @pytest.mark.parametrize("output", ["text", "json", "html"])
    def test_says_whether_something_is_firing(self, log, flags, code, output):
        assert analyze("-", "-o", output, *flags, stdin=log).exit_code == code

    @pytest.mark.parametrize(
        ("flag", "hint"),
        [
            ("--threshold=LeaseDenyed.for=1m", "did you mean LeaseDenied?"),
            ("--threshold=LeaseDenied.for=10", "with a unit"),
            ("--since=yesterday", "neither a duration"),
            ("--namespace=../x", "not the name of a namespace"),
            ("--config=/nowhere.yaml", "/nowhere.yaml: cannot be read"),
        ],
    )
    def test_a_bad_flag_gets_one_line(self, flag, hint):
        assert hint in refusal("-", flag, stdin=FIRING)


class TestConfig:
    @pytest.mark.parametrize(
        "documents",
        [
            [SLOW_TO_FIRE],
            [SLOW_TO_FIRE | {"mute": None}],
            [registration(SLOW_TO_FIRE)],
            [registration(SLOW_TO_FIRE)["spec"]],
            [None, registration({}), registration(SLOW_TO_FIRE)],
            [saved.listed(registration(SLOW_TO_FIRE), registration({}))],
        ],
    )
    def test_takes_a_config_or_registrations(self, config, documents):
        assert states(report("-", config(*documents), stdin=FIRING)) == [("LeaseDenied", "pending")]

    def test_a_flag_wins(self, config):
        result = report("-", config(SLOW_TO_FIRE), "--threshold=LeaseDenied.for=1s", stdin=FIRING)
        assert states(result) == [("LeaseDenied", "firing")]

    def test_a_muted_finding_is_marked_and_fails_nothing(self, config):
        assert only(report("-", config(MUTE), stdin=FIRING), "LeaseDenied")["muted"] is True
        result = analyze("-", config(MUTE), stdin=FIRING)
        assert result.exit_code == 0
        assert "1 muted" in result.stdout

    @pytest.mark.parametrize(
        ("expires", "muted"), [("2025-03-04T09:30:00Z", True), ("2025-03-04", False)]
    )
    def test_an_expiry_needs_no_quotes(self, config, expires, muted):
        flag = config(f"mute: [{{reason: LeaseDenied, expires: {expires}}}]")
        assert only(report("-", flag, stdin=FIRING), "LeaseDenied")["muted"] is muted

    def test_patterns_teach_a_controllers_own_wording(self, config):
        log = "".join(
            saved.klog(second, "kiln could not bake pot/seven: too damp")
            for second in range(0, 200, 10)
        )
        pattern = {
            "literal": "could not bake",
            "regex": r"bake (?P<namespace>\w+)/(?P<name>\w+): (?P<error>.*)",
            "signal": "ReconcileFailed",
        }
        assert report("-", stdin=log)["findings"] == []
        taught = report("-", config(registration({"patterns": [pattern]})), stdin=log)
        assert "too damp" in only(taught, "ReconcileFailing")["message"]

    @pytest.mark.parametrize(
        ("text", "hint"),
        [
            ("treshold: {}", "unknown field `treshold`"),
            ("thresholds:\n\tLeaseDenied: {}", "not valid YAML on line 2"),
            ("thresholds: {LeaseDenied: {for: soon}}", "LeaseDenied.for"),
            ("kind: Deployment\nspec: {}", 'holds a "Deployment"'),
            ("{~: 1, 2025-03-04: !!set {a}, !!binary aGk=: 2}", "Expected `str`"),
            ("just words", "Expected `object`"),
            ("patterns: [{literal: abcd, regex: '(', signal: Crashed}]", "missing )"),
        ],
    )
    def test_a_mistake_gets_one_line(self, config, text, hint):
        assert hint in refusal("-", config(text), stdin=FIRING)


class TestNarrowing:
    @pytest.mark.parametrize("since", ["20m", "2025-03-04T09:40:00Z", "2025-03-04 10:40+01:00"])
    def test_since_keeps_what_is_open_or_lasted_that_long(self, gather, since):
        result = report(gather, "--since", since)
        assert states(result) == [("LeaseDenied", "firing"), ("TunedProfileDegraded", "firing")]
        assert result["stats"]["filteredOut"] == len(report(gather)["findings"]) - 2

    def test_a_namespace_keeps_its_findings_and_their_causes(self, gather):
        result = report(gather, "-n", "tides")
        assert {each["controller"] for each in result["findings"]} == {"tides-operator", None}
        causes = only(result, "LeaderElectionLost")["causedBy"]
        assert only(result, "APIServerOutage")["id"] in causes

    @pytest.mark.parametrize(("namespace", "code"), [("shop", 1), ("bank", 1), ("other", 0)])
    def test_a_finding_is_in_the_namespace_of_each_of_its_objects(self, namespace, code):
        failure = '"Reconciler error" err="no clay" controller="kiln" namespace="%s" name="pot"'
        lines = [(at, failure % place) for at in range(0, 300, 10) for place in ("shop", "bank")]
        assert analyze("-", "-n", namespace, stdin=pod_log(*lines)).exit_code == code

    def test_nodes_belong_to_the_tuning_namespace(self, gather):
        assert states(report(gather, "-n", saved.TUNING)) == [("TunedProfileDegraded", "firing")]

    def test_the_exit_code_follows_what_is_shown_and_the_rest_is_counted(self, gather):
        result = analyze(gather, "-n", "tides")
        assert result.exit_code == 0
        assert "--namespace hid" in result.stdout
