"""Lists what a user may see of a cluster, and keeps count of what they may not."""

import asyncio
from collections.abc import Callable, Sequence
from email.utils import parsedate_to_datetime
from http import HTTPStatus

import aiohttp

from ctrlwatch.kube.client import CALL_TIMEOUT, Api
from ctrlwatch.kube.port import NO_ANSWER, ApiError, Body
from ctrlwatch.kube.resources import LEASES, PODS, Resource
from ctrlwatch.model.refs import ObjectRef
from ctrlwatch.model.text import counted, printable
from ctrlwatch.model.write_signals import ApiKind
from ctrlwatch.objects.controllers import slim_pod
from ctrlwatch.objects.deletions import NAMESPACE
from ctrlwatch.objects.fields import is_deleting
from ctrlwatch.objects.kinds import LONGEST_HOLDER
from ctrlwatch.objects.statuses import has_status_to_read, is_event
from ctrlwatch.watches.kinds import WARNINGS, served_kinds
from ctrlwatch.watches.watch import malformed_as_api_error

LISTS_AT_ONCE = 8

Skip = Callable[[str, str], None]
"""Takes what was not read, and why."""


def why_not(error: ApiError) -> str:
    return "not allowed" if error.status == HTTPStatus.FORBIDDEN else printable(str(error), 200)


class Lister:
    def __init__(self, api: Api, namespaces: Sequence[str], skip: Skip) -> None:
        """No namespaces means all of them."""
        self.api = api
        self.namespaces = namespaces
        self.skip = skip
        self.saw_anything = False

    async def server_time(self) -> float:
        """A laptop's clock that runs ahead would make every Lease look stale."""
        try:
            async with (
                self.api.new_session() as session,
                session.get(f"{self.api.server}/version", timeout=CALL_TIMEOUT) as answer,
            ):
                return parsedate_to_datetime(answer.headers["Date"]).timestamp()
        except (aiohttp.ClientError, OSError, KeyError, ValueError) as error:
            why = str(error) or "timed out"
            raise ApiError(NO_ANSWER, f"no answer from the API server: {why}") from error

    async def each(
        self, resource: Resource, take: Callable[[Body], object], namespaces: Sequence[str] = ()
    ) -> bool:
        """True if every object was taken. A kind that is not served is no fault."""
        complete, plural = True, resource.plural
        for namespace in namespaces or [""]:
            try:
                async for body in self.api.objects(resource._replace(namespace=namespace)):
                    take(body)
                self.saw_anything = True
            except ApiError as error:
                if error.status in (NO_ANSWER, HTTPStatus.UNAUTHORIZED):
                    raise
                if error.status != HTTPStatus.NOT_FOUND:
                    self.skip(f"{plural} in {namespace}" if namespace else plural, why_not(error))
                complete = False
        return complete

    async def pods(self) -> list[Body]:
        pods: list[Body] = []
        await self.each(PODS, lambda pod: pods.append(slim_pod(pod)), self.namespaces)
        return pods

    async def leases(self, take: Callable[[Body], object]) -> bool:
        return await self.each(LEASES, lambda lease: take(_slim_lease(lease)), self.namespaces)

    async def all_kinds(self, take: Callable[[ApiKind, Body], None]) -> None:
        """Takes the custom resources, the Warnings and all that is being deleted."""
        try:
            served = [each for each in await served_kinds(self.api) if not each.holds_credentials]
            served.append(WARNINGS)
        except ApiError as error:
            self.skip("statuses and deletions", why_not(error))
            return
        unread: dict[str, set[ApiKind]] = {}
        slots = asyncio.Semaphore(LISTS_AT_ONCE)

        async def read(kind: ApiKind, resource: Resource) -> None:
            try:
                async with slots:
                    with malformed_as_api_error():
                        async for body in self.api.objects(resource):
                            if is_deleting(body) or not resource.metadata_only:
                                take(kind, body)
            except ApiError as error:
                unread.setdefault(why_not(error), set()).add(kind)

        lists = []
        for each in served:
            resources = each.resources(self.namespaces, cluster_scoped=not self.namespaces)
            if each.kind == NAMESPACE:
                resources += (each.resource.only(ObjectRef("", "", n)) for n in self.namespaces)
            lists += [read(each.kind, resource) for resource in resources]
        await asyncio.gather(*lists)
        for why, kinds in unread.items():
            if custom := sum(map(has_status_to_read, kinds)):
                self.skip(f"the statuses of {counted(custom, 'custom kind')}", why)
            if any(map(is_event, kinds)):
                self.skip("Warning Events", why)
            self.skip(f"the deletions of {counted(len(kinds), 'kind')}", why)


def _slim_lease(lease: Body) -> Body:
    """Callers keep every Lease, and a tenant's may be large."""
    metadata, spec = lease["metadata"], lease.get("spec") or {}
    writes = [{"time": entry.get("time")} for entry in metadata.get("managedFields") or ()]
    names = {key: metadata[key] for key in ("name", "namespace")}
    holder = (spec.get("holderIdentity") or "")[:LONGEST_HOLDER]
    kept = {key: spec.get(key) for key in ("renewTime", "leaseDurationSeconds")}
    return {
        "metadata": names | {"managedFields": writes},
        "spec": kept | {"holderIdentity": holder},
    }
