"""The four states and the time rules. Implements the `Findings` that detectors report to."""

from collections.abc import Callable, Hashable, Iterable
from itertools import islice
from math import inf

from ctrlwatch.detectors.base import AnyDescriber, Describer, Held
from ctrlwatch.detectors.state.cluster import ClusterState
from ctrlwatch.engine import recurrence
from ctrlwatch.engine.episode import Episode
from ctrlwatch.engine.merging import Merging, takes_over
from ctrlwatch.engine.open_episodes import OpenEpisodes
from ctrlwatch.engine.updates import Updates
from ctrlwatch.model.bounded_table import BoundedTable
from ctrlwatch.model.finding import Description, Finding, Identity, State
from ctrlwatch.model.log_signals import Line
from ctrlwatch.model.reasons import Reason
from ctrlwatch.model.recurrence import Pace, Recurrence
from ctrlwatch.model.refs import Channel, Controller
from ctrlwatch.model.report import Stats

FINDINGS_PER_CONTROLLER = 100
"""The most open findings of one reason."""
CLUSTER_FINDINGS = 10_000
ADOPTION_GRACE = 10
"""A new process needs a moment to see again what the one before it saw."""
# The kubelet backs off to five minutes.
_LONGEST_RESTART = 360
_UNDESCRIBED = Description("", "")
# Looking up an enum's member costs as much as a call, and every line of evidence needs these.
_PENDING, _FIRING, _FIXED, _METRICS = State.PENDING, State.FIRING, Pace.FIXED, Channel.METRICS


