"""Tells which logs were written by one container: its rotated, previous and current files."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from math import inf
from posixpath import basename, dirname

from ctrlwatch.bundles.files.walk import STANDARD_INPUT
from ctrlwatch.bundles.logs.saved_log import Container, Origin, SavedLog
from ctrlwatch.model.pod_names import GENERATED, name_stem
from ctrlwatch.model.refs import STDIN, Controller, ObjectRef, Source
from ctrlwatch.model.text import printable

_DATE = r"20\d\d-?\d\d-?\d\d(?:[-T_][\d.:-]{2,16}Z?)?"
_FILE_NAME = re.compile(
    r"(?:(?:previous|prev|current)[_-])?"
    rf"(?P<stem>.+?)(?:[._-](?:previous|prev|p|old|current|{_DATE}))?(?:\.\d{{1,3}}(?=\.log))?"
    rf"(?:\.(?:log|txt|out|json))*(?:\.(?:\d{{1,3}}|old|previous)|[.-]{_DATE})?"
    r"(?:\.(?:gz|bz2|xz|zst))?",
    re.DOTALL | re.IGNORECASE,
)
_PREVIOUS = ("previous", "prev")
_RUNTIME_FORMATS = frozenset({"CRI", "Docker JSON"})
_NAMESPACE_AND_POD = re.compile(r"([a-z0-9-]{1,63})_([a-z0-9.-]+)(?:_([a-z0-9-]{1,63}))?")
_POD_AND_MORE = re.compile(rf"(.+?)-{GENERATED}{{8,10}}-{GENERATED}{{5}}[._-].+")


def histories(
    logs: Sequence[SavedLog], source_of: Callable[[ObjectRef, str], Source]
) -> dict[Source, list[int]]:
    """The indexes of each writer's logs, oldest first."""
    found: defaultdict[Source, list[int]] = defaultdict(list)
    containers: defaultdict[Container, list[int]] = defaultdict(list)
    files: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
    for index, log in enumerate(logs):
        origin = log.origin
        if origin.container:
            containers[origin.container].append(index)
        elif origin.service:
            name = printable(origin.service)
            found[Source(Controller(name), name)].append(index)
        else:
            files[dirname(origin.path), _history_name(log)].append(index)
    _join_previous(files, logs)

    taken: set[str] = set()
    for indexes in files.values():
        newest = logs[_oldest_first(indexes, logs)[-1]].origin
        found[file_source(newest, taken)] += indexes
    for container, indexes in containers.items():
        found[source_of(*container)] += indexes
    return {source: _oldest_first(indexes, logs) for source, indexes in found.items()}


def file_source(origin: Origin, taken: set[str]) -> Source:
    """A file that is named after a pod belongs to its workload. Any other is its own controller.

    That controller has the file's name or, if `taken` has that, its path.
    """
    name, stem = origin.shown_name, file_stem(origin)
    if (match := _NAMESPACE_AND_POD.fullmatch(stem)) and name_stem(match[2]) != match[2]:
        namespace, pod, container = match.groups("")
        controller = Controller(name_stem(pod), namespace)
        return Source(controller, name, ObjectRef("Pod", namespace, pod), container)
    workload = match[1] if (match := _POD_AND_MORE.fullmatch(stem)) else name_stem(stem)
    if workload != stem:
        return Source(Controller(printable(workload)), name)
    label = STDIN if origin.path == STANDARD_INPUT else basename(origin.path)
    label = origin.name if label in taken else label
    taken.add(label)
    return Source(Controller(printable(label), is_file=True), name)


def file_stem(origin: Origin) -> str:
    """The file's name without what rotation and compression add."""
    name = basename(origin.path)
    return match["stem"] if (match := _FILE_NAME.fullmatch(name[:255])) else name


def _history_name(log: SavedLog) -> str:
    """The kubelet numbers a container's files by its restarts, so those share one name."""
    stem = file_stem(log.origin).lower()
    is_kubelets = stem.isdigit() and not _RUNTIME_FORMATS.isdisjoint(log.stats.formats)
    return "" if is_kubelets else stem


def _join_previous(files: dict[tuple[str, str], list[int]], logs: Sequence[SavedLog]) -> None:
    """previous.log belongs to current.log, or to the folder's only other log if that follows it."""
    counts = Counter(folder for folder, _ in files)
    for (folder, stem), indexes in list(files.items()):
        previous = next((key for name in _PREVIOUS if (key := (folder, name)) in files), None)
        if previous is None or stem in _PREVIOUS:
            continue
        ended = max(logs[index].last_time or -inf for index in files[previous])
        follows = all(_start(logs[index]) >= ended for index in indexes)
        repeats = any(logs[index].last_time == ended for index in indexes)
        if stem == "current" or (counts[folder] == 2 and (follows or repeats)):
            indexes.extend(files.pop(previous))


def _start(log: SavedLog) -> float:
    return log.first_signal_time or log.last_time or -inf


def _oldest_first(indexes: Iterable[int], logs: Sequence[SavedLog]) -> list[int]:
    def age(index: int) -> tuple[float, bool]:
        log = logs[index]
        is_previous = "prev" in basename(log.origin.name).lower()
        # Of two copies of a line the first is cited, and the current log is the easier to find.
        return _start(log), is_previous == bool(log.first_signal_time)

    return sorted(indexes, key=age)
