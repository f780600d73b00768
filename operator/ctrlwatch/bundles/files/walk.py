"""Finds the text files in a path, through folders, archives and compression.

The archive readers are imported when they are needed, to keep the start quick for a plain log.
"""

import os
import stat
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path
from typing import IO, TYPE_CHECKING, NamedTuple, Protocol

from ctrlwatch.bundles.errors import BadFileError, InputError
from ctrlwatch.bundles.files import decompression, layout
from ctrlwatch.bundles.files.decompression import ExpansionLimit, as_unreadable, layer
from ctrlwatch.model.refs import STDIN

if TYPE_CHECKING:
    from ctrlwatch.bundles.files.archives import Member

STANDARD_INPUT = "-"
MOST_FILES = 500_000
LONGEST_NAME = 1024
"""Of a member of an archive. The rules for paths are slow on a much longer one."""
DEEPEST_PACKING = 6
"""A .gz log in a .tar.gz in a .zip is four deep."""

_SHARED_FROM_BYTES = 1 << 20


class InputFile(NamedTuple):
    name: str
    """For the report: the path as typed, or ARCHIVE:MEMBER."""
    path: str
    """In full and with slashes throughout, for telling its place in a collection."""
    modified: float | None = None
    """None on disk for what is not a regular file."""
    named: bool = False
    """The user named this very file."""
    size: int = 0
    """On disk."""

    def inside(self, name: str, modified: float | None) -> "InputFile":
        name = name.removeprefix("./")
        return InputFile(f"{self.name}:{name}", f"{self.path}/{name}".replace("\\", "/"), modified)


class Visitor(Protocol):
    def wants(self, file: InputFile) -> bool:
        """False leaves a member of an archive unopened."""

    def visit(self, file: InputFile, text: BufferedReader) -> None:
        """The stream lasts as long as the call."""

    def skip(self, file: InputFile, why: str) -> None: ...


def list_files(paths: Sequence[str], skip: Callable[[str, str], None]) -> list[InputFile]:
    """Each file once, a folder's in the best order for reading. `skip` takes a name and why."""
    files: dict[str, InputFile] = {}
    links: list[str] = []
    for path in paths:
        for file in _list_path(path, skip, links):
            files[file.path] = file
    for link in links:
        target = Path(os.path.normpath(Path(link).parent / Path(link).readlink())).as_posix()
        if target in files and target != link:
            files.pop(link, None)
    return list(files.values())


def _list_path(path: str, skip: Callable[[str, str], None], links: list[str]) -> list[InputFile]:
    if path == STANDARD_INPUT:
        return [InputFile(STDIN, STANDARD_INPUT, named=True)]
    name, full = str(Path(path)), Path(os.path.normpath(Path(path).absolute())).as_posix()
    with as_unreadable(path):
        if not Path(path).is_dir():
            return [_on_disk(name, full, Path(path).stat, named=True)]
        os.scandir(path).close()  # a refusal of a subfolder only skips it
    found = []
    folders = [("" if name == "." else name.rstrip(os.sep) + os.sep, full.rstrip("/"))]
    while folders:
        prefix, folder = folders.pop()
        try:
            entries = list(os.scandir(f"{folder}/"))
        except OSError as error:
            skip(prefix.rstrip(os.sep), str(error.strerror).lower())
            continue
        for entry in entries:
            name, full = prefix + entry.name, f"{folder}/{entry.name}"
            if entry.is_dir(follow_symlinks=False):
                folders += [] if entry.name.startswith(".") else [(name + os.sep, full)]
            elif not (entry.is_symlink() and os.path.isdir(full)):  # noqa: PTH112  # never raises
                found.append(_on_disk(name, full, entry.stat, named=False))
                links += [full] if entry.is_symlink() else []
        _check_count(len(found))
    return sorted(found, key=lambda file: layout.reading_order(file.path))


def _on_disk(
    name: str, path: str, get_status: Callable[[], os.stat_result], *, named: bool
) -> InputFile:
    try:
        status = get_status()
    except OSError:
        return InputFile(name, path, None, named)
    modified = status.st_mtime if stat.S_ISREG(status.st_mode) else None
    return InputFile(name, path, modified, named, status.st_size)


