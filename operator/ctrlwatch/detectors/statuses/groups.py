"""Puts the objects of one kind with one cause into one finding, and shares the room out."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache

from msgspec import Struct

from ctrlwatch.detectors.helpers import errors
from ctrlwatch.detectors.helpers.referents import missing_referent
from ctrlwatch.detectors.statuses.troubles import Level, Trouble, Waits
from ctrlwatch.model.finding import Identity
from ctrlwatch.model.interleaving import interleaved
from ctrlwatch.model.reasons import Reason
from ctrlwatch.model.refs import Channel, ObjectRef

FINDINGS_PER_NAMESPACE = 5
"""For each reason, and as many of `info`. The rest of a namespace's objects share one more."""
_WITHOUT_NAMESPACE = 50
_normalised = lru_cache(maxsize=10_000)(errors.normalised)


class Root(Struct, eq=False):
    """An object at which trouble starts, and those that wait for it."""

    trouble: Trouble
    blocked: list[Trouble]
    since: float
    lasted: float
    is_due: bool

    @classmethod
    def of(cls, trouble: Trouble, blocked: list[Trouble], waits: Waits) -> "Root":
        """An owner's failure counts too: it may make a new object for each attempt."""
        level, namespace = trouble.level, trouble.ref.namespace
        alike = [each for each in blocked if (each.level, each.ref.namespace) == (level, namespace)]
        longest = max((trouble, *alike), key=lambda each: each.lasted)
        wait = {Level.WAITING: waits.wait, Level.IGNORED: waits.answer}.get(level, waits.failure)
        is_due = longest.lasted >= wait or trouble.is_final or trouble.status is None
        return cls(trouble, blocked, longest.since, longest.lasted, is_due)

    @property
    def level(self) -> Level:
        return self.trouble.level

    @property
    def is_serious(self) -> bool:
        """Any other is `info`."""
        return self.level in (Level.FAILING, Level.IGNORED)


class Group(Struct):
    identity: Identity
    roots: list[Root]
    """Those that are due first, and then the gravest and oldest."""

    @property
    def is_mixed(self) -> bool:
        first = _cause(self.roots[0].trouble)
        return any(_cause(root.trouble) != first for root in self.roots)


def grouped(
    roots: Iterable[Root], firing: Mapping[ObjectRef, Identity], reason: Reason
) -> list[Group]:
    """An object stays in the finding that it fires in, so that a new wording ends no alert.

    Warnings come first, and namespaces take turns, so that a limit cuts them alike.
    """
    by_cause: defaultdict[Identity, list[Root]] = defaultdict(list)
    for root in sorted(roots, key=_gravest_first):
        fresh = Identity(reason, key=Channel.OBJECTS.key(_cause(root.trouble)))
        by_cause[firing.get(root.trouble.ref, fresh)].append(root)
    groups: dict[Identity, Group] = {}
    taken, shown = Counter[Identity](), set(firing.values())
    for identity, alike in sorted(by_cause.items(), key=lambda item: item[0] not in shown):
        namespace = alike[0].trouble.ref.namespace
        others = "others" if alike[0].is_serious else "minor ones"
        rest = Identity(reason, key=Channel.OBJECTS.key(f"{others} in {namespace}"))
        taken[rest] += identity != rest
        is_past = taken[rest] > (FINDINGS_PER_NAMESPACE if namespace else _WITHOUT_NAMESPACE)
        joined = rest if is_past and identity not in shown else identity
        groups.setdefault(joined, Group(joined, [])).roots += alike
    for group in groups.values():
        group.roots.sort(key=_gravest_first)
    in_turns = interleaved(groups.values(), lambda group: group.roots[0].trouble.ref.namespace)
    return sorted(in_turns, key=lambda group: not group.roots[0].is_serious)


def _gravest_first(root: Root) -> tuple[bool, bool, float, ObjectRef]:
    return not root.is_due, not root.is_serious, root.since, root.trouble.ref


def missing(trouble: Trouble) -> ObjectRef | None:
    references = trouble.status.references if trouble.status else ()
    found = (missing_referent(text, trouble.ref, references) for text in trouble.texts)
    return next(filter(None, found), None)


def _cause(trouble: Trouble) -> str:
    if trouble.level is Level.IGNORED:
        return str(trouble.kind)
    outcome, warning = trouble.outcome, trouble.warning
    said = outcome.text if outcome.field or not warning else warning.text
    cause = missing(trouble) or _normalised(said, trouble.ref.name, trouble.ref.namespace)
    return f"{trouble.kind} {cause}"
