"""Leader election: client-go's, in its printf and structured wordings, then other languages'."""

from ctrlwatch.logs.meaning import builders as build
from ctrlwatch.logs.meaning.vocabulary.wording import ERROR, WORD, Wording

_LOCK = rf"(?P<lock>{WORD}/{WORD})"

MESSAGES = (
    Wording(
        "attempting to acquire leader lease",
        rf"attempting to acquire leader lease(?: {{1,2}}{_LOCK})?",
        build.lock_attempted,
    ),
    Wording(
        "successfully acquired lease|successfully renewed lease",
        rf"successfully (?:acquired|renewed) lease(?: {_LOCK}|$)",
        build.of_leader_lock(build.lock_acquired),
    ),
    # operator-sdk's leader for life
    Wording(
        "Became the leader|Continuing as the leader",
        r"^(?:Became|Continuing as) the leader",
        build.lock_acquired,
    ),
    Wording(
        "Not the leader. Waiting|Found existing lock|Leader pod has been deleted",
        r"^Not the leader\. Waiting|^Found existing lock(?! with my name)"
        r"|^Leader pod has been (?P<deleted>deleted), waiting",
        build.lock_awaited,
    ),
    Wording(
        "error retrieving resource lock|error retrieving lease lock",
        rf"error retrieving (?:resource|lease) lock(?! during release)(?: {_LOCK})?"
        rf"(?:[^:]{{0,300}}+: {ERROR})?",
        build.lock_call_failed,
    ),
    Wording(
        "error initially creating le",
        rf"error initially creating (?:leader election record|lease lock)(?:: {ERROR})?",
        build.lock_call_failed,
    ),
    Wording(
        "failed to update lock", rf"Failed to update lock(?:: {ERROR}|$)", build.lock_call_failed
    ),
    Wording(
        "failed to update lease",
        r"^Failed to update lease$",
        build.of_leader_lock(build.lock_call_failed),
    ),
    Wording(
        "failed to renew lease",
        rf"failed to renew lease(?: {_LOCK})?(?:: {ERROR}|$)",
        build.of_leader_lock(build.lock_lost),
    ),
    # The CSI sidecars
    Wording("stopped leading", r"^stopped leading$", build.lock_lost),
    # fabric8, the Java Operator SDK, the official Java client, Strimzi and KubeOps
    Wording(
        "acquiring lock 'Lease",
        rf"while acquiring lock 'LeaseLock: (?P<namespace>{WORD}) - (?P<name>{WORD})",
        build.lock_call_failed,
    ),
    Wording(
        "Error processing tryAcquireOrRenew",
        rf"^Error processing tryAcquireOrRenew as {ERROR}",
        build.lock_call_failed,
    ),
    Wording(
        "became leader|being a leader|started leading",
        r"^Successfully acquired lease, became leader|^Started being a leader"
        r"|^This instance started leading",
        build.lock_acquired,
    ),
    Wording(
        "stopped leading|lose leadership|being a leader",
        r"^Stopped leading for identity: \S++ Exiting|^Failed to renew lease, lose leadership"
        r"|^Stopped being a leader => exiting|^This instance stopped leading, stopping watcher",
        build.lock_lost,
    ),
)

MENTIONS = (
    # The Java Operator SDK checks its rights before it campaigns.
    Wording(
        "No permission to lease|No permission for Lease",
        r"(?P<error>No permission (?:to|for) lease resource[^(]{0,300})",
        build.lock_refused,
    ),
    Wording(
        "election lost|election lock lost|leadership lost|leader lease lost|lost leader",
        r"leader ?(?:election|election lock|lease) lost|leadership lost(?! while)"
        r"|lost leader ?(?:election|lease)",
        build.lock_lost,
    ),
)
