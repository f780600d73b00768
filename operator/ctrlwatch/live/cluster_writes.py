"""Runs the cluster-wide watches in the operator, and counts the writes that they cannot see."""

import asyncio
import logging
import time
from collections.abc import Callable

from ctrlwatch.detectors.state.churn import WrittenObject
from ctrlwatch.kube.port import ApiError
from ctrlwatch.kube.resources import Resource
from ctrlwatch.live.services import Services
from ctrlwatch.live.unread import unread_by
from ctrlwatch.model.refs import ObjectRef, Source
from ctrlwatch.model.text import counted, listing, printable
from ctrlwatch.model.write_signals import API_METRICS
from ctrlwatch.objects.api_metrics import ApiMetricsPage
from ctrlwatch.objects.series import PageError
from ctrlwatch.watches.coverage import Coverage
from ctrlwatch.watches.source import MOST_WATCHES

logger = logging.getLogger(__name__)

# The chart grants this kind along with the other built-in ones, and for nothing else.
REPLICA_SETS = Resource("ReplicaSet", "apps", "v1", "replicasets")
_LOOK_FOR_READY_SECONDS = 0.2
_SCRAPES_BETWEEN_COUNTS = 4
_SETTLED_UID_SECONDS = 60


class ClusterWrites:
    def __init__(self, services: Services) -> None:
        self._services, self._source = services, services.objects
        self._coverage = Coverage(services.objects, services.engine)
        self._counted_to: float | None = None
        self._notes: dict[str, str] = {}
        self._located: dict[ObjectRef, tuple[str, str]] = {}

    async def run(self, is_ready: Callable[[], bool]) -> None:
        """Starts once the operator is ready, so as not to hold that up."""
        while not is_ready():  # noqa: ASYNC110
            await asyncio.sleep(_LOOK_FOR_READY_SECONDS)
        self._services.tasks.create_task(self._source.keep_listing())
        self._services.tasks.create_task(self._keep_counting())
        await self._source.keep_refreshing(self._note_watches)

    def tick(self, now: float) -> dict[Source, float]:
        """Returns the clocks of the objects with findings, and of the counts."""
        churn, earlier, self._located = self._services.engine.churn, self._located, {}
        for ref in churn.suspects:
            for watch in self._source.watches_of(ref):
                if written := churn.get(watch.kind, ref):
                    self._place(written, earlier, now)
        counted_to = {} if self._counted_to is None else {API_METRICS: self._counted_to}
        return self._coverage.tick(now) | counted_to

    def locate(self, ref: ObjectRef) -> tuple[str, str] | None:
        """The apiVersion and uid of an object with a finding, or of its owner."""
        return self._located.get(ref) or self._source.locate(ref)

    def _place(
        self, written: WrittenObject, earlier: dict[ObjectRef, tuple[str, str]], now: float
    ) -> None:
        ref, owner = written.ref, written.owner
        # An object that is made anew over and over would get a new Event for each uid.
        is_passing = now - written.recreated_at < _SETTLED_UID_SECONDS and ref in earlier
        self._located[ref] = earlier[ref] if is_passing else (written.kind.api_version, written.uid)
        served = (self._source.served or {}).get(owner.kind) if owner else None
        if owner and (not served or served.namespaced == bool(ref.namespace)):
            self._located.setdefault(owner.ref(ref.namespace), (owner.kind.api_version, owner.uid))

    async def _keep_counting(self) -> None:
        while True:
            await asyncio.sleep(_SCRAPES_BETWEEN_COUNTS * self._services.scrape_interval)
            if not self._source.watches:
                self._counted_to = None
                continue
            try:
                await self._count()
                self._note("counts", "")
            except (ApiError, PageError) as error:
                if isinstance(error, PageError) or not error.retryable:
                    self._counted_to = None
                    self._note("counts", f"not counting the writes to unread kinds: {error}")

    async def _count(self) -> None:
        page = ApiMetricsPage()
        async with self._services.api.page("/metrics") as body:
            while chunk := await body.read():
                page.add(chunk)
        unread = {each.resource.qualified: each.kind for each in self._source.unread()}
        self._counted_to = time.time()
        self._services.engine.feed(page.signal(unread, self._counted_to))

    def _note_watches(self) -> None:
        self._note("watches", self._what_is_watched())
        failing = printable(listing(self._source.failing(), 10))
        self._note("failing", failing and f"cannot watch {failing} for loops; trying on")

    def _what_is_watched(self) -> str:
        if self._source.error:
            return f"not watching the cluster for loops: {self._source.error}"
        if not self._source.watches:
            return (
                "not watching the cluster for loops, because ctrlwatch may not watch ReplicaSets "
                "and the other built-in kinds: the chart grants that by default"
            )
        kinds = counted(len({watch.kind for watch in self._source.watches}), "kind")
        unread = unread_by(self._source)
        note = f"watching {kinds} for loops"
        if custom := unread.custom_kinds:
            note += (
                f"; not reading the statuses or writes of {counted(custom, 'custom kind')}, which "
                "the chart's rbac.customResources adds"
            )
        if unread.warning_events:
            note += "; not reading Warning Events, which needs list and watch on Events"
        if left_out := self._source.left_out:
            note += f"; {left_out:,} more would pass the limit of {MOST_WATCHES:,} watches"
        return note

    def _note(self, topic: str, text: str) -> None:
        if text and text != self._notes.get(topic):
            logger.info("%s", text)
        self._notes[topic] = text
