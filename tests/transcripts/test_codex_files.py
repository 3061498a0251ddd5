"""Rollouts that go on from others, that are compressed, and that log more edits than their calls spell."""

import json
from datetime import timedelta
from itertools import permutations

import pytest

from anna_tui.model.turns import Source
from anna_tui.service.context.view import view_context
from anna_tui.service.costs import charges
from anna_tui.service.derive.registry import derive
from anna_tui.service.imports.importer import import_paths
from anna_tui.service.recording.recorder import Recorder
from anna_tui.transcripts.transcript import Transcript
from anna_tui.wire.compression import zstd
from tests.support.histories import remembered
from tests.support.transcripts import START, CodexLog, Log, labels


class Rollout(CodexLog):
    """`base` is a rollout, and how many of its records stay."""

    def __init__(self, home, name, thread, hour=0, base=None):
        self.name, self.first, meta = name, 0, {}
        if base:
            older, kept = base
            self.first = older.first + kept
            size = sum(map(len, older.path.read_bytes().splitlines(keepends=True)[:kept]))
            cut = {"thread_id": older.name, "end_ordinal_exclusive": self.first, "end_byte_offset": size}
            meta = {"history_base": cut}
        ending = thread if name == thread else f"{thread}_{name}"
        path = home / f".codex/sessions/2026/12/0{hour + 1}/rollout-2026-12-01T10-00-00-{ending}.jsonl"
        super().__init__(path, thread, START + timedelta(hours=hour), **meta)

    def write(self, record):
        Log.write(self, record | {"ordinal": self.first + len(self.records)})

    def turn(self, word, tokens):
        self.message("user", f"{word}?")
        self.message("assistant", f"{word}.")
        self.usage(tokens)
        return self, len(self.records)

    def script(self, source, *events, output="Script completed\nOutput:\n"):
        call_id = f"call_{len(self.records)}"
        self.item(type="custom_tool_call", call_id=call_id, name="exec", input=source)
        self.changed(*events)
        self.item(type="custom_tool_call_output", call_id=call_id, output=output)
        self.usage(1000 + len(self.records))

    def changed(self, *events, status="completed"):
        for changes in events:
            files = {f"/srv/shop/{name}": change for name, change in changes.items()}
            item = {"type": "FileChange", "id": f"exec-{len(self.records)}", "status": status}
            self.add("event_msg", type="item_completed", item=item | {"changes": files})


def compress(path):
    path.with_suffix(".jsonl.zst").write_bytes(zstd.compress(path.read_bytes()))
    path.unlink()


def added(text):
    return {"type": "add", "content": f"{text}\n"}


async def said(workspace, thread):
    return " ".join(labels(await view_context(workspace, thread)))


async def prompts(workspace, thread):
    return [turn.usage.prompt_tokens for turn in (await view_context(workspace, thread)).turns]


@pytest.mark.parametrize("order", list(permutations(range(3))))
async def test_edited_prompts_keep_the_earlier_history_in_any_order(workspace, home, order):
    first = Rollout(home, "one", "one")
    second = Rollout(home, "two", "one", 1, first.turn("A", 1000))
    first.turn("Wrong", 1100)
    third = Rollout(home, "three", "one", 2, second.turn("B", 1200))
    second.turn("Wrong again", 1300)
    third.turn("C", 1400)
    for index in order:
        await import_paths(workspace, [(first, second, third)[index].path])
    assert await said(workspace, "one") == "A? A. B? B. C? C."
    assert await prompts(workspace, "one") == [1000, 1100, 1200, 1300, 1400]


async def test_a_fork_finds_its_base_archived_and_compressed(workspace, home):
    origin = Rollout(home, "origin", "origin")
    fork = Rollout(home, "fork", "fork", 1, origin.turn("A", 1000))
    origin.turn("Later", 1100)
    Rollout(home, "leaf", "leaf", 2, fork.turn("B", 1200)).turn("C", 1300)
    (archive := home / ".codex/archived_sessions").mkdir()
    compress(origin.path.rename(archive / origin.path.name))
    report = await import_paths(workspace, [])
    assert (report.imported, report.warnings, report.passed_over) == (3, [], [])
    assert await said(workspace, "leaf") == "A? A. B? B. C? C."
    assert await said(workspace, "origin") == "A? A. Later? Later."


@pytest.mark.parametrize("order", list(permutations(range(3))))
async def test_a_base_is_billed_and_remembered_once_in_any_order(workspace, home, order):
    origin = Rollout(home, "origin", "origin")
    origin.script("await tools.apply_patch(built)", {"a.py": added("x")})
    fork = Rollout(home, "fork", "fork", 1, origin.turn("A", 2000))
    edited = Rollout(home, "edited", "fork", 2, fork.turn("B", 3000))
    edited.turn("C", 4000)
    for index in order:
        await import_paths(workspace, [(origin, fork, edited)[index].path])
    billed = [(each.call.session_id, each.usage.prompt_tokens) for each in await charges(workspace, 0)]
    assert billed == [("origin", 1005), ("origin", 2000), ("fork", 3000), ("fork", 4000)]
    assert (await remembered(workspace))[0] == [("a.py", "+x")]


