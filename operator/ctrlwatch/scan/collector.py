"""Collects from a live cluster what a must-gather would hold, with nothing but GET requests."""

import asyncio
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import partial
from typing import NamedTuple, Protocol

from ctrlwatch.kube.client import Api
from ctrlwatch.kube.port import NO_ANSWER, ApiError, Body
from ctrlwatch.model.object_signals import ProfileState
from ctrlwatch.model.refs import TUNING_NAMESPACE, ObjectRef
from ctrlwatch.model.registration import Spec
from ctrlwatch.model.write_signals import ApiKind
from ctrlwatch.objects.controllers import find_controllers
from ctrlwatch.objects.fields import Body as Fields
from ctrlwatch.objects.kinds import KINDS
from ctrlwatch.objects.pods import pod_state
from ctrlwatch.scan.lister import Lister, why_not
from ctrlwatch.watches.kinds import CHECKED_KINDS

LOGS_AT_ONCE = 8
LAST_LINES = 100_000
LARGEST_LOG_BYTES = 64 << 20
LOG_SECONDS = 120
MOST_TUNED_PODS = 50

_LOG_IS_GONE = b"unable to retrieve container logs for "


class Sink(Protocol):
    def add_object(
        self, name: str, kind: str, body: Fields, registration: Spec | None = None
    ) -> None: ...

    def add_any(self, kind: ApiKind, body: Fields) -> None: ...

    def mark_listed(self, kind: str) -> None: ...

    def skip(self, name: str, why: str) -> None: ...

    def kubelet_log(
        self, name: str, pod: ObjectRef, container: str, now: float
    ) -> AbstractContextManager[Callable[[bytes], None]]:
        """Gives the function that takes the log's chunks. A log that raises is left out."""


class _LogRequest(NamedTuple):
    pod: ObjectRef
    container: str
    previous: bool

    def __str__(self) -> str:
        return f"{self.pod.path}/{self.container}" + (" (previous)" if self.previous else "")


class Scan:
    def __init__(self, api: Api, namespaces: Sequence[str], sink: Sink) -> None:
        self.lister = Lister(api, namespaces, sink.skip)
        self._sink = sink
        self._leases: list[Body] = []
        self._degraded_nodes: set[str] = set()

    async def run(self, progress: Callable[[int, int], None]) -> tuple[float, float]:
        """Returns when it began and ended, by the server's clock."""
        began, stopwatch = await self.lister.server_time(), time.monotonic()
        await self._list_objects()
        await self.lister.all_kinds(self._sink.add_any)
        pods = await self.lister.pods()
        requests = [*self._controller_logs(pods), *self._tuned_logs(pods)]
        waiting = iter(requests)

        async def read_logs() -> None:
            for request in waiting:
                await self._read_log(request, began)
                progress(1, len(requests))

        await asyncio.gather(*(read_logs() for _ in range(LOGS_AT_ONCE)))
        # The server's time is cut to whole seconds.
        return began, began + 1 + time.monotonic() - stopwatch

    async def _list_objects(self) -> None:
        if await self.lister.leases(partial(self._take, "Lease")):
            self._sink.mark_listed("Lease")
        for name in _kinds_for(self.lister.namespaces):
            namespaces = [TUNING_NAMESPACE] if KINDS[name].namespaced else []
            if await self.lister.each(CHECKED_KINDS[name], partial(self._take, name), namespaces):
                self._sink.mark_listed(name)

    def _take(self, kind: str, body: Body) -> None:
        self._sink.add_object(body["metadata"]["name"], kind, body)
        state = KINDS[kind].read(body, 0)
        if kind == "Lease":
            self._leases.append(body)
        elif isinstance(state, ProfileState) and state.degraded and not state.deferred:
            self._degraded_nodes.add(state.node)

    def _controller_logs(self, pods: list[Body]) -> Iterator[_LogRequest]:
        for found in find_controllers(pods, self._leases):
            for pod in found.workload.pods:
                self._sink.add_object(pod["metadata"]["name"], "Pod", pod, found.spec)
                yield from _log_requests(pod, found.spec.containers)

    def _tuned_logs(self, pods: list[Body]) -> Iterator[_LogRequest]:
        wanted = set(sorted(self._degraded_nodes)[:MOST_TUNED_PODS])
        for pod in pods:
            state = pod_state(pod, None, 0)
            if state.tuned_daemon:
                self._sink.add_object(state.ref.name, "Pod", pod)
                if state.node in wanted:
                    yield from _log_requests(pod, ())
                elif state.node in self._degraded_nodes:
                    self._sink.skip(state.ref.path, f"past the first {MOST_TUNED_PODS} tuned pods")

    async def _read_log(self, request: _LogRequest, now: float) -> None:
        pod = request.pod
        params = {
            "previous": str(request.previous).lower(),
            "tailLines": str(LAST_LINES),
            "limitBytes": str(LARGEST_LOG_BYTES),
        }
        name, size, lines = str(request), 0, 0
        try:
            async with (
                asyncio.timeout(LOG_SECONDS),
                self.lister.api.pod_log(pod, request.container, params) as log,
            ):
                with self._sink.kubelet_log(name, pod, request.container, now) as feed:
                    while chunk := await log.read():
                        if not size and chunk.startswith(_LOG_IS_GONE):
                            raise ApiError(NO_ANSWER, "the node no longer has the log")
                        size, lines = size + len(chunk), lines + chunk.count(b"\n")
                        feed(chunk)
        except ApiError as error:
            self._sink.skip(f"the log of {name}", why_not(error))
        except TimeoutError:
            self._sink.skip(f"the log of {name}", f"took over {LOG_SECONDS} s")
        if size >= LARGEST_LOG_BYTES:
            self._sink.skip(f"the end of {name}", f"over {LARGEST_LOG_BYTES >> 20} MB")
        elif lines >= LAST_LINES:
            self._sink.skip(f"the start of {name}", f"over {LAST_LINES:,} lines")


def _kinds_for(namespaces: Sequence[str]) -> Iterable[str]:
    """Besides Leases and pods."""
    if not namespaces:
        return (name for name in KINDS if name != "Lease")
    return ("Node", "Profile", "Tuned", "ClusterVersion") if TUNING_NAMESPACE in namespaces else ()


def _log_requests(pod: Fields, containers: Sequence[str]) -> Iterator[_LogRequest]:
    state = pod_state(pod, None, 0, containers)
    for container in state.containers:
        if container.running_since is not None or container.last_exit:
            yield _LogRequest(state.ref, container.name, previous=False)
        # While it waits to restart, the previous log is the current one.
        if container.restarts and not container.waiting:
            yield _LogRequest(state.ref, container.name, previous=True)
