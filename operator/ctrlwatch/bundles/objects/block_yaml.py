"""A fast path for YAML as kubectl prints it: plain keys in block style, one match for each.

It is three times as fast as libyaml's events, and gives up on anything else.
"""

import re
from functools import lru_cache
from typing import Any

from ctrlwatch.bundles.objects.safe_yaml import (
    DEEPEST_NESTING,
    load_yaml,
    plain_scalar,
)

# A value takes with it the lines that are empty or indented further.
_ENTRY = re.compile(
    r"\n( *+)(?:(- )?((?:f:)?[A-Za-z][\w./-]{0,400}+):"
    r"(?: (.++(?:\n(?:\1(?(2)  ) .*+|(?=\n)))*+))?(?=\n)"
    r"|- (.++(?:\n(?:\1 .*+|(?=\n)))*+)|(.*+))"
)
_PLAIN = re.compile(r"-?-?[\w/](?:[^\n:#]|:(?=\S))*+(?<! )")
_QUOTED = re.compile(r'"[^"\\\n]*+"')
_PRINTABLE = b"\n" + bytes(range(32, 127))


class NotSimpleError(Exception):
    """The text needs a whole YAML parser."""


def load_mapping(content: bytes) -> dict[Any, Any]:
    """Gives what `load_yaml` would, or raises NotSimpleError."""
    # A block scalar may keep lines that hold only spaces.
    if content.translate(None, _PRINTABLE) or not content.endswith(b"\n") or b" \n" in content:
        raise NotSimpleError
    entries = _ENTRY.findall("\n" + content.decode().removeprefix("---\n"))
    root: dict[Any, Any] = {}
    top: Any = root
    column, parents = len(entries[0][0]), []
    open_key: Any = None
    """The last key, in a tuple, while its value may yet follow on the next lines."""
    for spaces, dash, key, value, item, other in entries:
        if not (key or item):
            if other:
                raise NotSimpleError
            continue
        indent, is_item = len(spaces), bool(dash or item)
        if open_key and (indent > column or (is_item and indent == column)):
            parents.append((column, top))
            top[open_key[0]] = [] if is_item else {}
            column, top = indent, top[open_key[0]]
        while parents and (indent < column or (not is_item and type(top) is list)):
            column, top = parents.pop()
        is_too_deep = len(parents) > DEEPEST_NESTING // 2
        if indent != column or is_item is not (type(top) is list) or is_too_deep:
            raise NotSimpleError
        open_key = None
        if item:
            top.append(_scalar(item, indent, "- "))
            continue
        if dash:
            parents.append((column, top))
            top.append({})
            column, top = indent + 2, top[-1]
        name = plain_scalar(key, None)
        top[name] = _scalar(value, column, "k: ") if value else None
        open_key = None if value else (name,)
    if not root:
        raise NotSimpleError
    return root


def _scalar(text: str, indent: int, lead: str) -> Any:
    if text in ("{}", "[]"):
        return {} if text == "{}" else []
    return (_short if len(text) < 200 else _any)(text, indent, lead)


def _any(text: str, indent: int, lead: str) -> Any:
    if _QUOTED.fullmatch(text):
        return text[1:-1]
    try:
        if _PLAIN.fullmatch(text):
            return plain_scalar(text, None)
        match load_yaml(f"{' ' * indent}{lead}{text}\n".encode()):
            case [{"k": str(value), **rest}] if not rest:
                return value
            case [[str(value)]]:
                return value
    except ValueError:
        pass
    raise NotSimpleError


_short = lru_cache(maxsize=4096)(_any)
