"""What the operator's three ConfigMaps hold. docs/commands.md describes it for users.

Later releases must read this format. A field may be added if it has a default; any other change
needs a new version, and a reader for the old one.
"""

import base64
import gzip
import zlib
from collections.abc import Mapping
from datetime import UTC, datetime

import msgspec
from msgspec import Struct

from ctrlwatch.kube.port import Body
from ctrlwatch.kube.resources import Resource
from ctrlwatch.model.registration import GROUP
from ctrlwatch.model.times import parse_time
from ctrlwatch.outputs.reports.record import FindingRecord, Plain, StoredMute, Time, time_of
from ctrlwatch.outputs.unread import Unread

CONFIG_MAPS = Resource("ConfigMap", "", "v1", "configmaps")
CONTENT_LABEL = f"{GROUP}/holds"
FINDINGS, HISTORY, MUTES = "findings", "history", "mutes"
"""The values of that label, and the endings of the ConfigMaps' names."""
KEY = "findings.json.gz"
VERSION = 1
LARGEST_JSON = 8 << 20
REWRITE_SECONDS = 60
"""The open findings are written at least this often, which shows that the operator is alive."""


class UnreadableError(ValueError):
    """The message continues the name of the ConfigMap."""


class Listing(Plain, frozen=True):
    """The content of the ConfigMap of open findings, or of that of the history."""

    version: int
    written: Time
    release: str
    findings: tuple[FindingRecord, ...] = ()
    left_out: int = 0
    """Findings for which there was no room."""
    alerting_left_out: int = 0
    """Those among them that alert."""
    crowded: tuple[str, ...] = ()
    """The namespaces, or else the reasons, that most of those belong to."""
    complete_since: Time | None = None
    """For the history: it lacks nothing that a running operator saw end after this time."""
    unread: Unread | None = None
    """For the open findings. None if an earlier release wrote them."""


class _Versioned(Struct):
    version: int


def encode(value: object) -> bytes:
    """Times are stored to the second."""
    return msgspec.json.encode(value, enc_hook=_as_datetime)


def _as_datetime(time: Time) -> datetime:
    return datetime.fromtimestamp(max(int(time), 0), UTC)


def _as_time(_type: type, text: object) -> Time | None:
    return time_of(parse_time(str(text)))


def compress(listing: Listing) -> bytes:
    return gzip.compress(encode(listing), 6, mtime=0)


def content(compressed: bytes) -> Body:
    """The fields of the ConfigMap."""
    return {"binaryData": {KEY: base64.b64encode(compressed).decode()}}


def read_listing(config_map: Body) -> Listing:
    """Raises UnreadableError."""
    try:
        compressed = base64.b64decode(config_map["binaryData"][KEY])
        text = zlib.decompressobj(wbits=31).decompress(compressed, 2 * LARGEST_JSON)
        version = msgspec.json.decode(text, type=_Versioned).version
        if version == VERSION:
            return msgspec.json.decode(text, type=Listing, dec_hook=_as_time)
    except KeyError:
        raise UnreadableError(f"has no {KEY}") from None
    except (ValueError, zlib.error, RecursionError) as error:
        raise UnreadableError(f"is damaged: {error}") from None
    raise UnreadableError(f"has the format {version} of a later release, not {VERSION}")


def read_mutes(config_map: Body) -> tuple[dict[str, StoredMute], Mapping[str, str]]:
    """The mutes by finding id, and what is wrong with each other key."""
    mutes, faults = {}, {}
    for finding_id, text in (config_map.get("data") or {}).items():
        try:
            mutes[finding_id] = msgspec.json.decode(text, type=StoredMute, dec_hook=_as_time)
        except (ValueError, RecursionError) as error:
            faults[finding_id] = str(error)
    return mutes, faults
