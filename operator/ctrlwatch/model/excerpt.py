"""Shortens errors and log lines so that the part that matters stays.

An error ends with its root cause. A structured line has its error after many other fields, and
often a stack trace after that.
"""

import re

from ctrlwatch.model.text import printable

GAP = " … "
LONGEST_ERROR = 4000

_VALUE = r'(?:"(?:[^"\\]++|\\.)*+"|.*)'
ERROR_FIELD = re.compile(
    rf'(?:"(?:err|error|exception)": ?+|(?<!\S)(?:err|error)=)(?!null|""){_VALUE}'
)
_MESSAGE_FIELD = re.compile(rf'(?:"(?:msg|message)": ?|(?<!\S)(?:msg|message)=){_VALUE}')
_STACK_FIELD = re.compile(r'[, ]++"?(?:stacktrace|stack_trace|errorVerbose)"?[:=]')
# A cut moves to the nearest space, or else to punctuation, but by no more than this.
_LONGEST_WORD = 30
_BREAKS = (re.compile(" "), re.compile(r'[,;:"/=&?(){}\[\]]'))


def quoted(error: str) -> str:
    """An error for Description.quote."""
    return abridged(printable(error, LONGEST_ERROR), 500)


def abridged(text: str, limit: int) -> str:
    """The start and the end of a printable text, in at most `limit` characters."""
    if len(text) <= limit:
        return text
    room = limit - len(GAP)
    start = _start(text, room // 3)
    return start + GAP + _end(text, room - len(start))


def excerpt(line: str, limit: int) -> str:
    """The start of a printable line and its error, in at most `limit` characters."""
    if len(line) <= limit:
        return line
    field = ERROR_FIELD.search(line) or _MESSAGE_FIELD.search(line)
    stack = _STACK_FIELD.search(line)
    end = field.end() if field else stack.start() if stack else len(line)
    rest = GAP.rstrip() if end < len(line) else ""
    room = limit - len(rest)
    if not field or end <= room or field.start() <= room // 5:
        return abridged(line[:end], room) + rest
    error = abridged(field[0], room - room // 5 - len(GAP))
    return _start(line, room - len(error) - len(GAP)) + GAP + error + rest


def _start(text: str, limit: int) -> str:
    """At most `limit` characters, up to the end of a word."""
    earliest = max(limit - _LONGEST_WORD, limit // 2)
    for breaks in _BREAKS:
        if found := [each.start() for each in breaks.finditer(text, earliest, limit + 1)]:
            return text[: min(found[-1] + 1, limit)].rstrip()
    return text[:limit]


def _end(text: str, limit: int) -> str:
    """At most `limit` characters, from the start of a word."""
    cut = len(text) - limit
    latest = cut + min(_LONGEST_WORD, limit // 2)
    for breaks in _BREAKS:
        if found := breaks.search(text, cut - 1, latest):
            return text[found.end() :].lstrip()
    return text[cut:]
