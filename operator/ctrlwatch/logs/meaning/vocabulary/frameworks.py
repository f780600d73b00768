"""The frameworks for other languages than Go. Their elections are in elections.py."""

from ctrlwatch.logs.meaning import builders as build
from ctrlwatch.logs.meaning.vocabulary.wording import ERROR, WORD, Wording

# The prefix is in the message only where the line has no header.
_KOPF = (
    r"^(?:\[(?P<key>[\w./:-]{1,400}+)\] )?(?:Handler|Timer|Daemon) '(?P<reconciler>[^']{1,200}+)' "
)
_SCOPE = r"ExecutionScope\{[ a-z]{1,20}+(?:: |=)(?P<reference>ResourceID\{[^}]{1,400}+\})"
_STRIMZI = (
    r"\bReconciliation #\d{1,12}+\([\w -]{1,40}+\) "
    r"(?P<reconciler>(?P<kind>\w{1,63}+))\((?P<key>[\w./-]{1,400}+)\): "
)

MESSAGES = (
    # kopf
    Wording(
        "' failed ",
        rf"{_KOPF}(?P<error>failed (?:temporarily|permanently|with an exception).*)",
        build.reconciler_error,
    ),
    Wording("' succeeded.", rf"{_KOPF}succeeded\.$", build.handler_succeeded),
    Wording(
        "is failed: |has failed: ",
        rf"^(?:Root task ')?watcher (?:of|for) (?P<resource>[a-z0-9]{{1,63}}+)\S{{0,400}}+ "
        rf"(?:is|has) failed: {ERROR}",
        build.watch_failed,
    ),
    Wording(
        " failed; ",
        r"^Request attempt \S{1,20}+ failed; [a-z ]{1,20}+: (?P<error>\w{3,6}+ http\S{1,1000}+ -> "
        r"(?:ClientConnectorError|ClientOSError|ServerDisconnectedError|\w{0,20}TimeoutError).*)",
        build.api_unreachable,
    ),
    # The Java Operator SDK and fabric8
    Wording(
        "rror during event processing",
        rf"^(?:Uncaught )?error during event processing {_SCOPE}",
        build.reconciler_error,
    ),
    Wording(
        "Executing events for", rf"^Executing events for .{{1,40}}{_SCOPE}", build.reconcile_started
    ),
    Wording(
        "listSyncAndWatch failed",
        r"^listSyncAndWatch failed for \S{1,400}/(?P<resource>[a-z0-9]{1,63}+), will",
        build.watch_failed,
    ),
    Wording("Exec Failure", r"^(?P<error>Exec Failure: HTTP 40[13]\b.*)", build.list_refused),
    # The official Java client
    Wording("Reconciler aborted", r"^Reconciler aborted unexpectedly", build.reconciler_error),
    Wording(
        "start reconciling",
        r"^Controller (?P<reconciler>\S{1,200}+) start reconciling (?P<reference>Request\{.*)",
        build.reconcile_started,
    ),
    Wording(
        "Reflector loop failed|Failed to list-watch",
        rf"\bclass (?P<resource>{WORD})#(?:Reflector loop failed|Failed to list-watch)",
        build.watch_failed,
    ),
    # Strimzi
    Wording(
        "econcil",
        rf"{_STRIMZI}(?P<error>createOrUpdate failed)",
        build.queue_error,
    ),
    Wording("econcil", rf"{_STRIMZI}reconciled$", build.reconcile_succeeded),
    Wording(
        "econcil", rf"{_STRIMZI}\S++ \S++ will be checked for creation", build.reconcile_started
    ),
    # kube-rs: the controller's error, with {} and with {:?}
    Wording(
        "reconciler for object",
        rf"\breconciler for object (?P<reference>\S{{1,700}}+) failed(?:: {ERROR})?",
        build.reconciler_error,
    ),
    Wording(
        "ReconcilerFailed(",
        r"\bReconcilerFailed\((?P<error>.{1,3000}?), (?P<reference>ObjectRef \{ dyntype.*)",
        build.reconciler_error,
    ),
    Wording(
        "error with 403|error 403",
        rf"^watch(?:er)? (?:\w{{1,20}}+ )?error (?:with )?403: {ERROR}",
        build.list_refused,
    ),
    # Stackable's operators
    Wording("Reconciled object", r"^Reconciled object$", build.reconcile_succeeded),
    # KubeOps
    Wording(
        "econciliation of |econciliation for ",
        r"^(?:Queued )?reconciliation (?:of|for) .{1,200}? for \"?(?:null|(?P<kind>\w{1,63}+))/"
        rf"(?P<key>{WORD})\"? (?:\(UID: \S++ )?failed(?: with message {ERROR})?",
        build.reconciler_error,
    ),
    Wording(
        "error while watching",
        rf'^There was an error while watching the resource +"(?P<resource>{WORD})"',
        build.watch_failed,
    ),
    # The Operator SDK's Helm and Ansible operators, whose failures are controller-runtime's
    Wording(
        "Upgraded release|Installed release",
        r"^(?:Upgraded|Installed) release$",
        build.reconcile_succeeded,
    ),
    Wording(
        "runner exited successfully", r"^Ansible-runner exited succ", build.reconcile_succeeded
    ),
    # shell-operator and addon-operator
    Wording(
        "retry after delay",
        r"hook failed[.,] [a-z ]{1,20}retry after delay\.?"
        rf"(?: Failed count is (?P<attempt>\d{{1,9}})\. Error: {ERROR})?",
        build.reconciler_error,
    ),
    Wording(
        "Operator is stopping|is shutting down...",
        r"\. Operator is stopping\.$"
        r"|^(?:Operator SDK \S{1,40}+|Application) is shutting down\.\.\.",
        build.process_stopping,
    ),
)

MENTIONS = (
    # The Operator SDK, its helm-operator-plugins, Flux, and Helm's own last line of an upgrade.
    # Not Helm's "performing update", which a dry run logs too.
    Wording(
        "upgraded release|Updated release|release upgraded|Helm release|'upgrade' action",
        r"^(?:successfully )?(?:upgraded|updated) (?:helm )?release(?: successfully)?$"
        r"|^(?:helm )?release upgraded(?: successfully)?$|^running 'upgrade' action"
        rf"|^updating status for upgraded release for (?P<key>{WORD})$",
        build.release_upgraded,
    ),
    # kube-rs's example controller checks this at its start, and so do its many copies.
    Wording(
        "is not queryable", r"^CRD is not queryable.{1,600}\b404\b", build.unnamed_kind_not_served
    ),
    Wording(
        "is not queryable",
        r"\b(?!CRD )(?P<kind>\w{1,63}+) is not queryable.{1,600}\b404\b",
        build.kind_not_served,
    ),
    # kube-rs does not say which kind.
    Wording(
        "404 page not found",
        r"(?:initial object list|InitialListFailed|data error parse).{1,200}404 page not found",
        build.unnamed_kind_not_served,
    ),
)
