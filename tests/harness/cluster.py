"""What a test can do with any cluster, given an administrator's credentials."""

import itertools
import os
from collections.abc import Iterable
from pathlib import Path

import yaml

from tests.harness import objects
from tests.harness.api import Api
from tests.harness.pki import KeyPair
from tests.harness.processes import run
from tests.harness.tools import ROOT, tool
from tests.harness.waiting import wait_for

CHART = ROOT / "charts" / "ctrlwatch"
WATCHED_KINDS = ("Profile", "Tuned", "ManagedCluster", "ClusterVersion")


class Cluster:
    def __init__(self, folder: Path, server: str, authority: Path, admin: KeyPair):
        self.folder = folder
        self.server = server
        self.ca_file = authority
        self.admin = admin
        self.api = Api(server, authority, admin)
        self._serial = itertools.count(1)
        self.kubeconfig = self.kubeconfig_with(admin)

    def environment(self, kubeconfig: Path | None = None) -> dict[str, str]:
        """For a child process: nothing in it leads to any other cluster."""
        return {
            "PATH": f"{tool('kubectl').parent}{os.pathsep}{os.environ['PATH']}",
            "HOME": str(self.folder),
            "KUBECONFIG": str(kubeconfig or self.kubeconfig),
            "LANG": "C.UTF-8",
        }

    def kubectl(self, *arguments: object, **options) -> str:
        """Takes `input="..."` and `check=False`."""
        return run(tool("kubectl"), *arguments, env=self.environment(), **options)

    def helm(self, *arguments: object, **options) -> str:
        return run(tool("helm"), *arguments, env=self.environment(), **options)

    def shell(self, script: str) -> str:
        """Runs commands as an administrator would paste them, such as a finding's fix."""
        return run("sh", "-ec", script, env=self.environment())

    def namespace(self, name: str = "") -> str:
        """Creates a namespace: that one, or one with a name not used before."""
        name = name or f"test-{next(self._serial):04}"  # These sort in the order made.
        self.api.apply(objects.manifest("v1", "Namespace", name))
        return name

    def kubeconfig_for(self, namespace: str, account: str, server: str = "") -> Path:
        """Creates the ServiceAccount if need be. `server` may be a proxy's address."""
        self.api.apply(objects.manifest("v1", "ServiceAccount", account, namespace))
        return self._write_kubeconfig({"token": self.api.token(namespace, account)}, server)

    def kubeconfig_with(self, pair: KeyPair) -> Path:
        user = {"client-certificate": str(pair.certificate), "client-key": str(pair.key)}
        return self._write_kubeconfig(user)

    def grant(self, namespace: str, account: str, *rules: dict) -> None:
        """Gives a ServiceAccount those rules in the whole cluster."""
        for body in objects.grant(f"test-{next(self._serial)}", namespace, account, list(rules)):
            self.api.apply(body)

    def install_crds(self, kinds: Iterable[str] = ("WatchedController", *WATCHED_KINDS)) -> None:
        definitions = {crd["spec"]["names"]["kind"]: crd for crd in _definitions()}
        for kind in kinds:
            self.api.apply(definitions[kind])
        wait_for(lambda: all(map(self.api.serves, kinds)), "the CRDs to be served")

    def events(self, reason: str = "", name: str = "") -> list[dict]:
        """The Events of all namespaces, with that reason and about an object of that name."""
        wanted = {"reason": reason, "involvedObject.name": name}
        fields = ",".join(f"{field}={value}" for field, value in wanted.items() if value)
        return self.api.list("Event", fields=fields)

    def _write_kubeconfig(self, user: dict, server: str = "") -> Path:
        cluster = {"server": server or self.server, "certificate-authority": str(self.ca_file)}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "test",
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": user}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        }
        path = self.folder / f"kubeconfig-{next(self._serial)}"
        path.touch(mode=0o600)
        path.write_text(yaml.safe_dump(config))
        return path


def _definitions() -> Iterable[dict]:
    for path in (CHART / "crds").glob("*.yaml"):
        yield from filter(None, yaml.safe_load_all(path.read_text()))
    yield objects.crd("tuned.openshift.io", "Profile", "Namespaced")
    yield objects.crd("tuned.openshift.io", "Tuned", "Namespaced")
    yield objects.crd("cluster.open-cluster-management.io", "ManagedCluster", "Cluster")
    yield objects.crd("config.openshift.io", "ClusterVersion", "Cluster")
