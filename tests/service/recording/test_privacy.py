import asyncio
from contextlib import suppress
from functools import partial

import pytest

from anna_tui import paths
from anna_tui.config import Config
from anna_tui.errors import AnnaError
from anna_tui.service.imports.importer import import_paths
from anna_tui.service.imports.watch import Follower
from anna_tui.service.notices import latest_notices
from anna_tui.service.recording.privacy import is_excluded
from anna_tui.service.search import search
from anna_tui.service.sessions import all_sessions
from anna_tui.service.settings import set_preference
from anna_tui.service.steering import changes
from anna_tui.service.workspace import Settings, Workspace, open_workspace
from tests.support.answers import Say
from tests.support.clients import ClaudeCode, Codex, noise
from tests.support.commands import anna, anna_json
from tests.support.proxy import eventually, proxy_for
from tests.support.traces import MARKER, dump, files_with, indexes_with
from tests.support.work import ROOT, CodexWork, Work

pytestmark = pytest.mark.slow

METADATA = Config(privacy="metadata")


def marked_work(folder):
    for work in (Work(folder), CodexWork(folder, "tuesday", hours=24)):
        work.break_total(f"Never touch {MARKER}.")
        work.edit(f"{MARKER}.py", "a", MARKER, f"I chose {MARKER}.")
        work.shell(f"{MARKER} --flag {MARKER}", f"Error: {MARKER}", failed=True)
        work.shell(f"sed -i s/a/b/ {MARKER}.txt")
        work.say(f"Done with {MARKER}.")
        work.log.write({"type": "summary", "summary": f"About {MARKER}"})


def test_metadata_mode_imports_the_same_counts_and_no_text(project, home, monkeypatch):
    marked_work(project)
    counts = []
    for privacy in ("full", "metadata"):
        monkeypatch.setenv("ANNA_HOME", str(home / privacy))
        paths.config_file().parent.mkdir()
        paths.config_file().write_text(f'privacy = "{privacy}"')
        anna("import", project)
        for command in (("state", "monday"), ("history",), ("decisions", "--project", ROOT), ("stats",)):
            anna(*command)
        tokens = [[b["tokens"] for b in anna_json("blocks", name)] for name in ("monday", "tuesday")]
        counts.append((tokens, anna_json("turns", "monday"), anna_json("turns", "tuesday")))
        assert bool(files_with()) == bool(indexes_with()) == (privacy == "full")
    assert counts[0] == counts[1]
    assert "text not stored" in anna("show", anna_json("blocks", "monday")[1]["id"])


@pytest.mark.parametrize("agent", [ClaudeCode, Codex])
async def test_metadata_mode_relays_pins_and_drops_without_storing_text(provider, agent):
    async with open_workspace(config=METADATA) as workspace, proxy_for(workspace, provider) as proxy:
        client = agent(proxy)
        await client.ask(f"Look at {MARKER}.", f"cat {MARKER}")
        call = client.open_call
        await client.give(noise(MARKER))
        await client.pin_text("Never push to main.")
        await client.drop(call)
        received = await client.ask("Go on.", reply=f"It was {MARKER}.")
        assert b"Never push to main." in received.raw and f"{MARKER} 3:".encode() not in received.raw
        assert b"Never push to main." in (await client.compact()).raw
        assert all(turn.usage for turn in await client.turns())
        assert not files_with() and not indexes_with() and not await latest_notices(workspace)


async def test_what_needs_the_text_says_why_it_cannot_be_done(provider):
    async with open_workspace(config=METADATA) as workspace, proxy_for(workspace, provider) as proxy:
        [call] = await (client := ClaudeCode(proxy)).work(noise("a"))
        block = await client.result_block(call)
        for refused in (
            client.pin(call),
            changes.propose_compress(workspace, [block]),
            changes.propose_edit(workspace, block, "Other words."),
        ):
            with pytest.raises(AnnaError, match='privacy = "metadata"'):
                await refused


