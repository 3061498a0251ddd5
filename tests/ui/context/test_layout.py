import pytest

from anna_tui.ui.widgets.pane import shares
from tests.support.clients import noise
from tests.support.transcripts import SESSION, ClaudeLog, tool_use

pytestmark = pytest.mark.slow


@pytest.fixture
def log(project):
    return ClaudeLog(project / "a.jsonl")


async def show_more(driver, log, workspace):
    await log.view(workspace)
    await driver.settle()


def test_room_is_shared_evenly_up_to_each_need_and_then_by_the_next_round():
    assert shares(20, [3, 100, 100]) == [3, 9, 8]
    assert shares(20, [3, 1, 4], [0, 0, 20]) == [3, 1, 16]


@pytest.mark.parametrize("size", [(120, 36), (80, 24)])
async def test_the_cursor_follows_until_it_is_moved_and_again_from_the_end(workspace, screen, log, size):
    log.chat(1)
    await log.view(workspace)
    async with screen(SESSION, size, recent_turns=50) as driver:
        log.chat(20)
        log.reply("Round up or down?")
        await show_more(driver, log, workspace)
        assert "Round up or down?" in driver.text("#recency") and "Round up" in driver.text("#detail")
        await driver.press("k", "j")
        log.chat(1)
        await show_more(driver, log, workspace)
        assert driver.panes.zone.row.title == "Round up or down?"
        await driver.press("G")
        log.reply("Shall I commit?")
        await show_more(driver, log, workspace)
        assert driver.panes.zone.row.title == "Shall I commit?"


async def test_a_block_that_is_being_read_stays_even_as_it_sinks(workspace, screen, log):
    log.user("Go.")
    log.reply("Round up or down?")
    await log.view(workspace)
    async with screen(SESSION) as driver:
        await driver.press("enter")
        for turns in (1, 8):
            log.chat(turns)
            await show_more(driver, log, workspace)
            assert "Round up or down?" in driver.text("#detail")
        assert driver.panes.zone.id == "middle"


async def test_a_tall_screen_goes_to_the_panes_that_have_something_to_show(workspace, screen, log):
    log.user("Go.")
    for number in range(30):
        log.tool("Bash", {"command": f"log {number}"}, noise("log", 60))
    log.reply("Done.")
    await log.view(workspace)
    async with screen(SESSION, (200, 50), recent_turns=50) as driver:
        panes = driver.panes
        assert panes.zones["middle"].size.height == 1 and "Go." in driver.text("#recency")
        assert panes.actions.size.height > panes.detail.size.height
        await driver.press("k")
        assert panes.detail.size.height > 30 and panes.memory.size.height == panes.memory.needed_height()


async def test_hidden_thinking_is_not_counted_in_the_reply(workspace, screen, log):
    log.user("Go.")
    log.reply({"type": "thinking", "thinking": "", "signature": "a"}, "It is the cache.", output=14_000)
    await log.view(workspace)
    async with screen(SESSION) as driver:
        thinking, reply = driver.panes.zone.rows[-2:]
        assert thinking.title == "Hidden thinking" and thinking.tokens > 13_900 and reply.tokens < 30
        await driver.press("k")
        assert "The provider hides this thinking." in driver.text("#detail")


async def test_a_little_thinking_shares_the_row_of_its_call_and_is_named_there(workspace, screen, log):
    log.user("Go.")
    thinking = {"type": "thinking", "thinking": "", "signature": "a"}
    log.reply(thinking, tool_use("toolu_1", "Bash", {"command": "ls"}), output=180)
    await log.view(workspace)
    async with screen(SESSION) as driver:
        assert [row.title for row in driver.panes.zone.rows] == ["Go.", "Bash ls"]
        assert "of its tokens are hidden thinking" in driver.text("#detail")


async def test_an_edit_has_one_turn_in_its_row_and_in_memory(week, screen):
    async with screen("monday", (200, 50)) as driver:
        rows = [line.split() for line in driver.text("#middle").splitlines() if " edit " in line]
        turns = [row[row.index("edit") - 1] for row in rows]
        edits = driver.app.context.review.steps
        assert turns and turns == [str(step.origin.turn) for step in edits[: len(turns)]]
