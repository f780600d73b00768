"""Lists the files in a tar or a zip without unpacking them.

A tar is read front to back, once, so it may come down a pipe. Any damage ends the run: half a
must-gather would raise false alarms.
"""

import os
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from io import BufferedReader
from tempfile import SpooledTemporaryFile
from typing import IO, NamedTuple, Self

from ctrlwatch.bundles.errors import BadFileError, InputError, no_room
from ctrlwatch.bundles.files import layout
from ctrlwatch.bundles.files.decompression import (
    ExpansionLimit,
    as_unreadable,
    chunks,
    layer,
)

_LARGEST_TAR_HEADER = 1 << 20
_TAR_BUFFER = 64 << 10
_ZIP_IN_MEMORY = 16 << 20
_ENCRYPTED = 0x1


class Member(NamedTuple):
    name: str
    modified: float | None
    content: Callable[[], BufferedReader] | str
    """Opens it, until the next member. A string says why it cannot be read."""


def tar_members(name: str, stream: BufferedReader) -> Iterator[Member]:
    with (
        _damage_is_fatal(name),
        tarfile.open(None, "r|", stream, _TAR_BUFFER, tarinfo=_TarHeader) as tar,
    ):
        empty: set[str] = set()
        while header := tar.next():
            tar.members.clear()  # type: ignore[attr-defined]  # or it keeps every header
            if header.issparse():
                yield Member(header.name, header.mtime, "a sparse file")
            elif header.islnk():  # what it points to has gone by
                why = "empty" if header.linkname in empty else "a hard link; unpack the archive"
                yield Member(header.name, header.mtime, why)
            elif header.isfile():
                if not header.size:
                    empty.add(header.name)
                yield Member(header.name, header.mtime, partial(_open_in_tar, name, tar, header))
        for _ in chunks(stream):
            pass  # the checksum comes last


def zip_members(
    name: str, file: IO[bytes], expansion: ExpansionLimit, *, is_counted: bool = False
) -> Iterator[Member]:
    """`is_counted` if its packed bytes have been counted, so that nesting raises no limit."""
    with _damage_is_fatal(name), zipfile.ZipFile(file) as zipped:
        headers = [header for header in zipped.infolist() if not header.is_dir()]
        size = file.seek(0, os.SEEK_END)
        expansion.check(sum(header.file_size for header in headers), size)
        for header in sorted(headers, key=lambda header: layout.reading_order(header.filename)):
            expansion.count_packed(0 if is_counted else min(header.compress_size, size))
            content = _unreadable(header) or partial(_open_in_zip, name, zipped, header, expansion)
            yield Member(header.filename, _zip_time(header), content)


def streamed_zip_members(
    name: str, stream: BufferedReader, expansion: ExpansionLimit
) -> Iterator[Member]:
    """A zip's index is at its end, so one in a pipe or an archive is copied to an unnamed file."""
    with SpooledTemporaryFile(_ZIP_IN_MEMORY) as copy:
        try:
            for chunk in chunks(stream):
                copy.write(chunk)
        except OSError as error:
            raise no_room(error) from None
        yield from zip_members(name, copy, expansion, is_counted=True)


def _open_in_tar(name: str, tar: tarfile.TarFile, header: tarfile.TarInfo) -> BufferedReader:
    content = tar.extractfile(header)
    assert content
    return layer(name, content)


def _open_in_zip(
    name: str, zipped: zipfile.ZipFile, header: zipfile.ZipInfo, expansion: ExpansionLimit
) -> BufferedReader:
    with _damage_is_fatal(name):
        return layer(name, zipped.open(header), expansion.count_unpacked)


class _TarHeader(tarfile.TarInfo):
    """By itself, tarfile takes a cut for the end, and reads a name of any length into memory."""

    @classmethod
    def fromtarfile(cls, tar: tarfile.TarFile) -> Self:
        try:
            return super().fromtarfile(tar)
        except tarfile.HeaderError as error:
            if isinstance(error, tarfile.EOFHeaderError):  # type: ignore[attr-defined]
                raise
            raise tarfile.ReadError(error) from None

    def _proc_member(self, tar: tarfile.TarFile) -> object:
        if self.size < 0 or (self.size > _LARGEST_TAR_HEADER and not self.isfile()):
            raise tarfile.ReadError("impossible header")
        return super()._proc_member(tar)  # type: ignore[misc]


@contextmanager
def _damage_is_fatal(name: str) -> Iterator[None]:
    try:
        with as_unreadable(name):
            yield
    except BadFileError as error:
        raise InputError(str(error)) from None


def _unreadable(header: zipfile.ZipInfo) -> str:
    if header.flag_bits & _ENCRYPTED:
        return "encrypted"
    # zipfile unpacks the other methods with no limit on memory.
    if header.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return "zipped with a method other than deflate"
    return ""


def _zip_time(header: zipfile.ZipInfo) -> float | None:
    try:
        return datetime(*header.date_time, tzinfo=UTC).timestamp()
    except ValueError:
        return None
