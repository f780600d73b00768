"""Each wording, on a line as its library prints it, and the healthy lines that look like it."""

import pytest
from msgspec.structs import astuple

from ctrlwatch.logs import search
from ctrlwatch.logs.meaning import vocabulary
from ctrlwatch.logs.meaning.builders import error_field
from ctrlwatch.logs.meaning.vocabulary import MENTIONS, MESSAGES
from ctrlwatch.logs.reading.formats import parse
from ctrlwatch.model.log_signals import LAST_ATTEMPT, ReconcileStep, Step, TuningStep
from tests.unit.logs.reading import PAST_THE_HEAD, klog, read, recognised

GATE = ("Lease", "farm", "gate")
OAK = ("worker.go", "farm", "oak")
REF = 'namespace="farm" name="oak"'
REFUSED = 'Get "https://10.0.0.1:443/api/v1/pods?limit=5": dial tcp 10.0.0.1:443: i/o timeout'
NOT_FOUND = "the server could not find the requested resource"
NO_LIST = 'is forbidden: User "system:serviceaccount:farm:keeper" cannot list resource "pods"'
NO_RESPONSE = "the server was unable to return a response in the time allotted"

SCOPE = "ExecutionScope{ resource id: ResourceID{name='oak', namespace='farm'}, version: 8}"
OBJECT_REF = (
    'ObjectRef { dyntype: ApiResource { kind: "Tree" }, name: "oak", namespace: Some("farm")'
)
UNANSWERED = "GET https://10.0.0.1:443/apis/farm.io/v1/trees -> TimeoutError()"
STRIMZI = "AbstractOperator:81 - Reconciliation #7(timer) Tree(farm/oak):"
TREE = ("Tree", "farm", "oak")


def failed(key=OAK, kind="", error="dry", attempt=0):
    return [("ReconcileFailed", key, error, kind, "", attempt)]


def step(which, kind="", key=OAK):
    return [("ReconcileStep", key, which, kind, "")]


def tuning(which):
    return [("TuningProgress", "n1", which)]


