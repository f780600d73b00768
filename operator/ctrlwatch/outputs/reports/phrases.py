"""Wording that the formats share."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime

from ctrlwatch.detectors.catalog import REASONS
from ctrlwatch.detectors.helpers.phrases import named
from ctrlwatch.model.finding import State
from ctrlwatch.model.reasons import Severity
from ctrlwatch.model.refs import STDIN
from ctrlwatch.model.report import UnclaimedError
from ctrlwatch.model.text import counted, listing, printable
from ctrlwatch.model.times import format_duration, is_date
from ctrlwatch.outputs.reports.record import FindingRecord
from ctrlwatch.outputs.reports.report import InputStats, Report, Update

REPEATING = "Errors that keep being logged"
OTHER_ERRORS = "Other frequent errors"
PAUSED = "Paused, and so not judged"

_DAY = 86400
_MOST_PAUSED = 100
_ABOVE_NAMESPACES = re.compile(r"^.*[/:](?=namespaces/[^/]+/pods/)")


def clock(moment: float | None, now: float | None = None) -> str:
    """In UTC. The date is left out where it is that of `now`."""
    if moment is None:
        return "undated"
    if not is_date(moment):
        return f"+{format_duration(moment)}"
    same_day = now is not None and moment // _DAY == now // _DAY
    return datetime.fromtimestamp(moment, UTC).strftime("%T" if same_day else "%F %T")


def headline(report: Report) -> str:
    is_partial = report.scope and report.scope.namespaces
    return (f"Only {report.scope}: " if is_partial else "") + _outcome(report)


def _outcome(report: Report) -> str:
    past = report.past(report.episodes)
    listed = {episode.id for episode in past.pop(None, ())}
    folded = {episode.id for episodes in past.values() for episode in episodes} - listed
    during = " or ".join(sorted({f"an {update.kind}" for update in past if update}))
    resolved_during = f"resolved during {during}"

    def state(finding: FindingRecord) -> str:
        if report.operator:
            return finding.status
        if finding.muted:
            return "muted"
        if finding.state is State.FIRING and finding.severity is Severity.INFO:
            return "info"
        return resolved_during if finding.id in folded and not finding.is_open else finding.status

    states = Counter(map(state, report.findings))
    order: tuple[str, ...] = ("firing", "caused", "info", "pending", "unconfirmed", "resolved")
    order += (resolved_during, "muted")
    parts = [f"{states[state]:,} {state}" for state in order if states[state]]
    if states["firing"] or states["caused"]:
        return ", ".join(parts)
    if states["info"]:
        return ", ".join(["No alerts", *parts])
    if parts or report.operator:
        is_stale = report.operator and report.operator.stale
        return ", ".join([f"Nothing {'was' if is_stale else 'is'} firing", *parts])
    stats = report.stats
    doubts = []
    if report.unclaimed_errors:
        doubts.append("errors were logged")
    if stats.not_understood.count:
        doubts.append(f"{counted(stats.not_understood.count, 'log')} could not be understood")
    if stats.skipped:
        doubts.append("some input could not be read")
    return "No findings" + (f", but {listing(doubts)}" if doubts else "")


def during(update: Update, episodes: Sequence[FindingRecord], now: float | None) -> str:
    """One line for all that came and went within an install or an update."""
    name = f"the {'install of' if update.is_install else 'update to'} {update.version}"
    end = f"completed {clock(update.completed, now)}" if update.completed else "not completed"
    reasons = Counter({episode.id: episode.reason for episode in episodes}.values())
    commonest = [f"{count:,} {reason}" for reason, count in reasons.most_common(3)]
    others = ["others"] * (len(reasons) > len(commonest))
    return (
        f"During {name} ({end}), {counted(reasons.total(), 'finding')} came and went: "
        f"{listing([*commonest, *others], 4)}."
    )


def as_of(report: Report) -> str:
    where = f"in {report.cluster} " if report.cluster else ""
    when = f"as of {clock(report.now)} UTC" if report.now and is_date(report.now) else ""
    if operator := report.operator:
        return f"in {operator.cluster}, {when}, by {operator.installation}"
    return f"{where}{when}".strip()


def when(finding: FindingRecord, now: float | None) -> str:
    """Like "firing since 13:05:10 (4m)" or "resolved, 13:05:10 to 13:09:10 (4m)"."""
    first, last = finding.first_seen, finding.last_seen
    state = f"muted, {finding.state}" if finding.muted else str(finding.state)
    if first is None or last is None:
        return state
    if not (length := lasted(first, last)):
        return f"{state}, at {clock(first, now)}"
    if REASONS[finding.reason].momentary:
        return f"{state}, from {clock(first, now)} to {clock(last, first)}"
    if finding.is_open:
        return f"{state} since {clock(first, now)} ({length})"
    return f"{state}, {clock(first, now)} to {clock(last, first)} ({length})"


def lasted(start: float | None, end: float | None) -> str:
    """Empty for less than a second."""
    seconds = 0 if start is None or end is None else end - start
    return format_duration(seconds) if seconds >= 1 else ""


def subtitle(finding: FindingRecord) -> str:
    return f"{finding.severity}, {finding.status}, id {finding.id}"


def mute(finding: FindingRecord, now: float | None) -> str:
    """Empty unless it is open and muted."""
    if not (finding.is_open and finding.mute):
        return ""
    expires, comment = finding.mute.expires, finding.mute.comment
    until = f" until {clock(expires, now)} UTC" if expires else ""
    by = finding.mute.by if finding.muted_by_id else "a registration or the chart's values"
    return f"Muted{until}{by and f' by {by}'}{comment and f': {comment}'}"


def how_often(error: UnclaimedError, now: float | None = None) -> str:
    """Who logged it how often, and when last."""
    name = printable(error.controller.name)
    where = f" in {name}" if name != STDIN else ""
    when = "" if error.last_seen is None else f", last at {clock(error.last_seen, now)}"
    return counted(error.times, "time") + where + when


def paused(report: Report) -> list[str]:
    lines = [f"{named(ref)}, by {named(field)}" for ref, field in report.paused[:_MOST_PAUSED]]
    rest = len(report.paused) - len(lines)
    return lines + [f"… and {rest:,} more; -o json lists all."] * bool(rest)


def what_was_read(stats: InputStats) -> str:
    sentences = [
        f"Read {counted(stats.lines, 'line')} ({_size(stats.bytes)}) in "
        f"{counted(stats.sources, 'log')}; {stats.signals:,} mattered to a check."
        if stats.sources
        else "Read no logs."
    ]
    if searched := stats.only_searched.count:
        sentences.append(
            f"Only searched {counted(searched, 'log')} of servers and sidecars, such as etcd, for "
            "crashes and known faults."
        )
    if stats.formats:
        sentences.append(f"Formats: {', '.join(name for name, _ in stats.formats.most_common())}.")
    if stats.metrics_pages:
        sentences.append(f"Read {counted(stats.metrics_pages, 'metrics page')}.")
    if stats.objects:
        kinds = [counted(count, kind) for kind, count in sorted(stats.objects.items())]
        sentences.append(f"Objects: {listing(kinds, len(kinds))}.")
    if stats.unused_files:
        kinds = [f"{what}: {files.count:,}" for what, files in sorted(stats.unused.items())]
        unused = counted(stats.unused_files, "file")
        sentences.append(f"Skipped {unused} that no check uses ({'; '.join(kinds)}).")
    if stats.clusters:
        sentences.append(f"Clusters, each judged by itself: {listing([*stats.clusters], 20)}.")
    return " ".join(sentences)


def caveats(report: Report, most_names: int) -> list[str]:
    """A sentence for each part of the input that was skipped, dropped or hidden."""
    stats = report.stats
    sentences = report.scope.notices if report.scope else []
    if stats.lines and not stats.signals:
        sentences.append(
            "No line told of a reconcile, a lease, a watch or a crash, so the logs prove nothing."
            + ("" if stats.formats else " No log format was recognised either.")
            + " A controller's own wording can be taught with patterns in --config."
        )
    unread = {f"Not read ({why})": files for why, files in stats.skipped.items()}
    for title, files in {
        "Not understood (no known format)": stats.not_understood,
        **unread,
    }.items():
        names = [short_path(name) for name in files.examples[:most_names]]
        if rest := files.count - len(names):
            names[-1] += f" and {rest:,} more"
        sentences += [f"{title}: {', '.join(names)}"] if names else []
    sentences += [
        f"Left out at the limit on {limit}: {count:,}." for limit, count in stats.dropped.items()
    ]
    if report.filtered_out:
        sentences.append(f"--since or --namespace hid {counted(report.filtered_out, 'finding')}.")
    return sentences


def short_path(path: str) -> str:
    return _ABOVE_NAMESPACES.sub("…/", path)


def _size(size: float) -> str:
    for unit in ("B", "kB", "MB"):
        if size < 999.5:
            return f"{size:.3g} {unit}"
        size /= 1000
    return f"{size:,.1f} GB"
