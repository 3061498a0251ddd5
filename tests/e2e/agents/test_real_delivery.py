"""Hooks and the MCP server, with the real Claude Code and Codex."""

import json
import subprocess
from datetime import UTC, datetime

import pytest

from anna_tui.memory.briefs.frame import OPENING
from tests.e2e.agents.test_real_agents import (
    RULE,
    Claude,
    Codex,
    CodexBehindGateway,
    configure,
    converse,
)
from tests.support.answers import Say
from tests.support.commands import anna, anna_json
from tests.support.transcripts import START
from tests.support.work import Work

pytestmark = [pytest.mark.agents, pytest.mark.usefixtures("real_agents")]
both = pytest.mark.parametrize("agent", [Claude(), Codex()], ids=["claude", "codex"])


@pytest.fixture
def broken(project, home):
    work = Work(home, hours=(datetime.now(UTC) - START).total_seconds() / 3600 - 1, root=project)
    work.break_total()
    anna("import", work.log.path)


def notes():
    return [block["id"] for block in anna_json("blocks") if block["kind"] == "note"]


async def channels(workspace):
    return [row[0] for row in await workspace.database.rows("SELECT channel FROM briefs")]


@both
@pytest.mark.parametrize("flags", [(), ("--no-proxy",)], ids=["proxy", "no-proxy"])
async def test_a_brief_comes_by_hook_once_and_is_a_note(agent, flags, broken, home, provider, workspace):
    file, text = configure(agent, home, provider)
    echo = Say(call=agent.shell("echo hi"))
    turns = converse(provider, ["anna", "run", *flags, *agent.start, "Look at cart.py."], echo, echo)
    assert turns[-1].count(OPENING) == 1 and turns[-1].extends(turns[0]) and not provider.refusals
    assert await channels(workspace) == ["hook"]
    [note] = notes()
    assert "test_total" in anna("show", note) and anna_json("sessions")[0]["title"] == "Look at cart.py."
    assert file.read_text().startswith(text) and "anna" not in file.read_text().replace(str(home), "")


async def test_the_proxy_steps_in_when_hooks_are_turned_off(broken, home, provider, workspace):
    configure(Claude(), home, provider)
    off = json.dumps({"disableAllHooks": True})
    [turn] = converse(provider, ["anna", "run", *Claude.start, "--settings", off, "Hello."])
    assert (turn.count(OPENING), await channels(workspace), len(notes())) == (1, ["proxy"], 1)


@both
def test_an_mcp_tool_is_called_without_a_prompt_and_finds_the_store(
    agent, home, provider, monkeypatch, request
):
    monkeypatch.setenv("ANNA_HOME", str(home / "elsewhere"))
    request.getfixturevalue("broken")
    configure(agent, home, provider)
    calls = [("what_broke", {}), ("record", {"text": "Totals need a product.", "kind": "lesson"})]
    if isinstance(agent, Claude):
        names = ",".join(f"mcp__anna__{name}" for name, _ in calls)
        script = [("ToolSearch", {"query": f"select:{names}"}), *((f"mcp__anna__{n}", a) for n, a in calls)]
    else:
        script = [("exec", f"text(await tools.mcp__anna__{n}({json.dumps(a)}));") for n, a in calls]
    command = ["anna", "run", "--no-hooks", *agent.start, "Hello."]
    turns = converse(provider, command, Say(call=agent.shell("true")), *(Say(call=call) for call in script))
    assert turns[-2].count("test_total") > turns[-3].count("test_total")
    assert "Totals need a product." in anna("decisions")


@pytest.mark.parametrize(
    "agent", [Claude(), Codex(), CodexBehindGateway()], ids=lambda agent: type(agent).__name__
)
def test_a_pin_survives_compaction_without_a_proxy(agent, home, provider):
    configure(agent, home, provider)
    run = ["anna", "run", "--no-proxy"]
    reads = [Say(call=agent.shell(f"cat {name}.txt")) for name in ("rules", "junk")]
    earlier = converse(provider, [*run, *agent.start, "Read the files."], *reads)
    results = (block for block in anna_json("blocks") if block["kind"] == "tool_result")
    anna("pin", next(block["id"] for block in results if block["call_id"] == earlier[0].call_id))

    echo, full = Say(call=agent.shell("echo hi")), Say(call=agent.shell("echo full"), prompt_tokens=990_000)
    later = converse(provider, [*run, *agent.resume, "Go on."], echo, full, echo)
    assert [(turn.count(RULE), turn.count("Nothing to see here.")) for turn in (later[1], later[3])] == [
        (1, 1),
        (1, 0),
    ]
    assert {received.headers["host"] for received in provider.received} == {provider.url.split("/")[-1]}
    assert anna_json("turns")[-1]["prompt_tokens"] == later[-1].tokens and anna_json("notices") == []
    assert any(RULE in anna("show", note) for note in notes())


