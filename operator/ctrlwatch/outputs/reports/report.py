"""What a command shows: the findings, and where they come from."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ctrlwatch.engine.replay import Diagnosis
from ctrlwatch.model.refs import ObjectRef
from ctrlwatch.model.report import UnclaimedError
from ctrlwatch.model.text import printable
from ctrlwatch.model.times import is_date
from ctrlwatch.outputs.reports.cause_tree import cause_finder, grouped
from ctrlwatch.outputs.reports.record import FindingRecord, Plain, Time, record_of
from ctrlwatch.outputs.reports.scope import NamespaceScope
from ctrlwatch.outputs.unread import Unread

LONGEST_PATH = 1000
_MOST_EXAMPLES = 20


@dataclass(slots=True)
class Files:
    """How many there are, and the names of the first."""

    count: int = 0
    examples: list[str] = field(default_factory=list)

    def add(self, name: str) -> None:
        self.count += 1
        if len(self.examples) < _MOST_EXAMPLES:
            self.examples.append(printable(name, LONGEST_PATH))


@dataclass(slots=True)
class InputStats:
    """Counts of what was read, and of what was not."""

    sources: int = 0
    lines: int = 0
    bytes: int = 0
    signals: int = 0
    formats: Counter[str] = field(default_factory=Counter)
    objects: Counter[str] = field(default_factory=Counter)
    only_searched: Files = field(default_factory=Files)
    """Servers' logs, which were only searched for crashes and for errors with a known cause."""
    metrics_pages: int = 0
    unused: dict[str, Files] = field(default_factory=dict)
    """Files that no check uses, such as the audit logs of a must-gather, by what they are."""
    clusters: dict[str, float | None] = field(default_factory=dict)
    """If the input holds several: where the clock of each ended."""
    skipped: dict[str, Files] = field(default_factory=dict)
    """Files, lists and logs that were not read, by the reason."""
    dropped: Counter[str] = field(default_factory=Counter)
    """What was left out at a limit, by the limit's name."""
    not_understood: Files = field(default_factory=Files)
    """Logs in which no format was recognised and no line mattered."""

    @property
    def unused_files(self) -> int:
        return sum(files.count for files in self.unused.values())

    def pass_over(self, name: str, what: str) -> None:
        self.unused.setdefault(what, Files()).add(name)

    def skip(self, name: str, why: str) -> None:
        self.skipped.setdefault(why, Files()).add(name)


class Update(NamedTuple):
    """An OpenShift cluster's install, or one of its updates."""

    version: str
    started: float
    completed: float | None
    is_install: bool
    cluster: str | None = None
    """Set if the input holds several."""

    @property
    def kind(self) -> str:
        return "install" if self.is_install else "update"

    def covers(self, finding: FindingRecord) -> bool:
        """The finding began and ended within it. An install also covers all that came before."""
        if finding.is_open or finding.first_seen is None or finding.last_seen is None:
            return False
        if self.cluster and finding.details.get("inCluster") != self.cluster:
            return False
        began_within = self.is_install or finding.first_seen >= self.started
        in_time = self.completed is None or finding.last_seen <= self.completed
        return is_date(finding.first_seen) and began_within and in_time


class ScannedCluster(NamedTuple):
    """Both parts are printable."""

    context: str
    """Empty for a pod's own account."""
    server: str

    def __str__(self) -> str:
        return f"{self.context} ({self.server})" if self.context else self.server


class Operator(Plain, frozen=True):
    """The installation whose stored findings are shown. Its fields are those of JSON."""

    cluster: str
    installation: str
    version: str
    stale: bool
    history_complete_since: Time | None
    unread: Unread | None = None


@dataclass(frozen=True, slots=True)
class Report:
    findings: list[FindingRecord]
    """One for each id, causes first."""
    episodes: list[FindingRecord]
    """Every time that a finding fired or is open, in time order."""
    now: float | None
    stats: InputStats
    updates: Sequence[Update] = ()
    unclaimed_errors: Sequence[UnclaimedError] = ()
    """The commonest errors that led to no finding."""
    filtered_out: int = 0
    cluster: ScannedCluster | None = None
    scope: NamespaceScope | None = None
    """None for saved input."""
    operator: Operator | None = None
    paused: Sequence[tuple[ObjectRef, str]] = ()
    """Objects that are not judged, each with the field that pauses it. They are printable."""

    @classmethod
    def of(
        cls,
        diagnosis: Diagnosis,
        stats: InputStats,
        updates: Sequence[Update] = (),
        errors: Sequence[UnclaimedError] = (),
    ) -> "Report":
        records = {each: record_of(each) for each in {*diagnosis.findings, *diagnosis.episodes}}
        findings = [records[each] for each in diagnosis.findings]
        episodes = [records[each] for each in diagnosis.episodes]
        paused = [(ObjectRef(*map(printable, ref)), by) for ref, by in diagnosis.stats.paused]
        return cls(findings, episodes, diagnosis.now, stats, updates, errors, paused=paused)

    def update_of(self, episode: FindingRecord) -> Update | None:
        return next((update for update in self.updates if update.covers(episode)), None)

    def past(self, episodes: Iterable[FindingRecord]) -> dict[Update | None, list[FindingRecord]]:
        """Those that have ended, by the install or update within which they lay."""
        return grouped((each for each in episodes if not each.is_open), self.update_of)

    def narrowed(self, since: float | None, namespaces: Collection[str]) -> "Report":
        """Keeps what lasted to `since` or later in those namespaces, and whatever caused it."""
        if since is None and not namespaces:
            return self
        waiting = [
            each
            for each in (*self.findings, *self.episodes)
            if since is None or each.is_open or (each.last_seen or since) >= since
            if not namespaces or set(each.namespaces).intersection(namespaces)
        ]
        causes_of = cause_finder(self.episodes)
        kept: dict[int, str] = {}
        while waiting:
            if id(record := waiting.pop()) not in kept:
                kept[id(record)] = record.id
                waiting += causes_of(record)
        kept_ids = set(kept.values())
        return replace(
            self,
            findings=[finding for finding in self.findings if finding.id in kept_ids],
            episodes=[episode for episode in self.episodes if id(episode) in kept],
            unclaimed_errors=[
                error
                for error in self.unclaimed_errors
                if (not namespaces or error.controller.namespace in namespaces)
                and (since is None or error.last_seen is None or error.last_seen >= since)
            ],
            paused=[each for each in self.paused if not namespaces or each[0].home in namespaces],
            filtered_out=len(self.findings) - len(kept_ids),
        )
