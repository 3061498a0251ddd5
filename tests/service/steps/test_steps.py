"""Whose step a change is, in a real repository."""

from pathlib import Path

import pytest

from anna_tui.render.steps import author_of, changes_of
from anna_tui.service.notices import latest_notices
from anna_tui.service.steps.journal import open_journal
from anna_tui.service.steps.queries import span_of, steps_in
from anna_tui.service.steps.tracker import Scene
from anna_tui.service.workspace import open_workspace
from anna_tui.snapshots.store import ObjectStore
from anna_tui.store.memory.proofs import session_start
from tests.support.repositories import clone, git
from tests.support.steps import BAD, GOOD, LiveWork, repository, write_files

pytestmark = pytest.mark.slow


@pytest.fixture
async def work(workspace, project):
    return await LiveWork.start(workspace, project)


async def prompt(work, text):
    work.tracker.prompted(work.scene, text)
    await work.tracker.settled()


def told(steps):
    return [(step.by, [call.id for call in step.calls], step.paths) for step in steps]


async def test_each_change_is_a_step_of_its_call_or_outside_the_agent(work):
    work.ask("Make the rates.")
    script = await work.run("echo 'RATE = 7' | tee rates.py; rm test_calc.py")
    work.outside("notes.txt", "Changed in an editor.\n")
    await work.run("sh -c true; touch calc.py")
    edit = await work.change("calc.py", GOOD, BAD)
    steps = await work.steps()
    assert told(steps) == [
        ("agent", [script], ["rates.py", "test_calc.py"]),
        ("outside", [], ["notes.txt"]),
        ("agent", [edit], ["calc.py"]),
    ]
    assert [file.status for file in steps[0].files] == ["added", "deleted"]
    assert steps[2].files[0].diff.splitlines()[-2:] == [f"-    {GOOD}", f"+    {BAD}"]
    assert [step.turn for step in steps] == [1, 2, 3]
    assert [step.after for step in steps[:-1]] == [step.before for step in steps[1:]]
    assert not await work.gaps() and not any(step.is_uncertain for step in steps)


async def test_a_call_that_only_reads_takes_no_snapshot(work, monkeypatch):
    monkeypatch.setattr(ObjectStore, "take", lambda *_: pytest.fail("a snapshot was taken"))
    call = await work.run("git status --short; grep -rn add . | head -5")
    assert await span_of(work.workspace, work.session, call) is None
    assert not await latest_notices(work.workspace)


async def test_a_call_that_changes_nothing_is_no_step_but_the_tree_that_it_ran_on_is_known(work):
    edit, check = await work.change("calc.py", GOOD, BAD), await work.run("sh -c 'exit 1'; make -v")
    [step], span = await work.steps(), await span_of(work.workspace, work.session, check)
    assert (step.call_id, span.before, span.after) == (edit, step.after, step.after)
    first, _ = await session_start(work.workspace.database, work.session, step.worktree)
    assert first == step.before


async def test_calls_that_overlap_share_only_what_changed_while_both_ran(work):
    first = await work.begin("Bash", {"command": "make a"})
    work.outside("a.txt", "a")
    second = await work.begin("Bash", {"command": "make b"})
    work.outside("both.txt", "both")
    await work.end(second)
    work.outside("a.txt", "more")
    await work.end(first)
    steps = await work.steps()
    assert told(steps) == [
        ("agent", [first], ["a.txt"]),
        ("agent", [second, first], ["both.txt"]),
        ("agent", [first], ["a.txt"]),
    ]
    assert author_of(steps[1]) == "2 overlapping calls"


async def test_an_edit_tool_answers_for_its_own_file_and_no_other(work):
    build = await work.begin("Bash", {"command": "make"})
    edit = await work.change("calc.py", GOOD, BAD)
    await work.end(build)
    asking = await work.begin("Write", {"file_path": str(work.folder / "new.py"), "content": ""})
    work.outside("notes.txt", "Typed while the agent asks for permission.")
    await work.end(asking, failed=True)
    assert told(await work.steps()) == [("agent", [edit], ["calc.py"]), ("outside", [], ["notes.txt"])]


async def test_an_edit_through_a_link_is_of_the_file_behind_it(work):
    (work.folder / "alias.py").symlink_to("calc.py")
    edit = await work.change("alias.py", GOOD, BAD)
    assert told(await work.steps()) == [("agent", [edit], ["calc.py"])]


async def test_an_edit_beyond_the_worktree_is_not_watched(work):
    call = await work.write("../elsewhere.txt", "text")
    assert await span_of(work.workspace, work.session, call) is None


async def test_another_sessions_call_is_never_outside_the_agent(work):
    other = work.next_session()
    await work.run("touch first")
    theirs = await other.begin("Bash", {"command": "make"})
    other.outside("theirs.txt", "")
    ours = await work.run("touch ours.txt")
    await other.end(theirs)
    shared = ("agent", [ours, theirs], ["ours.txt"])
    assert told(await work.steps())[1:] == [shared]
    assert told(await other.steps()) == [("agent", [theirs], ["theirs.txt"]), shared]


async def test_a_change_between_two_sessions_belongs_to_neither_but_links_their_snapshots(work):
    await work.run("touch monday")
    work.outside("night.txt", "")
    await (later := work.next_session()).run("touch tuesday")
    assert [step.paths for step in await work.steps() + await later.steps()] == [["monday"], ["tuesday"]]
    chain = await steps_in(work.workspace, work.project, str(work.folder))
    assert [step.paths for step in chain] == [["monday"], ["night.txt"], ["tuesday"]]


