"""Everything that the active replica runs: the watches, the engine and the outputs.

All of it lives in one task group, for one term as the leader. A bug in any task ends the process,
which is then restarted and adopts its findings, rather than going on half dead.
"""

import asyncio
import time
from collections import Counter
from contextlib import suppress

from ctrlwatch.engine.engine import Engine
from ctrlwatch.kube.client import Api
from ctrlwatch.kube.port import ApiError, ApiPort
from ctrlwatch.kube.probe import ApiProbe
from ctrlwatch.kube.resources import PODS
from ctrlwatch.live.adoption import adopt
from ctrlwatch.live.cluster_writes import REPLICA_SETS, ClusterWrites
from ctrlwatch.live.discovery.discoverer import Discoverer
from ctrlwatch.live.health import Heartbeats
from ctrlwatch.live.journal.keeper import JournalKeeper
from ctrlwatch.live.kinds.cluster_objects import ClusterObjects
from ctrlwatch.live.kinds.kopf_host import KopfHost
from ctrlwatch.live.kinds.own_crd import OwnCRD
from ctrlwatch.live.logged_objects import LoggedObjects
from ctrlwatch.live.logs.follower import LogFollowers
from ctrlwatch.live.logs.limits import Limits
from ctrlwatch.live.open_files import raise_open_file_limit
from ctrlwatch.live.options import Options
from ctrlwatch.live.questions import Questions
from ctrlwatch.live.registrations.registry import Registrations
from ctrlwatch.live.scrape.client import ScraperToken
from ctrlwatch.live.services import Services
from ctrlwatch.live.unread import unread_by
from ctrlwatch.model.object_signals import ObjectSignal
from ctrlwatch.model.refs import ObjectRef
from ctrlwatch.outputs import metrics
from ctrlwatch.outputs.events import EventWriter
from ctrlwatch.watches.source import ObjectSource
from ctrlwatch.watches.watch import Link

TICK_SECONDS = 0.5
FIRST_LISTS_SECONDS = 5
ENGINE_DEAD_AFTER_SECONDS = 60
WATCH_DEAD_AFTER_SECONDS = 300


