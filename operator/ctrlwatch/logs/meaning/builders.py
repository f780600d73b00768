"""Builds the signal that a wording stands for.

Each function gets the line, its record and the groups of the wording's expression. It returns None
where the rest of the line shows that the words mean something harmless.
"""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress

from ctrlwatch.logs.limits import MAX_MESSAGE, MAX_NAME
from ctrlwatch.logs.meaning.keys import is_in_reconcile, subject_of
from ctrlwatch.logs.reading.dumps import own_frame
from ctrlwatch.logs.reading.formats import Record
from ctrlwatch.logs.reading.layouts import ENV_LOGGER, TRACING
from ctrlwatch.logs.reading.levels import Level
from ctrlwatch.model import log_signals as signals
from ctrlwatch.model.log_signals import Line, LogSignal, Step, TuningStep
from ctrlwatch.model.refs import ObjectRef
from ctrlwatch.model.times import parse_duration

Groups = Mapping[str, str]
Builder = Callable[[Line, Record, Groups], LogSignal | None]

_ERROR_KEYS = ("error", "err", "error.message", "Error", "exception", "reason")
_TRACE_KEYS = ("stacktrace", "stack", "error.stack_trace")
_SHUTDOWN = "context canceled"
# library-go asks for another reconcile by returning this error.
_REQUEUE_REQUEST = "synthetic requeue request"
_ROUTINE_WATCH_END = re.compile(
    rf"too old resource version|watch is too old|very short watch|{_SHUTDOWN}$"
)
_HTTP_STATUS = re.compile(
    r"\b(?:is forbidden|Forbidden|Unauthorized|(?P<missing>Not ?Found|404 page))\b"
)
_FAILED_LIST = re.compile(r"^failed to list [^:]{1,200}: ")
_OPTIONAL = re.compile(r"(?i)\b(?:skip|ignor|optional|disabl|assuming|will not|non-critical)")
_GO_VALUE_THEN_TEXT = re.compile(r'(?s)[^\n]{0,1000}?["})] \((.*)\)')
_ABORTED_REQUEST = re.compile(r"abort Handler|killing connection/stream")
_WORD = re.compile(r"(?<![\w.-])[A-Za-z_.-]++(?!\d)", re.ASCII)
_KIND_IN_ERROR = re.compile(r"(?:for Kind|kind source:|waiting for|to sync) (\*[\w.]{1,200})")


def error_field(record: Record) -> str:
    for key in _ERROR_KEYS:
        if value := record.fields.get(key):
            text = value.get("message") or value.get("msg") if isinstance(value, dict) else value
            return text[:MAX_MESSAGE].strip() if isinstance(text, str) and text != "null" else ""
    return ""


def _error(record: Record, groups: Groups) -> str:
    return error_field(record) or groups.get("error", "")


def _field(record: Record, key: str) -> str:
    value = record.fields.get(key)
    return value if isinstance(value, str) else ""


def is_optional(record: Record) -> bool:
    """The message says that the controller goes on without what it asked for."""
    return _OPTIONAL.search(record.message, 0, MAX_MESSAGE) is not None


def nothing(line: Line, record: Record, groups: Groups) -> None:
    """For a wording that is listed only to keep later ones from matching."""


def quotation(line: Line, record: Record, groups: Groups) -> None:
    """The line repeats an Event, a status or a body, so an error in it is old or another's."""


def _bare(signal: type[LogSignal]) -> Builder:
    """For a signal that has nothing but its line."""
    return lambda line, record, groups: signal(line)


process_started = _bare(signals.ProcessStarted)
process_stopping = _bare(signals.ProcessStopping)
caches_synced = _bare(signals.CachesSynced)


def _step(step: Step) -> Builder:
    def build(line: Line, record: Record, groups: Groups) -> LogSignal | None:
        key, kind, reconcile_id = subject_of(record, groups)
        if not (key.name or reconcile_id) or "error" in record.fields or "err" in record.fields:
            return None
        # "Reconciled Service" does not end a reconcile of a Database.
        if step is Step.SUCCEEDED and groups.get("kind", kind).lower() != kind.lower():
            return None
        words = () if reconcile_id else _WORD.findall(line.text)
        wording = " ".join(word for word in words if word not in (key.namespace, key.name))
        return signals.ReconcileStep(line, key, step, kind, reconcile_id, wording)

    return build


