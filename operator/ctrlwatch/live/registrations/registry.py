"""Keeps one Registration for each WatchedController that is within its namespace's limit."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Iterator

from ctrlwatch.kube.port import Body
from ctrlwatch.kube.resources import REGISTRATIONS
from ctrlwatch.live.kinds.watch import KindWatch
from ctrlwatch.live.registrations.limit import NamespaceLimit
from ctrlwatch.live.registrations.registration import Registration
from ctrlwatch.live.registrations.tenancy import controller_of
from ctrlwatch.live.registrations.waiting_status import WaitingStatuses
from ctrlwatch.live.services import Services
from ctrlwatch.live.unread import unread_by
from ctrlwatch.model.finding import Finding
from ctrlwatch.model.object_signals import Unregistered
from ctrlwatch.model.reasons import Scope
from ctrlwatch.model.refs import Controller, ObjectRef, Source
from ctrlwatch.outputs.visibility import seen_on

logger = logging.getLogger(__name__)

STATUS_EVERY_SECONDS = 1


class Registrations:
    def __init__(self, services: Services, own_namespace: str, selector: str) -> None:
        resource = REGISTRATIONS._replace(label_selector=selector)
        self._limit = NamespaceLimit(self, own_namespace)
        self._waiting = WaitingStatuses(self._limit, services.writer)
        self.watch = KindWatch(resource, self._waiting, services.engine.feed)
        self._services = services
        self._own_namespace = own_namespace
        self._all: dict[ObjectRef, Registration] = {}

    def __iter__(self) -> Iterator[Registration]:
        return iter(list(self._all.values()))

    def controller(self, ref: ObjectRef) -> Controller:
        return controller_of(ref, self._own_namespace)

    def changed(self, ref: ObjectRef, body: Body) -> None:
        if known := self._all.get(ref):
            known.update(body)
        else:
            logger.info("registered %s", ref.path)
            self._all[ref] = Registration(self._services, self.controller(ref), body)

    def gone(self, ref: ObjectRef) -> None:
        if registration := self._all.pop(ref, None):
            logger.info("unregistered %s", ref.path)
            registration.close()

    def pod_uid(self, ref: ObjectRef) -> str | None:
        watched = (each.pods for each in self._all.values())
        return next((pods.uid(ref) for pods in watched if pods and ref in pods.states), None)

    def clocks(self, now: float) -> dict[Source, float]:
        """For Engine.tick, beside the clocks of the logs that are being followed."""
        clocks = (each.clocks(now) for each in self._all.values())
        return {source: at for some in clocks for source, at in some.items()}

    async def refresh_pods(self, namespace: str) -> None:
        """Lists afresh for that namespace's registrations that seem to have nothing running."""
        for each in self:
            pods = each.pods
            if each.controller.namespace == namespace and pods and not pods.running:
                await pods.refresh()

    async def keep_statuses(self) -> None:
        """One write at a time, which also bounds the load of many changes at once."""
        services = self._services
        services.tasks.create_task(self._limit.keep_admitting(services.api, self.watch.store))
        services.tasks.create_task(self._waiting.run())
        self._end_findings_past_the_limit()
        while True:
            await asyncio.sleep(STATUS_EVERY_SECONDS)
            findings: defaultdict[Controller | None, list[Finding]] = defaultdict(list)
            for finding in self._services.engine.open_findings():
                for controller in finding.listed_under:
                    findings[controller].append(finding)
            profiles = [f for f in findings[None] if f.reason.scope is Scope.TUNING]
            unread = unread_by(services.objects)
            for ref in list(self._all):
                if each := self._all.get(ref):
                    listed = findings[each.controller] + (profiles if each.tunes_nodes else [])
                    seen = [seen_on(f, ref, self._own_namespace) for f in listed if f.is_open]
                    await each.write_status(seen, unread)

    def _end_findings_past_the_limit(self) -> None:
        """They were adopted from a process that had a place for the registration."""
        engine = self._services.engine
        for each in {f.controller for f in engine.open_findings() if f.controller}:
            if self._limit.is_waiting(ObjectRef(REGISTRATIONS.kind, each.namespace, each.name)):
                engine.feed(Unregistered(time.time(), each))
