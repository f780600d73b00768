"""One WatchedController: checks its spec, runs its watchers, and tells the engine of both."""

import time
from collections.abc import Sequence

from msgspec.structs import replace

from ctrlwatch.engine.config import parse_usable_settings
from ctrlwatch.kube.port import Body
from ctrlwatch.kube.resources import LEASES, REGISTRATIONS
from ctrlwatch.live.registrations.activity import ActivityWatchers
from ctrlwatch.live.registrations.edits import BeforeEdit
from ctrlwatch.live.registrations.pods import ControllerPods
from ctrlwatch.live.registrations.reading import blindness, has_unproven_edit, reading
from ctrlwatch.live.registrations.tenancy import allowed_places, may_use
from ctrlwatch.live.services import Services
from ctrlwatch.logs.meaning.patterns import compile_patterns
from ctrlwatch.model.finding import Finding
from ctrlwatch.model.object_signals import PodsBlind, PodsVisible, Registered, Unregistered
from ctrlwatch.model.refs import Channel, Controller, ObjectRef, Source
from ctrlwatch.model.registration import Spec, convert
from ctrlwatch.model.report import Activity
from ctrlwatch.model.settings import ConfigError, Settings
from ctrlwatch.model.text import is_name
from ctrlwatch.objects.fields import part
from ctrlwatch.outputs.metrics import LogStats
from ctrlwatch.outputs.status import BAD_MUTE, INVALID, Condition, RegistrationState
from ctrlwatch.outputs.status_writer import StatusWriter
from ctrlwatch.outputs.unread import Unread


