"""Links each finding to those that explain it, and says so in its message."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from math import inf

from ctrlwatch.detectors.helpers.phrases import object_list, who
from ctrlwatch.detectors.state.cluster import ClusterState
from ctrlwatch.detectors.state.writers import may_know
from ctrlwatch.model.finding import Finding, Span, State
from ctrlwatch.model.reasons import Cause, Scope, Via
from ctrlwatch.model.refs import Channel, Controller, ObjectRef, is_named_by

SKEW = 30
_MOST_CAUSES = 8


class _Names:
    """Objects, to be looked up by a log's key, which may leave out the kind."""

    def __init__(self, refs: Iterable[ObjectRef]) -> None:
        self._keys = {(kind, *ref[1:]) for ref in refs for kind in ("", ref.kind.lower())}

    def has(self, key: ObjectRef) -> bool:
        return (key.kind.lower(), *key[1:]) in self._keys


class Correlation:
    def __init__(self, cluster: ClusterState, candidates: Iterable[Finding]) -> None:
        self._cluster = cluster
        self._candidates: defaultdict[tuple[str, Controller | None], list[Finding]]
        self._candidates = defaultdict(list)
        self._indexes: dict[tuple[Finding, bool], _Names] = {}
        self._by_error: defaultdict[str, list[Finding]] = defaultdict(list)
        for finding in dict.fromkeys(candidates):
            if finding.state is not State.TRANSIENT and finding.description.explains:
                self._by_error[finding.description.explains].append(finding)
            # One cluster's or node's finding explains nothing, and there may be thousands.
            if finding.state is not State.TRANSIENT and finding.description.brief:
                for controller in finding.description.hit or (finding.controller,):
                    self._candidates[finding.reason, controller].append(finding)
        self._controllers = {controller for _, controller in self._candidates if controller}
        writers = {
            controller
            for (_, controller), findings in self._candidates.items()
            if any(finding.identity.channel is Channel.OBJECTS for finding in findings)
        }
        self._writers = sorted(writers, key=lambda writer: (writer is None, writer or ()))
        """Whose findings come from watching objects. Saved logs have none, but many loops."""
        self._tuning_operators = list(filter(cluster.is_tuning_operator, cluster.controllers))
        self._tuning_operators += filter(cluster.is_tuning_operator, self._controllers)

    def explain(self, effect: Finding) -> None:
        causes = {
            cause: None
            for cause in self.possible_causes(effect)
            # A pending finding explains only other pending ones.
            if (cause.state is not State.PENDING or effect.state is State.PENDING)
            and not leads_to(cause, effect)
        }
        effect.causes = list(causes)[:_MOST_CAUSES]

    def possible_causes(self, effect: Finding) -> Iterator[Finding]:
        for cause in self._by_error.get(effect.description.error_cause, ()):
            is_in_reach = cause.controller in (None, effect.shown_controller)
            if is_in_reach and _overlap(_span(cause), _span(effect)):
                yield cause
        for declared in effect.reason.caused_by:
            if declared.symptom in (None, effect.description.symptom):
                yield from self._matching(declared, effect)

    def _matching(self, declared: Cause, effect: Finding) -> Iterator[Finding]:
        during = effect.description.span or _span(effect)
        for reason in declared.reasons:
            for controller in self._suspects(declared.via, effect):
                for cause in self._candidates.get((reason, controller), ()):
                    hit = cause.description.hit.get(controller) if controller else None
                    overlaps = _overlap(hit or _span(cause), during)
                    if overlaps and self._reaches(declared.via, cause, effect):
                        yield cause

    def _suspects(self, via: Via, effect: Finding) -> Iterable[Controller | None]:
        """Whose findings may be the cause. A tenant's explain only its own."""
        if via is Via.TUNING_OPERATOR:
            return dict.fromkeys(self._tuning_operators)
        if via is Via.SAME_OBJECT:
            # Writes explain what a log shows of an object or of its owner, and not other writes.
            if (
                not (effect.controller and effect.subject)
                or effect.identity.channel is not Channel.LOG
            ):
                return ()
            if not may_know(effect.controller, effect.subject):
                return ()
            others = (writer for writer in self._writers if writer is None or writer.trusted)
            own = [effect.controller] if effect.controller in self._writers else []
            return dict.fromkeys((*own, *others))
        if via is Via.SUSPECT:
            return filter(None, [effect.description.suspect])
        if via in (Via.MEMBER, Via.ANYONE):
            # Any controller may explain what lies wholly in its own namespace.
            homes = {ref.namespace for ref in effect.description.members}
            known = (c for c in self._controllers if c.trusted or homes == {c.namespace})
            return dict.fromkeys((None, *sorted(known), effect.description.suspect))
        if via is Via.SAME_CLUSTER and not effect.description.managed_cluster:
            return ()
        if via in (Via.TUNED_POD, Via.SAME_CLUSTER):
            trusted = (controller for controller in self._controllers if controller.trusted)
            is_tenant = effect.controller and not effect.controller.trusted
            return () if is_tenant else (*sorted(trusted), None)
        is_the_clusters = via in (Via.CLUSTER, Via.SAME_NODE, Via.BLOCKED)
        return (None,) if is_the_clusters else (effect.controller,)

    def _reaches(self, via: Via, cause: Finding, effect: Finding) -> bool:
        if via is Via.SAME_LOCK:
            return cause.subject == effect.subject or None in (cause.subject, effect.subject)
        if via is Via.SAME_OBJECT:
            assert cause.subject and effect.subject
            written = (cause.subject, *cause.description.affected)
            return cause.identity.channel is Channel.OBJECTS and any(
                is_named_by(ref, effect.subject) for ref in written
            )
        if via is Via.SAME_CLUSTER:
            return cause.description.managed_cluster == effect.description.managed_cluster
        if via is Via.MEMBER:
            failing = (cause.subject,) if cause.subject else cause.description.members
            members = effect.description.members
            hit = {key.namespace for key in filter(self._names(effect, members).has, failing)}
            # One namespace's trouble must not take another's alert.
            is_status = effect.reason.scope is Scope.STATUS
            return bool(hit) and not (is_status and any(r.namespace not in hit for r in members))
        if via is Via.BLOCKED:
            keys, controller = effect.description.members, effect.controller
            is_own = controller is not None and (
                controller == cause.description.suspect
                or all(may_know(controller, k) for k in keys)
            )
            blocked = self._names(cause, cause.description.blocked)
            return is_own and bool(keys) and all(map(blocked.has, keys))
        if via is Via.SAME_NODE:
            return effect.subject in cause.description.members
        if via is Via.TUNED_POD:
            assert cause.controller and effect.subject
            state = self._cluster.controllers.get(cause.controller)
            pods = map(state.pods.get, cause.description.affected) if state else ()
            return any(pod and pod.tuned_daemon and pod.node == effect.subject.name for pod in pods)
        return True

    def _names(self, finding: Finding, refs: Collection[ObjectRef]) -> _Names:
        key = finding, refs is finding.description.members
        if key not in self._indexes:
            self._indexes[key] = _Names(refs)
        return self._indexes[key]


