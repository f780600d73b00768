"""What a reconciler did between two scrapes of one pod."""

from msgspec import Struct

from ctrlwatch.model.activity_signals import ReconcilerMetrics
from ctrlwatch.model.finding import Identity
from ctrlwatch.model.log_signals import Line
from ctrlwatch.model.reasons import Reason
from ctrlwatch.model.refs import Channel, Source


class Interval(Struct, frozen=True):
    source: Source
    reconciler: str
    start: float
    end: float
    before: ReconcilerMetrics
    after: ReconcilerMetrics
    writes: float | None
    """Those of the whole process, if it counts them."""

    @property
    def successes(self) -> int:
        return round(self.after.successes - self.before.successes)

    @property
    def polls(self) -> int:
        return round(self.after.polls - self.before.polls)

    @property
    def errors(self) -> int:
        return round(self.after.errors - self.before.errors)

    @property
    def panics(self) -> int:
        return round(self.after.panics - self.before.panics)

    def identity(self, reason: Reason) -> Identity:
        return Identity(reason, self.source.controller, None, Channel.METRICS.key(self.reconciler))

    def line(self) -> Line:
        queued = f"; {self.after.depth:.0f} keys wait" if self.after.depth else ""
        total, seconds = self.successes + self.errors, self.end - self.start
        counts = f"{total} reconciles, {self.errors} errors and {self.panics} panics"
        done = f"{counts} in {seconds:.0f}s; the longest" if seconds else "the longest reconcile"
        text = f"{self.reconciler}: {done} has run for {self.after.longest_running:.0f}s{queued}"
        return Line(self.source, 0, self.end, text)
