"""What a tool call changes: files, each once and in the order first touched, git, and the shell's folder."""

import posixpath
import re

from msgspec.structs import replace

from anna_tui.jsonio import as_objects
from anna_tui.model.changes import Change, ChangeKind
from anna_tui.model.tools import ToolKind
from anna_tui.regexes import Regex
from anna_tui.tools.call import ToolCall, first_text
from anna_tui.tools.catalog import is_edit_failure
from anna_tui.tools.edits import diffs
from anna_tui.tools.edits.commands import changes_by_command
from anna_tui.tools.edits.errors import COMMIT_FAILURE, PATCH_FAILURE
from anna_tui.tools.edits.failures import surviving
from anna_tui.tools.edits.git import subcommand
from anna_tui.tools.edits.merge import merged
from anna_tui.tools.edits.patches import codex_patch
from anna_tui.tools.outcome import ToolResult
from anna_tui.tools.paths import absolute
from anna_tui.tools.shell import Command

_OLD_TEXT = ("old_string", "oldString", "oldText", "old_str")
_NEW_TEXT = ("new_string", "newString", "newText", "new_str")
_CREATED = ("File created successfully", "Successfully created", "Created new file", "Created file ")
_COMMITTED = Regex(r"^\[[^\]\n]{1,200} [0-9a-f]{7,40}\] ", re.MULTILINE)
_SHELL_RESET = Regex(r"Shell cwd was reset to (.+)")


def intended_changes(call: ToolCall) -> list[Change]:
    """What the call would change if it succeeded."""
    patched = [change for patch in call.patches for change in codex_patch(patch, call.folder)]
    scripted = [change for step in changes_by_command(call.commands) for change in step.changes]
    return merged(_by_edit_tool(call) + patched + scripted)


def changes_of(call: ToolCall, result: ToolResult) -> list[Change]:
    """What the call did change."""
    if changes := _by_edit_tool(call):
        if result.failed or result.never_ran or is_edit_failure(result.output):
            return []
        return [replace(changes[0], way=ChangeKind.CREATE)] if result.output.startswith(_CREATED) else changes
    changes, steps = _patched(call, result), changes_by_command(call.commands)
    if any(step.changes for step in steps) and not result.never_ran:
        is_one_script = bool(call.fields) or len(steps) == 1  # JavaScript can start several
        changes += surviving(steps, result.output, is_one_script and result.is_error)
    return merged(changes + [replace(each, file=absolute(each.file, call.folder)) for each in result.applied])


def commits(call: ToolCall, result: ToolResult) -> bool:
    """Whether the call made a git commit."""
    commands = call.commands
    index = next((index for index, command in enumerate(commands) if _is_commit(command)), None)
    if index is None or result.never_ran:
        return False
    if _COMMITTED.search(result.output):
        return True
    if COMMIT_FAILURE.search(result.output):
        return False
    is_quiet = any(word.startswith(("-q", "--quiet")) for word in commands[index].words)
    was_reached = all(command.program in ("cd", "git") for command in commands[:index])
    return not result.is_error or (is_quiet and was_reached and index < len(commands) - 1)


def folder_after(call: ToolCall, result: ToolResult, folder: str) -> str:
    """The shell's folder after a call.

    Only Claude Code's shell stays where a command leaves it, and only if that succeeds in the foreground.
    """
    if call.tool != "bash" or not call.commands:
        return folder
    if reset := _SHELL_RESET.search(result.output[-300:]):
        return absolute(reset[1].strip(), "")
    moved = call.commands[-1].shell_folder
    is_unsure = "$" in moved or "(cd " in call.script or "cd:" in result.output[:200]
    return folder if is_unsure or result.is_error or result.stop or result.jobs else moved


def _is_commit(command: Command) -> bool:
    return (
        command.program == "git"
        and subcommand(command).program == "commit"
        and "--dry-run" not in command.words
    )


def _by_edit_tool(call: ToolCall) -> list[Change]:
    """The change by one of the agents' own tools for editing or writing a file."""
    match call.kind:
        case ToolKind.EDIT:
            pairs = [
                (first_text(edit, *_OLD_TEXT), first_text(edit, *_NEW_TEXT))
                for edit in as_objects(call.fields.get("edits")) or [call.fields]
            ]
            # Replacing nothing is how these tools make a file.
            way = ChangeKind.MODIFY if pairs[0][0] else ChangeKind.CREATE
            diff = diffs.joined(diffs.replaced(old, new) for old, new in pairs)
        case ToolKind.WRITE:
            way, diff = ChangeKind.WRITE, diffs.added(first_text(call.fields, "content", "file_text"))
        case ToolKind.EDIT_NOTEBOOK:
            source = "" if call.fields.get("edit_mode") == "delete" else first_text(call.fields, "new_source")
            way, diff = ChangeKind.MODIFY, diffs.added(source) or "$ NotebookEdit"
        case _:
            return []
    is_change = call.path and (diff or way is ChangeKind.WRITE)
    return [Change(absolute(call.path, call.folder), way, diff)] if is_change else []


def _patched(call: ToolCall, result: ToolResult) -> list[Change]:
    """The changes by the call's patches. A script stops at one that fails, and those before it stand."""
    patches = [list(codex_patch(patch, call.folder)) for patch in call.patches]
    if patches and (failure := PATCH_FAILURE.search(result.output)):
        words = {posixpath.basename(word.rstrip(":")) for word in failure[0].split()}
        named = (
            i for i, patch in enumerate(patches) if any(posixpath.basename(c.file) in words for c in patch)
        )
        del patches[next(named, 0) :]
    elif result.failed or result.never_ran or (result.exit_code and not call.commands):
        return []
    return [change for patch in patches for change in patch]
