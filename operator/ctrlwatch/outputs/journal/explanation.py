"""The sections of `ctrlwatch explain ID`."""

from collections.abc import Callable, Mapping

from ctrlwatch.detectors.helpers.phrases import named
from ctrlwatch.model.refs import ObjectRef
from ctrlwatch.model.text import in_quotes, listing
from ctrlwatch.outputs.journal.view import LACKING, View
from ctrlwatch.outputs.reports import blocks, phrases
from ctrlwatch.outputs.reports.blocks import Block, Code, Facts, Quotes, Sections
from ctrlwatch.outputs.reports.phrases import clock
from ctrlwatch.outputs.reports.record import Excerpt, FindingRecord

_MOST_LISTED = 20


def sections(
    view: View, record: FindingRecord, versions: Mapping[str, str], log_note: str
) -> Sections:
    """`versions` are the cluster's, by product. `log_note` says why there is no log, if so."""
    lacking = LACKING.get(record.trimmed)
    return {
        "": [record.message, phrases.mute(record, view.now), *view.caveats()],
        "Caused by": _related(view, lambda other: other.id in record.caused_by),
        "Fix": blocks.fix(record) if record.fix else [f"See: ctrlwatch explain {record.reason}"],
        "Led to": _related(view, lambda other: record.id in other.caused_by),
        "Evidence": [f"For lack of room, {lacking}."] if lacking else [Quotes(record.evidence)],
        "Timeline": [_timeline(view, record)],
        "Where": [_where(view, record, versions)],
        "Details": [_details(record)],
        "Log": _log(record.excerpt, log_note),
    }


def _related(view: View, is_related: Callable[[FindingRecord], bool]) -> list[Block]:
    related = view.report(list(filter(is_related, view.records))).findings
    rows = [(each.id, f"{each.reason}, {each.status}: {each.message}") for each in related]
    rest = len(rows[_MOST_LISTED:])
    return [Facts(rows[:_MOST_LISTED]), f"And {rest:,} more." if rest else ""]


def _timeline(view: View, record: FindingRecord) -> Facts:
    others = [e for e in view.records if e.id == record.id and e.fired_at != record.fired_at]
    changes = [
        *((e.first_seen, f"it also happened, until {clock(e.ended_at)}") for e in others[:10]),
        (record.first_seen, "first seen"),
        (record.last_seen if record.last_seen != record.first_seen else None, "last seen"),
        *((change.time, change.what) for change in record.timeline),
    ]
    dated = sorted(((time, what) for time, what in changes if time), key=lambda each: each[0])
    return Facts([(f"{clock(time)} UTC", what) for time, what in dated])


def _where(view: View, record: FindingRecord, versions: Mapping[str, str]) -> Facts:
    excerpt, place = record.excerpt or Excerpt(""), record.place
    objects = [named(ObjectRef(ref.kind, ref.namespace, ref.name)) for ref in record.subjects]
    container = f"{place.namespace}/{place.pod}/{place.container}" if place else ""
    rows = [
        ("Cluster", view.cluster),
        *versions.items(),
        ("Controller", record.controller_path),
        ("Objects", listing(objects, _MOST_LISTED, len(objects) + record.subjects_left_out)),
        ("Container", excerpt.source or container),
        ("Node", excerpt.node),
        ("Image", excerpt.image),
        ("Image ID", excerpt.image_id),
        ("Version", excerpt.version),
        ("Found by", f"ctrlwatch {view.current.release}, {view.installation}"),
        ("As of", f"{clock(view.current.written)} UTC"),
    ]
    return Facts([(name, value) for name, value in rows if value])


def _details(record: FindingRecord) -> Facts:
    rows = [
        (name, _as_text(value))
        for name, value in {"count": record.count, **record.details}.items()
        if value not in (None, "", [], {})
    ]
    return Facts(rows)


def _as_text(value: object) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{name}: {in_quotes(str(text))}" for name, text in value.items())
    return "; ".join(map(str, value)) if isinstance(value, list) else str(value)


def _log(excerpt: Excerpt | None, note: str) -> list[Block]:
    if not (excerpt and excerpt.lines):
        return [note]
    cut = " More lines came within the same second than are kept." if excerpt.is_cut else ""
    what = "around the evidence" if excerpt.cited >= 0 else "before the exit"
    caption = f"The lines {what} in {excerpt.source}, with secrets masked. Times are UTC.{cut}"
    return [caption, Code(excerpt.lines, excerpt.cited)]
