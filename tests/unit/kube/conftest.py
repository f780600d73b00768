import asyncio
from types import SimpleNamespace

import pytest

from ctrlwatch.kube.probe import ApiProbe
from ctrlwatch.watches import coverage, inspections, object_watch, source
from ctrlwatch.watches.watch import Link
from tests.unit.kube.fake_api import FakeApi, now


@pytest.fixture
def api():
    return FakeApi()


@pytest.fixture
async def spawn():
    """Starts tasks that end with the test. One that has raised fails it."""
    tasks = []

    def start(coroutine):
        tasks.append(asyncio.create_task(coroutine))
        return tasks[-1]

    yield start
    for task in tasks:
        if task.done() and not task.cancelled():
            task.result()
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


@pytest.fixture
def signals():
    return []


@pytest.fixture
def link(api, signals, spawn, monkeypatch):
    for module in (coverage, inspections, object_watch, source):
        monkeypatch.setattr(module, "time", SimpleNamespace(time=now, monotonic=now))
    return Link(api, ApiProbe(api, "ctrlwatch"), SimpleNamespace(create_task=spawn), signals.append)
