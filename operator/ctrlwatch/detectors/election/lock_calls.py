"""Leader election as the logs show it: calls on the lock that fail, and leadership that is lost."""

from functools import partial
from math import inf

from msgspec import Struct

from ctrlwatch.detectors.base import Clock, Context, Detector, Handlers
from ctrlwatch.detectors.helpers import errors
from ctrlwatch.detectors.helpers.commands import kubectl, kubectl_logs
from ctrlwatch.detectors.helpers.errors import Denial, Refusal
from ctrlwatch.detectors.helpers.phrases import named, pods_of, tense, verb, who
from ctrlwatch.detectors.state.leases import Leases
from ctrlwatch.model.bounded_table import BoundedTable
from ctrlwatch.model.excerpt import quoted
from ctrlwatch.model.finding import Description, Finding, Grant, Identity
from ctrlwatch.model.log_signals import (
    Crashed,
    ErrorLogged,
    Line,
    LockAcquired,
    LockAttempted,
    LockCallFailed,
    LockLost,
    LockSignal,
    ReconcileFailed,
)
from ctrlwatch.model.reasons import MINUTE, Cause, Reason, Severity, Symptom, Via
from ctrlwatch.model.recurrence import FINAL, Pace, Recurrence
from ctrlwatch.model.refs import Controller, ObjectRef, Source
from ctrlwatch.model.text import is_name
from ctrlwatch.model.times import format_duration

LEASE_DENIED = Reason(
    "LeaseDenied",
    Severity.CRITICAL,
    "A call on a leader lock or a heartbeat Lease is forbidden, unauthorized or refused by "
    "admission.",
    fires_after=30,
    resolve_after=150,  # Candidates retry up to 132 s apart.
    recurrence=Recurrence(pace=Pace.GROWING, quiet=30),
    caused_by=(Cause(("ManagedClusterLeaseDenied",), Via.SAME_CLUSTER),),
)
LEASE_UNREACHABLE = Reason(
    "LeaseUnreachable",
    Severity.WARNING,
    "Lock calls fail for any other cause but a conflict.",
    fires_after=2 * MINUTE,
    resolve_after=200,
    recurrence=Recurrence(pace=Pace.GROWING, quiet=90),  # A call can take its whole time-out.
    update_grace=True,
    caused_by=(Cause(("APIServerOutage",)),),
)
LEADER_ELECTION_LOST = Reason(
    "LeaderElectionLost",
    Severity.INFO,
    "A leader failed to renew.",
    fires_after=None,
    caused_by=(
        Cause(("LeaseDenied", "LeaseUnreachable"), Via.SAME_LOCK),
        Cause(("APIServerOutage",), symptom=Symptom.UNREACHABLE),
    ),
)
LEADER_MISSING = Reason(
    "LeaderMissing",
    Severity.CRITICAL,
    "A controller has pods and its Lease has expired or, in saved input without that Lease, "
    "nobody has acquired since a loss. Or its pods wait for a leader-for-life lock whose holder "
    "cannot lead.",
    fires_after=2 * MINUTE,
    resolve_after=7 * MINUTE,  # On a single node, an election can take 400 s.
    update_grace=True,
    caused_by=(
        Cause(("LeaseDenied", "LeaseUnreachable", "LeaderElectionLost"), Via.SAME_LOCK),
        Cause(("ControllerAbsent", "ControllerCrashed", "DuplicateControllerName")),
        Cause(("CacheSyncFailed", "APIServerOutage")),
    ),
)


_TRACKED_SOURCES = 10_000
# One loss is logged by the library, then by the process as it exits.
_SAME_LOSS = 60
# Another replica may renew while this one fails, but then this one goes on logging.
_RENEWED_SINCE = 30
_STILL_LEADERLESS = Recurrence(pending_from=inf)

_DENIAL_ADVICE = {
    Refusal.FORBIDDEN: "Let its account read, create and write the lock; no restart is needed.",
    Refusal.UNAUTHORIZED: "The API server rejects its credentials, so no role will help. Check "
    "that its ServiceAccount still exists or its certificate is valid, then restart the pod.",
    Refusal.ADMISSION: "Exempt the lock from the webhook, policy or namespace deletion that the "
    "error names; no role will help.",
}


class _Candidate(Struct):
    """What one process last said about its election."""

    lock: ObjectRef | None = None
    failure: LockCallFailed | None = None
    loss: Line | None = None
    lost_lock: ObjectRef | None = None


