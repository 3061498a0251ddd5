"""OpenCode's and Gemini CLI's tools, and Aider's edits and commands, which are only text."""

import json

import pytest

from anna_tui.memory.extract.aider import AiderExtractor
from anna_tui.memory.extract.cursor import BlockText, ExtractorState
from anna_tui.memory.extract.extractor import Extractor
from anna_tui.model.blocks import Content
from anna_tui.model.changes import ChangeKind
from anna_tui.model.checks import RunStatus
from anna_tui.model.memory import Checkout, Origin
from anna_tui.model.parts import Kind, Role
from anna_tui.tools.edits.aider import edits_in
from anna_tui.tools.outcome import read_stored_result

RED = "FAILED tests/test_cart.py::test_total - assert 1 == 2\n1 failed, 2 passed in 0.02s\n"
RAN = f"I ran this command:\n\npytest -q\n\nAnd got this output:\n\n{RED}\n"


def block(file, old, new):
    return f"{file}\n```python\n<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE\n```\n"


def mismatch(file, old, new, others=0):
    text = (
        "# 1 SEARCH/REPLACE block failed to match!\n\n"
        f"## SearchReplaceNoExactMatch: This SEARCH block failed to exactly match lines in {file}\n"
        f"<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE\n\n"
    )
    return text + f"# The other {others} SEARCH/REPLACE block were applied successfully.\n" * bool(others)


class Chat:
    def __init__(self, agent):
        self.agent, self.number = agent, 0
        extractor_type = AiderExtractor if agent == "aider" else Extractor
        self.extractor = extractor_type(ExtractorState(Checkout("/shop", "/shop"), "/shop"))
        self.found = self.extractor.findings

    def add(self, role, text, kind=Kind.MESSAGE, raw=None, tool=None, call_id=None):
        self.number = number = self.number + 1
        origin = Origin(float(number), "s", number, f"b{number}", call_id, 1, self.agent, "model")
        self.extractor.read(BlockText(origin, kind, role, tool, Content(text, json.dumps(raw or {}))))

    def use(self, tool, arguments, output, **raw):
        self.add(Role.ASSISTANT, "", Kind.TOOL_CALL, {"input": arguments}, tool, "call")
        self.add(Role.USER, output, Kind.TOOL_RESULT, raw, None, "call")

    @property
    def edits(self):
        return [(edit.change.file, edit.change.diff) for edit in self.found.edits]


@pytest.mark.parametrize(
    ("text", "output", "code"),
    [
        ("Output: a\nb\nExit Code: 2\nProcess Group PGID: 7", "a\nb\n", 2),
        ("Output: (empty)\nProcess Group PGID: 7", "\n", 0),
        ("Output: Error: no\nError: really\nExit Code: 1", "Error: no\nError: really\n", 1),
        ("Output: a\nSignal: 9\nProcess Group PGID: 7", "a\n", None),
        ('<untrusted_context source="shell">\nOutput: a\nExit Code: 1\n</untrusted_context>', "a\n", 1),
        (
            "Command: ls\nDirectory: (root)\nOutput: a\nError: (none)\nExit Code: 0\nSignal: 0"
            "\nBackground PIDs: (none)\nProcess Group PGID: 7",
            "a\n",
            0,
        ),
        ("Output: of another agent's command", "Output: of another agent's command", None),
    ],
)
def test_gemini_s_wrapper_is_taken_off_a_command_s_output(text, output, code):
    result = read_stored_result(text, {})
    assert (result.output, result.exit_code) == (output, code)


def test_gemini_s_edits_count_unless_they_fail():
    chat, edit = Chat("gemini-cli"), {"file_path": "a.py", "old_string": "x", "new_string": "y"}
    chat.use("replace", edit, "Failed to edit, 0 occurrences found for old_string in a.py.")
    chat.use("replace", edit, "Out of luck", functionResponse={"response": {"error": "Out of luck"}})
    chat.use("replace", edit, "Successfully modified file: /shop/a.py (1 replacements).")
    chat.use(
        "write_file", {"file_path": "b.py", "content": "z"}, "Successfully created and wrote to new file"
    )
    chat.use("run_shell_command", {"command": "pytest", "dir_path": "api"}, f"Output: {RED}\nExit Code: 1")
    assert chat.edits == [("a.py", "-x\n+y"), ("b.py", "+z")]
    [run] = chat.found.runs.values()
    assert (run.report.status, run.report.folder, len(run.report.failures)) == (RunStatus.FAILED, "api", 1)


@pytest.mark.parametrize(
    "complaint",
    [
        "Could not find oldString in the file. It must match exactly.",
        "Found multiple matches for oldString.",
        "File /shop/my code/a.py not found",
        "File /shop/a.py has been modified since it was last read.",
        "The edit tool was called with invalid arguments: filePath.",
        "The user rejected permission to use this specific tool call.",
        "[Tool execution was interrupted]",
    ],
)
def test_opencode_s_failed_edit_is_no_edit(complaint):
    chat = Chat("opencode")
    chat.use("edit", {"filePath": "/shop/a.py", "oldString": "x", "newString": "y"}, complaint)
    assert chat.edits == []


