"""Plans that are only written out, and lists that are no plans."""

import pytest

from anna_tui.memory.state.written_plans import steps_in

LIST = "1. Parse the rates\n   - from the CSV\n2. **Round** them\n"


@pytest.mark.parametrize(
    "text",
    [
        f"Plan:\n{LIST}\nShall I start?",
        f"Here's my plan:\n\n{LIST}",
        f"I'll do it in two parts:\n{LIST}",
        f"## Next steps\n{LIST}",
        f"The plan was:\n1. Wait\n2. See\n\nThe new plan:\n{LIST}",
        "**To do**\n- [ ] Parse the rates\n- [ ] Round them",
        "# Plan: rates\n## Step 1: Parse the rates\n## Step 2: Round them\n## Verification\n1. Run\n2. Look",
    ],
)
def test_a_plan_gives_its_outer_steps(text):
    assert [step.text for step in steps_in(text)] == ["Parse the rates", "Round them"]


@pytest.mark.parametrize(
    "lead",
    [
        "I found two faults:",
        "Your options are:",
        "## Test plan",
        "Let me summarise what I did:",
        "Plan:\n```",
    ],
)
def test_other_lists_are_no_plan(lead):
    assert steps_in(f"{lead}\n{LIST}") == []


def test_a_ticked_box_is_done():
    steps = steps_in("Plan:\n- [x] Parse the rates\n- [ ] Round them")
    assert [step.progress for step in steps] == ["completed", "pending"]
