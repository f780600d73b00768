"""Describes the objects that fail, wait or are ignored for one cause."""

from enum import Enum
from typing import NamedTuple

from ctrlwatch.detectors.helpers import advice, errors
from ctrlwatch.detectors.helpers.commands import kubectl
from ctrlwatch.detectors.helpers.phrases import (
    controller_name,
    duration,
    named,
    object_list,
    tense,
)
from ctrlwatch.detectors.statuses.groups import Group, missing
from ctrlwatch.detectors.statuses.troubles import Level, Trouble, is_same_error
from ctrlwatch.logs.meaning.causes import ErrorKind, kind_of
from ctrlwatch.model.excerpt import abridged
from ctrlwatch.model.finding import Clause, Description, Finding
from ctrlwatch.model.reasons import Severity, Symptom
from ctrlwatch.model.refs import Controller, ObjectRef
from ctrlwatch.model.text import is_name

NAMED_OBJECTS = 20
_LONGEST_QUOTE = 600
_FIRST_TARGETS = _QUOTED = 3
_STATES = {
    Level.FAILING: "been failing",
    Level.ENDED_IN_FAILURE: "ended in failure",
    Level.SIDE_FAILURE: "had a failing side condition",
    Level.WAITING: "been waiting",
    Level.IGNORED: "been ignored",
}
_ADVICE = {
    Level.ENDED_IN_FAILURE: "It will not run again. Run it anew if it matters, and then delete it.",
    Level.SIDE_FAILURE: "The object as a whole does not report a failure. Judge if this matters.",
    Level.WAITING: "It reports no failure. If it should be ready by now, see what it waits for.",
}


class Silence(Enum):
    """What shows of a controller that does not answer: a clause, and the advice."""

    UNKNOWN = (
        "; ctrlwatch knows of no controller for the kind",
        "Find its controller's pod. If there is none, install it or scale it up. If it runs, it "
        "may hang: restart it, and register it so that its log is read.",
    )
    STOPPED = ("; {} has no running pod", "Get the controller running.")
    SILENT = (
        "; {} runs, but has answered no object of the kind since",
        "The controller may hang. Read the end of its log, and then restart it.",
    )
    ELSEWHERE = (
        "; {} answers only objects in other namespaces",
        "Check which namespaces the controller is told to watch, and may read.",
    )
    ELSEWHERE_OR_SILENT = (
        "; {} runs, but has answered no object of the kind since, and never one in this namespace",
        "Check which namespaces the controller is told to watch. If this is one, it may hang: read "
        "the end of its log, and then restart it.",
    )
    SELECTIVE = (
        "; {} answers others of the kind",
        "Check the label selector or class that the controller is told to watch. If it should "
        "act on this one, a worker may be stuck on it: restart the controller.",
    )


class Keeper(NamedTuple):
    controller: Controller | None
    manager: str
    """The name under which it writes the status or reports Events, if that tells anything."""
    pods: tuple[ObjectRef, ...]
    silence: Silence | None

    @property
    def name(self) -> str:
        return controller_name(self.controller) if self.controller else named(self.manager)


