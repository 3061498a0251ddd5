"""The five real agents, started by `anna run`, against the strict provider."""

import json
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from anna_tui import paths
from tests.e2e.agents.cast import SUMMARY, Aider, Claude, Codex, Gemini, OpenCode, set_stage
from tests.support.answers import Say
from tests.support.commands import anna, anna_json, run, wait_until

pytestmark = pytest.mark.agents
RULE, JUNK = "Never touch the files under migrations/.", "Nothing to see here."
AGENTS = [Claude(), Codex(), OpenCode(), Gemini(), Aider()]


@pytest.fixture(autouse=True)
def stage(agents_folder, project, monkeypatch):
    set_stage(agents_folder, project, monkeypatch)
    (project / "rules.txt").write_text(RULE)
    (project / "junk.txt").write_text("dull\n" * 50 + JUNK)


class OpenCodeOnClaude(OpenCode):
    model = "anthropic/claude-opus-5-5"


class OpenCodeOnGemini(OpenCode):
    model = "google/gemini-2.5-flash"


class GeminiWithLogin(Gemini):
    def files(self, url):
        variables = (
            f"GOOGLE_GENAI_USE_GCA=true\nGOOGLE_CLOUD_ACCESS_TOKEN=dummy\nCODE_ASSIST_ENDPOINT={url}\n"
        )
        return super().files(url) | {".gemini/.env": variables}


class AiderOnClaude(Aider):
    model = "anthropic/claude-sonnet-4-5"


class AiderOnGemini(Aider):
    model = "gemini/gemini-2.5-flash"


def refusals(provider):
    """OpenCode asks for a title in two user messages in a row, with or without anna."""
    return [each.refusal for each in provider.received if each.refusal and not each.count("Generate a title")]


def blocks_with(text, kind):
    blocks = (block["id"] for block in anna_json("blocks") if block["kind"] == kind)
    return [block for block in blocks if text in anna("show", block)]


def assert_all_is_well(agent, provider, files, turns):
    [session] = anna_json("sessions")
    assert (session["agent"], session["turns"]) == (agent.name, len(turns))
    assert [turn["prompt_tokens"] for turn in anna_json("turns")] == [turn.tokens for turn in turns]
    assert not refusals(provider) and not anna_json("notices")
    assert all(received.path.startswith("/team/") for received in provider.received)
    assert {file: file.read_text() for file in files} == files


@pytest.mark.parametrize("agent", [OpenCode(), OpenCodeOnClaude(), Gemini(), GeminiWithLogin()], ids=repr)
def test_a_drop_is_sent_and_a_pin_survives_the_agents_own_compaction(agent, home, provider):
    files = agent.configure(home, provider.url)
    reads = [agent.shell(f"cat {name}.txt") for name in ("rules", "junk")]
    earlier = agent.converse(provider, "Read the files.", *reads)
    anna("pin", *blocks_with(RULE, "tool_result"))
    anna("drop", *blocks_with(JUNK, "tool_result"))

    long, full = agent.shell("seq -s , 1 1500"), agent.shell("echo full")
    full.prompt_tokens = 990_000
    later = agent.converse(provider, "Go on.", long, long, full, agent.shell("echo hi"), resume=True)
    assert earlier[-1].count(JUNK) == 1
    assert [(turn.count(RULE), turn.count(JUNK)) for turn in later] == [(1, 0)] * 5
    assert later[0].count("[anna dropped") == 1 and later[1].extends(later[0])
    assert later[-1].count(SUMMARY) == 1 and later[-1].count("<pinned>") == 1
    assert sum(turn["compacted"] for turn in anna_json("turns")) == 1
    assert_all_is_well(agent, provider, files, earlier + later)


@pytest.mark.parametrize("agent", [Aider(), AiderOnClaude(), AiderOnGemini()], ids=repr)
def test_aider_keeps_a_pin_and_a_drop_while_it_rebuilds_its_prompt(agent, home, provider):
    """One run is one session, so the directives are given while the model is about to answer."""
    files = agent.configure(home, provider.url)

    def steer():
        wait_until(lambda: "test_add" in run("broke").stdout, seconds=120)
        anna("pin", "--text", RULE)
        anna("drop", *blocks_with("assert -1 == 5", "message"))  # it sends a test's output twice
        return agent.change("    return a - b", "    return a * b")

    script = agent.breaking(None)[0], steer, agent.change("    return a * b", "    return a ** b")
    turns = agent.converse(provider, "Change the sum.", *script)
    assert [turn.count(RULE) for turn in turns] == [0, 0, 1, 1]
    assert [bool(turn.count("assert -1 == 5")) for turn in turns] == [False, True, False, False]
    assert anna_json("sessions")[0]["title"] == "Change the sum."
    assert not any(turn["compacted"] for turn in anna_json("turns"))
    assert "takes no MCP server" in agent.said
    assert_all_is_well(agent, provider, files, turns)


