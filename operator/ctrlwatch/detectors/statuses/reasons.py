"""The reasons that an object's own status gives."""

from ctrlwatch.model.reasons import MINUTE, Cause, Reason, Scope, Severity, Symptom, Threshold, Via

_NOT_AT_WORK = (
    *("ControllerAbsent", "LeaderMissing", "LeaseDenied", "LeaseUnreachable", "ControllerCrashed"),
    *("CacheSyncFailed", "APIMissing", "AccessDenied", "QueueBacklog"),
)

OBJECT_NOT_READY = Reason(
    "ObjectNotReady",
    Severity.WARNING,
    "A custom resource's status reports a failure. It is `info` for a side condition, a run-once "
    "object or a long wait. Objects of one kind with one cause are one finding.",
    fires_after=5 * MINUTE,
    update_grace=True,
    scope=Scope.STATUS,
    waitFor=Threshold(30 * MINUTE, "how long an object may merely wait"),
    caused_by=(
        Cause(("ReconcileFailing",), Via.MEMBER, is_kept_open=True),
        Cause(("ObjectFight", "ReconcileLoop", "ConflictStorm"), Via.MEMBER),
        Cause(("AccessDenied",), Via.SUSPECT, Symptom.DENIED),
        Cause(("APIMissing",), Via.SUSPECT, Symptom.KIND_MISSING),
        Cause(_NOT_AT_WORK, Via.SUSPECT, Symptom.WAITS),
    ),
)
OBJECT_IGNORED = Reason(
    "ObjectIgnored",
    Severity.WARNING,
    "A custom resource has no status although others of its kind do, or its `observedGeneration` "
    "stays behind. Paused objects, and those of another class or shard, are left out.",
    fires_after=5 * MINUTE,
    update_grace=True,
    scope=Scope.STATUS,
    caused_by=(
        Cause(("ReconcileFailing",), Via.MEMBER, is_kept_open=True),
        Cause(("ReconcileSlow", "PanicRecovered"), Via.MEMBER),
        Cause(_NOT_AT_WORK, Via.SUSPECT),
    ),
)
