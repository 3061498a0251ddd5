"""The real Copilot CLI: behind the proxy with a provider of the user's, and followed without one."""

import asyncio
import json

import pytest

from tests.e2e.agents.cast import BAD, GOOD, SUMMARY, Claude, Copilot, set_stage
from tests.e2e.agents.test_every_agent import JUNK, RULE, assert_all_is_well, blocks_with
from tests.e2e.agents.test_real_status import Desk
from tests.e2e.agents.test_real_steps import NO_HOOKS, NO_PROXY, RUN, text_of_call, told
from tests.support.answers import Say
from tests.support.commands import anna, anna_json, run, terminal, wait_until
from tests.support.internet import Internet

pytestmark = pytest.mark.agents


@pytest.fixture(autouse=True)
def stage(agents_folder, project, monkeypatch):
    set_stage(agents_folder, project, monkeypatch)


@pytest.fixture
def agent(home, provider):
    (copilot := Copilot()).configure(home, provider.url)
    return copilot


def turns_by_session():
    return sorted((bool(each["parent_id"]), each["turns"]) for each in anna_json("sessions"))


def outgrow_the_window(agent):
    long, full = agent.shell("seq -s , 1 1500"), agent.shell("echo full")
    full.prompt_tokens = 127_000
    return long, full, agent.shell("sleep 1"), agent.shell("echo hi")


def test_a_drop_is_sent_and_a_pin_survives_its_own_compaction(agent, project, provider):
    (project / "rules.txt").write_text(RULE)
    (project / "junk.txt").write_text("dull\n" * 50 + JUNK)
    reads = [agent.shell(f"cat {name}.txt") for name in ("rules", "junk")]
    earlier = agent.converse(provider, "Read the files.", *reads)
    anna("pin", *blocks_with(RULE, "tool_result"))
    anna("drop", *blocks_with(JUNK, "tool_result"))

    later = agent.converse(provider, "Go on.", *outgrow_the_window(agent), resume=True)
    assert [(turn.count(RULE), turn.count(JUNK)) for turn in later] == [(1, 0)] * 5
    assert later[0].count("[anna dropped") == 1 and later[1].extends(later[0])
    assert later[-1].count(SUMMARY) == 1 and later[-1].count("<pinned>") == 1
    anna("import")
    assert sum(turn["compacted"] for turn in anna_json("turns")) == 1
    assert anna_json("sessions")[0]["title"] == "Read the files."
    assert_all_is_well(agent, provider, {}, earlier + later)


def test_without_the_proxy_a_pin_comes_by_hook_and_again_after_a_compaction(agent, provider):
    earlier = agent.converse(provider, "Look around.", agent.shell("ls"), launcher=())
    anna("import")
    anna("pin", "--text", RULE)
    later = agent.converse(provider, "Go on.", *outgrow_the_window(agent), resume=True, launcher=NO_PROXY)
    assert later[0].count(RULE) == later[-1].count(RULE) == later[-1].count(SUMMARY) == 1
    assert sum(turn["compacted"] for turn in anna_json("turns")) == 1
    assert_all_is_well(agent, provider, {}, earlier + later)


@pytest.mark.parametrize(
    ("agent", "launcher"),
    [(Copilot("anthropic"), RUN), (Copilot("responses"), NO_PROXY)],
    ids=lambda each: each[-1] if isinstance(each, tuple) else repr(each),
)
def test_a_breakage_is_blamed_on_its_step_and_the_agent_is_told(agent, launcher, home, project, provider):
    def question():
        wait_until(lambda: "test_add" in run("broke").stdout, seconds=60)
        return Say(call=("anna-what_broke", {}))

    agent.configure(home, provider.url)
    turns = agent.converse(provider, "Change the sum.", *agent.breaking(project), question, launcher=launcher)
    assert [turn.count("</anna-memory>") for turn in turns[-3:]] == [0, 1, 2], (
        "a brief, and then MCP's answer"
    )
    anna("import")
    [breakage], [step] = anna_json("broke"), anna_json("steps")
    assert (breakage["verdict"], breakage["tests"]) == ("broke", ["test_calc.py::test_add"])
    assert [suspect["file"] for suspect in breakage["suspects"]] == step["files"] == ["calc.py"]
    assert BAD in text_of_call(step["call_id"])
    assert_all_is_well(agent, provider, {}, turns)


