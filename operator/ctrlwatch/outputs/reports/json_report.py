"""The JSON report. Fields may be added, but never renamed or removed."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from operator import attrgetter

import msgspec

from ctrlwatch.model.times import format_time
from ctrlwatch.outputs.reports.cause_tree import grouped
from ctrlwatch.outputs.reports.record import FindingRecord
from ctrlwatch.outputs.reports.report import Report

VERSION = 1
_FIELDS = (
    *("id", "reason", "severity", "controller", "controllerNamespace", "subject", "subjects"),
    *("message", "fix", "muted", "details", "evidence"),
)
_EPISODE_FIELDS = ("state", "causedBy", "firstSeen", "lastSeen", "count")
# What `findings` adds to a finding and to an episode, and what `explain` adds to that.
_STORED_FIELDS = (
    *("alerts", "cause", "namespaces", "subjectsLeftOut", "mute", "mutedById", "unconfirmed"),
    *("timeline", "trimmed"),
)
_STORED_EPISODE_FIELDS = ("firedAt", "endedAt")
EXPLAINED_FIELDS = ("place", "excerpt", "tenant")


def render(report: Report, more_fields: Sequence[str] = ()) -> str:
    return _indented(_document(report, more_fields))


def render_clusters(reports: Iterable[Report], errors: Mapping[str, str]) -> str:
    """`errors` says, by context, why a cluster could not be read."""
    document = {
        "version": VERSION,
        "clusters": [_document(report) for report in reports],
        "unreadable": [{"context": name, "error": error} for name, error in errors.items()],
    }
    return _indented(document)


def _document(report: Report, more_fields: Sequence[str] = ()) -> dict[str, object]:
    episodes = grouped(report.episodes, attrgetter("id"))
    stats = report.stats
    return {
        "version": VERSION,
        **({"cluster": report.cluster._asdict()} if report.cluster else {}),
        **({"scope": report.scope._asdict()} if report.scope else {}),
        **({"operator": report.operator.as_json()} if report.operator else {}),
        "findings": [
            _finding(finding, episodes.get(finding.id, [finding]), report, more_fields)
            for finding in report.findings
        ],
        "updates": [
            {
                "kind": update.kind,
                "version": update.version,
                "started": format_time(update.started),
                "completed": format_time(update.completed),
            }
            for update in report.updates
        ],
        "stats": {
            "sources": stats.sources,
            "lines": stats.lines,
            "bytes": stats.bytes,
            "signals": stats.signals,
            "formats": sorted(stats.formats),
            "objects": stats.objects,
            "unusedFiles": stats.unused_files,
            "unused": [{"what": what, **asdict(each)} for what, each in stats.unused.items()],
            "onlySearched": asdict(stats.only_searched),
            "metricsPages": stats.metrics_pages,
            "clusters": [
                {"name": name, "asOf": format_time(end)} for name, end in stats.clusters.items()
            ],
            "skipped": [{"why": why, **asdict(each)} for why, each in stats.skipped.items()],
            "notUnderstood": asdict(stats.not_understood),
            "unclaimedErrors": [
                {
                    "controller": error.controller.name,
                    "controllerNamespace": error.controller.namespace or None,
                    "count": error.times,
                    "text": error.text,
                    "source": error.source,
                    "line": error.line,
                    "lastSeen": format_time(error.last_seen),
                }
                for error in report.unclaimed_errors
            ],
            "paused": [{**ref._asdict(), "by": field} for ref, field in report.paused],
            "dropped": stats.dropped,
            "filteredOut": report.filtered_out,
            "asOf": format_time(report.now),
        },
    }


def _indented(document: object) -> str:
    # Asked to indent, json is many times slower.
    return msgspec.json.format(json.dumps(document))


def _finding(
    latest: FindingRecord, episodes: list[FindingRecord], report: Report, more_fields: Sequence[str]
) -> dict[str, object]:
    of_episode = _EPISODE_FIELDS + (_STORED_EPISODE_FIELDS if report.operator else ())
    of_finding = _FIELDS + (_STORED_FIELDS if report.operator else ())
    whole = latest.as_json()

    def episode(record: FindingRecord) -> dict[str, object]:
        fields, update = whole if record is latest else record.as_json(), report.update_of(record)
        return {name: fields[name] for name in of_episode} | {"during": update and update.kind}

    finding = {name: whole[name] for name in (*of_finding, *more_fields)}
    return finding | episode(latest) | {"episodes": list(map(episode, episodes))}