async def test_a_missing_base_is_named_and_is_read_when_it_turns_up(workspace, home):
    origin = Rollout(home, "origin", "origin")
    Rollout(home, "fork", "fork", 1, origin.turn("A", 1000)).turn("B", 1200)
    away = origin.path.rename(home / "away")
    [warning] = (await import_paths(workspace, [])).warnings
    assert "the rollout origin, which is missing" in warning
    assert await said(workspace, "fork") == "B? B."
    away.rename(origin.path)
    assert (await import_paths(workspace, [])).warnings == []
    assert await said(workspace, "fork") == "A? A. B? B."
    assert await prompts(workspace, "fork") == [1000, 1200]


async def test_rollouts_that_name_each_other_are_read_once(workspace, home):
    cut = {"end_ordinal_exclusive": 99}
    for name, other in ("ab", "ba"):
        log = CodexLog(home / f"rollout-{name}.jsonl", name, history_base=cut | {"thread_id": other})
        log.message("user", name)
    await import_paths(workspace, [home / "rollout-a.jsonl"])
    assert await said(workspace, "a") == "b a"


async def test_a_rollout_that_is_compressed_later_adds_nothing(workspace, home):
    log = Rollout(home, "one", "one")
    log.turn("A", 1000)
    log.script("await tools.apply_patch(built)", {"a.py": added("x")})
    await import_paths(workspace, [])
    before = await said(workspace, "one"), await prompts(workspace, "one"), await remembered(workspace)
    compress(log.path)
    assert (await import_paths(workspace, [])).imported == 1
    assert (
        await said(workspace, "one"),
        await prompts(workspace, "one"),
        await remembered(workspace),
    ) == before


async def test_logged_changes_of_every_kind_are_edits(workspace, home):
    log = Rollout(home, "one", "one")
    update = {"type": "update", "unified_diff": "@@ -1 +1 @@\n-x\n+y\n"}
    moved = {"type": "update", "unified_diff": "", "move_path": "/srv/shop/e.py"}
    log.script("await tools.apply_patch(built)", {"a.py": added("x"), "b.py": update})
    log.script("await tools.apply_patch(more)", {"c.py": {"type": "delete"}}, {"d.py": moved})
    await import_paths(workspace, [])
    edits = dict((await remembered(workspace))[0])
    assert sorted(edits) == ["a.py", "b.py", "c.py", "d.py", "e.py"]
    assert (edits["a.py"], edits["b.py"]) == ("+x", "-x\n+y")


async def test_an_edit_counts_once_and_only_if_it_was_applied(workspace, home):
    log = Rollout(home, "one", "one")
    patch = json.dumps("*** Begin Patch\n*** Add File: a.py\n+x\n*** End Patch")
    source = f"await tools.apply_patch({patch}); await tools.apply_patch(built)"
    log.script(source, output="Script running with cell ID 7\nOutput:\n")
    log.item(type="function_call", call_id="waits", name="wait", arguments='{"cell_id": "7"}')
    log.changed({"a.py": added("x")}, {"b.py": added("y")})
    log.changed({"c.py": added("z")}, status="failed")
    log.output("waits", "Script completed\nOutput:\n")
    await import_paths(workspace, [])
    assert sorted((await remembered(workspace))[0]) == [("a.py", "+x"), ("b.py", "+y")]


@pytest.mark.parametrize(
    "command",
    [
        'apply_patch "$(cat a.patch)"',
        "apply_patch <<E\n*** Begin Patch\n*** Add File: a.py\n+x\n*** End Patch\nE",
    ],
)
async def test_a_change_that_is_logged_under_a_commands_id_counts_once(workspace, home, command):
    log = Rollout(home, "one", "one")
    log.call(call_id := f"exec-{len(log.records) + 1}", command)
    log.changed({"a.py": added("x")})
    log.output(call_id, "Process exited with code 0\nOutput:\n")
    await import_paths(workspace, [])
    assert (await remembered(workspace))[0] == [("a.py", "+x")]


@pytest.mark.parametrize("source", Source)
async def test_logged_changes_reach_a_result_that_was_stored_without_them(workspace, home, source):
    log = Rollout(home, "one", "one")
    secret = "q7Lm2Xv9Rt4Bn8Kc3Wd6"
    log.script("await tools.apply_patch(built)", {"a.py": added("x"), ".env": added(f"SHOP={secret}")})
    log.turn("A", 2000)
    lines = (f"{json.dumps(record)}\n" for record in log.records if "item" not in record["payload"])
    (bare := home / "bare.jsonl").write_text("".join(lines))
    await Recorder(workspace, source).record(Transcript(bare).read_batch())
    await derive(workspace)
    assert (await remembered(workspace))[0] == []
    for _ in range(2):
        await workspace.database.run("DELETE FROM files")
        await import_paths(workspace, [])
        edits = dict((await remembered(workspace))[0])
        assert (sorted(edits), edits["a.py"]) == ([".env", "a.py"], "+x")
    assert secret not in str(await workspace.database.rows("SELECT * FROM versions"))
    assert await prompts(workspace, "one") == [1005, 2000]


async def test_a_logged_change_to_a_file_of_secrets_is_redacted(workspace, home):
    log = Rollout(home, "one", "one")
    secrets = added("SHOP=q7Lm2Xv9Rt4Bn8Kc3Wd6\nBANK=z4Hp8Ys1Uf5Jd9Ga2Ve7")
    log.script("await tools.apply_patch(built)", {"eu2West9/.env": secrets})
    await import_paths(workspace, [])
    [(file, diff)], _ = await remembered(workspace)
    assert file == "eu2West9/.env" and "REDACTED" in diff and "q7Lm2" not in diff and "z4Hp8" not in diff
