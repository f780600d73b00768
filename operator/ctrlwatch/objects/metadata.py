"""Reads from an object's metadata alone who owns it, and who has just written it."""

import struct
from typing import NamedTuple

import msgspec

from ctrlwatch.model.refs import ObjectRef
from ctrlwatch.model.write_signals import ApiKind
from ctrlwatch.objects.fields import Body

MOST_MANAGERS = 32
"""The newest entries of managedFields are compared. Server-side apply may add any number."""
_LONGEST_OWNER = 1000
_ENTRY = struct.Struct("qqq")
"""Hashes of an entry's manager, fields and time, enough to tell whether a write changed it."""


class Owner(NamedTuple):
    kind: ApiKind
    name: str
    uid: str

    def ref(self, namespace: str) -> ObjectRef:
        """An owner is in the namespace of what it owns, unless it is cluster-scoped."""
        return ObjectRef(self.kind.name, namespace, self.name)


class Writer(NamedTuple):
    manager: str = ""
    """Empty if unknown."""
    to_status: bool = False


class Comparison(NamedTuple):
    entries: bytes
    """A digest of managedFields, for the next comparison."""
    writer: Writer
    takes_over: bool
    """Two managers' field sets changed at once, so one took a field from the other."""


def owner_of(metadata: Body) -> Owner | None:
    """The owner that controls it, or else its first."""
    references = metadata.get("ownerReferences") or ()
    owner = max(references, key=lambda each: bool(each.get("controller")), default=None)
    # The API server limits the length of none of these.
    parts = ("kind", "apiVersion", "name", "uid")
    if owner is None or sum(len(owner.get(each, "")) for each in parts) > _LONGEST_OWNER:
        return None
    return Owner(ApiKind(owner["kind"], owner["apiVersion"]), owner["name"], owner.get("uid", ""))


def compare_managers(digest: bytes, metadata: Body) -> Comparison:
    """The writer is the manager of the newest entry.

    Entries count whole seconds, so among equally new ones, it is one that changed.
    """
    before, entries, candidates = set(_ENTRY.iter_unpack(digest)), [], []
    by_time = sorted(metadata.get("managedFields") or (), key=lambda each: each.get("time") or "")
    for managed in by_time[-MOST_MANAGERS:]:
        writer = Writer(managed.get("manager", ""), managed.get("subresource") == "status")
        time, fields = managed.get("time") or "", msgspec.json.encode(managed.get("fieldsV1"))
        entries.append((hash(writer), hash(fields), hash(time)))
        candidates.append((time, entries[-1] not in before, writer))
    differing = {entry[:2] for entry in before} ^ {entry[:2] for entry in entries}
    return Comparison(
        b"".join(_ENTRY.pack(*entry) for entry in entries),
        max(candidates)[2] if candidates else Writer(),
        takes_over=bool(before) and len({manager for manager, _ in differing}) > 1,
    )