def test_opencode_s_shell_starts_afresh_and_its_store_knows_the_exit_code():
    chat = Chat("opencode")
    chat.use("bash", {"command": "cd api && ls"}, "a.py")
    chat.use("bash", {"command": "echo 1 > a.py"}, "", exit_code=0)
    chat.use("bash", {"command": "sed -i s/1/2/ b.py"}, "", exit_code=2)
    assert [file for file, _ in chat.edits] == ["a.py"]


@pytest.mark.parametrize(
    ("reply", "file", "way", "diff"),
    [
        (block("src/a.py", "x", "y"), "src/a.py", ChangeKind.MODIFY, "-x\n+y"),
        (block("**my code/größe.py**", "x", "y"), "my code/größe.py", ChangeKind.MODIFY, "-x\n+y"),
        (
            "```\nMakefile\n<<<<<<< SEARCH\n=======\nall:\n>>>>>>> REPLACE\n```",
            "Makefile",
            ChangeKind.CREATE,
            "+all:",
        ),
        (
            "```diff\n--- a/a.py\n+++ b/a.py\n@@ ... @@\n k\n-x\n+y\n```",
            "a.py",
            ChangeKind.MODIFY,
            " k\n-x\n+y",
        ),
        ("```diff\n--- /dev/null\n+++ n.py\n@@ ... @@\n+y\n```", "n.py", ChangeKind.CREATE, "+y"),
        ("Here it is.\n\na.py\n```python\ny = 2\n```", "a.py", ChangeKind.WRITE, "+y = 2"),
    ],
)
def test_each_of_aider_s_edit_formats_is_read(reply, file, way, diff):
    assert [(edit.file, edit.way, edit.diff) for edit in edits_in(reply, True)] == [(file, way, diff)]


def test_a_listing_is_an_edit_only_where_aider_asks_for_whole_files():
    for prompt, edits in (
        ("Use *SEARCH/REPLACE* blocks.", []),
        ("Return a *file listing*.", [("a.py", "+y")]),
    ):
        chat = Chat("aider")
        chat.add(Role.SYSTEM, prompt, Kind.SYSTEM)
        chat.add(Role.ASSISTANT, "Look at a.py:\n```\nx\n```\n\na.py\n```\ny\n```")
        assert chat.edits == edits


def test_aider_s_edit_and_its_test_run_are_noticed_once_each():
    chat = Chat("aider")
    chat.add(Role.USER, "Round the total")
    chat.add(Role.ASSISTANT, "I will round it.\n\n" + block("cart.py", "x", "y"))
    chat.add(Role.USER, "I committed the changes with git hash 1a2b3c4 & commit msg: fix: round")
    chat.add(Role.USER, RAN)
    chat.add(Role.ASSISTANT, "Ok.")
    chat.add(Role.USER, RAN)
    [edit], [run], [task] = chat.found.edits, chat.found.runs.values(), chat.found.tasks.values()
    assert (edit.change.file, edit.reason, edit.task_id) == ("cart.py", "I will round it.", task.id)
    assert (run.command, run.report.status, task.request) == (
        "pytest -q",
        RunStatus.FAILED,
        "Round the total",
    )


@pytest.mark.parametrize(
    ("report", "edits"),
    [
        (mismatch("b.py", "p", "q", others=1), [("a.py", "-x\n+y")]),
        (mismatch("a.py", "x", "y") + mismatch("b.py", "p", "q"), []),
        ("a.py\n<<<<<<< SEARCH\n^^^ Expected `=======`", []),
    ],
)
def test_a_block_that_failed_to_apply_is_withdrawn(report, edits):
    chat = Chat("aider")
    chat.add(Role.USER, "Round the total")
    chat.add(Role.ASSISTANT, block("a.py", "x", "y") + block("b.py", "p", "q"))
    assumed = {edit.id for edit in chat.found.edits}
    chat.add(Role.USER, report)
    [task] = chat.found.tasks.values()
    assert (chat.edits, task.edits, set(chat.found.withdrawn)) == (edits, len(edits), assumed)


def test_a_hunk_that_failed_to_apply_is_withdrawn():
    chat = Chat("aider")
    chat.add(Role.ASSISTANT, "```diff\n--- a.py\n+++ a.py\n@@ ... @@\n-x\n+y\n@@ ... @@\n-p\n+q\n```")
    chat.add(Role.USER, "UnifiedDiffNoMatch: hunk failed to apply!\n\na.py does not contain:\n```\np\n```\n")
    assert chat.edits == [("a.py", "-x\n+y")]


def test_in_a_history_only_the_edits_that_were_applied_count():
    chat = Chat("aider")
    chat.add(Role.ASSISTANT, block("a.py", "x", "y") + block("b.py", "p", "q"), raw={"logged": True})
    assert chat.edits == []
    chat.add(Role.USER, "Applied edit to src/a.py\nCommit 1a2b3c4 fix", Kind.TOOL_RESULT)
    assert chat.edits == [("src/a.py", "-x\n+y")]


def test_the_output_of_commands_that_the_model_suggested_is_read():
    chat = Chat("aider")
    chat.add(Role.USER, f"Output from ls\na.py\nOutput from pytest -q\n{RED}\n")
    assert [run.report.status for run in chat.found.runs.values()] == [RunStatus.FAILED]
    assert not chat.found.tasks
