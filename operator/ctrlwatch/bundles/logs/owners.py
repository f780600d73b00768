"""Gives a log to the Pod that its path names, in whatever way.

The pod's name is a folder, or in the file's name: POD, NAMESPACE_POD or NAMESPACE-POD, which a
container's name may follow.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import islice

from msgspec.structs import replace

from ctrlwatch.bundles.logs.histories import file_stem
from ctrlwatch.bundles.logs.saved_log import Container, Origin, SavedLog
from ctrlwatch.bundles.objects.inventory import Inventory, controller_of
from ctrlwatch.model.pod_names import guess_workload, name_stem
from ctrlwatch.model.refs import Controller, ObjectRef, Source
from ctrlwatch.objects.controllers import is_application, is_server
from ctrlwatch.objects.fields import mapping_at, text_at
from ctrlwatch.objects.pods import log_source

_SEPARATORS = re.compile(r"[-_.]+")
_MOST_WORDS = 30
_FOLDERS = 3


def with_owners(logs: list[SavedLog], inventory: Inventory) -> list[SavedLog]:
    containers: defaultdict[ObjectRef, set[str]] = defaultdict(set)
    for log in logs:
        if container := log.origin.container:
            containers[container.pod].add(container.name)
    pods = defaultdict(list)
    for pod in sorted({*containers, *inventory.pods()}):
        pods[pod.name].append(pod)

    def owned(log: SavedLog) -> SavedLog:
        if log.origin.container or log.origin.service or log.named_sources or not pods:
            return log
        for pod, rest in _named_pods(log.origin, pods):
            names = containers[pod] | _containers(pod, inventory)
            name = next((each for each in rest if each in names), "")
            # "web-operator.log" is not the log of a pod "web".
            if name or not rest or name_stem(pod.name) != pod.name:
                name = name or (min(names) if len(names) == 1 else "".join(rest[:1]))
                log = log._replace(origin=log.origin._replace(container=Container(pod, name)))
                return log.on_shared_clock() if pod in inventory else log
        return log

    return list(map(owned, logs))


def sources(logs: list[SavedLog], inventory: Inventory) -> Callable[[ObjectRef, str], Source]:
    """Gives a container's source, which says if it is surely no controller."""
    clients = {
        (name_stem(container.pod.name), container.pod.namespace)
        for log in logs
        if log.uses_the_api and (container := log.origin.container)
    }
    body_of = lru_cache(maxsize=1)(inventory.pod)

    def source(pod: ObjectRef, container: str) -> Source:
        body, is_none = body_of(pod), is_server(pod.name, container)
        if not body:
            controller = Controller(guess_workload(pod.name), pod.namespace)
            found = Source(controller, f"{pod.name}/{container}", pod, container)
        else:
            found = log_source(body, controller_of(body), container)
            with suppress(AttributeError, LookupError, TypeError):  # a malformed pod
                # A node's agent watches the API too.
                owners = [each["kind"] for each in body["metadata"].get("ownerReferences") or ()]
                if "DaemonSet" in owners or (name_stem(pod.name), pod.namespace) not in clients:
                    is_none = is_none or is_application(body)
        return replace(found, is_controller=not is_none or inventory.is_registered(pod))

    return source


def _named_pods(
    origin: Origin, pods: Mapping[str, list[ObjectRef]]
) -> Iterator[tuple[ObjectRef, list[str]]]:
    """Each with the parts of the path after its name, the likeliest first."""
    folders, stem = origin.path.split("/")[-_FOLDERS - 2 : -1], file_stem(origin)
    gaps = [gap.span() for gap in islice(_SEPARATORS.finditer(stem), _MOST_WORDS)]
    for before, start in ((0, 0), *gaps):
        for end, after in ((len(stem), len(stem)), *reversed(gaps)):
            alike = pods.get(stem[start:end], [])
            if start:
                named = [pod for pod in alike if pod.namespace == stem[:before]]
                alike = named or [pod for pod in alike if name_stem(pod.name) != pod.name]
            if pod := _only(alike, folders):
                yield pod, [stem[after:]] if stem[after:] else []
    for index in range(len(folders))[: -_FOLDERS - 1 : -1]:
        if pod := _only(pods.get(folders[index], []), folders[:index]):
            rest = [*folders[index + 1 :], stem]
            yield pod, [each for each in rest if each not in ("logs", "current", "previous")]


def _only(alike: list[ObjectRef], folders: list[str]) -> ObjectRef | None:
    if len(alike) > 1:
        alike = [pod for pod in alike if pod.namespace in folders]
    return alike[0] if len(alike) == 1 else None


def _containers(pod: ObjectRef, inventory: Inventory) -> set[str]:
    listed = mapping_at(inventory.pod(pod) or {}, "spec").get("containers")
    entries = listed if isinstance(listed, list) else ()
    return {text_at(each, "name") for each in entries if isinstance(each, dict)}
