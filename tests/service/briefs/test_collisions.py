import pytest

from anna_tui.service.settings import set_preference
from anna_tui.store import leases
from tests.support.hooks import hooks_for
from tests.support.repositories import git
from tests.support.steps import BAD, GOOD, LiveWork

pytestmark = pytest.mark.slow
TOLD = "Another live session (claude-code) works in this worktree, and has also changed"


@pytest.fixture
async def pair(workspace, tmp_path):
    work = await LiveWork.start(workspace, tmp_path / "shop")
    for each in (both := (work, work.next_session())):
        each.ask("Speed up calc.py.")
        await each.store()
    return both


@pytest.fixture
async def hook(workspace, tmp_path, pair):
    async def call(work, event="PostToolUse", tool="Read", arguments=None, **fields):
        await leases.mark_live(workspace.database, ["monday", "tuesday"], "proxy", workspace.clock())
        place = {"session_id": work.session, "cwd": str(work.folder)}
        return await socket.call(event, tool_name=tool, tool_input=arguments or {}, **place, **fields)

    async with hooks_for(workspace, tmp_path) as socket:
        yield call


async def test_the_second_hears_with_its_edit_and_the_first_with_its_next_call_and_each_once(pair, hook):
    first, second = pair
    await first.change("calc.py", GOOD, BAD)
    assert not await hook(first) and not await hook(second)
    edit = {"file_path": str(second.folder / "calc.py"), "old_string": "def add", "new_string": "def plus"}
    assert f"{TOLD} calc.py." in await hook(second, tool="Edit", arguments=edit), "no step shows it yet"
    await second.change("calc.py", "def add", "def plus")
    assert await hook(first, in_time=False)
    assert f"{TOLD} calc.py." in await hook(first)
    await hook(first, "SessionStart", source="compact")
    await first.change("calc.py", BAD, GOOD)
    assert not await hook(first) and not await hook(second)


async def test_many_files_are_one_brief_and_only_a_further_file_is_news(pair, hook):
    for each in pair:
        await each.run("for n in 1 2 3 4 5 6; do echo x >> $n.py; done")
    assert "and 3 more." in await hook(pair[0], "UserPromptSubmit", prompt="Go on.")
    assert not await hook(pair[0])
    for each in pair:
        await each.run("echo x >> 1.py; echo x >> 7.py")
    assert f"{TOLD} 7.py." in await hook(pair[0])


async def test_nobody_is_told_of_what_is_committed_or_with_the_setting_off(pair, hook, workspace):
    for each in pair:
        await each.run("echo '# more' >> calc.py")
    await set_preference(workspace, "briefs.collision", "false")
    assert not await hook(pair[0])
    await set_preference(workspace, "briefs.collision", "true")
    assert await hook(pair[0])
    git(pair[0].folder, "commit", "-am", "Both")
    assert not await hook(pair[1])
