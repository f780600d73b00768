"""The order in which a person should read findings."""

from collections import Counter
from collections.abc import Iterable
from math import inf

from ctrlwatch.model.finding import Finding, State

_STATES = (State.FIRING, State.PENDING, State.RESOLVED, State.TRANSIENT)


def rank(findings: Iterable[Finding]) -> list[Finding]:
    """What is firing first. Within a state, causes before effects, then the gravest, those that
    block most, and the oldest."""
    ranked = list(findings)
    effects = Counter(cause for each in ranked if each.is_open for cause in each.causes)
    ranked.sort(
        key=lambda finding: (
            _STATES.index(finding.state),
            _depth(finding),
            -finding.severity.rank,
            -(effects[finding] + len(finding.held_up) + len(finding.description.blocked)),
            inf if finding.first_seen is None else finding.first_seen,
            finding.id,
        ),
    )
    return ranked


def _depth(finding: Finding) -> int:
    peers = (cause for cause in finding.causes if cause.state is finding.state)
    return max((1 + _depth(cause) for cause in peers), default=0)