def test_a_sub_agent_is_briefed_as_its_own_session(broken, home, provider):
    configure(Claude(), home, provider)
    task = {"description": "look", "prompt": "Look around.", "subagent_type": "general-purpose"}
    converse(provider, ["anna", "run", *Claude.start, "Delegate."], Say(call=("Agent", task)))
    [asked] = (each for each in provider.received if "x-claude-code-agent-id" in each.headers)
    [child] = (session["id"] for session in anna_json("sessions") if session["parent_id"])
    assert asked.count(OPENING) == 1 and "note" in {block["kind"] for block in anna_json("blocks", child)}


def test_a_fork_is_not_told_again_what_it_has_inherited(broken, home, provider):
    configure(Claude(), home, provider)
    converse(provider, ["anna", "run", *Claude.start, "Hello."], Say(call=Claude().shell("true")))
    fork = ["anna", "run", *Claude.resume, "--fork-session", "Look at cart.py."]
    assert converse(provider, fork, Say(call=Claude().shell("true")))[-1].count("test_total failed") == 1


def test_claudes_own_hooks_run_beside_annas(broken, home, provider, project):
    file, text = configure(Claude(), home, provider)

    def touching(name):
        return {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch {name}"}]}]}}

    file.write_text(json.dumps(json.loads(text) | touching("file")))
    command = ["anna", "run", *Claude.start, "--settings", json.dumps(touching("flag")), "Hello."]
    turns = converse(provider, command, Say(call=Claude().shell("true")))
    assert turns[-1].count(OPENING) == 1 and (project / "file").exists() and (project / "flag").exists()


def listed_hooks(project):
    """As Codex itself sees them."""
    messages = [
        {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "test", "version": "1"}}},
        {"method": "initialized"},
        {"id": 2, "method": "hooks/list", "params": {"cwds": [str(project)]}},
    ]
    with subprocess.Popen(["codex", "app-server"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        server.stdin.write("".join(json.dumps(message) + "\n" for message in messages).encode())
        server.stdin.flush()
        answer = next(each for each in map(json.loads, server.stdout) if each.get("id") == 2)
    return answer["result"]["data"][0]["hooks"]


async def test_codex_trusts_annas_hooks_and_no_more_of_the_users(broken, home, provider, project, workspace):
    file, text = configure(Codex(), home, provider)
    hook = '{{hooks=[{{type="command",command="touch {}"}}]}}'.format
    text += f"hooks.SessionStart = [{hook('trusted')}, {hook('untrusted')}]\n"
    file.write_text(text)
    [trusted] = (each for each in listed_hooks(project) if each["command"] == "touch trusted")
    file.write_text(f'{text}hooks.state."{trusted["key"]}".trusted_hash = "{trusted["currentHash"]}"\n')
    flag = ["-c", f"hooks.SessionStart=[{hook('flag')}]"]
    converse(provider, ["anna", "run", *Codex.start, *flag, "Hello."], Say(call=Codex().shell("true")))
    assert [(project / name).exists() for name in ("trusted", "untrusted", "flag")] == [True, False, False]
    assert await channels(workspace) == ["hook"]


def test_claudes_own_mcp_servers_start_beside_annas_and_its_output_is_unchanged(
    broken, home, provider, project
):
    configure(Claude(), home, provider)
    mine = {"mcpServers": {"mine": {"command": "touch", "args": [str(project / "started")]}}}
    provider.script = lambda received: Say("Done.")
    command = ["anna", "run", "claude", "--mcp-config", json.dumps(mine), "-p", "Hello."]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120)
    assert done.stdout == "Done.\n" and (project / "started").exists()
    assert provider.received[-1].count("mcp__anna__") and not provider.received[-1].count("anna gave")
