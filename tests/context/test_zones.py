import pytest
from msgspec.structs import replace

from anna_tui.config import Config
from anna_tui.context.breakdown import breakdown_of
from anna_tui.context.entries import staleness_scale
from anna_tui.context.explain import reasons
from anna_tui.model.directives import Position
from anna_tui.service.sessions import set_budget
from anna_tui.service.steering import pins
from anna_tui.service.workspace import Settings
from tests.support.clients import noise
from tests.support.transcripts import ClaudeLog, entry_for

TRACEBACK = 'Traceback (most recent call last):\n  File "a.py", line 1\nValueError: bad'


@pytest.fixture
def log(project):
    log = ClaudeLog(project / "session.jsonl")
    log.user("<system-reminder>Project rules.</system-reminder>")
    log.user("Mend the shop.")
    return log


def zone(view, call_id):
    return view.zone_of[entry_for(view, call_id).block.id]


def read(log, path, **extent):
    return log.tool("Read", {"file_path": f"/srv/shop/{path}"} | extent, noise(path))


@pytest.mark.parametrize("recent_turns", [5, 2])
async def test_by_role_instructions_lead_and_the_last_turns_are_recent(workspace, log, recent_turns):
    log.chat(9)
    view = await log.view(replace(workspace, settings=Settings(Config(recent_turns=recent_turns))))
    assert [entry.block.kind for entry in view.zones["primacy"]] == ["unseen", "reminder"]
    assert {entry.turn for entry in view.zones["recency"]} == set(range(10 - recent_turns, 10))
    assert all(reasons(entry, view) for entry in view.entries)


@pytest.mark.parametrize(
    "event",
    [
        "<local-command-caveat>Caveat: The messages below were made by a command.</local-command-caveat>",
        "<command-name>/model</command-name>\n<command-message>model</command-message>",
        "<local-command-stdout>Set model to Opus</local-command-stdout>",
        "<bash-stdout>On branch main</bash-stdout>",
    ],
)
async def test_what_happened_before_the_first_reply_is_no_instruction(workspace, log, event):
    log.user(event)
    log.chat(9)
    zones = (await log.view(workspace)).zones
    assert [e.subject.label for e in zones["primacy"] if e.block.kind == "reminder"] == ["Project rules."]
    assert [entry.block.kind for entry in zones["middle"][:2]] == ["message", "reminder"]


def test_the_grades_of_staleness_tell_a_long_session_s_rows_apart():
    values = [200_000 + 1_000 * number for number in range(100)]
    scale = staleness_scale(values)
    assert [sum(value >= start for value in values) for start in scale] == [51, 26, 11, 4]
    assert min(staleness_scale([5, 50, 500])) > 500


async def test_an_error_stays_recent_until_a_later_run_settles_it(workspace, log):
    failed = log.tool("Bash", {"command": "cd shop && pytest -q tests/a.py | tail"}, TRACEBACK)
    log.tool("Bash", {"command": "git status"}, "clean")
    log.chat(8)
    view = await log.view(workspace)
    assert zone(view, failed) == "recency" and "no later run" in reasons(entry_for(view, failed), view)[0]
    log.tool("Bash", {"command": "pytest -x"}, "3 passed, 0 failed")
    assert zone(await log.view(workspace), failed) == "middle"


async def test_an_error_is_not_recent_for_ever_and_an_empty_search_is_no_error(workspace, log):
    failed = log.tool("Bash", {"command": "make"}, "no rule", failed=True)
    log.chat(30)
    searched = log.tool("Bash", {"command": "rg needle"}, "Exit code 1", failed=True)
    view = await log.view(workspace)
    assert zone(view, failed) == "middle" and not entry_for(view, searched).flags


async def test_reads_sink_when_they_are_repeated_or_their_file_is_edited(workspace, log):
    again, edited, part = read(log, "a.py"), read(log, "b.py"), read(log, "c.py", offset=1)
    log.tool("Bash", {"command": "cat a.py"}, noise("a.py"))
    log.tool("Edit", {"file_path": "/srv/shop/b.py", "old_string": "a", "new_string": "b"}, "Updated.")
    read(log, "c.py", offset=100)
    view = await log.view(workspace)
    found = [(zone(view, call), entry_for(view, call).flags) for call in (again, edited, part)]
    assert found == [("middle", {"superseded"}), ("middle", {"outdated"}), ("recency", set())]


@pytest.mark.parametrize(
    ("words", "flagged"),
    [
        ("Actually, keep cache_ttl as it was.", "I set cache_ttl to 5."),
        ("Wait, that is too much.", "I also added logging."),
        ("Please wait for the build, which actually works.", None),
    ],
)
async def test_a_correction_flags_what_it_corrects(workspace, log, words, flagged):
    log.reply("I set cache_ttl to 5.")
    log.reply("I also added logging.")
    log.user(words)
    entries = (await log.view(workspace)).entries
    assert [entry.subject.label for entry in entries if "corrected" in entry.flags] == [flagged] * bool(
        flagged
    )


async def test_staleness_is_age_times_tokens_over_a_boost_that_references_raise(workspace, log):
    forgotten, _, mentioned = (
        read(log, "old.py"),
        read(log, "other.py"),
        log.tool("Bash", {"command": "show"}, "def load_cart(): ..."),
    )
    log.chat(6)
    log.user("Does load_cart still work?")
    view = await log.view(workspace)
    first, second = entry_for(view, forgotten), entry_for(view, mentioned)
    assert first.staleness == (9 - first.turn) * first.tokens > 0
    assert second.staleness == (9 - second.turn) * second.tokens / 2


async def test_near_the_budget_the_stalest_are_flagged_and_pins_never_are(workspace, log):
    log.tokens = 60_000
    huge, large, small = (
        log.tool("Bash", {"command": f"log {n}"}, noise("log", n)) for n in (1500, 1200, 20)
    )
    log.chat(7)
    view = await log.view(workspace)
    assert not view.crowding
    await set_budget(workspace, view.session, 70_000)
    assert (await log.view(workspace)).crowding == {entry_for(view, huge).block.id}
    await pins.pin(workspace, [entry_for(view, huge).block], Position.RECENCY_TOP)
    view = await log.view(workspace)
    assert (zone(view, huge), zone(view, small)) == ("recency", "middle")
    assert view.crowding == {entry_for(view, large).block.id}


async def test_the_breakdown_adds_up(workspace, log):
    read(log, "a.py")
    log.tool("Bash", {"command": "ls"}, "a.py")
    view = await log.view(workspace)
    assert sum(share.tokens for share in breakdown_of(view.entries).by_kind) == view.used
    assert [(share.name, share.blocks) for share in breakdown_of(view.entries).by_tool] == [
        ("Read", 2),
        ("Bash", 2),
    ]


async def test_a_later_test_run_settles_a_script_that_edited_and_then_failed_them(workspace, log):
    failed = log.tool("Bash", {"command": "echo 'A = 1' >> a.py && pytest"}, TRACEBACK)
    log.chat(8)
    assert zone(await log.view(workspace), failed) == "recency"
    log.tool("Bash", {"command": "uv run pytest tests"}, "3 passed")
    assert zone(await log.view(workspace), failed) == "middle"
