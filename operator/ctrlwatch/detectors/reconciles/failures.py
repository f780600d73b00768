"""ReconcileFailing: a key fails again and again. Keys with the same error are one finding."""

from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from ctrlwatch.detectors.base import Context
from ctrlwatch.detectors.errors.throttling import CLIENT_THROTTLED
from ctrlwatch.detectors.helpers import advice, errors
from ctrlwatch.detectors.helpers.commands import describe_key, kubectl_logs, with_group
from ctrlwatch.detectors.helpers.phrases import named, object_list, pods_of, tense, verb, who
from ctrlwatch.detectors.helpers.referents import missing_referent
from ctrlwatch.detectors.reconciles.last_failures import Failure, IsOutlived, LastFailures
from ctrlwatch.logs.meaning.causes import ErrorKind, kind_of
from ctrlwatch.model.excerpt import quoted
from ctrlwatch.model.finding import Description, Finding, Identity
from ctrlwatch.model.log_signals import LAST_ATTEMPT, Line
from ctrlwatch.model.reasons import (
    MINUTE,
    Cause,
    Reason,
    Severity,
    Symptom,
    Threshold,
    Via,
    count,
)
from ctrlwatch.model.recurrence import GUESS, Pace, Recurrence, Run
from ctrlwatch.model.refs import Controller, ObjectRef, ReconcileKey, Source
from ctrlwatch.model.text import listing

RECONCILE_FAILING = Reason(
    "ReconcileFailing",
    Severity.WARNING,
    "One key fails several times in a row, by its queue's result or by an error line that names "
    "it; or, on an object with no status to say so, by a Warning that goes on. Conflicts do not "
    "count. Keys with the same error are one finding.",
    fires_after=2 * MINUTE,
    resolve_after=1100,  # A work queue backs off to 1,000 s.
    update_grace=True,
    failures=count(3, "failures of one key in a row"),
    warningsFor=Threshold(30 * MINUTE, "how long a Warning Event must have been repeating"),
    # A retry within 90 s needs no pace: a call that times out takes a minute by itself.
    recurrence=Recurrence("failures", gap=90, pace=Pace.STEADY, quiet=90, backs_off=True),
    caused_by=(
        Cause(("APIServerOutage",), symptom=Symptom.UNREACHABLE),
        Cause(("APIMissing",), symptom=Symptom.KIND_MISSING),
        Cause(("PanicRecovered",), symptom=Symptom.PANIC),
        Cause(("LeaseDenied",), symptom=Symptom.LEASE_DENIED),
        Cause(("ManagedClusterLeaseDenied",), Via.SAME_CLUSTER),
        Cause(("ObjectNotReady", "ObjectIgnored"), Via.BLOCKED),
    ),
)


_QUICK_RETRY, _SLOW_RETRY = 10, 30
_KEYS_PER_FINDING = 1000
_LISTED = 20
_OBJECTS = 5
# These have no reason of their own, so one such failure opens a pending finding.
_INCURABLE = (
    *(ErrorKind.RBAC, ErrorKind.FORBIDDEN, ErrorKind.UNAUTHORIZED, ErrorKind.QUOTA),
    *(ErrorKind.IMMUTABLE, ErrorKind.TOO_LARGE, ErrorKind.INVALID, ErrorKind.BUG),
    ErrorKind.OWNED_BY_ANOTHER,
)
_FLEETING = (ErrorKind.ROUTINE, ErrorKind.TERMINATING)
_FLEETING_RUN = "fleeting"
_PATIENCE = 5
"""An error that is a wait must last this many times the reason's `for`."""


class FailingKey(NamedTuple):
    source: Source
    key: ReconcileKey
    run: str
    """Errors that are counted apart from the key's other failures."""


