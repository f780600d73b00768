"""Reads Kubernetes objects from YAML or JSON, as `kubectl get` and `oc adm inspect` print them.

YAML is slow to load and takes fifty times its size in memory. So the bulky fields that no detector
uses are cut from the text first, and a list is loaded one item at a time.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import msgspec

from ctrlwatch.bundles.objects.inventory import LARGEST_OBJECT_BYTES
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
_NEXT_ITEM = re.compile(rb"\n(?=- )")
_NEXT_KEY = re.compile(rb"\n(?=\w)")


class Manifest(NamedTuple):
    api_version: str
    kind: str
    """As written: "Node", "NodeList" or "List"."""
    objects: Iterable[Any]
    """Loaded as they are consumed, which may raise DocumentError."""

    @property
    def item_kind(self) -> ApiKind:
        """Its name is empty for a list of any kinds."""
        return ApiKind(self.kind.removesuffix("List"), self.api_version)

    def with_kinds(self) -> Iterator[tuple[ApiKind, Any]]:
        """An item of a typed list may leave its kind out."""
        for body in self.objects:
            match body:
                case {"kind": str(kind), "apiVersion": str(api_version)}:
                    yield ApiKind(kind, api_version), body
                case _:
                    yield self.item_kind, body


class _JsonFrame(msgspec.Struct, rename="camel"):
    api_version: str = ""
    kind: str = ""
    items: list[msgspec.Raw] | None = None


def read_manifest(document: bytes) -> Manifest:
    if document.startswith(b"- "):
        return _bare_list(_yaml_items(document, 0, len(document)))
    if document.startswith(b"["):
        items = _load_json(document, list[msgspec.Raw])
        return _bare_list(_load_json(_bounded(item), Any) for item in items)
    if document.lstrip().startswith(b"{"):
        frame = _load_json(document, _JsonFrame)
        pieces = frame.items or [] if frame.kind.endswith("List") else [msgspec.Raw(document)]
        objects = (_load_json(_bounded(piece), Any) for piece in pieces)
        return Manifest(frame.api_version, frame.kind, objects)
    return _read_yaml(document)


def _bare_list(objects: Iterable[Any]) -> Manifest:
    """As a support bundle holds custom resources, and as `jq .items` prints them."""

    def with_kind(body: Any) -> Any:
        if not (isinstance(body, dict) and "kind" in body):
            raise DocumentError("a list of objects that do not name their kind")
        return body

    return Manifest("v1", "List", map(with_kind, objects))


def _read_yaml(document: bytes) -> Manifest:
    objects: Iterable[Any]
    if items := _ITEMS.search(document):
        after = _NEXT_KEY.search(document, items.end())
        end = after.end() if after else len(document)
        frame = _load_mapping(document[: items.start()] + document[end:])
        if "kind" not in frame:
            raise DocumentError("a list of objects that is cut off")
        objects = _yaml_items(document, items.end(), end)
    else:
        frame = _load_mapping(document)
        objects = frame["items"] if isinstance(frame.get("items"), list) else [frame]
    return Manifest(str(frame.get("apiVersion")), str(frame.get("kind")), objects)


def _yaml_items(document: bytes, start: int, end: int) -> Iterator[Any]:
    while start < end:
        following = _NEXT_ITEM.search(document, start, end)
        stop = following.end() if following else end
        item = b" " + document[start + 1 : stop]  # without its dash
        if not (b"\n  type: Normal\n" in item and b"\n  kind: Event\n" in item):
            yield _load_mapping(item)
        start = stop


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