# fmt: off
SAYS = {
    "Waited for 5.5s due to client-side throttling, not priority and fairness, request: GET:x":
        [("RequestDelayed", 5.5, False)],
    '"Waited before sending request" delay="1m2s" reason="server-side throttling"':
        [("RequestDelayed", 62, True)],
    "attempting to acquire leader lease  farm/gate...": [("LockAttempted", GATE)],
    '"Attempting to acquire leader lease..." lock="farm/gate"': [("LockAttempted", GATE)],
    "successfully acquired lease farm/gate": [("LockAcquired", GATE)],
    '"Successfully renewed lease" lock="farm/gate"': [("LockAcquired", GATE)],
    "Became the leader.": [("LockAcquired", None)],
    "Continuing as the leader.": [("LockAcquired", None)],
    "Not the leader. Waiting.": [("LockAwaited", "", False)],
    '"Found existing lock" LockOwner="keeper-1"': [("LockAwaited", "keeper-1", False)],
    "Leader pod has been deleted, waiting for garbage collection to remove the lock.":
        [("LockAwaited", "", True)],
    "error retrieving resource lock farm/gate: Unauthorized":
        [("LockCallFailed", GATE, "Unauthorized")],
    '"Error retrieving lease lock" err="no" lock="farm/gate"': [("LockCallFailed", GATE, "no")],
    "error initially creating leader election record: no": [("LockCallFailed", None, "no")],
    '"Error initially creating lease lock" err="no" lock="farm/gate"':
        [("LockCallFailed", GATE, "no")],
    "Failed to update lock: etcdserver: request timed out":
        [("LockCallFailed", None, "etcdserver: request timed out")],
    "Failed to update lock: context deadline exceeded":
        [("LockCallFailed", None, "context deadline exceeded"),
         ("APIUnreachable", "context deadline exceeded")],
    '"Failed to update lease" err="no" lock="farm/gate"': [("LockCallFailed", GATE, "no")],
    "failed to renew lease farm/gate: timed out": [("LockLost", GATE, "timed out")],
    '"Failed to renew lease" lock="farm/gate" err="timed out"': [("LockLost", GATE, "timed out")],
    '"problem running manager" err="leader election lost"': [("LockLost", None, "")],
    "stopped leading": [("LockLost", None, "")],
    "leaderelection lost": [("LockLost", None, "")],

    f'"Observed a panic in reconciler: rot" {REF}': [("PanicSurvived", "rot", "", "", OAK, "")],
    "http2: panic serving 10.0.0.1:4312: rot": [("PanicSurvived", "rot", "", "", None, "")],
    "trees: Panic: runtime error: rot": [("PanicSurvived", "runtime error: rot", "", "", None, "")],
    "Recovered from panic: rot": [("PanicSurvived", "rot", "", "", None, "")],
    f'"Reconciler error" err="panic: rot [recovered]" {REF}':
        [*failed(error="panic: rot [recovered]"), ("PanicSurvived", "rot", "", "", OAK, "")],
    '"not watered" err="panic during watering: runtime error: rot"':
        [("PanicSurvived", "runtime error: rot", "", "", None, "")],
    '"setup failed" err="controller with name tree already exists. Names" controller="Hedge"':
        [("NameRegisteredTwice", "tree")],

    "cache/reflector.go:9: Failed to list *v1.Pod: no": [("WatchFailed", "*v1.Pod", "no")],
    '"Unhandled Error" err="r.go:9: Failed to watch *v1.Pod: failed to list *v1.Pod: no"':
        [("WatchFailed", "*v1.Pod", "no")],
    '"Failed to watch" err="failed to list *v1.Pod: no" reflector="r.go:9" type="*v1.Pod"':
        [("WatchFailed", "*v1.Pod", "no")],
    "r.go:9: failed to list farm.io/v1, Resource=trees: no":
        [("WatchFailed", "farm.io/v1, Resource=trees", "no")],
    f"r.go:9: failed to list *v1.Pod: {REFUSED}":
        [("WatchFailed", "*v1.Pod", REFUSED), ("APIUnreachable", REFUSED)],
    f"status not saved: {NO_RESPONSE}, but may still be": [("APIUnreachable", NO_RESPONSE)],
    f"census not taken: pods {NO_LIST}": [("WatchFailed", "", NO_LIST)],
    "Cannot sync caches": [("CacheSyncTimedOut", "", "")],
    "failed to wait for cache sync": [("CacheSyncTimedOut", "", "")],
    "failed to sync *v1.Tree: context deadline exceeded": [("CacheSyncTimedOut", "", "*v1.Tree")],
    "Caches are synced for trees": [("CachesSynced",)],
    '"Starting workers" controller="tree"': [("CachesSynced",)],
    '"Starting Controller" controller="tree"': [("ProcessStarted",)],
    'no matches for kind "Tree" in version "farm.io/v1"': [("KindNotServed", "Tree", "farm.io/v1")],
    "no matches for farm.io/v1, Resource=trees": [("KindNotServed", "trees", "farm.io/v1")],
    '"if kind is a CRD, it should be installed before calling Start" err="x" kind="Tree.farm.io"':
        [("KindNotServed", "Tree", "farm.io")],
    "failed to wait for tree caches to sync: timed out waiting for cache to be synced for Kind "
    "*v1.Tree": [("CacheSyncTimedOut", "tree", "*v1.Tree")],
    'failed to find API group "farm.io"': [("KindNotServed", "farm.io", "")],
    "failed to get API group resources: unable to retrieve the complete list of server APIs: "
    f"farm.io/v1: {NOT_FOUND}": [("KindNotServed", "farm.io/v1", "")],
    f"not planted: {NOT_FOUND} (post trees.farm.io)": [("KindNotServed", "trees", "farm.io")],
    f"failed to list *v1.Tree: {NOT_FOUND} (get trees.farm.io)":
        [("WatchFailed", "*v1.Tree", f"{NOT_FOUND} (get trees.farm.io)")],
    "unable to sync caches for tree": [("CacheSyncTimedOut", "tree", "")],
    "Timeout: failed waiting for *v1.Tree Informer to sync":
        [("CacheSyncTimedOut", "", "*v1.Tree")],

    "add event to workqueue due to *v1.Node, Name=n1 (add)": tuning(TuningStep.NODE_ADDED),
    "add event to workqueue due to *v1.Node, Name=n1 (delete)": tuning(TuningStep.NODE_IGNORED),
    "sync(): Node n1": tuning(TuningStep.NODE_SYNCED),
    "ignoring non-linux Node n1": tuning(TuningStep.NODE_IGNORED),
    "created profile n1 [fast]": tuning(TuningStep.PROFILE_CREATED),
    "updated profile n1 [fast] (deferred=never)": tuning(TuningStep.PROFILE_EXISTS),
    "syncProfile(): no need to update Profile n1": tuning(TuningStep.PROFILE_EXISTS),
    "tuned.profiles.loader: loading profile: db": [("TunedStep", False)],
    "tuned.daemon.daemon: static tuning from profile 'db' applied": [("TunedStep", True)],
    "tuned.plugins.plugin_sysctl: Overriding sysctl parameter 'vm.x' from '1' to '12'": [
        ("TunedError", "Overriding sysctl parameter 'vm.x' from '1' to '12'", True)
    ],
    '"ManagedCluster labels are not ready" cluster="edge-1"': [("ClusterLabelsNotReady", "edge-1")],

    '"Reconcile error" knative.dev/key="farm/oak" error="dry"': failed(),
    f'"Reconciliation failed after 2s, next try in 10m" {REF} error="dry"': failed(),
    "TreeController reconciliation failed: dry": failed(("TreeController", "", "")),
    '"Trees" controller failed to sync "farm/oak", err: dry': failed(("Trees", "farm", "oak")),
    '"controller failed to sync" err="dry" logger="Trees.UnhandledError" key="farm/oak"':
        failed(("Trees", "farm", "oak")),
    '"controller failed to sync" err="dry" logger="Trees.UnhandledError" key="key"':
        failed(("Trees", "", "")),
    "unable to sync(tree/farm/oak) requeued (3): dry": failed(kind="tree", attempt=3),
    "error syncing 'farm/oak': dry": failed(),
    "error syncing 'farm/oak': error watering": failed(error="error watering"),
    "error syncing 'farm/oak': vault leadership lost": failed(error="vault leadership lost"),
    f"error syncing 'farm/oak': pods {NO_LIST}": failed(error=f"pods {NO_LIST}"),
    "Failed to process tree farm/oak. Retrying in 5s: dry": failed(),
    'Error reconciling Tree "farm/oak": dry': failed(),
    "syncing key 'farm/oak' failed: dry": failed(),
    '"error on object processing: dry" object-key="farm/oak"': failed(),
    'Error syncing tree leaves for "farm/oak", retrying. Error: dry': failed(),
    "error syncing Tree farm/oak, requeuing: dry": failed(),
    "Error syncing node n-1 (retries 2): dry": failed(("worker.go", "", "n-1"), attempt=2),
    "tree-controller: fail to sync farm/oak: dry": failed(),
    "Error syncing machineconfigpool worker: dry":
        failed(("worker.go", "", "worker"), "machineconfigpool"),
    'trees: failed to reconcile Tree "farm/oak". dry': failed(("trees", "farm", "oak"), "Tree"),
    '"Error syncing deployment" deployment="farm/oak" err="dry"': failed(),
    '"Error syncing; requeuing for later retry" err="dry" objectReference="farm/oak"': failed(),
    "error processing tree farm/oak (will retry): dry": failed(),
    "error handling farm/oak, retrying (retry count: 2): dry": failed(attempt=2),
    '"Failed to reconcile" key="farm/oak" err="dry"': failed(),
    '"Unhandled Error" err="sync \\"farm/oak\\" failed with dry" logger="UnhandledError"': failed(),
    'sync {"update" "farm/oak"} failed: dry': failed(),
    "TreeController farm/oak [watering] failed with : dry":
        failed(("TreeController", "farm", "oak")),
    '"re-queuing item due to error processing" err="dry" key="farm/oak"': failed(),
    '"Cannot observe external resource" request="farm/oak" error="dry"': failed(),
    '"requeuing" err="dry" key="farm/oak"': failed(),
    '"reenqueuing Tree farm/oak" reason="dry"': failed(),
    'Dropping tree "farm/oak" out of the queue: dry': failed(attempt=LAST_ATTEMPT),
    "[farm/oak] Handler 'water' failed temporarily: dry":
        failed(("water", "farm", "oak"), error="failed temporarily: dry"),
    "error Tree/oak.farm - Reconciler error dry": failed(TREE, "Tree"),
    "Tree/old.oak.farm - Reconciliation failed after 2s, next try in 1m0s dry":
        failed(("Tree", "farm", "old.oak"), "Tree"),
    f"{STRIMZI} createOrUpdate failed": failed(TREE, "Tree", "createOrUpdate failed"),
    "Tree: farm/oak, sync failed dry": failed(),
    "Error updating farm/oak, will retry: dry": failed(),
    '"Error updating, giving up" key="farm/oak" error="dry"': failed(attempt=LAST_ATTEMPT),
    'trees controller: Re-queuing item "farm/oak" due to error processing: dry': failed(),
    '"reconciliation failed" err="dry" logger="Trees.UnhandledError"': failed(("Trees", "", "")),

    "[farm/oak] Handler 'water' succeeded.": step(Step.HANDLED, key=("water", "farm", "oak")),
    "Timer 'water' failed permanently: dry":
        failed(("water", "", ""), error="failed permanently: dry", attempt=1000),
    "Watcher for trees.v1.farm.io@none has failed: 403, message='Forbidden'":
        [("WatchFailed", "trees", "Forbidden: 403, message='Forbidden'")],
    f"Request attempt #2/9 failed; will retry: {UNANSWERED}": [("APIUnreachable", UNANSWERED)],
    f'"Error during event processing {SCOPE} failed." error="dry"': failed(),
    f'"Uncaught error during event processing {SCOPE.replace(" resource id: ", "resource=")} - but'
    ' another reconciliation will be attempted" error="dry"': failed(),
    f"Executing events for custom resource. Scope: {SCOPE}": step(Step.STARTED),
    '"listSyncAndWatch failed for farm.io/v1/trees, will retry" error="Message: Not Found."':
        [("KindNotServed", "trees", "")],
    '"Reconciler aborted unexpectedly" error="dry"': failed(("worker.go", "", "")),
    "Controller Tree start reconciling Request{namespace='farm', name='oak'}..":
        step(Step.STARTED, key=TREE),
    '"class io.farm.V1Tree#Reflector loop failed unexpectedly" error="Unauthorized"':
        [("WatchFailed", "io.farm.V1Tree", "Unauthorized")],
    '"class io.farm.V1Tree#Failed to list-watch" error="Unauthorized"':
        [("WatchFailed", "io.farm.V1Tree", "Unauthorized")],
    "Exec Failure: HTTP 403, Status: 403 - Forbidden":
        [("WatchFailed", "", "Exec Failure: HTTP 403, Status: 403 - Forbidden")],
    "Tree is not queryable; Api(code: 404). Is the CRD installed?": [("KindNotServed", "Tree", "")],
    "CRD is not queryable; Api(code: 404). Is the CRD installed?":
        [("KindNotServed", "an unnamed kind", "")],
    "Failed to reconcile tree 7oak4: dry": failed(("worker.go", "", "7oak4")),
    "gave up: reconciler for object Tree.v1.farm.io/oak.farm failed: dry": failed(TREE, "Tree"),
    f"no: ReconcilerFailed(Dry(3, 4), {OBJECT_REF} }})": failed(TREE, "Tree", "Dry(3, 4)"),
    f"watch list error with 403: Api(pods {NO_LIST})":
        [("WatchFailed", "", f"Api(pods {NO_LIST})")],
    'queue error: failed to perform initial object list: ApiError: "404 page not found\\n"':
        [("KindNotServed", "an unnamed kind", "")],
    '"Reconciled object" object="Tree.v1.farm.io/oak.farm"': step(Step.SUCCEEDED, "Tree", TREE),
    "Reconciliation of Added for Tree/oak failed with message 'dry'.":
        failed(("worker.go", "", "oak"), "Tree", "'dry'."),
    'Queued reconciliation for the entity of type V1Tree for "null/oak" (UID: 7c) failed.':
        failed(("worker.go", "", "oak"), error=""),
    r'"There was an error while watching the resource \"V1Tree\"." error="code \'NotFound\'"':
        [("KindNotServed", "V1Tree", "")],
    f'"Installed release" {REF}': step(Step.SUCCEEDED),
    f'"Upgraded release" {REF}': [*step(Step.SUCCEEDED), ("ReleaseUpgraded", OAK, "")],
    f'"Release upgraded" {REF} version=7': [("ReleaseUpgraded", OAK, "")],
    f"\"running 'upgrade' action with timeout of 5m0s\" {REF}": [("ReleaseUpgraded", OAK, "")],
    "updating status for upgraded release for oak":
        [("ReleaseUpgraded", ("worker.go", "", "oak"), "")],
    f'"Ansible-runner exited successfully" job="81" {REF}': step(Step.SUCCEEDED),
    '"Hook failed. Will retry after delay. Failed count is 14. Error: dry" hook="water.sh"':
        failed(("water.sh", "", ""), attempt=14),
    '"Exception occurred while acquiring lock \'LeaseLock: farm - gate (a)\'" error="no"':
        [("LockCallFailed", GATE, "no")],
    "OperatorException: No permission to lease resource. (raised as X)":
        [("LockCallFailed", None, "Forbidden: No permission to lease resource.")],
    "Error processing tryAcquireOrRenew as no": [("LockCallFailed", None, "no")],
    "Successfully acquired lease, became leader": [("LockAcquired", None)],
    "This instance started leading, starting watcher.": [("LockAcquired", None)],
    "Stopped leading for identity: orchard-0. Exiting.": [("LockLost", None, "")],
    "Failed to renew lease, lose leadership": [("LockLost", None, "")],
    "Stopped being a leader => exiting": [("LockLost", None, "")],
    "This instance stopped leading, stopping watcher.": [("LockLost", None, "")],

    f'"Reconciling" {REF}': step(Step.STARTED),
    f'"[Start] Reconciling Tree" {REF}': step(Step.STARTED, "Tree"),
    f'"..troller_tree Reconciling Tree" {REF}': step(Step.STARTED, "Tree"),
    f'"Running reconcile" {REF}': step(Step.STARTED),
    f'"received reconcile request" {REF}': step(Step.STARTED),
    '"Reconciling Tree" Tree.Namespace="farm" Tree.Name="oak"': step(Step.STARTED, "Tree"),
    '"Reconciling Tree" Tree.Namespace="farm" Tree.Name="oak" name="tap"':
        step(Step.STARTED, "Tree"),
    "Reconciling Tree.farm.example.io oak": step(Step.STARTED, "Tree", ("worker.go", "", "oak")),
    "trees controller: syncing item 'farm/oak'": step(Step.STARTED, key=("trees", "farm", "oak")),
    f"{STRIMZI} Tree oak will be checked for creation or modification":
        step(Step.STARTED, "Tree", TREE),
    f"{STRIMZI} reconciled": step(Step.SUCCEEDED, "Tree", TREE),
    "Tree/oak.farm - Reconciliation finished in 1.2s, next run in 10m":
        step(Step.SUCCEEDED, "Tree", TREE),
    f'"reconciled secret" {REF}': step(Step.SUCCEEDED),
    "Reconciling Tree farm/oak": step(Step.STARTED, "Tree"),
    'Reconciling Tree "farm/oak"': step(Step.STARTED, "Tree"),
    "Reconcile farm/oak": step(Step.STARTED),
    "Syncing Tree farm/oak": step(Step.STARTED, "Tree"),
    "Reconciling Tree oak in namespace farm": step(Step.STARTED, "Tree"),
    f'"Entering reconcile loop" {REF}': step(Step.STARTED),
    f'"Start Tree Reconcile ..." {REF}': step(Step.STARTED),
    "reconciling request: farm/oak": step(Step.STARTED),
    '"Reconciling Tree" tree="farm/oak"': step(Step.STARTED, "Tree"),
    '"Reconciling" Request.Namespace="farm" Request.Name="oak" name="other"': step(Step.STARTED),
    f'"=== RECONCILE STARTED ===" {REF}': step(Step.STARTED),
    f'"Starting reconciliation" {REF}': step(Step.STARTED),
    "oak-1: reconciling Machine": step(Step.STARTED, "Machine", ("worker.go", "", "oak-1")),
    '"Syncing tree" key="farm/oak"': step(Step.STARTED),
    '"Starting reconciliation run" namespace="farm" es_name="oak"': step(Step.STARTED),
    '"sync prometheus" key="farm/oak"': step(Step.STARTED),
    '"Finished syncing deployment" deployment="farm/oak" duration="2ms"': step(Step.FINISHED),
    '"watering" request.namespace="farm" request.name="oak"': step(Step.WORKING),
    f'"Reconcile successful" {REF}': step(Step.SUCCEEDED),
    f'"Reconcile done, requeueing after 30s" {REF}': step(Step.SUCCEEDED),
    "Successfully synced 'farm/oak'": step(Step.SUCCEEDED),
    f'"Reconciliation finished in 1.2s, next run in 10m" {REF}': step(Step.SUCCEEDED),
    "event from workqueue (tree/farm/oak) successfully processed": step(Step.SUCCEEDED, "tree"),
}