class _FailingCalls(Struct):
    source: Source
    leases: Leases
    error: str
    denial: Denial | None

    def __call__(self, finding: Finding) -> Description:
        if self.denial:
            return _describe_denial(self, self.denial, finding)
        return Description(
            f"{who(finding)} {tense(finding, 'cannot', 'could not')} reach {_its_lock(finding)}",
            "Check the API server and etcd, then the network from this pod to them.",
            quote=quoted(self.error),
            commands=("kubectl get --raw '/readyz?verbose'",),
            brief=verb("cannot", "could not", "reach its lease"),
            affected=pods_of(self.source),
            symptom=Symptom.UNREACHABLE,
            error_cause=errors.cause_key(self.error),
        )

    def own_lock_name(self, denial: Denial, finding: Finding) -> str:
        """Empty for a Lease that is being renewed, which a denied controller cannot be doing."""
        lock = finding.subject
        if lock is None or lock.namespace != denial.namespace or not is_name(lock.name):
            return ""
        lease = self.leases.get(lock)
        if lease and lease.state.holder:
            age = self.leases.age(lease, finding.last_seen or 0)
            return "" if age <= (lease.state.duration or MINUTE) else lock.name
        return lock.name


class LockCalls(Detector):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._leases = context.leases
        self._candidates: BoundedTable[Source, _Candidate] = BoundedTable(_TRACKED_SOURCES)
        self._troubled: dict[Controller, None] = {}
        """In saved input, those that may have a finding about their lock."""

    def handlers(self) -> Handlers:
        return {
            LockAttempted: self._attempted,
            LockAcquired: self._acquired,
            LockCallFailed: self._call_failed,
            LockLost: self._lost,
            **dict.fromkeys((ErrorLogged, ReconcileFailed), self._heartbeat_failed),
            Crashed: self._crashed,
        }

    def finish(self, clock: Clock) -> None:
        """A log may end at a loss, while the Lease saved with it has been renewed since."""
        for controller in self._troubled:
            for reason in (LEASE_UNREACHABLE, LEADER_MISSING):
                for finding in self.findings.open(reason, controller):
                    lease = self._leases.get(finding.subject) if finding.subject else None
                    if not (lease and lease.state.holder and finding.last_seen):
                        continue
                    renewed = self._leases.last_renewal(lease.state) or 0
                    if renewed > finding.last_seen + _RENEWED_SINCE:
                        self.findings.end(finding.identity, finding.last_seen)

    def _attempted(self, signal: LockAttempted) -> None:
        self._still_leaderless(signal.line, self._candidate(signal).lock)

    def _acquired(self, signal: LockAcquired) -> None:
        line, candidate = signal.line, self._candidate(signal)
        candidate.failure = candidate.loss = None
        self._still_leaderless(line, candidate.lock)
        reasons = [LEASE_DENIED, LEASE_UNREACHABLE]
        if not self.live:
            reasons.append(LEADER_MISSING)
        for reason in reasons:
            for finding in self.findings.open(reason, line.source.controller):
                if finding.subject in (candidate.lock, None):
                    self.findings.end(finding.identity, line.time)

    def _call_failed(self, signal: LockCallFailed) -> None:
        line, error, candidate = signal.line, signal.error, self._candidate(signal)
        # Another candidate was quicker, or the process is shutting down.
        if errors.is_conflict(error) or error.endswith(("already exists", "context canceled")):
            return
        candidate.failure = signal
        candidate.lock = signal.lock or errors.lock_in(error) or candidate.lock
        self._still_leaderless(line, candidate.lock)
        self._report_failure(line, error, candidate.lock)

    def _heartbeat_failed(self, signal: ErrorLogged | ReconcileFailed) -> None:
        if errors.is_heartbeat_denied(signal.error):
            self._report_failure(signal.line, signal.error, errors.lock_in(signal.error))

    def _crashed(self, signal: Crashed) -> None:
        if errors.is_heartbeat_denied(error := signal.message):
            self._report_failure(signal.line, error, errors.lock_in(error), FINAL)

    def _report_failure(
        self, line: Line, error: str, lock: ObjectRef | None, policy: Recurrence | None = None
    ) -> None:
        controller, denial = line.source.controller, errors.denial(error)
        reason = LEASE_DENIED if denial else LEASE_UNREACHABLE
        self.stats.activity[controller].lease_denials += bool(denial)
        describer = _FailingCalls(line.source, self._leases, error, denial)
        self.findings.observe(Identity(reason, controller, lock), line, describer, policy)

    def _lost(self, signal: LockLost) -> None:
        line, candidate = signal.line, self._candidate(signal)
        # A process that is told to stop gives up its lock with these words.
        stopping = signal.error.endswith("context canceled")
        repeated = _shortly_before(candidate.loss, line) and signal.lock in (
            None,
            candidate.lost_lock,
        )
        candidate.loss, candidate.lost_lock = line, candidate.lock
        if stopping or repeated:
            return
        failure = candidate.failure
        error = failure.error if failure and _shortly_before(failure.line, line) else signal.error
        controller = line.source.controller
        self.findings.observe(
            Identity(LEADER_ELECTION_LOST, controller, candidate.lock),
            line,
            partial(_describe_loss, line.source, error),
        )
        if candidate.lock and not self.live:
            self._troubled[controller] = None
            identity = Identity(LEADER_MISSING, controller, candidate.lock)
            self.findings.observe(identity, line, partial(_describe_vacancy, line.source))

    def _still_leaderless(self, line: Line, lock: ObjectRef | None) -> None:
        """Between a loss and the next win, each line of the election shows that nobody leads."""
        # In a cluster only the Lease says who leads, even while it cannot be seen: after an
        # outage the pods' logs arrive one by one, and the winner's may be the last.
        if self.live:
            return
        self._troubled[line.source.controller] = None
        identity = Identity(LEADER_MISSING, line.source.controller, lock)
        describer = partial(_describe_vacancy, line.source)
        self.findings.observe(identity, line, describer, _STILL_LEADERLESS, count=0)

    def _candidate(self, signal: LockSignal) -> _Candidate:
        source = signal.line.source
        candidate = self._candidates.get(source)
        if candidate is None:
            state = self.cluster.controllers.get(source.controller)
            registration = state.registration if state else None
            candidate = _Candidate(registration.lease if registration else None)
            self._candidates.put(source, candidate)
        candidate.lock = signal.lock or candidate.lock
        return candidate


