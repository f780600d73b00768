"""A report or one finding as one page, to attach to a ticket.

It has no script and loads nothing, and its content security policy holds it to that. Every piece
of text goes through `tag`, which escapes whatever is not already markup.
"""

from importlib.resources import files

from ctrlwatch.model.finding import State
from ctrlwatch.model.report import UnclaimedError
from ctrlwatch.outputs.reports import blocks, phrases
from ctrlwatch.outputs.reports.blocks import Block, Code, Facts, Quotes, Sections, inert
from ctrlwatch.outputs.reports.cause_tree import Group, cause_tree
from ctrlwatch.outputs.reports.html import timeline
from ctrlwatch.outputs.reports.html.filters import Filters
from ctrlwatch.outputs.reports.html.tags import Markup, anchor, tag
from ctrlwatch.outputs.reports.record import FindingRecord
from ctrlwatch.outputs.reports.report import Report, Update

_HEAD = """\
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
"""
_MOST_UNFOLDED = 3
_MOST_SIDE_BY_SIDE = 3


def render(report: Report) -> str:
    return _Page(report).write()


def render_finding(record: FindingRecord, sections: Sections) -> str:
    title, subtitle = inert(record.reason), tag("p", phrases.subtitle(record))
    header = tag("header", tag("h1", title), subtitle, class_=record.severity)
    return _document(title, "", header, *_sections(sections, "h2"))


class _Page:
    def __init__(self, report: Report) -> None:
        self._report = report
        self._filters = Filters(report.episodes)
        self._is_short = len(report.episodes) <= _MOST_UNFOLDED

    def write(self) -> str:
        report, filters = self._report, self._filters
        headline, past = phrases.headline(report), report.past(report.episodes)
        current, ended = [each for each in report.findings if each.is_open], past.get(None, [])
        causes = cause_tree([each for each in current if not each.is_background])
        background = [self._finding(each) for each in current if each.is_background]
        updates = {update: episodes for update, episodes in past.items() if update}
        earlier = [*self._causes(cause_tree(ended)), *map(self._update, updates, updates.values())]
        about_input = [phrases.what_was_read(report.stats), *phrases.caveats(report, most_names=20)]
        return _document(
            headline,
            filters.styles(),
            tag("header", tag("p", "ctrlwatch ", phrases.as_of(report)), tag("h1", headline)),
            filters.controls(),
            _section("Wrong now", self._causes(causes, State.FIRING)),
            _section("Timeline", timeline.draw([*current, *ended], updates, report, filters)),
            _section("Pending", self._causes(causes, State.PENDING)),
            _section(phrases.REPEATING, background),
            _section("Earlier", earlier),
            _section(phrases.OTHER_ERRORS, list(map(_other_error, report.unclaimed_errors))),
            _section(phrases.PAUSED, [tag("p", line) for line in phrases.paused(report)]),
            _section("What was read", [tag("p", sentence) for sentence in about_input]),
        )

    def _causes(self, groups: list[Group], state: State = State.RESOLVED) -> list[Markup]:
        """Those in that state. Many of one reason are folded into one entry."""
        by_reason: dict[str, list[Group]] = {}
        for group in (each for each in groups if each.first.state is state):
            by_reason.setdefault(group.first.reason, []).append(group)
        entries = []
        for alike in by_reason.values():
            shown = [self._finding(*group.all_findings()) for group in alike]
            if len(alike) > _MOST_SIDE_BY_SIDE:
                whole = Group([group.first for group in alike], alike)
                summary = tag("summary", tag("strong", whole.title), tag("span", whole.about))
                classes = f"{whole.severity} {self._filters.classes(whole.all_findings())}"
                shown = [tag("details", summary, *shown, class_=classes)]
            entries += shown
        return entries

    def _update(self, update: Update, episodes: list[FindingRecord]) -> Markup:
        bars = timeline.draw(episodes, {}, self._report, self._filters)
        entries = self._causes(cause_tree(episodes))
        return tag(
            "details",
            tag("summary", phrases.during(update, episodes, self._report.now)),
            tag("div", *bars, *entries, id=timeline.update_anchor(update)),
            class_=self._filters.classes(episodes),
        )

    def _finding(self, finding: FindingRecord, *effects: FindingRecord) -> Markup:
        summary = tag(
            "summary",
            tag("strong", finding.reason),
            tag("small", f" {finding.severity}, {phrases.when(finding, self._report.now)}"),
            tag("small", f"; led to {len(effects):,} more") if effects else "",
            tag("span", finding.message),
        )
        sections: Sections = {"Fix": blocks.fix(finding), "Evidence": [Quotes(finding.evidence)]}
        if self._report.update_of(finding):
            # What ended within an install or an update needs no fix, and there may be hundreds.
            sections = {"Evidence": [Quotes(finding.evidence[:1])]}
        led_to = _section("Led to", list(map(self._finding, effects)), "h3")
        # A browser unfolds what holds a link's target.
        content = tag("div", *_sections(sections, "h3"), led_to, id=anchor(finding))
        classes = f"{finding.severity} {self._filters.classes([finding, *effects])}"
        is_unfolded = self._is_short and not finding.is_background
        return tag("details", summary, content, class_=classes, open="" if is_unfolded else None)


def _document(title: str, more_styles: str, *body: Markup) -> str:
    styles = Markup(files(__package__).joinpath("page.css").read_text("utf-8") + more_styles)
    head = tag("head", Markup(_HEAD), tag("title", f"ctrlwatch: {title}"), tag("style", styles))
    return "<!doctype html>\n" + tag("html", head, tag("body", *body), lang="en")


def _sections(sections: Sections, level: str) -> list[Markup]:
    drawable = blocks.drawable(sections).items()
    return [_section(title, list(map(_block, content)), level) for title, content in drawable]


def _section(title: str, content: list[Markup], level: str = "h2") -> Markup:
    return tag("section", title and tag(level, title), *content) if content else Markup("")


def _block(block: Block) -> Markup:
    match block:
        case str():
            return tag("p", block)
        case Facts(rows):
            return tag("table", *(tag("tr", tag("th", key), tag("td", text)) for key, text in rows))
        case Code(lines, is_command=True):
            return tag("div", *(tag("pre", command) for command in lines))
        case Code(lines, marked):
            ended = enumerate(f"{line}\n" for line in lines)
            return tag("samp", *(tag("mark", line) if n == marked else line for n, line in ended))
        case Quotes(cited):
            places = (f"{each.source}:{each.line}" if each.line else each.source for each in cited)
            return tag("div", *map(_figure, places, (each.text for each in cited)))


def _other_error(error: UnclaimedError) -> Markup:
    return _figure(f"{phrases.how_often(error)}; first in {error.source}:{error.line}", error.text)


def _figure(caption: str, text: str) -> Markup:
    return tag("figure", tag("figcaption", caption), tag("samp", text))
