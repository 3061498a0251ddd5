"""Reading a session: results that come late, sessions that repeat each other, and reading in pieces."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from anna_tui.memory.text.statements import claims_in, last_sentences, reason_in, request_in
from anna_tui.service.derive import blame, memory
from anna_tui.service.derive.registry import derive, rebuild
from anna_tui.service.memory.queries import runs_of
from anna_tui.service.sessions import get_session
from anna_tui.service.workspace import open_workspace
from tests.support.transcripts import tool_use
from tests.support.work import BAD, GOOD, ROOT, TOTAL, CodexWork, Work, pytest_output

RED = pytest_output({TOTAL: "assert 7 == 10"})


async def runs(workspace, work):
    await work.store(workspace)
    found = await runs_of(workspace, await get_session(workspace, work.session))
    return [(run.origin.call_id, run.report.status, run.report.failed) for run in found]


async def test_a_run_that_ends_in_later_polls_belongs_to_the_call_that_began_it(workspace, project):
    work = CodexWork(project)
    started = work.script(
        'text(await tools.exec_command({cmd: "pytest"}))', '{"session_id": 71, "output": ".."}'
    )
    assert await runs(workspace, work) == [(started, "unknown", [])]
    work.script("text(await tools.write_stdin({session_id: 71}))", "", "Script running with cell ID 9")
    work.shell("ls", "cart.py")
    work.log.item(type="function_call", call_id="w", name="wait", arguments='{"cell_id": "9"}')
    finished = "Script completed\nOutput:\n" + json.dumps({"exit_code": 1, "output": RED})
    work.log.output("w", finished)
    assert await runs(workspace, work) == [(started, "failed", [TOTAL])]


async def test_a_background_run_is_read_from_its_log(workspace, project):
    work, log = Work(project), "/tmp/claude/tasks/b7.output"
    started = work.shell(
        "pytest", f"Command running in background with ID: b7. Output is being written to: {log}"
    )
    work.shell(f"tail -30 {log}", RED)
    assert await runs(workspace, work) == [(started, "failed", [TOTAL])]


@pytest.mark.parametrize("output", ["", "....", "\x00\x1b[\ufffd" * 50, RED[:60]])
async def test_output_that_is_cut_or_garbled_is_no_guess(workspace, project, output):
    work = Work(project)
    work.green()
    work.edit("cart.py", GOOD, BAD)
    call = work.shell("pytest | head -c 60", output)
    assert (await runs(workspace, work))[-1] in [(call, "unknown", []), (call, "failed", [])]
    assert output == RED[:60] or await work.breakages(workspace) == []


async def test_paths_follow_the_shell_and_scratch_files_are_left_out(workspace, project):
    work = Work(project)
    work.shell("cd src && ls")
    work.shell("sed -i 's/old_name/new_name/' cart.py && echo done > /tmp/notes.txt")
    assert [(s.edit.file, s.edit.change.added) for s in await work.outcomes(workspace)] == [
        ("src/cart.py", ["new_name"])
    ]


@pytest.mark.parametrize("order", [1, -1])
async def test_a_fork_does_not_make_its_origins_edits_again(workspace, project, order):
    copies = [Work(project), Work(project, "fork", hours=1)]
    for work in copies:
        arguments = {"file_path": f"{ROOT}/cart.py", "old_string": GOOD, "new_string": BAD}
        work.log.reply(tool_use("toolu_0123456789abcdef", "Edit", arguments))
        work.log.user(
            [{"type": "tool_result", "tool_use_id": "toolu_0123456789abcdef", "content": "Updated."}]
        )
    for work in copies[::order]:
        outcomes = await work.outcomes(workspace)
    assert [outcome.edit.origin.session_id for outcome in outcomes] == ["monday"]


async def test_new_rules_rebuild_memory_when_it_is_next_used(workspace, project):
    (work := Work(project)).break_total()
    before = await work.breakages(workspace)
    await workspace.database.run("UPDATE edits SET reason = 'outdated'")
    await workspace.database.run("UPDATE bookmarks SET rules = rules - 1")
    await derive(workspace, project=ROOT, only="memory")
    assert await work.breakages(workspace) == before
    assert [outcome.edit.reason for outcome in await work.outcomes(workspace)] == [before[0].culprit.reason]


STEPS = {
    "green": Work.green,
    "red": Work.red,
    "other red": lambda work: work.red("tests/test_mail.py::test_send"),
    "both red": lambda work: work.shell(
        "pytest", pytest_output({TOTAL: "a", "tests/test_mail.py::test_send": "b"})
    ),
    "break": lambda work: work.edit("cart.py", GOOD, BAD, "This should fix it."),
    "mend": lambda work: work.edit("cart.py", BAD, GOOD),
    "other edit": lambda work: work.edit("mail.py", "retries = 1", "retries = 2"),
    "restore": lambda work: work.shell("git checkout -- ."),
    "ask": lambda work: work.ask("Now something else."),
}


@settings(max_examples=25, suppress_health_check=list(HealthCheck))
@given(steps=st.lists(st.sampled_from(sorted(STEPS)), min_size=4, max_size=14))
@pytest.mark.slow
async def test_reading_as_it_happens_gives_what_a_rebuild_gives(tmp_path_factory, monkeypatch, steps):
    folder = tmp_path_factory.mktemp("work")
    async with open_workspace(folder / "store.db") as workspace:
        work = Work(folder)
        for step in steps:
            STEPS[step](work)
            await work.store(workspace)
        live = await work.breakages(workspace), await work.outcomes(workspace)
        monkeypatch.setattr(memory, "BLOCKS_PER_BATCH", 7)
        monkeypatch.setattr(blame, "EVENTS_PER_BATCH", 3)
        await rebuild(workspace, ROOT)
        assert (await work.breakages(workspace), await work.outcomes(workspace)) == live


@pytest.mark.parametrize(
    ("text", "kinds"),
    [
        ("I swapped the operands. The tests should now pass.", ["prediction"]),
        ("That fixes the off-by-one.", ["prediction"]),
        ("Those two were already failing on main.", ["disclaimer"]),
        ("I will fix the import next.", []),
        ("Let me check whether this fixes it.", []),
        ("```\n# this should fix it\n```", []),
    ],
)
def test_claims(text, kinds):
    assert list(claims_in(text)) == kinds


def test_a_reason_is_the_end_of_what_was_said():
    said = "I read the cart. " * 40 + "```py\nx = 1\n```\n**So** the limit has to go:"
    reason = reason_in(last_sentences(said))
    assert reason.endswith("I read the cart. So the limit has to go:") and len(reason) <= 280


def test_go_on_is_no_new_request():
    assert [request_in(each) for each in ("yes, go ahead!", "Continue", "Go faster")] == [
        None,
        None,
        "Go faster",
    ]