SAYS_NOTHING = [
    "Waited for 8s for the tree to grow",
    "lock is held by orchard-0 and has not yet expired",
    "Failed to update lock optimistically: conflict, falling back to slow path",
    '"Failed to update lease optimistically, falling back to slow path" lock="farm/gate" err="x"',
    "Failed to release lock: resource name may not be empty",
    "error retrieving resource lock farm/gate: context canceled",
    "failed to renew lease farm/gate: context canceled",
    '"error received after stop sequence was engaged" err="leader election lost"',
    '"Failed to update lease" err="the heartbeat of a node"',
    "failed to renew lease: the vault is sealed",
    "raft: 8e9e lost leader 51c2 at term 4",
    "leadership lost while committing log",
    "RecoverPanic is on",
    "orchard-0 stopped leading",
    f'"Syncing secrets" {REF}',
    f"status not saved: {NOT_FOUND} (put trees.farm.io oak)",
    "r.go:9: watch of *v1.Pod ended with: too old resource version: 1 (2)",
    "r.go:9: Failed to watch *v1.Pod: too old resource version: 1 (2)",
    "failed to list buckets: denied",
    '"Failed to watch" err="no such file" path="/etc/certs"',
    "Waiting for caches to sync for trees",
    "failed to wait for tree caches to sync: context canceled",
    'skipping dashboards: no matches for kind "Dashboard" in version "graphs.io/v1"',
    'failed calling webhook: Post "https://hook.farm.svc:443/mutate?timeout=10s": EOF',
    'Get "https://metrics.farm.svc/api/v1/query": dial tcp 10.0.0.9:443: i/o timeout',
    'v1.farm.io failed with: failing or missing response from https://10.1.0.4/apis/farm.io/v1: '
    'Get "https://10.1.0.4/apis/farm.io/v1": dial tcp 10.1.0.4:443: i/o timeout',
    f'Event(v1.ObjectReference{{Kind:"Deployment"}}): Degraded changed from "{REFUSED}" to ""',
    f'clusteroperator/farm diff {{"status":"{NO_RESPONSE}"}}',
    '"error syncing \'farm/oak\': dry" logger="events" type="Warning"',
    "add event to workqueue due to *v1.Node, Name=n1 (update)",
    "sync(): Profile n1",
    "sync(): Node n1 label(s) changed",
    "syncProfile(): Profile n1 not found, creating one [fast]",
    "created profile for the new user",
    '"Error syncing pod, skipping" err="CrashLoopBackOff" pod="farm/oak"',
    f'"Failed to reconcile Service" {REF} err="dry"',
    f'"requeuing" {REF}',
    "failed to sync status: dry",
    "requeuing sync based on polling interval 10m",
    f'"Reconciling failed" {REF}',
    f'"Skipping reconciliation" {REF}',
    f'"Successfully reconciled Service" controllerKind="Tree" {REF}',
    "Reconciling all trees",
    "Syncing files to etc/orchard",
    "Reconcile interval is 1/min",
    "Received SIGTERM, draining",
    "Panic mode is off",
    "panic in the disco: playing",
    "could not sync cache entry 7",
    "TreeController reconciliation failed: synthetic requeue request",
    'pod/oak container "keeper" is terminated: Error: F0304 leaderelection lost',
    f"skipping the census: pods {NO_LIST}",
    f"Trace[81]: Objects listed, error: pods {NO_LIST}",
    'pods is forbidden: User "alice" cannot list resource "pods"',
    "oak-1: reconciling machine triggers idempotent update",
    "Reconciler error",
    "key failed with : open /etc/serving/tls.crt: no such file or directory",
    "Tree/oak.farm - All dependencies are ready, proceeding with reconciliation",
    f"{STRIMZI} Tree oak in namespace farm was MODIFIED",
    f'"Error updating leaf status, will retry" {REF} err="dry"',
    'trees controller: Re-queuing item "farm/oak" as scheduled',
    f'"[End] Reconciling Tree" {REF}',
    f'"Not running reconcile" {REF}',
    f'"Reconciled Secret" {REF}',
    "Reconciling Tree.farm.example.io took too long",
    "Activity 'login' succeeded.",
    "Activity 'login' failed temporarily: no token yet",
    "[farm/oak] Updating is processed: 1 succeeded; 0 failed.",
    "Watcher for trees.v1.farm.io@none is cancelled.",
    "Request attempt #1/9 failed; will retry: GET https://10.0.0.1/apis -> APIServerError()",
    "Signal SIGTERM is received. Operator is stopping.",
    f"Full client conflict error during event processing {SCOPE}",
    f"Skipping executing events for {SCOPE}",
    '"listSyncAndWatch failed for v1/pods, will retry" error="too old resource version: 1 (2)"',
    "class io.farm.V1Tree#Start listing and watching...",
    "Controller Tree finished reconciling",
    "tried to reconcile object Tree.v1.farm.io/oak.farm that was not found in local store",
    "error with 403 from the weather service",
    "Unsuccessful data error parse: 502 Bad Gateway",
    '"Reconciled object count" object="Tree.v1.farm.io/oak.farm"',
    "Reconciliation of Added for Tree/oak completed.",
    "Watcher for V1Tree was terminated and is reconnecting.",
    f'"Upgraded release notes" {REF}',
    "performing update for oak",
    "Found existing lock with my name. I was likely restarted.",
    '"Hook failed, but allowed to fail: dry" hook="water.sh"',
    "Exception occurred while acquiring lock 'LeaseKeeper'",
    "Processing tryAcquireOrRenew successfully canceled",
    "Stopped being a leader",
    "No permission to lease an address",
    "Stopped being a leader during a shutdown",
    "Stopped leading for identity: orchard-0 during graceful shutdown.",
]
# fmt: on

