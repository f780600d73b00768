"""ErrorRepeating: an error that names no object and has no known cause keeps being logged."""

from functools import partial

from msgspec.structs import replace

from ctrlwatch.detectors.base import Detector, Handlers
from ctrlwatch.detectors.helpers import errors
from ctrlwatch.detectors.helpers.commands import kubectl_logs
from ctrlwatch.detectors.helpers.phrases import pods_of, tense, who
from ctrlwatch.logs.meaning.causes import REPORTED_AT_ONCE, ErrorKind, kind_of
from ctrlwatch.logs.reading.formats import TASK_FAILED
from ctrlwatch.model.excerpt import quoted
from ctrlwatch.model.finding import Description, Finding, Identity
from ctrlwatch.model.log_signals import ErrorLogged, Line, WatchFailed
from ctrlwatch.model.reasons import MINUTE, Cause, Reason, Severity, Symptom, count
from ctrlwatch.model.recurrence import Pace, Recurrence
from ctrlwatch.model.refs import Source

ERROR_REPEATING = Reason(
    "ErrorRepeating",
    Severity.INFO,
    "A controller logs one error that nothing else explains again and again, and goes on.",
    fires_after=5 * MINUTE,
    resolve_after=1100,
    times=count(5, "how often the error must be logged"),
    recurrence=Recurrence("times", pending_from=2, gap=90, pace=Pace.ANY, quiet=90),
    is_catch_all=True,
    caused_by=(Cause(("APIServerOutage",), symptom=Symptom.UNREACHABLE),),
)

# One stored object that cannot be decoded keeps a whole informer empty, and a bug does not heal.
_AT_FIRST_SIGHT = (ErrorKind.UNDECODABLE, ErrorKind.BUG)
_AT_ONCE = replace(ERROR_REPEATING.recurrence, pending_from=1)
# Any controller meets these while others write, or while a namespace is being deleted.
_NO_FAULT = (ErrorKind.CONFLICT, ErrorKind.TERMINATING)
# gRPC says this of each address that it tries. A call that fails for it is logged by its caller.
_RECONNECTING = "addrConn.createTransport failed"
_SHUTDOWN = "context canceled"
_CANCELLED = replace(ERROR_REPEATING.recurrence, pending_from=None, pending_after=MINUTE)


class RepeatingErrors(Detector):
    def handlers(self) -> Handlers:
        return {ErrorLogged: self._logged, WatchFailed: self._watch_failed}

    def _logged(self, signal: ErrorLogged) -> None:
        if not (
            signal.key.name
            or signal.reconcile_id
            or errors.own_denial(signal.error, signal.key.reconciler)
            or signal.error.startswith(TASK_FAILED)  # A result follows, unless it was rescued.
        ):
            self._count(signal.line, signal.error, signal.attempt)

    def _watch_failed(self, signal: WatchFailed) -> None:
        error = signal.error
        is_refused = errors.denial(error) or errors.is_unexplained_refusal(error)
        if not (is_refused or errors.is_not_served(error)):
            self._count(signal.line, f"failed to watch {signal.type_name}: {error}")

    def _count(self, line: Line, error: str, attempt: int = 0) -> None:
        kind = kind_of(error)
        is_no_fault = kind in _NO_FAULT or _RECONNECTING in error
        if kind in REPORTED_AT_ONCE or is_no_fault or not line.source.is_controller:
            return
        self.findings.observe(
            Identity(ERROR_REPEATING, line.source.controller, None, errors.normalised(error)),
            line,
            partial(_describe, line.source, error),
            _AT_ONCE if kind in _AT_FIRST_SIGHT else _CANCELLED if _SHUTDOWN in error else None,
            attempt=attempt,
        )


def _describe(source: Source, error: str, finding: Finding) -> Description:
    repeats = f"{tense(finding, 'keeps', 'kept')} logging the same error"
    return Description(
        f"{who(finding)} {repeats if finding.count > 1 else 'reported an error'}",
        "It names no object, so judge from its text whether it matters. If it does not, mute it.",
        quote=quoted(error),
        commands=kubectl_logs(source, "--tail=100"),
        affected=pods_of(source),
        symptom=errors.symptom(error),
    )
