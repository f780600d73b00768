"""Puts effects under their causes, and alike findings into groups."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import accumulate
from math import inf
from operator import attrgetter
from typing import NamedTuple, TypeVar

from ctrlwatch.detectors.reconciles.failures import RECONCILE_FAILING
from ctrlwatch.detectors.statuses.reasons import OBJECT_IGNORED, OBJECT_NOT_READY
from ctrlwatch.engine.correlation import SKEW
from ctrlwatch.model.reasons import Severity
from ctrlwatch.model.text import listing
from ctrlwatch.outputs.reports.record import FindingRecord

_DEEPEST = 8
_OF_OBJECTS = (OBJECT_NOT_READY, OBJECT_IGNORED, RECONCILE_FAILING)
_SAME_WAVE_SECONDS = 10 * 60
_NUMBER = re.compile(r"\d+")

_K = TypeVar("_K")
Key = Callable[[FindingRecord], Hashable]
by_reason: Key = attrgetter("reason")


class Group(NamedTuple):
    """Findings of one reason, and what they caused."""

    findings: list[FindingRecord]
    effects: list["Group"]

    @property
    def first(self) -> FindingRecord:
        return self.findings[0]

    @property
    def title(self) -> str:
        return self.first.reason + (f" ({len(self.findings):,})" if self.findings[1:] else "")

    @property
    def severity(self) -> Severity:
        return max((each.severity for each in self.findings), key=attrgetter("rank"))

    @property
    def about(self) -> str:
        """Whom the findings are about: several by their names alone."""
        if not self.findings[1:]:
            return self.first.about or _first_object(self.first) or "the cluster"
        names = (
            each.controller or (each.subject.name if each.subject else "") for each in self.findings
        )
        return listing(list(dict.fromkeys(filter(None, names))))

    @property
    def summary(self) -> str:
        return self.about if self.findings[1:] else self.first.short_message

    @property
    def span(self) -> tuple[float | None, float | None]:
        starts = [each.first_seen for each in self.findings if each.first_seen is not None]
        ends = [each.last_seen for each in self.findings if each.last_seen is not None]
        return min(starts, default=None), max(ends, default=None)

    def all_findings(self) -> list[FindingRecord]:
        """Its own first, then their effects."""
        return [finding for _, group in self.walk() for finding in group.findings]

    def walk(self, depth: int = 0) -> Iterator[tuple[int, "Group"]]:
        yield depth, self
        for effect in self.effects:
            yield from effect.walk(depth + 1)


def _first_object(record: FindingRecord) -> str:
    """For objects whose controller is not known."""
    if record.reason not in _OF_OBJECTS or not record.subjects:
        return ""
    return listing([str(record.subjects[0])], 1, len(record.subjects) + record.subjects_left_out)


def cause_tree(
    records: Sequence[FindingRecord], roots: Key = id, effects: Key = by_reason
) -> list[Group]:
    """Holds each record once: under its first cause among them, or else as a root.

    Roots that agree in `roots` share a group, and so do a group's effects that agree in `effects`.
    A finding of the whole cluster has no name to be listed by, so it stays by itself.
    """
    causes_of = cause_finder(records)
    caused = grouped(records, lambda record: id(next(causes_of(record), None)))
    placed: set[int] = set()

    def grow(candidates: Iterable[FindingRecord], key: Key, depth: int) -> list[Group]:
        new = [each for each in candidates if id(each) not in placed]
        placed.update(map(id, new))
        groups = []
        for alike in grouped(new, lambda each: key(each) if each.about else id(each)).values():
            below = [effect for each in alike for effect in caused.get(id(each), ())]
            is_leaf = not below or depth == _DEEPEST
            groups.append(Group(alike, [] if is_leaf else grow(below, effects, depth + 1)))
        return groups

    # Stored records may name each other as causes, in a circle that no root leads to.
    return grow(caused.get(id(None), ()), roots, 0) + grow(records, roots, 0)


def cause_finder(
    records: Iterable[FindingRecord],
) -> Callable[[FindingRecord], Iterator[FindingRecord]]:
    """Gives a record's causes among these. An id stands for its episodes of the same time."""
    episodes = grouped(records, attrgetter("id"))

    def causes_of(effect: FindingRecord) -> Iterator[FindingRecord]:
        for cause in (each for name in effect.caused_by for each in episodes.get(name, ())):
            start = max(cause.first_seen or 0, effect.first_seen or 0)
            if start <= min(cause.ended_at or inf, effect.ended_at or inf) + SKEW:
                yield cause

    return causes_of


def grouped(
    records: Iterable[FindingRecord], key: Callable[[FindingRecord], _K]
) -> dict[_K, list[FindingRecord]]:
    groups = defaultdict(list)
    for record in records:
        groups[key(record)].append(record)
    return dict(groups)


def by_trouble(record: FindingRecord) -> Hashable:
    """Agrees for messages that differ only in the controller and in numbers."""
    return record.reason, _NUMBER.sub("", record.message.replace(record.controller or "", ""))


def in_waves(episodes: Sequence[FindingRecord], most_rows: int) -> tuple[list[Group], int]:
    """Takes episodes in time order. Those of one reason that come in a wave share a group.

    Returns the last groups that fit with their effects, at least one, and how many came before.
    """
    starts: dict[str, float] = {}

    def wave(root: FindingRecord) -> Hashable:
        start = root.first_seen or 0
        if start - starts.get(root.reason, -inf) > _SAME_WAVE_SECONDS:
            starts[root.reason] = start
        return root.reason, starts[root.reason]

    groups = cause_tree(episodes, wave)
    rows = accumulate(len(list(group.walk())) for group in reversed(groups))
    latest = groups[-max(1, sum(total <= most_rows for total in rows)) :]
    return latest, len(groups) - len(latest)
