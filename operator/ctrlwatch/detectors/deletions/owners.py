"""Tells which controller a finalizer belongs to. Nothing records that, so names must do."""

import re
from collections import defaultdict
from functools import partial

from ctrlwatch.detectors.state.cluster import ClusterState
from ctrlwatch.detectors.state.likeliest import likeliest
from ctrlwatch.detectors.state.write_access import WriteAccess
from ctrlwatch.model.deletion_signals import Deletion
from ctrlwatch.model.names import is_generic, stem
from ctrlwatch.model.pod_names import guess_workload
from ctrlwatch.model.refs import Controller
from ctrlwatch.model.report import Stats
from ctrlwatch.objects.deletions import NAMESPACE

_COMMON_WORDS = frozenset(("", "io", "com", "k8", "kubernete", "openshift", "cluster", "finalizer"))


class FinalizerOwners:
    """Includes the controllers that have no pod, since those are the likeliest cause."""

    def __init__(self, cluster: ClusterState, stats: Stats, access: WriteAccess) -> None:
        self._cluster, self._access = cluster, access
        self._by_stem: defaultdict[str, set[Controller]] = defaultdict(set)
        for controller, state in cluster.controllers.items():
            activity = stats.activity.get(controller)
            for name in (
                # `ctrlwatch discover` names a registration NAMESPACE.WORKLOAD.
                controller.title.rpartition(".")[2],
                *(guess_workload(pod.name) for pod in state.pods),
                *(activity.scraped_reconcilers if activity else ()),
            ):
                self._by_stem[stem(name)].add(controller)

    def of(self, finalizer: str, group: list[Deletion], now: float) -> Controller | None:
        """By who added it, by the first object's custom kind, or by its words. None for a tie."""
        held = group[0]
        # A namespace only waits for what is in it.
        objects = [each for each in group if each.kind != NAMESPACE] or group
        manager = dict(zip(held.finalizers, held.managers, strict=False)).get(finalizer, "")
        names = [] if is_generic(manager) else [manager]
        if held.kind.is_custom and (is_generic(manager) or held.kind.group in finalizer):
            names.append(held.kind.name)
        names += re.split(r"[./]", finalizer)
        stems = (each for each in map(stem, names) if each not in _COMMON_WORDS)
        able = (
            [one for one in self._by_stem.get(each, ()) if self._may_write(one, objects, now)]
            for each in stems
        )
        return likeliest(next(filter(None, able), []), partial(self._is_in, held.ref.namespace))

    def _is_in(self, namespace: str, controller: Controller) -> bool:
        pods = self._cluster.controllers[controller].pods
        return namespace in (controller.namespace, *(pod.namespace for pod in pods))

    def _may_write(self, controller: Controller, objects: list[Deletion], now: float) -> bool:
        return all(self._access.may_write(controller, each.kind, each.ref, now) for each in objects)
