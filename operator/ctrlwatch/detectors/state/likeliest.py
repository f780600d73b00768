"""Picks one of several controllers that fit."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from ctrlwatch.model.refs import Controller


def likeliest(
    candidates: Iterable[Controller], is_near: Callable[[Controller], bool]
) -> Controller | None:
    """Anyone can pick a name, so trust counts before nearness. None if that leaves a tie."""
    ranks = defaultdict(set)
    for controller in candidates:
        ranks[controller.trusted, is_near(controller)].add(controller)
    best = ranks[max(ranks)] if ranks else set()
    return best.pop() if len(best) == 1 else None
