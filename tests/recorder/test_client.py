"""Jobs reach a recorder and come back, whatever becomes of that recorder."""

import asyncio
import socket
from contextlib import asynccontextmanager

import pytest
from msgspec.structs import replace

from anna_tui.errors import AnnaError, LockedStore
from anna_tui.recorder import client
from anna_tui.recorder.client import RecorderClient
from anna_tui.service.executor import Executor
from anna_tui.service.live.capture import Capture
from anna_tui.service.sessions import all_sessions
from tests.e2e.faults.processes import query
from tests.support.clients import CLIENTS, ClaudeCode
from tests.support.recorders import recorder_for

SECRET = "swordfish-of-no-known-shape"


class Counter:
    def __init__(self, workspace):
        self.count = 0

    async def add(self, amount, *, after=0):
        await asyncio.sleep(after)
        self.count += amount
        return self.count


async def echo(workspace, value):
    return value


async def fail(workspace, kind):
    raise kind(SECRET)


@asynccontextmanager
async def client_of(workspace, behave):
    """With a recorder that does nothing but `behave`."""
    async with await asyncio.start_server(behave, "127.0.0.1") as server:

        async def connect():
            return socket.create_connection(server.sockets[0].getsockname())

        async with RecorderClient(workspace, connect).connected() as made:
            yield made


async def test_each_client_has_objects_of_its_own_and_a_slow_job_holds_up_no_other(workspace):
    async with recorder_for(workspace) as first, recorder_for(workspace) as second:
        slow = asyncio.create_task(first.call(Counter, Counter.add, 100, after=0.2))
        assert [await each.call(Counter, Counter.add, 1) for each in (first, first, second)] == [1, 2, 1]
        assert await slow == 102 and not first.is_on_its_own


async def test_a_job_that_nobody_waits_for_leaves_the_next_its_own_result(workspace):
    async with recorder_for(workspace) as recorder:
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(recorder.call(Counter, Counter.add, 1, after=0.1), 0.01)
        assert await recorder.run(echo, "torn \ud83d") == "torn \ud83d"
        assert await recorder.call(Counter, Counter.add, 1, after=0.3) == 2


async def test_an_error_keeps_its_kind_and_a_bug_only_its_place(workspace):
    async with recorder_for(workspace) as recorder:
        with pytest.raises(LockedStore, match=SECRET):
            await recorder.run(fail, LockedStore)
        with pytest.raises(AnnaError, match=r"^KeyError from test_client\.py") as raised:
            await recorder.run(fail, KeyError)
    assert SECRET not in str(raised.value)


async def test_where_recorders_keep_dying_the_job_is_done_here(workspace):
    starts = []

    async def die(reader, writer):
        starts.append(await reader.read(1))
        writer.close()

    async with client_of(workspace, die) as recorder:
        assert [await recorder.run(echo, each) for each in (1, 2)] == [1, 2]
    assert recorder.is_on_its_own and len(starts) in (client.MOST_TRIES, client.MOST_TRIES + 1)


async def test_where_the_recorder_stalls_the_job_is_done_here(workspace, monkeypatch):
    async def stall(reader, writer):
        await reader.read()
        writer.close()

    monkeypatch.setattr(client, "SILENCE_SECONDS", 0.2)
    async with client_of(workspace, stall) as recorder:
        assert await recorder.run(echo, 1) == 1 and recorder.is_on_its_own


@pytest.mark.parametrize("make_client", CLIENTS)
async def test_a_request_that_a_dying_recorder_had_stored_counts_once(proxy, monkeypatch, make_client):
    async def call_twice(self, kind, method, /, *arguments, **options):
        if kind is Capture:
            await Executor(proxy.workspace).call(kind, method, *arguments)
        return await call(self, kind, method, *arguments, **options)

    call = RecorderClient.call
    monkeypatch.setattr(RecorderClient, "call", call_twice)
    agent = make_client(proxy)
    await agent.ask("Hello.")
    await agent.ask("Go on.")
    await agent.compact()
    [session] = await all_sessions(proxy.workspace)
    twice = query("SELECT 1 FROM side_calls GROUP BY at HAVING count(*) > 1")
    assert not twice and session.turns + len(query("SELECT 1 FROM side_calls")) == len(
        proxy.provider.received
    )


async def test_requests_that_a_stalled_recorder_stores_late_change_nothing(proxy, monkeypatch):
    async def keep(self, kind, method, /, *arguments, **options):
        jobs.extend([arguments] if kind is Capture else [])
        return await call(self, kind, method, *arguments, **options)

    call, jobs = RecorderClient.call, []
    monkeypatch.setattr(RecorderClient, "call", keep)
    agent = ClaudeCode(proxy)
    for prompt in ("Hello.", "Go on.", "And on."):
        await agent.ask(prompt)
        await proxy.pipeline.queue.recorded()
    stored = query("SELECT * FROM turns"), query("SELECT head FROM sessions")
    captured, clues = jobs[0]
    for arguments in (*reversed(jobs), (replace(captured, answer=None), clues)):
        await Executor(proxy.workspace).call(Capture, Capture.record, *arguments)
    assert len(stored[0]) == 3
    assert (query("SELECT * FROM turns"), query("SELECT head FROM sessions")) == stored