TUNED = "2031-03-04 10:00:00,316 {:8} tuned.plugins.base: cannot set governor\n"


def fields_of(signal):
    return astuple(signal)[1 : -1 if isinstance(signal, ReconcileStep) else None]


def said(log):
    return [(type(signal).__name__, *fields_of(signal)) for signal in recognised(log)]


@pytest.mark.parametrize(("message", "expected"), SAYS.items())
def test_a_wording_gives_its_signals(message, expected):
    assert said(klog(message)) == expected


@pytest.mark.parametrize(("message", "expected"), SAYS.items())
def test_a_wording_is_found_deep_in_a_log(message, expected):
    assert said(PAST_THE_HEAD + klog(message)) == expected


@pytest.mark.parametrize("message", SAYS_NOTHING)
def test_a_healthy_look_alike_gives_none(message):
    assert said(klog(message)) == []


@pytest.mark.parametrize(
    "line",
    [
        "I0304 10:00:00.000000       1 setup.go:8] no graphs: ERROR",
        '{"level":"debug","msg":"no graphs","error":"ERROR"}',
        "2031-03-04T10:00:00Z\tINFO\tsetup\tno graphs: ERROR",
        "INFO[0002] no graphs: ERROR",
    ],
)
def test_a_probe_for_an_optional_kind_is_told_by_its_level(line):
    line = line.replace("ERROR", "no matches for graphs.io/v1, Kind=Graph")
    loud = line.replace("I0304", "E0304").replace("debug", "error").replace("INFO", "WARN")

    assert said(line) == []
    assert said(loud) == [("KindNotServed", "Graph", "graphs.io/v1")]


