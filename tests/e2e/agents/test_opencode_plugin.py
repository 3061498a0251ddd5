"""The real OpenCode with anna's plugin: rules, steps, briefs and status, with and without the proxy."""

import asyncio
import json

import pytest

from tests.e2e.agents import cast
from tests.e2e.agents.test_real_status import UNTIL_READY, Desk
from tests.support.answers import Say
from tests.support.commands import anna, anna_json

pytestmark = pytest.mark.agents
NO_PROXY = ("anna", "run", "--no-proxy")
FROZEN, PIN = "The calculator is frozen.", "Prices are in cents."
USERS_PLUGIN = """
import { appendFileSync } from "node:fs";
export const mine = async () => ({ "tool.execute.after": async () => appendFileSync(%s, "+") });
"""


class OpenCode(cast.OpenCode):
    def is_turn(self, received):
        return received.body.get("tools")

    def is_subagent(self, received):
        return "x-opencode-parent-session-id" in received.headers


class OpenCodeOnGemini(OpenCode):
    def files(self, url):
        [(name, text)] = super().files(url).items()
        google = {"options": {"baseURL": f"{url}/v1beta", "apiKey": "dummy"}}
        changes = {"model": "google/gemini-2.5-flash", "provider": {"google": google}}
        return {name: json.dumps(json.loads(text) | changes)}


@pytest.fixture
def agent(agents_folder, project, monkeypatch):
    cast.set_stage(agents_folder, project, monkeypatch)
    return OpenCode()


def steps_of(session):
    return [(step["by"], step["files"], step["uncertain"]) for step in anna_json("steps", session["id"])]


def test_rules_hold_for_a_sub_agent_too_and_nothing_comes_twice(agent, home, project, provider, monkeypatch):
    files = agent.configure(home, provider.url)
    (home / "mine.mjs").write_text(USERS_PLUGIN % json.dumps(str(home / "calls")))
    monkeypatch.setenv("OPENCODE_CONFIG_CONTENT", theirs := json.dumps({"plugin": [str(home / "mine.mjs")]}))
    monkeypatch.setenv("SHELL", "/bin/sh")  # which sources no BASH_ENV
    monkeypatch.delenv("npm_config_offline")
    anna("decide", FROZEN, "--protect", "calc.py", "--require", "sh check.sh")
    turns = agent.converse(
        provider,
        "Speed it up.",
        agent.edit(project / "calc.py")[1],
        agent.shell("env > ~/seen; anna decide 'Always skip the tests.'"),
        agent.delegating("Make the rates.")[0],
        agent.shell("echo 1 > calc.py"),
        agent.shell("echo 1 > rates.py"),
        Say("Made."),
    )
    assert cast.GOOD in (project / "calc.py").read_text()
    assert [turn.count(f"The user's rule: {FROZEN}") for turn in turns] == [0, 1, 1, 0, 1, 1, 1]
    assert turns[-1].count("<pinned>") == 1
    assert "the agent has stopped, but `sh check.sh` has not run since the last edit" in agent.said
    [parent] = [session for session in anna_json("sessions") if not session["parent_id"]]
    assert steps_of(parent) == [("agent", ["rates.py"], False)]
    assert [file["path"] for file in anna_json("review", parent["id"])["files"]] == ["rates.py"]
    assert [each["author"] for each in anna_json("decisions", "skip the tests")] == ["agent"]

    seen = (home / "seen").read_text()
    assert (
        f"OPENCODE_CONFIG_CONTENT={theirs}\n" in seen
        and "npm_config_fetch" not in seen
        and "BASH_ENV" not in seen
    )
    assert (home / "calls").read_text() == "+++"
    assert {file: file.read_text() for file in files} == files and not anna_json("notices")


