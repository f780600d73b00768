"""The test controllers' one kind, and what some faults need of the cluster."""

from tests.harness import objects
from tests.harness.api import Api

GROUP = "toys.example.com"
FINALIZER = f"{GROUP}/cleanup"
WEBHOOK = f"inspect.{GROUP}"
WEBHOOK_SERVICE = "inspector"
_WEBHOOKS = "ValidatingWebhookConfiguration"


def gadget(name: str, namespace: str, fault: str = "", **spec) -> dict:
    """Applying it again with no fault is the fix."""
    spec = {"size": "large", "fault": fault} | spec
    return objects.manifest(f"{GROUP}/v1", "Gadget", name, namespace, spec=spec)


def install(api: Api) -> None:
    """Installs the CRD, and a webhook that blocks the one request of the fault "webhook"."""
    api.apply(objects.crd(GROUP, "Gadget"))
    service = {"namespace": "quality", "name": WEBHOOK_SERVICE, "path": "/validate"}
    webhook = {
        "name": WEBHOOK,
        # There is no such Service, so the API server fails the call without connecting anywhere.
        "clientConfig": {"service": service},
        "objectSelector": {"matchLabels": {f"{GROUP}/inspect": "true"}},
        "rules": [
            {
                "apiGroups": [""],
                "apiVersions": ["v1"],
                "resources": ["configmaps"],
                "operations": ["CREATE"],
            }
        ],
        "sideEffects": "None",
        "admissionReviewVersions": ["v1"],
    }
    version = "admissionregistration.k8s.io/v1"
    api.apply(objects.manifest(version, _WEBHOOKS, WEBHOOK, webhooks=[webhook]))
    # Returns once the kind is served.
    api.list("Gadget")


def clean_up(api: Api) -> None:
    """Removes the webhook and every Gadget. Stop the controllers first."""
    api.delete(_WEBHOOKS, WEBHOOK)
    for metadata in (item["metadata"] for item in api.list("Gadget")):
        if metadata.get("finalizers"):
            unheld = {"finalizers": None}
            api.patch("Gadget", metadata["name"], metadata["namespace"], metadata=unheld)
    api.delete_all("Gadget")