@pytest.mark.parametrize("agent", [*AGENTS, OpenCodeOnGemini()], ids=repr)
def test_a_breakage_is_blamed_on_its_edit_once_however_it_is_seen(agent, home, project, provider):
    agent.configure(home, provider.url)
    turns = agent.converse(provider, "Change the sum.", *agent.breaking(project))
    [breakage] = anna_json("broke")
    assert (breakage["verdict"], breakage["tests"]) == ("broke", ["test_calc.py::test_add"])
    assert [suspect["file"] for suspect in breakage["suspects"]] == ["calc.py"]

    anna("import")
    assert [(each["agent"], each["turns"]) for each in anna_json("sessions")] == [(agent.name, len(turns))]
    [again] = anna_json("broke")
    assert (again["id"], len(again["suspects"])) == (breakage["id"], 1)


def test_calls_that_opencode_sends_without_ids_are_stored_once_however_it_is_run(home, provider):
    def calls_and_results():
        tools = ("tool_call", "tool_result")
        in_context = [each["id"] for each in anna_json("blocks") if each["kind"] in tools]
        with closing(sqlite3.connect(paths.store_file())) as store:
            stored = store.execute("SELECT id FROM blocks WHERE kind IN (?, ?) ORDER BY number", tools)
            assert [id for (id,) in stored] == in_context
        return in_context

    (agent := OpenCodeOnGemini()).configure(home, provider.url)
    again, named = agent.shell("ls"), replace(agent.shell("echo hi"), google_id="from-google")
    turns = agent.converse(provider, "Read.", again, agent.shell("cat junk.txt"), again, launcher=())
    anna("import")
    imported = calls_and_results()
    anna("drop", *blocks_with(JUNK, "tool_result"))

    turns += agent.converse(provider, "Go on.", again, named, resume=True)
    resumed = calls_and_results()
    assert resumed[:6] == imported and len(resumed) == 10
    turns += agent.converse(provider, "And on.", resume=True)
    assert not turns[-1].count(JUNK)
    anna("import")
    assert calls_and_results() == resumed
    assert_all_is_well(agent, provider, {}, turns)


def test_what_one_agent_breaks_each_of_the_others_is_told(home, project, provider):
    culprit, *others = AGENTS[2], *AGENTS[:2], *AGENTS[3:]
    for agent in AGENTS:
        agent.configure(home, provider.url)
    culprit.converse(provider, "Change the sum.", *culprit.breaking(project))
    for agent in others:
        [turn] = agent.converse(provider, "Tidy up calc.py.")
        _, _, brief = json.dumps(turn.body).rpartition("<anna-memory>")
        assert "test_add" in brief.partition("</anna-memory>")[0] and turn.count("</anna-memory>"), agent
    assert not refusals(provider)


def test_opencode_asks_annas_mcp_server_what_broke(home, project, provider):
    agent = OpenCode()
    agent.configure(home, provider.url)

    def question():
        wait_until(lambda: "test_add" in run("broke").stdout, seconds=120)
        return Say(call=("anna_what_broke", {}))

    *_, last = agent.converse(provider, "Change the sum.", *agent.breaking(project), question)
    assert "test_add" in last.body["messages"][-1]["content"]


def test_a_pin_in_an_imported_gemini_session_is_sent_when_it_resumes(home, provider):
    agent = Gemini()
    agent.configure(home, provider.url)
    agent.choose_sign_in(home)
    agent.converse(provider, "Read the files.", agent.shell("cat junk.txt"), launcher=())
    anna("import")
    anna("pin", "--text", RULE)
    [turn] = agent.converse(provider, "Go on.", resume=True)
    assert turn.count(RULE) == 1
    assert [session["turns"] for session in anna_json("sessions")] == [3]


@pytest.mark.parametrize("agent", [OpenCode(), Gemini()], ids=repr)
def test_a_sub_agent_is_one_session_on_the_wire_and_in_its_transcript(agent, home, provider):
    agent.configure(home, provider.url)
    agent.converse(provider, "Delegate.", *agent.delegating("Look around."))
    anna("import")
    child, parent = sorted(anna_json("sessions"), key=lambda session: not session["parent_id"])
    assert (child["turns"], parent["turns"], child["project"]) == (2, 2, parent["project"])
    assert child["parent_id"] == parent["id"]