async def test_a_background_job_may_be_the_author_until_a_prompt_reports_its_end(work):
    job = await work.end(await work.begin("Bash", {"command": "make watch"}), leaves_job=True)
    work.outside("built.txt", "")
    await prompt(work, "Go on.")
    edit, script = await work.change("calc.py", GOOD, BAD), await work.run("touch new")
    await prompt(work, f"<task-notification><tool-use-id>{job}</tool-use-id></task-notification>")
    work.outside("notes.txt", "")
    await prompt(work, "Go on.")
    assert [(author_of(step), step.call_id) for step in await work.steps()] == [
        ("perhaps 1 background job", job),
        ("the agent", edit),
        ("the agent or 1 background job", script),
        ("outside the agent", None),
    ]


async def test_a_command_that_is_detached_counts_as_a_job_until_the_next_prompt(work):
    job = await work.run("touch started; sleep 0 &")
    work.outside("late.txt", "")
    await prompt(work, "Go on.")
    work.outside("notes.txt", "")
    await prompt(work, "Go on.")
    steps = await work.steps()
    assert [(step.call_id, step.is_uncertain) for step in steps] == [(job, False), (job, True), (None, False)]


async def test_a_call_that_was_refused_made_nothing(work):
    refused = await work.begin("Bash", {"command": "rm calc.py"})
    work.result(refused, "Permission to use Bash has been denied.", failed=True)
    await work.store()
    work.outside("notes.txt", "")
    call = await work.run("touch new")
    assert told(await work.steps()) == [("outside", [], ["notes.txt"]), ("agent", [call], ["new"])]


async def test_an_interrupted_call_may_have_made_what_changed_until_the_next_prompt(work):
    interrupted = await work.begin("Bash", {"command": "make"})
    work.outside("half.txt", "")
    await prompt(work, "Stop that.")
    call = await work.run("touch new")
    steps = await work.steps()
    assert told(steps) == [("agent", [interrupted], ["half.txt"]), ("agent", [call], ["new"])]
    assert [step.is_uncertain for step in steps] == [True, False]


async def test_a_call_that_returns_after_it_was_given_up_on_still_gets_its_step(work):
    call = await work.begin("Bash", {"command": "make"})
    await prompt(work, "A prompt that was queued.")
    work.outside("built.txt", "")
    await work.end(call)
    assert told(await work.steps()) == [("agent", [call], ["built.txt"])]


async def test_what_a_call_leaves_when_the_agent_quits_is_recorded(work):
    async with work.tracker.running():
        call = await work.begin("Bash", {"command": "make"})
        work.outside("half.txt", "")
    [step] = await work.steps()
    assert (step.call_id, step.is_uncertain) == (call, True)


async def test_a_dead_processes_call_joins_no_later_group(project, clock):
    async with open_workspace(clock=clock) as workspace:
        killed = await LiveWork.start(workspace, project)
        await killed.begin("Bash", {"command": "make"})
        clock.now += 60
        call = await (later := killed.next_session()).run("touch new")
        assert told(await later.steps()) == [("agent", [call], ["new"])]


async def test_a_pull_is_shown_as_that_and_a_commit_is_not(work, home):
    clone(work.folder, theirs := home / "theirs")
    write_files(theirs, {"calc.py": "def add(a, b):\n    return b + a\n", "new.py": "", "more.py": ""})
    git(theirs, "add", ".")
    git(theirs, "commit", "-m", "More")
    commit = "git add . && git -c user.name=dev -c user.email=dev@example.com commit -qm Note"
    await work.run(f"git pull -q {theirs} main && echo note > notes.txt && {commit}")
    await work.run(f"echo more >> notes.txt && {commit}")
    git(work.folder, "checkout", "HEAD~1")
    await prompt(work, "Go on.")
    pulled, committed, checked_out = await work.steps()
    assert changes_of(pulled) == "git pull: 3 files; +notes.txt"
    assert [file.diff for file in pulled.files if file.is_from_git] == ["", "", ""]
    assert changes_of(committed) == "notes.txt"
    assert (checked_out.by, changes_of(checked_out)) == ("outside", "git checkout: 1 file")


async def test_a_file_that_is_edited_right_after_a_checkout_is_an_edit(work):
    git(work.folder, "checkout", "-b", "other")
    write_files(work.folder, {"calc.py": "ONE = 1\n", "test_calc.py": ""})
    git(work.folder, "commit", "-am", "Other")
    await work.run("git checkout -q main && echo 'TWO = 2' >> calc.py")
    [step] = await work.steps()
    assert changes_of(step) == "git checkout: 1 file; calc.py"


async def test_annas_own_step_follows_what_it_found(work):
    await work.run("touch first")
    work.outside("notes.txt", "")
    async with open_journal(work.workspace, str(work.folder)) as journal:
        await journal.catch_up(work.session)
        (work.folder / "first").unlink()
        await journal.record_own(work.session, "Took it back.")
    assert told(await work.steps())[1:] == [("outside", [], ["notes.txt"]), ("anna", [], ["first"])]


async def test_a_session_is_followed_into_another_worktree_but_not_into_another_project(work, home):
    git(work.folder, "worktree", "add", linked := home / "linked")
    await work.run("touch here")
    for folder, file in ((linked, linked / "there"), (repository(home / "other"), work.folder / "back")):
        work.scene = Scene(work.session, str(folder))
        await work.run(f"touch {file}")
    steps = await work.steps()
    assert [(Path(step.worktree).name, step.paths) for step in steps] == [
        ("shop", ["here"]),
        ("linked", ["there"]),
        ("shop", ["back"]),
    ]
