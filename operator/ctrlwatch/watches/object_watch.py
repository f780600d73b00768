"""Lists and watches the objects of one kind, in one namespace or in all."""

import asyncio
import time
from collections.abc import Callable

from ctrlwatch.kube.port import ApiError, Body
from ctrlwatch.kube.resources import Resource
from ctrlwatch.kube.watch import watch
from ctrlwatch.model.deletion_signals import NamespaceTerminating
from ctrlwatch.model.refs import ObjectRef
from ctrlwatch.model.status_signals import StatusGone
from ctrlwatch.model.write_signals import ApiKind, ObjectChanged, WritesVisible
from ctrlwatch.objects.deletions import NAMESPACE, terminating_namespace
from ctrlwatch.objects.fields import is_deleting
from ctrlwatch.objects.statuses import has_status_to_read, object_status, warning_event
from ctrlwatch.watches.watch import Link, Watch, malformed_as_api_error

_PAUSE_AFTER_REFUSAL_SECONDS = 600
# These have no use here, and one annotation may repeat the whole object.
_DROPPED = ("annotations", "labels")


class ObjectWatch(Watch):
    """An object is reported gone only if an event or a whole list says so, or by `forget`."""

    def __init__(self, link: Link, resource: Resource, on_change: Callable[[], None]) -> None:
        """Calls `on_change` after each change, and after each gap that may have hidden one."""
        super().__init__(link, resource)
        self.kind = ApiKind(resource.kind, resource.api_version)
        self.listed = False
        """What there was to report when the watch last opened has been reported."""
        self.list_error: ApiError | None = None
        """The latest failure since the last whole list."""
        self.deleting: dict[ObjectRef, str] = {}
        """The uid of each object that is being deleted."""
        self.summarised: dict[ObjectRef, str] = {}
        """The uid of each object whose status has been reported."""
        self._has_status = has_status_to_read(self.kind)
        self._on_change = on_change
        self._changed_during_list: set[ObjectRef] | None = None
        """None unless a list is under way, and the watch has been open throughout."""

    def close(self) -> None:
        super().close()
        self.is_open, self._changed_during_list = False, None
        self._report_visibility()

    def forget(self) -> None:
        """Ends the findings about its objects. For a kind that is gone, or no longer allowed."""
        for ref in [*self.deleting]:
            self._report_gone(ref)
        while self.summarised:  # These may still exist, which a deletion would deny.
            self._link.feed(StatusGone(time.time(), self.kind, self.summarised.popitem()[0]))

    async def relist(self) -> None:
        """Reports each status, what is being deleted, and what has gone unseen."""
        missing = {*self.deleting, *self.summarised}
        newer = self._changed_during_list = set()
        try:
            with malformed_as_api_error():
                async for body in self._link.api.objects(self.resource):
                    if self._changed_during_list is None:
                        return
                    if self._is_kept(body) and (ref := self.resource.ref(body)) not in newer:
                        missing.discard(ref)
                        self._report(ref, "LISTED", body)
            if self._changed_during_list is not None:
                self.listed, self.list_error = True, None
                for ref in missing - newer:
                    self._report_gone(ref)
        except ApiError as error:
            self.list_error = error
        finally:
            self._changed_during_list = None

    async def _watch(self) -> None:
        if self.refused:
            self.forget()  # The last failure may have come before the rules were read again.
            await asyncio.sleep(_PAUSE_AFTER_REFUSAL_SECONDS)
        async with self._link.opening:
            version = await self._link.api.current_version(self.resource)
        await watch(self._link.api, self.resource, self._handle, self._opened, version)

    def _is_kept(self, body: Body) -> bool:
        return self._has_status or is_deleting(body)

    def _handle(self, change: str, body: Body) -> None:
        ref = self.resource.ref(body)
        if self._changed_during_list is not None:
            self._changed_during_list.add(ref)
        self._report(ref, change, body)
        self._on_change()

    def _report(self, ref: ObjectRef, change: str, body: Body) -> None:
        now, metadata, feed = time.time(), body["metadata"], self._link.feed
        if self._has_status and change != "DELETED":
            status = object_status(self.kind, body, now)
            self.summarised[ref := status.ref] = metadata.get("uid", "")
            feed(status)
        elif self.summarised.pop(ref, None) is not None:
            feed(StatusGone(now, self.kind, ref))
        for key in _DROPPED:
            metadata.pop(key, None)
        if change != "DELETED" and is_deleting(body):
            self.deleting[ref] = metadata.get("uid", "")
            if self.kind == NAMESPACE:
                feed(terminating_namespace(body, now))
        elif self.deleting.pop(ref, None) is not None and self.kind == NAMESPACE:
            feed(NamespaceTerminating(now, ref.name, None))
        feed(ObjectChanged(now, self.kind, ref, change, metadata))

    def _report_gone(self, ref: ObjectRef) -> None:
        uid = self.deleting.get(ref) or self.summarised.get(ref, "")
        self._report(ref, "DELETED", {"metadata": {"uid": uid}})

    def _opened(self) -> None:
        if not self.is_open:
            super()._opened()
            self.listed = False
            self._report_visibility()
            self._on_change()

    def _failed(self, error: ApiError) -> None:
        super()._failed(error)
        self.list_error, self._changed_during_list = error, None
        self._report_visibility()
        if self.refused:
            self.forget()

    def _report_visibility(self) -> None:
        namespace = self.resource.namespace
        self._link.feed(WritesVisible(time.time(), self.kind, namespace, self.is_open))


class WarningWatch(ObjectWatch):
    """Events are evidence about other objects, so their own writes and deletions do not count."""

    def _is_kept(self, body: Body) -> bool:
        return True

    def _report(self, ref: ObjectRef, change: str, body: Body) -> None:
        if change != "DELETED" and (event := warning_event(body, time.time())):
            self._link.feed(event)

    def _report_visibility(self) -> None:
        pass
