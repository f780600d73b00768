"""Reads the structured part of a line, as JSON or as key=value pairs.

Pasted lines are often cut short, so both readers keep what they can. Every repeat is possessive and
starts at a delimiter, which keeps them linear on hostile text.
"""

import re
from functools import cache
from typing import Any

import msgspec

Fields = dict[str, Any]

_STRING = r'"([^"\\]*+(?:\\.[^"\\]*+)*+)"?'
# Without quotes, a message or an error runs up to the next key. Any other value is one word,
# because a sentence may go on after `name=cart`.
_SENTENCE = (
    r"(?:(?<=msg=)|(?<=err=)|(?<=rror=)|(?<=message=)|(?<=reason=))(?!null\b|<nil>)"
    r'\S++(?: ++(?!"?[\w./@-]++"?=)\S++)*+'
)
_DATE_AND_TIME = r"\d{4}[-/]\d\d[-/]\d\d \d\d:\d\d:\d\d\S*+"
_BARE = rf"\{{[^{{}}]*+\}}(?!\S)|{_SENTENCE}|{_DATE_AND_TIME}|\S*+"
_PAIR = re.compile(rf'(?<!\S)"?([\w./@-]++|(?<=")[^"=]++)"?=(?:{_STRING}|({_BARE}))')
_MEMBER = re.compile(rf'(?<![^\s{{,])"([^"]*+)": ?(?:{_STRING}|([\w.+-]++))')
_NEXT_KEY = re.compile(r"(?:^| )([a-z_][\w.]*+)=")
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)")
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r"}
_QUOTED = re.compile(_STRING)

compiled = cache(re.compile)
"""Compiles on first use, for the expressions that most logs never need."""
_decode_object = msgspec.json.Decoder(dict[str, Any]).decode


def read_json(text: str) -> Fields:
    """Raises RecursionError for nesting deeper than the interpreter allows."""
    try:
        return _decode_object(text)
    except msgspec.DecodeError:
        return _read_with(_MEMBER, text)


def read_pairs(text: str) -> Fields:
    return _read_with(_PAIR, text)


def read_unquoted_pairs(text: str) -> Fields:
    """Rust's tracing prints values with their spaces, so each runs up to the next key."""
    _, *parts = _NEXT_KEY.split(text)
    values = (read_quoted(value)[0] if value[:1] == '"' else value for value in parts[1::2])
    return dict(zip(parts[::2], values, strict=True))


def read_quoted(text: str) -> tuple[str, str]:
    """The string that a text starts with, and the rest."""
    quoted = _QUOTED.match(text)
    return (_unescape(quoted[1]), text[quoted.end() :]) if quoted else ("", text)


def _read_with(syntax: re.Pattern[str], text: str) -> Fields:
    # Where a key repeats, the first is the reconcile's own and later ones are the message's.
    found = reversed(syntax.findall(text))
    if "\\" in text:
        return {key: _unescape(quoted) or bare for key, quoted, bare in found}
    return {key: quoted or bare for key, quoted, bare in found}


def _unescape(text: str) -> str:
    if "\\" not in text:
        return text
    # Nearly always, only quotes are escaped.
    plain = text.replace('\\"', '"')
    return _ESCAPE.sub(_character, text) if "\\" in plain else plain


def _character(escape: re.Match[str]) -> str:
    code = escape[1]
    if len(code) == 1:
        return _ESCAPED.get(code, code)
    # Half a surrogate pair could not be written out again.
    return chr(int(code[1:], 16)).encode(errors="replace").decode()
