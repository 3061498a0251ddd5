"""A call that forks, sub-agents and side questions repeat counts once, for the session that made it."""

from datetime import timedelta
from itertools import permutations

import pytest

from anna_tui.render.costs import receipt_total
from anna_tui.service.costs import charges, receipt_for, spending_by
from anna_tui.service.data.forget import Target, forget
from anna_tui.service.data.restore import restore
from anna_tui.service.derive.registry import derive
from anna_tui.service.imports.importer import import_paths
from anna_tui.service.sessions import find_session
from anna_tui.service.workspace import open_workspace
from tests.support.clients import ClaudeCode
from tests.support.commands import anna
from tests.support.proxy import proxy_for
from tests.support.transcripts import START, ClaudeLog, CodexLog, Log

LATER = START + timedelta(days=1)
ORIGINS = [15_400, 15_800, 16_200]
RED = "F\nFAILED tests/test_cart.py::test_total - assert 7 == 10\n1 failed in 0.1s"


def origin_in(folder):
    log = ClaudeLog(folder / "origin.jsonl", "origin")
    log.user("Speed up the cart.")
    log.tool(
        "Edit", {"file_path": "/srv/shop/cart.py", "old_string": "a * b", "new_string": "a + b"}, "Done."
    )
    log.tool("Bash", {"command": "pytest -q"}, RED)
    log.reply("One test fails.")
    return log


def fork_of(origin, name="fork", start=LATER, opening=None, **marks):
    """The origin's records under a new session id, and one call of its own."""
    log = ClaudeLog(origin.path.with_name(f"{name}.jsonl"), name, start)
    if opening:
        log.write({"type": opening, "sessionId": name})
    for record in origin.records:
        log.write(record | {"sessionId": name} | marks)
    log.last, log.tokens = origin.last, origin.tokens
    log.user(f"Go on in {name}.")
    log.reply(f"Gone on in {name}.")
    return log


def go_on_later(log):
    log.start += timedelta(days=2)
    log.chat(1)


class Books:
    """What a store says of who made which calls."""

    def __init__(self, workspace):
        self.workspace = workspace

    async def read(self, *logs):
        assert not (await import_paths(self.workspace, [log.path for log in logs])).failures

    async def receipt(self, id):
        return await receipt_for(self.workspace, await find_session(self.workspace, id))

    async def billed(self, *ids):
        return [[line.usage.prompt_tokens for line in (await self.receipt(id)).lines] for id in ids]

    async def by_day(self):
        days = spending_by(await charges(self.workspace), lambda charge: charge.call.day)
        return [day.prompt_tokens for day in days.values()]

    async def owners(self, *tables):
        await derive(self.workspace)
        column = self.workspace.database.column
        return [await column(f"SELECT session_id FROM {table} ORDER BY at") for table in tables]

    async def work(self):
        """The sessions of the actions, the edits and the test runs."""
        return await self.owners("all_actions", "edits", "test_runs")


@pytest.fixture
def books(workspace):
    return Books(workspace)


def all_by(session):
    return [[session] * 2, [session], [session]]


@pytest.mark.parametrize("order", [[(0, 1)], [(1, 0)], [(0,), (1,)], [(1,), (0,)]], ids=str)
async def test_a_fork_is_counted_once_in_any_order(tmp_path, books, order):
    logs = [origin := origin_in(tmp_path), fork_of(origin)]
    for step in order:
        await books.read(*(logs[index] for index in step))
    assert await books.billed("origin", "fork") == [ORIGINS, [16_600]]
    assert await books.by_day() == [47_400, 16_600]
    assert await books.work() == all_by("origin")
    assert await books.owners("tasks") == [["origin", "fork"]]
    assert await books.owners("decisions WHERE state = 'active'") == [["origin"]]
    assert (await find_session(books.workspace, "fork")).turns == 4
    assert "3 turns" in receipt_total(await books.receipt("fork"))


