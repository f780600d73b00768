"""What the chart's accounts may and may not do, as a real API server's authorizer sees it."""

import pytest

from tests.chart.rendering import render
from tests.harness.operators import install_access
from tests.harness.waiting import wait_for

APP = {"selector": {"matchLabels": {"app": "widgets"}}}


@pytest.fixture
def access(cluster, namespace):
    """Grants what the chart does for some values, and waits for the verdicts expected."""

    def allowed(account, request):
        """A request is `VERB [GROUP:]RESOURCE[/SUBRESOURCE] [NAMESPACE [NAME]]` or `VERB /URL`."""
        verb, target, *place = request.replace("OWN", namespace).split()
        group, _, path = target.rpartition(":")
        resource, _, subresource = path.partition("/")
        attributes = {"verb": verb, "group": group, "resource": resource}
        attributes |= dict(
            zip(("subresource", "namespace", "name"), (subresource, *place), strict=False)
        )
        spec = {"user": f"system:serviceaccount:{namespace}:{account}"}
        if resource:
            spec["resourceAttributes"] = attributes
        else:
            spec["nonResourceAttributes"] = {"verb": verb, "path": target}
        review = {"apiVersion": "authorization.k8s.io/v1", "kind": "SubjectAccessReview"}
        return cluster.api.create(review | {"spec": spec})["status"]["allowed"]

    def check(values, *, may, may_not, account="ctrlwatch"):
        install_access(cluster, namespace, values, "ctrlwatch")
        for request in may:
            wait_for(lambda request=request: allowed(account, request), request)
        assert [request for request in may_not if allowed(account, request)] == []

    return check


def test_by_default_it_reads_what_it_watches_and_writes_only_its_reports(access):
    access(
        {},
        may=[
            "watch nodes",
            "watch pods",
            "get pods/log kube-system",
            "watch coordination.k8s.io:leases",
            "watch tuned.openshift.io:profiles",
            "watch cluster.open-cluster-management.io:managedclusters",
            "patch ctrlwatch.dev:watchedcontrollers/status default",
            "watch config.openshift.io:clusteroperators",
            "watch events",
            "create events default",
            "create authorization.k8s.io:subjectaccessreviews",
            "create authentication.k8s.io:tokenreviews",
            "update coordination.k8s.io:leases OWN ctrlwatch",
            "watch configmaps",
            "list apps:deployments",
            "get /metrics",
            "create ctrlwatch.dev:watchedcontrollers default",
        ],
        may_not=[
            "get secrets OWN",
            "list secrets",
            "watch secrets",
            "list example.com:mice",
            "patch configmaps OWN",
            "create pods/exec default",
            "delete pods default",
            "patch nodes",
            "get nodes/proxy",
            "delete events default",
            "get rbac.authorization.k8s.io:clusterroles",
            "update coordination.k8s.io:leases OWN another",
            "update coordination.k8s.io:leases kube-system ctrlwatch",
            "create coordination.k8s.io:leases kube-system",
            "create serviceaccounts/token OWN ctrlwatch-scraper",
        ],
    )


def test_it_may_list_what_the_view_role_may(api):
    def listable(rules):
        return {
            (group, resource)
            for rule in rules
            for group in rule["apiGroups"]
            for resource in rule["resources"]
            if "list" in rule["verbs"] and "/" not in resource and group != "extensions"
        }

    view = wait_for(lambda: api.get("ClusterRole", "system:aggregate-to-view"))
    granted = render().of("ClusterRole")["ctrlwatch:ctrlwatch:objects"]["rules"]

    assert listable(granted) <= listable(view["rules"])
    left_out = {resource for _, resource in listable(view["rules"]) - listable(granted)}
    assert left_out == {"bindings", "events"}


def test_one_value_adds_every_api_group_but_those_with_credentials():
    served = ("v1/Secret", "example.com/v1", "example.com/v1/Mouse", "a.lab.example.org/v2")
    secret = (
        *("oauth.openshift.io/v1", "management.cattle.io/v3/Token", "k8s.keycloak.org/v2alpha1"),
        *("clustersecret.io/v1", "types.kubefed.io/v1beta1", "placement.kubernetes-fleet.io/v1"),
        "agent-install.openshift.io/v1beta1",
    )
    rbac = {"customResources": True, "excludeGroups": ["lab.example.org"]}

    manifests = render(
        {"rbac": rbac | {"extraGroups": ["later.example.com"]}},
        api_versions=(*served, *secret, "notcattle.io/v1"),
    )

    rules = manifests.of("ClusterRole")["ctrlwatch:ctrlwatch:objects"]["rules"]
    (whole,) = (rule for rule in rules if "*" in rule["resources"])
    groups = set(whole["apiGroups"])
    assert whole["verbs"] == ["list", "watch"]
    assert {"example.com", "later.example.com", "notcattle.io", "storage.k8s.io"} <= groups
    assert not groups & {"", "*", "v1", *(each.partition("/")[0] for each in secret)}
    assert "a.lab.example.org" not in groups


