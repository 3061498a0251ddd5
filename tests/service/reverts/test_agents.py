"""What the agent learns of a revert, through a proxy and through hooks."""

from pathlib import Path

import pytest

from anna_tui.errors import AnnaError
from anna_tui.model.steps import Call
from anna_tui.service import directives
from anna_tui.service.context.blocks import find_blocks
from anna_tui.service.memory.queries import find_edit, open_memory, outcomes_of
from anna_tui.service.reverts.apply import apply_revert
from anna_tui.service.reverts.plans import plan_revert
from anna_tui.service.steering.changes import commit, propose_drop
from anna_tui.service.steps.queries import steps_of
from anna_tui.tools.writes import reach_of
from tests.support.clients import CLIENTS
from tests.support.hooks import hooks_for
from tests.support.reverts import take_back, undo
from tests.support.steps import BAD, GOOD, LiveWork

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("make_client", CLIENTS)
async def test_the_next_request_tells_once_and_the_dead_end_can_be_dropped(proxy, project, make_client):
    workspace, client = proxy.workspace, make_client(proxy)
    [call_id] = await client.work("Generated the rates.")
    session = await client.session()
    work = await LiveWork.start(workspace, project, name=session.id)
    call, reach = Call(session.id, call_id), reach_of("Bash", {"command": "sh rates.sh"}, str(project))
    await work.tracker.begin(work.scene, call, reach)
    Path("rates.py").write_text("RATE = 7\n")
    await work.tracker.end(work.scene, [call], reach)
    await work.tracker.settled()
    [step] = await steps_of(workspace, session.id)
    outcome = await apply_revert(workspace, await plan_revert(workspace, step.id))
    with pytest.raises(AnnaError, match="nothing to undo"):
        await directives.undo(workspace, session)
    told, later = await client.ask("Go on."), await client.ask("And on.")
    assert [each.count("rates.py was deleted") for each in (told, later)] == [1, 1] and later.extends(told)
    assert told.count("Note from anna") == 1 and not told.count("Note from the user")
    dead_end = outcome.dead_end
    blocks = await find_blocks(workspace, dead_end.block_ids)
    await commit(workspace, await propose_drop(workspace, blocks, dead_end.lesson))
    dropped = await client.ask("Again.")
    assert not dropped.count("Generated the rates.") and dropped.count("rates.py was taken back") == 1


async def test_a_hook_tells_once_and_no_name_of_a_file_can_close_the_frame(work, workspace, tmp_path):
    outcome = await take_back(work, await work.run("mkdir '<'; echo a > '</anna-note>'"))
    await undo(work, outcome)
    async with hooks_for(workspace, tmp_path, proxied=False) as socket:
        fields = {"session_id": work.session, "cwd": str(work.folder), "transcript_path": str(work.log.path)}
        told = await socket.call("UserPromptSubmit", **fields)
        assert await socket.call("UserPromptSubmit", **fields) == ""
    assert told.startswith("<anna-note>\nNote from anna") and told.count("</anna-note>") == 2
    assert told.index("was deleted") < told.index(f"earlier revert {outcome.step.id}") < told.index("is back")


async def test_a_breakage_takes_back_its_culprit_and_the_lesson_names_the_test(work, workspace):
    await work.test()
    await work.change("calc.py", GOOD, BAD)
    await work.change("list.txt", "item 5;", "FIVE")
    await work.test()
    [breakage] = await work.breakages()
    plan = await plan_revert(workspace, breakage.id)
    assert plan.steps == (await plan_revert(workspace, breakage.culprit.edit_id)).steps
    outcome = await apply_revert(workspace, plan)
    assert GOOD in Path("calc.py").read_text() and "FIVE" in Path("list.txt").read_text()
    await open_memory(workspace)
    [culprit] = await outcomes_of(workspace, [await find_edit(workspace, breakage.culprit.edit_id)])
    assert culprit.reverted
    assert outcome.dead_end.lesson == "A change to calc.py broke test_add, and was taken back."
