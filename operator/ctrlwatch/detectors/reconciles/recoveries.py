"""Ends the failures of objects that have since become ready, or have gone.

A success is mostly silent, so the log alone shows it only once the next retry is overdue.
"""

from math import inf

from ctrlwatch.detectors.base import Clock, Context
from ctrlwatch.detectors.reconciles.failures import RECONCILE_FAILING, FailingKey, FailingKeys
from ctrlwatch.detectors.reconciles.last_failures import Failure
from ctrlwatch.model.finding import Finding
from ctrlwatch.model.refs import Controller, ObjectRef

# Some controllers call an object ready at the start of each reconcile.
_SETTLED_AFTER = 10
_EVERY_SECONDS = 3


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
            at = subject and self._recovered_at(controller, subject[0], run.last, now)
            # A snapshot does not tell when an object went, and may have only some of a kind.
            if subject and not (at or self._live) and run.is_overdue(clock(key.source)):
                ref = subject[0]._replace(kind=subject[0].kind or key.key.reconciler)
                at = run.last if self._statuses.is_missing(ref) else None
            if at:
                self._findings.end(finding.identity, max(at, finding.last_seen or at), of=key)

    def has_recovered(self, failure: Failure) -> bool:
        """For the failure with which a saved log ends."""
        line, key = failure.line, ObjectRef(failure.kind, *failure.key[1:])
        return bool(self._recovered_at(line.source.controller, key, line.time, self._judged))

    def _recovered_at(
        self, controller: Controller, ref: ObjectRef, failed: float | None, now: float
    ) -> float | None:
        """A log may leave out the kind, and then every object of that name must have."""
        named = self._statuses.named(ref)
        states = [(each.status.kind, each.since if each.is_ready else None) for each in named]
        if not named and (deletion := self._statuses.deletion(ref)):
            states.append(deletion)
        # When a tenant's finding ends must not tell it of objects that are not its own.
        times = [
            time if self._access.may_write(controller, kind, ref, now) else None
            for kind, time in states
        ]
        latest = max(filter(None, times), default=None)
        if latest is None or failed is None or None in times or latest <= failed:
            return None
        return latest if now - latest >= _SETTLED_AFTER or not self._live else None
