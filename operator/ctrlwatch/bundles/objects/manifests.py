"""Reads Kubernetes objects from YAML or JSON, as `kubectl get` and `oc adm inspect` print them.

YAML is slow to load and takes fifty times its size in memory. So a list is loaded one item at a
time, only if that item may matter, and the bulky fields that no detector uses are cut first.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec

from ctrlwatch.bundles.objects.folder_kinds import NO_KIND
from ctrlwatch.bundles.objects.inventory import LARGEST_OBJECT_BYTES, may_matter
from ctrlwatch.bundles.objects.safe_yaml import DocumentError, load_yaml
from ctrlwatch.model.write_signals import ApiKind

_BULK = re.compile(
    rb"\n( ++)(?:(?:fieldsV1|images|volumes|volumeMounts|env|args|command|tolerations|affinity"
    rb"|securityContext|resources|(?:liveness|readiness|startup)Probe):(?:\n\1[ -].*|\n$)++"
    rb"|(?:imageID|imagePullPolicy|containerID|terminationMessageP\w++|fieldsType|lastProbeTime)"
    rb": [\w./:@-]++(?=\n))",
    re.MULTILINE,
)
_ITEMS = re.compile(rb"^items:\n(?=- )", re.MULTILINE)
_NEXT_KEY = re.compile(rb"\n(?=\w)")
_PLAIN_VALUE = re.compile(rb"""["']?([\w./-]{1,300})["']? *(?:[\n#]|\Z)""")


class Manifest(NamedTuple):
    item_kind: ApiKind
    """That of the object, or of a list's items. Its name is empty if they may be of any kind."""
    is_list: bool
    texts: Iterable[bytes]
    is_json: bool

    def objects(self) -> Iterator[tuple[ApiKind, Any]]:
        """Those that may matter. They are loaded one by one, which may raise DocumentError."""
        for text in self.texts:
            kind = _json_kind(text) if self.is_json else _yaml_kind(text)
            kind = kind if kind.name else self.item_kind
            if kind.name and not may_matter(kind, text):
                continue
            body = _load_json(_bounded(text), Any) if self.is_json else _load_mapping(text)
            match body:
                case {"kind": str(name), "apiVersion": str(api_version)}:
                    yield ApiKind(name, api_version), body
                case _ if kind.name:
                    yield kind, body
                case {"metadata": dict()} if self.is_list:
                    raise DocumentError("a list of objects that do not name their kind")


class _JsonFrame(msgspec.Struct, rename="camel"):
    api_version: Any = ""
    kind: Any = ""
    items: list[msgspec.Raw] | None = None


class _JsonKind(msgspec.Struct, rename="camel"):
    api_version: str
    kind: str


def read_manifest(document: bytes, default: ApiKind) -> Manifest:
    """`default` is the kind of objects that name none."""
    if document.startswith(b"- "):
        return Manifest(default, True, _yaml_items(document, 0, len(document)), False)
    start = document[:100].lstrip()
    if start.startswith(b"["):
        return Manifest(default, True, map(bytes, _load_json(document, list[msgspec.Raw])), True)
    if start.startswith(b"{"):
        frame = _load_json(document, _JsonFrame)
        kind = ApiKind(str(frame.kind), str(frame.api_version))
        is_list = kind.name.endswith("List") or (not kind.name and frame.items is not None)
        texts = map(bytes, frame.items or ()) if is_list else [document]
        return Manifest(_item_kind(kind, default), is_list, texts, True)
    return _read_yaml(document, default)


def _item_kind(written: ApiKind, default: ApiKind) -> ApiKind:
    name = written.name.removesuffix("List")
    return ApiKind(name, written.api_version) if name else default


def _read_yaml(document: bytes, default: ApiKind) -> Manifest:
    if items := _ITEMS.search(document):
        after = _NEXT_KEY.search(document, items.end())
        end = after.end() if after else len(document)
        kind = _yaml_kind(document[: items.start()] + document[end:])
        if not kind.name:
            raise DocumentError("a list of objects that is cut off")
        is_idle = kind.name != "List" and not may_matter(_item_kind(kind, default), document)
        texts = () if is_idle else _yaml_items(document, items.end(), end)
        return Manifest(_item_kind(kind, default), True, texts, False)
    kind = _yaml_kind(document)
    if not kind.name.endswith("List"):
        return Manifest(_item_kind(kind, default), False, [document], False)
    # A list that is empty, or indented in another way than kubectl's.
    listed = None if b"\nitems: []\n" in document else _load_mapping(document).get("items")
    try:
        encoded = list(map(msgspec.json.encode, listed if isinstance(listed, list) else ()))
    except (TypeError, OverflowError):
        raise DocumentError("not a Kubernetes object") from None
    return Manifest(_item_kind(kind, default), True, encoded, True)


def _yaml_items(document: bytes, start: int, end: int) -> Iterator[bytes]:
    while start < end:
        stop = document.find(b"\n- ", start, end) + 1 or end
        yield b" " + document[start + 1 : stop]  # without its dash
        start = stop


def _yaml_kind(text: bytes) -> ApiKind:
    """Its name is empty unless both fields are written plainly."""
    text = b"\n" + text
    values = []
    for key in (b"kind: ", b"apiVersion: "):
        key = (b"\n  " if text.startswith(b"\n  ") else b"\n") + key  # noqa: PLW2901
        found = text.find(key)
        if found < 0 or not (match := _PLAIN_VALUE.match(text, found + len(key))):
            return NO_KIND
        values.append(match[1].decode())
    return ApiKind(*values)


def _json_kind(text: bytes) -> ApiKind:
    with suppress(DocumentError):
        head = _load_json(text, _JsonKind)
        return ApiKind(head.kind, head.api_version)
    return NO_KIND


def _load_mapping(text: bytes) -> dict[str, Any]:
    match load_yaml(_BULK.sub(b"", _bounded(text))):
        case [dict() as mapping]:
            return mapping
        case [] | [None]:
            return {}
    raise DocumentError("not a Kubernetes object")


def _load_json(text: bytes | msgspec.Raw, shape: Any) -> Any:
    try:
        return msgspec.json.decode(text, type=shape)
    except (ValueError, msgspec.DecodeError, RecursionError):
        raise DocumentError("not valid JSON") from None


def _bounded(text: Any) -> Any:
    if len(text) > LARGEST_OBJECT_BYTES:
        raise DocumentError(f"an object of over {LARGEST_OBJECT_BYTES >> 20} MB")
    return text
