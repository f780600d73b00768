"""Reads Kubernetes objects from YAML or JSON, as `kubectl get` and `oc adm inspect` print them.

YAML is slow to load and takes fifty times its size in memory. So a list is loaded one item at a
time, only if that item may matter, and the bulky fields that no detector uses are cut first.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec

from ctrlwatch.bundles.objects import block_yaml
from ctrlwatch.bundles.objects.bulk import without_bulk
from ctrlwatch.bundles.objects.folder_kinds import NO_KIND
from ctrlwatch.bundles.objects.inventory import LARGEST_OBJECT_BYTES, may_matter
from ctrlwatch.bundles.objects.safe_yaml import DocumentError, load_yaml
from ctrlwatch.detectors.state.warnings import WORKLOADS
from ctrlwatch.model.write_signals import ApiKind
from ctrlwatch.objects.statuses import is_event

_ITEMS = b"\nitems:\n- "
_LONGEST_FRAME = 4096
_NEXT_KEY = re.compile(rb"\n(?=\w)")
_ABOUT = re.compile(rb"\n  (?:involvedObject|regarding):(?:\n    .*+)*?\n    kind: (\w++)")
_PLAIN_VALUE = re.compile(rb"""["']?([\w./-]{1,300})["']? *(?:[\n#]|\Z)""")


class Manifest(NamedTuple):
    item_kind: ApiKind
    """That of the object, or of a list's items. Its name is empty if they may be of any kind."""
    is_list: bool
    texts: Iterable[bytes]
    is_json: bool

    def objects(self, hints: list[bytes] | None = None) -> Iterator[tuple[ApiKind, Any]]:
        """Those that may matter. They are loaded one by one, which may raise DocumentError.

        `hints` takes the Warnings about workloads, unparsed, as the items of a YAML list.
        """
        for text in self.texts:
            kind = _json_kind(text) if self.is_json else _yaml_kind(text)
            kind = kind if kind.name else self.item_kind
            if kind.name and not may_matter(kind, text):
                continue
            if hints is not None and is_event(kind) and _is_about_a_workload(text):
                hints.append(b"-" + text[1:])
                continue
            body = _load_json(_bounded(text), Any) if self.is_json else _load_mapping(kind, text)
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
    above = (b"\n" + document[:_LONGEST_FRAME]).find(_ITEMS)
    if above >= 0:
        start = above + len(b"items:\n")
        # The search for the list's end starts at its last item, as it is slow.
        last = document.rfind(b"\n- ", start, document.find(b"\nkind:", start) + 1 or None)
        after = _NEXT_KEY.search(document, max(start, last))
        end = after.end() if after else len(document)
        kind = _yaml_kind(document[:above] + document[end:])
        if not kind.name:
            raise DocumentError("a list of objects that is cut off")
        is_idle = kind.name != "List" and not may_matter(_item_kind(kind, default), document)
        texts = () if is_idle else _yaml_items(document, start, end)
        return Manifest(_item_kind(kind, default), True, texts, False)
    kind = _yaml_kind(document)
    if not kind.name.endswith("List"):
        return Manifest(_item_kind(kind, default), False, [document], False)
    # A list that is empty, or indented in another way than kubectl's.
    listed = None if b"\nitems: []\n" in document else _load_mapping(kind, document).get("items")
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


def _is_about_a_workload(event: bytes) -> bool:
    about = event.startswith(b"  ") and _ABOUT.search(event)
    return bool(about and about[1].decode() in WORKLOADS)


def _json_kind(text: bytes) -> ApiKind:
    with suppress(DocumentError):
        head = _load_json(text, _JsonKind)
        return ApiKind(head.kind, head.api_version)
    return NO_KIND


def _load_mapping(kind: ApiKind, text: bytes) -> dict[str, Any]:
    text = without_bulk(kind, _bounded(text))
    with suppress(block_yaml.NotSimpleError):
        return block_yaml.load_mapping(text)
    match load_yaml(text):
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
