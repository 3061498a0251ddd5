"""Serves the socket that an agent's hooks call. `client.py` is the other end."""

import asyncio
import json
import socket
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager

from anna_tui.errors import NewerStore, cause_of
from anna_tui.hooks import rules
from anna_tui.hooks.payloads import PAUSE, STOP, answer_to, read_event
from anna_tui.model.enforcement import RuleRefusal
from anna_tui.service.enforcement.guard import RuleGuard
from anna_tui.service.hooks import Hooks

_MOST_PAYLOAD_BYTES = 256 * 2**20
_TIMEOUT_SECONDS = 5.0  # for a client that has been stopped, since a running one gives up much sooner


@asynccontextmanager
async def answering(hooks: Hooks, guard: RuleGuard, listener: socket.socket) -> AsyncIterator[None]:
    calls: set[asyncio.Task[None]] = set()

    def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        calls.add(call := asyncio.create_task(_answer(hooks, guard, reader, writer)))
        call.add_done_callback(calls.discard)

    # Not start_unix_server, which removes the socket's file, and the next process needs that.
    server = await asyncio.start_server(accept, sock=listener, limit=2**20)
    try:
        yield
    finally:
        server.close()
        await asyncio.gather(*calls)
        await hooks.close()


async def _answer(
    hooks: Hooks, guard: RuleGuard, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    try:
        async with asyncio.timeout(_TIMEOUT_SECONDS):
            agent, length = (await reader.readuntil()).decode().split()
            event = read_event(agent, await reader.readexactly(min(int(length), _MOST_PAYLOAD_BYTES)))
        refusal = await _unless_failing(hooks, rules.refusal_of(guard, event))
        if refusal and await _send(rules.refusing(event, refusal), reader, writer):
            await guard.note_given(rules.scene_of(event), refusal)
            return
        if event.name in (STOP, PAUSE):
            return
        await hooks.take_snapshot(event, is_waiting=lambda: not (reader.at_eof() or writer.is_closing()))
        await _unless_failing(hooks, rules.note_work(guard, event))
        writer.write(b" ")
        await hooks.answer(event, lambda text: _send(answer_to(event, text), reader, writer))
    except (asyncio.IncompleteReadError, ConnectionError, TimeoutError):
        return  # the hook gave up before it had said what it was about
    except NewerStore as error:  # no notice can be stored, and the terminal is the agent's
        await _send(json.dumps({"systemMessage": f"anna: {error}"}).encode() + b"\n", reader, writer)
        await hooks.notifier.post(str(error))
    except Exception as error:
        await hooks.notifier.post(f"A hook was not answered: {cause_of(error)}")
    finally:
        writer.close()


async def _unless_failing(hooks: Hooks, check: Awaitable[RuleRefusal | None]) -> RuleRefusal | None:
    """A rule that cannot be checked holds nobody up, and costs a call neither its snapshot nor a brief."""
    try:
        return await check
    except Exception as error:
        await hooks.notifier.post(f"The enforced rules were not checked: {cause_of(error)}")
        return None


async def _send(answer: bytes, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> bool:
    """Sends an answer, and returns whether the hook printed it in time."""
    writer.write(answer)
    try:
        return await asyncio.wait_for(reader.read(1), _TIMEOUT_SECONDS) == b"+"
    except (ConnectionError, TimeoutError):
        return False
