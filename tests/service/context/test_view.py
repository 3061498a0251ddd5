import pytest
from msgspec.structs import replace

from anna_tui.context.explain import title_of
from anna_tui.errors import AnnaError
from anna_tui.service.context.blocks import find_blocks, read_block
from anna_tui.service.context.view import ViewCache, view_context
from anna_tui.store import blocks
from tests.support.answers import Say
from tests.support.clients import ClaudeCode
from tests.support.transcripts import SESSION, ClaudeLog


async def test_what_the_request_cannot_explain_is_listed_apart_and_inflates_no_block(proxy):
    client = ClaudeCode(proxy)
    await client.ask("Why is it slow?", reply="It is the cache.")
    client.history.append(client.user("Go on."))
    await client.turn(Say("Done.", prompt_tokens=40_000))
    view = await client.view()
    rest, *others = view.entries
    assert title_of(rest) == "Not accounted for" and view.zone_of[rest.block.id] == "primacy"
    assert sum(entry.tokens for entry in view.entries if not entry.estimated) == 40_000
    assert next(entry.tokens for entry in others if entry.subject.label == "It is the cache.") < 30
    assert "the provider counted" in (await read_block(proxy.workspace, rest.block)).text
    with pytest.raises(AnnaError, match="That is no block"):
        await find_blocks(proxy.workspace, [rest.block.id])


async def test_a_small_difference_is_spread_over_the_blocks(proxy):
    client = ClaudeCode(proxy)
    await client.ask("Why is it slow?")
    view = await client.view()
    assert all(entry.block.kind != "unseen" for entry in view.entries)
    assert sum(e.tokens for e in view.entries if not e.estimated) == view.turns[-1].usage.prompt_tokens


async def test_a_cached_view_is_the_same_as_a_fresh_one_whatever_has_changed(workspace, project):
    log, other, cache = ClaudeLog(project / "a.jsonl"), ClaudeLog(project / "b.jsonl", "other"), ViewCache()

    async def checked(session=SESSION, turn=None):
        view = await view_context(workspace, session, turn, cache)
        assert view == await view_context(workspace, session, turn)
        return view

    for grow in (
        lambda: log.chat(3),
        lambda: log.chat(1),
        lambda: log.compact("So far."),
        lambda: log.chat(2),
    ):
        grow()
        await log.view(workspace)
        view = await checked()
    old = view.entries[-3].block
    await blocks.amend(workspace.database, replace(old, features=replace(old.features, label="Amended")))
    assert (await checked()).entries[-3].subject.label == "Amended"
    await checked(turn=2)
    await checked()
    other.chat(2)
    await other.view(workspace)
    await checked("other")
