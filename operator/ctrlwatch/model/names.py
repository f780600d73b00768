"""Matches the names that one controller goes by: its pod's, its reconciler's and its kind's."""

import re
from functools import lru_cache

_DECORATION = re.compile(r"controllers?|reconciler|operator|manager|[^a-z0-9]")
# What scaffolds call their binary, and what client libraries send unless told otherwise.
_GENERIC = frozenset(
    ("", "main", "app", "unknown", "kopf", "openapigenerator", "gohttpclient", "pythonrequest")
) | {"fabric8kubernetesclient", "okhttp"}


@lru_cache(maxsize=4096)
def stem(name: str) -> str:
    """The same for the kind "Gadget", the reconciler "gadgets" and the pod "gadget-operator"."""
    return _DECORATION.sub("", name.lower()).removesuffix("s")


def is_generic(manager: str) -> bool:
    return stem(manager) in _GENERIC
