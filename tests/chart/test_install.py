"""Real Helm, kubectl and kustomize against a real API server. No pod runs: e2e/ does that."""

import json
import os

import pytest

from ctrlwatch.model.presets import PRESETS
from tests.chart.rendering import HELMS, parse, render, sample
from tests.harness import objects
from tests.harness.api import ApiError
from tests.harness.cluster import CHART
from tests.harness.control_plane import ControlPlane
from tests.harness.processes import run
from tests.harness.tools import ROOT, tool
from tests.harness.waiting import wait_for

CRD = "watchedcontrollers.ctrlwatch.dev"
APP = {"selector": {"matchLabels": {"app": "widgets"}}}
KINDS = (
    *("Deployment", "Service", "ConfigMap", "ServiceAccount", "Lease", "WatchedController"),
    *("Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding"),
    *("NetworkPolicy", "PodDisruptionBudget", "ServiceMonitor", "PrometheusRule"),
)


@pytest.fixture(scope="module")
def own_plane(tmp_path_factory):
    with ControlPlane(tmp_path_factory.mktemp("cluster")) as plane:
        for kind in ("ServiceMonitor", "PrometheusRule"):
            plane.api.apply(objects.crd("monitoring.coreos.com", kind, "Namespaced"))
        plane.namespace("widgets")
        yield plane


@pytest.fixture
def cluster(own_plane):
    """A cluster without ctrlwatch's CRD, since installing that is under test."""
    yield own_plane
    own_plane.api.delete("CustomResourceDefinition", CRD)
    wait_for(lambda: not own_plane.api.get("CustomResourceDefinition", CRD))


def install(cluster, release, namespace, values, helm="helm"):
    command = (tool(helm), "upgrade", "--install", release, CHART, "-n", namespace, "--values=-")
    return run(*command, input=json.dumps(values), env=cluster.environment())


def objects_of(cluster, release):
    label = f"app.kubernetes.io/instance={release}"
    return {kind for kind in KINDS if cluster.api.list(kind, labels=label)}


@pytest.mark.parametrize("helm", HELMS)
def test_install_upgrade_and_uninstall(cluster, namespace, helm):
    notes = install(cluster, "ctrlwatch", namespace, {}, helm)
    assert "kubectl get watchedcontrollers -A" in notes
    assert "may not read custom resources.\nIt will not see one that reports a failure" in notes
    assert len(cluster.api.list("WatchedController", namespace)) == len(PRESETS)

    holder = {"holderIdentity": "the-old-pod"}
    cluster.api.patch("Lease", "ctrlwatch", namespace, spec=holder)
    install(cluster, "ctrlwatch", namespace, {"replicas": 2}, helm)
    assert cluster.api.get("Lease", "ctrlwatch", namespace)["spec"] == holder

    notes = install(cluster, "ctrlwatch", namespace, sample("values-0.1.yaml"), helm)
    assert "outside rbac.logNamespaces: cluster-node-tuning-operator" in notes
    assert objects_of(cluster, "ctrlwatch") == set(KINDS)

    run(tool(helm), "uninstall", "ctrlwatch", "-n", namespace, env=cluster.environment())
    assert objects_of(cluster, "ctrlwatch") == set()
    assert cluster.api.get("CustomResourceDefinition", CRD)


def test_releases_stand_side_by_side(cluster):
    def shard(name):
        selector = {"matchLabels": {"shard": name}}
        return {
            "registrationSelector": selector,
            "clusterChecks": name == "a",
            "controllers": {f"widgets-{name}": APP},
        }

    here, there = cluster.namespace(), cluster.namespace()

    install(cluster, "one", here, shard("a"))
    install(cluster, "two", here, shard("b"))
    install(cluster, "one", there, shard("c"))

    taken = [cluster.api.list("WatchedController", labels=f"shard={name}") for name in "abc"]
    assert list(map(len, taken)) == [len(PRESETS) + 1, 1, 1]
    flags = {
        word
        for namespace in (here, there)
        for deployment in cluster.api.list("Deployment", namespace)
        for word in deployment["spec"]["template"]["spec"]["containers"][0]["args"]
    }
    assert len([flag for flag in flags if flag.startswith("--instance=")]) == 3


def test_restricted_pod_security_admits_the_pod_with_no_fixed_uid(cluster, namespace):
    level = {"pod-security.kubernetes.io/enforce": "restricted"}
    cluster.api.patch("Namespace", namespace, metadata={"labels": level})
    spec = render().pod["spec"]

    def create(name, spec):
        return cluster.api.create(objects.manifest("v1", "Pod", name, namespace) | {"spec": spec})

    def is_refused():
        try:
            create("lax", spec | {"securityContext": {}})
        except ApiError as error:
            return "violates PodSecurity" in str(error)
        cluster.api.delete("Pod", "lax", namespace)
        return False

    wait_for(is_refused)
    assert "runAsUser" not in json.dumps(create("ctrlwatch", spec)["spec"])


def test_deploy_installs_with_kubectl_and_moves_with_kustomize(cluster, tmp_path):
    cluster.kubectl("apply", "--server-side", "-f", ROOT / "deploy" / "crd.yaml")
    wait_for(lambda: cluster.api.serves("WatchedController"))

    cluster.kubectl("apply", "--warnings-as-errors", "-k", ROOT / "deploy")

    assert len(cluster.api.list("WatchedController", "ctrlwatch")) == len(PRESETS)
    cluster.kubectl("delete", "--wait=false", "-k", ROOT / "deploy")

    overlay = {
        "namespace": "elsewhere",
        "resources": [os.path.relpath(ROOT / "deploy", tmp_path)],
        "images": [{"name": "ctrlwatch", "newName": "example.com/ctrlwatch", "newTag": "7"}],
    }
    (tmp_path / "kustomization.yaml").write_text(json.dumps(overlay))
    moved = parse(run(tool("kustomize"), "build", tmp_path))
    assert moved.container["image"] == "example.com/ctrlwatch:7"
    accounts = {subject["namespace"] for body in moved for subject in body.get("subjects", ())}
    assert accounts == {"elsewhere"}
