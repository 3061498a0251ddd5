"""The order of the work behind the requests, and what a request has to wait for."""

import asyncio
import math

import pytest

from anna_tui.service.live import jobs
from anna_tui.service.live import queue as backlog_module
from anna_tui.service.live.exchange import Answer, Exchange
from anna_tui.service.live.queue import RecordingQueue
from anna_tui.wire.callers import Caller
from anna_tui.wire.endpoints import endpoint_of
from tests.support.proxy import eventually

ANSWER = Answer(200, b"{}")


class Log:
    """Takes the place of filing, so that a test can hold a job up."""

    is_locked_out = False

    def __init__(self):
        self.done, self.remembered, self.may_finish = [], [], asyncio.Event()
        self.may_finish.set()

    async def record(self, exchange, answer):
        await self.may_finish.wait()
        self.done.append(f"{'answer' if answer else 'request'} {exchange.session_id}")
        return exchange.session_id

    async def remember(self, session_id, *, is_answered):
        self.remembered.append(session_id)

    async def derive(self, session_id):
        self.done.append(f"derive {session_id}")

    def note_failure(self, error, session_id):
        self.done.append(f"{type(error).__name__} {session_id}")

    async def nothing(self, *_):
        pass

    beat = end = skip_locks_if_closing = nothing


def exchange_of(session_id):
    return Exchange(endpoint_of("/v1/messages"), Caller("unknown"), 0, b"{}", None, session_id=session_id)


async def let_others_run():
    for _ in range(20):
        await asyncio.sleep(0)


@pytest.fixture
def log():
    return Log()


@pytest.fixture
async def backlog(log, monkeypatch):
    monkeypatch.setattr(backlog_module, "_PATIENCE", 60)
    monkeypatch.setattr(backlog_module, "_DERIVE_AFTER", 600)
    monkeypatch.setattr(jobs, "_PAUSE_SECONDS", math.inf)
    async with (made := RecordingQueue(log)).running():
        yield made
        log.may_finish.set()


async def test_what_piles_up_is_done_once(backlog, log):
    backlog.record(first := exchange_of("a"), None)
    backlog.record(first, ANSWER)
    backlog.record(exchange_of("a"), ANSWER)
    await backlog.recorded()
    assert log.done == ["answer a", "answer a", "derive a"] and log.remembered == ["a"]


async def test_derivations_follow_although_nobody_waits(backlog, log, monkeypatch):
    monkeypatch.setattr(backlog_module, "_DERIVE_AFTER", 0.01)
    backlog.record(exchange_of("a"), ANSWER)

    async def is_derived():
        return log.done == ["answer a", "derive a"]

    assert await eventually(is_derived)


async def test_a_session_that_is_waited_for_goes_first_but_never_past_what_may_be_its_own(backlog, log):
    backlog.give_way()
    for session_id in ("a", None, "b", "c", "b"):
        backlog.record(exchange_of(session_id), ANSWER)
    await backlog.nearly_recorded("b")
    assert log.done[:3] == ["answer None", "answer b", "answer b"]


async def test_a_request_waits_neither_for_other_sessions_nor_for_an_answer_alone(backlog, log):
    await backlog.record_now(shown := exchange_of("a"))
    log.may_finish.clear()
    backlog.record(exchange_of("b"), ANSWER)
    backlog.record(shown, ANSWER)
    await asyncio.wait_for(backlog.nearly_recorded("a"), 20)
    assert log.done == ["request a"]


async def test_a_job_stands_still_for_a_request_until_someone_needs_it(backlog, log):
    log.may_finish.clear()
    backlog.record(exchange_of("a"), ANSWER)
    await let_others_run()
    backlog.give_way()
    log.may_finish.set()
    await let_others_run()
    assert not log.done
    await backlog.nearly_recorded("a")
    assert log.done == ["answer a"]


async def test_recording_stops_giving_way_long_before_it_would_lose_a_turn(backlog, log):
    (large := exchange_of("a")).body = bytes(100 * 2**20)
    backlog.record(large, ANSWER)
    backlog.give_way()
    await let_others_run()
    assert log.done == ["answer a"]


class Panic(BaseException):
    """What a library in Rust raises."""


@pytest.mark.parametrize("error", [KeyError, Panic, asyncio.CancelledError])
@pytest.mark.parametrize("step", ["skip_locks_if_closing", "record", "remember", "derive"])
async def test_a_job_that_raises_is_told_of_and_holds_up_neither_the_rest_nor_the_exit(log, step, error):
    async def fail_once(*_, **__):
        delattr(log, step)
        raise error

    setattr(log, step, fail_once)
    async with asyncio.timeout(60), (backlog := RecordingQueue(log)).running():
        backlog.record(exchange_of("a"), ANSWER)
        backlog.record(exchange_of("b"), ANSWER)
    assert {"answer b", "derive b"} <= set(log.done)
    assert sum(each.startswith(error.__name__) for each in log.done) == 1
