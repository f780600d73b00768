"""What detectors need to know of an error's text, beyond its cause."""

import re
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from ctrlwatch.logs.meaning.causes import ErrorKind, cause_of, kind_of
from ctrlwatch.logs.meaning.servers import names_another_server
from ctrlwatch.model.finding import Grant
from ctrlwatch.model.reasons import Symptom
from ctrlwatch.model.refs import ObjectRef, qualified_resource
from ctrlwatch.model.text import is_name, printable


class Refusal(StrEnum):
    FORBIDDEN = "forbidden"
    UNAUTHORIZED = "unauthorized"
    ADMISSION = "refused by admission"


class Denial(NamedTuple):
    """A part that the error does not tell, or that is no valid name, is empty."""

    refusal: Refusal
    user: str = ""
    verb: str = ""
    resource: str = ""
    group: str = ""
    namespace: str = ""
    cluster_wide: bool = False
    role_would_help: bool = False

    @property
    def qualified_resource(self) -> str:
        return qualified_resource(self.resource, self.group)

    @property
    def managed_cluster(self) -> str:
        """The cluster whose agent was refused, on an Open Cluster Management hub."""
        agent = _AGENT.fullmatch(self.user)
        return agent[1] if agent else ""

    @property
    def advice_for_agent(self) -> str:
        """Empty for other users. A role would undo a denial that may be meant."""
        return self.managed_cluster and (
            "The hub gives its agents their access, and takes it from a cluster that it denies, "
            f"so grant nothing. See whether it still accepts {self.managed_cluster} and, if so, "
            "read its registration controller's log."
        )

    @property
    def grant(self) -> Grant | None:
        """The access that was refused, where a role would help."""
        verbs = ("get", "list", "watch") if self.verb in ("list", "watch") else (self.verb,)
        grant = Grant(self.user, verbs, self.group, self.resource, self.namespace)
        return grant if self.role_would_help and self.verb else None


_LEASE_VERBS = ("get", "update", "patch")
_REFUSALS: dict[ErrorKind | None, Refusal] = {
    **dict.fromkeys((ErrorKind.RBAC, ErrorKind.FORBIDDEN), Refusal.FORBIDDEN),
    **dict.fromkeys(
        (ErrorKind.ADMISSION, ErrorKind.QUOTA, ErrorKind.TERMINATING), Refusal.ADMISSION
    ),
    ErrorKind.UNAUTHORIZED: Refusal.UNAUTHORIZED,
}
_SYMPTOMS: dict[ErrorKind | None, Symptom] = {
    ErrorKind.PANIC: Symptom.PANIC,
    ErrorKind.NOT_SERVED: Symptom.KIND_MISSING,
    ErrorKind.UNREACHABLE: Symptom.UNREACHABLE,
}
_CANNOT = re.compile(
    r'User "(?P<user>[^"]{1,300})" cannot (?P<verb>\w+|\*) '
    r'(?:resource "(?P<resource>[^"]*)" in API group "(?P<group>[^"]*)"'
    # Before Kubernetes 1.12: `cannot list ingresses.extensions`.
    r"|(?:all )?(?P<old_resource>[a-z0-9]+)(?:\.(?P<old_group>[a-z0-9.-]+))?)"
    r'(?: in (?:the namespace|project) "(?P<namespace>[^"]*)"|(?P<cluster> at the cluster scope))?'
)
_AGENT = re.compile(r"system:open-cluster-management:([^:]+):[^:]+")
_ABOUT_THE_API = re.compile(r"(?i)watch|informer|reflector|observer|/api/v1/namespaces/|/apis/")
_UNEXPLAINED = re.compile(r"unknown(?: \(get [a-z0-9.-]{1,253}\))?")
_REQUESTED = re.compile(r"\((?:get|list|watch) ([a-z0-9][a-z0-9.-]{0,252})\)")
_LOCK_URL = re.compile(r"/namespaces/([^/\s]+)/(?:leases|configmaps|endpoints)/([^/?\s\"]+)")
_LOCK_NAME = re.compile(r'(?:leases\.coordination\.k8s\.io|configmaps|endpoints) "([^"]+)"')
_VARYING = re.compile(
    r"\"[^\"]{0,300}\"|'[^']{0,300}'|\b\w+://\S+|\[[^\]]{0,300}\]|[^\s\d,()=/]{0,100}+[\d/]\S*"
)
_WAIT = re.compile(
    r"\bnot (?:yet\b|ready\b|\w{1,20}+ yet\b)|\bstill (?:attached|in use|remain|being)\b"
    r"|\bin progress\b|^[Ww]aiting (?:for|on) "
)
_COMPARED = 400


