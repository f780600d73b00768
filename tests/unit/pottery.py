"""Custom resources and their Events, fed to a World as a watch would."""

from ctrlwatch.model.refs import ObjectRef
from ctrlwatch.model.status_signals import StatusGone
from ctrlwatch.model.times import format_time
from ctrlwatch.model.write_signals import ApiKind, ObjectChanged
from ctrlwatch.objects.statuses import object_status, warning_event
from tests.unit.world import World

API = "pottery.example.com/v1"
NO_SECRET = 'reading the recipe: secrets "glaze" not found'


def ready(status="True", reason="", message="", **more):
    return {
        "conditions": [{"type": "Ready", "status": status, "reason": reason, "message": message}]
    } | more


def failed(message=NO_SECRET, **more):
    return ready("False", "FiringFailed", message, **more)


def waiting(message=""):
    return ready("False", "Pending", message)


class Pottery(World):
    """shop-operator is registered, and writes every status."""

    def __init__(self, *thresholds, register=True, **options):
        super().__init__(*thresholds, **options)
        self.see("*")
        self._metadata = {}
        if register:
            self.register()

    def put(self, name, status=None, *, kind="Kiln", namespace="shop", spec=None, **metadata):
        """With a status, the controller has written it. Any other part is the user's write."""
        time, key = format_time(self.now), (kind, namespace, name)
        known = self._metadata.setdefault(key, {"creationTimestamp": time, "generation": 1})
        writer = metadata.pop("manager", "shop-operator")
        writes = known.setdefault("writes", {"spec": {"manager": "kubectl", "time": time}})
        if "generation" in metadata:
            writes["spec"] = {"manager": "kubectl", "time": time}
        elif status:
            writes["status"] = {"manager": writer, "subresource": "status", "time": time}
        if owner := metadata.pop("owner", None):
            known["ownerReferences"] = [{"apiVersion": API, "kind": owner[0], "name": owner[1]}]
        known |= {"name": name, "namespace": namespace, "managedFields": [*writes.values()]}
        known |= metadata
        body = {"metadata": known, "spec": spec, "status": status}
        self.engine.feed(object_status(ApiKind(kind, API), body, self.now))

    def delete(self, name, kind="Kiln", namespace="shop"):
        api_kind, ref = ApiKind(kind, API), ObjectRef(kind, namespace, name)
        self._metadata.pop(ref, None)
        self.observe(StatusGone, api_kind, ref)
        self.observe(ObjectChanged, api_kind, ref, "DELETED", {"name": name})

    def warn(self, name, message, *, kind="Kiln", count=1, since=None, event="e", api=API, **more):
        body = {
            "metadata": {"name": f"{name}.{event}", "namespace": "shop"},
            "involvedObject": {"apiVersion": api, "kind": kind, "namespace": "shop", "name": name},
            "type": "Warning",
            "reason": "FailedFiring",
            "message": message,
            "source": {"component": "potter"},
            "count": count,
            "firstTimestamp": format_time(since or self.now),
            "lastTimestamp": format_time(self.now),
        }
        self.engine.feed(warning_event(body | more, self.now))
