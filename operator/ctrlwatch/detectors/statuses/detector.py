"""ObjectNotReady, ObjectIgnored, and the ReconcileFailing that only Warning Events show."""

from functools import partial
from math import inf

from ctrlwatch.detectors.base import Clock, Context, Detector, Held
from ctrlwatch.detectors.reconciles.failures import RECONCILE_FAILING
from ctrlwatch.detectors.statuses.descriptions import Keeper, Silence, describe
from ctrlwatch.detectors.statuses.groups import Group, Root, grouped
from ctrlwatch.detectors.statuses.keepers import Keepers
from ctrlwatch.detectors.statuses.reasons import OBJECT_IGNORED, OBJECT_NOT_READY
from ctrlwatch.detectors.statuses.roots import blocked_by_root
from ctrlwatch.detectors.statuses.troubles import Level, Trouble, Troubles, Waits
from ctrlwatch.model.finding import Finding, Identity, State
from ctrlwatch.model.log_signals import Line
from ctrlwatch.model.reasons import MINUTE, Reason, Severity
from ctrlwatch.model.refs import Channel, Controller, ObjectRef, Source
from ctrlwatch.model.write_signals import CLUSTER
from ctrlwatch.objects.status_words import tells_wait

MOST_FINDINGS = 200
"""Of each reason."""
_REASONS = (OBJECT_NOT_READY, OBJECT_IGNORED, RECONCILE_FAILING)
# Most failures are over by then, and are not worth a pending finding.
_PENDING_AFTER = MINUTE
_OBJECTS_A_SECOND, _LONGEST_PAUSE = 40, 10
_LONGEST_REVIEW = 20
# An answer this soon after an object's change may have been under way before.
_ANSWER_UNDER_WAY = 30


