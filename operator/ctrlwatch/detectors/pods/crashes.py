"""ControllerCrashed.

One crash can show twice, as a dump in the log and as an exit in the pod's status, so both go to
one finding for each container.
"""

from collections import deque
from collections.abc import Sequence

from msgspec import Struct, field

from ctrlwatch.detectors.base import Clock, Context, Detector, Handlers
from ctrlwatch.detectors.helpers import errors
from ctrlwatch.detectors.helpers.commands import kubectl, kubectl_logs
from ctrlwatch.detectors.helpers.phrases import named, pods_of, tense, who
from ctrlwatch.detectors.pods.crash_loop import CrashLoop
from ctrlwatch.logs.limits import MAX_TEXT
from ctrlwatch.logs.meaning.causes import ErrorKind, kind_of
from ctrlwatch.logs.meaning.exits import is_of_main, may_exit_over
from ctrlwatch.model.bounded_table import BoundedTable
from ctrlwatch.model.excerpt import quoted
from ctrlwatch.model.finding import Clause, Description, Finding, Identity
from ctrlwatch.model.log_signals import (
    Crashed,
    CrashKind,
    ErrorLogged,
    Line,
    LogEnded,
    ProcessStarted,
)
from ctrlwatch.model.object_signals import (
    ContainerState,
    NodeState,
    ObjectGone,
    PodState,
    Termination,
)
from ctrlwatch.model.reasons import MINUTE, Cause, Reason, Severity, Symptom
from ctrlwatch.model.recurrence import GUESS, ONCE, TOO_LITTLE, Recurrence
from ctrlwatch.model.refs import ObjectRef, Source
from ctrlwatch.model.text import printable

CONTROLLER_CRASHED = Reason(
    "ControllerCrashed",
    Severity.CRITICAL,
    "A panic, an uncaught exception, a fatal error or a bad flag ends the process; an OOM kill; "
    "a crash loop.",
    fires_after=None,
    update_grace=True,
    caused_by=(
        Cause(("DuplicateControllerName",)),
        Cause(("CacheSyncFailed", "APIServerOutage"), symptom=Symptom.EXITS),
        Cause(("AccessDenied",), symptom=Symptom.DENIED),
        Cause(("LeaseDenied",), symptom=Symptom.LEASE_DENIED),
        Cause(("APIMissing",), symptom=Symptom.KIND_MISSING),
    ),
)


_NO_EXCUSE = Recurrence(is_excusable=False)
_SAME_EXIT = 10
_LAST_WORDS_WITHIN = 2 * MINUTE
_ADVICE = {
    CrashKind.BAD_FLAG: "Its arguments do not fit its image. Correct them, or deploy the manifest "
    "and the image of one release.",
    CrashKind.LOGGED: "It gave up over this error. Its last lines tell what it was doing.",
}
_CULPRITS = {
    **dict.fromkeys((CrashKind.GO, CrashKind.RUST), "panic"),
    CrashKind.LOGGED: "fatal error",
    CrashKind.BAD_FLAG: "bad flag",
}
# After a reboot, controllers exit until the API server and the network are back.
_BOOT = 5 * MINUTE
_TRACKED_CONTAINERS = 20_000
_LISTED_CRASHES = 5


