"""Reads a line that says, below error level, that the work on an object cannot go on yet."""

import re
from functools import lru_cache

from ctrlwatch.logs.limits import MAX_MESSAGE
from ctrlwatch.logs.meaning.errors import subject_in
from ctrlwatch.logs.reading.fields import compiled
from ctrlwatch.logs.reading.formats import Record
from ctrlwatch.logs.reading.levels import Level
from ctrlwatch.model.log_signals import Line, WaitLogged

_LEVELS = (Level.UNKNOWN, Level.INFO, Level.WARNING)
_LONGEST_MESSAGE = 400
_HINTS = ("wait", "not ", "n't ", "blocked", "still ", "unable")
_WAITS = (
    r"\b(?:wait(?:ing|s)? (?:for|on|until)|awaiting|blocked (?:by|on|until)|(?:is|are) blocked"
    r"|(?:not|(?:is|are)n't) (?:yet |all |fully )?(?:ready|available|healthy|bound)"
    r"|not (?:yet \w|\w{1,20}+ yet\b)|(?:cannot|can't|unable to) (?:proceed|continue)"
    r"|(?:is|are) not running|still (?:waiting|pending|terminating))"
)
# A wait that is over, that is meant, or that is an idle controller's for more work.
_HARMLESS = (
    r"\b(?:(?:done|finished|stopped|not|no longer|without) wait|(?:0|no) \w{1,30}+ (?:are |is )?not"
    r"|skip|ignor|optional|disabled|paused|suspended|hibernat|schedule\b|window|approval|manual"
    r"|next\b|expir|renew|rotat|ttl\b|lead(?:er)? ?elect|leader lease"
    r"|wait\w{0,3}+ for (?:\d[\d.]{0,9}+ ?(?:m?s|m|h|sec|min|hour)|(?:an? |any |the )?"
    r"(?:new|more|further|events?|changes?|updates?|work|requests?|messages?|trigger|signal)\b))"
)
_DURATION = re.compile(
    r"\b\d[\d.hm]{0,20}+ ?(?:s|sec\w{0,4}+|min\w{0,4}+)\b|\b\d[\d.hm]{0,20}[hm]\b"
)
_VARIES = re.compile(
    r"(?i)(?:id|^ts?|time|stamp|version|duration|elapsed|since|after|^age|attempts?|retry|retries"
    r"|thread|worker|loop)$"
)


def may_say_it_waits(raw: str) -> bool:
    """Quick, for a line that is not parsed yet. It knows only the commonest words."""
    return "aiting " in raw or " not " in raw or "blocked" in raw


def says_it_waits(record: Record) -> bool:
    message = record.message
    return record.level in _LEVELS and len(message) <= _LONGEST_MESSAGE and _is_a_wait(message)


def wait_logged(line: Line, record: Record) -> WaitLogged | None:
    """For a record that says that it waits. None if it names no object."""
    key, kind, _ = subject_in(record)
    if not key.name:
        return None
    fields = (
        str(value)
        for name, value in record.fields.items()
        if value != record.stamp and not _VARIES.search(name)
    )
    content = _DURATION.sub("", " ".join((record.message, *fields))[:MAX_MESSAGE])
    return WaitLogged(line, key, record.message.strip(), hash(content), kind)


@lru_cache(maxsize=1024)
def _is_a_wait(message: str) -> bool:
    message = message.lower()
    if not any(map(message.__contains__, _HINTS)):
        return False
    return bool(compiled(_WAITS).search(message)) and not compiled(_HARMLESS).search(message)