class ObjectStatuses(Detector):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._statuses, self._access = context.statuses, context.writers.access
        self._opened: dict[Identity, float] = {}
        self._troubles, self._keepers = Troubles(context), Keepers(context)
        self._judged, self._pause = -inf, 0.0

    def tick(self, now: float, clock: Clock) -> None:
        if abs(now - self._judged) < self._pause:
            return
        troubles, waits = (
            self._troubles.at(now, self._fires_in(OBJECT_IGNORED)),
            self._troubles.waits,
        )
        self._judged, self._pause = now, min(len(troubles) // _OBJECTS_A_SECOND, _LONGEST_PAUSE)
        roots = [Root.of(*each, waits) for each in blocked_by_root(troubles).items()]
        for reason in _REASONS:
            own = [root for root in roots if root.trouble.reason is reason]
            self._report(reason, own, waits, now)
        known = {each.identity for one in _REASONS for each in self.findings.open(one, None)}
        self._opened = {one: time for one, time in self._opened.items() if one in known}

    def finish(self, clock: Clock) -> None:
        paused = (each.status for each in self._statuses.paused)
        self.stats.paused = sorted((each.ref, each.paused_by) for each in paused)

    def _is_pending(self, root: Root, waits: Waits) -> bool:
        """A snapshot cannot wait to see whether a failure lasts."""
        if root.level is Level.WAITING:
            outcome = root.trouble.outcome
            is_at_work = tells_wait(outcome.reason, outcome.message)
            is_unexplained = outcome.value == "False" and not is_at_work
            is_undated = not (self.live or outcome.since or root.lasted)
            return is_unexplained and (is_undated or root.lasted >= waits.failure)
        return root.lasted >= _PENDING_AFTER or not (self.live or root.level is Level.IGNORED)

    def _report(self, reason: Reason, roots: list[Root], waits: Waits, now: float) -> None:
        known = {each.identity: each for each in self.findings.open(reason, None)}
        firing = {identity for identity, each in known.items() if each.state is State.FIRING}
        places = self._places(reason, roots)
        roots = [root for root in roots if root.is_due or self._is_pending(root, waits)]
        groups = grouped(roots, places, reason)
        if len(groups) > MOST_FINDINGS:
            self.stats.skipped["findings"] += len(groups) - MOST_FINDINGS
        held = [
            self._held(group, known.get(group.identity), now)
            for group in groups[:MOST_FINDINGS]
            if group.roots[0].is_due or group.identity not in firing
        ]
        self.findings.hold(reason, None, held, now, knows_all=self.cluster.sees("*"))

    def _fires_in(self, reason: Reason) -> dict[ObjectRef, Finding]:
        firing = [each for each in self.findings.open(reason, None) if each.state is State.FIRING]
        blocked = {ref: each for each in firing for ref in each.description.blocked}
        return blocked | {ref: each for each in firing for ref in each.description.members}

    def _places(self, reason: Reason, roots: list[Root]) -> dict[ObjectRef, Identity]:
        """The finding that each root goes on in. Its alert has had its wait, so it is due."""
        fires_in, places = self._fires_in(reason), {}
        for root in roots:
            # An owner may make a new object for each attempt.
            alike = (root.trouble, *(each for each in root.blocked if each.level is root.level))
            finding = next((fires_in[each.ref] for each in alike if each.ref in fires_in), None)
            if finding and root.is_serious and finding.description.severity is not Severity.INFO:
                root.is_due = True
            if finding and root.is_due:
                places[root.trouble.ref] = finding.identity
        return places

    def _held(self, group: Group, finding: Finding | None, now: float) -> Held:
        first = group.roots[0]
        if self.live and first.is_due:  # A newcomer gets its own time before it undoes a mute.
            group.roots = [root for root in group.roots if root.is_due]
        status = first.trouble.status
        may_be_stale = status and self.cluster.may_be_stale(status.kind, status.ref, status.time)
        may_fire = first.is_due and not may_be_stale
        keeper, opened = (
            self._keeper(group, finding, now),
            self._opened.setdefault(group.identity, now),
        )
        # An alert that got its controller's name later would page twice.
        is_in_review = self.live and not keeper.controller and self._access.questions()
        return Held(
            group.identity,
            partial(describe, group, keeper),
            first.since,
            not_before=(opened + _LONGEST_REVIEW if is_in_review else 0) if may_fire else inf,
            evidence=_evidence(first.trouble),
            is_final=first.trouble.is_final,
        )

    def _keeper(self, group: Group, finding: Finding | None, now: float) -> Keeper:
        troubles = [root.trouble for root in group.roots]
        example, controller = troubles[0], self._keepers.of(troubles, now)
        if controller is None and finding:
            # Its access is being reviewed again, or its pods have gone. A large group's
            # members are not stored over a restart.
            namespaces = {ref.namespace for ref in finding.description.members}
            if not namespaces or namespaces.issuperset(t.ref.namespace for t in troubles):
                controller = finding.description.suspect
        state = self.cluster.controllers.get(controller) if controller else None
        reporter = example.warning.reporter if example.warning and not example.status else ""
        return Keeper(
            controller,
            self._keepers.manager(example) or reporter,
            state.named_pods() if state else (),
            self._silence(example, controller) if example.level is Level.IGNORED else None,
        )

    def _silence(self, trouble: Trouble, controller: Controller | None) -> Silence:
        answers = self._statuses.answers(trouble.kind)
        state = self.cluster.controllers.get(controller) if controller else None
        if state and state.pods_visible and not any(pod.running for pod in state.current_pods()):
            return Silence.STOPPED
        is_new_place = trouble.ref.namespace not in answers.namespaces and answers.namespaces
        if answers.written > trouble.since + _ANSWER_UNDER_WAY:
            return Silence.ELSEWHERE if is_new_place else Silence.SELECTIVE
        if state is None and controller not in self.stats.activity:
            return Silence.UNKNOWN
        return Silence.ELSEWHERE_OR_SILENT if is_new_place else Silence.SILENT


def _evidence(trouble: Trouble) -> list[Line]:
    def seen(place: str, text: str) -> Line:
        return Line(Source(CLUSTER, place, channel=Channel.OBJECTS), 0, None, text)

    outcome, warning, logged = trouble.outcome, trouble.warning, trouble.logged
    return [
        *([seen(f"status of {trouble.ref}", outcome.text)] if outcome.field else ()),
        *([seen(f"Warning on {warning.ref}", warning.text)] if warning else ()),
        *([logged.line] if logged else ()),
    ]
