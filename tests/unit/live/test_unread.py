"""What the operator says that it may not read."""

from types import SimpleNamespace

from ctrlwatch.kube.port import ApiError
from ctrlwatch.kube.resources import Resource
from ctrlwatch.live.unread import unread_by
from ctrlwatch.outputs.unread import Unread
from ctrlwatch.watches.kinds import WARNINGS, ServedKind
from ctrlwatch.watches.source import ObjectSource


def served(kind, group):
    return ServedKind(Resource(kind, group, "v1", f"{kind.lower()}s"), True)


def source(*kinds, watched=()):
    made = ObjectSource(None, ())
    made.served = {each.kind: each for each in (*kinds, *watched)}
    made.watches = [SimpleNamespace(kind=each.kind, refused=False) for each in watched]
    return made


def test_only_custom_kinds_that_a_grant_would_open_count():
    kinds = [served(kind, "toys.example") for kind in ("Gadget", "Gizmo", "AccessToken")]
    watched = (WARNINGS, served("Mouse", "pets.example"))
    assert unread_by(source(*kinds, served("Deployment", "apps"), watched=watched)) == Unread(
        2, ("toys.example",)
    )


def test_warnings_count_by_themselves():
    assert unread_by(source(WARNINGS)) == Unread(warning_events=True)


def test_kinds_that_cannot_be_listed_are_not_taken_for_none():
    old_cluster = source()
    assert not unread_by(old_cluster).sentences(with_names=True)
    old_cluster.error = ApiError(406, "too old")
    assert "cannot list" in unread_by(old_cluster).sentences(with_names=True)[0]