@pytest.mark.parametrize("launcher", [RUN, NO_PROXY, NO_HOOKS], ids=lambda launcher: launcher[-1])
def test_each_step_has_its_call_in_the_session_that_made_it(launcher, agent, project, provider):
    def after_the_users_change():
        (project / "notes.txt").write_text("Changed in an editor.\n")
        return Say(call=("create", {"path": str(project / "log.txt"), "file_text": "more\n"}))

    task, _ = agent.delegating("Make the rates.")
    again = agent.shell("echo 'RATE = 7' >> rates.py")
    script = again, after_the_users_change, again, task, agent.shell("touch by-child"), Say("Made.")
    agent.converse(provider, "Delegate.", *script, launcher=launcher)
    anna("import")
    assert turns_by_session() == [(False, 5), (True, 2)]
    assert told() == [
        ("agent", ["rates.py"], False),
        ("outside", ["notes.txt"], False),
        ("agent", ["log.txt"], False),
        ("agent", ["rates.py"], False),
        ("agent", ["by-child"], False),
    ]
    calls = [each.call_id for each in provider.received]
    assert [step["call_id"] for step in anna_json("steps")] == [calls[0], None, *calls[1:3], calls[4]]
    assert not anna_json("steps", "--gaps") and not anna_json("notices")


def test_rules_refuse_a_call_and_a_stop_whose_reason_is_not_the_users(home, project, provider):
    (agent := Copilot("responses")).configure(home, provider.url)
    anna("decide", "The calculator is frozen.", "--protect", "calc.py", "--require", "sh check.sh")
    (project / "check.sh").write_text("test -f ready\n")
    edit, stop = agent.shell("echo 1 >> limit.py"), Say("Finished.")
    script = *agent.edit(project / "calc.py"), edit, agent.shell("sh check.sh"), stop, edit, stop
    turns = agent.converse(provider, "Tidy up.", *script)
    assert GOOD in (project / "calc.py").read_text() and turns[1].count("anna refused this call")
    assert len(turns) == 6 and turns[-1].count("`sh check.sh` failed when it last ran") == 1
    typed = [each for each in anna_json("blocks") if (each["role"], each["kind"]) == ("user", "message")]
    assert [each["title"] for each in typed] == ["Tidy up."]
    assert [file["path"] for file in anna_json("review")["files"]] == ["limit.py"]


def test_a_truncated_history_is_imported_as_it_was_sent(agent, provider, monkeypatch):
    monkeypatch.setenv("COPILOT_PROVIDER_MAX_PROMPT_TOKENS", "30000")
    monkeypatch.setattr(agent, "aside", lambda it, usual=agent.aside: usual(it) and Say("No.", status=400))
    first, *later = (agent.shell(f"echo {number}; seq -s , 1 2500") for number in range(5))
    agent.converse(provider, "First.", first, launcher=())
    *_, last = agent.converse(provider, "Second.", *later, resume=True, launcher=())
    anna("import")
    sent = [each["tool_call_id"] for each in last.body["messages"] if each["role"] == "tool"]
    blocks = anna_json("blocks")
    assert [each["call_id"] for each in blocks if each["kind"] == "tool_result"] == sent and len(sent) < 5
    assert [each["title"] for each in blocks if each["kind"] == "message"] == ["Second.", "Done."]
    assert not last.count("First.")


def test_work_is_handed_to_it_and_taken_back(agent, home, provider):
    (other := Claude()).configure(home, provider.url)
    other.converse(provider, "Add a tax rate to the shop.", other.shell("echo 'RATE = 7' > rates.py"))
    launcher = *NO_PROXY, "--from", anna_json("handoff")["session_id"]
    script = agent.shell("echo 'FEE = 1' > fees.py"), Say("Should the fee be a percentage?")
    for turn in agent.converse(provider, "Add a fee too.", *script, launcher=launcher):
        assert turn.count("Add a tax rate") == turn.count("hands over") == 1
    launcher = *RUN, "--from", anna_json("handoff")["session_id"]
    [turn] = other.converse(provider, "Go on.", launcher=launcher)
    assert turn.count("Add a fee too.") and turn.count("fees.py (added)") and turn.count("be a percentage?")
    assert not turn.count("current_datetime") and not provider.refusals


