"""Finds the object that a line is about. Every framework names it in its own way."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from ctrlwatch.logs.limits import MAX_NAME
from ctrlwatch.logs.meaning.prose import reference_in
from ctrlwatch.logs.reading.fields import Fields
from ctrlwatch.logs.reading.formats import Record
from ctrlwatch.logs.reading.layouts import TRACING
from ctrlwatch.model.refs import ReconcileKey

LITERALS = ("reconcileID", "Request.Name", "request.name")
"""Fields that only a running reconcile logs."""

# Field names in lower case and without punctuation, in order of preference.
_NAMES = ("requestname", "reqname", "name", "resourcename")
_NAMESPACES = ("requestnamespace", "reqnamespace", "namespace", "resourcenamespace", "ns")
_PATHS = (
    *("request", "req", "key", "knativedevkey", "namespacedname", "objectkey", "queuekey"),
    *("object", "obj", "objectname", "objectreference", "objectref", "item", "application"),
)
_KINDS = ("controllerkind", "reconcilerkind", "kind", "resourcekind")
_RECONCILERS = ("controller", "knativedevcontroller", "controllername", "reconciler", "hook")
_NOT_OBJECTS = {
    *("msg", "message", "level", "err", "error", "caller", "logger", "source", "controller"),
    *("apiversion", "version", "path", "url", "image", "hook", "namespace"),
}
# A field whose name ends in one of these describes the object or the work, and names neither.
_ATTRIBUTE = re.compile(
    r"(?:strategy|phase|state|status|reason|result|type|kind|mode|action|operation|event|step|stage"
    r"|verb|method|version|revision|generation|hash|time|duration|count|format|protocol)$"
)
# These may name an object, but not by merely standing beside a namespace.
_CONTEXT = re.compile(
    r"(?:id|^ts|^t|^op|lvl|severity|component|subsys|module|func|function|file|thread|worker|queue"
    r"|group|resource|host|region|zone|user|container|channel|handler|reconciler|selector|label)$"
)
_OBJECT_NAME = re.compile(r"[a-z][a-z0-9.-]{0,251}[a-z0-9]")
_NO_NAMES = frozenset(("true", "false", "null", "nil", "none", "unknown"))

_PUNCTUATION = re.compile(r"[^a-z]")
_PATH = re.compile(r"[a-z0-9-]{0,63}/[a-z0-9][\w.:@-]*+")
_PRINTED_NAME = re.compile(r'[Nn]ame"?: ?"?([^\s",}]*+)')
_PRINTED_NAMESPACE = re.compile(r'[Nn]amespace"?: ?"?([^\s",}]*+)')
_MOST_FIELDS = 50
# The one item of a queue that works on no object in particular.
_PLACEHOLDER = "key"


class _Layout(NamedTuple):
    """Which of a line's fields holds what. Lines from one call site share it."""

    name: str
    namespace: str
    path: str
    kind: str
    reconciler: str
    is_in_reconcile: bool


class Subject(NamedTuple):
    key: ReconcileKey
    kind: str
    reconcile_id: str


def subject_of(record: Record, groups: Mapping[str, str]) -> Subject:
    """From the fields, unless the wording's `groups` hold a key."""
    fields = record.fields
    layout = _layout_of(fields)
    kind = _text(fields.get(layout.kind))
    reconciler = _text(fields.get(layout.reconciler))
    # kube-rs names the object in a span or in the error, and logs each line under its own module.
    printed = groups.get("reference") or fields.get(layout.path)
    if record.format == TRACING:
        printed = printed or fields.get("error")
    is_printed = isinstance(printed, str) and (printed[:1].isupper() or record.format == TRACING)
    if is_printed and (named := reference_in(str(printed))):
        kind, namespace, name = named[0] or kind, named[1], named[2]
        reconciler = kind or reconciler
    elif "key" in groups:
        # A key may end a sentence.
        namespace, name = _split(groups["key"].rstrip("."))
        namespace = groups.get("namespace", namespace)
    else:
        namespace, name = _object(record, layout, kind or groups.get("kind", ""))
        if isinstance(printed, dict):
            kind = kind or _text(printed.get("kind"))
    if name == _PLACEHOLDER and not namespace:
        name = ""
    reconciler = (
        reconciler
        or groups.get("reconciler")
        or record.logger[:MAX_NAME].removesuffix(".UnhandledError")
        or record.caller[:MAX_NAME].partition(":")[0]
    )
    return Subject(
        ReconcileKey(reconciler, namespace, name),
        kind or groups.get("kind", ""),
        _text(fields.get("reconcileID")),
    )


