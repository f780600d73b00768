"""Restores the journal at a start, stores it as it changes, and fetches its log excerpts."""

import asyncio
import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from math import inf

from msgspec.structs import replace

from ctrlwatch.kube.client import within
from ctrlwatch.kube.port import ApiError
from ctrlwatch.live.journal.config_maps import ConfigMaps
from ctrlwatch.live.journal.mutes import MuteWatch
from ctrlwatch.live.logs.excerpt import read_excerpt
from ctrlwatch.live.services import Services
from ctrlwatch.live.unread import unread_by
from ctrlwatch.model.finding import Finding
from ctrlwatch.model.text import listing, printable
from ctrlwatch.outputs.journal import stored
from ctrlwatch.outputs.journal.journal import LARGEST_HISTORY_JSON, Journal
from ctrlwatch.outputs.journal.room import fit
from ctrlwatch.outputs.journal.stored import FINDINGS, HISTORY, Listing, UnreadableError
from ctrlwatch.outputs.unread import Unread

logger = logging.getLogger(__name__)

ROUND_SECONDS = 1
SHORTEST_PAUSE_SECONDS = 3
BYTES_PER_SECOND = 25_000
"""A large write is followed by a longer pause, since etcd keeps each version until it compacts."""
RESTORE_SECONDS = 10
RETRY_SECONDS = 5
REFUSED_RETRY_SECONDS = 60


class JournalKeeper:
    def __init__(self, services: Services, namespace: str, name: str) -> None:
        self._services = services
        self._journal = Journal(time.time())
        self._config_maps = ConfigMaps(services, namespace, name)
        self._mutes = MuteWatch(services, self._config_maps)
        self._is_restored = False
        self._has_ticked = asyncio.Event()
        self._written = -inf
        self._crowded: set[str] = set()
        self._unread = Unread()

    async def start(self) -> None:
        """Call between adoption and the first tick, so that nothing muted gets to alert."""
        self._journal.adopt(self._services.engine.open_findings())
        with suppress(ApiError):  # The first round tries again, and reports it.
            await within(RESTORE_SECONDS, self._restore())
        self._services.tasks.create_task(self._keep_storing())

    def observe(self, findings: Sequence[Finding], ended: Sequence[Finding], now: float) -> None:
        self._journal.observe(findings, ended, now)
        if self._mutes.has_changed:
            # `ctrlwatch mute` waits for a list that has its group's present members.
            self._mutes.has_changed, self._journal.open_changed = False, True
        self._has_ticked.set()

    async def _restore(self) -> None:
        await self._mutes.read()
        left_open, history = await self._read(FINDINGS), await self._read(HISTORY)
        self._journal.restore(left_open, history, time.time())
        self._is_restored = True
        self._services.tasks.create_task(self._mutes.run())
        self._services.tasks.create_task(self._keep_fetching())

    async def _read(self, holds: str) -> Listing | None:
        body = await self._config_maps.read(holds)
        try:
            return stored.read_listing(body) if body else None
        except UnreadableError as error:
            name = self._config_maps.name(holds)
            logger.warning("starting the ConfigMap %s afresh: it %s", name, printable(str(error)))
            return None

    async def _keep_storing(self) -> None:
        await self._has_ticked.wait()
        complaint = ""
        while True:
            try:
                if not self._is_restored:
                    await self._restore()
                size, complaint = await self._store(), ""
                pause = SHORTEST_PAUSE_SECONDS + size / BYTES_PER_SECOND if size else ROUND_SECONDS
            except ApiError as error:
                pause = RETRY_SECONDS if error.retryable else REFUSED_RETRY_SECONDS
                if not error.retryable and complaint != str(error):
                    complaint = str(error)
                    logger.info("`ctrlwatch findings` and `mute` are off: %s", printable(complaint))
            await asyncio.sleep(pause)

    async def _store(self) -> int:
        """Returns the bytes written. The history goes first, so that a kill loses nothing."""
        journal, now = self._journal, time.time()
        unread = unread_by(self._services.objects)
        journal.open_changed |= unread != self._unread
        self._unread = unread
        is_due = time.monotonic() - self._written >= stored.REWRITE_SECONDS
        if not (is_due or journal.open_changed or journal.history_changed):
            return 0
        history = journal.whole_history(now) if journal.history_changed else None
        current = await asyncio.to_thread(fit, replace(journal.open_listing(now), unread=unread))
        if history:
            fitted = await asyncio.to_thread(fit, history, LARGEST_HISTORY_JSON)
            history = journal.shorten_history(history, fitted)
        if not self._crowded.issuperset(current.crowded):
            whose = listing(current.crowded, 10)
            logger.warning("`ctrlwatch findings` has no room for all that alerts in %s", whose)
        self._crowded = set(current.crowded)
        try:
            await self._mutes.ensure_config_map()
            size = await self._write(HISTORY, history) if history else 0
            size += await self._write(FINDINGS, current)
        except ApiError:
            journal.open_changed = True
            journal.history_changed |= history is not None
            raise
        self._written = time.monotonic()
        return size

    async def _write(self, holds: str, content: Listing) -> int:
        compressed = await asyncio.to_thread(stored.compress, content)
        await self._config_maps.write(holds, stored.content(compressed))
        return len(compressed)

    async def _keep_fetching(self) -> None:
        while True:
            await asyncio.sleep(ROUND_SECONDS)
            if wanted := self._journal.wanted_excerpt(time.time()):
                finding, place = wanted
                with suppress(ApiError):  # The journal asks again.
                    excerpt = await read_excerpt(self._services.api, place)
                    self._journal.keep_excerpt(finding, excerpt)
