"""Reads the parts that all Kubernetes objects share."""

import re
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from ctrlwatch.model.refs import ObjectRef
from ctrlwatch.model.times import is_date, parse_time

Body = Mapping[str, Any]


def part(body: Body, *path: str) -> Body:
    """The mapping at that path; empty where a step is missing or null."""
    for step in path:
        body = body.get(step) or {}
    return body


def timestamp(value: str | datetime | None) -> float | None:
    """Seconds since the epoch, or None if unset. YAML parses an unquoted time as a datetime."""
    text = str(value or "")
    # The API server accepts years before 1 and after 9999, which Python does not have.
    return parse_time(text) if text and not re.match(r"0000|-\d|\d{5}-", text) else None


def text_at(body: Body, key: str) -> str:
    """Empty unless the value is text. A custom resource may hold anything anywhere."""
    value = body.get(key)
    return value if isinstance(value, str) else ""


def mapping_at(body: Body, key: str) -> Body:
    value = body.get(key)
    return value if isinstance(value, dict) else {}


def time_at(body: Body, key: str) -> float | None:
    """None unless the value is a time. Some controllers write 1970 for "never"."""
    try:
        moment = timestamp(body.get(key))
    except (ValueError, OverflowError):
        return None
    return moment if moment and is_date(moment) else None


def whole_number(value: object) -> int | None:
    """Some controllers write a generation as text."""
    return int(str(value)) if re.fullmatch(r"-?[0-9]{1,18}", str(value)) else None


def created(body: Body, fallback: float) -> float:
    return timestamp(body["metadata"].get("creationTimestamp")) or fallback


def is_deleting(body: Body) -> bool:
    return bool(body["metadata"].get("deletionTimestamp"))


def condition(body: Body, kind: str) -> Body:
    conditions = part(body, "status").get("conditions") or ()
    return next((entry for entry in conditions if entry.get("type") == kind), {})


def is_true(entry: Body) -> bool:
    return str(entry.get("status")) == "True"


def is_false(entry: Body) -> bool:
    return str(entry.get("status")) == "False"


def transition_time(entry: Body) -> float | None:
    return timestamp(entry.get("lastTransitionTime"))


def reference(kind: str, body: Body) -> ObjectRef:
    return ObjectRef(kind, body["metadata"].get("namespace") or "", body["metadata"]["name"])
