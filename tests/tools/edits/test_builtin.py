"""Edit tools and patch tools."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from anna_tui.model.changes import Change, ChangeKind
from anna_tui.tools.call import read_call
from anna_tui.tools.edits.detect import changes_of, intended_changes
from anna_tui.tools.edits.diffs import replaced
from anna_tui.tools.outcome import read_result

EDIT = {"file_path": "/shop/a.py", "old_string": "x = 1", "new_string": "x = 2"}
EDITED = Change("/shop/a.py", ChangeKind.MODIFY, "-x = 1\n+x = 2")
PATCH = "*** Begin Patch\n*** Update File: a.py\n@@\n-x = 1\n+x = 2\n*** End Patch"
MISMATCH = "apply_patch verification failed: Failed to find expected lines in /shop/{}:\nx = 1"


def changes(tool, arguments, output="", failed=False):
    return changes_of(read_call(tool, arguments, "/shop"), read_result(output, failed))


def script(*patches):
    return "\n".join(f"text(await tools.apply_patch({json.dumps(patch)}));" for patch in patches)


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("Edit", EDIT),
        ("replace", EDIT),
        ("edit", {"filePath": "a.py", "oldString": "x = 1", "newString": "x = 2"}),
        ("apply_patch", PATCH),
        ("apply_patch", PATCH.replace("\n", "\r\n")),
        ("apply_patch", {"patchText": PATCH}),
        ("shell", {"command": ["apply_patch", PATCH]}),
        ("exec_command", {"cmd": f"apply_patch <<'E'\n{PATCH}\nE"}),
        ("exec", script(PATCH)),
    ],
)
def test_every_agent_makes_the_same_edit(tool, arguments):
    assert changes(tool, arguments) == intended_changes(read_call(tool, arguments, "/shop")) == [EDITED]


@pytest.mark.parametrize(
    ("tool", "arguments", "output", "failed"),
    [
        ("Edit", EDIT, "Something went wrong", True),
        ("Edit", EDIT, "<tool_use_error>String to replace not found", False),
        ("Edit", EDIT | {"new_string": "x = 1"}, "", False),
        ("replace", EDIT, "Failed to edit, 0 occurrences found", False),
        ("edit", EDIT, "Error: oldString not found in content", False),
        ("Read", EDIT, "", False),
        ("apply_patch", PATCH, MISMATCH.format("a.py"), False),
        ("apply_patch", PATCH, "patch rejected by user", False),
        ("apply_patch", PATCH, "Exit code: 1\nOutput:\nread-only", False),
        ("shell", {"command": ["apply_patch", PATCH]}, MISMATCH.format("a.py"), False),
        ("exec", script(PATCH), "Script failed\nOutput:\n\nScript error:\nSyntaxError", False),
        ("Bash", {"command": "rm a.py; ls"}, "The user doesn't want to proceed with this tool use.", True),
    ],
)
def test_a_failed_call_is_no_edit(tool, arguments, output, failed):
    assert changes(tool, arguments, output, failed) == []


def test_patches_before_a_failed_one_stand():
    source = script(PATCH, PATCH.replace("a.py", "b.py"), PATCH.replace("a.py", "c.py"))
    assert changes("exec", source, "Script failed\nOutput:\nScript error:\n" + MISMATCH.format("b.py")) == [
        EDITED
    ]


@pytest.mark.parametrize(
    ("tool", "output", "way"),
    [
        ("Write", "File created successfully at: /shop/a.py", ChangeKind.CREATE),
        ("Write", "The file /shop/a.py has been updated.", ChangeKind.WRITE),
        ("write_file", "Successfully created and wrote to new file: /shop/a.py.", ChangeKind.CREATE),
    ],
)
def test_the_result_tells_whether_a_file_is_new(tool, output, way):
    assert changes(tool, {"file_path": "a.py", "content": "a\n\nb\n"}, output) == [
        Change("/shop/a.py", way, "+a\n+\n+b")
    ]


def test_several_edits_make_one_change():
    edits = [{"old_string": "a\nb", "new_string": "a\nc"}, {"old_string": "d", "new_string": ""}]
    assert changes("MultiEdit", {"file_path": "a.py", "edits": edits})[0].diff == " a\n-b\n+c\n@@\n-d"


def test_a_notebook_cell():
    [change] = changes("NotebookEdit", {"notebook_path": "a.ipynb", "new_source": "plot()"})
    assert change == Change("/shop/a.ipynb", ChangeKind.MODIFY, "+plot()")


def test_every_section_of_a_patch():
    patch = (
        "*** Begin Patch\n*** Add File: new.py\n+a\n*** Delete File: old.py\n"
        "*** Update File: a.py\n*** Move to: b.py\n@@ def f():\n x\n-y\n+z\n*** End of File\n*** End Patch"
    )
    assert changes("apply_patch", patch) == [
        Change("/shop/new.py", ChangeKind.CREATE, "+a"),
        Change("/shop/old.py", ChangeKind.DELETE, "$ rm old.py"),
        Change("/shop/a.py", ChangeKind.MOVE, "$ mv a.py b.py"),
        Change("/shop/b.py", ChangeKind.MOVE, "@@ def f():\n x\n-y\n+z"),
    ]


@pytest.mark.parametrize("size", [40, 40_000])
def test_a_diff_holds_only_what_changed(size):
    lines = [str(number) for number in range(size)]
    diff = replaced("\n".join(lines), "\n".join([*lines[:9], "new", *lines[9:-9], *lines[-8:]]))
    change = Change("", ChangeKind.MODIFY, diff)
    assert (change.added, change.removed) == (["new"], [lines[-9]])
    assert diff.count("\n") < 16


@given(st.lists(st.sampled_from("abc+-@")), st.lists(st.sampled_from("abc+-@")))
def test_a_diff_accounts_for_every_line(old, new):
    change = Change("", ChangeKind.MODIFY, replaced("\n".join(old), "\n".join(new)))
    assert sorted(old + change.added) == sorted(new + change.removed)