reconcile_started = _step(Step.STARTED)
reconcile_succeeded = _step(Step.SUCCEEDED)
handler_succeeded = _step(Step.HANDLED)
reconcile_finished = _step(Step.FINISHED)


def reconciler_error(line: Line, record: Record, groups: Groups) -> LogSignal | None:
    key, kind, reconcile_id = subject_of(record, groups)
    error = _error(record, groups)
    # With neither object nor error, the failures of different objects would look like one streak.
    if error == _REQUEUE_REQUEST or not (error or key.name or reconcile_id):
        return None
    attempt = int(groups.get("attempt", 0))
    return signals.ReconcileFailed(line, key, error, kind, reconcile_id, attempt)


def queue_error(line: Line, record: Record, groups: Groups) -> LogSignal | None:
    """A hand-written queue's failure. None inside controller-runtime, which logs its own."""
    key, kind, _ = subject_of(record, groups)
    error = _error(record, groups)
    if is_in_reconcile(record.fields) or not (key.name and error):
        return None
    return signals.ReconcileFailed(line, key, error, kind)


def error_of_reconcile(line: Line, record: Record, groups: Groups) -> LogSignal | None:
    """For words that Go controllers also log in mid-reconcile. Its source must mark the end."""
    # kube-rs logs no failure itself, and Open Cluster Management's queues use such a logger.
    if record.format in (TRACING, ENV_LOGGER) or record.logger.endswith(".UnhandledError"):
        return reconciler_error(line, record, groups)
    return queue_error(line, record, groups) if "key" in record.fields else None


def of_queue_key(build: Builder) -> Builder:
    """For words that are also logged in mid-reconcile: only a queue calls its item "key"."""
    return lambda line, record, groups: (
        build(line, record, groups) if "key" in record.fields else None
    )


def release_upgraded(line: Line, record: Record, groups: Groups) -> LogSignal | None:
    key, kind, _ = subject_of(record, groups)
    return signals.ReleaseUpgraded(line, key, kind) if key.name else None


def _lock(record: Record, groups: Groups) -> ObjectRef | None:
    if "name" in groups:
        return ObjectRef("Lease", groups["namespace"], groups["name"])
    namespace, _, name = (groups.get("lock") or _field(record, "lock")[:MAX_NAME]).partition("/")
    return ObjectRef("Lease", namespace, name.rstrip(".")) if name else None


def lock_attempted(line: Line, record: Record, groups: Groups) -> LogSignal:
    return signals.LockAttempted(line, _lock(record, groups))


def lock_acquired(line: Line, record: Record, groups: Groups) -> LogSignal:
    return signals.LockAcquired(line, _lock(record, groups))


def lock_awaited(line: Line, record: Record, groups: Groups) -> LogSignal:
    return signals.LockAwaited(line, _field(record, "LockOwner")[:MAX_NAME], "deleted" in groups)


def lock_call_failed(line: Line, record: Record, groups: Groups) -> LogSignal | None:
    error = _error(record, groups)
    if error.endswith(_SHUTDOWN):
        return None
    return signals.LockCallFailed(line, _lock(record, groups), error)


def lock_refused(line: Line, record: Record, groups: Groups) -> LogSignal:
    return signals.LockCallFailed(line, None, f"Forbidden: {groups['error'].strip()}")


def lock_lost(line: Line, record: Record, groups: Groups) -> LogSignal | None:
    error = _error(record, groups) if "lock" in groups or "lock" in record.fields else ""
    if error.endswith(_SHUTDOWN) or "after stop sequence" in record.message:
        return None
    return signals.LockLost(line, _lock(record, groups), error)


def of_leader_lock(build: Builder) -> Builder:
    """For words that are also said of heartbeats and of other leases."""

    def checked(line: Line, record: Record, groups: Groups) -> LogSignal | None:
        is_lock = "lock" in groups or "lock" in record.fields or "leaderelection" in record.caller
        return build(line, record, groups) if is_lock else None

    return checked


