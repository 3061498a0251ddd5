import asyncio
import subprocess
from contextlib import asynccontextmanager

import pytest
from msgspec.structs import replace

from anna_tui import paths
from anna_tui.demo import story
from anna_tui.demo.playback import SESSION_ID, open_playback
from anna_tui.demo.repository import PYTHON
from anna_tui.demo.script import UserProof
from anna_tui.model.board import LiveStatus
from anna_tui.service.board.rows import live_rows
from anna_tui.service.context.view import view_context
from anna_tui.service.memory.queries import open_memory, what_broke
from anna_tui.service.notices import latest_notices
from anna_tui.service.proofs.plans import approve, plan_proof
from anna_tui.service.proofs.runs import prove
from anna_tui.service.reverts.apply import apply_revert
from anna_tui.service.reverts.plans import plan_revert, plan_rollback
from anna_tui.service.reviews.queries import review_of
from anna_tui.service.sessions import get_session
from anna_tui.service.steps.queries import gaps_of, steps_of
from anna_tui.service.workspace import open_workspace

pytestmark = pytest.mark.slow


@pytest.fixture
def demo(tmp_path):
    @asynccontextmanager
    async def play():
        async with open_workspace() as workspace, open_playback(workspace, tmp_path) as playback:
            yield workspace, playback

    return play


async def play(playback, acts):
    return [caption for act in acts if (caption := await playback.play(act))]


def around_the_proof(playback):
    at = [type(act) for act in playback.acts].index(UserProof)
    return playback.acts[:at], playback.acts[at:]


async def breakages(workspace):
    project, _ = await open_memory(workspace, session_name=SESSION_ID)
    found = await what_broke(workspace, project, session_id=SESSION_ID)
    return {each.span.failures[0].title or str(each.kind): each for each in found}


async def proved_files(workspace, breakage):
    await approve(workspace, plan := await plan_proof(workspace, breakage))
    proof = await prove(workspace, plan)
    assert proof.step, proof.because
    return next(step.paths for step in await steps_of(workspace, SESSION_ID) if step.id == proof.step.id)


async def test_the_story_proves_and_reverts_and_leaves_a_breakage_to_try_both_on(demo):
    async with demo() as (workspace, playback):
        project, (before, after) = playback.stage.project, around_the_proof(playback)
        await play(playback, before)
        guess = (await breakages(workspace))["test_total"].culprit
        captions = await play(playback, after)
        found, steps = await breakages(workspace), await steps_of(workspace, SESSION_ID)
        assert "Proved" in captions[0] and "data/taxes.json" in captions[0]
        assert found["test_total"].culprit.edit_id != (guess and guess.edit_id)
        assert [(step.by, *step.paths) for step in steps[3:]] == [
            ("agent", "src/order/page.py"),
            ("agent", "data/taxes.json"),
            ("agent", "tests/test_page.py"),
            ("outside", "src/order/prices.py"),
            ("anna", "data/taxes.json"),
            ("agent", "src/order/page.py"),
        ]
        assert "hook" in found and {name for name in found if not found[name].ending} == {"ci", "test_coupon"}
        review = await review_of(workspace, await get_session(workspace, SESSION_ID))
        assert [finding.kind for finding in review.findings] == ["red", "red", "assertion-changed"]
        assert not await gaps_of(workspace, SESSION_ID) and not await latest_notices(workspace)

        assert await proved_files(workspace, found["test_coupon"]) == ["src/order/page.py"]
        await apply_revert(workspace, await plan_revert(workspace, found["test_coupon"].id))
        tests = await asyncio.to_thread(
            subprocess.run, [PYTHON, "-m", "unittest"], cwd=project, capture_output=True, text=True
        )
        assert tests.returncode == 0 and "Ran 65 tests" in tests.stderr


async def test_five_agents_are_live_and_two_of_them_collide(demo):
    async with demo() as (workspace, playback):
        await play(playback, playback.acts[: 1 + len(story.MEANWHILE)])
        rows = {row.session.agent: row for row in await live_rows(workspace)}
        assert rows["opencode"].activity.status == "question" and not rows["opencode"].alerts
        assert rows["pi"].activity.status == rows["copilot"].activity.status == "done"
        for agent in ("claude-code", "codex"):
            [collision] = (alert.text for alert in rows[agent].alerts if alert.kind == "collision")
            assert "src/auth/user.py" in collision
        assert not await latest_notices(workspace)


async def test_the_enforced_rule_refuses_a_call(demo):
    async with demo() as (workspace, playback):
        *_, caption = await play(playback, [*story.LIVE[:1], *story.ORDERS[:3]])
        labels = [entry.block.features.label for entry in (await view_context(workspace, SESSION_ID)).entries]
        assert "protect `migrations/`" in caption
        assert any("anna refused this call" in label for label in labels), labels


async def test_the_rest_of_the_opening_can_follow_the_first_screen(tmp_path):
    async with open_workspace() as workspace, open_playback(workspace, tmp_path, turns=1) as playback:
        assert (await get_session(workspace, SESSION_ID)).turns == 1
        await playback.play_opening()
        view = await view_context(workspace, SESSION_ID)
        assert len(view.turns) == len(story.OPENING)
        assert [entry.block.features.label for entry in view.entries if entry.pin] == [story.RULE]


async def test_the_story_goes_on_after_whoever_is_watching_has_taken_work_back(demo):
    async with demo() as (workspace, playback):
        first = (await steps_of(workspace, SESSION_ID))[0]
        await apply_revert(workspace, await plan_rollback(workspace, first.id))
        before, after = around_the_proof(playback)
        await play(playback, before)
        script = next(s for s in await steps_of(workspace, SESSION_ID) if s.paths == ["data/taxes.json"])
        await apply_revert(workspace, await plan_revert(workspace, script.id))
        captions = await play(playback, after)
        assert "nothing to take back" in captions[1] and captions[-1] == story.ORDERS[-1].text


async def test_the_users_settings_and_ignore_rules_do_not_keep_steps_off_the_record(demo, home, tmp_path):
    paths.config_file().parent.mkdir(parents=True, exist_ok=True)
    settings = f'snapshots = false\nprivacy = "metadata"\nexcluded_projects = ["{tmp_path}"]\n'
    paths.config_file().write_text(settings)
    (home / ".config/git").mkdir(parents=True)
    (home / ".config/git/ignore").write_text("*.py\n")
    async with demo() as (workspace, _):
        assert await proved_files(workspace, (await breakages(workspace))["test_export"]) == [
            "src/auth/user.py"
        ]


async def test_without_git_it_says_so_and_plays_the_rest(demo, monkeypatch, home):
    monkeypatch.setenv("PATH", str(home))
    async with demo() as (workspace, playback):
        assert "need git. git is not installed." in playback.greetings[-1]
        assert await play(playback, playback.acts) == [story.MEANWHILE[-1].text]
        assert not await steps_of(workspace, SESSION_ID) and not await latest_notices(workspace)
        assert (await breakages(workspace))["test_export"].culprit


async def test_the_board_shows_the_agent_at_work_between_its_turns(demo):
    async with demo() as (workspace, _):
        later = replace(workspace, clock=lambda: workspace.clock() + 3)
        [row] = await live_rows(later)
        assert row.activity.status is LiveStatus.WORKING
