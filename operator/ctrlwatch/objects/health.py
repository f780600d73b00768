"""Tells any object's health from its status. It knows no kind."""

from collections.abc import Iterator
from itertools import islice

from ctrlwatch.model.excerpt import quoted
from ctrlwatch.model.status_signals import FAILURES, Health, Outcome
from ctrlwatch.model.text import printable
from ctrlwatch.objects import status_words as vocabulary
from ctrlwatch.objects.conditions import conditions_of, outcomes
from ctrlwatch.objects.fields import Body, mapping_at, text_at, time_at
from ctrlwatch.objects.status_words import names_failure, tells_failure, tells_wait, words

UNKNOWN = Outcome(Health.UNKNOWN)

_PHASES = ("phase", "state", "status", "health")
_ERRORS = ("failureMessage", "failureReason", "errorMessage", "error")
_EXPLANATIONS = ("message", "reason", *_ERRORS, "errorDescription", "description")
_ENDS = frozenset(("completion", "completed", "finish", "finished", "end", "failure")) | {
    "termination"
}
_OF_THE_PAST = frozenset(("history", "previous", "spec", "provider", "conditions"))
_PHASE_ENDS = [(word,) for word in _PHASES]
_AT_REST = vocabulary.RESTS | {"succeeded", "completed"}
_CLEARED = ("Degraded", "Failing", "Progressing")
_DEEPEST, _MOST_PARTS = 2, 200


def outcome_of(kind: str, status: Body) -> Outcome:
    """What sums the object up decides: a condition such as Ready, or a phase."""
    conditions = conditions_of(status)
    told = list(outcomes(conditions, kind))
    summaries = [*(each for is_summary, each in told if is_summary), *_phases(status)]
    sides = [each for is_summary, each in told if not is_summary]
    summaries += _errors(status) if _first(summaries, Health.READY) is None else ()
    ready, waiting = _first(summaries, Health.READY), _first(summaries, Health.WAITING)
    failure = _first([each for each in summaries if not _is_over(each, ready)], Health.FAILING)
    if failure is None:
        nested = list(_nested(kind, status, with_phases=ready is None))
        failure = _first([*sides, *nested], Health.FAILING)
        # Beside something that is fine, or a summary that says only that work goes on, it is a side
        # issue.
        is_all = not (ready or _first(sides, Health.READY))
        is_borne_out = waiting.value in ("False", "True") if waiting else is_all
        if failure and not is_borne_out:
            failure = failure._replace(health=Health.SIDE_FAILURE)
        failure = failure or _first(nested, Health.SIDE_FAILURE)
        ready = ready or _first(nested, Health.READY)
    if failure and _is_at_rest(status, vocabulary.RESTS) and not _is_explicit(failure):
        failure = None
    if failure and failure.health is Health.FAILING and _runs_once(kind, status, failure):
        failure = failure._replace(health=Health.ENDED_IN_FAILURE)
    if failure:
        failures = [each for each in (failure, *summaries, *sides) if each.health in FAILURES]
        message = next((each.message for each in failures if each.message), "")
        is_terminal = any(each.is_terminal and each.health in FAILURES for each in summaries)
        return _printable(failure._replace(message=message, is_terminal=is_terminal))
    if waiting and not _is_at_rest(status, _AT_REST):
        return _printable(waiting)
    cleared = (each for each in conditions if each.type in _CLEARED and each.status == "False")
    since = max(
        filter(None, [*(c.since for c in cleared), *(s.since for s in summaries)]), default=0
    )
    return Outcome(Health.READY, since=since or None) if ready else UNKNOWN


def _first(found: list[Outcome], health: Health) -> Outcome | None:
    """One that has something to say goes first."""
    alike = (each for each in found if each.health is health)
    return min(alike, key=lambda each: not each.message, default=None)


def _is_over(failure: Outcome, ready: Outcome | None) -> bool:
    """Some controllers never take a failure's condition back."""
    if not (ready and ready.field == "Ready" and ready.since and failure.since):
        return False
    return failure.value == "True" and failure.field != "Degraded" and failure.since < ready.since


