"""Bounds how many findings get Events, and how fast Events are written.

A fleet-wide fault gives thousands of findings that say the same. Metrics count them all; Events
are for reading, and each one is a write to an etcd that may be in trouble already.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from ctrlwatch.model.finding import Finding
from ctrlwatch.model.token_bucket import TokenBucket

FINDINGS_AT_ONCE = 25
FINDINGS_PER_SECOND = 1 / 60
MAX_FINDINGS = 100
"""These three hold for one reason of one trusted registration, one tenant or its objects, or
the cluster."""
WRITES_AT_ONCE, WRITES_PER_SECOND = 60, 10
TENANT_WRITES_AT_ONCE, TENANT_WRITES_PER_SECOND = 20, 1


def tenant_of(finding: Finding) -> str:
    """The namespace of a tenant's registration; otherwise empty."""
    controller = finding.controller
    return controller.namespace if controller and not controller.trusted else ""


def importance(finding: Finding) -> tuple[bool, int]:
    """Sorts causes before their effects, then by severity."""
    return bool(finding.causes), -finding.severity.rank


def _group(finding: Finding) -> object:
    example = next(iter(finding.description.members), None)
    namespace = example.namespace if example and finding.description.quoted else ""
    return tenant_of(finding) or finding.controller or namespace, finding.reason


class Quota:
    def __init__(self) -> None:
        self.writes = TokenBucket(WRITES_PER_SECOND, WRITES_AT_ONCE)
        self._tenant_writes: defaultdict[str, TokenBucket] = defaultdict(
            lambda: TokenBucket(TENANT_WRITES_PER_SECOND, TENANT_WRITES_AT_ONCE)
        )
        self._admissions: defaultdict[object, TokenBucket] = defaultdict(
            lambda: TokenBucket(FINDINGS_PER_SECOND, FINDINGS_AT_ONCE)
        )

    def admit(
        self, new: list[Finding], admitted: Iterable[Finding], now: float
    ) -> Iterator[Finding]:
        """Those of the new findings that get Events now. The latest go first among equals."""
        sizes = Counter(map(_group, admitted))
        for finding in sorted(new, key=lambda each: (importance(each), -(each.fired_at or 0))):
            group = _group(finding)
            if sizes[group] < MAX_FINDINGS and self._admissions[group].left(now) >= 1:
                sizes[group] += 1
                self._admissions[group].spend(1, now)
                yield finding

    def may_write(self, finding: Finding, now: float) -> bool:
        tenant = tenant_of(finding)
        return not tenant or self._tenant_writes[tenant].left(now) >= 1

    def priority(self, finding: Finding, now: float) -> tuple[bool, int]:
        """Sorts trusted findings first, then the tenants that have written least."""
        tenant = tenant_of(finding)
        return (True, -int(self._tenant_writes[tenant].left(now))) if tenant else (False, 0)

    def spend(self, finding: Finding, now: float) -> None:
        self.writes.spend(1, now)
        if tenant := tenant_of(finding):
            self._tenant_writes[tenant].spend(1, now)

    def forget_idle(self, now: float) -> None:
        for tenant in [key for key, each in self._tenant_writes.items() if each.is_full(now)]:
            del self._tenant_writes[tenant]
        for group in [key for key, each in self._admissions.items() if each.is_full(now)]:
            del self._admissions[group]
