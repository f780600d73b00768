"""Objects that a real controller leaves failing or unanswered, from first sign to recovery.

The scenes share one operator and run side by side, because each mostly waits.
"""

import json
import re
import signal
import time

import pytest

from ctrlwatch.outputs.journal import stored
from tests.controllers.gadgets import GROUP, gadget
from tests.harness import objects
from tests.harness.operators import CTRLWATCH
from tests.harness.processes import CommandError, run
from tests.harness.waiting import wait_for

pytestmark = pytest.mark.timeout(900)  # the first use builds the Go controller

NOT_READY, IGNORED, FAILING = "ObjectNotReady", "ObjectIgnored", "ReconcileFailing"
# Silence would end a finding only long after any wait here has given up.
THRESHOLDS = (f"{NOT_READY}.for=5s", f"{IGNORED}.for=5s", f"{FAILING}.for=4s")
# Nothing in it hints at Gadgets, and its field manager is "manager".
CONTROLLER = "workshop-operator"
DISCOVERED = f"{CONTROLLER}.discovered"
NO_BASE = 'Gadget.toys.example.com "frme" not found'

# A finding is known here by its reason and the names of its objects.
SECRET, SECRET_IN_LOG = (NOT_READY, "anvil"), (FAILING, "anvil")
BASE, WARNED = (NOT_READY, "crane", "winch"), (FAILING, "till")
BROKEN = {SECRET, SECRET_IN_LOG, BASE, WARNED}
UNANSWERED = (IGNORED, "frame", "newcomer")


class Scene:
    """A controller in one namespace keeps the Gadgets of two others."""

    def __init__(self, cluster, own_namespace):
        self._cluster, self.api, self._own_namespace = cluster, cluster.api, own_namespace
        self.system, self.shop, self.depot = (cluster.namespace() for _ in range(3))

    def apply(self, name, namespace="", **spec):
        self.api.apply(gadget(name, namespace or self.shop, **spec))

    def add_secret(self, name):
        self.api.apply(objects.manifest("v1", "Secret", name, self.shop))

    def await_ready(self, name, holds=True):
        def is_so():
            body = self.api.get("Gadget", name, self.shop)
            now = str(holds), body["metadata"]["generation"]
            conditions = body.get("status", {}).get("conditions", ())
            return now in [(each["status"], each["observedGeneration"]) for each in conditions]

        wait_for(is_so, f"Ready={holds} on {name}", interval=0.05)

    def await_firing(self, expected):
        """Returns what the operator lists, once it is just that and is told right."""

        def firing():
            body = self.api.get("ConfigMap", "ctrlwatch-findings", self._own_namespace)
            listed = stored.read_listing(body).findings if body else ()
            confirmed = [each.as_json() for each in listed if not each.unconfirmed]
            found = by_objects(json.loads(json.dumps(confirmed)))
            assert found.keys() == expected
            check_advice(self, found)
            return found

        return wait_for(firing, "the faults to fire")

    def scan(self):
        thresholds = (f"--threshold={each}" for each in THRESHOLDS)
        places = (f"--namespace={each}" for each in (self.system, self.shop, self.depot))
        command = (CTRLWATCH, "scan", "-ojson", "--fail-on=never", *places, *thresholds)
        return by_objects(json.loads(run(*command, env=self._cluster.environment()))["findings"])

    def events(self):
        return self.api.list("Event", labels="ctrlwatch.dev/finding")

    def await_event(self, reason, name, namespace=""):
        """Returns its message. `kubectl describe` finds an Event by the object's uid."""
        uid = self.api.get("Gadget", name, namespace or self.shop)["metadata"]["uid"]
        fields = f"involvedObject.uid={uid},reason={reason}"
        found = wait_for(lambda: self.api.list("Event", fields=fields), f"{reason} on {name}")
        return found[0]["message"]


def by_objects(findings):
    firing = [each for each in findings if each["state"] == "firing"]
    keyed = {(f["reason"], *sorted(ref["name"] for ref in f["subjects"])): f for f in firing}
    assert len(keyed) == len(firing)
    return keyed


def work_as_usual(scene):
    """The size is in the error, which keeps these failures out of the lasting one's finding."""
    scene.apply("usual-early", secretName="soon", size="small")
    scene.await_ready("usual-early", holds=False)
    scene.add_secret("soon")
    scene.apply("usual-arm", gadgetRef={"name": "usual-early"})
    scene.apply("usual-brief", secretName="never", size="small")
    scene.await_ready("usual-brief", holds=False)
    scene.api.delete("Gadget", "usual-brief", scene.shop)
    scene.apply("frame")
    scene.api.patch("Gadget", "frame", scene.shop, spec={"size": "small"})
    for name in ("usual-early", "usual-arm", "frame"):
        scene.await_ready(name)


def warn_for_an_hour(scene):
    """About a Service, which has no status to say so, and in the newer API's shape."""
    service = objects.manifest("v1", "Service", "till", scene.shop, spec={"ports": [{"port": 80}]})
    scene.api.apply(service)
    event = objects.manifest(
        "events.k8s.io/v1",
        "Event",
        "till.1",
        scene.shop,
        type="Warning",
        reason="SyncLoadBalancerFailed",
        action="Sync",
        note="the pool has no free address",
        regarding={"apiVersion": "v1", "kind": "Service", "namespace": scene.shop, "name": "till"},
        reportingController="example.com/balancer",
        reportingInstance="balancer-0",
        eventTime=objects.timestamp(time.time() - 3600),
        series={"count": 40, "lastObservedTime": objects.timestamp()},
    )
    scene.api.request("POST", f"/apis/events.k8s.io/v1/namespaces/{scene.shop}/events", json=event)


