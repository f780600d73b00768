"""Objects and logs that were collected together, from files or from a live cluster."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from itertools import chain

from msgspec.structs import replace

from ctrlwatch.bundles.logs.histories import file_source
from ctrlwatch.bundles.logs.merge import MergedLogs
from ctrlwatch.bundles.logs.owners import sources
from ctrlwatch.bundles.logs.saved_log import Container, LogRecorder, Origin, SavedLog
from ctrlwatch.bundles.logs.spool import Spool
from ctrlwatch.bundles.objects.inventory import Inventory
from ctrlwatch.engine.replay import Diagnosis, replay
from ctrlwatch.logs.limits import ReadStats
from ctrlwatch.logs.meaning.patterns import CompiledPatterns
from ctrlwatch.logs.reader import LogReader
from ctrlwatch.logs.reading.wrappers import WRAPPERS
from ctrlwatch.model.activity_signals import MetricsScraped
from ctrlwatch.model.finding import Evidence
from ctrlwatch.model.log_signals import LogSignal
from ctrlwatch.model.object_signals import ObjectSignal
from ctrlwatch.model.refs import ObjectRef, Source
from ctrlwatch.model.registration import Spec
from ctrlwatch.model.settings import Settings
from ctrlwatch.model.write_signals import ApiKind
from ctrlwatch.objects.fields import Body
from ctrlwatch.outputs.reports.report import InputStats, Report

_LONGEST_COLLECTING = 3600

Progress = Callable[[int, int], None]
"""Takes a step and the total."""


class Collection:
    def __init__(self, settings: Settings, patterns: CompiledPatterns | None) -> None:
        self.inventory = Inventory()
        self.logs: list[SavedLog] = []
        self.metrics: list[MetricsScraped] = []
        """Saved pages, which have no time of their own."""
        self.stats = InputStats()
        self.doubts: defaultdict[str, list[str]] = defaultdict(list)
        """The logs whose times may have been misread, by why."""
        self.spool = Spool()
        self.patterns = patterns
        self.settings = settings

    def part(self) -> "Collection":
        """An empty one for one cluster of the input. It shares the spool and the counts."""
        part = copy(self)
        part.inventory, part.logs, part.metrics = Inventory(), [], []
        return part

    def close(self) -> None:
        self.spool.close()

    def add_object(
        self, name: str, kind: str, body: Body, registration: Spec | None = None
    ) -> None:
        if not self.inventory.add(kind, body, registration):
            self.skip(name, f"a malformed {kind}")

    def add_any(self, kind: ApiKind, body: Body) -> None:
        self.inventory.add_any(kind, body)

    def mark_listed(self, kind: str) -> None:
        """Every object of the kind is here, so one that is missing does not exist."""
        self.inventory.listed_kinds.add(kind)

    def skip(self, name: str, why: str) -> None:
        self.stats.skip(name, why)

    @contextmanager
    def kubelet_log(
        self, name: str, pod: ObjectRef, container: str, now: float
    ) -> Iterator[Callable[[bytes], None]]:
        """Gives the function that takes a log's chunks. A log that raises is left out."""
        origin = Origin(name, container=Container(pod, container))
        recorder = LogRecorder(origin, now, self.spool, self.patterns, kubelet=True)
        yield recorder.feed
        self.logs.append(recorder.finish())

    def diagnose(
        self,
        span: tuple[float, float] | None,
        progress: Progress = lambda _step, _total: None,
        watched: Iterable[ObjectSignal] | None = None,
    ) -> Report:
        """`span` is when the collection began and ended, where that is known.

        `watched` is what was seen to happen in a live cluster, in time order.
        """
        logs = MergedLogs(self.logs, self.spool, sources(self.logs, self.inventory))
        last_lines = logs.collected_ends
        latest = max((self.inventory.latest_time() or 0, *last_lines.values()))
        began, ended = span or (latest, latest)
        if began == ended:  # Some collectors record only their start.
            ended = min(max(ended, latest), began + _LONGEST_COLLECTING)
        scraped = ended or max([*logs.own_ends.values()] or [0, *(m.time for m in self.metrics)])
        pages = [replace(page, time=scraped) for page in self.metrics]
        # Collecting takes minutes, which count neither as a Lease's age nor as a log's silence.
        leases_listed = began if span else self.inventory.latest_time("Lease") or began
        read_to = {source: min(ended, max(began, last)) for source, last in last_lines.items()}
        read_to |= {page.source: scraped for page in pages}
        logged = logs.signals(progress)
        diagnosis = replay(
            self.settings,
            heapq.merge(logged, watched, key=_time) if watched else logged,
            [*self.inventory.signals(ended, leases_listed), *pages],
            clock_ends=lambda: (ended or None, read_to | logs.own_ends),
            # Some logs always end in a burst, so a pending finding must hold to the very end.
            pending_read_to=logs.own_ends,
        )
        for log in self.logs:
            self._count(log.origin, log.stats, is_searched=log.is_searched)
        return self._report(diagnosis, logs.cite)

    def diagnose_alone(self, origin: Origin, now: float, chunks: Iterable[bytes]) -> Report:
        """A single log has nothing to be merged with, so it streams straight into the engine."""
        source = file_source(origin, set())
        reader = LogReader(source, now=now, patterns=self.patterns)

        def batches() -> Iterator[list[LogSignal]]:
            yield from map(reader.feed, chunks)
            yield reader.finish() + reader.ending()

        def clock_ends() -> tuple[None, Mapping[Source, float]]:
            end = reader.last_time
            return None, {} if end is None else dict.fromkeys(reader.sources, end)

        diagnosis = replay(self.settings, chain.from_iterable(batches()), (), clock_ends=clock_ends)
        self._count(origin, reader.stats)
        return self._report(diagnosis, lambda line: line._replace(source=source.name))

    def _count(self, origin: Origin, log: ReadStats, *, is_searched: bool = False) -> None:
        stats = self.stats
        stats.sources += 1
        stats.lines += log.lines
        stats.bytes += log.bytes
        stats.signals += log.signals
        stats.formats.update(log.formats)
        stats.dropped.update(log.skipped)
        if is_searched:
            stats.only_searched.add(origin.name)
        elif log.lines and not log.signals and log.formats.keys() <= WRAPPERS:
            stats.not_understood.add(origin.name)
        if log.doubt:
            self.doubts[log.doubt].append(origin.shown_name)

    def _report(self, diagnosis: Diagnosis, cite: Callable[[Evidence], Evidence]) -> Report:
        """`cite` gives a line its file, and its number there."""
        for finding in {*diagnosis.findings, *diagnosis.episodes}:
            finding.evidence = list(map(cite, finding.evidence))
        errors = []
        for error in diagnosis.stats.unclaimed_errors:
            source, line, _ = cite(Evidence(error.source, error.line, error.text))
            errors.append(error._replace(source=source, line=line))
        self.stats.objects += self.inventory.counts()
        self.stats.metrics_pages += len(self.metrics)
        self.stats.dropped.update(diagnosis.stats.skipped)
        return Report.of(diagnosis, self.stats, self.inventory.updates, errors)


def _time(signal: LogSignal | ObjectSignal) -> float:
    return signal.time if isinstance(signal, ObjectSignal) else signal.line.time or 0
