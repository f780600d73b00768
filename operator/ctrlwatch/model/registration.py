"""A WatchedController's spec and the configuration file, as users write them."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Any, Literal, TypeVar

import msgspec
from msgspec import Struct

from ctrlwatch.model.settings import ConfigError
from ctrlwatch.model.text import printable

GROUP = "ctrlwatch.dev"
VERSION = "v1alpha1"
KIND = "WatchedController"
PLURAL = "watchedcontrollers"
COMPONENT = "ctrlwatch"
"""The reporter of its own Events."""


class _Written(Struct, frozen=True, rename="camel", forbid_unknown_fields=True, omit_defaults=True):
    pass


class Requirement(_Written, frozen=True):
    key: str
    operator: Literal["In", "NotIn", "Exists", "DoesNotExist"]
    values: tuple[str, ...] = ()

    def matches(self, labels: Mapping[str, str]) -> bool:
        present = labels.get(self.key) in self.values if self.values else self.key in labels
        return present == (self.operator in ("In", "Exists"))


class Selector(_Written, frozen=True):
    match_labels: dict[str, str] = {}
    match_expressions: tuple[Requirement, ...] = ()

    def matches(self, labels: Mapping[str, str]) -> bool:
        return self.match_labels.items() <= labels.items() and all(
            requirement.matches(labels) for requirement in self.match_expressions
        )


class LeaseName(_Written, frozen=True):
    name: str
    namespace: str = ""


class MutedSubject(_Written, frozen=True):
    kind: str = ""
    namespace: str = ""
    name: str = ""


class MuteEntry(_Written, frozen=True):
    reason: str = ""
    subject: MutedSubject | None = None
    comment: str = ""
    expires: str = ""


class PatternSignal(StrEnum):
    RECONCILE_STARTED = "ReconcileStarted"
    RECONCILE_SUCCEEDED = "ReconcileSucceeded"
    RECONCILE_FAILED = "ReconcileFailed"
    LEASE_ACQUIRED = "LeaseAcquired"
    LEASE_FAILED = "LeaseFailed"
    LEASE_LOST = "LeaseLost"
    CRASHED = "Crashed"


class Pattern(_Written, frozen=True):
    """A user's own wording. Named groups: name, namespace, reconciler, kind and error."""

    literal: str
    regex: str
    signal: PatternSignal


class MetricsEndpoint(_Written, frozen=True):
    port: int | str
    path: str = "/metrics"
    scheme: Literal["http", "https"] = "http"
    authenticate: bool = False
    """Send the token of the separate scraping identity. Trusted registrations over HTTPS only."""


class WatchedKind(_Written, frozen=True):
    api_version: str
    kind: str
    namespace: str = ""


class Config(_Written, frozen=True):
    """The file given with --config, and the part of a registration that it shares."""

    thresholds: dict[str, dict[str, str | int]] = {}
    mute: tuple[MuteEntry, ...] = ()
    patterns: tuple[Pattern, ...] = ()


class Spec(Config, frozen=True):
    preset: str = ""
    selector: Selector | None = None
    namespace: str = ""
    containers: tuple[str, ...] = ()
    lease: LeaseName | None = None
    metrics: MetricsEndpoint | None = None
    fights: tuple[WatchedKind, ...] = ()


Written = TypeVar("Written", bound=Config)


def convert(document: Any, shape: type[Written]) -> Written:
    """Checks parsed YAML or JSON against a shape."""
    try:
        return msgspec.convert(document, shape)
    except msgspec.ValidationError as error:
        raise ConfigError(printable(str(error))) from None
