"""Takes signals and the time, and gives findings."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from math import inf
from types import MappingProxyType
from typing import Any

from ctrlwatch.detectors.base import Context, Handlers
from ctrlwatch.detectors.catalog import DETECTORS
from ctrlwatch.detectors.state.churn import Churn
from ctrlwatch.detectors.state.cluster import ClusterState
from ctrlwatch.detectors.state.leases import Leases
from ctrlwatch.detectors.state.statuses import Statuses
from ctrlwatch.detectors.state.triggers import Triggers
from ctrlwatch.detectors.state.tuning import TuningState
from ctrlwatch.detectors.state.warnings import Warnings
from ctrlwatch.detectors.state.write_access import WriteAccess
from ctrlwatch.detectors.state.writers import Writers
from ctrlwatch.engine.correlation import SKEW, Correlation, because, note_held_up
from ctrlwatch.engine.effects import (
    ended_with_cause,
    fire_with,
    keeping_open,
    restore_causes,
    sharing_evidence,
    update_grace,
)
from ctrlwatch.engine.episode import Episode
from ctrlwatch.engine.history import History
from ctrlwatch.engine.last_word import LastWord
from ctrlwatch.engine.lifecycle import Lifecycle
from ctrlwatch.engine.merging import restatements
from ctrlwatch.engine.muting import Muting
from ctrlwatch.engine.recovery import Recovery
from ctrlwatch.engine.restarts import Restarts
from ctrlwatch.engine.updates import Updates
from ctrlwatch.model.finding import Finding, State
from ctrlwatch.model.log_signals import Line, LogSignal
from ctrlwatch.model.object_signals import (
    AccessReviewed,
    Confirmed,
    ObjectGone,
    ObjectSignal,
    PodState,
    PodsVisible,
    Unregistered,
)
from ctrlwatch.model.refs import Controller, ObjectRef, Source
from ctrlwatch.model.report import Question, Stats
from ctrlwatch.model.settings import Settings
from ctrlwatch.model.write_signals import write_source

# A finding that ended this long before it was first shown came from a log's backlog.
_BACKLOG_AGE = 30


class Engine:
    def __init__(self, settings: Settings, *, live: bool = False) -> None:
        """In a `live` cluster, findings wait for the answers to `questions`."""
        self.stats = Stats()
        self._live = live
        self._now = -inf
        self._cluster = ClusterState(settings)
        self._history = History(self.stats)
        self.muting = Muting(self._cluster)
        self._confirmed: set[ObjectRef] = set()
        self._with_changed_pods: set[Controller | None] = set()
        self._updates, self._recovery = Updates(self._cluster), Recovery(self._cluster)
        self._lifecycle = Lifecycle(self._cluster, self._updates, self.stats, live, self._ended)
        self._episodes = self._lifecycle.episodes
        self._restarts = Restarts(self._cluster, self._lifecycle)
        leases, tuning = Leases(self._cluster, live=live), TuningState(self._cluster, live=live)
        self._access = WriteAccess(self._cluster)
        self.churn, writers = Churn(self.stats), Writers(self._cluster, self.stats, self._access)
        writes = (self.churn, writers, Triggers(self.churn, writers))
        objects = (Statuses(self.stats), Warnings(self.stats))
        self._last_word = LastWord(self._cluster, objects[0])
        context = Context(
            self._lifecycle, self._cluster, leases, tuning, *writes, *objects, self.stats, live
        )
        self._detectors = [detector(context) for detector in DETECTORS]
        self._handlers: defaultdict[type, list[Callable[[Any], object]]] = defaultdict(list)
        stores = (
            self._cluster.handlers(),
            self._updates.handlers(),
            self._recovery.handlers(),
            leases.handlers(),
            tuning.handlers(),
            self.churn.handlers(),
            self._access.handlers(),
            *(store.handlers() for store in objects),
        )
        for handlers in (self._own_handlers(), *stores, *(d.handlers() for d in self._detectors)):
            for signal_type, handler in handlers.items():
                self._handlers[signal_type].append(handler)

    def feed(self, signal: LogSignal | ObjectSignal) -> None:
        for handler in self._handlers[type(signal)]:
            handler(signal)

    def tick(
        self,
        now: float,
        read_to: Mapping[Source, float] = MappingProxyType({}),
        pending_read_to: Mapping[Source, float] | None = None,
    ) -> None:
        """Brings every finding up to `now`.

        `read_to` holds the clock of each source that is not connected and caught up.
        `pending_read_to` replaces it for findings that have not fired.
        """
        self._now = now
        self._apply_confirmations()

        def clock(source: Source) -> float:
            return read_to.get(source, now)

        for detector in self._detectors:
            detector.tick(now, clock)
        for detector in () if self._live else self._detectors:
            detector.finish(clock)
        self._fire_causes()
        self._restarts.tick(now)
        for episode in self._episodes:
            is_pending = episode.finding.state is State.PENDING
            clocks = pending_read_to if is_pending and pending_read_to is not None else read_to
            # Saved input may end before a sign of recovery can be borne out.
            is_over, read = not self._live and episode.seems_recovered, self._clock(episode, clocks)
            is_silent = read > episode.expires or (
                not self._live and self._last_word.is_over(episode, read)
            )
            if is_over or (is_silent and not self._is_kept_open(episode)):
                self._lifecycle.close(episode, None)
                continue
            if not episode.described or episode.finding.controller in self._with_changed_pods:
                self._describe(episode)
            if episode.finding.reason.momentary:
                self._end_if_recovered(episode, read_to)
        self._with_changed_pods.clear()
        self._explain()
        while self._end_with_causes():
            self._explain()

    def open_findings(self) -> list[Finding]:
        """Pending and firing. A Finding stays the same object for its whole episode."""
        return [episode.finding for episode in self._episodes if episode.shown]

    def finding_citing(self, line: Line) -> Finding | None:
        """A finding that has taken the line that was just fed as evidence."""
        episode = self._lifecycle.last_observed
        return episode.finding if episode and episode.lines[-1:] == [line] else None

    def cited_lines(self) -> set[Line]:
        """The evidence of the open findings."""
        return {line for episode in self._episodes for line in episode.lines}

    def expiries(self) -> dict[Controller, list[float]]:
        """When each controller's firing findings will end unless more evidence comes."""
        moments = defaultdict(list)
        for episode in self._episodes:
            if episode.finding.controller and episode.finding.state is State.FIRING:
                moments[episode.finding.controller].append(episode.expires)
        return moments

    def take_ended(self) -> list[Finding]:
        """Resolved and transient, since the last call."""
        return self._history.take()

    def questions(self) -> set[Question]:
        asked: set[Question] = set(self._access.questions())
        for detector in self._detectors:
            asked.update(detector.questions())
        for episode in self._episodes:
            asked.update(episode.unconfirmed or ())
            asked.update(set(episode.allowed_grants(self._live)).difference(episode.reviews))
        return asked - self._confirmed

    def adopt(self, finding: Finding, now: float) -> None:
        """Carries on a finding that an earlier process fired."""
        self._restarts.adopt(finding, now)

    def explain_adopted(self, now: float) -> None:
        """Gives them their causes and mutes, so that none alerts before the first tick."""
        self._now = now
        self._explain()

    def remember_resolved(self, finding_id: str, last_seen: float) -> None:
        """An earlier process resolved it, so its old evidence must not open it again."""
        self._lifecycle.settle(finding_id, last_seen)

    def _own_handlers(self) -> Handlers:
        return {
            Confirmed: lambda signal: self._confirmed.add(signal.ref),
            AccessReviewed: self._reviewed,
            Unregistered: self._unregistered,
            **dict.fromkeys((PodState, PodsVisible, ObjectGone), self._pods_changed),
        }

    def _pods_changed(self, signal: PodState | PodsVisible | ObjectGone) -> None:
        if signal.controller:
            self._with_changed_pods.add(signal.controller)

    def _clock(self, episode: Episode, read_to: Mapping[Source, float]) -> float:
        if episode.source:
            return read_to.get(episode.source, self._now)
        # An adopted finding may rest on any of its controller's sources of that channel.
        controller = episode.finding.controller
        state = self._cluster.controllers.get(controller) if controller else None
        if episode.expires == inf or (controller and not (state and state.pods_visible)):
            return -inf
        return self._slowest_clock(episode.finding, read_to)

    def _slowest_clock(self, finding: Finding, read_to: Mapping[Source, float]) -> float:
        wanted = (finding.controller, finding.identity.channel)
        clocks = [
            time for each, time in read_to.items() if (each.controller, each.channel) == wanted
        ]
        if finding.subject and (watch := write_source(finding.subject)) in read_to:
            clocks.append(read_to[watch])
        return min(clocks, default=self._now)

    def _is_kept_open(self, episode: Episode) -> bool:
        """A controller that has given up goes quiet, while its object says that it still fails."""
        cause = episode.finding
        effects = [
            effect
            for reason in keeping_open(cause.reason)
            for effect in self._episodes.of_reason(reason, None)
            if (effect.finding.first_seen or 0) <= (cause.last_seen or 0) + SKEW
        ]
        if not (effects and episode.is_firing) or episode.recovered:
            return False
        if any(cause in effect.finding.causes for effect in effects):
            return True
        for each in (each for each in (episode, *effects) if not each.described):
            self._describe(each)
        correlation = Correlation(self._cluster, [cause])
        return any(any(correlation.possible_causes(effect.finding)) for effect in effects)

    def _end_if_recovered(self, episode: Episode, read_to: Mapping[Source, float]) -> None:
        recovered = self._recovery.recovered_at(episode.finding)
        if recovered and recovered <= self._slowest_clock(episode.finding, read_to):
            self._lifecycle.close(episode, recovered)

    def _end_with_causes(self) -> bool:
        """True if any finding ended."""
        ends = {episode: ended_with_cause(episode.finding) for episode in self._episodes}
        for episode, end in ends.items():
            if end:
                self._lifecycle.close(episode, end)
        return any(ends.values())

    def _fire_causes(self) -> None:
        """A finding fires with one that alerts for the same line, if it is that one's cause."""
        for cause, effect in sharing_evidence(list(self._episodes)):
            for episode in (each for each in (cause, effect) if not each.described):
                self._describe(episode)
            self.muting.apply([effect.finding], self._now)
            causes = Correlation(self._cluster, [cause.finding]).possible_causes(effect.finding)
            is_excused = self._updates.excuses(cause.finding, cause.finding.last_seen or 0)
            if effect.finding.alerts and any(causes) and not is_excused:
                fire_with(cause, effect)

    def _explain(self) -> None:
        episodes = list(self._episodes)
        findings = [episode.finding for episode in episodes]
        if self._live:
            # A cause that has ended still explains the effect that it left behind.
            candidates = [*findings, *(cause for one in findings for cause in one.causes)]
            effects = findings
        else:
            effects = candidates = [*findings, *self._history]
        correlation = Correlation(self._cluster, candidates)
        for effect in effects:
            correlation.explain(effect)
        # One that has been shown firing stays, since its end would read as a recovery.
        restated = restatements(effects)
        self._history.discard(restated)
        for episode in episodes if restated else ():
            if episode.finding in restated and not episode.was_announced:
                self._episodes.remove(episode)
                if episode.shown:
                    episode.finding.state = State.TRANSIENT
                    self._history.add(episode.finding)
        if restoring := [episode for episode in episodes if episode.finding.recorded_causes]:
            by_id = {episode.finding.id: episode for episode in episodes}
            for episode in restoring:
                restore_causes(episode, by_id)
        for effect in effects:
            effect.because = because(effect)
        note_held_up(effects)
        self.muting.apply(effects, self._now)
        for episode in episodes:
            episode.shown, episode.was_announced = True, episode.is_firing
            finding = episode.finding
            if finding.causes or finding.quiet_until is not None:
                wait = self._cluster.threshold(finding.reason, "for", finding.controller)
                update_grace(episode, self._now, wait)

    def _describe(self, episode: Episode) -> None:
        controller = episode.finding.controller
        episode.describe(self._cluster.settings(controller), self._live)
        state = self._cluster.controllers.get(controller) if controller else None
        if self._live and state and state.pods_visible:
            episode.fit_commands(state.pods)

    def _ended(self, episode: Episode) -> None:
        finding = episode.finding
        if (
            self._live
            and not episode.shown
            and abs(self._now - (finding.ended_at or 0)) > _BACKLOG_AGE
        ):
            return
        self._describe(episode)
        self.muting.apply([finding], self._now)
        self._history.add(finding)

    def _apply_confirmations(self) -> None:
        for episode in self._episodes if self._confirmed else ():
            if episode.unconfirmed:
                episode.unconfirmed = {
                    ref for ref in episode.unconfirmed if ref not in self._confirmed
                }
        self._confirmed.clear()

    def _reviewed(self, review: AccessReviewed) -> None:
        for episode in self._episodes:
            if review.grant in episode.finding.description.grants:
                episode.reviews[review.grant], episode.described = review.lacking, False

    def _unregistered(self, signal: Unregistered) -> None:
        self._restarts.unregistered(signal)
        self.stats.activity.pop(signal.controller, None)
