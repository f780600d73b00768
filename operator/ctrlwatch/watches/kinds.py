"""Finds the kinds that the cluster serves, and asks which of them the caller may watch."""

from collections.abc import Sequence
from typing import NamedTuple

from ctrlwatch.kube.client import Api
from ctrlwatch.kube.port import ApiError, Body
from ctrlwatch.kube.resources import LEASES, Resource
from ctrlwatch.model.write_signals import ApiKind
from ctrlwatch.objects.deletions import NAMESPACE
from ctrlwatch.objects.kinds import KINDS
from ctrlwatch.objects.statuses import has_status_to_read, is_event
from ctrlwatch.watches.watch import malformed_as_api_error

CHECKED_KINDS = {
    name: Resource(name, kind.group, kind.version, kind.plural) for name, kind in KINDS.items()
} | {LEASES.kind: LEASES}
"""The kinds that have detectors of their own."""

_AGGREGATED = ",".join(
    f"application/json;g=apidiscovery.k8s.io;v={version};as=APIGroupDiscoveryList"
    for version in ("v2", "v2beta1")
)
_RULES_REVIEWS = "/apis/authorization.k8s.io/v1/selfsubjectrulesreviews"
# No namespace can have this name, so only what holds in the whole cluster applies to it.
_NO_NAMESPACE = "-"

# ExternalSecrets and SealedSecrets hold no plain data, so they are watched.
_SECRETS = ("secrets", "clustersecrets", "federatedsecrets")
_BUSY_BY_DESIGN = (
    *("events", "events.events.k8s.io", "leases.coordination.k8s.io"),
    *("endpoints", "endpointslices.discovery.k8s.io"),
)


class ServedKind(NamedTuple):
    resource: Resource
    namespaced: bool

    @property
    def kind(self) -> ApiKind:
        return ApiKind(self.resource.kind, self.resource.api_version)

    @property
    def holds_credentials(self) -> bool:
        """Even metadata would give these away: kubectl copies the data into an annotation."""
        return self.resource.plural in _SECRETS or self.resource.plural.endswith("tokens")

    def resources(self, namespaces: Sequence[str], *, cluster_scoped: bool) -> list[Resource]:
        """What is read of it: only metadata, unless its status or its text matters."""
        is_whole = self.kind == NAMESPACE or has_status_to_read(self.kind) or is_event(self.kind)
        resource = self.resource._replace(metadata_only=not is_whole)
        if self.namespaced:
            return [resource._replace(namespace=each) for each in namespaces or ("",)]
        return [resource] if cluster_scoped else []


WARNINGS = ServedKind(Resource("Event", "", "v1", "events", field_selector="type=Warning"), True)
"""Events of the newer API are in the same store, so they show here too."""


class Rules(NamedTuple):
    rules: list[Body]
    incomplete: bool
    """An authorizer other than RBAC may allow more, so only an attempt can tell."""

    def allow_watch(self, resource: Resource) -> bool:
        return self._allows(resource, "list") and self._allows(resource, "watch")

    def _allows(self, resource: Resource, verb: str) -> bool:
        wanted = {"verbs": verb, "apiGroups": resource.group, "resources": resource.plural}
        return any(
            not rule.get("resourceNames")
            and all(not {value, "*"}.isdisjoint(rule.get(key, ())) for key, value in wanted.items())
            for rule in self.rules
        )


async def served_kinds(api: Api) -> list[ServedKind]:
    """Each kind that can be watched, in its preferred version, but for those that are always busy.

    Raises ApiError.
    """
    kinds: dict[str, ServedKind] = {}
    for root in ("/api", "/apis"):
        listed = await api.get(root, accept=f"{_AGGREGATED},application/json")
        if listed.get("kind") != "APIGroupDiscoveryList":
            raise ApiError(406, "the API server cannot list all its kinds: that takes version 1.27")
        for group in listed.get("items") or ():
            name = group["metadata"].get("name", "")
            for version in group.get("versions") or ():
                for entry in version.get("resources") or ():
                    can_watch = {"list", "watch"} <= set(entry.get("verbs") or ())
                    if can_watch and entry.get("responseKind"):
                        kind, plural = entry["responseKind"]["kind"], entry["resource"]
                        resource = Resource(kind, name, version["version"], plural)
                        served = ServedKind(resource, entry["scope"] == "Namespaced")
                        kinds.setdefault(resource.qualified, served)
    return [served for key, served in kinds.items() if key not in _BUSY_BY_DESIGN]


async def own_rules(api: Api, namespace: str) -> Rules:
    """In that namespace or, without one, in the whole cluster. Raises ApiError."""
    review = await api.create(_RULES_REVIEWS, {"spec": {"namespace": namespace or _NO_NAMESPACE}})
    status = review["status"]
    return Rules(status.get("resourceRules") or [], bool(status.get("incomplete")))


async def list_error(api: Api, resource: Resource) -> ApiError | None:
    """Tries to list one object. Only an attempt asks every authorizer."""
    try:
        with malformed_as_api_error():
            await api.current_version(resource._replace(metadata_only=True))
    except ApiError as error:
        return error
    return None
