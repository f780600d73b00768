"""ReconcileLoop, as info: a controller has long said the same about what an object waits for."""

from collections import defaultdict
from functools import partial

from ctrlwatch.detectors.base import Clock, Context, Detector, Handlers
from ctrlwatch.detectors.helpers import errors
from ctrlwatch.detectors.helpers.commands import describe_key, with_group
from ctrlwatch.detectors.helpers.phrases import duration, object_list, pods_of, tense, verb, who
from ctrlwatch.detectors.reconciles.cycles import Cycle
from ctrlwatch.detectors.reconciles.loops import RECONCILE_LOOP
from ctrlwatch.detectors.state.writers import may_know
from ctrlwatch.model.bounded_table import BoundedTable
from ctrlwatch.model.excerpt import quoted
from ctrlwatch.model.finding import Description, Finding
from ctrlwatch.model.log_signals import ErrorLogged, ReconcileFailed, WaitLogged
from ctrlwatch.model.reasons import MINUTE, Severity
from ctrlwatch.model.refs import Controller, ObjectRef, Source
from ctrlwatch.model.status_signals import Health

_KEY = "waits"
_LONGEST_GAP = 6 * MINUTE
_FEWEST_LINES = 6
_TRACKED, _MOST_LONG_WAITS = 10_000, 200


class LongWaits(Detector):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._statuses = context.statuses
        # Apart, so that a tenant's flood cannot push out the waits of trusted controllers.
        self._waits: dict[bool, BoundedTable[tuple[Source, int, str, str], Cycle]] = {
            trusted: BoundedTable(_TRACKED) for trusted in (True, False)
        }
        self._failed: BoundedTable[tuple[Source, str], float] = BoundedTable(_TRACKED)
        self._long: defaultdict[Controller, dict[Cycle, str]] = defaultdict(dict)
        """With the words of each."""

    def handlers(self) -> Handlers:
        return {
            WaitLogged: self._waited,
            **dict.fromkeys((ReconcileFailed, ErrorLogged), self._failure_logged),
        }

    def tick(self, now: float, clock: Clock) -> None:
        for controller, waits in list(self._long.items()):
            for wait in [each for each in waits if clock(each.lines[-1].source) > each.due]:
                del waits[wait]
            if not waits:
                del self._long[controller]
            # An object is named for its oldest wait, and objects that wait alike together.
            oldest: dict[ObjectRef, Cycle] = {}
            for wait in filter(self._is_unexplained, waits):
                oldest.setdefault(wait.subject, wait)
            alike = defaultdict(list)
            for subject, wait in oldest.items():
                alike[errors.normalised(waits[wait], subject.name, subject.namespace)].append(wait)
            for first, *others in alike.values():
                describer = partial(_describe, first, waits[first], [w.subject for w in others])
                read_to = max(clock(first.lines[-1].source), first.last)
                first.report(self.findings, _KEY, describer, read_to)

    def _waited(self, signal: WaitLogged) -> None:
        line, now, (_, namespace, name) = signal.line, signal.line.time, signal.key
        if now is None or not line.source.is_controller:
            return
        controller, same = line.source.controller, (line.source, signal.content, namespace, name)
        table = self._waits[controller.trusted]
        wait = table.get(same)
        if wait is None or not 0 <= now - wait.last <= _LONGEST_GAP:
            table.put(same, Cycle(ObjectRef(signal.kind, namespace, name), now, now, [line]))
            return
        wait.extend(line, now)
        is_long = now - wait.since >= self.cluster.threshold(RECONCILE_LOOP, "waitFor", controller)
        if is_long and wait.times >= _FEWEST_LINES:
            waits = self._long[controller]
            if len(waits) >= _MOST_LONG_WAITS and wait not in waits:
                stalest = min(waits, key=lambda each: each.due)
                if stalest.due >= now:
                    return
                del waits[stalest]
            waits[wait] = signal.words

    def _failure_logged(self, signal: ReconcileFailed | ErrorLogged) -> None:
        if signal.key.name and not errors.is_conflict(signal.error):
            self._failed.put((signal.line.source, signal.key.name), signal.line.time or 0)

    def _is_unexplained(self, wait: Cycle) -> bool:
        """Errors have findings of their own, and a status tells best whether the wait matters."""
        source, subject = wait.lines[-1].source, wait.subject
        if wait.last - (self._failed.get((source, subject.name)) or -_LONGEST_GAP) < _LONGEST_GAP:
            return False
        known = self._statuses.named(subject) if may_know(source.controller, subject) else ()
        return all(each.status.outcome.health is Health.UNKNOWN for each in known)


def _describe(wait: Cycle, words: str, others: list[ObjectRef], finding: Finding) -> Description:
    line, objects = wait.lines[-1], (wait.subject, *others)
    target, seconds = with_group(wait.subject, line), wait.last - wait.since
    return Description(
        f"{who(finding)} {tense(finding, 'has been waiting', 'waited')} to reconcile "
        f"{object_list(objects)} for {duration(finding, seconds)}",
        "Look at what it waits for. Until that comes, changes to the object may not be applied.",
        quote=quoted(words),
        commands=describe_key(target),
        brief=verb("is", "was", "waiting"),
        details={"waitingSeconds": int(seconds), "objectCount": len(objects)},
        affected=pods_of(line.source),
        lists=(objects,),
        objects=(target,),
        severity=Severity.INFO,
    )
