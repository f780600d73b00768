"""Answers the engine's questions by asking the API server.

Each batch is a task of its own, so that a slow answer holds up neither the engine nor the other
answers. A question that could not be answered stays with the engine, and is tried again.
"""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Hashable
from functools import partial
from itertools import product

from ctrlwatch.engine.engine import Engine
from ctrlwatch.kube.client import Api
from ctrlwatch.kube.port import ApiError
from ctrlwatch.kube.resources import ACCESS_REVIEWS, PODS, Resource, selector_text
from ctrlwatch.kube.store import skipping_errors
from ctrlwatch.live.kinds.cluster_objects import ClusterObjects
from ctrlwatch.live.logs.tail import read_once
from ctrlwatch.live.registrations.registry import Registrations
from ctrlwatch.model.access_signals import MayWrite, WriteAccessReviewed
from ctrlwatch.model.finding import Grant
from ctrlwatch.model.log_signals import TunedError
from ctrlwatch.model.object_signals import AccessReviewed, Confirmed
from ctrlwatch.model.refs import TUNING_NAMESPACE, Controller, ObjectRef
from ctrlwatch.model.registration import Selector
from ctrlwatch.model.report import TunedPodOn
from ctrlwatch.model.write_signals import ApiKind
from ctrlwatch.objects.pods import TUNED_DAEMON_LABELS, log_source, pod_state

logger = logging.getLogger(__name__)

TUNED_DAEMON = Controller("tuned", TUNING_NAMESPACE)
RETRY_SECONDS = 5
MOST_AT_ONCE = 4
"""Of the questions that only add detail to a finding, and that can come by the hundred."""
_WRITE_VERBS = ("update", "patch", "create")


class Questions:
    def __init__(
        self,
        api: Api,
        engine: Engine,
        objects: ClusterObjects,
        registrations: Registrations,
        tasks: asyncio.TaskGroup,
    ) -> None:
        self._api = api
        self._engine = engine
        self._objects = objects
        self._registrations = registrations
        self._tasks = tasks
        self._busy: set[Hashable] = set()
        self._slots = asyncio.Semaphore(MOST_AT_ONCE)

    def start_new(self) -> None:
        """Starts on whatever the engine asks that is not already under way."""
        by_kind: defaultdict[str, list[ObjectRef]] = defaultdict(list)
        for question in self._engine.questions():
            match question:
                case Grant():
                    self._start(question, partial(self._review, question))
                case MayWrite():
                    self._start(question, partial(self._review_writes, question))
                case TunedPodOn():
                    self._start(question, partial(self._read_tuned_pod, question.node))
                case ObjectRef(kind=PODS.kind):
                    self._start(question, partial(self._confirm_pods, question))
                case ObjectRef():
                    by_kind[question.kind].append(question)
        for kind, refs in by_kind.items():
            if (watch := self._objects.watches.get(kind)) and watch.visible:
                self._start(kind, partial(self._objects.confirm, kind, refs))

    def _start(self, key: Hashable, answer: Callable[[], Awaitable[None]]) -> None:
        async def attempt() -> None:
            try:
                await answer()
            except ApiError as error:
                logger.debug("no answer about %s: %s", key, error)
                await asyncio.sleep(RETRY_SECONDS)
            self._busy.remove(key)

        if key not in self._busy:
            self._busy.add(key)
            self._tasks.create_task(attempt())

    async def _confirm_pods(self, question: ObjectRef) -> None:
        await self._registrations.refresh_pods(question.namespace)
        self._engine.feed(Confirmed(time.time(), question))

    async def _review(self, grant: Grant) -> None:
        async with self._slots:
            allowed = [await self._is_allowed(grant, verb) for verb in grant.verbs]
        self._engine.feed(AccessReviewed(time.time(), grant, lacking=not all(allowed)))

    async def _review_writes(self, question: MayWrite) -> None:
        (controller, kind, namespace), pod = question
        async with self._slots:
            body = await self._api.get(PODS.path(pod.namespace, pod.name))
            user = log_source(body, controller, "").user
            allowed = False
            for resource, verb in product(await self._resources(kind), _WRITE_VERBS):
                grant = Grant(user, (verb,), kind.group, resource, namespace)
                if allowed := await self._is_allowed(grant, verb):
                    break
            anything = Grant(user, ("update",), "*", "*", namespace)
            to_anything = allowed and await self._is_allowed(anything, "update")
        self._engine.feed(WriteAccessReviewed(time.time(), question.reach, allowed, to_anything))

    async def _resources(self, kind: ApiKind) -> list[str]:
        """With their subresources. None if the kind is no longer served."""
        version = kind.api_version.rpartition("/")[2]
        served = await self._api.discover(Resource(kind.name, kind.group, version, ""))
        return [each["name"] for each in served if each["kind"] == kind.name]

    async def _is_allowed(self, grant: Grant, verb: str) -> bool:
        resource, _, subresource = grant.resource.partition("/")
        attributes = {
            "verb": verb,
            "group": grant.group,
            "resource": resource,
            "subresource": subresource,
            "namespace": grant.namespace,
            "name": "" if verb == "create" else grant.name,  # a create is authorized unnamed
        }
        spec = {"user": grant.user, "groups": _groups(grant.user), "resourceAttributes": attributes}
        review = await self._api.create(ACCESS_REVIEWS.path(), {"spec": spec})
        return bool(review["status"]["allowed"])

    async def _read_tuned_pod(self, node: str) -> None:
        async with self._slots:
            selectors = {
                "labelSelector": selector_text(Selector(TUNED_DAEMON_LABELS)),
                "fieldSelector": f"spec.nodeName={node}",
            }
            async for body in self._api.items(PODS.path(TUNING_NAMESPACE), selectors):
                with skipping_errors(PODS.ref(body)):
                    self._engine.feed(pod_state(body, None, time.time()))
                    source = log_source(body, TUNED_DAEMON, body["spec"]["containers"][0]["name"])
                    for signal in await read_once(self._api, source, time.time()):
                        if isinstance(signal, TunedError):
                            self._engine.feed(signal)


def _groups(user: str) -> list[str]:
    """A review does not work out a user's groups, though roles are often bound to them."""
    match user.split(":"):
        case ["system", "serviceaccount", namespace, _]:
            accounts = "system:serviceaccounts"
            return ["system:authenticated", accounts, f"{accounts}:{namespace}"]
    return ["system:authenticated"]
