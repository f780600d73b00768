"""Keeps a watch on each kind that may be read, and the inspections that are asked for.

Kinds and permissions are read again each minute, and at once when a CRD changes.
"""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NoReturn

from ctrlwatch.kube.backoff import backoff
from ctrlwatch.kube.port import ApiError
from ctrlwatch.kube.resources import CRDS, Resource
from ctrlwatch.model.refs import ObjectRef
from ctrlwatch.model.write_signals import ApiKind
from ctrlwatch.watches.inspections import KindInspection, ObjectInspection
from ctrlwatch.watches.kinds import WARNINGS, ServedKind, list_error, own_rules, served_kinds
from ctrlwatch.watches.object_watch import ObjectWatch, WarningWatch
from ctrlwatch.watches.watch import Link

MOST_WATCHES = 1000
LISTS_AT_ONCE = 4
_REFRESH_SECONDS = 60
_SHORTEST_REFRESH_SECONDS = 2
_LOOK_FOR_LISTS_SECONDS = 2
_PAUSE_AFTER_FAILED_LIST_SECONDS = 15


class ObjectSource:
    def __init__(
        self,
        link: Link,
        namespaces: Sequence[str],
        *,
        cluster_scoped: bool = True,
        only_with: Resource | None = None,
        with_warnings: bool = False,
    ) -> None:
        """No namespaces means all. Nothing is watched unless the kind `only_with` may be."""
        self.link, self.namespaces = link, namespaces
        self.served: dict[ApiKind, ServedKind] | None = None
        """None until the kinds are known, or it is known that they cannot be."""
        self.error: ApiError | None = None
        """Why the latest refresh failed."""
        self.watches: list[ObjectWatch] = []
        self.left_out = 0
        """Watches past the limit."""
        self.kind_inspections: list[KindInspection] = []
        """Registrations add and remove theirs."""
        self._cluster_scoped, self._only_with = cluster_scoped, only_with
        self._also_served = [WARNINGS] * with_warnings
        self._by_kind: dict[str, list[ObjectWatch]] = {}
        self._inspections: dict[tuple[ApiKind, ObjectRef], ObjectInspection] = {}
        self._crds_changed = asyncio.Event()

    def watches_of(self, ref: ObjectRef) -> list[ObjectWatch]:
        """Those that are allowed. Several, where two groups have a kind of that name."""
        watches = self._by_kind.get(ref.kind, ())
        return [each for each in watches if each.resource.holds(ref) and not each.refused]

    def inspections_of(self, ref: ObjectRef) -> list[KindInspection | ObjectInspection]:
        own = (self._inspections.get((watch.kind, ref)) for watch in self.watches_of(ref))
        return [*filter(None, own), *(k for k in self.kind_inspections if k.resource.holds(ref))]

    def locate(self, ref: ObjectRef) -> tuple[str, str] | None:
        """The apiVersion and uid of a custom resource, or of an object that is being deleted or
        is written under `fights`."""
        watches = self.watches_of(ref)
        found = (
            *((each, each.summarised.get(ref) or each.deleting.get(ref)) for each in watches),
            *((each, each.uids.get(ref)) for each in self.kind_inspections),
        )
        return next(((watch.resource.api_version, uid) for watch, uid in found if uid), None)

    def unread(self) -> list[ServedKind]:
        """The kinds in scope that are watched nowhere, for want of access."""
        read = {watch.kind for watch in self.watches if not watch.refused}
        served = (self.served or {}).values()
        return [each for each in served if each.kind not in read and self._resources(each)]

    def forbidden(self) -> list[str]:
        """The kinds that access would open. "KIND in NAMESPACE" if only some refuse it."""
        allowed = {
            (each.kind, each.resource.namespace) for each in self.watches if not each.refused
        }
        wanted = {(kind, other) for kind, place in allowed if place for other in self.namespaces}
        partly = sorted(f"{kind} in {namespace}" for kind, namespace in wanted - allowed)
        return partly + sorted(str(k.kind) for k in self.unread() if not k.holds_credentials)

    def failing(self) -> list[str]:
        return sorted({str(each.kind) for each in self.watches if each.error and not each.refused})

    def unopened(self) -> list[str]:
        """The kinds whose watch has neither opened nor failed so far."""
        return sorted({str(each.kind) for each in self.watches if not (each.is_open or each.error)})

    def inspect(self, objects: Iterable[tuple[ApiKind, ObjectRef]]) -> None:
        """Ends the inspection of every other object. One whose kind is inspected needs none."""
        served = self.served or {}
        covered = [each.resource for each in self.kind_inspections if each.is_open]
        wanted = {
            (kind, ref)
            for kind, ref in objects
            if kind in served and not any(r.group == kind.group and r.holds(ref) for r in covered)
        }
        for key in self._inspections.keys() - wanted:
            self._inspections.pop(key).close()
        for kind, ref in wanted - self._inspections.keys():
            self._inspections[kind, ref] = ObjectInspection(self.link, served[kind].resource, ref)

    async def refresh(self) -> None:
        """Raises ApiError."""
        api, served = self.link.api, await served_kinds(self.link.api) + self._also_served
        served += await self._missing_but_not_gone(served)
        rules = {place: await own_rules(api, place) for place in ("", *self.namespaces)}
        granted = {
            resource: rules[resource.namespace].allow_watch(resource)
            for each in served
            if not each.holds_credentials
            for resource in self._resources(each)
        }
        wanted = [each for each in granted if granted[each] or rules[each.namespace].incomplete]
        if self._only_with and not await self._may_watch(self._only_with, granted, wanted):
            wanted = []
        self.served = {each.kind: each for each in served}
        self.left_out = len(wanted[MOST_WATCHES:])
        self._keep(wanted[:MOST_WATCHES])
        for watch in self.watches:
            watch.is_granted = granted[watch.resource]

    async def keep_refreshing(self, on_refresh: Callable[[], None] = lambda: None) -> NoReturn:
        failures = 0
        while True:
            if failures:
                await asyncio.sleep(backoff(failures - 1, longest=_REFRESH_SECONDS))
            elif self.served is not None:
                await self._wait_for_refresh()
            try:
                await self.refresh()
                self.error = None
            except ApiError as error:
                self.error = error
            failures = failures + 1 if self.error and self.error.retryable else 0
            if not failures:
                self.served = self.served or {}
                on_refresh()

    async def keep_listing(self) -> NoReturn:
        """Lists a few kinds at a time, each once after a gap in its watch."""
        retry_at = 0.0
        while True:
            retries, watches = time.monotonic() >= retry_at, iter(self.watches)
            lists = (_list_in_turn(watches, retries=retries) for _ in range(LISTS_AT_ONCE))
            if not all(await asyncio.gather(*lists)):
                retry_at = time.monotonic() + _PAUSE_AFTER_FAILED_LIST_SECONDS
            await asyncio.sleep(_LOOK_FOR_LISTS_SECONDS)

    async def _wait_for_refresh(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_REFRESH_SECONDS):
                await self._crds_changed.wait()
        # CRDs come in batches, and each is served a moment after it is stored.
        await asyncio.sleep(_SHORTEST_REFRESH_SECONDS)
        self._crds_changed.clear()

    def _resources(self, served: ServedKind) -> list[Resource]:
        return served.resources(self.namespaces, cluster_scoped=self._cluster_scoped)

    async def _missing_but_not_gone(self, served: list[ServedKind]) -> list[ServedKind]:
        """Discovery leaves a kind out while its API is down, or the API server is starting."""
        names = {each.resource.qualified for each in served}
        missing = {w.kind: w.resource for w in self.watches if w.resource.qualified not in names}
        errors = {kind: await list_error(self.link.api, each) for kind, each in missing.items()}
        before = self.served or {}
        return [before[kind] for kind, error in errors.items() if not error or error.retryable]

    async def _may_watch(
        self, kind: Resource, granted: dict[Resource, bool], wanted: list[Resource]
    ) -> bool:
        """Where the rules are incomplete, it tries."""
        for each in wanted:
            if each.qualified == kind.qualified:
                error = None if granted[each] else await list_error(self.link.api, each)
                if not error:
                    return True
                if error.status != 403:
                    raise error
        return False

    def _keep(self, resources: list[Resource]) -> None:
        """A watch of another version of its kind takes over what the old one knew."""
        old = {(each.resource.qualified, each.resource.namespace): each for each in self.watches}
        self.watches, self._by_kind = [], defaultdict(list)
        for resource in resources:
            watch = earlier = old.pop((resource.qualified, resource.namespace), None)
            if not watch or watch.resource != resource:
                is_crds = resource.qualified == CRDS.qualified
                on_change = self._crds_changed.set if is_crds else lambda: None
                make = (
                    WarningWatch if resource.kind == "Event" and not resource.group else ObjectWatch
                )
                watch = make(self.link, resource, on_change)
                if earlier:
                    earlier.close()
                    watch.deleting, watch.list_error = earlier.deleting, earlier.list_error
                    watch.summarised = earlier.summarised
            self.watches.append(watch)
            self._by_kind[resource.kind].append(watch)
        for watch in old.values():
            watch.close()
            watch.forget()


async def _list_in_turn(watches: Iterator[ObjectWatch], *, retries: bool) -> bool:
    """False if a list has failed."""
    has_all = True
    for watch in watches:
        if watch.is_open and not watch.listed and (retries or not watch.list_error):
            await watch.relist()
            has_all &= watch.listed
    return has_all
