"""A line that keeps coming about one object, too slowly for a loop's pace to show it.

Its lines may be further apart than ReconcileLoop's `resolveAfter`, so it is reported at each tick
until the next one is overdue.
"""

from msgspec import Struct
from msgspec.structs import replace

from ctrlwatch.detectors.base import Describer, Findings
from ctrlwatch.detectors.reconciles.loops import RECONCILE_LOOP
from ctrlwatch.model.finding import Identity
from ctrlwatch.model.log_signals import Line
from ctrlwatch.model.reasons import MINUTE
from ctrlwatch.model.refs import ObjectRef

_FIRST_LINES = 2
_OVERDUE_IN_GAPS = 2.5


class Cycle(Struct, eq=False):
    subject: ObjectRef
    since: float
    last: float
    lines: list[Line]
    """The first ones and the latest."""
    times: int = 1
    reported: int = 0
    longest_gap: float = 0

    @property
    def due(self) -> float:
        return self.last + _OVERDUE_IN_GAPS * self.longest_gap

    def extend(self, line: Line, now: float) -> None:
        self.longest_gap = max(self.longest_gap, now - self.last)
        self.last, self.times = now, self.times + 1
        self.lines[_FIRST_LINES:] = (line,)

    def report(self, findings: Findings, key: str, describer: Describer, now: float) -> None:
        """Leaves the object to a faster loop's finding, if it has one."""
        controller = self.lines[-1].source.controller
        identity, is_open = Identity(RECONCILE_LOOP, controller, self.subject, key), False
        for finding in findings.open(RECONCILE_LOOP, controller):
            is_alike = finding.subject and finding.subject[1:] == self.subject[1:]
            if finding.identity == identity:
                is_open = True
            elif is_alike and now - (finding.last_seen or 0) <= MINUTE:
                return
        count = self.times - self.reported if is_open else self.times
        for line in self.lines[-1:] if is_open else self.lines:
            findings.observe(
                identity, replace(line, time=now), describer, since=self.since, count=count
            )
            count = 0
        self.reported = self.times