class FailingKeys(Struct):
    source: Source
    error: str = ""
    latest: ObjectRef | None = None
    """The object that `error` is about."""
    keys: dict[ReconcileKey, tuple[ObjectRef, ObjectRef]] = {}
    """Each with its object, and the same with its API group where the log tells."""

    def __call__(self, finding: Finding) -> Description:
        subjects = list({subject: None for subject, _ in self.keys.values() if subject.name})
        reconcilers = sorted({key.reconciler for key in self.keys} - {""})
        reconcilers = [named(name) for name in reconcilers[:_LISTED]]
        unrecovered = dict.fromkeys(
            each.key for each in finding.runs if isinstance(each, FailingKey)
        )
        failing = [self.keys[key] for key in unrecovered if key.name and key in self.keys]
        if failing and finding.is_open:
            subjects = list(dict.fromkeys(subject for subject, _ in failing))
        names = [named(subject) for subject in subjects[:_LISTED]]
        if subjects:
            what = f" {object_list(subjects)}"
        else:
            what = f" in {listing(reconcilers)}" if reconcilers else ""
        objects = tuple(grouped for _, grouped in failing[:_OBJECTS])
        example = next(iter(objects or subjects), None)
        is_listed = self.latest and any(each[1:] == self.latest[1:] for each in subjects)
        missing = missing_referent(self.error, self.latest) if self.latest and is_listed else None
        cause, remedy, commands = advice.advise(self.error, example, missing)
        denial = errors.denial(self.error)
        repeats = finding.count > len(self.keys) or (finding.run and finding.run.attempt > 1)
        fails = tense(finding, "keeps failing", "kept failing") if repeats else "failed"
        return Description(
            f"{who(finding)} {fails} to reconcile{what}" + (f" ({cause})" if cause else ""),
            (denial and denial.advice_for_agent)
            or f"{remedy} {_retrying(finding.run) if subjects else ''}".strip(),
            quote=quoted(self.error),
            # Without a kind, as in kopf's log, no command can name the object.
            commands=commands or describe_key(example) or kubectl_logs(self.source, "--tail=100"),
            brief=verb("keeps", "kept", "failing to reconcile"),
            details={
                "objects": names,
                "objectCount": len(subjects),
                "reconcilers": reconcilers,
                "cause": str(kind_of(self.error) or ""),
            },
            affected=pods_of(self.source),
            lists=(subjects, [missing]) if missing else (subjects,),
            members=[subject for subject, _ in failing] or subjects,
            objects=objects,
            culprit=f"missing {named(missing.kind)}" if missing else advice.culprit(self.error),
            reconcilers=reconcilers,
            grants=(denial.grant,) if denial and denial.grant else (),
            managed_cluster=denial.managed_cluster if denial else "",
            symptom=errors.symptom(self.error),
            error_cause=errors.cause_key(self.error),
        )


class Failures:
    def __init__(self, context: Context) -> None:
        self._findings, self._cluster = context.findings, context.cluster
        self.last = None if context.live else LastFailures()

    def failed(self, failure: Failure, attempt: int) -> None:
        line, key, _, error, is_result = failure
        kind, controller = kind_of(error), line.source.controller
        policy = RECONCILE_FAILING.recurrence
        # Without a result, each error has its own run: a reconcile may log several, and succeed.
        run = "" if is_result else errors.normalised(error, key.name, key.namespace)
        if kind in _FLEETING:
            # These are a fault only if no retry ever succeeds, so that the delay keeps growing.
            wait = self._wait(controller)
            policy = replace(
                policy, gap=_QUICK_RETRY, pace=Pace.DOUBLING, backs_off=False, pending_after=wait
            )
            run = run or _FLEETING_RUN
        elif kind in _INCURABLE:
            policy = replace(policy, pending_from=1)
        if kind is ErrorKind.THROTTLED:  # Or it would fire its cause early.
            policy = replace(policy, lasts=self._wait(controller, CLIENT_THROTTLED))
        elif errors.is_a_wait(error):
            policy = replace(policy, lasts=_PATIENCE * self._wait(controller))
        if self.last:
            self.last.note(failure)
        self._report(failure, policy, FailingKey(line.source, key, run), attempt)

    def recovered(self, key: ReconcileKey, line: Line) -> None:
        identity = Identity(RECONCILE_FAILING, line.source.controller)
        for run in ("", _FLEETING_RUN):
            self._findings.end(identity, line.time, of=FailingKey(line.source, key, run))
        if self.last:
            self.last.forget(line.source, key)

    def finish(self, is_outlived: IsOutlived) -> None:
        """Reports the failures with which saved logs end."""
        for failure, times in self.last.awaiting_retry(is_outlived) if self.last else ():
            self._report(failure, GUESS, count=times)

    def _report(
        self,
        failure: Failure,
        policy: Recurrence,
        of: FailingKey | None = None,
        attempt: int = 0,
        count: int = 1,
    ) -> None:
        line, key, kind, error, _ = failure
        text = errors.normalised(error, key.name, key.namespace)
        identity = Identity(RECONCILE_FAILING, line.source.controller, None, text)
        notes = self._findings.notes(identity, line.time, FailingKeys(line.source), key.reconciler)
        if not self._findings.observe(
            identity,
            line,
            notes,
            policy,
            of=of,
            count=count,
            attempt=attempt,
            reconciler=key.reconciler,
        ):
            return
        notes.source, notes.error = line.source, error
        known = notes.keys.get(key)
        notes.latest = ObjectRef(kind, key.namespace, key.name)
        if (known is None or (kind and not known[0].kind)) and len(notes.keys) < _KEYS_PER_FINDING:
            subject = ObjectRef(kind, key.namespace, key.name)
            notes.keys[key] = subject, with_group(subject, line)

    def _wait(self, controller: Controller, reason: Reason = RECONCILE_FAILING) -> float:
        return self._cluster.threshold(reason, "for", controller)


def _retrying(run: Run | None) -> str:
    """Advice that follows from how the latest key is retried."""
    if run is None or not run.times:
        return ""
    if run.attempt == LAST_ATTEMPT:
        return advice.GAVE_UP
    # A queue starts with milliseconds, so only doubling leads to a mean gap far below the last.
    is_backing_off = run.gaps and run.last_gap > max(_SLOW_RETRY, 2 * run.lasted / run.times)
    return advice.BACKS_OFF if is_backing_off else ""