def describe(group: Group, keeper: Keeper, finding: Finding) -> Description:
    first, example = group.roots[0], group.roots[0].trouble
    refs = [root.trouble.ref for root in group.roots]
    # What people made comes before what controllers made of it.
    waiting = [each for root in group.roots for each in root.blocked]
    waiting.sort(key=lambda each: (bool(each.status and each.status.owner), each.ref))
    blocked = [each.ref for each in waiting]
    is_mixed = group.is_mixed
    lacking = None if is_mixed else missing(example)
    error = next((text for text in example.texts if kind_of(text)), "")
    cause, remedy, commands = advice.advise(error, example.ref, lacking)
    if keeper.silence:
        remedy = keeper.silence.value[1]
    elif not (lacking or error):
        remedy = _ADVICE.get(first.level, remedy)
    cause = "for several causes" if is_mixed else cause
    summary = f"{object_list(refs)} {_state(group, finding)}" + (f" ({cause})" if cause else "")
    blocks = f"; it blocks {object_list(blocked)}" if blocked else ""
    commands += kubectl("describe", _with_group(example))
    if keeper.silence not in (None, Silence.STOPPED):
        commands += kubectl("logs", next(iter(keeper.pods), None), "--all-containers", "--tail=100")
    others = [*(root.trouble for root in group.roots[1:_QUOTED]), *waiting[:_QUOTED]]
    # An Event there would tell whoever guessed a name that the object exists, and fails.
    near = [ref for ref in blocked if example.ref.namespace in ("", ref.namespace)]
    kind = named(example.ref.kind)
    return Description(
        summary,
        remedy,
        aside=blocks + _whose(keeper) if finding.is_open else "",
        quote=_quote(example),
        quoted=example.ref,
        commands=commands,
        brief=Clause(f"what it waits for ({kind}) is not ready", f"its {kind} was not ready"),
        details={
            "objects": [named(ref) for ref in refs[:NAMED_OBJECTS]],
            "objectCount": len(refs),
            "blocked": [named(ref) for ref in blocked[:NAMED_OBJECTS]],
            "blockedCount": len(blocked),
            "reports": {named(each.ref): _quote(each) for each in others if each.outcome.field},
            "condition": example.outcome.field,
            "statusReason": example.outcome.reason,
            "missing": named(lacking) if lacking else "",
            "controller": keeper.name,
        },
        affected=(*refs[:_FIRST_TARGETS], *near[:_FIRST_TARGETS], *refs[_FIRST_TARGETS:])[
            :NAMED_OBJECTS
        ],
        lists=(refs, blocked, [lacking] if lacking else [], keeper.pods),
        members=refs,
        # No watch has the uid of an object that only Events tell of.
        objects=() if example.status else tuple(_with_group(r.trouble) for r in group.roots[:5]),
        blocked=blocked,
        suspect=keeper.controller,
        culprit=_culprit(example, keeper, lacking, error),
        severity=None if first.is_serious else Severity.INFO,
        symptom=_symptom(first.level, error),
        error_cause=errors.cause_key(error),
    )


def _state(group: Group, finding: Finding) -> str:
    first = group.roots[0]
    has = tense(finding, "have" if group.roots[1:] else "has", "had")
    state = "been getting Warnings" if first.trouble.status is None else _STATES[first.level]
    is_timed = first.trouble.is_dated and first.level is not Level.ENDED_IN_FAILURE
    lasted = f" for {duration(finding, first.lasted)}" if is_timed and first.lasted >= 1 else ""
    status = first.trouble.status
    if first.level is not Level.IGNORED or status is None or group.roots[1:]:
        return f"{has} {state}{lasted}"
    why = f"generation {status.generation} is not observed" if status.is_behind else "no status"
    return f"{has} {state}{lasted} ({why})"


def _whose(keeper: Keeper) -> str:
    if keeper.silence is Silence.UNKNOWN and keeper.manager:
        return f"; {keeper.name} used to answer, and ctrlwatch knows of no such controller"
    if keeper.silence:
        clause: str = keeper.silence.value[0]
        return clause.format(keeper.name or "its controller")
    return f"; the controller is {keeper.name or 'not known'}"


def _quote(trouble: Trouble) -> str:
    """A Warning is added if it says more than the status."""
    outcome, warning = trouble.outcome, trouble.warning
    parts = [outcome.text] if outcome.field else []
    if warning and not is_same_error(outcome.message, warning.message):
        on = "" if warning.ref == trouble.ref else f" on {named(warning.ref)}"
        parts.append(f"Warning{on} {warning.text}")
    return "; ".join(abridged(part, _LONGEST_QUOTE // len(parts)) for part in parts)


def _culprit(trouble: Trouble, keeper: Keeper, lacking: ObjectRef | None, error: str) -> str:
    if keeper.silence:
        return "no answer from its controller"
    if lacking:
        return f"{named(lacking.kind)} {named(lacking.name)} is missing"
    reason = trouble.outcome.reason or (trouble.warning.reason if trouble.warning else "")
    return advice.culprit(error) or (reason if is_name(reason) else "")


def _symptom(level: Level, error: str) -> Symptom | None:
    if kind_of(error) is ErrorKind.RBAC:
        return Symptom.DENIED
    return Symptom.WAITS if level is Level.WAITING else errors.symptom(error)


def _with_group(trouble: Trouble) -> ObjectRef:
    """Many kinds share a name, and kubectl silently picks one of them."""
    group = trouble.kind.group
    return trouble.ref._replace(kind=f"{trouble.ref.kind}.{group}") if "." in group else trouble.ref