def test_a_requeue_to_wait_is_no_failure():
    (signal,) = read(klog("Tree: farm/oak, still need sync: waiting for rain, requeuing"))

    assert (type(signal).__name__, signal.key, signal.kind) == ("WaitLogged", OAK, "Tree")


def test_a_field_may_stand_for_the_message():
    line = '{"controller":"Tree","WHICH reconcile":"farm/oak","ts":"2031-03-04T10:00:00Z"}'

    assert said(line.replace("WHICH", "start")) == step(Step.STARTED, key=TREE)
    assert said(line.replace("WHICH", "end")) == []


def test_flux_logs_keeps_the_failures_of_different_objects_apart():
    log = "".join(
        f"2031-03-04T10:00:00.120Z error Tree/{name}.farm - Reconciler error dry\n"
        for name in ("oak", "elm", "ash")
    )

    assert [signal.key.name for signal in read(log)] == ["oak", "elm", "ash"]


def test_only_tuneds_errors_count():
    assert said(TUNED.format("ERROR") + TUNED.format("INFO")) == [
        ("TunedError", "cannot set governor", False)
    ]


def test_the_search_over_blocks_stays_on_its_fast_path():
    """If this fails, add a stem that some of the literals share."""
    rough = search.rough_literals()

    assert len(rough) <= 3 * search.SIMD_LITERALS
    assert min(map(len, rough)) >= 4


def test_every_wording_has_a_line_here():
    used = set()
    for line in (*map(klog, (*SAYS, *SAYS_NOTHING)), TUNED.format("ERROR")):
        record = parse(line.rstrip())
        for text in (record.message, error_field(record)):
            main, mentions = vocabulary.match(text)
            used |= {match.expression for match in (main, *mentions) if match}

    assert {wording.expression for wording in (*MESSAGES, *MENTIONS)} - used == set()
