"""Tells which controller keeps an object. No API says, so names and access must do."""

from collections.abc import Iterable, Iterator, Sequence
from math import inf

from ctrlwatch.detectors.base import Context
from ctrlwatch.detectors.state.likeliest import likeliest
from ctrlwatch.detectors.statuses.troubles import Trouble
from ctrlwatch.model.names import is_generic, stem
from ctrlwatch.model.pod_names import guess_workload
from ctrlwatch.model.refs import Controller
from ctrlwatch.objects.status_words import words

_ROLES = frozenset(("controller", "controllers", "operator", "manager", "reconciler"))
_COMMON = _ROLES | {"io", "com", "k", "s", "x", "kube", "kubernetes", "openshift", "cluster"}
_VAGUE = frozenset(("config", "api", "apps", "core", "system", "finalizer", "finalizers"))
_REINDEX_SECONDS = 5
_CHECKED_OBJECTS = 20


class Keepers:
    def __init__(self, context: Context) -> None:
        self._cluster, self._stats, self._live = context.cluster, context.stats, context.live
        self._statuses, self._access = context.statuses, context.writers.access
        self._names: list[tuple[Controller, str, frozenset[str]]] = []
        self._matches: dict[tuple[str, bool], list[list[Controller]]] = {}
        self._indexed = -inf

    def manager(self, trouble: Trouble) -> str:
        """What writes its status or, if it has none, that of its kind, unless it is generic."""
        return next((name for name in self._managers(trouble) if not is_generic(name)), "")

    def of(self, troubles: Sequence[Trouble], now: float) -> Controller | None:
        """By the first of them. It must be able to write all. None if unknown, or on a tie."""
        self._index(now)
        checked = troubles[:_CHECKED_OBJECTS]
        for candidates in self._candidates(troubles[0], now):
            able = [
                controller
                for controller in candidates
                if all(self._access.may_write(controller, t.kind, t.ref, now) for t in checked)
            ]
            if able:
                return likeliest(able, lambda each: each.namespace == troubles[0].ref.namespace)
        return None

    def _managers(self, trouble: Trouble) -> tuple[str, ...]:
        sibling = self._statuses.answers(trouble.kind).latest if trouble.status else None
        return next(
            (each.managers for each in (trouble.status, sibling) if each and each.managers), ()
        )

    def _candidates(self, trouble: Trouble, now: float) -> Iterator[Iterable[Controller]]:
        """The surest first."""
        own_warning = trouble.warning and trouble.warning.ref == trouble.ref and trouble.warning
        for name in (*self._managers(trouble), own_warning.reporter if own_warning else ""):
            yield from () if is_generic(name) else self._matching(name, is_a_guess=False)
        if trouble.logged:
            yield (trouble.logged.line.source.controller,)
        if trouble.status is None:
            return
        if self._live:
            yield self._access.made_for(trouble.kind, trouble.ref.namespace, now)
        if not self.manager(trouble):
            kind = stem(trouble.kind.name)
            stems = (stem(own) for _, own, needed in self._names if needed - _VAGUE)
            after_the_kind = sorted({each for each in stems if kind.startswith(each)}, key=len)[
                ::-1
            ]
            names = [*trouble.status.finalizers, *after_the_kind, trouble.kind.group]
            for name in names + [trouble.ref.name] * (not trouble.ref.namespace):
                yield from self._matching(name, is_a_guess=True)

    def _matching(self, name: str, *, is_a_guess: bool) -> list[list[Controller]]:
        """Those whose own words are all in the name, as "cert-manager" is in its issuers'."""
        if (name, is_a_guess) not in self._matches:
            said, ranks = set(words(name)), dict[tuple[bool, int, bool], list[Controller]]()
            for controller, own, needed in self._names:
                has_role = not _ROLES.isdisjoint(words(own))
                state = self._cluster.controllers.get(controller)
                may_be = has_role or bool(state and state.registration) or not is_a_guess
                is_exact = stem(own) == stem(name) != ""
                if may_be and (is_exact or (needed - _VAGUE and needed <= said)):
                    ranks.setdefault((is_exact, len(needed), has_role), []).append(controller)
            self._matches[name, is_a_guess] = [ranks[rank] for rank in sorted(ranks, reverse=True)]
        return self._matches[name, is_a_guess]

    def _index(self, now: float) -> None:
        if abs(now - self._indexed) < _REINDEX_SECONDS:
            return
        self._indexed, self._matches, self._names = now, {}, []
        for controller in dict.fromkeys((*self._cluster.controllers, *self._stats.activity)):
            state = self._cluster.controllers.get(controller)
            # A registration may be named NAMESPACE.WORKLOAD, and a saved log NAMESPACE_POD.
            title = controller.title.rpartition("_")[2]
            names = {title if controller.is_file else title.rpartition(".")[2]}
            pods = [pod.name for pod in state.pods] if state else []
            names.update({*map(guess_workload, pods)} - {*pods})  # Not a static pod's.
            self._names += [(controller, name, frozenset(words(name)) - _COMMON) for name in names]
