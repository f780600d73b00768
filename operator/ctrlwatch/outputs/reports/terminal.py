"""Findings for a person at a terminal: a report, the operator's list, or one in full.

It is plain text with a few colours and no markup language, so nothing in a log or a file's name can
pose as formatting. Commands and paths are never wrapped, so that they can be copied.
"""

import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter

from click import style

from ctrlwatch.model.excerpt import excerpt
from ctrlwatch.model.finding import State
from ctrlwatch.model.reasons import Severity
from ctrlwatch.model.text import counted, listing
from ctrlwatch.outputs.reports import blocks, phrases
from ctrlwatch.outputs.reports.blocks import Block, Code, Facts, Quotes, Sections, inert
from ctrlwatch.outputs.reports.cause_tree import Group, by_trouble, cause_tree, grouped, in_waves
from ctrlwatch.outputs.reports.record import Cited, FindingRecord
from ctrlwatch.outputs.reports.report import Report

_MOST_IN_FULL = 4
_MOST_ALIKE = 5
"""In the operator's list: of one reason, state and controller."""
_MOST_EVIDENCE = 3
_EVIDENCE_ROWS = 6
_MESSAGE_ROWS = 3
_OVERVIEW_ROWS, _FIRST_SCREEN = 2, 30
_MOST_TIMELINE_ROWS = 24
_NARROWEST, _WIDEST = 60, 140
_COLORS = {Severity.CRITICAL: "red", Severity.WARNING: "yellow", Severity.INFO: "cyan"}
_LABEL_WIDTH = len("  Caused by ")
_ABOUT = "CONTROLLER OR OBJECT"


def render(report: Report, width: int, *, verbose: bool = False) -> str:
    page = _Page(width, verbose, report.now)
    headline = style(phrases.headline(report), bold=True)
    page.lines.append(f"{headline} {_dim(inert(phrases.as_of(report)))}".rstrip())
    if report.operator:
        page.stored(report)
    else:
        shown = [f for f in report.findings if f.is_open and (verbose or not f.muted)]
        current = cause_tree([each for each in shown if verbose or not each.is_background])
        page.overview(current)
        page.current(current)
        page.background([each for each in shown if each.is_background and not verbose])
        page.past(report, most_in_full=_MOST_IN_FULL - len(current))
        page.other_errors(report, most=None if verbose else 3 if current else 5)
        page.paused(report)
        page.footer(report)
    return "\n".join(page.lines)


def render_finding(record: FindingRecord, sections: Sections, width: int) -> str:
    page = _Page(width, verbose=True, now=None)
    page.finding("", record, phrases.subtitle(record), sections)
    return "\n".join(page.lines)