class _Exits(Struct):
    source: Source
    dumps: dict[tuple[str, str], Crashed] = {}
    exit: Termination | None = None
    looping: bool = False
    endings: Sequence[LogEnded] = ()
    counted: deque[tuple[str, bool, float]] = field(default_factory=lambda: deque(maxlen=64))

    def count(self, line: Line, *, from_log: bool) -> int:
        """0 if the log and the status both tell of this exit, and the other one came first."""
        pod, time = line.source.pod.name if line.source.pod else "", line.time or 0
        for other in self.counted:
            if other[:2] == (pod, not from_log) and abs(other[2] - time) <= _SAME_EXIT:
                self.counted.remove(other)
                return 0
        self.counted.append((pod, from_log, time))
        return 1

    def __call__(self, finding: Finding) -> Description:
        dump = next(reversed(self.dumps.values()), None)
        keeps = tense(finding, "keeps", "kept")
        crashed = f"{keeps} crashing" if self.looping else "crashed"
        quote, symptom, commands = "", None, kubectl_logs(self.source, "--previous")
        details: dict[str, object] = {"crashLoop": self.looping}
        if self.exit:
            details |= {"exitCode": self.exit.exit_code, "exitReason": named(self.exit.reason)}
        if self.exit and self.exit.reason == "OOMKilled":
            summary = f"{crashed}: it ran out of memory (OOMKilled)"
            advice = "Raise its memory limit, then find what it caches or leaks."
            commands, culprit = kubectl("describe", self.source.pod), "out of memory"
        elif dump:
            summary = crashed + (f" at {named(dump.frame)}" if dump.frame else "")
            quote, symptom, advice = dump.message, _symptom(dump), _advice(dump)
            culprit = _culprit(dump)
            details |= {"frame": named(dump.frame), "function": named(dump.function)}
            details["crashes"] = [
                printable(f"{frame} {message}", 300) for frame, message in self.dumps
            ]
        else:
            assert self.exit
            summary = f"{keeps} exiting with code {self.exit.exit_code} (crash loop)"
            advice, symptom = "The last lines of its previous run say why it exits.", Symptom.EXITS
            quote = next((end.words for end in self.endings if _ends_in(end, self.exit)), "")
            culprit = f"exit code {self.exit.exit_code}"
        return Description(
            f"{who(finding)} {summary}",
            advice,
            quote=quoted(quote),
            commands=commands,
            brief=Clause(crashed, "kept crashing" if self.looping else crashed),
            details=details,
            affected=pods_of(self.source),
            culprit=culprit,
            symptom=None if errors.is_another_server_down(quote) else symptom,
            error_cause=errors.cause_key(quote),
        )


