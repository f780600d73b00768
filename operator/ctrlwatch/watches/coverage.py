"""Tells the engine how far the objects of its findings have been seen, and which cannot be."""

import time
from collections.abc import Collection, Iterable

from ctrlwatch.detectors.deletions.stuck import DELETION_STUCK
from ctrlwatch.detectors.reconciles.loops import RECONCILE_LOOP
from ctrlwatch.detectors.state.churn import WrittenObject
from ctrlwatch.detectors.writes.fights import OBJECT_FIGHT
from ctrlwatch.engine.engine import Engine
from ctrlwatch.kube.port import ApiError
from ctrlwatch.model.object_signals import KindAbsent, KindBlind, KindVisible
from ctrlwatch.model.reasons import Scope
from ctrlwatch.model.refs import ObjectRef, Source, is_named_by
from ctrlwatch.model.write_signals import write_source
from ctrlwatch.watches.clock import WatchClock
from ctrlwatch.watches.inspections import ObjectInspection
from ctrlwatch.watches.object_watch import ObjectWatch
from ctrlwatch.watches.source import ObjectSource
from ctrlwatch.watches.watch import Watch

_LONGEST_FIRST_LISTS_SECONDS = 120


class Coverage:
    """Make it before findings are adopted: their clocks start then."""

    def __init__(self, source: ObjectSource, engine: Engine) -> None:
        self._source, self._engine = source, engine
        self._started_at = self._ticked_at = time.time()
        self._clocks: dict[ObjectRef, WatchClock] = {}
        self._blind: dict[str, str] = {}
        self._all_listed = False

    def tick(self, now: float, also_inspect: Iterable[WrittenObject] = ()) -> dict[Source, float]:
        """Inspects the hot objects. Returns the clocks for Engine.tick, which must follow."""
        hot = self._engine.churn.to_inspect(now)
        self._source.inspect((each.kind, each.ref) for each in (*hot, *also_inspect))
        written: dict[ObjectRef, ObjectRef] = {}
        kept: list[ObjectRef] = []
        for finding in self._engine.open_findings():
            subject, affected = finding.subject, finding.description.affected
            if finding.reason == DELETION_STUCK or finding.reason.scope is Scope.STATUS:
                kept += affected
            elif subject and finding.reason in (OBJECT_FIGHT, RECONCILE_LOOP):
                # Where a log left out the kind, the description has it.
                written[subject] = next((r for r in affected if is_named_by(r, subject)), subject)
        self._report_views(written.values(), kept, now)
        self._clocks = {
            ref: self._clocks.get(ref) or WatchClock(self._ticked_at) for ref in written.values()
        }
        self._ticked_at, clocks = now, {}
        for subject, ref in written.items():
            clocks[write_source(subject)] = clocks[write_source(ref)] = self._seen_to(ref, now)
        return clocks

    def _seen_to(self, ref: ObjectRef, now: float) -> float:
        """It moves only while the object's kind is watched and, if it is hot, it is inspected."""
        watches, inspections = self._source.watches_of(ref), self._source.inspections_of(ref)
        counted = (self._engine.churn.get(watch.kind, ref) for watch in watches)
        is_hot = any(each and each.hot_until > now for each in counted)
        is_watched = (
            self._source.served is not None
            and all(watch.is_open for watch in watches)
            and (not is_hot or any(each.is_open for each in inspections))
        )
        pauses = (each.paused_at for each in inspections if isinstance(each, ObjectInspection))
        return min([self._clocks[ref].read(now, is_watched), *filter(None, pauses)])

    def _report_views(
        self, written: Collection[ObjectRef], kept: list[ObjectRef], now: float
    ) -> None:
        """Feeds KindBlind for each kind that a finding rests on and that cannot be read."""
        source = self._source
        listed = {watch for watch in source.watches if watch.deleting}
        listed.update(watch for ref in kept for watch in source.watches_of(ref))
        errors: dict[Watch, ApiError | None] = {
            watch: watch.error
            for ref in written
            for watch in (*source.watches_of(ref), *source.inspections_of(ref))
        }
        errors.update((watch, watch.list_error) for watch in listed)
        blind = {
            watch.resource.qualified: str(error)
            for watch, error in errors.items()
            if error and not watch.refused
        }
        if source.served is None and source.error and (written or kept):
            blind["the cluster's kinds"] = str(source.error)
        for name in self._blind.keys() - blind.keys():
            self._engine.feed(KindAbsent(now, name))  # It is read again, or no longer matters.
        for name, why in blind.items() - self._blind.items():
            self._engine.feed(KindBlind(now, name, why))
        self._blind = blind
        if not self._all_listed and self._has_listed_all(listed, now):
            self._all_listed = True
            self._engine.feed(KindVisible(now, "*"))

    def _has_listed_all(self, needed: set[ObjectWatch], now: float) -> bool:
        """A kind that keeps failing is given up on, unless a finding names one of its objects."""
        gives_up = now - self._started_at > _LONGEST_FIRST_LISTS_SECONDS
        return self._source.served is not None and all(
            each.listed or each.refused or (each.list_error and gives_up and each not in needed)
            for each in self._source.watches
        )
