"""Tells which controller is behind a write, from its field manager or from the object's owner."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from math import inf

from ctrlwatch.detectors.state.cluster import ClusterState
from ctrlwatch.detectors.state.likeliest import likeliest
from ctrlwatch.detectors.state.write_access import WriteAccess
from ctrlwatch.model.names import is_generic, stem
from ctrlwatch.model.pod_names import guess_workload
from ctrlwatch.model.refs import Controller, ObjectRef
from ctrlwatch.model.report import Stats
from ctrlwatch.model.write_signals import ApiKind
from ctrlwatch.objects.metadata import Owner, Writer

_REINDEX_SECONDS = 5


def may_know(controller: Controller, ref: ObjectRef) -> bool:
    """A tenant's registration learns nothing from outside its namespace."""
    return controller.trusted or ref.namespace == controller.namespace


class Writers:
    def __init__(self, cluster: ClusterState, stats: Stats, access: WriteAccess) -> None:
        self.access = access
        self._cluster, self._stats = cluster, stats
        self._by_name: dict[str, set[Controller]] = {}
        self._by_stem: dict[str, set[Controller]] = {}
        self._indexed = -inf

    def controller(
        self,
        writers: Sequence[Writer],
        kind: ApiKind,
        ref: ObjectRef,
        owner: Owner | None,
        now: float,
    ) -> Controller | None:
        """The controller that a writer is named after, or else that of the object's custom kind
        or its owner's. The kind counts only for a writer that may well be that controller."""
        self._index(now)
        candidates = [self._by_name.get(w.manager) for w in writers if not is_generic(w.manager)]
        for manager, to_status in writers:
            for each in (owner.kind, kind) if owner and not to_status else (kind,):
                fits = to_status or is_generic(manager) or stem(manager) == stem(each.name)
                if fits and each.is_custom:
                    candidates.append(self._by_stem.get(stem(each.name)))
        able = (
            [each for each in named if self.access.may_write(each, kind, ref, now)]
            for named in candidates
            if named
        )
        return next(filter(None, (self._likeliest(each, ref) for each in able)), None)

    def _likeliest(self, candidates: Iterable[Controller], ref: ObjectRef) -> Controller | None:
        states = self._cluster.controllers
        return likeliest(
            (each for each in candidates if each in states),
            lambda each: any(pod.namespace == ref.namespace for pod in states[each].pods),
        )

    def _index(self, now: float) -> None:
        if abs(now - self._indexed) < _REINDEX_SECONDS:
            return
        self._indexed = now
        self._by_name, self._by_stem = defaultdict(set), defaultdict(set)
        for controller, state in self._cluster.controllers.items():
            if not state.pods:
                continue
            names = {controller.name, *(guess_workload(pod.name) for pod in state.pods)}
            containers = {each.name for pod in state.pods.values() for each in pod.containers}
            activity = self._stats.activity.get(controller)
            for name in names | containers:
                self._by_name[name].add(controller)
            for name in (*names, *(activity.scraped_reconcilers if activity else ())):
                self._by_stem[stem(name)].add(controller)
