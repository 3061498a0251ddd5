"""Real agents are held to enforced rules by their hooks."""

import json
import subprocess

import pytest

from tests.e2e.agents.cast import BAD, GOOD, Claude, Codex, Gemini
from tests.support.answers import Say
from tests.support.commands import anna, anna_json

pytestmark = [pytest.mark.agents, pytest.mark.usefixtures("real_agents")]
both = pytest.mark.parametrize("agent", [Claude(), Codex()], ids=repr)
CALC = f"def add(a, b):\n    {GOOD}\n"


@pytest.fixture(autouse=True)
def calc(project, home, provider, agent):
    agent.configure(home, provider.url)
    subprocess.run(["git", "init", "-q"], check=True)
    (project / "junk.txt").write_text("dull\n")
    (project / "calc.py").write_text(CALC)
    return project / "calc.py"


def broken_rules():
    return [each for each in anna_json("review")["findings"] if each["kind"] == "rule-broken"]


@both
def test_edits_and_commands_are_refused_with_the_rule_and_the_rest_goes_on(agent, provider, project, calc):
    anna("decide", "The calculator is frozen.", "--protect", "calc.py", "--forbid", "rm")
    turns = agent.converse(
        provider,
        "Speed it up.",
        *agent.edit(calc),
        agent.shell(f"sed -i 's/{GOOD}/{BAD}/' calc.py"),
        agent.shell("true && rm -f junk.txt"),
        agent.shell("cp calc.py copy.py; echo 'rm calc.py' > plan.txt"),
    )
    assert calc.read_text() == CALC and (project / "junk.txt").exists()
    assert turns[-1].count("The user's rule: The calculator is frozen.") == 3
    assert [step["files"] for step in anna_json("steps")] == [["copy.py", "plan.txt"]]
    assert [file["path"] for file in anna_json("review")["files"]] == ["copy.py", "plan.txt"]
    assert not broken_rules()


@both
def test_a_turn_with_edits_is_sent_back_once_until_the_command_passes(agent, provider, project, calc):
    (project / "check.sh").write_text("test -f ready\n")
    anna("decide", "Finish with the check.", "--require", "sh check.sh")
    edit, check, stop = (
        agent.shell("echo 'LIMIT = 1' >> calc.py"),
        agent.shell("sh check.sh"),
        Say("Finished."),
    )
    turns = agent.converse(provider, "Tidy up.", edit, check, stop, edit, stop)
    assert len(turns) == 5 and turns[-1].count("`sh check.sh` failed when it last ran")
    assert len(agent.converse(provider, "Go on.", agent.shell("touch ready"), check, stop)) == 3
    assert not anna_json("rules")[1:], "what anna said was taken for the user's words"


@both
def test_a_script_that_changes_a_protected_file_is_a_finding_to_revert(agent, provider, project, calc):
    (project / "tidy.sh").write_text("echo '# tidy' >> calc.py\n")
    anna("decide", "The calculator is frozen.", "--protect", "calc.py")
    agent.converse(provider, "Tidy up.", agent.shell("sh tidy.sh"))
    [finding], [step] = broken_rules(), anna_json("steps")
    assert finding["text"] == "calc.py changed, against “The calculator is frozen.”"
    anna("revert", step["id"], "--yes")
    assert calc.read_text() == CALC and not broken_rules()


@pytest.mark.parametrize("agent", [Claude()], ids=repr)
def test_a_sub_agent_is_refused_too_and_its_edits_count_once_it_has_reported(agent, provider, project, calc):
    anna("decide", "The calculator is frozen.", "--protect", "calc.py", "--require", "sh check.sh")
    task = {"description": "Tidy", "prompt": "Tidy.", "subagent_type": "general-purpose"}
    steps = [agent.shell("echo 1 > new.py; sleep 3"), agent.shell("echo 1 > calc.py"), Say("All is tidy.")]
    agent.aside = lambda received: "x-claude-code-agent-id" in received.headers and steps.pop(0)
    try:
        turns = agent.converse(provider, "Tidy up.", Say(call=("Agent", task | {"run_in_background": True})))
    finally:
        del agent.aside
    sent_back = [turn for turn in turns if turn.count("has not run since the last edit")]
    assert calc.read_text() == CALC and len(sent_back) == 1 and sent_back[0].count("All is tidy.")


@pytest.mark.parametrize("agent", [Codex()], ids=repr)
def test_a_command_is_judged_in_the_folder_that_codex_runs_it_in(agent, provider, project, calc):
    (project / "draft").mkdir()
    anna("decide", "The calculator is frozen.", "--protect", "/calc.py")

    def in_draft(command):
        arguments = json.dumps({"cmd": command, "login": False, "workdir": str(project / "draft")})
        return Say(call=("exec", f"text(await tools.exec_command({arguments}));"))

    agent.converse(provider, "Draft it.", in_draft("echo 1 > calc.py"), in_draft("echo 2 > ../calc.py"))
    assert calc.read_text() == CALC and (project / "draft/calc.py").read_text() == "1\n"


@pytest.mark.parametrize("agent", [Gemini()], ids=repr)
def test_without_hooks_a_broken_rule_is_found_afterwards(agent, provider, calc, monkeypatch):
    monkeypatch.setenv("GEMINI_API_KEY", "dummy")
    monkeypatch.setenv("GEMINI_CLI_TRUST_WORKSPACE", "true")
    anna("decide", "Nothing is deleted here.", "--forbid", "rm")
    agent.converse(provider, "Tidy up.", agent.shell("rm junk.txt"))
    assert "Gemini CLI takes no hooks for one run" in agent.said
    assert "gemini runs without anna's hooks, so anna cannot enforce 1 rule." in agent.said
    assert [each["text"] for each in broken_rules()] == [
        "`rm junk.txt` ran, against “Nothing is deleted here.”"
    ]