def _phases(status: Body, path: str = "") -> Iterator[Outcome]:
    for key, value in status.items():
        name, health = words(str(key)), None
        if name[-1:] == ("health",) and isinstance(value, dict) and not path:
            yield from _phases(value, f"{key}.")
        elif key in ("ready", "healthy") and isinstance(value, bool):
            health = Health.READY if value else Health.FAILING if key == "healthy" else None
        elif name and name[-1] in _PHASES and isinstance(value, str):
            health = _phase_health(value)
            # Such as deploymentStatus, which tells of one step.
            if name[:-1] not in ((), ("overall",), ("current",)) and health is not Health.FAILING:
                health = None
        if health:
            said = next(filter(None, (text_at(status, each) for each in _EXPLANATIONS)), "")
            health = Health.FAILING if health is Health.WAITING and tells_failure(said) else health
            is_terminal = str(value).lower() == "failed"
            since = time_at(status, "lastTransitionTime")
            yield Outcome(health, f"{path}{key}", str(value), "", said, since, is_terminal)


def _phase_health(phase: str) -> Health | None:
    if names_failure(phase) and words(phase) != ("missing",):
        return Health.FAILING
    if tells_wait(phase) or words(phase) in (("not", "ready"), ("unavailable",), ("missing",)):
        return Health.WAITING
    return Health.READY if phase.lower() in vocabulary.READY_PHASES else None


def _errors(status: Body) -> list[Outcome]:
    found = [(key, text_at(status, key)) for key in _ERRORS]
    found.append(("error", text_at(mapping_at(status, "error"), "message")))
    return [Outcome(Health.FAILING, key, "set", "", text) for key, text in found if text]


def _nested(kind: str, status: Body, *, with_phases: bool) -> Iterator[Outcome]:
    """Such as a route's conditions for each of its gateways."""
    parts = list(islice(_parts(status, "", _DEEPEST), _MOST_PARTS))
    listed = [conditions_of(part) for _, part in parts]
    latest = max((each.generation or 0 for one in listed for each in one), default=0)
    for (path, part), conditions in zip(parts, listed, strict=True):
        current = [each for each in conditions if (each.generation or latest) == latest]
        for is_summary, each in outcomes(current, kind):
            if is_summary:
                yield each._replace(field=path + each.field)
        # Any but such as applicationState is the phase of one file, node, step or operation.
        name = words(path)
        is_own = path.count(".") == 1 and name[-1:] == ("state",) and "operation" not in name
        for each in _phases(part if with_phases else {"health": part.get("health")}, path):
            is_side = each.health is Health.FAILING and not is_own
            yield each._replace(health=Health.SIDE_FAILURE) if is_side else each


def _parts(part: Body, path: str, depth: int) -> Iterator[tuple[str, Body]]:
    for key, value in part.items() if depth else ():
        if isinstance(value, dict | list) and _OF_THE_PAST.isdisjoint(words(str(key))):
            for each in value if isinstance(value, list) else (value,):
                # One with a kind only repeats another object's status.
                if isinstance(each, dict) and "kind" not in each:
                    yield f"{path}{key}.", each
                    yield from _parts(each, f"{path}{key}.", depth - 1)


def _runs_once(kind: str, status: Body, failure: Outcome) -> bool:
    has_ended = any(
        len(name := words(str(key))) == 2 and name[0] in _ENDS and name[1].startswith(("t", "at"))
        for key, value in status.items()
        if value
    )
    is_named_so = not vocabulary.RUNS_ONCE.isdisjoint(words(kind)[-1:])
    has_result = failure.field in ("Succeeded", "Complete", "Completed")
    return has_ended or has_result or (is_named_so and failure.field not in ("Ready", "Synced"))


def _is_at_rest(status: Body, rests: frozenset[str]) -> bool:
    """Stopped on purpose or finished, so that it is not ready and need not be."""
    parts = (status, mapping_at(status, "health"))
    phases = (text_at(p, key) for p in parts for key in p if words(str(key))[-1:] in _PHASE_ENDS)
    return any(phase.lower() in rests for phase in phases)


def _is_explicit(failure: Outcome) -> bool:
    """It rests on more than the words of a message, or the phase of a part."""
    is_told = failure.value == "True" or names_failure(failure.reason)
    return is_told or (failure.field in _PHASES and names_failure(failure.value))


def _printable(outcome: Outcome) -> Outcome:
    return outcome._replace(
        field=printable(outcome.field, 100),
        value=printable(outcome.value, 100),
        reason=printable(outcome.reason, 100),
        message=quoted(outcome.message),
    )
