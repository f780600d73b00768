"""Finds the object at which each trouble starts, by what owns, refers to or names what."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from ctrlwatch.detectors.statuses.troubles import Level, Trouble
from ctrlwatch.model.reasons import MINUTE
from ctrlwatch.model.refs import ObjectRef
from ctrlwatch.objects.status_words import words

_NAME = re.compile(r"(?:([a-z0-9-]{1,63})/)?([a-z0-9](?:[a-z0-9.-]{0,251}[a-z0-9])?)")
_DEEPEST, _MOST_NAMES = 20, 60


def blocked_by_root(troubles: Sequence[Trouble]) -> dict[Trouble, list[Trouble]]:
    """Each trouble is a root, or is listed under one."""
    graph = _Graph(troubles)
    roots = {each: graph.root(each) for each in troubles}
    blocked: dict[Trouble, list[Trouble]] = {}
    for each, root in roots.items():
        # What only waits, for nothing that fails, may wait for its owner.
        if root.level <= Level.WAITING or root.level is Level.ENDED_IN_FAILURE:
            above = (roots[owner] for owner in graph.owners(root) if _follows(root, owner))
            root = next((one for one in above if one.level > max(root.level, Level.WAITING)), root)  # noqa: PLW2901
        blocked.setdefault(root, []).extend([each] * (each is not root))
    return blocked


def _follows(one: Trouble, other: Trouble) -> bool:
    """False for a run that had failed before the other's trouble began."""
    return one.level is not Level.ENDED_IN_FAILURE or one.since >= other.since - MINUTE


class _Graph:
    def __init__(self, troubles: Sequence[Trouble]) -> None:
        self._named: defaultdict[tuple[str, str], list[Trouble]] = defaultdict(list)
        self._children: defaultdict[Trouble, list[Trouble]] = defaultdict(list)
        self._roots: dict[Trouble, Trouble] = {}
        self._path: set[Trouble] = set()
        for each in troubles:
            self._named[each.ref[1:]].append(each)
        for each in troubles:
            for owner in islice(self.owners(each), 1):
                # Anyone can claim an owner without a namespace, which must not hide its failure.
                if owner.ref.namespace == each.ref.namespace or owner.level <= Level.WAITING:
                    self._children[owner].append(each)

    def root(self, trouble: Trouble) -> Trouble:
        if trouble not in self._roots:
            self._path.add(trouble)
            awaited = self._awaited(trouble) if len(self._path) < _DEEPEST else ()
            found = [self.root(each) for each in awaited if each not in self._path]
            found = [each for each in found if _follows(each, trouble)]
            self._path.remove(trouble)
            best = max(found, key=lambda each: (each.level, -each.since), default=trouble)
            # Nobody has looked at an ignored object, so it waits for nothing.
            is_below = trouble.level is not Level.IGNORED and best.level >= trouble.level
            self._roots[trouble] = best if is_below else trouble
        return self._roots[trouble]

    def owners(self, trouble: Trouble) -> Iterator[Trouble]:
        for _ in range(_DEEPEST):
            owner = trouble.status and trouble.status.owner
            found = self._find(owner, trouble) if owner else []
            if not found:
                return
            yield (trouble := found[0])

    def _awaited(self, trouble: Trouble) -> Iterator[Trouble]:
        yield from self._children.get(trouble, ())
        owners = set(self.owners(trouble))
        for reference in trouble.status.references if trouble.status else ():
            yield from (each for each in self._find(reference, trouble) if each not in owners)
        for name in trouble.outcome.field.split(".")[1:-1]:  # A map of other objects' states
            yield from self._find(ObjectRef("", "", name), trouble)
        for text in trouble.texts:
            for namespace, name in _NAME.findall(text)[:_MOST_NAMES]:
                for each in self._find(ObjectRef("", namespace, name), trouble):
                    has_kind = "".join(words(each.ref.kind)[-1:]) in text.lower()
                    if (namespace or has_kind) and each not in owners and name != trouble.ref.name:
                        yield each

    def _find(self, ref: ObjectRef, start: Trouble) -> list[Trouble]:
        """A field such as "issuerRef" gives only the end of its kind's name."""
        places = dict.fromkeys((ref.namespace or start.ref.namespace, ""))
        for place in places:
            alike = self._named.get((place, ref.name), ())
            fitting = [
                each
                for each in alike
                if each is not start and each.ref.kind.lower().endswith(ref.kind.lower())
            ]
            if is_kind := ref.kind[:1].isupper():
                fitting = [each for each in fitting if each.ref.kind == ref.kind]
            if fitting:
                return fitting if is_kind or not ref.kind else fitting[:1]
        return []
