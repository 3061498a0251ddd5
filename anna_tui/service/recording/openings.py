"""Knows a forgotten session of Gemini CLI or Aider by how it opened, since its id is not enough.

The proxy and a transcript give such a session different ids, and Aider's changes when its repository moves.
"""

from collections.abc import Iterable, Sequence

from anna_tui.agents.registry import profile_of
from anna_tui.model.blocks import Block
from anna_tui.model.parts import Kind
from anna_tui.model.turns import ContextDelta
from anna_tui.store import blocks, forgotten, sessions, turns
from anna_tui.store.database import Database
from anna_tui.wire.replies import has_lasting_id

CLOCK_SLACK = 60
LATEST_START = 6 * 3600  # Aider's history has only the time at which it started, and it may then sit idle
_DAY = 86_400


async def forget_openings(database: Database, session_ids: Iterable[str]) -> None:
    """Notes how the sessions opened, within the caller's transaction and before they are erased."""
    for session_id in session_ids:
        session = await sessions.get(database, session_id, 0)
        if not session or profile_of(session.agent).names_its_session:
            continue
        stored = await blocks.of_session(database, session_id)
        first = next(iter(await turns.of_session(database, session_id)), None)
        sent, reply = (first.context, first.reply) if first else (stored, ())
        words = _words(_message_keys(stored, sent), _message_keys(stored, reply))
        # On the wire, a call gets its id only in the next request, so it is in no turn's reply.
        calls = [block.key for block in stored.values() if has_lasting_id(block)]
        names = _dated([words, *calls[:1]], [first.at if first else session.started])
        await forgotten.add(database, "opening", names, session.last_active + CLOCK_SLACK)


async def opens_as_forgotten(database: Database, steps: Sequence[ContextDelta]) -> bool:
    """Whether a transcript's first steps are those of a forgotten session."""
    first = next((step for step in steps if step.call and step.reply), None)
    opening = steps[: steps.index(first) + 1] if first else steps
    reply, at = (first.reply, first.at) if first else ((), steps[0].at)
    prompts = [each.key for step in opening for each in step.sent if each.part.kind is Kind.MESSAGE]
    words = _words(prompts, [each.key for each in reply if each.part.kind is Kind.MESSAGE])
    calls = [each.key for each in reply if has_lasting_id(each.part)]
    names = _dated(calls or [words], [at - LATEST_START, at + LATEST_START])
    return await forgotten.has_opening(database, names, at)


def _message_keys(stored: dict[int, Block], numbers: Iterable[int]) -> list[str]:
    return [stored[number].key for number in numbers if stored[number].kind is Kind.MESSAGE]


def _words(prompts: list[str], replies: list[str]) -> str:
    return " ".join(prompts[-1:] + replies)


def _dated(signs: list[str], times: list[float]) -> set[str]:
    """Each sign with each time's day. Words recur, so they count only on the same day."""
    return {f"{at // _DAY:.0f} {sign}" for at in times for sign in signs if sign}
