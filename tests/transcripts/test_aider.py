import time

import pytest

from anna_tui.context.calibration import calibration_for
from anna_tui.model.turns import Usage
from anna_tui.service.imports.importer import import_paths
from anna_tui.store import turns
from tests.support.histories import RED, AiderLog, remembered, replacement
from tests.support.transcripts import ClaudeLog, labels

MISMATCH = """# 1 SEARCH/REPLACE block failed to match!

## SearchReplaceNoExactMatch: This SEARCH block failed to exactly match lines in b.py
<<<<<<< SEARCH
    p
=======
    q
>>>>>>> REPLACE

The SEARCH section must exactly match an existing block of lines

# The other 1 SEARCH/REPLACE block were applied successfully.
Just reply with fixed versions of the block above that failed to match."""


@pytest.fixture
def log(project):
    log = AiderLog(project / ".aider.chat.history.md")
    log.begin("aider --test-cmd pytest -q --yes")
    return log


async def test_each_start_is_a_session_and_the_latest_is_the_file_s_own(workspace, project, log):
    log.user("First.")
    log.reply("One.")
    log.begin(later=60)
    log.begin(later=120)
    log.user("Second,\nin two lines.")
    log.reply("Two.")
    view = await log.view(workspace)
    assert labels(view) == ["Second, in two lines.", "Two."]
    assert (len(log.report.sessions), view.session.folder, view.session.model) == (2, str(project), "gpt-4o")


async def test_a_reply_s_headings_and_quotations_are_its_own(workspace, log):
    log.user("Explain.")
    log.reply("#### Plan\n\n> Measure twice.\n\nThen cut.")
    view = await log.view(workspace)
    assert (len(labels(view)), len(view.turns)) == (2, 1)


async def test_usage_is_read_in_each_spelling_and_a_repeated_reply_is_a_turn_again(workspace, log):
    log.user("Go.")
    log.note("33505 prompt tokens, 63 completion tokens, $0.168470 cost")
    log.reply("Yes.", usage=None)
    for usage in ("5,244 sent, 604 received", "12k sent, 1.5k cache write, 9.1k cache hit, 1.2k received"):
        log.user("Again.")
        log.reply("Yes.", usage)
    assert [turn.usage for turn in (await log.view(workspace)).turns] == [
        Usage(33_505, 63),
        Usage(5_244, 604),
        Usage(12_000, 1_200, 9_100, 1_500),
    ]


@pytest.mark.parametrize("notes", [[MISMATCH], MISMATCH.split("\n")], ids=["one note", "a note a line"])
@pytest.mark.parametrize("is_trimmed", [False, True])
async def test_only_edits_that_were_applied_are_remembered(workspace, log, notes, is_trimmed):
    log.user("Mend them.")
    log.reply(replacement("a.py", "x", "y") + replacement("b.py", "    p", "    q"))
    log.note("The LLM did not conform to the edit format.", *notes)
    log.reply(replacement("b.py", "r", "s") + replacement("c.py", "t", "u"))
    log.note("Allow edits to c.py? n", "Applied edit to b.py", RED, "Attempt to fix test errors? y")
    if is_trimmed:
        log.path.write_text(log.path.read_text().replace("  \n", "\n"))
    assert len((await log.view(workspace)).turns) == 2
    assert await remembered(workspace) == (
        [("a.py", "-x\n+y"), ("b.py", "-r\n+s")],
        ["failed"],
    )


async def test_commands_are_no_prompts_and_clear_empties_the_context(workspace, log):
    log.user("First.")
    log.reply("One.")
    for line in ("/clear", "/add a.py", "/ask Why?", "Why?"):
        log.user(line)
    log.reply("Because.")
    assert labels(await log.view(workspace)) == ["Why?", "Because."]


async def test_its_time_is_local(workspace, project, monkeypatch):
    path = project / "history.md"
    path.write_text("# aider chat started at 2026-12-01 19:00:00\n\n#### Hello.  \n")
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "JST-9")
        time.tzset()
        await import_paths(workspace, [path])
    time.tzset()
    assert await workspace.database.value("SELECT time(started, 'unixepoch') FROM sessions") == "10:00:00"


async def test_histories_are_found_here_and_where_other_agents_have_worked(workspace, home, log):
    other = AiderLog(home / "other shop/.aider.chat.history.md")
    other.begin()
    for each in (log, other):
        each.user("Hello.")
    ClaudeLog(home / ".claude/projects/other/a.jsonl", cwd=str(other.path.parent)).chat(1)
    assert (await import_paths(workspace, [])).imported == 3
    assert (await import_paths(workspace, [])).unchanged == 3


async def test_files_that_join_the_chat_unseen_do_not_skew_the_calibration(workspace, log):
    for round in range(1, 6):
        log.user(f"Step {round}: " + "mend the cart and its tests, " * 80)
        log.reply(f"Done {round}.", usage=f"{9 * round}k sent, 3 received")
    assert len((await log.view(workspace)).turns) == 5
    assert await turns.calibration(workspace.database, "gpt-4o") == calibration_for("gpt-4o")


async def test_an_edit_is_found_though_every_line_has_gained_a_space(workspace, log):
    log.user("Mend it.")
    log.reply(replacement("a.py", "x", "y"))
    log.note("Applied edit to a.py")
    log.path.write_text(log.path.read_text().replace("\n", " \n"))
    await log.view(workspace)
    assert [file for file, _ in (await remembered(workspace))[0]] == ["a.py"]


@pytest.mark.parametrize("space", ["\u00a0", "\u202f"])
@pytest.mark.parametrize(
    ("plain", "typed"), [("#### ", "####_"), ("\n> ", "\n>_"), ("  \n", "_ \n"), ("# aider", "#_aider")]
)
async def test_a_no_break_space_in_a_mark_counts_as_a_space(workspace, log, plain, typed, space):
    log.user(f"Why{space}?")
    log.reply(f"####{space}Because")
    log.user("Go on.")
    log.reply("Done.")
    log.path.write_text(log.path.read_text().replace(plain, typed.replace("_", space)))
    view = await log.view(workspace)
    roles = [entry.block.role for entry in view.entries if entry.block.kind == "message"]
    assert roles == ["user", "assistant"] * 2
    assert [turn.usage for turn in view.turns] == [Usage(2_600, 32, 0, 0)] * 2
    stored = {text for (text,) in await workspace.database.rows("SELECT text FROM contents")}
    assert {f"Why{space}?", f"####{space}Because", "Go on.", "Done."} <= stored