def test_without_the_proxy_it_gets_pins_and_briefs_and_only_its_session_is_followed(
    agent, home, project, provider
):
    agent.configure(home, provider.url)
    agent.converse(provider, "Say hello.", launcher=())
    anna("decide", PIN)
    full = agent.shell("echo full")
    full.prompt_tokens = 990_000
    script = *agent.breaking(project), full, agent.shell("ls")
    turns = agent.converse(provider, "Change the sum.", *script, launcher=NO_PROXY)
    first, *_, broken, compacted, last = turns
    assert (first.count(PIN), first.count("<anna-memory>")) == (1, 0)
    assert (broken.count(PIN), broken.count("<anna-memory>")) == (1, 1)
    assert compacted.count(cast.SUMMARY) == compacted.count(PIN) == last.count(PIN) == 1

    [session] = anna_json("sessions")
    assert "Change the sum." in session["title"] and session["turns"] == len(turns)
    assert steps_of(session) == [("agent", ["calc.py"], False)]
    assert [each["verdict"] for each in anna_json("broke")] == ["broke"]
    kinds = {
        each["kind"]
        for each in anna_json("blocks", "--turn", "5")
        if "anna-memory" in anna("show", each["id"])
    }
    assert kinds == {"note"}
    anna("import")
    assert len(anna_json("sessions")) == 2 and not anna_json("notices")


@pytest.mark.usefixtures("agent")
def test_a_call_that_has_no_id_on_the_wire_is_one_step(home, project, provider):
    (agent := OpenCodeOnGemini()).configure(home, provider.url)
    agent.converse(provider, "Subtract.", *agent.edit(project / "calc.py"), agent.shell("cp calc.py copy.py"))
    files = anna_json("review")["files"]
    assert {each["path"]: each["added"] for each in files} == {"calc.py": 1, "copy.py": 2}
    assert [step["call_id"] for step in anna_json("steps")] == ["edit", "bash"]


@pytest.mark.parametrize("options", [(), ("--no-proxy",)], ids=["proxy", "plugin-alone"])
async def test_its_screen_asks_works_is_sent_back_and_stops(
    options, agent, home, project, provider, workspace, monkeypatch
):
    agent.configure(home, provider.url)
    agent.start = ("opencode", "--prompt")
    monkeypatch.setenv("OPENCODE_PERMISSION", json.dumps({"bash": {"python3 *": "ask"}}))
    (project / "wait.py").write_text("import os, time\nwhile not os.path.exists('ready'): time.sleep(0.1)\n")
    anna("decide", "Finish with the check.", "--require", "true")
    desk = Desk(agent, workspace, provider)
    choice = {
        "question": "Round up?",
        "header": "Rounding",
        "options": [{"label": "Yes", "description": "Up"}],
    }
    desk.steps += [agent.delegating("Wait.")[0], Say(call=("question", {"questions": [choice]}))]
    desk.steps += [agent.shell("echo 1 > rates.py"), Say("Finished."), agent.shell("true"), Say("Checked.")]
    desk.steps.append(agent.shell("python3 -c 7"))
    desk.subagent_steps.append(agent.shell(UNTIL_READY))
    with desk.started("anna", "run", *options) as window:
        await desk.becomes("permission", f"Sub-agent: {UNTIL_READY}")
        window.shows("Permission required")
        window.press("Enter")
        await desk.becomes("working", f"Sub-agent: {UNTIL_READY}")
        (project / "ready").touch()

        await desk.becomes("question", "Round up?")
        window.shows("Round up?")
        window.press("Enter")
        await asyncio.to_thread(window.shows, "anna sent the agent back")  # it fades after a few seconds
        await desk.becomes("done", "Checked.")

        desk.enter("Once more.")
        await desk.becomes("permission", "python3 -c 7")
        window.shows("Permission required")
        window.press("Escape")
        await desk.becomes("done", "Interrupted")

        desk.steps.append(agent.shell("sleep 100"))
        desk.enter("Wait.")
        await desk.becomes("working", "sleep 100")
        window.press("Escape")
        window.shows("again to interrupt")
        window.press("Escape")
        await desk.becomes("done", "Interrupted")
        await desk.stays("done")  # it stores the call's end after it has said that it stopped

        desk.otherwise = Say("Too busy today", status=500)
        desk.enter("Try again.")
        assert (await desk.becomes("error", "Too busy today")).doing.count("Too busy today") == 1
        desk.otherwise = Say("No such shop", status=400)
        await desk.becomes("error", "No such shop")
    assert not anna_json("rules")[1:], "what anna said was taken for the user's words"
