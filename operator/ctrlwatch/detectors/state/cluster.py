"""The controllers with their settings and pods, and which kinds are being watched."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from math import inf
from typing import Any, NamedTuple

from msgspec import Struct

from ctrlwatch.model.log_signals import LockAcquired, LockAttempted, LockCallFailed, LockSignal
from ctrlwatch.model.object_signals import (
    KindAbsent,
    KindBlind,
    KindVisible,
    ObjectGone,
    PodsBlind,
    PodState,
    PodsVisible,
    Registered,
    Unregistered,
)
from ctrlwatch.model.reasons import Reason
from ctrlwatch.model.refs import TUNING_NAMESPACE, Controller, ObjectRef
from ctrlwatch.model.settings import Settings
from ctrlwatch.model.write_signals import ApiKind, WritesVisible

Handlers = Mapping[type, Callable[[Any], object]]
"""What to call for each exact type of signal."""

_TUNING_OPERATOR = "cluster-node-tuning-operator"
_NAMED_PODS = 5


class Blindness(NamedTuple):
    since: float
    why: str

    @classmethod
    def continuing(cls, earlier: "Blindness | None", now: float, why: str) -> "Blindness":
        return cls(earlier.since if earlier else now, why)


class ControllerState(Struct):
    """What is known of one controller."""

    registration: Registered | None = None
    settings: Settings | None = None
    pods: dict[ObjectRef, PodState] = {}
    pods_visible: bool = False
    pods_blind: Blindness | None = None
    last_seen_pods: frozenset[ObjectRef] = frozenset()
    """Those that it had when they went out of sight."""
    had_pods: bool = False
    vacated_node: str = ""
    """Where its last deleted pod ran."""
    tunes_nodes: bool = False

    @property
    def expected(self) -> bool:
        """It is registered, and is no preset that has never matched a pod."""
        return self.registration is not None and (self.had_pods or not self.registration.optional)

    def current_pods(self) -> list[PodState]:
        return [pod for pod in self.pods.values() if not (pod.finished or pod.deleting)]

    def named_pods(self) -> tuple[ObjectRef, ...]:
        return tuple(pod.ref for pod in self.current_pods()[:_NAMED_PODS])


class ClusterState:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.controllers: defaultdict[Controller, ControllerState] = defaultdict(ControllerState)
        self.visible_since: dict[str, float] = {}
        self.blind: dict[str, Blindness] = {}
        self.absent: set[str] = set()
        self._lost_at: dict[tuple[ApiKind, str], float] = {}
        """When each watch last broke, by its kind and namespace."""

    def handlers(self) -> Handlers:
        return {
            Registered: self._registered,
            Unregistered: self._unregistered,
            PodState: self._pod_changed,
            ObjectGone: self._object_gone,
            PodsVisible: self._pods_visible,
            PodsBlind: self._pods_blind,
            KindVisible: self._kind_visible,
            KindBlind: self._kind_blind,
            KindAbsent: self._kind_absent,
            WritesVisible: self._view_changed,
            **dict.fromkeys((LockAttempted, LockAcquired, LockCallFailed), self._lock_named),
        }

    def settings(self, controller: Controller | None) -> Settings:
        state = self.controllers.get(controller) if controller else None
        return state.settings if state and state.settings else self._settings

    def threshold(self, reason: Reason, name: str, controller: Controller | None = None) -> float:
        return self.settings(controller).threshold(reason, name)

    def sees(self, *kinds: str) -> bool:
        return self.visible_since.keys() >= {*kinds}

    def may_be_stale(self, kind: ApiKind, ref: ObjectRef, seen: float) -> bool:
        """Its watch has broken since it was seen. The list that follows reports it again."""
        return any(seen <= self._lost_at.get((kind, each), -inf) for each in ("", ref.namespace))

    def registered(self) -> list[tuple[Controller, ControllerState]]:
        return [entry for entry in self.controllers.items() if entry[1].registration]

    def is_tuning_operator(self, controller: Controller | None) -> bool:
        """This cluster's own. A HyperShift management cluster also runs one for each guest."""
        if controller is None or not controller.trusted:
            return False
        state = self.controllers.get(controller) or ControllerState()
        if state.tunes_nodes or state.had_pods:
            return state.tunes_nodes
        if state.registration:
            lease = state.registration.lease or state.registration.likely_lease
            if lease:
                return lease.namespace == TUNING_NAMESPACE
            return controller.name == _TUNING_OPERATOR
        is_near = controller.namespace in ("", TUNING_NAMESPACE)
        return is_near and controller.name.endswith(_TUNING_OPERATOR)

    def _registered(self, signal: Registered) -> None:
        state = self.controllers[signal.controller]
        state.registration = signal
        state.settings = signal.settings.over(self._settings)

    def _unregistered(self, signal: Unregistered) -> None:
        self.controllers.pop(signal.controller, None)

    def _pod_changed(self, pod: PodState) -> None:
        if pod.controller:
            state = self.controllers[pod.controller]
            state.pods[pod.ref] = pod
            state.had_pods = True
            state.tunes_nodes |= pod.ref.namespace == TUNING_NAMESPACE and not pod.tuned_daemon

    def _object_gone(self, signal: ObjectGone) -> None:
        state = self.controllers.get(signal.controller) if signal.controller else None
        if state and (pod := state.pods.pop(signal.ref, None)):
            state.vacated_node = pod.node

    def _lock_named(self, signal: LockSignal) -> None:
        # A saved log has no pod to tell whose it is, but its lock does.
        source = signal.line.source
        if signal.lock and signal.lock.namespace == TUNING_NAMESPACE and source.pod is None:
            self.controllers[source.controller].tunes_nodes = True

    def _pods_visible(self, signal: PodsVisible) -> None:
        state = self.controllers[signal.controller]
        state.pods_visible, state.pods_blind = True, None

    def _pods_blind(self, signal: PodsBlind) -> None:
        state = self.controllers[signal.controller]
        if state.pods_visible:
            state.pods_visible, state.last_seen_pods = False, frozenset(state.pods)
        state.pods_blind = Blindness.continuing(state.pods_blind, signal.time, signal.why)

    def _kind_visible(self, signal: KindVisible) -> None:
        self.visible_since[signal.kind] = signal.time
        self.blind.pop(signal.kind, None)
        self.absent.discard(signal.kind)

    def _kind_blind(self, signal: KindBlind) -> None:
        self.visible_since.pop(signal.kind, None)
        earlier = self.blind.get(signal.kind)
        self.blind[signal.kind] = Blindness.continuing(earlier, signal.time, signal.why)

    def _kind_absent(self, signal: KindAbsent) -> None:
        self.visible_since.pop(signal.kind, None)
        self.blind.pop(signal.kind, None)
        self.absent.add(signal.kind)

    def _view_changed(self, signal: WritesVisible) -> None:
        if not signal.visible:
            self._lost_at[signal.kind, signal.namespace] = signal.time
