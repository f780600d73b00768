"""Runs the source of objects over a FakeApi."""

import asyncio

from ctrlwatch.engine.engine import Engine
from ctrlwatch.kube.port import ApiError
from ctrlwatch.model.finding import State
from ctrlwatch.model.settings import Settings
from ctrlwatch.watches import coverage, source
from ctrlwatch.watches.kinds import Rules, ServedKind
from ctrlwatch.watches.watch import Link
from tests.harness.objects import rule
from tests.unit.kube.fake_api import now

EVERYTHING = Rules([rule("*", "*", "*")], incomplete=False)


class Cluster:
    """A source and an engine, over one kind whose discovery and access a test can change."""

    def __init__(self, link, monkeypatch, resource):
        self.kinds, self.rules = [ServedKind(resource, namespaced=True)], EVERYTHING
        self._link, self._tasks = link, []

        async def served_kinds(_):
            if self.kinds is None:
                raise ApiError(503, "starting")
            return list(self.kinds)

        async def own_rules(*_):
            return self.rules

        monkeypatch.setattr(source, "served_kinds", served_kinds)
        monkeypatch.setattr(source, "own_rules", own_rules)

    def start(self, adopted=()):
        for task in self._tasks:
            task.cancel()
        self.engine, spawn = Engine(Settings(), live=True), self._link.tasks.create_task
        link = Link(self._link.api, self._link.probe, self._link.tasks, self.engine.feed)
        objects = source.ObjectSource(link, ())
        ticking = self._tick(coverage.Coverage(objects, self.engine))
        for finding in adopted:
            self.engine.adopt(finding, now())
        self._tasks = [*map(spawn, (objects.keep_refreshing(), objects.keep_listing(), ticking))]

    async def firing_after(self, seconds):
        """And what has resolved meanwhile."""
        await asyncio.sleep(seconds)
        return tuple(
            {str(each.reason) for each in findings if each.state is state}
            for findings, state in (
                (self.engine.open_findings(), State.FIRING),
                (self.engine.take_ended(), State.RESOLVED),
            )
        )

    async def _tick(self, covered):
        while True:
            self.engine.tick(now(), covered.tick(now()))
            await asyncio.sleep(2)