def break_gadgets(scene):
    scene.apply("anvil", secretName="licence")
    scene.apply("crane", gadgetRef={"name": "frme"})
    scene.await_ready("crane", holds=False)  # The first to fail is quoted.
    scene.apply("winch", scene.depot, gadgetRef={"namespace": scene.shop, "name": "frme"})
    for name in ("hook-1", "hook-2"):
        scene.apply(name, gadgetRef={"name": "crane"})
    scene.apply("hook-3", scene.depot, gadgetRef={"namespace": scene.shop, "name": "crane"})


def check_advice(scene, found):
    status, log, base = (found[each] for each in (SECRET, SECRET_IN_LOG, BASE))
    for each in (status, log):
        assert f"Secret {scene.shop}/licence is missing" in each["message"]
        assert each["controller"].startswith(CONTROLLER)
    assert status["causedBy"] == [log["id"]]
    assert f"Warning on Gadget {scene.shop}/anvil" in [one["source"] for one in status["evidence"]]
    assert NO_BASE in base["message"]
    places = (scene.shop, scene.shop, scene.depot)
    hooks = [f"Gadget {place}/hook-{number}" for number, place in enumerate(places, 1)]
    assert base["details"]["blocked"] == hooks
    assert "no free address" in found[WARNED]["message"]
    assert [key for key, each in found.items() if each["causedBy"]] == [SECRET]


def check_events(scene):
    assert "Ready=False SecretUnreadable" in scene.await_event(NOT_READY, "anvil")
    for name in ("crane", "hook-1"):
        assert NO_BASE in scene.await_event(NOT_READY, name)
    elsewhere = scene.await_event(NOT_READY, "winch", scene.depot)
    assert f"{scene.depot}/winch" in elsewhere
    assert not re.search(rf"Ready=False|frme|crane|hook-[12]|\b{scene.shop}\b", elsewhere)


def commands(finding):
    return "\n".join(line for line in finding["fix"].splitlines() if line.startswith("kubectl "))


def ids(found, keys):
    return {key: found[key]["id"] for key in keys}


def transitions(operator):
    lines = (line for line in operator.log().splitlines() if line.startswith("{"))
    return [(each["event"], each["id"]) for each in map(json.loads, lines)]


def test_from_fault_to_recovery(cluster, api, namespace, run_operator, run_controller):
    scene = Scene(cluster, namespace)
    flags = ("--assembler", "--max-backoff=500ms")
    controller = run_controller(scene.system, "go", *flags, name=CONTROLLER, elects=False)
    values = {"rbac": {"extraGroups": [GROUP]}}
    operator = run_operator(thresholds=THRESHOLDS, values=values, discovery=True)
    wait_for(lambda: controller.pod.streams and "kinds for loops" in operator.log())

    def is_named_by_its_access():
        labels = {"reason": NOT_READY, "caused": "false", "controller": DISCOVERED}
        return operator.metric("ctrlwatch_findings", **labels) == 1

    # The ordinary work comes first, so its findings would fire before those of the faults.
    work_as_usual(scene)
    break_gadgets(scene)
    warn_for_an_hour(scene)
    found = scene.await_firing(BROKEN)
    assert {key for key, each in found.items() if each["alerts"]} == BROKEN - {SECRET}
    wait_for(is_named_by_its_access)
    check_events(scene)
    with pytest.raises(CommandError, match='secrets "licence" not found'):
        cluster.shell(commands(found[SECRET]))

    operator.terminate()
    controller.signal(signal.SIGSTOP)
    scene.apply("newcomer")
    api.patch("Gadget", "frame", scene.shop, spec={"size": "tiny"})
    operator.start()
    later = scene.await_firing({*BROKEN, UNANSWERED})
    assert ids(later, BROKEN) == ids(found, BROKEN)
    wait_for(is_named_by_its_access)
    labels = {"reason": IGNORED, "controller": DISCOVERED}
    wait_for(lambda: operator.metric("ctrlwatch_findings", **labels) == 1)
    for name in UNANSWERED[1:]:
        assert "ignored" in scene.await_event(IGNORED, name)

    scanned = scene.scan()
    assert scanned.keys() == later.keys()
    check_advice(scene, scanned)
    # The id of a log's finding holds the name of its registration.
    of_objects = later.keys() - {SECRET_IN_LOG}
    assert ids(scanned, of_objects) == ids(later, of_objects)
    fired = sorted(("fired", each["id"]) for each in later.values())
    assert sorted(transitions(operator)) == fired

    scene.add_secret("licence")
    scene.apply("crane", gadgetRef={"name": "frame"})
    api.delete("Gadget", "winch", scene.depot)
    api.delete("Service", "till", scene.shop)
    controller.signal(signal.SIGCONT)
    assert "licence" in cluster.shell(commands(found[SECRET]))
    for reason, name in (SECRET, (NOT_READY, "crane"), (IGNORED, "newcomer")):
        scene.await_event(f"{reason}Resolved", name)
    resolved = [("resolved", finding) for _, finding in fired]
    wait_for(lambda: sorted(transitions(operator)) == fired + resolved, show=operator.firing)
    assert not cluster.events(name="hook-3"), "it waits for an object of another namespace"
    assert not [each["message"] for each in scene.events() if "usual-" in each["message"]]
