"""The words by which a status tells good from bad. No field does, so names must."""

import re
from functools import lru_cache


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


STATES = _set("ready available healthy established programmed installed deployed admitted")
"""A condition that ends in one is good if true, and may be false while work goes on."""
RESULTS = _set(
    "synced succeeded successful success reconciled accepted valid validated applied "
    "released synchronized"
)
"""The same, but false says that an attempt was made and failed."""
STEPS = _set("complete completed configured resolved refs scheduled created provisioned date")
"""The same, but false says nothing unless it comes with a failure."""
FAILURES = _set(
    "fail failed failure failures failing error errors errored err invalid degraded unhealthy "
    "stalled rejected denied forbidden unauthorized refused aborted exceeded expired broken crash "
    "crashed crashing faulted fatal unreachable unsupported incorrect malformed misconfigured "
    "unschedulable unresolved missing critical exception unrecoverable"
)
FAULTS = _set(
    "failed failure failing error errors errored degraded unhealthy stalled invalid rejected "
    "denied terminal unsupported"
)
"""A condition that starts or ends with one is bad if true."""
DECISIONS = _set("accepted valid")
"""Results that need no reason to be a failure."""
READY_PHASES = _set(
    "ready running succeeded success successful complete completed healthy active bound available "
    "deployed installed established synced ok green exists accepted applied provisioned"
)
WAITS = _set(
    "pending waiting awaiting progress progressing creating initializing provisioning installing "
    "updating upgrading starting reconciling deploying issuing processing retrying"
)
RESTS = _set(
    "stopped paused suspended hibernated hibernating disabled halted inactive cancelled zero"
)
RUNS_ONCE = _set("job run task backup restore migration build workflow experiment")
"""The last word of a kind."""

_IN_REASON = FAILURES | _set(
    "unable cannot timeout conflict conflicted mismatch insufficient lost backoff bad red faulty "
    "terminal"
)
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
# A name such as "error-pages" holds no word.
_PROSE = re.compile(r"""(?<![\w./"'-])[a-z']+(?![\w/"-]|\.\w)""")
_NO_FAILURE = re.compile(r"\b(?:no|not|non|without|0) (?:err|fail|degr|conf)\w*|\bfail\w* over\b")
_FAILURE_PHRASE = re.compile(
    r"\b(?:not (?:found|allowed|permitted|supported|valid|exist)|(?:could|can) ?not|couldn't|can't"
    r"|unable to|timed out|no such|non ?existing|back ?off|already (?:exists|claimed)"
    r"|unexpected(?:ly)?)\b"
)


@lru_cache(maxsize=4096)
def words(name: str) -> tuple[str, ...]:
    """Of "ErrGetKeyPair" or "HEALTH_ERR", in lower case. "Installed" holds no "stalled"."""
    return tuple(word.lower() for word in _WORD.findall(name[:200]))


def names_failure(name: str) -> bool:
    """For a reason or a phase."""
    return _has_failure(" ".join(words(name)), _IN_REASON)


def tells_failure(message: str) -> bool:
    return _has_failure(" ".join(_PROSE.findall(message[:1000].lower())), FAILURES)


def tells_wait(reason: str, message: str = "") -> bool:
    return not WAITS.isdisjoint((*words(reason), *_PROSE.findall(message[:1000].lower())))


def _has_failure(text: str, failures: frozenset[str]) -> bool:
    text = _NO_FAILURE.sub("", text)
    return not failures.isdisjoint(text.split()) or _FAILURE_PHRASE.search(text) is not None
