"""Runs a test controller as if in a pod: under its own account, with its output as the log."""

import subprocess
import threading
from collections.abc import Collection
from typing import Self

from tests.controllers import builds, gadgets
from tests.harness import objects
from tests.harness.control_plane import ControlPlane
from tests.harness.kubelet import Kubelet
from tests.harness.processes import die_with_parent, free_port

_GROUPS = {
    "gadgets": gadgets.GROUP,
    "gadgets/status": gadgets.GROUP,
    "configmaps": "",
    "events": "",
    "leases": "coordination.k8s.io",
}
_VERBS = "get list watch create update patch delete"
_KOPF_RULES = (
    objects.rule("apiextensions.k8s.io", "customresourcedefinitions", "list watch"),
    objects.rule("", "namespaces", "list watch"),
)
_ASSEMBLER_RULES = (
    objects.rule(gadgets.GROUP, "gadgets", "get list watch"),
    objects.rule(gadgets.GROUP, "gadgets/status", "patch"),
    objects.rule("", "secrets", "get"),
    objects.rule("events.k8s.io", "events", "create patch"),
)


class Controller:
    """A context manager. It reconciles the Gadgets of its namespace.

    Its pod, ServiceAccount and Lease are all called `name`, and the pod is labelled app=NAME.
    """

    def __init__(
        self,
        cluster: ControlPlane,
        kubelet: Kubelet,
        namespace: str,
        language: str,
        *flags: str,
        name: str = "gadget-operator",
        denied: Collection[str] = (),
        restart_after: float | None = 2,
        elects: bool = True,
    ):
        """`denied` is as in `deny`. With no `restart_after`, a process that exits stays down.

        Unless it `elects`, the Go controller has no Lease.
        """
        self.name = name
        self.namespace = namespace
        self.flags = list(flags)
        """May be changed, for the next restart."""
        self.metrics_port = free_port() if language == "go" else None
        self.exited = threading.Event()
        """Set once the process has exited by itself."""
        self._api = cluster.api
        self._restart_after = restart_after
        self._stopping = threading.Event()
        self._starting = threading.Lock()
        self._child: subprocess.Popen | None = None
        self._supervisor = threading.Thread(target=self._supervise, daemon=True)

        self._command = builds.command(language)
        self._environment = cluster.environment(cluster.kubeconfig_for(namespace, name))
        self._environment |= {"POD_NAME": name, "POD_NAMESPACE": namespace, "TZ": "UTC"}
        container = {"name": "manager", "image": f"gadgets-{language}"}
        if self.metrics_port:
            serving = f"--metrics-bind-address={kubelet.pod_ip}:{self.metrics_port}"
            election = ["--leader-elect", f"--leader-election-id={name}"] if elects else []
            container["args"] = [serving, *election]
            container["ports"] = [{"name": "metrics", "containerPort": self.metrics_port}]
            self._command += container["args"]
        if language == "python":
            cluster.grant(namespace, name, *_KOPF_RULES)
        if "--assembler" in flags:
            cluster.grant(namespace, name, *_ASSEMBLER_RULES)
        self.deny(*denied)
        self.pod = kubelet.run_pod(namespace, name, containers=[container], account=name)

    def __enter__(self) -> Self:
        self._supervisor.start()
        return self

    def __exit__(self, *_) -> None:
        with self._starting:
            self._stopping.set()
            if self._child:
                self._child.kill()
        self._supervisor.join()

    def deny(self, *resources: str) -> None:
        """Leaves those resources ("gadgets", "leases") out of its Role, and grants all others."""
        rules = [
            objects.rule(group, resource, _VERBS)
            for resource, group in _GROUPS.items()
            if resource not in resources
        ]
        for body in objects.grant(self.name, self.namespace, self.name, rules, self.namespace):
            self._api.apply(body)

    def signal(self, number: int) -> None:
        self._child.send_signal(number)

    def log(self) -> str:
        """Of all runs so far, as `kubectl logs --timestamps` prints it."""
        return b"".join(line for run in self.pod.runs for line in run.file).decode()

    def _supervise(self) -> None:
        while child := self._start():
            with child:
                for line in child.stdout:
                    self.pod.write(line.removesuffix(b"\n"))
            if self._stopping.is_set():
                return
            self.pod.crash_loop(child.returncode)
            self.exited.set()
            if self._stopping.wait(self._restart_after):
                return
            self.pod.restart()

    def _start(self) -> subprocess.Popen | None:
        with self._starting:
            if self._stopping.is_set():
                return None
            self._child = subprocess.Popen(
                [*self._command, *self.flags],
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                start_new_session=True,
                preexec_fn=die_with_parent,  # noqa: PLW1509
            )
            return self._child
