"""Reads saved input into a collection, on several cores if that is worth it."""

from collections.abc import Sequence
from typing import NamedTuple

from ctrlwatch.bundles import workers
from ctrlwatch.bundles.clusters import Cluster, by_cluster, joined
from ctrlwatch.bundles.collection import Collection, Progress
from ctrlwatch.bundles.contents import FileContents
from ctrlwatch.bundles.errors import InputError
from ctrlwatch.bundles.exports.fields import FieldNames
from ctrlwatch.bundles.file_reader import FileReader, Share
from ctrlwatch.bundles.files import layout
from ctrlwatch.bundles.files.walk import InputFile, file_number, is_archive, list_files
from ctrlwatch.bundles.logs.owners import with_owners
from ctrlwatch.model.text import printable
from ctrlwatch.outputs.reports.report import Report

_BYTES_WORTH_FORKING = 256 << 10


class ReadOptions(NamedTuple):
    today: float
    fields: FieldNames
    jobs: int | None
    """None chooses by the cores and the size of the input."""


def analyze(
    paths: Sequence[str],
    collection: Collection,
    options: ReadOptions,
    reading: Progress,
    diagnosing: Progress,
) -> Report:
    """The report is the same for any number of jobs. `reading` is told of the bytes on disk."""
    files = list_files(paths, collection.skip)
    listed = len(files)
    files, roots = _worth_reading(files, collection)
    # The largest first, so that no process is left alone with one at the end.
    order = sorted(range(len(files)), key=lambda index: _urgency(files[index]))
    files = [files[index] for index in order]
    total = sum(file.size for file in files)

    def read_share(claim: workers.Claim, advance: workers.Advance) -> Share:
        reader = FileReader(collection, options.today, options.fields, claim, advance, roots)
        return reader.read(files, is_only_input=listed == 1)

    jobs = options.jobs or (workers.default_jobs() if total >= _BYTES_WORTH_FORKING else 1)
    is_pipe = any(file.named and file.modified is None for file in files)
    if is_pipe or (len(files) == 1 and files[0].named and not is_archive(files[0])):
        jobs = 1
    shares = workers.run(read_share, jobs, collection.spool, lambda size: reading(size, total))
    if shares[0].report:
        return shares[0].report
    roots = roots.union(*(share.roots for share in shares))
    clusters = by_cluster(_used(shares, order, roots, collection), roots)
    files.clear()  # the replay needs their memory
    shares.clear()
    reports = {}
    for cluster in clusters:
        part = _collect(cluster, collection.part())
        if part.logs or part.metrics or part.inventory.counts():
            reports[cluster.name] = part.diagnose(cluster.span, diagnosing)
    if not reports:
        stats = collection.stats
        whys = [f"{each.count:,} {why}" for why, each in (stats.skipped | stats.unused).items()]
        raise InputError(
            f"{printable(', '.join(paths))}: holds no log and no object that a check uses"
            + (f" (skipped: {'; '.join(whys[:5])})" if whys else "")
        )
    return joined(reports)


def _worth_reading(
    files: list[InputFile], collection: Collection
) -> tuple[list[InputFile], set[str]]:
    """Also gives the roots of the captures among them."""
    locations = [layout.locate(file.path) for file in files]
    roots = {location.root for location in locations if location.root is not None}
    wanted = []
    for file, location in zip(files, locations, strict=True):
        if not file.named and (why := layout.why_unused(file.path, location, roots)):
            collection.stats.pass_over(file.name, why)
        else:
            wanted.append(file)
    return wanted, roots


def _urgency(file: InputFile) -> tuple[bool, int]:
    return not layout.dates_logs(file.path), -file.size


def _used(
    shares: list[Share], order: list[int], roots: set[str], collection: Collection
) -> list[FileContents]:
    """The files in the order of the input. The others are counted."""
    used = []
    files = (file for share in shares for file in share.files)
    for file in sorted(files, key=lambda file: (order[file_number(file.task)], file.task)):
        file.place_in(roots)
        if file.unused:
            collection.stats.pass_over(file.name, file.unused)
        if file.inventory or not file.unused:
            used.append(file)
    return used


def _collect(cluster: Cluster, collection: Collection) -> Collection:
    inventory, spool = collection.inventory, collection.spool
    for file in cluster.files:
        collection.logs += file.logs
        collection.metrics += [file.metrics] if file.metrics else []
        if file.inventory:
            inventory.update(file.inventory)
            file.inventory = None
    waiting = [f"name: {name}".encode() for name in inventory.waiting_names()]
    for file in cluster.files:
        if file.unparsed_pod and layout.locate(file.path).pod not in inventory:
            file.read_late(spool.read(file.unparsed_pod))
        # Without a recorded time, they may be the latest sign of when the capture was made.
        elif file.unparsed_hints and (waiting or not cluster.span):
            hints = spool.read(file.unparsed_hints)
            if not cluster.span or any(map(hints.__contains__, waiting)):
                file.read_late(hints)
        if file.inventory:
            inventory.update(file.inventory)
        for why in file.skips:
            collection.skip(file.name, why)
    cluster.files.clear()
    collection.logs = with_owners(collection.logs, collection.inventory)
    return collection
