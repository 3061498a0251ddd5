"""The order of the work behind the requests, and what a request has to wait for."""

import asyncio

import pytest

from anna_tui.service.live.exchange import Answer, Identity, Incoming, Outgoing
from anna_tui.service.live.queue import RecordingQueue
from anna_tui.wire.callers import Caller
from anna_tui.wire.request import RequestReader
from tests.support.proxy import eventually

ANSWER = Answer(200, b"{}")


class Log:
    """Takes the place of the worker, so that a test can hold a job up."""

    is_locked_out = False

    def __init__(self):
        self.done, self.remembered, self.may_finish = [], [], asyncio.Event()
        self.may_finish.set()

    async def record(self, captured):
        await self.may_finish.wait()
        self.done.append(f"{'answer' if captured.answer else 'request'} {captured.session_id}")
        return captured.session_id

    async def update_memory(self, session_id, *, is_answered):
        self.remembered.append(session_id)

    async def derive(self, session_id):
        self.done.append(f"derive {session_id}")

    def note_failure(self, error, session_id):
        self.done.append(f"{type(error).__name__} {session_id}")

    async def nothing(self, *_):
        pass

    def identity_of(self, incoming):
        return None

    heartbeat = end = nothing


def request_of(session_id, body=b"{}"):
    incoming = Incoming("/v1/messages", Caller("unknown"), 0, body, None, RequestReader())
    return Outgoing(incoming, session_id and Identity(session_id), 0)


@pytest.fixture
def log():
    return Log()


@pytest.fixture
async def queue(log, monkeypatch):
    monkeypatch.setattr("anna_tui.service.live.queue.RECORDING_TIMEOUT", 60)
    monkeypatch.setattr("anna_tui.service.live.queue.DERIVE_DELAY", 600)
    async with (made := RecordingQueue(log)).running():
        yield made
        log.may_finish.set()


async def test_what_piles_up_is_done_once(queue, log):
    queue.record((first := request_of("a")).captured())
    queue.record(first.captured(ANSWER))
    queue.record(request_of("a").captured(ANSWER))
    await queue.recorded()
    assert log.done == ["answer a", "answer a", "derive a"] and log.remembered == ["a"]


async def test_derivations_follow_although_nobody_waits(queue, log, monkeypatch):
    monkeypatch.setattr("anna_tui.service.live.queue.DERIVE_DELAY", 0.01)
    queue.record(request_of("a").captured(ANSWER))

    async def is_derived():
        return log.done == ["answer a", "derive a"]

    assert await eventually(is_derived)


async def test_a_session_that_is_waited_for_goes_first_but_never_past_what_may_be_its_own(queue, log):
    for session_id in ("a", None, "b", "c", "b"):
        queue.record(request_of(session_id).captured(ANSWER))
    await queue.nearly_recorded("b")
    assert log.done[:3] == ["answer None", "answer b", "answer b"]


async def test_a_request_waits_neither_for_other_sessions_nor_for_an_answer_alone(queue, log):
    await queue.record_now((shown := request_of("a")).captured())
    log.may_finish.clear()
    queue.record(request_of("b").captured(ANSWER))
    queue.record(shown.captured(ANSWER))
    await asyncio.wait_for(queue.nearly_recorded("a"), 20)
    assert log.done == ["request a"]


class Panic(BaseException):
    """What a library in Rust raises."""


@pytest.mark.parametrize("error", [KeyError, Panic, asyncio.CancelledError])
@pytest.mark.parametrize("step", ["record", "update_memory", "derive"])
async def test_a_job_that_raises_is_reported_and_holds_up_neither_the_rest_nor_the_exit(log, step, error):
    async def fail_once(*_, **__):
        delattr(log, step)
        raise error

    setattr(log, step, fail_once)
    async with asyncio.timeout(60), (queue := RecordingQueue(log)).running():
        queue.record(request_of("a").captured(ANSWER))
        queue.record(request_of("b").captured(ANSWER))
    assert {"answer b", "derive b"} <= set(log.done)
    assert sum(each.startswith(error.__name__) for each in log.done) == 1
