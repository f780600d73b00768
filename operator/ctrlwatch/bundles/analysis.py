"""Reads saved input into a collection, on several cores if that is worth it."""

from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

from ctrlwatch.bundles import workers
from ctrlwatch.bundles.collection import Collection, Progress
from ctrlwatch.bundles.errors import InputError
from ctrlwatch.bundles.exports.fields import FieldNames
from ctrlwatch.bundles.file_reader import FileContents, FileReader, Share
from ctrlwatch.bundles.files import layout
from ctrlwatch.bundles.files.walk import is_archive, list_files
from ctrlwatch.model.text import printable
from ctrlwatch.model.times import format_time
from ctrlwatch.outputs.reports.report import Report

_BYTES_WORTH_FORKING = 256 << 10
_LONGEST_COLLECTION = 6 * 3600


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
    roots: set[str] = set()
    files = list_files(paths, collection.skip)
    listed = len(files)
    files = [file for file in files if file.named or layout.is_wanted(file.path, roots)]
    collection.stats.unused_files += listed - len(files)
    total = sum(file.size for file in files)

    def read_share(claim: workers.Claim, advance: workers.Advance) -> Share:
        reader = FileReader(collection, options.today, options.fields, claim, advance)
        return reader.read(files, is_only_input=listed == 1)

    jobs = options.jobs or (workers.default_jobs() if total >= _BYTES_WORTH_FORKING else 1)
    is_pipe = any(file.named and file.modified is None for file in files)
    if is_pipe or (len(files) == 1 and files[0].named and not is_archive(files[0])):
        jobs = 1
    shares = workers.run(read_share, jobs, collection.spool, lambda size: reading(size, total))
    if shares[0].report:
        return shares[0].report
    span = _gather(shares, roots, collection)
    files.clear()  # the replay needs their memory
    shares.clear()
    if not (collection.logs or collection.inventory.counts()):
        whys = [f"{each.count:,} {why}" for why, each in collection.stats.skipped.items()]
        raise InputError(
            f"{printable(', '.join(paths))}: holds no log and no object that a check uses"
            + (f" (skipped: {'; '.join(whys[:5])})" if whys else "")
        )
    return collection.diagnose(span, diagnosing)


def _gather(
    shares: list[Share], roots: set[str], collection: Collection
) -> tuple[float, float] | None:
    """Adds the files in the order of the input. Returns when they were collected, if known."""
    roots = roots.union(*(share.roots for share in shares))
    stats, spool = collection.stats, collection.spool
    stats.unused_files += sum(share.unused_files for share in shares)
    stamps, pods = {}, []
    for file in sorted((file for share in shares for file in share.files), key=attrgetter("task")):
        # A tar may list a file before anything shows that its folder is a collection.
        if not file.named and layout.is_unrelated(file.path, roots):
            stats.unused_files += 1
        elif file.unparsed_pod:
            pods.append((file, file.unparsed_pod))
        elif file.stamps:
            stamps[file.path.removesuffix("/timestamp")] = file.stamps
        else:
            _add(file, collection)
    for file, block in pods:
        if layout.locate(file.path).pod not in collection.inventory:
            file.read_pod(spool.read(block))
            _add(file, collection)
    # must-gather also stamps its outer folder, but only after the download.
    own = [times for folder, times in stamps.items() if folder in roots]
    is_collection = roots or collection.inventory.counts()
    return _collection_span(own or list(stamps.values())) if is_collection else None


def _collection_span(stamps_by_folder: list[list[float]]) -> tuple[float, float] | None:
    ends = [max(stamps) for stamps in stamps_by_folder]
    if not ends:
        return None
    ended = max(ends)
    if ended - min(ends) > _LONGEST_COLLECTION:
        raise InputError(
            f"the input holds collections of {format_time(min(ends))} and {format_time(ended)}, "
            "which cannot share a clock; analyze one at a time"
        )
    # A folder that was collected into twice keeps the stamps of both.
    recent = (stamp for stamps in stamps_by_folder for stamp in stamps)
    return min(stamp for stamp in recent if ended - stamp <= _LONGEST_COLLECTION), ended


def _add(file: FileContents, collection: Collection) -> None:
    collection.logs += file.logs
    if file.inventory:
        collection.inventory.update(file.inventory)
    for why in file.skips:
        collection.skip(file.name, why)