class Walker:
    """Gives the visitor the files that this process claims.

    A small file on disk is claimed whole. Every process opens a large or a named one, so that if
    it is an archive, its members can be claimed one by one.
    """

    def __init__(
        self, visitor: Visitor, claim: Callable[[int], bool], advance: Callable[[int], None]
    ) -> None:
        """`advance` is told of the bytes that are taken from disk."""
        self.task = -1
        """The number of the file or member at hand. It is the same in every process."""
        self._visitor = visitor
        self._claim = claim
        self._advance = advance
        self._claimed: bool | None = None
        self._files = 0
        self._uncounted_bytes = 0
        self._expansion = ExpansionLimit("", advance)

    def is_mine(self) -> bool:
        """Claims the task at hand, unless another process has."""
        if self._claimed is None:
            self._claimed = self._claim(self.task)
        return self._claimed

    def read(self, number: int, file: InputFile) -> None:
        """Takes each of `list_files` in turn."""
        self._start_task(number * (MOST_FILES + 1))
        shared = file.named or file.size >= _SHARED_FROM_BYTES
        if not (shared or self._must_read(file)):
            return
        self._expansion, self._uncounted_bytes = ExpansionLimit(file.name, self._count_bytes), 0
        with self._skipping(file), _open(file) as opened:
            if not shared and (text := decompression.as_plain_text(file.name, opened, file.size)):
                self._count_bytes(file.size)
                self._visitor.visit(file, text)
                return
            stream = layer(file.name, opened, self._expansion.count_packed)
            if _is_zip(stream) and opened.seekable():
                from ctrlwatch.bundles.files.archives import zip_members

                self._read_members(file, zip_members(file.name, opened, self._expansion), 0, shared)
            else:
                self._unpack(file, stream, 0, shared)

    def _must_read(self, file: InputFile) -> bool:
        return self.is_mine() or layout.dates_logs(file.path)

    def _start_task(self, number: int) -> None:
        self.task, self._claimed = number, None

    def _count_bytes(self, size: int) -> None:
        """Bytes count in the process whose task they belong to."""
        self._uncounted_bytes += size
        if self._claimed is not None:
            self._advance(self._uncounted_bytes if self._claimed else 0)
            self._uncounted_bytes = 0

    def _unpack(self, file: InputFile, stream: BufferedReader, depth: int, shared: bool) -> None:
        if depth > DEEPEST_PACKING:
            raise BadFileError(file.name, f"packed more than {DEEPEST_PACKING} times over")
        if inner := decompression.decompressed(file.name, stream, self._expansion):
            self._unpack(file, inner, depth + 1, shared)
        elif _is_tar(stream):
            from ctrlwatch.bundles.files.archives import tar_members

            self._read_members(file, tar_members(file.name, stream), depth, shared)
        elif _is_zip(stream):
            from ctrlwatch.bundles.files.archives import streamed_zip_members

            members = streamed_zip_members(file.name, stream, self._expansion)
            self._read_members(file, members, depth, shared)
        elif self._must_read(file):
            self._count_bytes(0)
            self._visitor.visit(file, decompression.as_text(file.name, stream))

    def _read_members(
        self, archive: InputFile, members: "Iterator[Member]", depth: int, shared: bool
    ) -> None:
        for name, modified, content in members:
            self._files += 1
            _check_count(self._files)
            if shared:
                self._start_task(self.task + 1)
            file = archive.inside(name[:LONGEST_NAME], modified)
            if len(name) > LONGEST_NAME:
                if self.is_mine():
                    self._visitor.skip(file, f"a path of over {LONGEST_NAME:,} characters")
                continue
            if not (self._visitor.wants(file) and self._must_read(file)):
                continue
            if isinstance(content, str):
                self._visitor.skip(file, content)
                continue
            try:
                with self._skipping(file):
                    self._unpack(file, content(), depth + 1, shared=False)
            except BadFileError as error:  # of the archive, so not one to skip
                raise InputError(str(error)) from None

    @contextmanager
    def _skipping(self, file: InputFile) -> Iterator[None]:
        try:
            yield
        except BadFileError as error:
            if file.named or error.name != file.name:
                raise
            self._visitor.skip(file, error.why)


def file_number(task: int) -> int:
    """The place among the files on disk of a task's file, or of its archive."""
    return task // (MOST_FILES + 1)


def _check_count(files: int) -> None:
    if files > MOST_FILES:
        raise InputError(f"the input holds over {MOST_FILES:,} files; analyze a part of it")


def _open(file: InputFile) -> IO[bytes]:
    if file.path == STANDARD_INPUT:
        return sys.stdin.buffer
    if file.modified is None and not file.named:
        raise BadFileError(file.name, "not a regular file")
    with as_unreadable(file.name):
        return open(file.path, "rb")  # noqa: PTH123  # a Path costs as much as the opening


def _is_zip(stream: BufferedReader) -> bool:
    return stream.peek().startswith((b"PK\x03\x04", b"PK\x05\x06"))


def _is_tar(stream: BufferedReader) -> bool:
    head = stream.peek()
    return head[257:263] in (b"ustar\0", b"ustar ") and b"\0" in head[:257]


def is_archive(file: InputFile) -> bool:
    """Looks at the first bytes of a regular file, through one layer of compression."""
    with _open(file) as opened:
        limit = ExpansionLimit(file.name, lambda _size: None)
        stream = layer(file.name, opened, limit.count_packed)
        return _is_zip(stream) or _is_tar(
            decompression.decompressed(file.name, stream, limit) or stream
        )
