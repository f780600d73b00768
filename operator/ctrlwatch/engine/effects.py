"""Has a cause alert in its effect's place: from the start, to the end and across a restart."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

from ctrlwatch.detectors.catalog import REASONS
from ctrlwatch.engine.correlation import leads_to
from ctrlwatch.engine.episode import Episode
from ctrlwatch.model.finding import Finding, State
from ctrlwatch.model.reasons import Reason

_SHORTEST_GRACE = 30


def sharing_evidence(episodes: Sequence[Episode]) -> Iterator[tuple[Episode, Episode]]:
    """Pairs each finding that may have to fire as a cause with the firing ones of its lines."""
    waiting = [e for e in episodes if e.lines and (e.follows_effect or not e.is_firing)]
    firing = defaultdict(list)
    for episode in episodes if waiting else ():
        for line in episode.lines if episode.is_firing and episode.finding.count > 1 else ():
            firing[line].append(episode)
    for cause in waiting:
        effects = dict.fromkeys(each for line in cause.lines for each in firing.get(line, ()))
        yield from ((cause, effect) for effect in effects if effect is not cause)


def fire_with(cause: Episode, effect: Episode) -> None:
    """It lasts as long as the effect, since its own evidence was too little to show a pace."""
    if not cause.is_firing:
        cause.finding.state, cause.finding.fired_at = State.FIRING, cause.finding.last_seen
        cause.finding.first_seen = effect.finding.first_seen
    cause.follows_effect, cause.expires = True, max(cause.expires, effect.expires)


@cache
def keeping_open(cause: Reason) -> list[Reason]:
    """The reasons whose findings show that a cause of that reason is not over."""
    return [
        reason
        for reason in REASONS.values()
        if any(each.is_kept_open and cause in each.reasons for each in reason.caused_by)
    ]


def restore_causes(episode: Episode, by_id: Mapping[str, Episode]) -> None:
    """Adds the causes that an earlier process found, until both sides have been seen afresh."""
    effect = episode.finding
    kept = [
        cause.finding
        for cause in map(by_id.get, effect.recorded_causes)
        if cause
        and (episode.describer is None or cause.describer is None)
        and _may_explain(cause.finding, effect)
    ]
    effect.recorded_causes = tuple(cause.id for cause in kept)
    effect.causes = list(dict.fromkeys([*kept, *effect.causes]))


def restore_grace(effect: Finding, now: float, fires_after: float) -> None:
    """An adopted effect that did not alert gets the time that it would get if its cause ended."""
    if effect.quiet_until is not None:
        effect.quiet_until = now + max(fires_after, _SHORTEST_GRACE)


def update_grace(episode: Episode, now: float, fires_after: float) -> None:
    """Sets `quiet_until`: once its cause stops alerting, an effect must last its `for` again."""
    effect = episode.finding
    if reported := [cause for cause in effect.causes if cause.is_reported]:
        episode.reported_causes = reported
        effect.quiet_until = now + max(fires_after, _SHORTEST_GRACE)
    elif any(map(_is_silenced, episode.reported_causes)) or _is_unexplained_moment(episode):
        effect.quiet_until = None


def ended_with_cause(effect: Finding) -> float | None:
    """When a momentary effect ended, because the momentary cause of it was seen to recover."""
    if not effect.reason.momentary or any(cause.is_open for cause in effect.causes):
        return None
    latest = max(each.last_seen or 0 for each in (effect, *effect.causes))
    ends = (cause.ended_at or 0 for cause in effect.causes if cause.reason.momentary)
    return next((end for end in ends if end > latest), None)


def _is_silenced(cause: Finding) -> bool:
    return cause.state is State.FIRING and not cause.alerts


def _is_unexplained_moment(episode: Episode) -> bool:
    """Such as an OOM kill after exits that were explained. It may never come again."""
    effect = episode.finding
    is_new = (effect.last_seen or 0) > (episode.adopted or 0)
    return effect.reason.momentary and is_new and not effect.causes


def _may_explain(cause: Finding, effect: Finding) -> bool:
    """A tenant can forge a record, so it must not make a circle, or reveal another's finding."""
    is_declared = any(cause.reason in each.reasons for each in effect.reason.caused_by)
    is_in_reach = (
        effect.controller is None
        or effect.controller.trusted
        or cause.controller == effect.controller
        or (cause.controller is None and is_declared)
    )
    return is_in_reach and cause.description.brief is not None and not leads_to(cause, effect)
