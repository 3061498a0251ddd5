"""What an import finds in the agents' own folders, and what it says of the rest."""

import pytest

from anna_tui.service.imports.importer import import_paths
from anna_tui.service.sessions import all_sessions
from tests.support.commands import anna, anna_json
from tests.support.followers import following
from tests.support.proxy import eventually
from tests.support.transcripts import ClaudeLog


def chat(path):
    log = ClaudeLog(path, session=path.stem)
    log.chat(1)
    return log


def put(home, *names):
    for name in names:
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text('{"some": "thing"}\n')
    return sorted(str(home / name) for name in names)


async def test_links_are_followed_once_and_never_round_or_up(workspace, home):
    projects = chat(home / ".claude/projects/shop/a.jsonl").path.parents[1]
    synced = chat(home / "synced/b.jsonl").path.parent
    chat(home / "unrelated/d.jsonl")
    links = {"one": synced, "two": synced, "one/loop": projects, "up": home, "again": projects / "shop"}
    links |= {"shop/c.jsonl": chat(home / "single/c.jsonl").path, "shop/b.jsonl": synced / "b.jsonl"}
    for name, target in links.items():
        (projects / name).symlink_to(target)
    report = await import_paths(workspace, [])
    assert (sorted(report.sessions), report.passed_over) == (["a", "b", "c"], [])


@pytest.mark.slow
async def test_the_follower_sees_changes_behind_links(workspace, home):
    async def turns_are(**expected):
        return {session.id: session.turns for session in await all_sessions(workspace)} == expected

    in_folder, single = chat(home / "synced/a.jsonl"), chat(home / "single/b.jsonl")
    (projects := home / ".claude/projects").mkdir(parents=True)
    (projects / "shop").symlink_to(in_folder.path.parent)
    async with following(workspace):
        await eventually(lambda: turns_are(a=1))
        (projects / "b.jsonl").symlink_to(single.path)
        await eventually(lambda: turns_are(a=1, b=1))
        for turns in (2, 3):
            in_folder.chat(1)
            single.chat(1)
            await eventually(lambda turns=turns: turns_are(a=turns, b=turns))


async def test_only_what_might_be_a_transcript_is_counted_as_passed_over(workspace, home):
    shop, gemini = ".claude/projects/shop", ".gemini/tmp/shop"
    put(home, f"{shop}/memory/MEMORY.md", f"{shop}/a/tool-results/1.txt", f"{shop}/a/subagents/x.meta.json")
    put(home, f"{shop}/.DS_Store", f"{shop}/a/subagents/workflows/w/journal.jsonl", f"{gemini}/logs.json")
    odd = put(
        home,
        *(f"{shop}/events.jsonl", f"{shop}/a.jsonl.bak", f"{gemini}/chats/session.pb"),
        *(".codex/sessions/rollout-a.jsonl.lz4", ".local/share/opencode/storage/session/p/ses_1.json"),
    )
    (broken := home / ".claude/projects/unplugged").symlink_to(home / "disk")
    for _ in range(2):
        report = await import_paths(workspace, [])
        assert (sorted(report.passed_over), report.not_transcripts) == (sorted([*odd, str(broken)]), 6)


@pytest.mark.slow
def test_an_import_names_what_it_passed_over_and_tells_of_the_cleanup_until_it_is_set(home):
    [odd] = put(home, ".codex/sessions/rollout-a.jsonl.lz4")
    assert "1 other file passed over" in (said := anna("import")) and odd in said and "30 days" not in said
    chat(home / ".claude/projects/shop/a.jsonl")
    assert "after 30 days" in anna("import")
    assert anna_json("import")["notes"] == []
    chat(home / ".claude/projects/shop/b.jsonl")
    assert "after 30 days" in anna("import")
    (home / ".claude/settings.json").write_text('{"cleanupPeriodDays": 365}')
    chat(home / ".claude/projects/shop/c.jsonl")
    assert anna_json("import")["notes"] == []
    assert any("after 365 days" in check["detail"] for check in anna_json("doctor"))
