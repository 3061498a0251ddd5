"""OpenCode's profile."""

from anna_tui.agents.profile import (
    CommandFiles,
    CompactionRule,
    FolderLine,
    FolderPlace,
    Markers,
    Profile,
    RequestHeaders,
    Tools,
    TurnTest,
)
from anna_tui.model.tools import Stop, ToolKind
from anna_tui.paths import UserFolder

DATA = UserFolder("XDG_DATA_HOME", ".local/share", below="opencode")
_USER_FOLDERS = (
    UserFolder("XDG_CONFIG_HOME", ".config", below="opencode"),
    UserFolder(None, ".opencode"),
    UserFolder("OPENCODE_CONFIG_DIR", ".opencode"),
)

PROFILE = Profile(
    name="opencode",
    title="OpenCode",
    command="opencode",
    install_command="npm install -g opencode-ai",
    shell_mark="OPENCODE",
    headers=RequestHeaders(session=("x-opencode-session-id",), parent=("x-opencode-parent-session-id",)),
    turn_test=TurnTest.TOOLS,
    folder_lines=(FolderLine(FolderPlace.SYSTEM_PROMPT, r"<env>\n *Working directory: (.+)"),),
    markers=Markers(
        reminders=(
            r"Continue if you have next steps, or stop and ask|The following tool was executed by the user",
            r"Called the Read tool with the following input: |Read tool failed to read ",
            r"<path>.*</path>\n<type>|(?:Reading|Failed to read|\[Binary) MCP resource",
            r"Attached media from tool result:|Use the above message and context to generate a prompt",
            r"Summarize the task tool output above|The plan at \S+ has been approved, you can now",
            r"Create or update `AGENTS\.md` for this repository\.",
            r"You are a code reviewer\. Your job is to review code changes",
        ),
        file_announcements=("Called the Read tool with the following input: ", "Reading MCP resource: "),
        summary_questions=("What did we do so far?",),
        summary_instructions=("summariz(?:ation (?:assistant|agent)|ing conversations)",),
    ),
    tools=Tools(
        names={
            ToolKind.READ: "read",
            ToolKind.SEARCH: "grep glob list",
            ToolKind.EDIT: "edit multiedit",
            ToolKind.WRITE: "write",
            ToolKind.PATCH: "apply_patch patch",
            ToolKind.SHELL: "bash shell",
            ToolKind.SET_STEPS: "todowrite",
            ToolKind.ASK: "question",
            ToolKind.DELEGATE: "task subagent",
        },
        stops={
            Stop.DECLINED: (
                r"(?:Error: )?The user (?:rejected|denied)|Tool execution aborted"
                r"|\[Tool execution was interrupted"
            ),
            Stop.REFUSED: (
                r"(?:Error: )?The user has specified a rule|The \w+ tool was called with invalid arguments"
                r"|(?:Error: )?anna refused this call"
            ),
        },
        edit_failures=(
            r"Error\b|Could not find |Found \w+ matches|No changes to|You must read"
            r"|Path is a directory|Refusing |File (?:.{1,300} )?(?:not found|has been modified since)"
            r"|oldString (?:not found|and newString must|cannot be)"
        ),
    ),
    compaction=CompactionRule(
        reserve=32_000,
        windows=((r"gpt-5\.[4-9](?!-mini|-nano)", 922_000), ("gpt-5(?!.*(?:chat|spark))", 272_000)),
    ),
    command_files=(
        CommandFiles(("command*/**/*.md", "skill*/**/SKILL.md"), _USER_FOLDERS, (".opencode",)),
        CommandFiles(("opencode.json*",), _USER_FOLDERS, (".opencode", ".")),
    ),
    withholds_call_ids=True,
    flattens_history=True,
    resets_shell_folder=True,
)
