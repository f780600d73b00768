"""Ends the failures of objects that have since become ready, or have gone.

A success is mostly silent, so the log alone shows it only once the next retry is overdue.
"""

from math import inf

from ctrlwatch.detectors.base import Clock, Context, Detector
from ctrlwatch.detectors.reconciles.failures import RECONCILE_FAILING, FailingKey, FailingKeys
from ctrlwatch.model.finding import Finding
from ctrlwatch.model.refs import Controller, ObjectRef

# Some controllers call an object ready at the start of each reconcile.
_SETTLED_AFTER = 10
_EVERY_SECONDS = 3


class Recoveries(Detector):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._statuses, self._access = context.statuses, context.writers.access
        self._judged = -inf

    def tick(self, now: float, clock: Clock) -> None:
        if abs(now - self._judged) >= _EVERY_SECONDS:
            self._judged = now
            for controller in dict.fromkeys((*self.cluster.controllers, *self.stats.activity)):
                for finding in self.findings.open(RECONCILE_FAILING, controller):
                    self._judge(finding, controller, now)

    def _judge(self, finding: Finding, controller: Controller, now: float) -> None:
        runs = {key: run for key, run in finding.runs.items() if isinstance(key, FailingKey)}
        if not runs:  # It was adopted.
            members = finding.description.members
            ends = [self._recovered_at(controller, ref, finding.last_seen, now) for ref in members]
            if ends and all(ends):
                self.findings.end(finding.identity, max(filter(None, ends)))
            return
        known = self.findings.notes(finding.identity, None, FailingKeys(next(iter(runs)).source))
        for key, run in runs.items():
            subject = known.keys.get(key.key)
            if at := subject and self._recovered_at(controller, subject[0], run.last, now):
                self.findings.end(finding.identity, max(at, finding.last_seen or at), of=key)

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
        return latest if now - latest >= _SETTLED_AFTER or not self.live else None
