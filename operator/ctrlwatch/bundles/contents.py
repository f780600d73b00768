"""What one file of the input held."""

from collections.abc import Set
from dataclasses import dataclass, field
from io import BufferedReader, BytesIO
from posixpath import dirname

from ctrlwatch.bundles.errors import BadFileError
from ctrlwatch.bundles.files import kubectl_output, layout
from ctrlwatch.bundles.files.decompression import chunks
from ctrlwatch.bundles.files.layout import Role, Unused
from ctrlwatch.bundles.logs.saved_log import SavedLog
from ctrlwatch.bundles.logs.spool import Block, Spool
from ctrlwatch.bundles.objects.folder_kinds import NO_KIND, kind_at
from ctrlwatch.bundles.objects.inventory import Inventory, is_used
from ctrlwatch.model.activity_signals import MetricsScraped
from ctrlwatch.objects.statuses import is_event


@dataclass(slots=True)
class FileContents:
    task: int
    """Its place in the input."""
    name: str
    path: str
    named: bool = False
    logs: list[SavedLog] = field(default_factory=list)
    inventory: Inventory | None = None
    metrics: MetricsScraped | None = None
    skips: list[str] = field(default_factory=list)
    """Why it, or a part of it, could not be read."""
    unused: Unused | None = None
    stamps: list[float] = field(default_factory=list)
    dump: str | None = None
    """The folder of the dump that it is part of, by `cluster-info dump` or a list of Nodes."""
    unparsed_pod: Block | None = None
    """A pod is collected twice. The copy beside its logs is parsed only if no list has it."""
    unparsed_hints: Block | None = None
    """Warnings about workloads, which only ever tell why a custom resource waits."""

    def objects(self) -> Inventory:
        self.inventory = self.inventory or Inventory()
        return self.inventory

    def fail(self, why: str) -> None:
        self.skips.append(why)
        if layout.is_named_as_objects(self.path) and is_used(kind := kind_at(self.path)):
            self.objects().partial_kinds.add(kind.name)

    def read_file_of_objects(self, text: BufferedReader, spool: Spool) -> None:
        content = kubectl_output.whole(self.name, chunks(text))
        parts = [content]
        if b"\n---" in content:
            split = kubectl_output.split(self.name, BufferedReader(BytesIO(content)))
            parts = [part for part in split if isinstance(part, bytes)]
        hints: list[bytes] = []
        is_of_use = sum(self.read_objects(part, hints) for part in parts)
        if hints:
            self.unparsed_hints = spool.write(b"".join(hints))
        elif not is_of_use:
            self.unused = self.unused or Unused.OBJECTS

    def read_objects(self, document: bytes, hints: list[bytes] | None = None) -> bool:
        """False if it holds nothing that a check uses."""
        # PyYAML is slow to import, and a log does not need it.
        from ctrlwatch.bundles.objects.manifests import read_manifest
        from ctrlwatch.bundles.objects.safe_yaml import DocumentError

        by_path = kind_at(self.path) if layout.is_named_as_objects(self.path) else NO_KIND
        kinds, is_of_use = set(), False
        try:
            manifest = read_manifest(document, by_path)
            if is_used(manifest.item_kind):
                kinds.add(manifest.item_kind.name)  # even if the list is empty
            for kind, body in manifest.objects(hints):
                if is_used(kind):
                    kinds.add(kind.name)
                    if not self.objects().add(kind.name, body):
                        self.skips.append(f"a malformed {kind.name}")
                if not self.objects().add_any(kind, body):
                    self.skips += [] if is_used(kind) else ["a malformed object"]
                elif is_event(kind) and "metadata" not in body:
                    self.unused = Unused.NAMELESS_EVENTS
                else:
                    is_of_use = True
        except DocumentError as error:
            self.objects().partial_kinds |= kinds
            raise BadFileError(self.name, str(error)) from None
        # In a capture, a file of one object lies among all the others of its kind.
        if by_path.name in kinds and layout.locate(self.path).role is Role.OBJECTS:
            self.objects().listed_kinds.add(by_path.name)
        if manifest.is_list and kinds:
            self.objects().listed_kinds |= kinds
            is_a_dump = "Node" in kinds and layout.locate(self.path).root is None
            self.dump = dirname(self.path) if is_a_dump else self.dump
        return bool(kinds) or is_of_use

    def read_late(self, document: bytes) -> None:
        try:
            self.read_objects(document)
        except BadFileError as error:
            self.skips.append(error.why)

    def place_in(self, roots: Set[str]) -> None:
        """A tar may list a file before anything shows that its folder is a capture."""
        if self.named or not (self.logs or self.skips or self.metrics):
            return
        if (root := layout.root_above(self.path, roots)) is None:
            return
        if all(log.origin.container for log in self.logs) and not (self.skips or self.metrics):
            return
        location = layout.locate(self.path)
        self.unused = layout.why_unused(self.path, location, roots)
        if location.role is Role.OTHER and layout.is_named_as_objects(self.path):
            self.unused = None if self.inventory else Unused.OTHER
        if self.unused:
            self.logs, self.skips, self.metrics = [], [], None
        elif dirname(self.path) != root:  # A log at the top was put there by someone.
            self.logs = [log.on_shared_clock() for log in self.logs]
