"""pi's profile. The headers that it names are added by anna's extension."""

from anna_tui.agents.profile import (
    CommandFiles,
    CompactionRule,
    FolderLine,
    FolderPlace,
    HeaderPattern,
    Markers,
    Profile,
    RequestHeaders,
    Tools,
)
from anna_tui.model.tools import Stop, ToolKind
from anna_tui.model.turns import Purpose
from anna_tui.paths import UserFolder

HOME = UserFolder("PI_CODING_AGENT_DIR", ".pi/agent")
COMPACTED = "The conversation history before this point was compacted into the following summary:"
BRANCH_LEFT = "The following is a summary of a branch that this conversation came back from:"
_PURPOSE = "x-anna-run-purpose"
# The output comes after a command of any length, and only a text's opening is looked at.
_USERS_COMMAND = r"Ran `(?:[^`]{390}|(?s:.*)`\n(?:```\n|\(no output\)))"

PROFILE = Profile(
    name="pi",
    title="pi",
    command="pi",
    install_command="npm install -g @earendil-works/pi-coding-agent",
    shell_mark="PI_SESSION_ID",
    headers=RequestHeaders(
        session=("x-anna-run-session",),
        purposes=tuple(
            (HeaderPattern(_PURPOSE, f"^{each}$"), each) for each in (Purpose.COMPACTION, Purpose.SIDE)
        ),
        headless=HeaderPattern("x-anna-run-mode", "^(?:print|json)$"),
        window="x-anna-run-window",
    ),
    # The last, since instruction files come before it.
    folder_lines=(FolderLine(FolderPlace.SYSTEM_PROMPT, r"\A(?s:.*)\n\n<cwd>\n(.+)\n</cwd>"),),
    markers=Markers(
        tags=('(?:skill|file) name="',),
        reminders=(_USERS_COMMAND, BRANCH_LEFT),
        events=(_USERS_COMMAND, BRANCH_LEFT),
        summaries=(COMPACTED,),
    ),
    tools=Tools(
        names={
            ToolKind.READ: "read",
            ToolKind.SEARCH: "grep find ls",
            ToolKind.EDIT: "edit",
            ToolKind.WRITE: "write",
            ToolKind.SHELL: "bash",
        },
        stops={
            Stop.DECLINED: r"Operation aborted\Z",
            Stop.SKIPPED: r'No result provided\Z|Tool call "[\w-]+" was not executed',
            Stop.REFUSED: (
                r"PreToolUse:|Tool execution was blocked|Tool [\w-]+ not found\Z|Validation failed for tool "
            ),
        },
        edit_failures=(
            r"Could not (?:find|edit) |Found \d+ occurrences|No changes made to |Edit tool input is invalid"
            r"|(?:edits\[\d+\]\.)?oldText must not|edits\[\d+\] and edits\[\d+\] overlap"
        ),
        footers=(
            r"(?:\A|\n\n)(?P<failure>Command )"
            r"(?:exited with code (?P<code>\d{1,4})|aborted|terminated without an exit code)",
        ),
    ),
    compaction=CompactionRule(reserve=16_384),
    command_files=(CommandFiles(("prompts/*.md",), (HOME,), (".pi",)),),
    makes_call_ids=True,  # where Google gives none
    flattens_history=True,
    resets_shell_folder=True,
)
