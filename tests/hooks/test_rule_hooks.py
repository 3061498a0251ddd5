"""What hooks answer under an enforced rule."""

import json

import pytest

from anna_tui.errors import AnnaError
from anna_tui.model.decisions import AuditAction, Decider, DecisionType, Enforcement
from anna_tui.service.decisions import manual, queries
from anna_tui.service.sessions import project_at
from anna_tui.service.steps.queries import span_of
from tests.support.hooks import hooks_for
from tests.support.steps import LiveWork

pytestmark = pytest.mark.slow
EDIT, GREEN, RED = "echo 1 >> calc.py", "1 passed in 0.01s", "FAILED a.py::test_a\n1 failed in 0.01s"


class Agent:
    def __init__(self, socket, workspace, project):
        self.socket, self.workspace, self.project, self.calls = socket, workspace, project, 0

    async def rule(self, session_id=None, **clauses):
        project, enforcement = await project_at(self.workspace, str(self.project)), Enforcement(**clauses)
        given = {"author": Decider.USER, "session_id": session_id, "enforcement": enforcement}
        return (await manual.record(self.workspace, project, "Hands off.", **given)).decision

    async def hook(self, event, **fields):
        payload = {"hook_event_name": event, "session_id": "today", "cwd": str(self.project)} | fields
        return json.loads(await self.socket.send("claude-code", json.dumps(payload).encode()) or "{}")

    async def asks(self, command, **fields):
        """The reason for which the command is refused, if it is."""
        self.calls += 1
        self.call = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": f"c{self.calls}"}
        if output := (await self.hook("PreToolUse", **self.call, **fields)).get("hookSpecificOutput"):
            assert output["permissionDecision"] == "deny"
            return output["permissionDecisionReason"]
        return None

    async def runs(self, command, output="", *, fails=False, writes=None):
        assert not await self.asks(command)
        if writes:
            (self.project / writes).write_text("new\n")
        if fails:
            await self.hook("PostToolUseFailure", **self.call, error=f"Exit code 1\n{output}")
        else:
            await self.hook("PostToolUse", **self.call, tool_response={"stdout": output})


@pytest.fixture
async def agent(workspace, project, tmp_path):
    await LiveWork.start(workspace, project)
    async with hooks_for(workspace, tmp_path) as socket:
        yield Agent(socket, workspace, project)


async def test_a_rule_holds_from_its_making_to_its_withdrawal(agent, workspace):
    assert not await agent.asks(EDIT)
    rule = await agent.rule(protect=("calc.py",))
    assert "it would change calc.py. The user's rule: Hands off." in await agent.asks(EDIT)
    assert not await span_of(workspace, "today", "c2"), "a refused call would be blamed for the next step"
    assert "only the user" in await agent.asks(f"anna withdraw {rule.id}")
    trail = (await queries.get_record(workspace, rule.id)).trail
    assert [each.act for each in trail].count(AuditAction.ENFORCED) == 2
    await manual.withdraw(workspace, rule.id)
    assert not await agent.asks(EDIT)


async def test_it_holds_for_a_sub_agent_and_from_another_folder_and_for_no_other_session(agent, project):
    await agent.rule("today", protect=("calc.py",))
    assert await agent.asks(EDIT, agent_id="helper")
    assert await agent.asks(f"rm {project}/calc.py", cwd="/")
    assert not await agent.asks(EDIT, session_id="another")


async def test_an_agent_can_neither_enforce_a_rule_nor_replace_one(agent, workspace):
    rule = await agent.rule(forbid=("rm",))
    given = {"author": Decider.AGENT, "type": DecisionType.RULE}
    with pytest.raises(AnnaError, match="Only a rule of the user's"):
        await manual.record(
            workspace, rule.project, "No ls.", **given, enforcement=Enforcement(forbid=("ls",))
        )
    with pytest.raises(AnnaError, match="only the user can change it"):
        await manual.record(workspace, rule.project, "Anything goes.", **given, supersedes=rule.id)


@pytest.mark.parametrize(
    ("calls", "shortfall"),
    [
        ([("cat calc.py", "")], None),
        ([("echo 1 > /tmp/scratch.py", ""), ("pytest | tail", RED)], None),
        ([(EDIT, "")], "has not run"),
        ([("pytest", GREEN), (EDIT, "")], "has not run"),
        ([(f"pytest && {EDIT}", GREEN)], "has not run"),
        ([(EDIT, ""), ("echo pytest; pytest --version", "")], "has not run"),
        ([(EDIT, ""), ("pytest | tail", RED)], "failed"),
        ([(f"{EDIT} && uv run python -m pytest -q", GREEN)], None),
        ([(EDIT, ""), ("pytest | tail", RED), ("pytest", GREEN), ("git commit -am x", "")], None),
    ],
)
async def test_a_required_command_has_to_pass_after_the_last_edit(agent, calls, shortfall):
    await agent.rule(require=("pytest",))
    for command, output in calls:
        await agent.runs(command, output)
    answer = await agent.hook("Stop")
    assert f"`pytest` {shortfall}" in answer["reason"] if shortfall else answer == {}


async def test_the_agent_is_sent_back_once_and_then_the_user_is_told(agent):
    await agent.rule(require=("./check",))
    await agent.runs("./generate", writes="made.py")
    await agent.runs("./check", fails=True)
    assert await agent.hook("Stop", background_tasks=[{"type": "subagent"}]) == {}
    assert (await agent.hook("Stop"))["decision"] == "block"
    second = await agent.hook("Stop")
    assert list(second) == ["systemMessage"] and "`./check` failed" in second["systemMessage"]
    assert await agent.hook("Stop") == {}


async def test_an_interrupted_turns_edits_do_not_hold_up_the_next(agent):
    await agent.rule(require=("pytest",))
    await agent.runs(EDIT, writes="calc.py")
    await agent.hook("UserPromptSubmit", prompt="What does add do?")
    assert await agent.hook("Stop") == {}


async def test_an_agent_that_cannot_go_on_is_not_sent_back(agent, workspace):
    rule = await agent.rule(require=("pytest",))
    await agent.runs(EDIT, writes="calc.py")
    answer = await agent.hook("Stop", takes_text=False)
    assert [*answer] == ["systemMessage"] and "the agent has stopped, but `pytest`" in answer["systemMessage"]
    record = await queries.get_record(workspace, rule.id)
    assert AuditAction.ENFORCED not in [each.act for each in record.trail]
