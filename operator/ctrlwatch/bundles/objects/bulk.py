"""Cuts from an object's YAML the parts that no check reads, so that they need no parsing."""

import re

from ctrlwatch.model.write_signals import ApiKind
from ctrlwatch.objects.statuses import has_status_to_read

_SUBTREE = rb":(?:\n\1[ -].*|\n$)++"
_ANYWHERE = re.compile(
    rb"\n( ++)(?:images|volumes|volumeMounts|env|args|command|tolerations|affinity"
    rb"|securityContext|resources|(?:liveness|readiness|startup)Probe)%b" % _SUBTREE,
    re.MULTILINE,
)
_FIELDS = re.compile(rb"\n( ++)fieldsV1%b" % _SUBTREE, re.MULTILINE)
_IN_A_POD = re.compile(
    rb"\n( ++)(?:(?:annotations|ports|podIPs|hostIPs|nodeSelector|imagePullSecrets|lifecycle)%b"
    rb"|(?:image(?:ID|PullPolicy)?|containerID|terminationMessageP\w++|dnsPolicy|enableServiceLinks"
    rb"|pr(?:eemption|iority)\w*+|schedulerName|qosClass|resourceVersion): [\w./:@-]++(?=\n))"
    % _SUBTREE,
    re.MULTILINE,
)
_LARGE_BYTES = 2000
# What objects/health.py looks for in a part of a status, and objects/specs.py in one of a spec.
_HEALTH_KEYS = (
    b"onditions:",
    b"hase:",
    b"tate:",
    b"tatus:",
    b"ealth:",
    b"ealthy:",
    b"eady:",
    b"rror:",
)
_REFERENCE_KEYS = (b"Ref", b"dependsOn")


def without_bulk(kind: ApiKind, text: bytes) -> bytes:
    status = b""
    if has_status_to_read(kind):
        # Before Kubernetes 1.22, only its fields tell that a manager wrote the status.
        text = _FIELDS.sub(b"" if b" subresource: status" in text else _top_fields, text)
        if len(text) > _LARGE_BYTES:
            text = _pruned(text, b"status", rb"  ", _HEALTH_KEYS)
            text = _pruned(text, b"spec", rb"    |  (?=\w++:\n *- )", _REFERENCE_KEYS)
        text, key, rest = text.partition(b"\n%bstatus:" % (b"  " * text.startswith(b"  ")))
        status = key + rest
    else:
        text = _FIELDS.sub(b"", text)
    cut = _ANYWHERE.sub(b"", text) + status
    cut = _IN_A_POD.sub(b"", cut) if kind.name == "Pod" else cut
    return cut if cut.endswith(b"\n") else cut + b"\n"


def _top_fields(fields: re.Match[bytes]) -> bytes:
    keys = re.findall(rb"\n%b  f:\w++:" % fields[1], fields[0])
    return b"\n%bfieldsV1:" % fields[1] + b"".join(key + b" {}" for key in keys)


def _pruned(text: bytes, section: bytes, depth: bytes, needed: tuple[bytes, ...]) -> bytes:
    """Each part of the section at that depth becomes `1`, unless it holds a needed word."""
    indent = b"  " * text.startswith(b"  ")
    above, key, below = text.partition(b"\n%b%b:" % (indent, section))
    end = re.search(rb"\n%b\S" % indent, below)
    inside, rest = (below[: end.start()], below[end.start() :]) if end else (below, b"")

    def cut(part: re.Match[bytes]) -> bytes:
        is_needed = any(map(part[0].__contains__, needed))
        return part[0] if is_needed else b"\n%b%b: 1" % part.group(1, 2)

    parts = re.compile(rb"\n(%b(?:%b))(\w++)%b" % (indent, depth, _SUBTREE), re.MULTILINE)
    return above + key + parts.sub(cut, inside) + rest
