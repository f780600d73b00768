"""What `findings` and `explain ID` print."""

import gzip
import json
from dataclasses import replace as changed

import click
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from msgspec.structs import replace

from ctrlwatch.engine.replay import Diagnosis
from ctrlwatch.model.object_signals import NodeState
from ctrlwatch.model.report import Stats
from ctrlwatch.model.settings import ConfigError
from ctrlwatch.outputs.journal import stored
from ctrlwatch.outputs.journal.explanation import sections
from ctrlwatch.outputs.journal.view import complete_id
from ctrlwatch.outputs.reports import json_report, markdown, terminal
from ctrlwatch.outputs.reports.html import page
from ctrlwatch.outputs.reports.record import Cited, Excerpt
from ctrlwatch.outputs.reports.report import InputStats, Report
from ctrlwatch.outputs.unread import Unread
from tests.unit.outputs.journal.journals import WEBHOOK, JournaledWorld, through_config_map
from tests.unit.world import START


@pytest.fixture(scope="module")
def world():
    world = JournaledWorld()
    world.see("Node", "Profile")
    world.fail("no tariff", name="earlier")
    for number in range(8):
        world.observe(NodeState, f"worker-{number}", START)
    world.wait(3600)
    world.fail(WEBHOOK)
    return world


@pytest.fixture(scope="module")
def view(world):
    return world.view()


def selected(view, namespaces=(), since=None):
    return view.report(view.lasting_to(since)).narrowed(None, namespaces)


def listed(view, *selection, verbose=False):
    text = terminal.render(selected(view, *selection), 100, verbose=verbose)
    return click.unstyle(text).splitlines()


class TestTheList:
    def test_it_agrees_with_the_alerts(self, world, view):
        assert sorted(each.reason for each in view.records if each.alerts) == world.alerts()
        assert listed(view, (), None)[0].startswith("9 firing, 1 caused in prod, as of ")

    def test_an_effect_is_under_its_cause(self, view):
        rows = [line for line in listed(view, ["shop"], None) if "Failing" in line]
        assert [(*row.split()[1:3], row.split()[5]) for row in rows] == [
            ("firing", "warning", "WebhookFailing"),
            ("caused", "warning", "└"),
        ]

    def test_many_alike_are_counted_unless_verbose(self, view):
        assert "… and 3 more TunedProfileLate, firing; --verbose lists all." in listed(
            view, (), None
        )
        assert sum("Node worker-" in line for line in listed(view, (), None, verbose=True)) == 8

    def test_since_adds_what_ended_after_it(self, view):
        assert sum("no tariff" in line for line in listed(view, (), START)) == 1
        assert not any("no tariff" in line for line in listed(view, (), START + 3000))

    def test_findings_that_name_each_other_as_causes_are_both_listed(self, view):
        one, other = view.records[:2]
        circle = [replace(one, caused_by=(other.id,)), replace(other, caused_by=(one.id,))]
        text = terminal.render(view.report(circle), 100)
        assert (text.count(one.id), text.count(other.id)) == (1, 1)

    def test_an_old_or_short_list_says_so(self, view):
        assert not view.caveats()
        assert "last wrote it 5m ago" in changed(view, now=view.now + 300).caveats()[0]
        short = changed(view, current=replace(view.current, left_out=7))
        assert "no room for 7 more" in short.caveats()[0]
        document = json.loads(json_report.render(short.report([])))
        assert document["stats"]["dropped"] == {"findings": 7}

    def test_it_says_what_the_operator_may_not_read(self, view):
        current = through_config_map(replace(view.current, unread=Unread(2, ("toys.example",))))
        partial = changed(view, current=current)
        assert "the status of 2 custom kinds, in toys.example." in partial.not_seen()[0]
        unread = json.loads(json_report.render(partial.report([])))["operator"]["unread"]
        assert unread == {"customKinds": 2, "groups": ["toys.example"], "warningEvents": False}
        assert not changed(view, current=replace(current, unread=Unread())).not_seen()

    def test_a_list_of_an_earlier_release_claims_nothing_about_that(self, view):
        text = b'{"version": 1, "written": "2027-01-15T08:00:00Z", "release": "0.1.0"}'
        old = changed(view, current=stored.read_listing(stored.content(gzip.compress(text))))
        assert (old.not_seen(), old.report([]).operator.unread) == ([], None)

    def test_its_json_has_all_that_analyze_would_give(self, world, view):
        findings = world.engine.open_findings()
        report = Report.of(Diagnosis(findings, findings, world.now, Stats()), InputStats())
        wanted = json.loads(json_report.render(report))
        got = json.loads(json_report.render(selected(view)))
        by_id = {each["id"]: each for each in got.pop("findings")}
        for finding in wanted.pop("findings"):
            (episode,), ours = finding.pop("episodes"), by_id.pop(finding["id"])
            assert finding.items() <= ours.items()
            assert episode.items() <= ours["episodes"][0].items()
        assert wanted.items() <= got.items()
        assert not by_id


def test_a_prefix_must_be_unique():
    ids = ["ab12", "ab34", "ab34"]
    assert (complete_id("ab3", ids), complete_id("c", ids)) == ("ab34", None)
    with pytest.raises(ConfigError, match="could be ab12 and ab34"):
        complete_id("ab", ids)


def saying(view, text):
    """A finding and its sections, with that text wherever a log or an object can reach."""
    excerpt = Excerpt(text, image=text, lines=(text, text), cited=0)
    fields = {"message": text, "fix": f"{text}\n{text}", "details": {"error": text}}
    record = replace(view.records[0], excerpt=excerpt, evidence=(Cited(text, 1, text),), **fields)
    return record, sections(view, record, {}, "")


def structure(text):
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(text)
    inner = (child for token in tokens for child in token.children or ())
    return [t.type for t in (*tokens, *inner) if t.type not in ("text", "code_inline")]


MARKUP = ["<b>", "```", "`", "![a](//b)", "*", "_", "#", "- ", "1. ", "> ", " ", "\\", "---", "a"]


class TestTheReport:
    def test_an_effect_and_its_cause_name_each_other(self, view):
        cause, effect = selected(view, ["shop"]).findings
        assert effect.id in terminal.render_finding(cause, sections(view, cause, {}, ""), 100)
        assert cause.id in terminal.render_finding(effect, sections(view, effect, {}, ""), 100)

    @given(st.lists(st.sampled_from(MARKUP), min_size=1).map("".join).filter(str.strip))
    @example("---")
    @example("+++")
    def test_text_stays_text_in_markdown(self, view, text):
        plain = structure(markdown.render_finding(*saying(view, "plain")))
        assert structure(markdown.render_finding(*saying(view, text))) == plain

    def test_text_stays_text_in_html_and_in_a_terminal(self, view):
        whole = saying(view, "</samp><script>alert(1)</script>\x1b]0;title\x07\u202e")
        assert "<script" not in page.render_finding(*whole)
        assert click.unstyle(terminal.render_finding(*whole, 100)).replace("\n", "").isprintable()
        forged = replace(whole[0], reason=whole[0].message, controller=whole[0].message)
        text = terminal.render(view.report([forged] * 9), 100)
        assert click.unstyle(text).replace("\n", "").isprintable()
