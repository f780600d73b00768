"""Turns a file's bytes into text, a layer at a time and never all at once.

Compression is told by a stream's first bytes, since standard input has no name and attachments
often have the wrong one.
"""

import codecs
import io
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from io import BufferedReader
from typing import IO, Any

from ctrlwatch.bundles.errors import BadFileError, InputError
from ctrlwatch.model.failures import is_out_of_memory
from ctrlwatch.model.text import printable
from ctrlwatch.outputs.reports.report import LONGEST_PATH

CHUNK_BYTES = 256 << 10
FREE_EXPANSION_BYTES = 600 << 20
LARGEST_EXPANSION_RATIO = 200
ZSTD_MODULE = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"

_HEAD_BYTES = 64 << 10
_DECOMPRESSORS = {
    "gzip": re.compile(rb"\x1f\x8b"),
    "bz2": re.compile(rb"BZh[1-9](?:1AY&SY|\x17rE8)"),
    "lzma": re.compile(rb"\xfd7zXZ\x00"),
    ZSTD_MODULE: re.compile(rb"\x28\xb5\x2f\xfd"),
}
_NOT_TEXT = re.compile(r"\x00+|[\x01-\x08\x0e-\x1a\x1c-\x1f\ufffd]")
_PLAIN_ASCII = b"\t\n\r" + bytes(range(32, 127))
_LARGEST_SHARE_NOT_TEXT = 0.2


class ExpansionLimit:
    """Stops a decompression bomb early, by comparing what has come out with what has gone in."""

    def __init__(self, name: str, advance: Callable[[int], None]) -> None:
        self._name = name
        self._advance = advance
        self._packed = 0
        self._unpacked = 0

    def count_packed(self, size: int) -> None:
        self._packed += size
        self._advance(size)

    def count_unpacked(self, size: int) -> None:
        self._unpacked += size
        self.check(self._unpacked, self._packed)

    def check(self, unpacked: int, packed: int) -> None:
        if unpacked > FREE_EXPANSION_BYTES + LARGEST_EXPANSION_RATIO * packed:
            raise InputError(
                f"{printable(self._name, LONGEST_PATH)}: unpacks to over {LARGEST_EXPANSION_RATIO} "
                "times its size, like a decompression bomb; if you trust it, unpack it yourself"
            )


@contextmanager
def as_unreadable(name: str) -> Iterator[None]:
    """Turns whatever the system or a decompressor raises into an error about that file."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # each library has errors of its own, and leaks others
        if is_out_of_memory(error):
            raise
        if isinstance(error, OSError) and error.strerror:
            raise BadFileError(name, error.strerror.lower()) from None
        raise BadFileError(
            name, "cut off or damaged", "copy it again, or unpack what is left and analyze that"
        ) from None


class _Layer(io.RawIOBase):
    """Counts the bytes read, and raises any failure as a BadFileError with this name."""

    def __init__(self, name: str, inner: IO[bytes], count: Callable[[int], None] | None) -> None:
        self._name = name
        self._inner = inner
        self._count = count

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with as_unreadable(self._name):
            size: int = self._inner.readinto(buffer)  # type: ignore[attr-defined]  # IO omits it
        if self._count:
            self._count(size)
        return size


class _Utf8Lines(io.RawIOBase):
    """Gives UTF-8 with line feeds, whichever line ends the text has."""

    def __init__(self, inner: BufferedReader) -> None:
        self._pieces = chunks(inner)
        # Windows PowerShell's `>` writes UTF-16.
        if inner.peek().startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            self._pieces = map(str.encode, codecs.iterdecode(self._pieces, "utf-16", "replace"))
        self._rest = memoryview(b"")
        self._skipped = codecs.BOM_UTF8
        """If the next piece starts with it: the byte order mark, or the second half of a CR LF."""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not self._rest and (piece := next(self._pieces, b"")):
            piece, self._skipped = piece.removeprefix(self._skipped), b"\n" * piece.endswith(b"\r")
            if b"\r" in piece:
                piece = piece.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            self._rest = memoryview(piece)
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        return size


def layer(
    name: str, inner: IO[bytes], count: Callable[[int], None] | None = None
) -> BufferedReader:
    return BufferedReader(_Layer(name, inner, count), _HEAD_BYTES)


def decompressed(
    name: str, stream: BufferedReader, expansion: ExpansionLimit
) -> BufferedReader | None:
    """None if the stream is not compressed."""
    head = stream.peek()
    for module, magic in _DECOMPRESSORS.items():
        if magic.match(head):
            return layer(name, import_module(module).open(stream), expansion.count_unpacked)
    return None


def as_plain_text(name: str, file: IO[bytes], size: int) -> BufferedReader | None:
    """A fast path for a small file on disk. None, with the file rewound, if it needs any layer."""
    with as_unreadable(name):
        content = file.read(size + 1)
        is_plain = not content[:8192].translate(None, _PLAIN_ASCII) and b"\r" not in content
        if not is_plain or len(content) > size:
            file.seek(0)
            return None
    if not content or content.isspace():
        raise BadFileError(name, "empty", "there is nothing to analyze")
    return BufferedReader(io.BytesIO(content), min(size, _HEAD_BYTES))


def as_text(name: str, stream: BufferedReader) -> BufferedReader:
    """The stream in UTF-8, with line feeds. A few stray bytes do not make a log binary."""
    stream = BufferedReader(_Utf8Lines(stream), _HEAD_BYTES)
    head = stream.peek()
    if len(head) < _HEAD_BYTES and not head.strip():
        raise BadFileError(name, "empty", "there is nothing to analyze")
    if not head[:8192].translate(None, _PLAIN_ASCII):
        return stream
    text, strays = _NOT_TEXT.subn("", head[:8192].decode(errors="replace"))
    if strays > _LARGEST_SHARE_NOT_TEXT * (len(text) + strays):
        raise BadFileError(
            name, "binary", "give a text log, a folder, a tar or zip, or a compressed one of these"
        )
    return stream


def chunks(stream: BufferedReader) -> Iterator[bytes]:
    while chunk := stream.read(CHUNK_BYTES):
        yield chunk
