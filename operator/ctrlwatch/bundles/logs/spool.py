"""Stores what has been read until it is needed, compressed: in memory, then in a temporary file.

An archive gives its logs one after another, and the engine needs them side by side. So signals
wait in blocks small enough that one from every log fits in memory at once.
"""

import errno
import os
import pickle
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from importlib import import_module
from tempfile import SpooledTemporaryFile
from typing import Any, Generic, NamedTuple, TypeVar

from ctrlwatch.bundles.errors import no_room
from ctrlwatch.bundles.files.decompression import ZSTD_MODULE

_IN_MEMORY_BYTES = 32 << 20

Item = TypeVar("Item")


class Block(NamedTuple):
    offset: int
    size: int


class Spool:
    """The file has no name, so only this process and its children can read it."""

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(_IN_MEMORY_BYTES, buffering=0)  # noqa: SIM115
        self._lock: AbstractContextManager[object] = nullcontext()

    @cached_property
    def _zstd(self) -> Any:
        return import_module(ZSTD_MODULE)  # a single log does not need it

    @cached_property
    def _compressor(self) -> Any:
        return self._zstd.ZstdCompressor(level=1)

    def close(self) -> None:
        self._file.close()

    def share(self, lock: AbstractContextManager[object]) -> None:
        """Lets processes that are forked from now on use it. Raises OSError without a TMPDIR."""
        self._file.rollover()
        self._lock = lock

    def write(self, value: object) -> Block:
        data = self._compressor.compress(pickle.dumps(value), self._compressor.FLUSH_FRAME)
        try:
            with self._lock:
                offset, written = self._file.seek(0, os.SEEK_END), 0
                while written < len(data):
                    written += self._file.write(data[written:])
                # The move from memory to the file does not report a write that was cut short.
                if self._file.seek(0, os.SEEK_END) < offset + written:
                    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        except OSError as error:
            raise no_room(error) from None
        return Block(offset, written)

    def read(self, block: Block) -> Any:
        with self._lock:
            self._file.seek(block.offset)
            data = self._file.read(block.size)
        return pickle.loads(self._zstd.decompress(data))

    def items(self, blocks: Iterable[Block]) -> Iterator[Any]:
        """What a BlockWriter was given. It lets go of each, as thousands of logs may be open."""
        for block in blocks:
            left = self.read(block)[::-1]
            while left:
                yield left.pop()


class BlockWriter(Generic[Item]):
    """Writes items to the spool, starting a new block when their sizes add up to `block_size`."""

    def __init__(self, spool: Spool, block_size: int) -> None:
        self._spool = spool
        self._block_size = block_size
        self._blocks: list[Block] = []
        self._items: list[Item] = []
        self._size = 0

    def add(self, item: Item, size: int) -> None:
        self._items.append(item)
        self._size += size
        if self._size >= self._block_size:
            self.flush()

    def flush(self) -> list[Block]:
        """Returns all blocks so far."""
        if self._items:
            self._blocks.append(self._spool.write(self._items))
        self._items, self._size = [], 0
        return self._blocks
