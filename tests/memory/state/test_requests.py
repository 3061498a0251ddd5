import pytest

from anna_tui.memory.state.requests import UserMessage, task_among

TASK = "Add coupons to the cart."


def task(*prompts, edited_after=-1):
    return prompts[
        task_among([UserMessage(2 * n, text) for n, text in enumerate(prompts)], [2 * edited_after + 1])
    ]


@pytest.mark.parametrize(
    "aside",
    [
        "btw, what does that flag do?",
        "commit and push",
        "merged",
        "option 2",
        "run the option 2",
        "not direct master",
        "no need to check anything up this folder",
        "address it then.. the thresholds",
        "yes, implement it for the staging server",
        "1. Agreed 2. Yes, follow the naming of the reviewers, and add a separate tab for the weekly figures",
        "yes, create a branch for the dashboard, the exporter, the importer, the schema and the scheduler",
        "instead of this: a list stops working. Add a livelier opening",
        "add a couple of them and verify the hook",
        "run the tests",
        "Never use tabs.",
        "address the PR feedback",
        "lint is still failing",
        "can you split that into separate commits?",
    ],
)
def test_an_aside_leaves_the_task_as_it_was(aside):
    assert task("Fix the login.", TASK, aside, "yes", aside, edited_after=1) == TASK


@pytest.mark.parametrize(
    "new", ["Now fix the login.", "Make the header sticky", "/release patch", "Fix #12", "修复 登录 页面"]
)
def test_a_new_task_takes_over_before_any_edit(new):
    assert task(TASK, new, edited_after=0) == new


def test_of_chores_alone_the_first_is_the_task():
    assert task("review the changes", "fix the findings", "commit") == "review the changes"


def test_a_question_is_the_task_if_edits_followed_or_there_is_no_other():
    question = "Why is the page slow?"
    assert task(TASK, question, "fix it", edited_after=2) == question
    assert task("What is this?", question, "ok") == question


def test_a_chores_edits_do_not_make_a_task_of_the_question_before_it():
    assert task(TASK, "what does that helper do?", "address the PR feedback", edited_after=2) == TASK