class Lifecycle:
    def __init__(
        self,
        cluster: ClusterState,
        updates: Updates,
        stats: Stats,
        live: bool,
        on_end: Callable[[Episode], None],
    ) -> None:
        self._cluster, self._updates, self._stats = cluster, updates, stats
        self._live, self._on_end = live, on_end
        self.episodes = OpenEpisodes()
        self.last_observed: Episode | None = None
        self._merging, self._runs = Merging(self.episodes, stats), recurrence.Runs(stats)
        self._settled: BoundedTable[str, float] = BoundedTable(20_000)
        """By id: evidence up to this time belongs to an episode that is over."""
        self._swept: BoundedTable[tuple[Reason, Controller | None], int] = BoundedTable(1000)

    def observe(
        self,
        identity: Identity,
        line: Line,
        describer: Describer,
        policy: Recurrence | None = None,
        *,
        of: Hashable = None,
        since: float | None = None,
        count: int = 1,
        attempt: int = 0,
        reconciler: str = "",
    ) -> bool:
        reason, now = identity.reason, line.time
        policy = policy or reason.recurrence
        episode, is_outranked = self._episode_for(identity, reconciler, now), False
        if is_metrics := line.source.channel is _METRICS and identity.channel is _METRICS:
            episode, is_outranked = self._episode_for_metrics(identity, episode, now)
        needed, longest = self._limits(identity, policy)

        run, is_final = None, policy.is_final
        opens, may_fire = (policy.pending_from or needed) <= 1, needed <= 1
        if 1 < needed < inf or policy.pace is not _FIXED:
            run = self._runs.get(identity, of, episode)
            if now is not None:
                recurrence.extend(run, policy, now, attempt, needed, longest)
            run.times, run.uncounted = run.times + count, run.uncounted + count
            run.attempt = attempt
            if episode and episode.has_gap and not is_outranked:
                run.began_unseen = True
                episode.has_gap = len({of, *episode.finding.runs}) < episode.awaited
            opens, may_fire, is_final = recurrence.judge(run, policy, needed)
            since, count = run.since if since is None else since, run.uncounted
        # Too little to open a finding may still show that an open one goes on.
        goes_on = episode and (of is None or is_metrics) and (may_fire or episode.is_firing)
        if not (opens or goes_on) or (policy.is_guess and self._is_known_sick(identity, now)):
            return False
        if episode is None:
            if is_outranked or (episode := self._begin(identity, now)) is None:
                return False
            episode.is_guess = policy.is_guess
        finding, self.last_observed = episode.finding, episode
        if now is not None and now < (finding.first_seen or now) - longest:
            return False  # Another pod's backlog, from before this episode.

        episode.note(line)
        if is_witness := identity == episode.witness or takes_over(episode, identity, now or 0):
            episode.take(identity, describer, count, now)
            if run:
                episode.follow(of, run)
        if now is not None:
            self._seen(finding, now if since is None else since, now)
        if finding.state is _PENDING:
            start = finding.first_seen if since is None else since
            if is_final or (may_fire and self._is_due(finding, start, now, policy.is_excusable)):
                finding.state, finding.fired_at = _FIRING, now
        if now is not None:
            silence = min(recurrence.silence(run, policy, finding.state is _FIRING), longest)
            # Each key backs off by itself, and the slowest decides.
            is_alone = is_witness and len(finding.runs) <= 1 and episode.awaited <= 1
            episode.wait(max(silence, _LONGEST_RESTART * is_final), now, may_shorten=is_alone)
        return True

    def hold(
        self,
        reason: Reason,
        controller: Controller | None,
        states: Iterable[Held],
        now: float,
        *,
        knows_all: bool = True,
    ) -> None:
        held = {self._hold(state, now) for state in states}
        for episode in [e for e in self.episodes.of_reason(reason, controller) if e not in held]:
            is_unseen = episode.describer is None
            if not is_unseen or (knows_all and now - (episode.adopted or 0) >= ADOPTION_GRACE):
                self.close(episode, now if now <= episode.expires else None)

    def end(
        self, identity: Identity, at: float | None, *, of: Hashable = None, unless_within: float = 0
    ) -> None:
        if of is not None:
            self._recover(identity, of, at)
            return
        episode = self._current(self.episodes.get(identity), at)
        if episode is None or (at is not None and at < (episode.finding.last_seen or at)):
            return
        if not unless_within or at is None:
            self.close(episode, at)
            if run := episode.finding.runs.get(None):
                recurrence.forget(run)
            return
        policy, runs = identity.reason.recurrence, episode.finding.runs.values()
        unknown = 0 if policy.pace is _FIXED else inf
        gap = max((recurrence.expected_gap(run, policy) for run in runs), default=unknown)
        due = (episode.finding.last_seen or at) + gap
        episode.expires = min(episode.expires, max(at + unless_within, due))
        episode.recovered = episode.recovered or at

    def notes(
        self, identity: Identity, at: float | None, fresh: AnyDescriber, reconciler: str = ""
    ) -> AnyDescriber:
        episode = self._episode_for(identity, reconciler, at)
        if episode and isinstance(episode.describer, type(fresh)):
            episode.described = False
            return episode.describer
        return fresh

    def open(self, reason: Reason, controller: Controller | None) -> list[Finding]:
        return [episode.finding for episode in self.episodes.of_reason(reason, controller)]

    def settle(self, finding_id: str, until: float) -> None:
        self._settled.put(finding_id, max(until, self._settled.get(finding_id) or until))

    def close(self, episode: Episode, recovered: float | None) -> None:
        """`recovered` is None where the evidence just stopped."""
        finding = episode.finding
        self.episodes.remove(episode)
        finding.state = State.RESOLVED if finding.state is State.FIRING else State.TRANSIENT
        finding.ended_at = (
            (episode.recovered or finding.last_seen) if recovered is None else recovered
        )
        if self._live and finding.last_seen is not None:
            self.settle(finding.id, finding.last_seen)
        self._on_end(episode)

    def _limits(self, identity: Identity, policy: Recurrence) -> tuple[float, float]:
        """How many sightings it takes to fire, and the longest silence between them."""
        reason, settings = identity.reason, self._cluster.settings(identity.controller)
        times, has_end = policy.times, "resolveAfter" in reason.thresholds
        needed = settings.threshold(reason, times) if isinstance(times, str) else times
        return needed, settings.threshold(reason, "resolveAfter") if has_end else inf

    def _is_due(
        self, finding: Finding, since: float | None, now: float | None, is_excusable: bool = True
    ) -> bool:
        wait = self._cluster.threshold(finding.reason, "for", finding.controller)
        if now is None:
            return not wait  # Undated lines satisfy no `for`.
        waited = now - (since or 0) >= wait
        return waited and not (is_excusable and self._updates.excuses(finding, now))

    def _recover(self, identity: Identity, of: Hashable, at: float | None) -> None:
        if run := self._runs.find(identity, of):
            recurrence.forget(run)
        for episode in list(self.episodes.of_reason(identity.reason, identity.controller)):
            if run := episode.finding.runs.pop(of, None):
                recurrence.forget(run)
                episode.described, episode.awaited = False, episode.awaited - 1
                if not episode.finding.runs and episode.awaited <= 0:
                    self.end(episode.finding.identity, at)

    def _hold(self, state: Held, now: float) -> Episode | None:
        identity = state.identity
        episode = self._current(self.episodes.get(identity), now) or self._begin(identity, None)
        if episode is None:
            return None
        finding = episode.finding
        episode.describer, episode.described, episode.expires = state.describer, False, inf
        episode.lines = list(state.evidence) or episode.lines
        finding.count = finding.count or 1
        since = (finding.first_seen or now) if state.since is None else state.since
        self._seen(finding, since, now)
        if finding.state is State.FIRING:
            return episode
        if now < state.not_before or not self._is_due(
            finding, -inf if state.is_final else since, now
        ):
            episode.unconfirmed = None
            return episode
        if episode.unconfirmed is None:
            episode.unconfirmed = set(state.confirm) if self._live else set()
        if not episode.unconfirmed:
            finding.state, finding.fired_at = State.FIRING, now
        return episode

    def _episode_for(self, identity: Identity, reconciler: str, at: float | None) -> Episode | None:
        own = self.episodes.get(identity)
        if own and (at is None or at <= own.expires or self._current(own, at)):
            return own
        return self._current(self._merging.joins(identity, reconciler), at)

    def _episode_for_metrics(
        self, identity: Identity, own: Episode | None, at: float | None
    ) -> tuple[Episode | None, bool]:
        """Also tells whether a log shows the same, so that metrics need no finding."""
        if own and own.finding.state is _FIRING:
            return own, False
        logged = self._merging.logged(identity, identity.reason)
        if not (logged or any(self._merging.logged(identity, r) for r in identity.reason.sign_of)):
            return own, False
        if own:
            self.close(own, at)
        # Of several, metrics cannot tell which one goes on.
        is_clear = len(logged) == 1 and logged[0].finding.state is _FIRING
        return logged[0] if is_clear else None, True

    def _is_known_sick(self, identity: Identity, at: float | None) -> bool:
        return any(
            (at is None or at <= other.expires)
            and not other.finding.reason.is_catch_all
            and not (other.is_guess and other.finding.reason is identity.reason)
            for other in self.episodes.of_controller(identity.controller)
        )

    def _current(self, episode: Episode | None, at: float | None) -> Episode | None:
        if episode is None or at is None or at <= episode.expires:
            return episode
        # In a live log the gap may be lines that were lost, so only the stream's clock resolves.
        if self._live and episode.shown and (episode.is_firing or episode.adopted):
            episode.has_gap = True
            return episode
        self.close(episode, None)
        return None

    def _begin(self, identity: Identity, at: float | None) -> Episode | None:
        name = identity.reason, identity.controller
        group = self.episodes.of_reason(*name)
        limit = FINDINGS_PER_CONTROLLER if identity.controller else CLUSTER_FINDINGS
        # A flood meets the limit at every line, so room is looked for once a second.
        if len(group) >= limit and at is not None and int(at) != self._swept.get(name):
            self._swept.put(name, int(at))
            for oldest in list(islice(group, FINDINGS_PER_CONTROLLER)):
                self._current(oldest, at)
        if len(group) >= limit:
            self._stats.skipped["findings"] += 1
            return None
        finding_id = identity.id
        if at is not None and at <= (self._settled.get(finding_id) or -inf):
            return None
        severity = identity.reason.severity
        finding = Finding(identity, finding_id, State.PENDING, severity, _UNDESCRIBED, None, None)
        self.episodes.add(episode := Episode(finding, None))
        return episode

    @staticmethod
    def _seen(finding: Finding, since: float, now: float) -> None:
        if finding.first_seen is None or since < finding.first_seen:
            finding.first_seen = min(since, now)
        if finding.last_seen is None or now > finding.last_seen:
            finding.last_seen = now
