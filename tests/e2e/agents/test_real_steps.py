"""The steps of the five real agents: through hooks, through the proxy, and without a proxy."""

import pytest

from tests.e2e.agents.cast import BAD, GOOD, Aider, Claude, Codex, Gemini, OpenCode, set_stage
from tests.support.answers import Say
from tests.support.commands import anna, anna_json

pytestmark = pytest.mark.agents
RUN, NO_PROXY, NO_HOOKS = ("anna", "run"), ("anna", "run", "--no-proxy"), ("anna", "run", "--no-hooks")


@pytest.fixture(autouse=True)
def stage(agents_folder, project, monkeypatch):
    set_stage(agents_folder, project, monkeypatch)
    (project / "seed.txt").write_text("RATE = 7\n")


def told():
    return [(step["by"], step["files"], step["uncertain"]) for step in anna_json("steps")]


def text_of_call(call_id):
    [block] = [
        each for each in anna_json("blocks") if (each["kind"], each["call_id"]) == ("tool_call", call_id)
    ]
    return anna("show", block["id"])


@pytest.mark.parametrize(
    ("agent", "launcher"),
    [
        *((agent, RUN) for agent in (Claude(), Codex(), OpenCode(), Gemini())),
        *((agent, launcher) for agent in (Claude(), Codex()) for launcher in (NO_PROXY, NO_HOOKS)),
    ],
    ids=lambda each: each[-1] if isinstance(each, tuple) else repr(each),
)
def test_a_command_an_edit_and_the_users_change_are_steps(agent, launcher, home, project, provider):
    def after_the_users_change():
        (project / "notes.txt").write_text("Changed in an editor.\n")
        return agent.shell("echo more >> log.txt")

    agent.configure(home, provider.url)
    script = agent.shell("ls"), agent.shell("cp seed.txt rates.py"), after_the_users_change
    agent.converse(provider, "Make the rates.", *script, *agent.edit(project / "calc.py"), launcher=launcher)
    assert told() == [
        ("agent", ["rates.py"], False),
        ("outside", ["notes.txt"], False),
        ("agent", ["log.txt"], False),
        ("agent", ["calc.py"], False),
    ]
    made, _, logged, edited = anna_json("steps")
    assert "seed.txt" in text_of_call(made["call_id"]) and BAD in text_of_call(edited["call_id"])
    assert (made["turn"], logged["turn"]) == (2, 3)
    assert not anna_json("steps", "--gaps") and not anna_json("notices")


@pytest.mark.parametrize(
    ("agent", "launcher"),
    [(OpenCode(), RUN), (Gemini(), RUN), (Claude(), NO_PROXY), (Codex(), NO_PROXY)],
    ids=lambda each: each[-1] if isinstance(each, tuple) else repr(each),
)
def test_a_revert_during_a_session_is_a_step_of_which_the_agent_hears(
    agent, launcher, home, project, provider
):
    def after_a_revert():
        anna("revert", anna_json("steps")[0]["id"], "--yes")
        return agent.shell("echo more >> log.txt")

    agent.configure(home, provider.url)
    script = agent.shell("cp seed.txt rates.py"), agent.shell("sleep 1"), after_a_revert
    *earlier, last = agent.converse(provider, "Make the rates.", *script, launcher=launcher)
    assert told() == [
        ("agent", ["rates.py"], False),
        ("anna", ["rates.py"], False),
        ("agent", ["log.txt"], False),
    ]
    assert [turn.count("rates.py was deleted") for turn in (earlier[-1], last)] == [0, 1]
    assert not (project / "rates.py").exists()


def test_aiders_edit_is_a_step_and_its_commit_is_no_checkout(home, project, provider):
    (aider := Aider()).configure(home, provider.url)
    aider.converse(provider, "Subtract.", *aider.breaking(project))
    [step] = anna_json("steps")
    assert (step["by"], step["turn"], step["git_action"], step["uncertain"]) == ("agent", 1, None, False)
    assert f"-    {GOOD}\n+    {BAD}" in step["changes"][0]["diff"]
    assert not anna_json("notices")


@pytest.mark.parametrize(
    ("agent", "delegation"),
    [
        (
            Claude(),
            Say(call=("Agent", {"description": "Make", "prompt": "Make them.", "run_in_background": False})),
        ),
        (OpenCode(), OpenCode().delegating("Make them.")[0]),
    ],
    ids=["Claude", "OpenCode"],
)
def test_a_sub_agents_step_is_listed_with_its_parents(agent, delegation, home, provider):
    agent.configure(home, provider.url)
    agent.converse(provider, "Delegate.", delegation, agent.shell("cp seed.txt rates.py"), Say("Made."))
    [parent] = [session for session in anna_json("sessions") if not session["parent_id"]]
    [step] = anna_json("steps", parent["id"])
    assert (step["by"], step["files"]) == ("agent", ["rates.py"]) and step["session_id"] != parent["id"]


def test_a_call_that_claude_code_refuses_shares_no_later_step(home, provider):
    claude = Claude()
    claude.start = ("claude", "--disallowedTools", "Bash(rm:*)", *claude.start[1:])
    claude.configure(home, provider.url)
    claude.converse(provider, "Tidy up.", claude.shell("rm calc.py"), claude.shell("cp seed.txt rates.py"))
    [step] = anna_json("steps")
    assert (step["files"], len(step["calls"]), step["uncertain"]) == (["rates.py"], 1, False)


@pytest.mark.parametrize("agent", [Claude(), Codex()], ids=repr)
def test_a_background_job_is_named_beside_the_call_that_it_overlapped(agent, home, provider):
    job = "until test -e go; do sleep 0.05; done; echo late > late.txt"
    starts = {
        "claude-code": ("Bash", {"command": job, "run_in_background": True}),
        "codex": (
            "exec",
            f'text(await tools.exec_command({{cmd: "{job}", login: false, yield_time_ms: 250}}));',
        ),
    }
    agent.configure(home, provider.url)
    waiting = agent.shell("touch go; until test -e late.txt; do sleep 0.05; done")
    agent.converse(provider, "Run it.", Say(call=starts[agent.name]), waiting)
    [step] = anna_json("steps")
    assert (step["files"], [call["background"] for call in step["calls"]]) == (
        ["go", "late.txt"],
        [False, True],
    )
    assert "touch go" in text_of_call(step["call_id"])
