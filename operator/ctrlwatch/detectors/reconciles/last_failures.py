"""Keeps the failures that are too few to report, for a saved log that ends just after them.

A failure that the log outlives had a silent success after it. One at the very end had none yet, so
it is reported as pending, where nothing else is known against its controller.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import chain
from math import inf
from typing import NamedTuple

from ctrlwatch.detectors.helpers import errors
from ctrlwatch.logs.meaning.causes import REPORTED_AT_ONCE, ErrorKind, kind_of
from ctrlwatch.model.log_signals import Line
from ctrlwatch.model.refs import ReconcileKey, Source

_KEPT_PER_LOG = 200
# A queue retries at once, but the reconcile takes its time to fail again.
_FIRST_RETRY, _LATER_RETRY = 5, 10
# A queue doubles its delay.
_NEXT_GAP = 2.5
# A cache that lags behind a write gives these, and the first retry mends them.
_RACE = re.compile(r'" already exists|[Cc]onflict|in local store')
_NO_SIGN = (*REPORTED_AT_ONCE, ErrorKind.ROUTINE, ErrorKind.TERMINATING, ErrorKind.PANIC)
_LONGEST_BACK_OFF = 1100


class Failure(NamedTuple):
    line: Line
    key: ReconcileKey
    kind: str
    error: str
    is_result: bool
    """The queue says that the reconcile failed. Otherwise an error was merely logged."""


IsOutlived = Callable[[Failure, float], bool]
"""True if the log goes on for that many seconds after it, or a success shows after it."""


class LastFailures:
    def __init__(self) -> None:
        self._latest: dict[Source, dict[ReconcileKey, tuple[Failure, float | None]]]
        self._latest = defaultdict(dict)
        """With the gap since the key failed before, if it did."""

    def note(self, failure: Failure) -> None:
        latest = self._latest[failure.line.source]
        earlier, gap = latest.pop(failure.key, (None, None))
        if earlier and earlier.is_result and not failure.is_result:
            latest[failure.key] = earlier, gap
            return
        gap = abs((failure.line.time or 0) - (earlier.line.time or 0)) if earlier else inf
        is_again = earlier and _is_same(earlier, failure) and gap <= _LONGEST_BACK_OFF
        latest[failure.key] = failure, gap if is_again else None
        if len(latest) > _KEPT_PER_LOG:
            del latest[next(iter(latest))]

    def forget(self, source: Source, key: ReconcileKey) -> None:
        self._latest[source].pop(key, None)

    def awaiting_retry(self, is_outlived: IsOutlived) -> Iterator[tuple[Failure, int]]:
        """Each with how often it came."""
        for failure, gap in chain.from_iterable(map(dict.values, self._latest.values())):
            retry_within = _FIRST_RETRY if gap is None else max(_LATER_RETRY, _NEXT_GAP * gap)
            if _is_a_sign(failure, gap) and not is_outlived(failure, retry_within):
                yield failure, 1 if gap is None else 2


def _is_same(earlier: Failure, later: Failure) -> bool:
    """Errors that are merely logged are the same only in the same words, about one object."""
    return earlier.is_result or (bool(later.key.name) and later.error == earlier.error)


def _is_a_sign(failure: Failure, gap: float | None) -> bool:
    error, kind = failure.error, kind_of(failure.error)
    if kind in _NO_SIGN or errors.is_a_wait(error):
        return False
    if kind is not None or gap is not None:
        return True
    # A controller that only logs that something is missing may go on without it.
    harmless = f'"{failure.key.name}" not found' if failure.is_result else "not found"
    return not (harmless in error or _RACE.search(error))
