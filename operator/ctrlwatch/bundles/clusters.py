"""Keeps apart the clusters of one input, and joins their reports."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, field, replace
from hashlib import sha256
from itertools import takewhile
from math import inf
from posixpath import dirname

from msgspec import structs

from ctrlwatch.bundles.contents import FileContents
from ctrlwatch.bundles.errors import InputError
from ctrlwatch.bundles.files.layout import root_above
from ctrlwatch.model.finding import State
from ctrlwatch.model.refs import ObjectRef
from ctrlwatch.model.text import printable
from ctrlwatch.outputs.reports.record import FindingRecord
from ctrlwatch.outputs.reports.report import Report

MOST_CAPTURES = 1000
_LONGEST_COLLECTION = 6 * 3600
_LONGEST_PAUSE = 30 * 60
"""Between the parts of one collection."""
_OUTSIDE = ""
"""The name of the files that are in no cluster's folder."""


@dataclass(slots=True)
class Cluster:
    root: str
    name: str = _OUTSIDE
    files: list[FileContents] = field(default_factory=list)
    stamps: list[float] = field(default_factory=list)
    uids: dict[ObjectRef, str] = field(default_factory=dict)

    @property
    def span(self) -> tuple[float, float] | None:
        """When it was collected. A folder that was collected into twice has the stamps of both."""
        ended = max(self.stamps, default=0)
        recent = [stamp for stamp in self.stamps if ended - stamp <= _LONGEST_COLLECTION]
        return (min(recent), ended) if recent else None

    def add(self, files: Iterable[FileContents]) -> None:
        for file in files:
            self.files.append(file)
            self.uids |= file.inventory.uids if file.inventory else {}

    def includes(self, other: "Cluster", stamped: Set[str]) -> bool:
        """Nothing tells the two apart, and something shows that they were collected together."""
        pairs = [(uid, other.uids[ref]) for ref, uid in self.uids.items() if ref in other.uids]
        nodes, others = ({ref for ref in each.uids if ref.kind == "Node"} for each in (self, other))
        if nodes and others and nodes.isdisjoint(others):
            return False
        if self.span and other.span:
            pause = max(self.span[0], other.span[0]) - min(self.span[1], other.span[1])
            if pause > _LONGEST_PAUSE:
                return False
        if known := [mine == theirs for mine, theirs in pairs if mine and theirs]:
            return any(known)
        # A must-gather has a folder for each image, and `oc adm inspect` is run for each namespace.
        are_parts = all(root_above(f"{each.root}/", stamped) is not None for each in (self, other))
        return are_parts or other.root.startswith(f"{self.root}/")


def by_cluster(files: list[FileContents], roots: Set[str]) -> list[Cluster]:
    """`roots` are the folders of the captures."""
    roots = roots | {file.dump for file in files if file.dump is not None}
    if len(roots) > MOST_CAPTURES:
        raise InputError(f"the input holds over {MOST_CAPTURES:,} captures; analyze a part of it")
    stamps = {dirname(file.path): file.stamps for file in files if file.stamps}
    inspected = {dirname(file.path) for file in files if file.path.endswith("/timestamp")}
    by_root = defaultdict(list)
    for file in files:
        by_root[root_above(file.path, roots)].append(file)
    clusters: list[Cluster] = []
    for root in sorted(roots):
        found = Cluster(root, stamps=stamps.get(root, []).copy())
        found.add(by_root[root])
        if same := next((each for each in clusters if each.includes(found, inspected)), None):
            same.add(found.files)
            same.stamps += found.stamps
        else:
            clusters.append(found)
    above = zip(*(each.root.split("/")[:-1] for each in clusters), strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, above)))
    for cluster in clusters:
        # Of two copies of an object, the later counts.
        cluster.files.sort(
            key=lambda file: max(stamps.get(root_above(file.path, roots) or "", [0]))
        )
        cluster.name = "/".join(cluster.root.split("/")[shared:])
        # must-gather also stamps its outer folder, but only after the download.
        outer = root_above(cluster.root, stamps.keys())
        cluster.stamps = cluster.stamps or ([] if outer is None else stamps[outer])
    if len(clusters) != 1:
        clusters.append(Cluster(""))
    clusters[-1].add(by_root[None])
    if not roots and any(file.inventory for file in files):
        clusters[-1].stamps = [stamp for each in stamps.values() for stamp in each]
    return clusters


def joined(reports: Mapping[str, Report]) -> Report:
    """Takes each cluster's report by its name. They share their `stats`."""
    first, *others = reports.values()
    if not others:
        return first
    parts = [_marked(report, name) if name else report for name, report in reports.items()]
    first.stats.clusters = {_shown(name): each.now for name, each in reports.items() if name}
    episodes = [episode for part in parts for episode in part.episodes]
    errors = [error for part in parts for error in part.unclaimed_errors]
    return replace(
        first,
        findings=sorted((each for part in parts for each in part.findings), key=_gravest_first),
        episodes=sorted(episodes, key=lambda each: each.first_seen or inf),
        now=max(filter(None, (part.now for part in parts)), default=None),
        updates=[update for part in parts for update in part.updates],
        unclaimed_errors=sorted(errors, key=lambda error: -error.times),
        paused=[each for part in parts for each in part.paused],
    )


def _gravest_first(record: FindingRecord) -> tuple[bool, bool, bool, int]:
    is_firing = record.state is State.FIRING
    return not is_firing, not record.is_open, bool(record.caused_by), -record.severity.rank


def _shown(name: str) -> str:
    return printable(name, 200)


def _marked(report: Report, name: str) -> Report:
    """Its findings name the cluster, and have ids of their own."""
    shown = _shown(name)

    def own_id(plain: str) -> str:
        return sha256(f"{name}/{plain}".encode(errors="replace")).hexdigest()[: len(plain)]

    def marked(record: FindingRecord) -> FindingRecord:
        return structs.replace(
            record,
            id=own_id(record.id),
            caused_by=tuple(map(own_id, record.caused_by)),
            message=f"[{shown}] {record.message}",
            details=record.details | {"inCluster": shown},
        )

    # A finding and its latest episode stay one record.
    records = {id(each): marked(each) for each in (*report.findings, *report.episodes)}
    return replace(
        report,
        findings=[records[id(each)] for each in report.findings],
        episodes=[records[id(each)] for each in report.episodes],
        updates=[update._replace(cluster=shown) for update in report.updates],
    )