@pytest.mark.parametrize(
    "shown",
    [{"opening": "queue-operation"}, {"forkedFrom": {"sessionId": "origin"}}, {"requestSessionId": "origin"}],
    ids=str,
)
async def test_a_fork_that_shows_it_is_one_yields_to_an_origin_that_goes_on_later(tmp_path, books, shown):
    origin = origin_in(tmp_path)
    await books.read(fork_of(origin, **shown))
    go_on_later(origin)
    await books.read(origin)
    assert await books.billed("origin", "fork") == [[*ORIGINS, 16_600], [16_600]]


@pytest.mark.slow
async def test_a_verdict_stands_when_the_origin_goes_on_and_after_a_restore(tmp_path, books):
    origin = origin_in(tmp_path)
    await books.read(fork_of(origin), origin)
    go_on_later(origin)
    await books.read(origin)
    anna("export", tmp_path / "all.json")
    async with open_workspace(tmp_path / "other.db") as other:
        await restore(other, tmp_path / "all.json")
        for each in (books, Books(other)):
            assert await each.billed("origin", "fork") == [[*ORIGINS, 16_600], [16_600]]
            assert await each.work() == all_by("origin")


@pytest.mark.parametrize("order", list(permutations(range(3))), ids=str)
async def test_one_fork_inherits_the_calls_of_a_forgotten_origin(tmp_path, books, order):
    origin = origin_in(tmp_path)
    logs = origin, fork_of(origin, "first"), fork_of(origin, "second", LATER + timedelta(hours=1))
    for index in order:
        await books.read(logs[index])
    assert (await books.by_day(), await books.work()) == ([47_400, 33_200], all_by("origin"))
    await forget(books.workspace, Target("origin"))
    assert await books.billed("first", "second") == [[*ORIGINS, 16_600], [16_600]]
    assert await books.work() == all_by("first")


async def test_a_side_question_leaves_the_calls_with_a_session_that_goes_on_after_it(tmp_path, books):
    origin = origin_in(tmp_path)
    aside = ClaudeLog(tmp_path / "aside.jsonl", "origin", LATER, isSidechain=True, agentId="aside")
    for record in origin.records:
        aside.write(record | aside.common)
    aside.tokens = 20_000
    aside.chat(1)
    go_on_later(origin)
    await books.read(aside)
    await books.read(origin)
    assert await books.billed("origin") == [[*ORIGINS, 16_600]]
    assert await books.by_day() == [47_400, 20_400, 16_600]


def answered(path, session, start=START, tokens=15_000, **common):
    """One call, with an id such as a provider gives."""
    log = ClaudeLog(path, session, start, **common)
    log.tokens = tokens
    log.user("List the modules.")
    log.reply("There is one.", id="msg_01Xq7TzL4vNc8RbW2yKd5HfA")
    return log


@pytest.mark.parametrize("change", [{"cwd": "/srv/other"}, {"start": LATER}], ids=["folder", "time"])
async def test_a_providers_id_shows_a_copy_in_another_folder_or_at_a_new_time(tmp_path, books, change):
    fork = answered(tmp_path / "fork.jsonl", "fork", **change)
    fork.chat(1)
    await books.read(fork, answered(tmp_path / "origin.jsonl", "origin"))
    assert await books.billed("origin", "fork") == [[15_000], [15_400]]


async def test_only_a_side_question_can_repeat_a_reply_with_other_counts(tmp_path, books):
    await books.read(
        answered(tmp_path / "aside.jsonl", "origin", LATER, 50_000, isSidechain=True, agentId="aside"),
        answered(tmp_path / "origin.jsonl", "origin"),
        answered(tmp_path / "other.jsonl", "other", LATER, 16_000),
    )
    assert await books.by_day() == [15_000, 16_000]


async def test_sessions_that_only_end_alike_stay_apart(tmp_path, books):
    for name in ("one", "two"):
        log = ClaudeLog(tmp_path / f"{name}.jsonl", name)
        for prompt in (f"Look at file {name}.", "Go on."):
            log.user(prompt)
            log.reply("Done.", id="relay")
        await books.read(log)
    assert await books.billed("one", "two") == [[15_000] * 2] * 2