class Runtime:
    def __init__(self, api: Api, writer: ApiPort, host: KopfHost, options: Options) -> None:
        self.heartbeats = Heartbeats()
        self._host = host
        self._options = options
        self._engine = engine = Engine(options.settings, live=True)
        link = Link(api, ApiProbe(api, options.own_namespace), asyncio.TaskGroup(), engine.feed)
        self._services = services = Services(
            api,
            writer,
            engine,
            link.probe,
            ObjectSource(link, options.namespaces, only_with=REPLICA_SETS, with_warnings=True),
            LogFollowers(api, engine.feed, limits=Limits(open_files=raise_open_file_limit())),
            link.tasks,
            asyncio.Event(),
            options.patterns,
            ScraperToken(api, options.own_namespace, options.scraper_account),
            options.scrape_interval,
        )
        self._discoverer = options.discovery and Discoverer(
            services, options.discovery, options.own_namespace, options.instance
        )
        self._objects = ClusterObjects(api, self._observe, cluster_checks=options.cluster_checks)
        self._registrations = Registrations(
            services, options.own_namespace, options.registration_selector
        )
        self._writes = ClusterWrites(services)
        watches = (self._registrations.watch, *self._objects.watches.values())
        self._watches = {watch.resource.kind: watch for watch in watches}
        self._questions = Questions(api, engine, self._objects, self._registrations, services.tasks)
        self._logged = LoggedObjects(services.objects)
        self._events = EventWriter(
            writer,
            self._locate,
            own_namespace=options.own_namespace,
            instance=options.instance,
            own_pod=options.own_pod,
            resolve=self._logged.resolve,
        )
        self._journal = JournalKeeper(services, options.own_namespace, options.config_map)
        self._own_pod = ObjectRef(PODS.kind, options.own_namespace, options.own_pod)
        self._own_uid: str | None = None
        self._crd = OwnCRD(engine.feed, self._own_pod if options.own_pod else None)
        self._profile_waits = metrics.profile_wait_histogram()

    async def run(self) -> None:
        """Runs until cancelled."""
        services = self._services
        async with services.tasks as tasks:
            tasks.create_task(services.probe.run())
            tasks.create_task(services.followers.run())
            await adopt(services.api, self._engine, self._events, self._registrations)
            await self._journal.start()
            self._engine.explain_adopted(time.time())
            services.adopted.set()
            tasks.create_task(self._find_own_pod())
            for kind, watch in self._watches.items():
                beat = self.heartbeats.expect(f"the watch of {kind}", WATCH_DEAD_AFTER_SECONDS)
                tasks.create_task(watch.run(services.api, self._host, services.probe, beat))
            tasks.create_task(self._crd.run(services.api, services.probe))
            tasks.create_task(self._events.run())
            tasks.create_task(self._logged.run())
            tasks.create_task(self._registrations.keep_statuses())
            if self._options.cluster_checks:
                tasks.create_task(self._writes.run(lambda: not self.unsettled_kinds()))
            else:
                services.objects.served = {}
            if self._discoverer:
                tasks.create_task(self._discoverer.run())
            await self._keep_ticking()

    def unsettled_kinds(self) -> list[str]:
        return [kind for kind, watch in self._watches.items() if not watch.settled]

    def snapshot(self) -> metrics.Snapshot:
        stats = self._engine.stats
        dropped = Counter(stats.skipped)
        dropped.update(self._services.followers.dropped)
        return metrics.Snapshot(
            findings=self._engine.open_findings() if self._services.adopted.is_set() else [],
            stats=stats,
            logs={each.controller: each.log_stats() for each in self._registrations},
            profile_waits=self._profile_waits,
            dropped=dropped,
            kinds_visible={
                k: watch.visible for k, watch in self._watches.items() if not watch.absent
            },
            event_writes=self._events.writes,
            events_owed=self._events.owed,
            events_withheld=self._events.withheld,
            unread=unread_by(self._services.objects),
        )

    def _observe(self, signal: ObjectSignal) -> None:
        self._engine.feed(signal)
        if self._discoverer:
            self._discoverer.leases.observe(signal)

    async def _keep_ticking(self) -> None:
        beat = self.heartbeats.expect("the engine", ENGINE_DEAD_AFTER_SECONDS)
        engine = self._engine
        await self._await_first_lists()
        while True:
            now = time.time()
            self._objects.tick(now)
            self._services.followers.verify_silence(engine.expiries(), now)
            clocks = self._registrations.clocks(now) | self._writes.tick(now)
            engine.tick(now, self._services.followers.read_to(now) | clocks)
            findings, ended = engine.open_findings(), engine.take_ended()
            self._events.observe(findings, ended)
            self._journal.observe(findings, ended, now)
            self._questions.start_new()
            while engine.stats.profile_waits:
                self._profile_waits.observe(engine.stats.profile_waits.pop())
            beat()
            await asyncio.sleep(TICK_SECONDS)

    async def _await_first_lists(self) -> None:
        """Waits for all kinds, because one can excuse another: an update excuses a late Node."""
        until = time.monotonic() + FIRST_LISTS_SECONDS
        while self.unsettled_kinds() and time.monotonic() < until:  # noqa: ASYNC110
            await asyncio.sleep(TICK_SECONDS / 5)

    async def _find_own_pod(self) -> None:
        """Without its uid, Events about ctrlwatch itself do not show in `kubectl describe`."""
        if self._own_pod.name:
            with suppress(ApiError):
                path = PODS.path(self._own_pod.namespace, self._own_pod.name)
                self._own_uid = (await self._services.api.get(path))["metadata"]["uid"]

    def _locate(self, ref: ObjectRef) -> tuple[str, str] | None:
        if watch := self._watches.get(ref.kind):
            resource, uid = watch.resource, watch.store.uids.get(ref)
        else:
            resource = PODS
            uid = self._own_uid if ref == self._own_pod else self._registrations.pod_uid(ref)
        if uid:
            return resource.api_version, uid
        return self._writes.locate(ref) or self._logged.locate(ref)
