"""Loads YAML from any source, within limits.

libyaml builds nested values by recursion in C, so deep nesting would crash the process, and a few
aliases can stand for billions of values. So values are built here from its events, with a limit on
each. That is also three times as fast as PyYAML's own loader.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import yaml

from ctrlwatch.model.text import printable

DEEPEST_NESTING = 100
MOST_ALIASED_VALUES = 1_000_000

_COLLECTION_TAGS = (None, *(f"tag:yaml.org,2002:{name}" for name in ("map", "seq", "set")))
_MERGE = object()
_RESOLVER: Any = yaml.resolver.Resolver()


class DocumentError(ValueError):
    """The message says why the text cannot be loaded, on one line."""


def load_yaml(content: bytes) -> list[object]:
    """Every document in the text."""
    try:
        return list(_Builder(content).documents())
    except yaml.MarkedYAMLError as error:
        where = f" on line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise DocumentError(f"not valid YAML{where}: {printable(str(error.problem))}") from None
    except DocumentError:
        raise
    # A value that does not fit its tag raises whatever its constructor happens to hit.
    except (yaml.YAMLError, AttributeError, LookupError, OverflowError, TypeError, ValueError) as e:
        raise DocumentError(f"not valid YAML: {printable(str(e), 200)}") from None


class _Builder:
    def __init__(self, content: bytes) -> None:
        self._next_event: Any = yaml.CSafeLoader(content).get_event
        self._anchors: dict[str, tuple[Any, int] | None] = {}
        """Each anchor's value and how many values that holds; None while it is being built."""
        self._values = 0
        self._aliased = 0

    def documents(self) -> Iterator[object]:
        while event := self._next_event():
            if type(event) is yaml.DocumentStartEvent:
                yield self._value(self._next_event(), 0)

    def _value(self, event: Any, depth: int) -> Any:
        kind, anchor, first = type(event), event.anchor, self._values
        if kind is yaml.AliasEvent:
            return self._alias(anchor)
        self._values += 1
        if kind is yaml.ScalarEvent:
            is_quoted = event.implicit[1]
            value = event.value if is_quoted else plain_scalar(event.value, event.tag)
        elif depth >= DEEPEST_NESTING:
            raise DocumentError(f"YAML nested more than {DEEPEST_NESTING} deep")
        elif event.tag not in _COLLECTION_TAGS:
            raise ValueError(f"the tag {event.tag} is not supported")
        else:
            if anchor:
                self._anchors[anchor] = None
            build = self._mapping if kind is yaml.MappingStartEvent else self._sequence
            value = build(depth + 1)
        if anchor:
            self._anchors[anchor] = value, self._values - first
        return value

    def _mapping(self, depth: int) -> dict[Any, Any]:
        mapping, next_event, build = {}, self._next_event, self._value
        while type(event := next_event()) is not yaml.MappingEndEvent:
            key = build(event, depth)
            mapping[key] = build(next_event(), depth)
        if _MERGE in mapping:
            merged = mapping.pop(_MERGE)
            for defaults in merged if isinstance(merged, list) else [merged]:
                for key, value in defaults.items():
                    mapping.setdefault(key, value)
        return mapping

    def _sequence(self, depth: int) -> list[Any]:
        items = []
        while type(event := self._next_event()) is not yaml.SequenceEndEvent:
            items.append(self._value(event, depth))
        return items

    def _alias(self, anchor: str) -> Any:
        if anchor not in self._anchors:
            raise ValueError(f"the alias {anchor} has no anchor")
        if (anchored := self._anchors[anchor]) is None:
            raise DocumentError("a YAML alias refers to the value that holds it")
        value, size = anchored
        self._values += size
        self._aliased += size
        if self._aliased > MOST_ALIASED_VALUES:
            raise DocumentError(f"YAML aliases stand for over {MOST_ALIASED_VALUES:,} values")
        return value


@lru_cache(maxsize=1024)
def plain_scalar(text: str, tag: str | None) -> Any:
    tag = tag or _RESOLVER.resolve(yaml.ScalarNode, text, (True, False))
    if tag == "tag:yaml.org,2002:str":
        return text
    if tag == "tag:yaml.org,2002:merge":
        return _MERGE
    constructor: Any = yaml.constructor.SafeConstructor()
    return constructor.construct_document(yaml.ScalarNode(tag, text))
