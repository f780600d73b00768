"""Finds the object that an error says is missing."""

import re
from collections.abc import Iterable
from functools import lru_cache

from ctrlwatch.model.refs import ObjectRef
from ctrlwatch.model.text import is_name

_BUILT_IN = {
    spelling: kind
    for kind in ("Secret", "ConfigMap", "Service", "ServiceAccount", "PersistentVolumeClaim")
    for spelling in (kind.lower(), f"{kind.lower()}s")
}
_GONE = r"(?:(?:was|is) )?(?:not found|does not exist|is missing)"
_NAME = r"(?:(?P<namespace>[a-z0-9-]{1,63}+)/)?(?P<name>[a-z0-9][a-z0-9.-]{0,252}+)"
# The API server's wording, a cache's, and the commonest of controllers' own.
_NOT_FOUND = re.compile(rf"""\b(?P<kind>[A-Za-z][\w.-]{{0,200}}+) (["']?){_NAME}\2:? {_GONE}""")
_NAMESPACE = re.compile(r"""\b(?:in|from) (?:the )?namespace [\\"']*([a-z0-9][a-z0-9-]{0,62})""")


def missing_referent(
    error: str, subject: ObjectRef, references: Iterable[ObjectRef] = ()
) -> ObjectRef | None:
    """Its kind may have an API group. Unless the error or `subject`'s references tell its
    namespace, it is taken to be that of `subject`."""
    found = _named_in(error)
    if found is None:
        return None
    kind = found.kind.lower().partition(".")[0]
    is_itself = subject.kind.lower() in (kind, kind.removesuffix("s"), kind.removesuffix("es"))
    if found.name == subject.name and is_itself:
        return None
    told = (each.namespace for each in references if each.name == found.name)
    namespace = found.namespace or next(told, "") or subject.namespace
    is_global = kind.startswith("cluster") and kind not in ("cluster", "clusters")
    is_global |= kind.endswith(("class", "classes"))
    return found._replace(namespace="" if is_global else namespace)


def is_built_in(kind: str) -> bool:
    return kind.lower() in _BUILT_IN


@lru_cache(maxsize=10_000)
def _named_in(error: str) -> ObjectRef | None:
    """The last, since an error ends with its cause."""
    for match in reversed(list(_NOT_FOUND.finditer(error.replace("\\", "")))):
        kind, is_quoted = match["kind"], match[2] == '"'
        # Any other word may be no kind at all: "key", "chart", "user".
        is_kind = is_quoted and "." in kind.strip(".")
        is_named = bool(match[2] or match["namespace"]) or not match["name"].isalpha()
        if (is_kind or is_built_in(kind)) and is_named and is_name(kind) and is_name(match["name"]):
            kind = _BUILT_IN.get(kind.lower(), kind)
            places = [match["namespace"] or "", *_NAMESPACE.findall(error)[-1:]]
            return ObjectRef(kind, next(filter(None, places), ""), match["name"])
    return None
