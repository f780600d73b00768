"""APIMissing: a kind that a controller watches or asks for is not served."""

from msgspec import Struct

from ctrlwatch.detectors.base import Detector, Handlers
from ctrlwatch.detectors.helpers import advice, errors
from ctrlwatch.detectors.helpers.phrases import named, pods_of, tense, who
from ctrlwatch.model.finding import Clause, Description, Finding, Identity
from ctrlwatch.model.log_signals import (
    CachesSynced,
    Crashed,
    KindNotServed,
    Line,
    WatchFailed,
)
from ctrlwatch.model.reasons import MINUTE, Reason, Severity
from ctrlwatch.model.recurrence import FINAL, Pace, Recurrence
from ctrlwatch.model.refs import Source
from ctrlwatch.model.text import listing

API_MISSING = Reason(
    "APIMissing",
    Severity.WARNING,
    "A kind that the controller needs is not served.",
    fires_after=MINUTE,
    resolve_after=1100,  # A reconcile that needs the kind backs off further than an informer does.
    update_grace=True,
    recurrence=Recurrence(gap=150, pace=Pace.ANY, quiet=150),
)

INFORMER_RETRY = 15
"""A line about synced caches may be about any informer, so the failing one gets this to retry."""
_LISTED = 30
_INSTALL = (
    "Install or upgrade the CRDs (Helm does not upgrade them), repair the aggregated API, or run a "
    "version of the controller that fits this cluster."
)
_ANY_KIND = "PartialObjectMetadata"


class _Missing(Struct):
    source: Source
    kinds: dict[str, str] = {}
    """Each kind, with its API group or resource where the log tells."""

    def __call__(self, finding: Finding) -> Description:
        kinds = [
            named(kind) + (f" ({named(api)})" if api else "") for kind, api in self.kinds.items()
        ]
        is_metrics = all(map(advice.is_about_metrics, kinds))
        return Description(
            f"{who(finding)} {tense(finding, 'needs', 'needed')} {listing(kinds, 5)}, which the "
            f"API server {tense(finding, 'does', 'did')} not serve",
            advice.NO_METRICS_SERVER if is_metrics else _INSTALL,
            commands=("kubectl get apiservices" if is_metrics else "kubectl api-resources",),
            brief=Clause("needs a kind that is not served", "needed a kind that was not served"),
            details={"kinds": kinds},
            culprit=f"{listing(kinds)} not served",
            affected=pods_of(self.source),
        )


class MissingKinds(Detector):
    def handlers(self) -> Handlers:
        return {
            CachesSynced: self._synced,
            WatchFailed: self._watch_failed,
            Crashed: self._crashed,
            KindNotServed: lambda signal: self._missing(
                signal.line, signal.kind, signal.group_version
            ),
        }

    def _synced(self, signal: CachesSynced) -> None:
        identity = Identity(API_MISSING, signal.line.source.controller)
        self.findings.end(identity, signal.line.time, unless_within=INFORMER_RETRY)

    def _watch_failed(self, signal: WatchFailed) -> None:
        kind, requested = watched_kind(signal), errors.requested_resource(signal.error)
        # A metadata informer watches whatever discovery listed, so it needs no kind in particular.
        if errors.is_not_served(signal.error) and (kind or requested) not in ("", _ANY_KIND):
            self._missing(signal.line, kind or requested, requested if kind else "")

    def _crashed(self, signal: Crashed) -> None:
        line, identity = signal.line, Identity(API_MISSING, signal.line.source.controller)
        missing = self.findings.notes(identity, line.time, _Missing(line.source))
        if missing.kinds and errors.is_not_served(signal.message):
            self.findings.observe(identity, line, missing, FINAL, count=0)

    def _missing(self, line: Line, kind: str, api: str) -> None:
        controller = line.source.controller
        identity = Identity(API_MISSING, controller)
        describer = self.findings.notes(identity, line.time, _Missing(line.source))
        describer.source = line.source
        if len(describer.kinds) < _LISTED:
            describer.kinds[kind] = describer.kinds.get(kind) or api
        self.findings.observe(identity, line, describer)


def watched_kind(signal: WatchFailed) -> str:
    return signal.type_name.rpartition(".")[2].rpartition("=")[2]