class _Page:
    def __init__(self, width: int, verbose: bool, now: float | None) -> None:
        self.lines: list[str] = []
        self._width = min(max(width, _NARROWEST), _WIDEST)
        self._verbose = verbose
        self._now = now

    def stored(self, report: Report) -> None:
        """Each finding has a row of its own, for its id."""
        current = [each for each in report.findings if each.is_open]
        ended = [each for each in reversed(report.episodes) if not each.is_open]
        for records in (current, ended):
            rows, alike = [], Counter[str]()
            for depth, group in _rows(cause_tree(records, effects=id)):
                record = group.first
                of = f" of {record.controller_path}" if record.controller else ""
                alike[kind := inert(f"{record.reason}{of}, {record.status}")] += 1
                if self._verbose or alike[kind] <= _MOST_ALIKE:
                    rows.append((depth, group))
            if rows:
                self.lines.append("")
                self._table(rows, with_ids=True)
            for kind, count in alike.items():
                if count > _MOST_ALIKE and not self._verbose:
                    more = count - _MOST_ALIKE
                    self.lines.append(f"… and {more:,} more {kind}; --verbose lists all.")
        if report.findings:
            self.lines += ["", _dim("For the evidence and the fix: ctrlwatch explain ID")]

    def overview(self, groups: list[Group]) -> None:
        """Several root causes in brief, each with its effects, to fit the first screen."""
        roots = [group for group in groups if group.first.state is State.FIRING]
        if len(roots) < 2:
            return
        alike = cause_tree([each for root in roots for each in root.all_findings()], by_trouble)
        self._heading("Start here")
        for number, group in enumerate(alike, 1):
            title = style(inert(group.title), fg=_COLORS[group.severity], bold=True)
            lines = [f"{number:>2}. {title}  {group.severity}, {inert(group.about)}"]
            lines += self._wrap(inert(group.first.message), "    ", "    ", _OVERVIEW_ROWS, True)
            if effects := [each.title for _, each in group.walk()][1:]:
                lines.append(_dim(inert(f"    └ {listing(list(dict.fromkeys(effects)))}")))
            if len(self.lines) + len(lines) >= _FIRST_SCREEN:
                self.lines.append(f"    … and {len(alike) - number + 1:,} more below")
                return
            self.lines += lines

    def background(self, records: list[FindingRecord]) -> None:
        """One of each controller."""
        by_controller = list(grouped(records, attrgetter("about")).values())
        if records:
            self._heading(phrases.REPEATING)
        for first, *others in by_controller[:_MOST_ALIKE]:
            more = f" (and {len(others):,} more)" if others else ""
            self.lines += self._wrap(inert(f"{first.reason}{more}: {first.message}"), "", "  ", 2)
        if rest := by_controller[_MOST_ALIKE:]:
            self.lines.append(f"… and {counted(len(rest), 'other controller')}")

    def current(self, groups: list[Group]) -> None:
        firing = [group for group in groups if group.first.state is State.FIRING]
        pending = [group for group in groups if group.first.state is State.PENDING]
        rest: list[Group] = []
        if len(firing) > _MOST_IN_FULL and not self._verbose:
            chosen: dict[str, Group] = {}
            rest = [one for one in firing if chosen.setdefault(one.first.reason, one) is not one]
            firing = list(chosen.values())
        self._in_full("Wrong now", firing)
        self._briefly("Also wrong now", rest)
        is_short = self._verbose or len(groups) <= _MOST_IN_FULL
        show = self._in_full if is_short else self._briefly
        show("Pending: seen, but not for long enough to fire", pending)

    def past(self, report: Report, most_in_full: int) -> None:
        if self._verbose:
            ended = [each for each in report.episodes if not each.is_open]
            transient = [each for each in report.findings if each.state is State.TRANSIENT]
            self._in_full("Earlier", cause_tree(ended))
            self._in_full("Ended too soon to alert", cause_tree(transient))
            return
        past = report.past(each for each in report.episodes if not each.muted)
        if past:
            self._heading("Earlier")
        for update, episodes in past.items():
            if update:
                self.lines += self._wrap(phrases.during(update, episodes, self._now), "", "  ")
        ended = past.get(None, [])
        if len(ended) <= most_in_full:
            self._in_full("", cause_tree(ended))
        elif ended:
            groups, left_out = in_waves(ended, _MOST_TIMELINE_ROWS)
            self.lines += [_dim(f"… {left_out:,} more before these")] if left_out else []
            self._table(_rows(groups))

    def other_errors(self, report: Report, most: int | None) -> None:
        if report.unclaimed_errors:
            self._heading(phrases.OTHER_ERRORS)
        for error in report.unclaimed_errors[:most]:
            text = f"{phrases.how_often(error, self._now)}: {error.text}"
            self.lines += self._wrap(text, "", "  ", _MESSAGE_ROWS)
            self.lines += [_dim(f"  {error.source}:{error.line}")] if self._verbose else []

    def paused(self, report: Report) -> None:
        if self._verbose and report.paused:
            self._heading(phrases.PAUSED)
            self.lines += phrases.paused(report)

    def footer(self, report: Report) -> None:
        self.lines += ["", *map(_dim, self._wrap(phrases.what_was_read(report.stats)))]
        for caveat in phrases.caveats(report, most_names=20 if self._verbose else 2):
            self.lines += self._wrap(caveat, "", "  ")
        if report.findings and not self._verbose:
            transient = sum(each.state is State.TRANSIENT for each in report.findings)
            hint = f"{counted(transient, 'problem')} ended too soon to alert. " if transient else ""
            self.lines.append(_dim(f"{hint}--verbose shows every finding in full."))

    def finding(self, bullet: str, record: FindingRecord, status: str, sections: Sections) -> None:
        title = style(bullet + inert(record.reason), fg=_COLORS[record.severity], bold=True)
        self.lines.append(f"{title}  {status}")
        for heading, content in blocks.drawable(sections).items():
            indent = _LABEL_WIDTH if heading else 2
            lines = (line for block in content for line in self._block(block, " " * indent))
            self.lines += [_dim(f"  {heading}".ljust(indent)) + next(lines, "")[indent:], *lines]

    def _in_full(self, heading: str, groups: list[Group]) -> None:
        if groups and heading:
            self._heading(heading)
        rows = _rows(groups) if self._verbose else [(0, group) for group in groups]
        for index, (depth, group) in enumerate(rows):
            effects = [] if self._verbose else list(group.walk())[1:]
            led_to = Facts([(_title(*row, with_state=True), row[1].summary) for row in effects])
            for record in group.findings:
                sections: Sections = {
                    "": [record.message, led_to],
                    "Evidence": [Quotes(record.evidence)],
                    "Fix": blocks.fix(record),
                }
                status = f"{record.severity}, {phrases.when(record, self._now)}"
                self.lines += [""] if index else []
                self.finding("└ " if depth else "● ", record, status, sections)

    def _briefly(self, heading: str, groups: list[Group]) -> None:
        if records := [record for group in groups for record in group.all_findings()]:
            self._heading(heading)
            self._table(_rows(cause_tree(records, by_trouble)))

    def _table(self, rows: Sequence[tuple[int, Group]], *, with_ids: bool = False) -> None:
        """Under a row is its first message, unless it stands for several effects."""
        header = ["ID", "STATE", "SEVERITY"] * with_ids + ["SINCE", "LASTED", "REASON"]
        cells = []
        for depth, group in rows:
            first, (start, end) = group.first, group.span
            times = [phrases.clock(start, self._now), phrases.lasted(start, end)]
            title = inert(_title(depth, group, with_state=not with_ids))
            cells.append([first.id, first.status, first.severity] * with_ids + [*times, title])
        widths = [max(map(len, column)) for column in zip(header, *cells, strict=True)]
        self.lines.append(style("  ".join([*map(str.ljust, header, widths), _ABOUT]), bold=True))
        for (depth, group), texts in zip(rows, cells, strict=True):
            *lead, title = map(str.ljust, texts, widths)
            title = style(title, fg=_COLORS[group.severity], bold=group.first.alerts)
            about = [inert(group.about)]
            if group.findings[1:]:
                indent = " " * sum(width + 2 for width in widths)
                about = self._wrap(about[0], indent, indent)
            self.lines += ["  ".join([*lead, title, about[0].lstrip()]), *about[1:]]
            first = group.first
            message = first.message if first.is_open or self._verbose else first.short_message
            if not (depth and group.findings[1:]):
                for text in (message, phrases.mute(first, self._now)):
                    self.lines += self._wrap(inert(text), "    ", "    ", _MESSAGE_ROWS)

    def _block(self, block: Block, indent: str) -> Iterator[str]:
        """Each line starts with the indent."""
        match block:
            case str():
                yield from self._wrap(block, indent, indent)
            case Facts(rows):
                column = max(len(name) for name, _ in rows) + 2
                for name, value in rows:
                    yield from self._wrap(value, indent + name.ljust(column), indent + " " * column)
            case Code(lines, is_command=True):
                yield from (indent + style(line, fg="green") for line in lines)
            case Code(lines, marked):
                for index, line in enumerate(lines):
                    is_marked = index == marked
                    yield indent[2:] + (style(f"> {line}", bold=True) if is_marked else f"  {line}")
            case Quotes(cited):
                yield from (indent + line for line in self._quotes(cited))

    def _quotes(self, shown: Sequence[Cited]) -> Iterator[str]:
        if len(shown) > _MOST_EVIDENCE and not self._verbose:
            shown = [*shown[: _MOST_EVIDENCE - 1], shown[-1]]
        digits = max(len(str(each.line)) for each in shown)
        room = max(self._width - _LABEL_WIDTH - digits - 3, 20)
        for source, quoted in groupby(shown, lambda each: each.source):
            yield source if self._verbose else phrases.short_path(source)
            for each in quoted:
                text = each.text
                if not self._verbose:
                    text = excerpt(text, room * (_EVIDENCE_ROWS // len(shown)))
                for index, piece in enumerate(textwrap.wrap(text, room, break_on_hyphens=False)):
                    number = "" if index else each.line or ""
                    yield _dim(f"{number:>{digits}} │ ") + piece

    def _heading(self, title: str) -> None:
        self.lines += ["", style(title, bold=True, underline=True)]

    def _wrap(
        self,
        text: str,
        first: str = "",
        rest: str = "",
        most: int | None = None,
        is_always_cut: bool = False,
    ) -> list[str]:
        """Never breaks a name, so that it can be copied. `most` lines, unless verbose."""
        return textwrap.wrap(
            text,
            max(self._width, len(first) + 20),
            initial_indent=first,
            subsequent_indent=rest,
            break_long_words=False,
            break_on_hyphens=False,
            max_lines=None if self._verbose and not is_always_cut else most,
            placeholder=" …",
        )


def _rows(groups: Sequence[Group]) -> list[tuple[int, Group]]:
    return [row for group in groups for row in group.walk()]


def _title(depth: int, group: Group, *, with_state: bool) -> str:
    if not depth:
        return group.title
    is_pending = with_state and all(each.state is State.PENDING for each in group.findings)
    return f"{'  ' * (depth - 1)}└ {group.title}{', pending' * is_pending}"


def _dim(text: str) -> str:
    return style(text, dim=True) if text.strip() else text
