"""A real etcd and kube-apiserver, with RBAC, on loopback. Needs neither root nor Docker."""

import json
import shutil
from base64 import b64encode
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple, Self

import requests

from tests.harness.api import ApiError
from tests.harness.cluster import WATCHED_KINDS, Cluster
from tests.harness.objects import TTL_CONTROLLER_RULE
from tests.harness.pki import Authority
from tests.harness.processes import Process, free_port
from tests.harness.tools import tool

_AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "omitStages": ["RequestReceived"],
    "rules": [
        {
            "level": "Metadata",
            "userGroups": ["system:serviceaccounts"],
            "verbs": ["create", "update", "patch", "delete", "deletecollection"],
        }
    ],
}
# With no controller manager, nothing would create the accounts that this admission plugin wants.
_ALONE = ("--endpoint-reconciler-type=none", "--disable-admission-plugins=ServiceAccount")


class Write(NamedTuple):
    user: str
    verb: str
    resource: str
    """With its subresource: "watchedcontrollers/status"."""
    namespace: str
    name: str
    code: int


class ControlPlane(Cluster):
    """A context manager. `stop` and `start` keep the data, the address and the tokens."""

    def __init__(
        self,
        folder: Path,
        address: str = "127.0.0.1",
        port: int = 0,
        flags: Sequence[str] = _ALONE,
    ):
        self.authority = Authority(folder / "pki")
        self.serving = self.authority.issue("serving", "CN=server", [address])
        admin = self.authority.issue("admin", "CN=admin,O=system:masters")
        port = port or free_port()
        self._flags = [
            f"--bind-address={address}",
            f"--advertise-address={address}",
            f"--secure-port={port}",
            *flags,
        ]
        self._etcd_url = f"http://127.0.0.1:{free_port()}"
        self._processes: list[Process] = []
        server = f"https://{address}:{port}"
        super().__init__(folder, server, self.authority.certificate, admin)

    def __enter__(self) -> Self:
        with ExitStack() as if_start_fails:
            if_start_fails.callback(self.stop)
            self.start()
            if_start_fails.pop_all()
        return self

    def __exit__(self, *_) -> None:
        self.stop()

    def start(self) -> None:
        self.spawn("etcd", *self._etcd_flags())
        server = self.spawn("kube-apiserver", *self._server_flags())
        server.wait_until(self._is_ready, "the API server was ready")

    def stop(self) -> None:
        while self._processes:
            self._processes.pop().kill()

    def snapshot(self) -> Path:
        """A copy of etcd's data, for `restore`. The control plane restarts for it."""
        self.stop()
        copy = shutil.copytree(self.folder / "etcd", self.folder / f"etcd-{next(self._serial)}")
        self.start()
        return copy

    def restore(self, snapshot: Path) -> None:
        """Takes every object, and the revision, back to the snapshot."""
        self.stop()
        shutil.rmtree(self.folder / "etcd")
        snapshot.rename(self.folder / "etcd")
        self.start()

    def store(self, *bodies: dict) -> None:
        """Writes up to 128 objects straight into etcd, so that they keep their uid and status."""
        puts = {"success": [{"requestPut": _etcd_entry(body)} for body in bodies]}
        with requests.Session() as session:
            session.trust_env = False
            session.post(f"{self._etcd_url}/v3/kv/txn", json=puts, timeout=30).raise_for_status()

    def spawn(self, program: str, *flags: str) -> Process:
        """Starts a Kubernetes component that ends with the control plane."""
        log = self.folder / f"{program}-{next(self._serial)}.log"
        self._processes.append(Process([tool(program), *flags], log, self.environment()))
        return self._processes[-1]

    def controller_manager(self, namespace: str, account: str, *flags: str) -> Process:
        """A real kube-controller-manager that competes for NAMESPACE/kube-controller-manager."""
        self.grant(namespace, account, TTL_CONTROLLER_RULE)
        return self.spawn(
            "kube-controller-manager",
            f"--kubeconfig={self.kubeconfig_for(namespace, account)}",
            "--secure-port=0",
            "--controllers=ttl-controller",
            f"--leader-elect-resource-namespace={namespace}",
            *flags,
        )

    def writes(self, user: str = "") -> list[Write]:
        """Every write that a ServiceAccount has attempted, from the audit log."""
        whole_lines = (self.folder / "audit.log").read_text().split("\n")[:-1]
        writes = (_write(json.loads(line)) for line in whole_lines)
        # Asking for one's own permissions is a POST that stores nothing and needs no right.
        return [
            write
            for write in writes
            if user in ("", write.user) and write.resource != "selfsubjectrulesreviews"
        ]

    def reset(self) -> None:
        """Removes what the next test could see. Namespaces stay: nothing here finalizes them."""
        custom = filter(self.api.serves, ("WatchedController", *WATCHED_KINDS))
        for kind in (*custom, "Pod", "Node", "Lease", "Event"):
            self.api.delete_all(kind)
        for body in self.api.list("ConfigMap", labels="ctrlwatch.dev/holds"):
            self.api.delete("ConfigMap", body["metadata"]["name"], body["metadata"]["namespace"])

    def _is_ready(self) -> bool:
        try:
            self.api.request("GET", "/readyz")
        except (ApiError, requests.ConnectionError):
            return False
        return self.api.get("Namespace", "default") is not None

    def _etcd_flags(self) -> list[str]:
        return [
            f"--data-dir={self.folder / 'etcd'}",
            f"--listen-client-urls={self._etcd_url}",
            f"--advertise-client-urls={self._etcd_url}",
            "--listen-peer-urls=http://127.0.0.1:0",
            "--logger=zap",
        ]

    def _server_flags(self) -> list[str]:
        policy = self.folder / "audit-policy.json"
        policy.write_text(json.dumps(_AUDIT_POLICY))
        return [
            f"--etcd-servers={self._etcd_url}",
            # This etcd is too old for streamed lists, and plain watches fail with them on.
            "--feature-gates=WatchList=false",
            f"--tls-cert-file={self.serving.certificate}",
            f"--tls-private-key-file={self.serving.key}",
            f"--client-ca-file={self.ca_file}",
            "--authorization-mode=Node,RBAC",
            "--service-cluster-ip-range=10.96.0.0/24",
            "--service-account-issuer=https://kubernetes.default.svc",
            f"--service-account-key-file={self.serving.key}",
            f"--service-account-signing-key-file={self.serving.key}",
            "--kubelet-preferred-address-types=InternalIP",
            f"--kubelet-certificate-authority={self.ca_file}",
            f"--kubelet-client-certificate={self.admin.certificate}",
            f"--kubelet-client-key={self.admin.key}",
            f"--audit-policy-file={policy}",
            f"--audit-log-path={self.folder / 'audit.log'}",
            *self._flags,
        ]


def _etcd_entry(body: dict) -> dict:
    metadata = body["metadata"] | {"resourceVersion": ""}
    group = body["apiVersion"].rpartition("/")[0]
    plural = "minions" if body["kind"] == "Node" else f"{body['kind'].lower()}s"
    parts = ("/registry", group, plural, metadata.get("namespace"), metadata["name"])
    entry = {
        "key": "/".join(filter(None, parts)),
        "value": json.dumps(body | {"metadata": metadata}),
    }
    return {name: b64encode(text.encode()).decode() for name, text in entry.items()}


def _write(entry: dict) -> Write:
    target = entry.get("objectRef", {})
    return Write(
        entry["user"]["username"],
        entry["verb"],
        "/".join(filter(None, (target.get("resource"), target.get("subresource")))),
        target.get("namespace", ""),
        target.get("name", ""),
        entry["responseStatus"]["code"],
    )