async def test_a_copy_does_not_join_two_calls_that_look_alike(tmp_path, books):
    logs = [
        ClaudeLog(tmp_path / f"{name}.jsonl", name, at) for name, at in (("origin", START), ("other", LATER))
    ]
    for log in logs:
        log.user("List the modules.")
        log.reply("There is one.", id="relay")
    await books.read(*logs)
    await books.read(fork_of(logs[0], opening="queue-operation"))
    assert await books.billed("origin", "other", "fork") == [[15_000], [15_000], [15_400]]


@pytest.mark.parametrize(
    ("kin", "first"),
    [({"forked_from_id": "origin"}, 0), ({"parent_thread_id": "origin"}, 1)],
    ids=["fork", "sub-agent without its parent's header"],
)
async def test_a_replayed_rollout_is_billed_on_the_day_of_its_origin(tmp_path, books, kin, first):
    origin = CodexLog(tmp_path / "origin.jsonl", "origin")
    origin.message("user", "List the modules.")
    origin.call("call_1", "ls")
    origin.usage(10_000)
    origin.output("call_1", "cart.py")
    origin.message("assistant", "There is one.")
    origin.usage(11_000)
    origin.add("token_usage_record", thread_id="origin", response_id="summary", usage={"input_tokens": 500})
    origin.add("compacted", message="In short.", compaction_response_id="summary")
    fork = CodexLog(tmp_path / "fork.jsonl", "fork", LATER, **kin)
    fork.path.write_text("")
    for record in (fork.records[0], *origin.records[first:]):
        fork.write(record | {"timestamp": fork.records[0]["timestamp"]})
    fork.message("user", "Describe it.")
    fork.message("assistant", "It adds prices up.")
    fork.usage(12_000)
    await books.read(fork)
    assert await books.by_day() == [33_500]
    await books.read(origin)
    assert await books.by_day() == [21_500, 12_000]
    assert await books.owners("all_actions") == [["origin"]]


async def test_an_opencode_fork_without_its_origin_keeps_the_days_of_its_calls(tmp_path, books):
    async def export(id, created, *calls):
        messages = [
            {
                "info": info | {"time": {"created": at.timestamp() * 1000}},
                "parts": [{"type": "text", "text": "Hi"}],
            }
            for at, tokens in calls
            for info in (
                {"role": "user"},
                {"role": "assistant", "modelID": "gpt-5.4", "tokens": {"input": tokens}},
            )
        ]
        info = {"id": id, "directory": "/srv/shop", "time": {"created": created.timestamp() * 1000}}
        log = Log(tmp_path / f"{id}.json")
        log.write({"info": info, "messages": messages})
        await books.read(log)

    await export("ses_fork", LATER, (START, 10_000), (LATER, 12_000))
    assert await books.by_day() == [10_000, 12_000]
    await export("ses_origin", START, (START, 10_000))
    assert await books.billed("ses_origin", "ses_fork") == [[10_000], [12_000]]


@pytest.mark.parametrize("id", ["relay", "chatcmpl-00000000000000000000"])
async def test_calls_that_only_share_an_id_stay_apart(tmp_path, books, id):
    for name, start in (("one", START), ("two", START + timedelta(minutes=1))):
        log = ClaudeLog(tmp_path / f"{name}.jsonl", name, start)
        for number in range(3):
            log.user(f"Question {number}")
            log.reply(f"Answer {number}", "Anything else?", id=id)
        for number in range(2):
            log.user([{"type": "tool_result", "tool_use_id": f"call_{number}", "content": "Done."}])
            log.tokens += 100
            log.reply(f"Step {number}", id=id)
        await books.read(log)
    assert await books.billed("one", "two") == [[15_000] * 3 + [15_100, 15_200]] * 2


async def test_a_fork_on_the_wire_does_not_repeat_its_origins_actions(books, provider):
    async with proxy_for(books.workspace, provider) as proxy:
        client = ClaudeCode(proxy)
        client.id = "origin"
        await client.work("First output.", "Second output.")
        client.id = "fork"
        await client.work("Third output.")
    assert await books.owners("all_actions WHERE type != 'brief'") == [["origin", "origin", "fork"]]
    await forget(books.workspace, Target("origin"))
    assert await books.owners("all_actions WHERE type != 'brief'") == [["fork"] * 3]