async def test_an_excluded_project_is_not_imported_until_it_is_allowed_again(project):
    Work(project, MARKER, root=f"/srv/{MARKER}/api").break_total()
    Work(project, "kept", root=f"/srv/{MARKER[:-1]}").break_total()
    async with open_workspace(config=Config(excluded_projects=[f"/srv/{MARKER}/"])) as workspace:
        assert not (await import_paths(workspace, [project])).failures
        assert [session.id for session in await all_sessions(workspace)] == ["kept"]
        assert not files_with()
    async with open_workspace() as workspace:
        await import_paths(workspace, [project])
        assert len(await all_sessions(workspace)) == 2


@pytest.mark.parametrize("named", [True, False])
async def test_an_excluded_project_is_relayed_untouched_and_leaves_no_row(provider, named):
    async with open_workspace(config=Config(excluded_projects=[ROOT])) as workspace:
        async with proxy_for(workspace, provider) as proxy:
            client = ClaudeCode(proxy, named=named)
            assert (await client.ask(f"Look at {MARKER}.")).raw == client.sent
            await client.send(client.history[:1], Say("A summary."), headers=client.summarising)
            await client.ask("Go on.")
        used = {name for name, rows in dump(paths.store_file()).items() if rows and "_words" not in name}
        assert used <= {"system_state_log"} and not files_with()


STRICTER = pytest.mark.parametrize(("name", "value"), [("privacy", "metadata"), ("excluded_projects", ROOT)])


@STRICTER
async def test_a_preference_reaches_a_running_proxy_with_its_next_request(workspace, provider, name, value):
    async with proxy_for(workspace, provider) as proxy:
        await (client := ClaudeCode(proxy)).ask("Feed the walrus.")
        await set_preference(workspace, name, value)
        await client.ask(f"Look at {MARKER}.", f"cat {MARKER}")
        await client.give(noise(MARKER))
        await ClaudeCode(proxy).ask(f"A new session about {MARKER}.")
    assert files_with("walrus") and not files_with() and not await latest_notices(workspace)


async def test_a_running_proxy_follows_the_file_and_its_last_good_settings(workspace, provider):
    (file := paths.config_file()).parent.mkdir(parents=True, exist_ok=True)
    async with proxy_for(workspace, provider) as proxy:
        client = ClaudeCode(proxy)
        for text in ('privacy = "metadata"', 'privacy = "meta'):
            file.write_text(text)
            await client.ask(f"Look at {MARKER}.")
        assert len(await client.turns()) == 2 and not files_with()
        file.unlink()
        await client.ask("Feed the walrus.")
        assert files_with("walrus") and not files_with()


@STRICTER
async def test_a_preference_reaches_a_running_follower(workspace, project, name, value):
    (work := Work(project)).ask("Feed the walrus.")
    async with open_workspace() as follower:
        following = asyncio.create_task(Follower(follower, [project]).run())
        await eventually(lambda: search(workspace, "walrus"))
        await set_preference(workspace, name, value)
        work.shell(f"{MARKER} --flag", f"Error: {MARKER}", failed=True)
        for later in ("tuesday", "friday"):  # the newest file is read first, so by the second it has been
            Work(project, later, root="/srv/zoo").ask("Hello.")
            await eventually(
                partial(workspace.database.rows, "SELECT 1 FROM files WHERE session_id = ?", later)
            )
        following.cancel()
        with suppress(asyncio.CancelledError):
            await following
    assert not files_with()


def test_a_project_is_excluded_by_any_of_its_names(home):
    (home / "secret/.git/worktrees/a").mkdir(parents=True)
    (home / "secret/.git/worktrees/a/commondir").write_text("../..")
    (home / "tree").mkdir()
    (home / "tree/.git").write_text(f"gitdir: {home}/secret/.git/worktrees/a")
    (home / "link").symlink_to(home / "secret")
    for entry in ("~/secret", "secret", str(home / "link")):
        workspace = Workspace(None, Settings(Config(excluded_projects=[entry])))
        names = ("secret", "secret/src", "link", "tree", "secrets", "shop")
        assert [is_excluded(workspace, str(home / name)) for name in names] == [True] * 4 + [False] * 2