class Registration:
    def __init__(self, services: Services, controller: Controller, body: Body) -> None:
        self.controller = controller
        self.pods: ControllerPods | None = None
        """None while the spec is invalid."""
        self.activity: ActivityWatchers | None = None
        self._services = services
        self._generation = 0
        self._spec = Spec()
        self._settings = Settings()
        self._spec_error = ""
        self._bad_mutes: list[str] = []
        self._sent: tuple[object, ...] = ()
        self._sent_blindness: str | None = None
        self._before_edit = BeforeEdit(not controller.discovered and has_unproven_edit(body))
        self._selects_other_pods = False
        """An edit has pointed it at other pods, and none of them has been found yet."""

        self._matched = bool(part(body, "status").get("matched"))
        self._learned_lease = _stored_lease(body)
        path = REGISTRATIONS.path(controller.namespace, controller.name) + "/status"
        self._status = StatusWriter(services.writer, path)
        self.update(body)

    def update(self, body: Body) -> None:
        self._status.observe(body.get("status") or {})
        if body["metadata"]["generation"] == self._generation:
            return
        self._generation = body["metadata"]["generation"]
        try:
            self._apply(convert(body.get("spec"), Spec))
            self._spec_error = ""
        except ConfigError as error:
            self._stop_watchers()
            self._spec_error = str(error)
        self._sync_engine()

    def close(self) -> None:
        self._stop_watchers()
        self._unregister()

    def clocks(self, now: float) -> dict[Source, float]:
        """How far metrics and writes have been seen, and the sources that an edit has stopped."""
        held = self._before_edit.clocks
        if not (self.pods and self.activity):
            return held
        if held:
            for channel in self.activity.working_channels():
                self._before_edit.release(channel)
            followed = self.pods.follower.sources
            held = {source: at for source, at in held.items() if source not in followed}
        return held | self.activity.clocks(now)

    def log_stats(self) -> LogStats:
        return self.pods.follower.stats() if self.pods else LogStats()

    async def write_status(self, findings: Sequence[Finding], unread: Unread) -> None:
        if self.pods and not self.pods.settled:
            return
        seen = self._services.engine.stats.activity.get(self.controller) or Activity()
        if seen.lease not in (None, self._learned_lease):
            self._learned_lease = seen.lease
            self._sync_engine()
        state = RegistrationState(
            self._generation,
            reading(self.pods, self._blindness(self.pods), self._optional)
            if self.pods
            else Condition("Reading", False, INVALID, self._spec_error),
            pods=sum(not pod.finished for pod in self.pods.states.values()) if self.pods else 0,
            matched=self._matched,
            lease=self._given_lease or self._likely_lease,
            leader=seen.leader,
            successes_visible=seen.clean_reconciles > 0,
            other_conditions=self._other_conditions(),
            trusted=self.controller.trusted,
            cluster_is_watched=bool(self._services.engine.churn.watched_kinds("", time.time())),
            unread=unread,
        )
        await self._status.update(state, findings, time.time())

    @property
    def tunes_nodes(self) -> bool:
        """Its status then lists the findings about Profiles, which belong to no registration."""
        preset = self._spec.preset.lower()
        return self.controller.trusted and preset == "cluster-node-tuning-operator"

    @property
    def _optional(self) -> bool:
        return bool(self._spec.preset) and not self._matched

    @property
    def _placed_lease(self) -> ObjectRef | None:
        """What the spec or its preset names, for the place where the pods are."""
        name = self.pods and self.pods.place and self.pods.place.lease
        return ObjectRef(LEASES.kind, name.namespace, name.name) if name else None

    @property
    def _given_lease(self) -> ObjectRef | None:
        """Nobody has promised that a discovered controller will keep its Lease."""
        return self._placed_lease if self._spec.lease and not self.controller.discovered else None

    @property
    def _likely_lease(self) -> ObjectRef | None:
        learned = self._learned_lease
        return learned if learned and may_use(self.controller, learned) else self._placed_lease

    def _other_conditions(self) -> tuple[Condition, ...]:
        if not self.activity:
            return ()
        faults = "; ".join(self._bad_mutes)
        muting = (Condition("MutesValid", False, BAD_MUTE, faults),) if faults else ()
        return *self.activity.conditions(), *muting

    def _apply(self, spec: Spec) -> None:
        """Raises ConfigError before it has changed anything."""
        places = allowed_places(spec, self.controller)
        ActivityWatchers.check(spec, self.controller)
        settings, bad_mutes = parse_usable_settings(spec)
        written = (*spec.patterns, *self._services.patterns)
        patterns = compile_patterns(written) if written else None

        before, self._spec, self._settings = self._spec, spec, settings
        self._bad_mutes = bad_mutes
        if not self.pods or _watched(before) != _watched(spec):
            self._stop_watchers()
            if self._before_edit.pods:
                self._selects_other_pods = not self._before_edit.has_pod_in(places)
            elif before != Spec() and _target(before) != _target(spec):
                if self._before_edit.is_inherited:
                    # These may be the earlier pods, so only their logs can end the findings.
                    self._learned_lease = None
                else:
                    self._unregister()
            self.pods = ControllerPods(
                self._services, self.controller, places, patterns, self._sync_engine
            )
            self.activity = ActivityWatchers(
                self._services, self.controller, spec, self.pods, self._before_edit.clocks
            )

    def _unregister(self) -> None:
        """Ends the controller's findings, and forgets what was learned of it."""
        self._services.engine.feed(Unregistered(time.time(), self.controller))
        self._sent, self._sent_blindness = (), None
        self._matched, self._learned_lease = False, None
        self._before_edit, self._selects_other_pods = BeforeEdit(), False

    def _stop_watchers(self) -> None:
        if self.pods and self.activity:
            now, follower = time.time(), self.pods.follower
            clocks = dict.fromkeys(follower.sources, now) | dict(follower.clocks(now))
            labels = list(self.pods.labels.values())
            self._before_edit.remember(clocks | self.activity.clocks(now), labels)
        if self.activity:
            self.activity.close()
            self.activity = None
        if self.pods:
            # So that the engine does not take the pods' going for the controller's absence.
            self._send_blindness("its pods are being listed again")
            self.pods.close()
            self.pods = None

    def _blindness(self, pods: ControllerPods) -> str:
        unread = self._before_edit.has_unread_log(pods.follower.sources)
        return blindness(pods, self._spec if unread else None)

    def _sync_engine(self) -> None:
        if self._selects_other_pods and self.pods and self.pods.states:
            self._unregister()
        self._matched |= bool(self.pods and self.pods.states)
        facts = (self._settings, self._given_lease, self._likely_lease, self._optional)
        if facts != self._sent:
            self._sent = facts
            self._services.engine.feed(Registered(time.time(), self.controller, *facts))
        if not self.pods:
            self._send_blindness(f"its registration is invalid: {self._spec_error}")
        elif self.pods.settled:
            why = self._blindness(self.pods)
            self._send_blindness("" if self._optional else why)
            if not why and self.pods.states:
                self._before_edit.release(Channel.LOG)

    def _send_blindness(self, why: str) -> None:
        if why != self._sent_blindness:
            self._sent_blindness = why
            now, who = time.time(), self.controller
            self._services.engine.feed(PodsBlind(now, who, why) if why else PodsVisible(now, who))


def _target(spec: Spec) -> tuple[object, ...]:
    """Which controller is meant. What was learned of another one does not hold for it."""
    return spec.preset, spec.namespace, spec.selector


def _watched(spec: Spec) -> Spec:
    """The spec without what only the engine cares for."""
    return replace(spec, thresholds={}, mute=())


def _stored_lease(body: Body) -> ObjectRef | None:
    """The Lease in the status, unless the spec has changed since."""
    lease = part(body, "status", "lease")
    described = {
        entry.get("observedGeneration") for entry in part(body, "status").get("conditions", ())
    }
    if not lease or body["metadata"]["generation"] not in described:
        return None
    namespace, name = lease.get("namespace", ""), lease.get("name", "")
    return ObjectRef(LEASES.kind, namespace, name) if is_name(namespace) and is_name(name) else None