def test_two_values_bring_back_the_access_of_the_first_release(access):
    access(
        {"rbac": {"view": False}, "discovery": {"enabled": False}},
        may=["watch pods", "watch nodes"],
        may_not=["list configmaps OWN", "get /metrics", "create ctrlwatch.dev:watchedcontrollers"],
    )


def test_logs_can_be_limited_to_listed_namespaces(access):
    access(
        {"rbac": {"logNamespaces": ["widgets"], "extraGroups": ["example.com"]}},
        may=[
            *("watch pods widgets", "get pods/log widgets", "watch nodes"),
            *("watch configmaps widgets", "watch example.com:mice widgets"),
            "create ctrlwatch.dev:watchedcontrollers widgets",
            *("list events widgets", "watch events widgets"),
        ],
        may_not=[
            *("list pods", "get pods kube-system", "get pods/log kube-system"),
            *("list configmaps kube-system", "list example.com:mice kube-system"),
            "create ctrlwatch.dev:watchedcontrollers kube-system",
        ],
    )


def test_fights_grant_exactly_the_listed_kinds(access):
    fights = [
        {"apiVersion": "apps/v1", "kind": "Deployment", "namespace": "widgets"},
        {"apiVersion": "example.com/v1", "kind": "Mouse"},
    ]
    others = [
        {"apiVersion": "example.com/v1", "kind": "Mouse", "resource": "mice"},
        {"apiVersion": "networking.k8s.io/v1", "kind": "Ingress"},
        {"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy"},
        {"apiVersion": "gateway.networking.k8s.io/v1", "kind": "Gateway"},
        {"apiVersion": "v1", "kind": "Endpoints"},
    ]
    access(
        {
            "controllers": {"widgets": APP | {"fights": fights}},
            "rbac": {"view": False, "fights": others},
        },
        may=[
            "list apps:deployments widgets",
            "watch apps:deployments widgets",
            "watch example.com:mice",
            "watch networking.k8s.io:ingresses",
            "watch networking.k8s.io:networkpolicies",
            "watch gateway.networking.k8s.io:gateways",
            "watch endpoints",
        ],
        may_not=[
            "list apps:deployments",
            "list apps:statefulsets widgets",
            "patch apps:deployments widgets",
            "list example.com:mouses",
        ],
    )


def test_the_scraper_may_only_get_metrics(access):
    values = {"scraper": {"enabled": True}}
    access(
        values,
        may=["create serviceaccounts/token OWN ctrlwatch-scraper"],
        may_not=["create serviceaccounts/token OWN default"],
    )
    access(
        values,
        account="ctrlwatch-scraper",
        may=["get /metrics"],
        may_not=["post /metrics", "get /logs", "get pods/log OWN", "list nodes", "create events"],
    )


def test_the_metrics_reader_may_read_ctrlwatchs_metrics_and_no_others(access):
    access(
        {},
        account="ctrlwatch-metrics-reader",
        may=["get services/metrics OWN"],
        may_not=[
            *("get /metrics", "get services/metrics default", "get nodes/metrics"),
            *("get services OWN", "get services/proxy OWN", "get secrets OWN", "list pods OWN"),
        ],
    )


def test_viewers_read_registrations_and_editors_write_them_but_not_their_status():
    prefix = "rbac.authorization.k8s.io/aggregate-to-"
    rules = {
        label.removeprefix(prefix): role["rules"]
        for role in render().of("ClusterRole").values()
        for label in role["metadata"]["labels"]
        if label.startswith(prefix)
    }

    (view,), (edit,) = rules["view"], rules["edit"]
    assert view["resources"] == edit["resources"] == ["watchedcontrollers"]
    assert view["verbs"] == ["get", "list", "watch"]
    assert {"create", "patch", "delete"} <= set(edit["verbs"])
