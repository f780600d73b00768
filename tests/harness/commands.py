"""Every kind of command that a finding's fix may hold.

World fails a test whose findings suggest any other, and tests/cluster/test_commands.py runs each.
"""

import re

_PATCH = (
    '[{{"op":"test","path":"/metadata/finalizers/{index}","value":"{finalizer}"}},'
    '{{"op":"remove","path":"/metadata/finalizers/{index}"}}]'
)
_LEASE = '{{"apiVersion":"coordination.k8s.io/v1","kind":"Lease","metadata":{{"name":"{name}"}}}}'
_APPLY = "kubectl apply --server-side --force-conflicts -f"
_ROLE = "{role} --verb={verbs} --resource={resources}"
_TUNING = "kubectl -n openshift-cluster-node-tuning-operator"
_CLUSTERS = "managedclusters.cluster.open-cluster-management.io"
_LOG_OPTIONS = ("", " --previous", " --tail={lines}", " | grep -F {word} | tail")

KINDS = (
    *(
        f"kubectl {place}{command}".replace("OBJECT", target)
        for place, target in (("-n {namespace} ", "{kind}/{name}"), ("", "{global_kind}/{name}"))
        for command in (
            "describe OBJECT",
            "get OBJECT",
            "get OBJECT -o yaml",
            "get OBJECT --watch -o yaml --show-managed-fields",
            f"patch OBJECT --type=json -p '{_PATCH}'",
        )
    ),
    *(
        f"kubectl -n {{namespace}} logs pod/{{pod}}{container}{options}"
        for container in ("", " -c {container}")
        for options in _LOG_OPTIONS
    ),
    "kubectl -n {namespace} logs pod/{pod} --all-containers --tail={lines}",
    "kubectl -n {namespace} logs pod/{pod} --previous --tail={lines}",
    "kubectl -n {namespace} describe resourcequota",
    "kubectl get {kind} --all-namespaces --field-selector metadata.name={name}",
    "kubectl api-resources",
    "kubectl get apiservices",
    "kubectl get validatingwebhookconfigurations,mutatingwebhookconfigurations",
    "kubectl get --raw '/readyz?verbose'",
    f"{_APPLY} {{file}}",
    f"kubectl -n {{namespace}} exec pod/{{pod}} -- cat {{file}} | {_APPLY} -",
    *(
        f"kubectl {place}create {role} {_ROLE} && kubectl {place}create {role}binding {{role}} "
        f"--{role}={{role}} {subject}"
        for place, role in (("-n {namespace} ", "role"), ("", "clusterrole"))
        for subject in ("--user={user}", "--serviceaccount={account}")
    ),
    f"echo '{_LEASE}' | kubectl -n {{namespace}} apply --server-side -f - && "
    f"kubectl -n {{namespace}} create role {_ROLE} --resource-name={{name}} && kubectl -n "
    "{namespace} create rolebinding {role} --role={role} --serviceaccount={account}",
    f"{_TUNING} get profiles.tuned.openshift.io/{{name}} -o yaml --ignore-not-found",
    f"{_TUNING} get pods -l name=cluster-node-tuning-operator",
    f"{_TUNING} get pods -o wide --field-selector spec.nodeName={{node}}",
    f"{_TUNING} logs deployment/cluster-node-tuning-operator --tail={{lines}}",
    f"kubectl get {_CLUSTERS}",
    f"kubectl get {_CLUSTERS} -L vendor,openshiftVersion",
    f"kubectl patch {_CLUSTERS}/{{name}} --type=merge -p "
    + """'{{"spec":{{"hubAcceptsClient":true}}}}'""",
)
"""Each {field} stands for one word."""


class _Holes(dict):
    def __missing__(self, _name):
        return "HOLE"


_ANY_KIND = re.compile(
    "|".join(re.escape(kind.format_map(_Holes())).replace("HOLE", r"[\w.,:@/-]+") for kind in KINDS)
)


def is_known(command: str) -> bool:
    return _ANY_KIND.fullmatch(command) is not None