def panic_survived(line: Line, record: Record, groups: Groups) -> LogSignal | None:
    message = groups.get("message") or _field(record, "panic") or error_field(record)
    message, _, inline_trace = message.partition("\n")
    if both := _GO_VALUE_THEN_TEXT.fullmatch(message):
        message = both[1]
    if _ABORTED_REQUEST.search(message):
        return None
    trace = inline_trace or next(filter(None, (_field(record, key) for key in _TRACE_KEYS)), "")
    key, kind, _ = subject_of(record, {})
    return signals.PanicSurvived(
        line, message[:MAX_MESSAGE], *own_frame(trace), key if key.name else None, kind
    )


def name_registered_twice(line: Line, record: Record, groups: Groups) -> LogSignal:
    return signals.NameRegisteredTwice(line, groups["name"])


def watch_failed(line: Line, record: Record, groups: Groups) -> LogSignal | None:
    if resource := groups.get("resource"):
        return _foreign_watch_failed(line, resource, _error(record, groups))
    type_name = groups.get("type") or _field(record, "type")[:MAX_NAME]
    error = _FAILED_LIST.sub("", groups.get("error") or error_field(record))
    if not (type_name or "reflector" in record.fields) or _ROUTINE_WATCH_END.search(error):
        return None
    return signals.WatchFailed(line, type_name, error)


def _foreign_watch_failed(line: Line, resource: str, error: str) -> LogSignal | None:
    """None unless refused or not found. Such clients often print only the HTTP status."""
    status = _HTTP_STATUS.search(error)
    if status is None:
        return None
    if status["missing"]:
        return signals.KindNotServed(line, resource.rpartition(".")[2])
    is_explained = "is forbidden" in error or status[0] == "Unauthorized"
    return signals.WatchFailed(line, resource, error if is_explained else f"Forbidden: {error}")


def list_refused(line: Line, record: Record, groups: Groups) -> LogSignal | None:
    # A reflector's trace repeats the error that the reflector logs.
    if is_optional(record) or record.message.startswith("Trace["):
        return None
    return signals.WatchFailed(line, "", groups["error"])


def kind_not_served(line: Line, record: Record, groups: Groups) -> LogSignal | None:
    if is_optional(record):
        return None
    kind, _, group = _field(record, "kind")[:MAX_NAME].partition(".")
    if "kind" in groups:
        kind, group = groups["kind"], ""
    group = groups.get("group", group)
    if not kind:
        kind, group = group, ""
    return signals.KindNotServed(line, kind, group) if kind else None


def unnamed_kind_not_served(line: Line, record: Record, groups: Groups) -> LogSignal:
    return signals.KindNotServed(line, "an unnamed kind")


def cache_sync_timed_out(line: Line, record: Record, groups: Groups) -> LogSignal | None:
    error = error_field(record) or record.message[:MAX_MESSAGE]
    if error.endswith(_SHUTDOWN):
        return None
    kind = _KIND_IN_ERROR.search(error)
    reconciler = groups.get("reconciler") or _field(record, "controller")[:MAX_NAME]
    return signals.CacheSyncTimedOut(line, reconciler, kind[1] if kind else "")


def api_unreachable(line: Line, record: Record, groups: Groups) -> LogSignal:
    return signals.APIUnreachable(line, groups["error"])


def request_delayed(line: Line, record: Record, groups: Groups) -> LogSignal | None:
    delay = groups.get("delay") or record.fields.get("delay")
    with suppress(ValueError):
        seconds = delay if isinstance(delay, (int, float)) else parse_duration(str(delay))
        return signals.RequestDelayed(line, float(seconds), by_server="server-side" in line.text)
    return None


def tuning(step: TuningStep) -> Builder:
    return lambda line, record, groups: signals.TuningProgress(line, groups["node"], step)


def tuned_error(line: Line, record: Record, groups: Groups) -> LogSignal | None:
    is_error = record.level >= Level.ERROR
    return signals.TunedError(line, groups["error"]) if is_error else None


def cluster_labels_not_ready(line: Line, record: Record, groups: Groups) -> LogSignal | None:
    cluster = _field(record, "cluster")[:MAX_NAME]
    return signals.ClusterLabelsNotReady(line, cluster) if cluster else None
