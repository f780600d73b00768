"""Builds the core/v1 Event for one object of an episode."""

import msgspec

from ctrlwatch.kube.port import Body
from ctrlwatch.model.reasons import Severity
from ctrlwatch.model.registration import COMPONENT
from ctrlwatch.model.times import format_time
from ctrlwatch.outputs.events import record
from ctrlwatch.outputs.events.episode import EpisodeEvents, Series
from ctrlwatch.outputs.events.targets import Installation
from ctrlwatch.outputs.events.wording import firing_message, resolved_message
from ctrlwatch.outputs.visibility import seen_on

RECORDED = "FindingRecorded"
"""The reason of a home Event on ctrlwatch itself, where the Warning is on the object concerned."""
MOVED = "FindingMoved"
"""Takes the place of `<Reason>Resolved` for a finding that goes on under a new registration."""
_LARGEST_COUNT = 2**31 - 1


def event_body(
    episode: EpisodeEvents,
    series: Series,
    installation: Installation,
    now: float,
    *,
    resolved: bool,
) -> Body:
    finding = episode.finding
    name = episode.event_name(series, installation.instance)
    reason = str(finding.reason)
    warns = not resolved and finding.severity is not Severity.INFO
    if series is episode.home and not finding.controller and episode.others:
        reason, warns, name = RECORDED, False, f"{name}.record"
    elif resolved and finding.successor:
        reason, name = MOVED, f"{name}.resolved"
    elif resolved:
        reason, name = f"{reason}Resolved", f"{name}.resolved"
    seen = seen_on(finding, series.target.ref, installation.namespace)
    return {
        "apiVersion": "v1",
        "kind": "Event",
        "metadata": {"name": name, **_marks(episode, series, installation, resolved=resolved)},
        "involvedObject": msgspec.to_builtins(series.target),
        "type": "Warning" if warns else "Normal",
        "reason": reason,
        "message": resolved_message(seen) if resolved else firing_message(seen),
        "count": 1 if resolved else min(max(1, finding.count), _LARGEST_COUNT),
        "firstTimestamp": format_time(now if resolved else min(finding.fired_at or now, now)),
        "lastTimestamp": format_time(now),
        "source": {"component": COMPONENT},
        "reportingComponent": COMPONENT,
        "reportingInstance": installation.instance,
    }


def _marks(
    episode: EpisodeEvents, series: Series, installation: Installation, *, resolved: bool
) -> Body:
    labels = {
        record.INSTANCE_LABEL: installation.instance,
        record.FINDING_LABEL: episode.finding.id,
    }
    if series is not episode.home:
        return {"labels": labels}
    text = record.encode(episode.finding, episode.id, episode.targets, resolved=resolved)
    return {"labels": labels | {record.RECORD_KEY: ""}, "annotations": {record.RECORD_KEY: text}}