def denial(error: str) -> Denial | None:
    kind = kind_of(error)
    if kind is ErrorKind.RBAC and (cannot := _CANNOT.search(error.replace("\\", ""))):
        user, namespace = (_name(cannot[part]) for part in ("user", "namespace"))
        logged_group = cannot["group"] or cannot["old_group"] or ""
        verb, resource, group = map(
            _rule_word, (cannot["verb"], cannot["resource"] or cannot["old_resource"], logged_group)
        )
        cluster_wide = bool(cannot["cluster"])
        complete = bool(user and resource and group == logged_group and (namespace or cluster_wide))
        # Anonymous means lost credentials. Nodes and a hub's agents get their access otherwise.
        is_managed = user.startswith("system:node:") or _AGENT.fullmatch(user)
        helps = complete and user != "system:anonymous" and not is_managed
        return Denial(
            Refusal.FORBIDDEN, user, verb, resource, group, namespace, cluster_wide, helps
        )
    if kind is ErrorKind.RBAC and "to lease resource" in error:  # The Java Operator SDK's check
        return Denial(Refusal.FORBIDDEN, verb="get", resource="leases")
    return Denial(_REFUSALS[kind]) if kind in _REFUSALS else None


def _name(text: str | None) -> str:
    return text if text and is_name(text) else ""


def _rule_word(text: str | None) -> str:
    """A verb, group or resource. It may be a wildcard, or have a subresource."""
    parts = (text or "").split("/", 1)
    return "/".join(parts) if all(part == "*" or is_name(part) for part in parts) else ""


def own_denial(error: str, logger: str = "") -> Denial | None:
    """A cloud or a registry also says "Forbidden", so the error must be about the API server."""
    denied = denial(error)
    if denied is None or is_heartbeat_denied(error):
        return None
    is_api = denied.refusal is not Refusal.ADMISSION and _ABOUT_THE_API.search(f"{logger} {error}")
    return denied if is_api or kind_of(error) is ErrorKind.RBAC else None


def is_conflict(error: str) -> bool:
    return kind_of(error) is ErrorKind.CONFLICT


@lru_cache(maxsize=256)
def is_a_wait(error: str) -> bool:
    """Many controllers return an error to wait: for DNS, for a pod, for a volume to detach."""
    return _WAIT.search(error) is not None


def is_unexplained_refusal(error: str) -> bool:
    """What client-go makes of a watch's 403, whose body it does not read."""
    return _UNEXPLAINED.fullmatch(error) is not None


def is_not_served(error: str) -> bool:
    return kind_of(error) is ErrorKind.NOT_SERVED


def symptom(error: str) -> Symptom | None:
    if is_heartbeat_denied(error):
        return Symptom.LEASE_DENIED
    return None if is_another_server_down(error) else _SYMPTOMS.get(kind_of(error))


def is_another_server_down(error: str) -> bool:
    """A call got no answer, but it was no call to the API server."""
    return kind_of(error) is ErrorKind.UNREACHABLE and names_another_server(error)


def is_heartbeat_denied(error: str) -> bool:
    """A call on one named Lease, such as an agent's heartbeat, was refused by RBAC."""
    denied = denial(error)
    return denied is not None and denied.resource == "leases" and denied.verb in _LEASE_VERBS


def cause_key(error: str) -> str:
    """For Description.error_cause."""
    cause = cause_of(error)
    return cause.key if cause else ""


def requested_resource(error: str) -> str:
    found = _REQUESTED.search(error)
    return found[1] if found else ""


def lock_in(error: str) -> ObjectRef | None:
    """The lock that a failed call was about, where its error tells."""
    error = error.replace("\\", "")
    if url := _LOCK_URL.search(error):
        return ObjectRef("Lease", url[1], url[2])
    name, denied = _LOCK_NAME.search(error), denial(error)
    if name and denied and denied.namespace:
        return ObjectRef("Lease", denied.namespace, name[1])
    return None


def normalised(error: str, *names: str) -> str:
    """The error without its names and numbers, so that one fault reads alike on every object."""
    # Secrets first: a word that marks one may be among those taken out.
    error = printable(error, _COMPARED)
    for name in names:
        error = _without_word(error, name) if name else error
    return _without_varying(error)


def _without_word(text: str, word: str) -> str:
    first, *rest = text.split(word)
    for piece in rest:
        inside_another = first[-1:].isalnum() or piece[:1].isalnum()
        first += (word if inside_another else "0") + piece
    return first


@lru_cache(maxsize=1024)
def _without_varying(error: str) -> str:
    return " ".join(_VARYING.sub("*", error).split()[:30])
