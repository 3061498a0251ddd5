"""The real Claude Code and Codex, started by `anna run`, against the strict provider."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.answers import Say
from tests.support.commands import anna, anna_json, run, wait_until

pytestmark = [pytest.mark.agents, pytest.mark.usefixtures("real_agents")]
RULE = "Never touch the files under migrations/."
QUIET_CODEX = """
check_for_update_on_startup = false
mcp_optional_startup_grace_ms = 30_000
analytics.enabled = false
feedback.enabled = false
features = { plugins = false, apps = false, daemon_auto_start = false, daemon_updates = false }
"""


class Claude:
    """Its gateway is in its settings file, where it outranks the environment."""

    start = ("claude", "--allowedTools", "Bash,Agent", "--permission-mode", "acceptEdits", "-p")
    resume = (*start[:-1], "--continue", "-p")

    def configure(self, home, url):
        return home / ".claude/settings.json", json.dumps({"env": {"ANTHROPIC_BASE_URL": f"{url}/team"}})

    def shell(self, command):
        return "Bash", {"command": command}


class Codex:
    """With its built-in provider, which compacts into a sealed item."""

    start = ("codex", "exec", "-s", "workspace-write")
    resume = (*start, "resume", "--last")

    def configure(self, home, url):
        return home / ".codex/config.toml", f'openai_base_url = "{url}/team/v1"{QUIET_CODEX}'

    def shell(self, command):
        return "exec", f"text(await tools.exec_command({json.dumps({'cmd': command, 'login': False})}));"


class CodexBehindGateway(Codex):
    """With a provider of the user's, where it compacts into a written summary."""

    def configure(self, home, url):
        provider = f'name = "work"\nbase_url = "{url}/team/v1"\nenv_key = "GATEWAY_KEY"\n'
        return (
            home / ".codex/config.toml",
            f'model_provider = "work"{QUIET_CODEX}[model_providers.work]\n{provider}',
        )


def configure(agent, home, provider):
    file, text = agent.configure(home, provider.url)
    file.parent.mkdir()
    file.write_text(text)
    return file, text


def converse(provider, command, *script):
    """Runs a command while the model follows a script. Returns the main thread's accepted requests."""
    remaining, turns = list(script), []

    def reply(received):
        headers = received.headers
        asks_for_summary = "<summary> block" in json.dumps(received.body.get("messages", [])[-2:])
        if asks_for_summary or "compaction" in (
            headers.get("x-claude-code-request-class"),
            json.loads(headers.get("x-codex-turn-metadata", "{}")).get("request_kind"),
        ):
            return Say("<summary>Some files were read.</summary>")
        if "x-claude-code-agent-id" in headers:
            return Say("Nothing found.")
        turns.append(received)
        return remaining.pop(0) if remaining else Say("Done.")

    provider.script = reply
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0 and not remaining, done.stderr
    return turns


@pytest.mark.parametrize("first_run", [("anna", "run"), ()], ids=["seen-live", "imported"])
@pytest.mark.parametrize(
    "agent", [Claude(), Codex(), CodexBehindGateway()], ids=lambda agent: type(agent).__name__
)
def test_a_pin_survives_the_agents_own_compaction(agent, first_run, home, provider):
    file, text = configure(agent, home, provider)
    reads = [Say(call=agent.shell(f"cat {name}.txt")) for name in ("rules", "junk")]
    earlier = converse(provider, [*first_run, *agent.start, "Read the files."], *reads)
    anna("import")
    [rule] = (
        b["id"]
        for b in anna_json("blocks")
        if (b["call_id"], b["kind"]) == (earlier[0].call_id, "tool_result")
    )
    anna("pin", rule)

    echo, full = Say(call=agent.shell("echo hi")), Say(call=agent.shell("echo full"), prompt_tokens=990_000)
    later = converse(provider, ["anna", "run", *agent.resume, "Go on."], echo, full, echo)
    assert [turn.count(RULE) for turn in later] == [1] * 4
    assert [turn.count("Nothing to see here.") for turn in later] == [1, 1, 0, 0]
    assert later[0].extends(earlier[-1]) and later[3].extends(later[2])
    # Claude Code resends old thinking after it compacts, and is refused once, with or without anna.
    assert len(provider.refusals) <= isinstance(agent, Claude)
    assert all(received.path.startswith("/team/v1/") for received in provider.received)
    assert file.read_text().startswith(text)

    turns = anna_json("turns")
    assert [turn["prompt_tokens"] for turn in turns] == [received.tokens for received in earlier + later]
    assert [turn["compacted"] for turn in turns] == [False] * 5 + [True, False]
    anna("import")
    assert (anna_json("turns"), anna_json("notices")) == (turns, [])


def test_a_sub_agent_is_one_child_session_on_the_wire_and_in_its_transcript(home, provider):
    configure(Claude(), home, provider)
    task = {"description": "look", "prompt": "Look around.", "subagent_type": "general-purpose"}
    converse(provider, ["anna", "run", *Claude.start, "Delegate."], Say(call=("Agent", task)))
    anna("import")
    child, parent = sorted(anna_json("sessions"), key=lambda session: session["turns"])
    assert (child["parent_id"], child["title"], child["turns"]) == (parent["id"], "Look around.", 1)


@pytest.mark.parametrize("agent", [Claude(), Codex()], ids=lambda agent: type(agent).__name__)
def test_a_held_result_is_edited_and_an_older_one_dropped_in_the_middle_of_a_tool_loop(agent, home, provider):
    configure(agent, home, provider)
    first = converse(provider, ["anna", "run", *agent.start, "Look."], Say(call=agent.shell("cat junk.txt")))
    anna("hold")

    def results():
        return [block["id"] for block in anna_json("blocks") if block["kind"] == "tool_result"]

    def steer():
        wait_until(lambda: run("send").returncode == 0)
        wait_until(lambda: len(results()) == 2)
        junk, rule = results()
        (home / "new.txt").write_text("Never touch vendor/.")
        anna("drop", junk)
        anna("edit", rule, "--file", home / "new.txt")
        anna("release")

    with ThreadPoolExecutor() as pool:
        steering = pool.submit(steer)
        script = [Say(call=agent.shell(command)) for command in ("cat rules.txt", "echo hi")]
        _, changed, later = converse(provider, ["anna", "run", *agent.resume, "Go on."], *script)
        steering.result()
    assert first[-1].count("Nothing to see here.") == 1 and not provider.refusals
    assert [changed.count(text) for text in ("Nothing to see here.", RULE, "Never touch vendor/.")] == [
        0,
        0,
        1,
    ]
    assert later.extends(changed)
