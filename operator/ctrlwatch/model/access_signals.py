"""Asks whether a controller may write objects, and answers."""

from typing import NamedTuple

from ctrlwatch.model.object_signals import ObjectSignal
from ctrlwatch.model.refs import Controller, ObjectRef
from ctrlwatch.model.write_signals import ApiKind


class Reach(NamedTuple):
    """A controller, and the objects of one kind in one namespace."""

    controller: Controller
    kind: ApiKind
    namespace: str


class MayWrite(NamedTuple):
    """Asks about the ServiceAccount of one of the controller's pods."""

    reach: Reach
    pod: ObjectRef


class WriteAccessReviewed(ObjectSignal, frozen=True):
    reach: Reach
    allowed: bool
    to_anything: bool = False
    """It may write every kind, so its access does not show what it is for."""