def is_in_reconcile(fields: Fields) -> bool:
    return _layout_of(fields).is_in_reconcile


def _layout_of(fields: Fields) -> _Layout:
    names = tuple(fields)
    if len("".join(names)) > _MOST_FIELDS * 20:
        names = tuple(name for name in names if len(name) < 40)[:_MOST_FIELDS]
    return _layout(names)


@lru_cache(maxsize=1024)
def _layout(names: tuple[str, ...]) -> _Layout:
    spelled = {_PUNCTUATION.sub("", name.lower()): name for name in names}
    spelled |= {name: name for name in names if name in spelled}

    def first(candidates: tuple[str, ...]) -> str:
        return next((spelled[name] for name in candidates if name in spelled), "")

    is_in_reconcile = "reconcileID" in names or "Request.Name" in names or "request.name" in names
    # Beside the request, "name" is some other object's.
    path = "" if "requestname" in spelled else first(_PATHS)
    name, namespace = first(_NAMES), first(_NAMESPACES)
    # Both may be named after the kind: "Memcached.Name" and "Memcached.Namespace".
    pair = next((f for f in spelled if f.endswith("name") and f"{f}space" in spelled), "")
    if pair and not (namespace or path):
        if not name:  # `_named_after_kind` finds it, if it is the object's.
            namespace = spelled[f"{pair}space"]
        elif name == spelled.get("name"):  # Beside them, a bare "name" is some other object's.
            name, namespace = spelled[pair], spelled[f"{pair}space"]
    return _Layout(name, namespace, path, first(_KINDS), first(_RECONCILERS), is_in_reconcile)


def _object(record: Record, layout: _Layout, kind: str) -> tuple[str, str]:
    fields = record.fields
    reference = fields.get(kind)
    if isinstance(reference, dict) and "name" in reference:
        return _split(reference)
    namespace, name = _split(fields[layout.path]) if layout.path else ("", "")
    if not name:
        name = _text(fields.get(layout.name))
        if "/" in name or not name:
            namespace, name = _split(name or _named_after_kind(record))
    return namespace or _text(fields.get(layout.namespace)), name


def _named_after_kind(record: Record) -> Any:
    """Scaffolded controllers log the object under its kind: "memcached": "shop/cache".

    The kind may be abbreviated, so beside a namespace, the only value like a name is the object's.
    """
    context = f"{record.logger} {record.message}"[:MAX_NAME].lower().replace(" ", "")
    namespace = record.fields.get("namespace")
    is_namespaced = isinstance(namespace, str) and _OBJECT_NAME.fullmatch(namespace)
    names = []
    for field, value in record.fields.items():
        label = field.lower()
        if label in _NOT_OBJECTS:
            continue
        if isinstance(value, dict):
            # With a verb, it is a request that an Ansible operator's proxy serves.
            if ("name" in value or "Name" in value) and "Verb" not in value:
                return value
        elif isinstance(value, str) and value not in _NO_NAMES and not _ATTRIBUTE.search(label):
            is_kind = len(label) > 2 and label.removesuffix("name").rstrip("._") in context
            # ECK abbreviates the kind: "es_name".
            is_kind |= label.endswith("_name") and "namespace" in record.fields
            if _PATH.fullmatch(value) or (is_kind and " " not in value):
                return value
            if is_namespaced and _OBJECT_NAME.fullmatch(value) and not _CONTEXT.search(label):
                names.append(value)
    return names[0] if len(names) == 1 else ""


def _split(reference: Any) -> tuple[str, str]:
    """Namespace and name of "ns/name", of a JSON object, or of a struct as Go prints it."""
    if isinstance(reference, dict):
        reference = reference.get("NamespacedName", reference)
    if isinstance(reference, dict):
        return (
            _text(reference.get("namespace") or reference.get("Namespace")),
            _text(reference.get("name") or reference.get("Name")),
        )
    text = _text(reference)
    if "{" in text:
        namespace, name = _PRINTED_NAMESPACE.search(text), _PRINTED_NAME.search(text)
        return namespace[1] if namespace else "", name[1] if name else ""
    if "://" in text:
        return "", ""  # A URL names no object, and its pieces may be credentials.
    rest, _, last = text.rpartition("/")
    return rest.rpartition("/")[2], last


def _text(value: Any) -> str:
    return value if isinstance(value, str) and len(value) <= MAX_NAME else ""
