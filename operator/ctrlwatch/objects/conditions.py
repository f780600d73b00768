"""Reads a list of conditions, each by the polarity of its type."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from ctrlwatch.model.status_signals import Health, Outcome
from ctrlwatch.objects import status_words as vocabulary
from ctrlwatch.objects.fields import Body, text_at, time_at, whole_number
from ctrlwatch.objects.status_words import names_failure, tells_failure, tells_wait, words

_MOST_CONDITIONS = 100
_GOOD = vocabulary.STATES | vocabulary.RESULTS | vocabulary.STEPS
# A type that has only these besides its last word is about the whole object.
_GENERAL = frozenset(
    ("reconcile", "reconciliation", "sync", "last", "is", "resource", "resources", "spec")
) | {"resolved", "terminal"}
_BAD_SUMMARIES = (("error", "occurred"), ("invalid", "spec"))
_RESULTS = [(word,) for word in vocabulary.RESULTS]
_FAILED = (("failed",), ("failing",))
_KNOWN = {(word,) for word in (*_GOOD, "progressing")}
_LEADING_FAULTS = vocabulary.FAULTS - {"unsupported"}
_OPPOSITE = {"True": "False", "False": "True"}


class Condition(NamedTuple):
    type: str
    status: str
    reason: str
    message: str
    severity: str
    since: float | None
    generation: int | None


def conditions_of(status: Body) -> list[Condition]:
    """Of a repeated type the last counts. One that was left from an earlier generation does not."""
    found = {each.type: each for each in _entries(status.get("conditions")) if each.type}
    latest = max((each.generation or 0 for each in found.values()), default=0)
    return [each for each in found.values() if (each.generation or latest) == latest]


def outcomes(conditions: list[Condition], kind: str) -> Iterator[tuple[bool, Outcome]]:
    """For each condition that tells anything: whether it sums the object up, and what it tells."""
    under_way = {
        each.reason for each in conditions if each.status == "True" and tells_wait(each.type)
    }
    # One reason for neither being available nor progressing tells of a choice.
    idle = {each.reason for each in conditions if each[:2] == ("Progressing", "False")}
    for each in conditions:
        name = words(each.type)
        if name[:1] == ("not",):  # NotReady=True is Ready=False.
            name, status = name[1:], _OPPOSITE.get(each.status, each.status)
        else:
            status = each.status
        is_summary = _GENERAL.union(words(kind)).issuperset(name[:-1]) or name in _BAD_SUMMARIES
        is_summary &= status != "False" or name[-1:] in _KNOWN
        is_stuck = name == ("available",) and bool(idle) and each.reason not in idle
        is_result = is_summary and (name[-1:] in _RESULTS or is_stuck)
        told = each._replace(status=status)
        if health := name and _health(told, name, each.reason in under_way, is_result):
            is_terminal = bool({"stalled", "terminal"} & {*name}) or each.type == "Failed"
            yield is_summary, Outcome(health, *each[:4], each.since, is_terminal)


def _health(
    condition: Condition, name: tuple[str, ...], is_under_way: bool, is_result: bool
) -> Health | None:
    _, status, reason, message, severity, *_ = condition
    if name == ("progressing",):
        return Health.FAILING if status == "False" and names_failure(reason) else None
    if name[-1] not in _GOOD:
        # "InvalidSpec" is a fault, and "UnsupportedOptionsUpgradeable" is none.
        is_fault = name[-1] in vocabulary.FAULTS or (
            name[0] in _LEADING_FAULTS and name[-1][-4:] != "able"
        )
        # Such as NoMatchingFolder, which is bad only if its reason says so.
        is_lack = name[0] in ("no", "missing") or name[-2:] == ("not", "found")
        is_bad = names_failure(reason) if is_lack else is_fault and names_failure(condition.type)
        has_failed = not (is_fault or is_lack) and words(reason)[-1:] in _FAILED
        # Some kinds list a fault with no status.
        is_so = is_bad if status in ("True", "None") else has_failed and status == "False"
        return Health.FAILING if is_so and names_failure(f"{condition.type} {reason}") else None
    if status == "True":
        ended_badly = name[-1].startswith("complete") and "failed" in words(reason)
        return Health.FAILING if ended_badly else Health.READY
    if not vocabulary.RESTS.isdisjoint(words(reason)):
        return None
    has_failure = severity == "Error" or names_failure(reason) or tells_failure(message)
    # "Issuing, as the Secret does not exist" gives the reason for work, and no failure.
    if is_under_way and reason and vocabulary.FAILURES.isdisjoint(words(reason)):
        has_failure = False
    if status == "False" and severity != "Info":
        is_told = bool(reason or message) or name[-1] in vocabulary.DECISIONS
        if has_failure or (is_result and is_told and not tells_wait(reason, message)):
            return Health.FAILING
    return None if name[-1] in vocabulary.STEPS else Health.WAITING


def _entries(listed: Any) -> Iterator[Condition]:
    """Most kinds have a list, and some a map by type."""
    pairs: Iterable[tuple[Any, Any]] = listed.items() if isinstance(listed, dict) else ()
    if isinstance(listed, list):
        pairs = (("", entry) for entry in listed[-_MOST_CONDITIONS:])
    for name, entry in islice(pairs, _MOST_CONDITIONS):
        if isinstance(entry, dict):
            yield Condition(
                text_at(entry, "type") or str(name),
                str(entry.get("status")).capitalize(),
                text_at(entry, "reason"),
                text_at(entry, "message"),
                text_at(entry, "severity"),
                time_at(entry, "lastTransitionTime") or time_at(entry, "lastUpdateTime"),
                whole_number(entry.get("observedGeneration")),
            )
