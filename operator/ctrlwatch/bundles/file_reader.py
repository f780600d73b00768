"""Reads each file as what it is: objects, a pod's log, metrics, an export or a standalone log."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from io import BufferedReader
from posixpath import dirname

from ctrlwatch.bundles.collection import Collection
from ctrlwatch.bundles.contents import FileContents
from ctrlwatch.bundles.exports.fields import FieldNames
from ctrlwatch.bundles.exports.unpacking import InOrder, read_export, recognise
from ctrlwatch.bundles.files import kubectl_output, layout, metrics_pages, stamps
from ctrlwatch.bundles.files.decompression import chunks
from ctrlwatch.bundles.files.layout import Role, Unused
from ctrlwatch.bundles.files.walk import InputFile, Walker
from ctrlwatch.bundles.logs.histories import file_source
from ctrlwatch.bundles.logs.saved_log import Container, LogRecorder, Origin, SavedLog
from ctrlwatch.bundles.objects.folder_kinds import kind_at
from ctrlwatch.bundles.objects.inventory import LARGEST_OBJECT_BYTES
from ctrlwatch.outputs.reports.report import Report

_FIRST_KUBERNETES_RELEASE = 1_436_000_000


@dataclass(slots=True)
class Share:
    """What one process has read."""

    files: list[FileContents] = field(default_factory=list)
    roots: set[str] = field(default_factory=set)
    """The folders that hold a capture."""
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
        roots: set[str],
    ) -> None:
        self._collection = collection
        self._today = today
        self._fields = fields
        self._walker = Walker(self, claim, advance)
        self._share = Share(roots=roots)
        self._only_one_file = False
        self._node_times: dict[str, float | None] = {}
        """By a cluster-info dump's file or folder: its Nodes' last change, which dates its logs."""

    def read(self, files: Sequence[InputFile], *, is_only_input: bool) -> Share:
        self._only_one_file = is_only_input
        for number, file in enumerate(files):
            self._walker.read(number, file)
        return self._share

    def wants(self, file: InputFile) -> bool:
        location, roots = layout.locate(file.path), self._share.roots
        if location.root is not None:
            roots.add(location.root)
        if unused := layout.why_unused(file.path, location, roots):
            self._contents(file).unused = unused
        return not unused

    def skip(self, file: InputFile, why: str) -> None:
        # Every container that never restarted has an empty previous.log.
        if not (why == "empty" and layout.locate(file.path).role is Role.POD_LOG):
            self._contents(file).fail(why)

    def visit(self, file: InputFile, text: BufferedReader) -> None:
        location, contents = layout.locate(file.path), self._contents(file)
        is_in_capture = layout.root_above(file.path, self._share.roots) is not None
        if location.role is Role.TIMESTAMP and (times := stamps.read(text.peek())):
            contents.stamps = times
        elif location.role is Role.POD_LOG and location.pod:
            container = Container(location.pod, location.container)
            origin = Origin(file.name, file.path, container, own_clock=file.named)
            contents.logs.append(
                self._read_log(origin, self._year_hint(file.modified), chunks(text))
            )
        elif location.pod and not file.named:
            contents.unparsed_pod = self._collection.spool.write(
                text.read(LARGEST_OBJECT_BYTES + 1)
            )
        elif (location.role is Role.OBJECTS and not file.named) or _lacks_kind(file, text):
            contents.read_file_of_objects(text, self._collection.spool)
        elif location.role is Role.OBJECTS or kubectl_output.is_recognised(file.name, text):
            self._read_kubectl_output(contents, file, text)
        elif metrics_pages.is_recognised(text):
            source = file_source(Origin(file.name, file.path), set())
            contents.metrics = metrics_pages.read(
                file, text, source, self._year_hint(file.modified)
            )
            contents.unused = None if contents.metrics else Unused.OTHER
        elif is_in_capture and layout.is_named_as_objects(file.path):
            contents.unused = Unused.OTHER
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
        self, contents: FileContents, file: InputFile, text: BufferedReader
    ) -> None:
        used = False
        for part in kubectl_output.split(file.name, text):
            if isinstance(part, kubectl_output.LogSection):
                container = Container(part.pod, part.container)
                origin = Origin(file.name, file.path, container, lines_before=part.lines_before)
                dump = dirname(dirname(dirname(file.path)))  # DUMP/NAMESPACE/POD/logs.txt
                contents.dump = dump if file.path.endswith("/logs.txt") else contents.dump
                written = contents.objects().latest_time("Node") or self._node_times.get(dump)
                now = self._year_hint(written or file.modified)
                contents.logs.append(self._read_log(origin, now, part.chunks))
                used = True
            elif isinstance(part, bytes):
                used |= contents.read_objects(part)
            else:
                origin = Origin(file.name, file.path, own_clock=True)
                now = self._year_hint(file.modified)
                contents.logs.append(self._read_log(origin, now, [part.content]))
                used = True
        if layout.dates_logs(file.path):
            self._node_times[dirname(file.path)] = contents.objects().latest_time("Node")
        contents.unused = None if used else contents.unused or Unused.OBJECTS


def _lacks_kind(file: InputFile, text: BufferedReader) -> bool:
    """Only its path tells such a line of JSON from a log's."""
    return text.peek().startswith((b'{"metadata":', b'{"items":')) and bool(kind_at(file.path).name)
