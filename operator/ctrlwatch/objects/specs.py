"""Reads from any object's spec and labels what it refers to, and who should act on it."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from ctrlwatch.model.refs import ObjectRef
from ctrlwatch.objects.fields import Body, mapping_at, text_at
from ctrlwatch.objects.status_words import words

_PAUSES = frozenset(("pause", "paused", "suspend", "suspended", "hibernation", "stop", "unmanaged"))
_PAUSE_HINT = re.compile(r"(?i)pause|suspend|hibernat|stop|manage|reconcil")
_PAUSE = re.compile(
    rf"(?!auto )(?:\w+ )?(?:{'|'.join(sorted(_PAUSES))})(?: reconcil\w+| replicas)?"
    r"|skip reconcil\w+"
)
_RECONCILE = re.compile(r"reconcil\w+(?: loop| policy)?")
_ON = ("", "true", "on", "yes")
_OFF = ("false", "off", "no", "disabled", "skip", "ignore")
_VARIANT_FIELD = re.compile(
    r"type|kind|provider|controller(?:Name)?|managedBy|\w*[cC]lass(?:Name)?"
)
_VARIANT_LABEL = re.compile(r"shard|watch-filter|/rev$|class$|controller-instance")
_REFERENCE = re.compile(r"(\w*?)(?:Refs?|References?)|dependsOn")
_MOST_REFERENCES, _DEEPEST, _LONGEST_NAME = 8, 5, 253


def paused_by(metadata: Body, spec: Body) -> str:
    for key, value in spec.items():
        if key in _PAUSES and value is True:
            return f"spec.{key}"
    if spec.get("managementState") in ("Unmanaged", "Removed"):
        return "spec.managementState"
    for key, value in _marks(metadata):
        if _PAUSE_HINT.search(name := key.rpartition("/")[2]):
            said, setting = " ".join(words(name)), str(value).lower()
            is_on = setting in _ON or (said.endswith("replicas") and setting.isdigit())
            if (is_on and _PAUSE.fullmatch(said)) or (
                setting in _OFF and _RECONCILE.fullmatch(said)
            ):
                return key
    return ""


def variant(metadata: Body, spec: Body) -> tuple[str, ...]:
    """The fields and labels by which instances of a controller share a kind out."""
    parts = [spec, *(v for k, v in spec.items() if isinstance(v, dict) and "Ref" not in str(k))]
    fields = (
        f"{key}={value}"
        for part in parts
        for key, value in part.items()
        if isinstance(value, str) and _VARIANT_FIELD.fullmatch(str(key))
    )
    labels = (f"{key}={value}" for key, value in _marks(metadata) if _VARIANT_LABEL.search(key))
    return tuple(sorted((*fields, *labels)))


def references(kind: str, spec: Body) -> tuple[ObjectRef, ...]:
    return tuple(islice(dict.fromkeys(_references(kind, spec, _DEEPEST)), _MOST_REFERENCES))


def _references(own_kind: str, value: Any, depth: int) -> Iterator[ObjectRef]:
    for key, inner in value.items() if depth and isinstance(value, dict) else ():
        field = _REFERENCE.fullmatch(str(key)[:100])
        for each in inner if isinstance(inner, list) else (inner,):
            if field and isinstance(each, dict) and text_at(each, "name"):
                kind = text_at(each, "kind") or (own_kind if field[1] is None else field[1])
                parts = kind, text_at(each, "namespace"), each["name"]
                yield ObjectRef(*(part[:_LONGEST_NAME] for part in parts))
            else:
                yield from _references(own_kind, each, depth - 1)


def _marks(metadata: Body) -> Iterator[tuple[str, Any]]:
    for group in ("annotations", "labels"):
        yield from ((str(key), value) for key, value in mapping_at(metadata, group).items())