def skip_first_questions(home, project):
    (home / ".copilot").mkdir()
    answered = {
        "trustedFolders": [str(project)],
        "appTipShown": True,
        "firstLaunchAt": "2026-01-01T00:00:00Z",
    }
    (home / ".copilot/config.json").write_text(json.dumps(answered))


class AtItsPrompt(Copilot):
    start = ("copilot", "-i")

    def is_turn(self, received):
        return received.body.get("tools")

    def is_subagent(self, received):
        return False


async def test_the_board_knows_what_it_waits_for(home, project, workspace, provider):
    (agent := AtItsPrompt()).configure(home, provider.url)
    skip_first_questions(home, project)
    form = {"properties": {"colour": {"type": "string"}}}
    anna("decide", RULE)
    desk = Desk(agent, workspace, provider)
    desk.steps = [
        agent.shell("until [ -f ready ]; do sleep 0.1; done; touch done"),
        Say(call=("ask_user", {"message": "Which colour?", "requestedSchema": form})),
    ]
    with desk.started(*NO_PROXY) as window:
        await desk.becomes("permission", "until")
        window.shows("anna gave the agent your pins")
        await asyncio.sleep(1)  # a new dialog ignores keys
        window.press("Enter")
        await desk.becomes("working", "until")
        (project / "ready").touch()
        await desk.becomes("question", "Which colour?")
        await asyncio.sleep(1)
        desk.enter("blue")
        await desk.becomes("done", "All done.")
        desk.steps = [agent.shell("touch other")]
        desk.enter("Go on.")
        await desk.becomes("permission", "touch other")
        await asyncio.sleep(1)
        window.press("Escape")
        await desk.becomes("done", "Interrupted")


def test_a_run_leaves_no_folder_for_its_plugin(agent, home, provider):
    data = home / ".copilot/plugin-data"
    agent.converse(provider, "Look.", agent.shell(f"find {data} -mindepth 2 > {home}/during"))
    assert not (home / "during").read_text(), "a run that is killed would leave it"
    assert not list(data.glob("*/*"))


def test_a_run_without_a_prompt_leaves_none_either(agent, home, project):
    skip_first_questions(home, project)
    with terminal(*RUN, "copilot") as window:
        wait_until(lambda: list(home.glob(".copilot/plugin-data/*/*")), window.screen)
        window.shows("commands")
        window.press("/exit", "Enter")
        wait_until(lambda: not list(home.glob(".copilot/plugin-data/*/*")), window.screen)


@pytest.mark.parametrize("theirs", [{}, {"NO_PROXY": "lab.test"}], ids=str)
def test_behind_a_network_proxy_its_commands_get_the_users_variables(
    theirs, agent, home, project, tmp_path, monkeypatch
):
    with Internet(tmp_path) as internet:
        for name, value in (internet.variables | theirs | {"PRIVATE": "hush-hush"}).items():
            monkeypatch.setenv(name, value)
        agent.configure(home, "https://gateway.test")
        agent.start = ("copilot", "--secret-env-vars=PRIVATE", *agent.start[1:])
        *_, last = agent.converse(internet, "Look.", agent.shell("env > seen; echo lab.test 127.0.0.1"))
    seen = dict(line.partition("=")[::2] for line in (project / "seen").read_text().splitlines())
    assert {name: seen[name] for name in ("no_proxy", "NO_PROXY", "PRIVATE") if name in seen} == theirs
    assert last.body["messages"][-1]["content"].startswith("lab.test 127.0.0.1\n")
    assert [turn["source"] for turn in anna_json("turns")] == ["wire"] * 2


def test_a_subcommand_gets_no_plugin_and_no_remark():
    anna("sessions")  # the first run has its greeting
    done = run("run", "copilot", "plugin", "list")
    assert done.returncode == 0 and "anna" not in done.stdout + done.stderr