def leads_to(start: Finding, goal: Finding) -> bool:
    """True if `goal` is `start`, or among its causes or theirs."""
    seen, waiting = set(), [start]
    while waiting:
        if (finding := waiting.pop()) not in seen:
            seen.add(finding)
            waiting += finding.causes
    return goal in seen


def note_held_up(findings: Sequence[Finding]) -> None:
    """Has each open cause name the objects whose status its firing effects are about."""
    held: defaultdict[Finding, dict[ObjectRef, None]] = defaultdict(dict)
    for effect in findings:
        if effect.state is State.FIRING and effect.reason.scope is Scope.STATUS:
            said, cause = effect.description, effect
            while cause.causes:
                cause = cause.causes[0]
                held[cause].update(dict.fromkeys((*said.members, *said.blocked)))
    for cause in findings:
        said, refs = cause.description, held.get(cause, ()) if cause.is_open else ()
        own = {ref[1:] for ref in (*said.members, *said.blocked, *said.objects)} if refs else ()
        cause.held_up = [ref for ref in refs if ref[1:] not in own]
        cause.holds_up = f"; it holds up {object_list(cause.held_up)}" if cause.held_up else ""


def because(effect: Finding) -> str:
    """The chain from the first cause to its root: "X has no leader: it is denied its lease"."""
    clauses: list[str] = []
    speaker = effect.controller
    while effect.causes:
        told, effect = effect.description.explains, effect.causes[0]
        if told and told == effect.description.explains:
            continue  # A tenant's finding, and the cluster's of the same fault.
        assert effect.description.brief
        present, past = effect.description.brief
        brief = present if effect.is_open else past
        if effect.controller:
            brief = f"{'it' if effect.controller == speaker else who(effect)} {brief}"
        speaker = effect.controller
        clauses.append(brief)
    return ": ".join(filter(None, (*clauses[:1], " because ".join(clauses[1:]))))


def _span(finding: Finding) -> Span | None:
    if finding.first_seen is None or finding.last_seen is None:
        return None
    if finding.reason.momentary:
        return Span(finding.first_seen, finding.last_seen)
    return Span(finding.first_seen, inf if finding.is_open else finding.ended_at or inf)


def _overlap(one: Span | None, other: Span | None) -> bool:
    """Two findings without any time come from one undated log."""
    if one is None or other is None:
        return one is other
    return one.start <= other.end + SKEW and other.start <= one.end + SKEW