def _shortly_before(earlier: Line | None, line: Line) -> bool:
    if earlier is None:
        return False
    return earlier.time is None or line.time is None or line.time - earlier.time <= _SAME_LOSS


def _its_lock(finding: Finding) -> str:
    return f"its lease {named(finding.subject.path)}" if finding.subject else "its leader lock"


def _describe_denial(calls: _FailingCalls, denial: Denial, finding: Finding) -> Description:
    source, error = calls.source, calls.error
    summary = f"{who(finding)} {tense(finding, 'is', 'was')} denied {_its_lock(finding)}"
    explained = denial.user and denial.resource
    if explained:
        summary += f": {denial.user} may not {denial.verb} {denial.qualified_resource}"
    # client-go updates its lock, but other libraries patch it.
    verbs = ("get", "create", "update", *(["patch"] if denial.verb == "patch" else []))
    name = calls.own_lock_name(denial, finding)
    grant = Grant(denial.user, verbs, denial.group, denial.resource, denial.namespace, name)
    is_lock = denial.resource in ("leases", "configmaps", "endpoints") and denial.namespace
    lost_credentials = denial.user == "system:anonymous"
    return Description(
        f"{summary} ({denial.refusal})",
        denial.advice_for_agent
        or _DENIAL_ADVICE[Refusal.UNAUTHORIZED if lost_credentials else denial.refusal],
        # What follows "RBAC:" names a missing role, which the summary does not.
        quote=quoted(error.partition("RBAC: ")[2] if explained else error),
        brief=verb("is", "was", "denied its lease"),
        details={
            "refusal": str(denial.refusal),
            "user": denial.user,
            "verb": denial.verb,
            "resource": denial.qualified_resource,
        },
        affected=pods_of(source),
        culprit=str(denial.refusal),
        grants=(grant,) if denial.role_would_help and is_lock else (),
        managed_cluster=denial.managed_cluster,
    )


def _describe_loss(source: Source, error: str, finding: Finding) -> Description:
    return Description(
        f"{who(finding)} failed to renew {_its_lock(finding)} and stopped leading",
        "One loss is harmless if a leader follows. If it recurs, look at the API server's "
        "latency and the pod's CPU throttling before you lengthen the lease.",
        quote=quoted(error),
        commands=kubectl_logs(source, "--previous"),
        brief=verb("lost", "lost", "its lease"),
        affected=pods_of(source),
        symptom=None if errors.denial(error) else Symptom.UNREACHABLE,
    )


def _describe_vacancy(source: Source, finding: Finding) -> Description:
    seconds = (finding.last_seen or 0) - (finding.first_seen or 0)
    since = f"for {format_duration(seconds)} after" if seconds >= 1 else "since"
    return Description(
        f"{who(finding)} {tense(finding, 'has had', 'had')} no leader {since} it lost "
        f"{_its_lock(finding)}",
        "Nothing is reconciled without a leader. See who holds the Lease now and, if nobody "
        "does, why the candidates cannot take it.",
        commands=kubectl("get", finding.subject, "-o", "yaml"),
        brief=verb("has", "had", "no leader"),
        details={"leaderlessSeconds": int(seconds)},
        affected=pods_of(source),
    )
