"""Ends the failures of objects that have since become ready, or have gone.

A success is mostly silent, so the log alone shows it only once the next retry is overdue.
"""

from math import inf

from ctrlwatch.detectors.base import Clock, Context
from ctrlwatch.detectors.reconciles.failures import RECONCILE_FAILING, FailingKey, FailingKeys
from ctrlwatch.detectors.reconciles.last_failures import Failure
from ctrlwatch.detectors.state.statuses import SETTLED_AFTER
from ctrlwatch.model.finding import Finding
from ctrlwatch.model.names import stem
from ctrlwatch.model.refs import Controller, ObjectRef

_EVERY_SECONDS = 3
# A condition's time is cut to the second, and a reconcile under way may fail after a deletion.
# In the operator, a failure that goes on after all opens its finding again.
_SAME_MOMENT = 3


class Recoveries:
    def __init__(self, context: Context) -> None:
        self._findings, self._live = context.findings, context.live
        self._cluster, self._stats = context.cluster, context.stats
        self._statuses, self._access = context.statuses, context.writers.access
        self._judged = -inf

    def tick(self, now: float, clock: Clock) -> None:
        if abs(now - self._judged) >= _EVERY_SECONDS:
            self._judged = now
            for controller in dict.fromkeys((*self._cluster.controllers, *self._stats.activity)):
                for finding in self._findings.open(RECONCILE_FAILING, controller):
                    self._judge(finding, controller, now, clock)

    def _judge(self, finding: Finding, controller: Controller, now: float, clock: Clock) -> None:
        runs = {key: run for key, run in finding.runs.items() if isinstance(key, FailingKey)}
        if not runs:  # It was adopted.
            members = finding.description.members
            ends = [self._recovered_at(controller, ref, finding.last_seen, now) for ref in members]
            if ends and all(ends):
                self._findings.end(finding.identity, max(filter(None, ends)))
            return
        known = self._findings.notes(finding.identity, None, FailingKeys(next(iter(runs)).source))
        for key, run in runs.items():
            subject = known.keys.get(key.key)
            ref = subject and self._with_kind(subject[1], key.key.reconciler)
            at = ref and self._recovered_at(controller, ref, run.last, now)
            # A capture does not tell when an object went. Beside a loose log, it may be left out.
            if ref and key.source.pod and not (at or self._live):
                is_gone = self._statuses.is_missing(_without_group(ref), ref.kind.partition(".")[2])
                at = run.last if is_gone and run.is_overdue(clock(key.source)) else None
            if at:
                self._findings.end(finding.identity, max(at, finding.last_seen or at), of=key)

    def has_recovered(self, failure: Failure) -> bool:
        """For the failure with which a saved log ends."""
        line, key = failure.line, ObjectRef(failure.kind, *failure.key[1:])
        return bool(self._recovered_at(line.source.controller, key, line.time, self._judged))

    def _with_kind(self, ref: ObjectRef, reconciler: str) -> ObjectRef:
        """A reconciler is mostly named after its kind."""
        kinds = () if ref.kind else self._statuses.kinds
        return ref._replace(
            kind=next((k for k, _ in kinds if stem(k) == stem(reconciler)), ref.kind)
        )

    def _recovered_at(
        self, controller: Controller, ref: ObjectRef, failed: float | None, now: float
    ) -> float | None:
        """A log may leave out the kind, and then every object of that name must have."""
        group, ref = ref.kind.partition(".")[2], _without_group(ref)
        named = [one for one in self._statuses.named(ref) if group in ("", one.status.kind.group)]
        states = [(each.status.kind, each.since if each.is_ready else None) for each in named]
        if not named and (deletion := self._statuses.deletion(ref)):
            states.append(deletion)
        # When a tenant's finding ends must not tell it of objects that are not its own.
        times = [
            time if self._access.may_write(controller, kind, ref, now) else None
            for kind, time in states
        ]
        latest = max(filter(None, times), default=None)
        if latest is None or failed is None or None in times:
            return None
        if latest + _SAME_MOMENT * self._live <= failed:
            return None
        return latest if now - latest >= SETTLED_AFTER or not self._live else None


def _without_group(ref: ObjectRef) -> ObjectRef:
    return ref._replace(kind=ref.kind.partition(".")[0])
