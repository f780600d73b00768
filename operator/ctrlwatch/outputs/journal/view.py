"""What a command has read from one installation."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from math import inf
from operator import attrgetter

from ctrlwatch.model.settings import ConfigError
from ctrlwatch.model.text import counted, listing
from ctrlwatch.model.times import format_duration
from ctrlwatch.outputs.journal.stored import REWRITE_SECONDS, Listing
from ctrlwatch.outputs.reports.blocks import inert
from ctrlwatch.outputs.reports.cause_tree import grouped
from ctrlwatch.outputs.reports.phrases import clock
from ctrlwatch.outputs.reports.record import FindingRecord
from ctrlwatch.outputs.reports.report import InputStats, Operator, Report

STALE_SECONDS = 3 * REWRITE_SECONDS
LACKING = {
    "evidence": "its evidence was not stored",
    "details": "its evidence, fix, details and timeline were not stored",
}
"""By `FindingRecord.trimmed`. An excerpt is not missed, since `explain` reads the log itself."""


@dataclass(frozen=True, slots=True)
class View:
    cluster: str
    installation: str
    now: float
    current: Listing
    history: Listing | None = None

    @property
    def is_stale(self) -> bool:
        return self.now - self.current.written > STALE_SECONDS

    @property
    def records(self) -> list[FindingRecord]:
        """The open ones, then the ended ones from the latest back."""
        ended = self.history.findings if self.history else ()
        # The operator writes the history first, so an episode can be in both for a moment.
        over = {(each.id, each.fired_at) for each in ended}
        return [*(e for e in self.current.findings if (e.id, e.fired_at) not in over), *ended]

    def latest(self, finding_id: str) -> FindingRecord | None:
        return next((each for each in self.records if each.id == finding_id), None)

    def lasting_to(self, since: float | None) -> list[FindingRecord]:
        """The open ones, and those that ended at `since` or later."""
        return [each for each in self.records if (each.ended_at or inf) >= (since or inf)]

    def report(self, records: list[FindingRecord]) -> Report:
        """Takes some of `records`, in their order."""
        current, stats = self.current, InputStats()
        stats.dropped += Counter(
            findings=current.left_out, alertingFindings=current.alerting_left_out
        )
        complete = self.history.complete_since if self.history else None
        operator = Operator(
            self.cluster,
            self.installation,
            current.release,
            self.is_stale,
            complete,
            current.unread,
        )
        latest = [episodes[0] for episodes in grouped(records, attrgetter("id")).values()]
        return Report(latest, records[::-1], current.written, stats, operator=operator)

    def not_seen(self) -> list[str]:
        unread = self.current.unread
        return unread.sentences(with_names=True) if unread else []

    def caveats(self, since: float | None = None) -> list[str]:
        """A sentence for each way in which the list may be untrue."""
        sentences = []
        if self.is_stale:
            age = format_duration(self.now - self.current.written)
            sentences.append(
                f"This is not current: the operator last wrote it {age} ago, and does so every "
                f"minute. See: kubectl -n {self.installation.partition('/')[0]} get pods"
            )
        if self.current.left_out:
            more = counted(self.current.left_out, "more open finding")
            sentences.append(f"The list was cut short: it had no room for {more}.")
        if alerting := self.current.alerting_left_out:
            whose = inert(listing(self.current.crowded, 10))
            sentences.append(
                f"That includes {counted(alerting, 'alerting finding')}, because there are too "
                f"many in {whose}. The metrics still count them."
            )
        if trimmed := sum(each.trimmed in LACKING for each in self.lasting_to(since)):
            lack = counted(trimmed, "finding")
            sentences.append(f"For lack of room, evidence or details were left out of {lack}.")
        complete = self.history.complete_since if self.history else None
        if since is not None and self.history is None:
            sentences.append("The history's ConfigMap is gone, so what has ended is not known.")
        elif complete and since is not None and since < complete:
            sentences.append(f"The history is complete only since {clock(complete, self.now)} UTC.")
        return sentences


def complete_id(prefix: str, ids: Iterable[str]) -> str | None:
    """The one id that starts so, if any. Raises ConfigError if several do."""
    matches = sorted({each for each in ids if each.startswith(prefix)})
    if len(matches) > 1:
        raise ConfigError(f"{prefix} could be {listing(matches, 5)}: type more of the id")
    return next(iter(matches), None)
