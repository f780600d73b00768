"""Tells whether a controller can be behind an object's writes or finalizer.

Controllers are matched by name, and a tenant can pick any name. So outside its namespace, a
tenant counts only once the API server has said that it may write there.
"""

from ctrlwatch.detectors.state.cluster import ClusterState, Handlers
from ctrlwatch.model.access_signals import MayWrite, Reach, WriteAccessReviewed
from ctrlwatch.model.bounded_table import BoundedTable
from ctrlwatch.model.object_signals import Unregistered
from ctrlwatch.model.reasons import MINUTE
from ctrlwatch.model.refs import Controller, ObjectRef
from ctrlwatch.model.write_signals import ApiKind

_ASK_AGAIN_AFTER = 10 * MINUTE
_SELDOM = 120 * MINUTE
"""For what every controller is asked."""
_MOST_ANSWERS = 1000
_MOST_QUESTIONS = 5
"""Both are for one controller."""


class WriteAccess:
    def __init__(self, cluster: ClusterState) -> None:
        self._cluster = cluster
        self._answers: dict[Controller, BoundedTable[Reach, WriteAccessReviewed]] = {}
        self._wanted: dict[Controller, set[Reach]] = {}

    def handlers(self) -> Handlers:
        return {WriteAccessReviewed: self._reviewed, Unregistered: self._unregistered}

    def may_write(self, controller: Controller, kind: ApiKind, ref: ObjectRef, now: float) -> bool:
        """False until the question is answered."""
        if controller.trusted or ref.home == controller.namespace:
            return True
        answer = self._answer(Reach(controller, kind, ref.namespace), now)
        return answer is not None and answer.allowed

    def made_for(self, kind: ApiKind, namespace: str, now: float) -> list[Controller]:
        """The controllers that may write that kind in particular. Empty until all have answered."""
        answers = [
            self._answer(
                Reach(each, kind, namespace if each.namespace == namespace else ""), now, _SELDOM
            )
            for each, state in self._cluster.registered()
            if state.current_pods()
        ]
        able = [each for each in answers if each and each.allowed and not each.to_anything]
        return [each.reach.controller for each in able] if all(answers) else []

    def _answer(
        self, reach: Reach, now: float, lasts: float = _ASK_AGAIN_AFTER
    ) -> WriteAccessReviewed | None:
        answers = self._answers.get(reach.controller)
        answer = answers.get(reach) if answers else None
        if answer is None or now - answer.time > lasts:
            wanted = self._wanted.setdefault(reach.controller, set())
            if len(wanted) < _MOST_QUESTIONS:
                wanted.add(reach)
        return answer

    def questions(self) -> list[MayWrite]:
        """A controller without a pod keeps the answers that it has."""
        return [
            MayWrite(reach, pod)
            for controller, wanted in self._wanted.items()
            if (state := self._cluster.controllers.get(controller))
            for pod in state.named_pods()[:1]
            for reach in wanted
        ]

    def _reviewed(self, review: WriteAccessReviewed) -> None:
        controller = review.reach.controller
        if review.reach in self._wanted.get(controller, ()):
            self._wanted[controller].remove(review.reach)
            answers = self._answers.setdefault(controller, BoundedTable(_MOST_ANSWERS))
            answers.put(review.reach, review)

    def _unregistered(self, signal: Unregistered) -> None:
        self._answers.pop(signal.controller, None)
        self._wanted.pop(signal.controller, None)