class Crashes(Detector):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._changed_pods: list[PodState] = []
        self._restarts: BoundedTable[Source, CrashLoop] = BoundedTable(_TRACKED_CONTAINERS)
        self._endings: BoundedTable[tuple[ObjectRef | None, str], Sequence[LogEnded]]
        self._endings = BoundedTable(_TRACKED_CONTAINERS // 10)
        self._ready_changed: dict[str, float] = {}
        self._errors_of_main: dict[Source, ErrorLogged] = {}
        self._last_words: dict[Source, str] = {}
        """Of the saved logs that hold an error of main."""

    def handlers(self) -> Handlers:
        return {
            Crashed: self._crashed,
            **(
                {}
                if self.live
                else {ErrorLogged: self._error_logged, ProcessStarted: self._started}
            ),
            LogEnded: self._log_ended,
            PodState: self._changed_pods.append,
            NodeState: self._node_changed,
            ObjectGone: self._gone,
        }

    def tick(self, now: float, clock: Clock) -> None:
        for pod in self._changed_pods:
            if pod.controller in self.cluster.controllers and not pod.finished:
                for container in pod.containers:
                    self._judge_exit(pod, container)
        self._changed_pods.clear()

    def finish(self, clock: Clock) -> None:
        """A main function mostly exits after it logs an error. A pod's status would tell."""
        for source, signal in self._errors_of_main.items():
            line = signal.line
            is_last = line.time is not None and clock(source) <= line.time
            is_last &= self._last_words.get(source) == signal.error[:MAX_TEXT]
            if not (is_last and may_exit_over(signal)):
                continue
            dumps = {("", signal.error): Crashed(line, signal.error, kind=CrashKind.LOGGED)}
            self.findings.observe(_identity(source), line, _Exits(source, dumps), GUESS)

    def _started(self, signal: ProcessStarted) -> None:
        self._errors_of_main.pop(signal.line.source, None)

    def _error_logged(self, signal: ErrorLogged) -> None:
        if not (signal.line.source.pod or signal.key.name) and is_of_main(signal.key.reconciler):
            self._errors_of_main[signal.line.source] = signal

    def _node_changed(self, node: NodeState) -> None:
        self._ready_changed[node.name] = node.ready_changed or 0

    def _gone(self, signal: ObjectGone) -> None:
        if signal.ref.kind == "Node":
            self._ready_changed.pop(signal.ref.name, None)

    def _crashed(self, signal: Crashed) -> None:
        identity, describer = self._exits(signal.line)
        describer.dumps.pop((signal.frame, signal.message), None)
        describer.dumps[signal.frame, signal.message] = signal
        if len(describer.dumps) > _LISTED_CRASHES:
            del describer.dumps[next(iter(describer.dumps))]
        count = describer.count(signal.line, from_log=True)
        # Many controllers give up when a call gets no answer, and start well at the next try.
        gave_up = (
            signal.kind is CrashKind.LOGGED and kind_of(signal.message) is ErrorKind.UNREACHABLE
        )
        policy = (ONCE if len(describer.counted) > 1 else TOO_LITTLE) if gave_up else _NO_EXCUSE
        self.findings.observe(identity, signal.line, describer, policy, count=count)

    def _log_ended(self, signal: LogEnded) -> None:
        source = signal.line.source
        if source in self._errors_of_main:
            self._last_words[source] = signal.words
        key = source.pod, source.container
        self._endings.put(key, (signal, *(self._endings.get(key) or ())[:1]))
        if self.findings.notes(_identity(source), None, _Exits(source)).source.pod == source.pod:
            self._exits(signal.line)

    def _judge_exit(self, pod: PodState, container: ContainerState) -> None:
        assert pod.controller
        source = Source(pod.controller, f"{pod.ref.name}/{container.name}", pod.ref, container.name)
        restarts = self._restarts.get(source)
        if restarts is None or restarts.pod_created != pod.created:
            restarts = CrashLoop(pod.created)
            self._restarts.put(source, restarts)
        looping, ended = restarts.is_looping(container), container.last_exit
        if ended is None or self._is_history(pod, ended):
            return
        killed = ended.reason == "OOMKilled" and (looping or ended.exit_code != 0)
        if not (killed or (looping and not self._follows_a_reboot(pod, ended))):
            return
        text = f"container {container.name} exited with code {ended.exit_code} ({ended.reason})"
        line = Line(source, 0, ended.finished, text)
        identity, describer = self._exits(line)
        describer.exit, describer.looping = ended, looping
        # The status shows one exit again at each change of the pod.
        if restarts.reported != ended.finished:
            restarts.reported = ended.finished
            count = describer.count(line, from_log=False)
            policy = ONCE if self.live and not killed else _NO_EXCUSE
            self.findings.observe(identity, line, describer, policy, count=count)

    def _is_history(self, pod: PodState, ended: Termination) -> bool:
        """A status shows its last exit for ever, which must not overwrite a later crash."""
        lasts = self.cluster.threshold(CONTROLLER_CRASHED, "resolveAfter", pod.controller)
        return self.live and pod.time - ended.finished > lasts + MINUTE

    def _follows_a_reboot(self, pod: PodState, ended: Termination) -> bool:
        back = self._ready_changed.get(pod.node, 0)
        return self.live and pod.created + MINUTE < back and ended.finished < back + _BOOT

    def _exits(self, line: Line) -> tuple[Identity, _Exits]:
        source = line.source
        identity = _identity(source)
        describer = self.findings.notes(identity, line.time, _Exits(source))
        describer.source = source
        describer.endings = self._endings.get((source.pod, source.container)) or ()
        return identity, describer


def _identity(source: Source) -> Identity:
    return Identity(CONTROLLER_CRASHED, source.controller, None, source.container)


def _ends_in(log: LogEnded, ended: Termination) -> bool:
    return -_SAME_EXIT <= ended.finished - (log.line.time or 0) <= _LAST_WORDS_WITHIN


def _symptom(dump: Crashed) -> Symptom:
    symptom = errors.symptom(dump.message)
    if symptom in (Symptom.LEASE_DENIED, Symptom.KIND_MISSING):
        return symptom
    if errors.own_denial(dump.message):
        return Symptom.DENIED
    gave_up = dump.kind is CrashKind.LOGGED or symptom is Symptom.UNREACHABLE
    return Symptom.EXITS if gave_up else Symptom.PANIC


def _culprit(dump: Crashed) -> str:
    what = _CULPRITS.get(dump.kind, "uncaught exception")
    return what + (f" at {named(dump.frame)}" if dump.frame else "")


def _advice(dump: Crashed) -> str:
    if dump.message.removeprefix("fatal error: ").startswith("concurrent map"):
        return (
            "Two goroutines use one map without a lock, which is a bug in the controller. "
            "Upgrade it, or report this frame; it will recur under load."
        )
    if "OutOfMemoryError" in dump.message:
        return "Give the JVM more heap, then find what it caches or leaks."
    if kind_of(dump.message) not in (None, ErrorKind.PANIC):
        return _ADVICE[CrashKind.LOGGED]
    # Go programs log such an error and exit, where others leave it uncaught.
    supply = (
        "" if dump.kind is CrashKind.GO else "If it names a missing setting or file, supply that. "
    )
    report = "Roll back if it began with an upgrade; otherwise report it with its stack."
    return _ADVICE.get(dump.kind, supply + report)
