"""Reads each file as what it is: objects, a pod's log, an export or a standalone log."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from io import BufferedReader
from posixpath import dirname

from ctrlwatch.bundles.collection import Collection
from ctrlwatch.bundles.errors import BadFileError
from ctrlwatch.bundles.exports.fields import FieldNames
from ctrlwatch.bundles.exports.unpacking import InOrder, read_export, recognise
from ctrlwatch.bundles.files import kubectl_output, layout
from ctrlwatch.bundles.files.decompression import CHUNK_BYTES, chunks
from ctrlwatch.bundles.files.layout import Location, Role
from ctrlwatch.bundles.files.walk import InputFile, Walker
from ctrlwatch.bundles.logs.saved_log import Container, LogRecorder, Origin, SavedLog
from ctrlwatch.bundles.logs.spool import Block
from ctrlwatch.bundles.objects.inventory import (
    LARGEST_OBJECT_BYTES,
    Inventory,
    is_used,
    may_matter,
)
from ctrlwatch.outputs.reports.report import Report

_GO_TIME = re.compile(rb"^(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d)(?:\.\d+)? ([+-]\d{4})", re.MULTILINE)
_FIRST_KUBERNETES_RELEASE = 1_436_000_000


@dataclass(slots=True)
class FileContents:
    task: int
    """Its place in the input."""
    name: str
    path: str
    named: bool = False
    logs: list[SavedLog] = field(default_factory=list)
    inventory: Inventory | None = None
    skips: list[str] = field(default_factory=list)
    """Why it, or a part of it, was not read."""
    stamps: list[float] = field(default_factory=list)
    unparsed_pod: Block | None = None
    """A pod is collected twice. The copy beside its logs is parsed only if no list has it."""

    def objects(self) -> Inventory:
        self.inventory = self.inventory or Inventory()
        return self.inventory

    def read_objects(self, document: bytes, folder_kind: str = "") -> bool:
        """False if it holds no kind that a check uses."""
        # PyYAML is slow to import, and a log does not need it.
        from ctrlwatch.bundles.objects.manifests import read_manifest
        from ctrlwatch.bundles.objects.safe_yaml import DocumentError

        kinds, inventory, matters = set(), self.objects(), may_matter(document)
        try:
            manifest = read_manifest(document)
            if is_used(manifest.item_kind):
                kinds.add(manifest.item_kind.name)  # even if the list is empty
            elif manifest.item_kind.name and not matters:
                return False
            for kind, body in manifest.with_kinds():
                if is_used(kind):
                    kinds.add(kind.name)
                    if not inventory.add(kind.name, body):
                        self.skips.append(f"a malformed {kind.name}")
                if matters and kind.name and not inventory.add_any(kind, body):
                    self.skips.append("a malformed object")
        except DocumentError as error:
            inventory.partial_kinds |= kinds
            raise BadFileError(self.name, str(error)) from None
        inventory.listed_kinds |= kinds if manifest.kind.endswith("List") else kinds & {folder_kind}
        return bool(kinds) or matters

    def read_pod(self, document: bytes) -> None:
        try:
            self.read_objects(document)
        except BadFileError as error:
            self.skips.append(error.why)


@dataclass(slots=True)
class Share:
    """What one process has read."""

    files: list[FileContents] = field(default_factory=list)
    roots: set[str] = field(default_factory=set)
    """The folders that hold a collection."""
    unused_files: int = 0
    report: Report | None = None
    """Set if the input is a single log, which is diagnosed as it is read."""


class FileReader:
    def __init__(
        self,
        collection: Collection,
        today: float,
        fields: FieldNames,
        claim: Callable[[int], bool],
        advance: Callable[[int], None],
    ) -> None:
        self._collection = collection
        self._today = today
        self._fields = fields
        self._walker = Walker(self, claim, advance)
        self._share = Share()
        self._only_one_file = False
        self._node_times: dict[str, float | None] = {}
        """By a cluster-info dump's file or folder: its Nodes' last change, which dates its logs."""

    def read(self, files: Sequence[InputFile], *, is_only_input: bool) -> Share:
        self._only_one_file = is_only_input
        for number, file in enumerate(files):
            self._walker.read(number, file)
        return self._share

    def wants(self, file: InputFile) -> bool:
        is_wanted = layout.is_wanted(file.path, self._share.roots)
        self._share.unused_files += not is_wanted and self._walker.is_mine()
        return is_wanted

    def skip(self, file: InputFile, why: str) -> None:
        location = layout.locate(file.path)
        # Every container that never restarted has an empty previous.log.
        if not (location.role is Role.POD_LOG and why == "empty"):
            contents = self._contents(file)
            contents.skips.append(why)
            if location.kind:
                contents.objects().partial_kinds.add(location.kind)

    def visit(self, file: InputFile, text: BufferedReader) -> None:
        location, contents = layout.locate(file.path), self._contents(file)
        if location.role is Role.TIMESTAMP:
            contents.stamps = _read_stamps(text.read(CHUNK_BYTES))
        elif location.role is Role.POD_LOG and location.pod:
            container = Container(location.pod, location.container)
            origin = Origin(file.name, file.path, container, own_clock=file.named)
            contents.logs.append(
                self._read_log(origin, self._year_hint(file.modified), chunks(text))
            )
        elif location.role is Role.OTHER_OBJECTS:
            document = text.read(kubectl_output.LARGEST_DOCUMENT_BYTES)
            used = may_matter(document) and contents.read_objects(document)
            self._share.unused_files += not used and self._walker.is_mine()
        elif location.pod and not file.named:
            contents.unparsed_pod = self._collection.spool.write(
                text.read(LARGEST_OBJECT_BYTES + 1)
            )
        elif location.role is Role.OBJECTS or kubectl_output.is_recognised(file.name, text):
            self._read_kubectl_output(contents, file, location, text)
        else:
            contents.logs += self._read_standalone(file, text)

    def _contents(self, file: InputFile) -> FileContents:
        contents = FileContents(self._walker.task, file.name, file.path, file.named)
        if self._walker.is_mine():
            self._share.files.append(contents)
        return contents

    def _year_hint(self, written: float | None) -> float:
        """A time that gives a yearless date its year, however late the log is read.

        Some archives set every file to 1970 or 1980, which says nothing.
        """
        today = self._today
        return written if written and _FIRST_KUBERNETES_RELEASE < written < today else today

    def _read_log(self, origin: Origin, now: float, content: Iterable[bytes]) -> SavedLog:
        recorder = LogRecorder(origin, now, self._collection.spool, self._collection.patterns)
        for chunk in content:
            recorder.feed(chunk)
        return recorder.finish()

    def _read_standalone(self, file: InputFile, text: BufferedReader) -> list[SavedLog]:
        origin = Origin(file.name, file.path, own_clock=True)
        form = recognise(file.name, text, self._fields)
        if isinstance(form, InOrder):
            now = form.written or self._year_hint(file.modified)
            if not (file.named and self._only_one_file):
                return [self._read_log(origin, now, form.chunks)]
            self._share.report = self._collection.diagnose_alone(origin, now, form.chunks)
            return []
        now = self._year_hint(file.modified)
        return read_export(origin, form, now, self._collection.spool, self._collection.patterns)

    def _read_kubectl_output(
        self, contents: FileContents, file: InputFile, location: Location, text: BufferedReader
    ) -> None:
        used = False
        for part in kubectl_output.split(file.name, text):
            if isinstance(part, kubectl_output.LogSection):
                container = Container(part.pod, part.container)
                origin = Origin(file.name, file.path, container, lines_before=part.lines_before)
                dump = dirname(dirname(dirname(file.path)))  # DUMP/NAMESPACE/POD/logs.txt
                written = contents.objects().latest_time("Node") or self._node_times.get(dump)
                now = self._year_hint(written or file.modified)
                contents.logs.append(self._read_log(origin, now, part.chunks))
                used = True
            elif isinstance(part, bytes):
                used |= contents.read_objects(part, location.kind)
            else:
                origin = Origin(file.name, file.path, own_clock=True)
                now = self._year_hint(file.modified)
                contents.logs.append(self._read_log(origin, now, [part.content]))
                used = True
        if layout.dates_logs(file.path):
            self._node_times[dirname(file.path)] = contents.objects().latest_time("Node")
        self._share.unused_files += not used and self._walker.is_mine()


def _read_stamps(content: bytes) -> list[float]:
    """Each `oc adm inspect` of a must-gather adds its start and its end to the `timestamp` file."""
    try:
        return [
            datetime.fromisoformat((moment + zone).decode()).timestamp()
            for moment, zone in _GO_TIME.findall(content)
        ]
    except ValueError:
        return []
