import asyncio

import pytest

from anna_tui.demo import story
from anna_tui.service.directives import active_directives
from anna_tui.service.notices import Notifier
from anna_tui.service.steering import pins
from anna_tui.ui.keymap import CONTEXT_ACTIONS
from tests.support.clients import noise
from tests.support.transcripts import SESSION, ClaudeLog

pytestmark = pytest.mark.slow


async def pinned(workspace, session="demo"):
    return [
        (each.text[:10], each.pin.position)
        for each in await pins.pinned_texts(workspace, await active_directives(workspace, session))
    ]


async def test_p_pins_and_unpins_and_pins_can_be_reordered(workspace, demo, screen):
    async with screen() as driver:
        await driver.press("2", "p")
        assert await pinned(workspace) == [("Never edit", "primacy-bottom"), ("Login is b", "primacy-bottom")]
        await driver.press("1", "G", "K", "K")
        assert await pinned(workspace) == [("Login is b", "primacy-top"), ("Never edit", "primacy-bottom")]
        await driver.press("p")
        assert await pinned(workspace) == [("Never edit", "primacy-bottom")]


async def test_a_selection_is_pinned_at_the_chosen_position(workspace, demo, screen):
    async with screen() as driver:
        await driver.press("2", "space", "space", "P", *"recency-top", "enter")
        assert (await pinned(workspace))[1:] == [("Login is b", "recency-top"), ("I'll start", "recency-top")]
        assert not driver.panes.selection()


async def test_a_typed_rule_is_pinned_and_a_budget_set(workspace, demo, screen):
    async with screen() as driver:
        await driver.press("r", *"[b]Tabs", "enter")
        await driver.press("B", *"50k", "enter")
        assert "[b]Tabs" in driver.text("#primacy") and "of 50k" in driver.text()


async def test_refusals_and_sessions_that_are_not_live_are_toasted(workspace, screen, project):
    log = ClaudeLog(project / "a.jsonl")
    log.user("Hello.")
    log.reply({"type": "thinking", "thinking": "Hm.", "signature": "a"})
    await log.view(workspace)
    async with screen(SESSION) as driver:
        await driver.press("p", "k", "p")
        assert "Thinking cannot be pinned" in driver.toasts[0]
        assert "takes effect once it is resumed through anna" in driver.toasts[1]


async def test_new_traffic_appears_and_never_moves_a_placed_cursor(player, screen):
    async with screen() as driver:
        await driver.press("k")
        block = driver.panes.zone.row.id
        await player.play(story.LIVE[0])
        await driver.settle()
        assert "One query can fetch" in driver.text("#recency")
        assert driver.panes.zone.row.id == block


async def test_an_earlier_turn_stays_put_and_compactions_can_be_jumped_to(player, screen):
    async with screen() as driver:
        await driver.press("[", "[")
        for scripted in story.LIVE:
            await player.play(scripted)
        await driver.settle()
        assert "AS SENT at turn 13 of 22" in driver.text()
        await driver.press("}")
        assert "turn 20 of" in driver.text() and "package-lock" not in driver.text()
        await driver.press("{")
        assert "turn 19 of" in driver.text() and "package-lock" in driver.text()
        await driver.press("escape")
        assert "AS SENT" not in driver.text()


async def test_the_filter_looks_in_text_and_flags_and_escape_clears_it(demo, screen):
    async with screen() as driver:
        await driver.press("2", "/", *"MANY QUERIES", "enter")
        assert [row.title for row in driver.panes.zone.rows] == [".venv/bin/python -m unittest -v"]
        await driver.press("/", *"superseded", "enter")
        assert [row.title for row in driver.panes.zone.rows] == ["src/auth/session.py"]
        await driver.press("escape")
        assert len(driver.panes.zone.rows) > 10


async def test_polls_that_overlap_show_a_notice_once(workspace, screen):
    async with screen(None) as driver:
        await Notifier(workspace).post("The disk is full.")
        await asyncio.gather(driver.app.poller.poll(), driver.app.poller.poll())
        assert driver.toasts == ["The disk is full."]


async def test_without_a_session_the_first_to_appear_is_opened(workspace, screen, project):
    async with screen(None) as driver:
        (log := ClaudeLog(project / "a.jsonl")).user("Add coupons.")
        await log.view(workspace)
        await Notifier(workspace).post("Something [/went] wrong.")
        await driver.settle()
        assert "Add coupons." in driver.text("#recency") and driver.toasts == ["Something [/went] wrong."]


@pytest.mark.parametrize("size", [(120, 36), (80, 24), (20, 6)])
@pytest.mark.parametrize("session", ["demo", None])
async def test_every_action_can_be_taken_anywhere(workspace, screen, project, session, size):
    if session:
        (log := ClaudeLog(project / "a.jsonl", session=session)).chat(7)
        await log.view(workspace)
    async with screen(session, size) as driver:
        for action in CONTEXT_ACTIONS[:-1]:
            await driver.app.screen_actions.perform(action.id)
            await driver.drain()
            if driver.app.screen is not driver.app.context:
                await driver.press("escape")
        assert driver.app.is_running and driver.app.screen is driver.app.context


async def test_outside_text_stays_text(workspace, screen, project):
    log, text = ClaudeLog(project / "a.jsonl", cwd="/srv/[/odd]"), "see [/etc] dict[str] \x1b[2J\x9b 界"
    log.tool("[/tool]", {"query": text}, text)
    log.user(text)
    await log.view(workspace)
    async with screen(SESSION) as driver:
        for keys in ((), (".",), (".",), (".",), ("k",), ("s",)):
            await driver.press(*keys)
            assert "see [/etc] dict[str] \\x1b[2J" in driver.text()
            assert "\x1b" not in driver.text() and "\x9b" not in driver.text()


async def test_a_long_block_scrolls_to_its_end_and_is_copied_whole(workspace, screen, project):
    log = ClaudeLog(project / "a.jsonl")
    log.tool("Read", {"file_path": "big.py"}, noise("row", 500))
    await log.view(workspace)
    async with screen(SESSION) as driver:
        await driver.press("enter", "G", "y")
        assert "row 499" in driver.text() and driver.app.clipboard == noise("row", 500)
        await driver.press("q")
        assert driver.app.is_running and not driver.panes.zoomed


async def test_the_help_begins_with_what_the_footer_offers_and_lists_each_key_once(demo, screen):
    async with screen(size=(80, 24)) as driver:
        assert driver.text("Footer").split()[:8] == ["enter", "read", "p", "pin", "d", "drop", "s", "board"]
        await driver.press("?")
        shown = driver.text()
        assert shown.index("Start here") < shown.index("Pin or unpin") < shown.index("Look around")
        await driver.press(*"unpin")
        assert driver.text().count("Pin or unpin") == 1


async def test_a_remapped_key_works_and_shows_in_the_footer(workspace, demo, screen):
    async with screen(keys={"pin": ["m", "f2"]}) as driver:
        await driver.press("2", "p", "m", "f2")
        assert len(await pinned(workspace)) == 3 and " m pin " in driver.text()
