"""Claude Code's profile."""

from anna_tui.agents.profile import (
    CompactionRule,
    FolderLine,
    FolderPlace,
    HeaderPattern,
    Kept,
    Markers,
    Profile,
    RequestHeaders,
    Tools,
    TurnTest,
)
from anna_tui.model.tools import Stop, ToolKind
from anna_tui.model.turns import Purpose
from anna_tui.paths import UserFolder

HOME = UserFolder("CLAUDE_CONFIG_DIR", ".claude")
_CLASS = "x-claude-code-request-class"  # sent only with CLAUDE_CODE_GATEWAY_HINT_HEADERS
_ENVIRONMENT = (
    r"# Environment\nYou have been invoked in the following environment: ?\n"
    r" - Primary working directory: (.+)"
)

PROFILE = Profile(
    name="claude-code",
    title="Claude Code",
    command="claude",
    install_command="npm install -g @anthropic-ai/claude-code",
    shell_mark="CLAUDE_CODE_SESSION_ID",
    headers=RequestHeaders(
        user_agents=("claude-cli",),
        session=("x-claude-code-session-id",),
        subagent=("x-claude-code-agent-id",),
        purposes=(
            (HeaderPattern(_CLASS, "^compaction$"), Purpose.COMPACTION),
            (HeaderPattern(_CLASS, "^auxiliary$"), Purpose.SIDE),
            (HeaderPattern(_CLASS, "."), Purpose.TURN),
        ),
        compacted=HeaderPattern("x-claude-code-context-compacted"),
        headless=HeaderPattern("user-agent", "sdk-cli"),
    ),
    turn_test=TurnTest.PROMPT,
    folder_lines=(
        FolderLine(FolderPlace.REMINDER, _ENVIRONMENT),
        FolderLine(FolderPlace.SYSTEM_PROMPT, _ENVIRONMENT),
        FolderLine(FolderPlace.SYSTEM_PROMPT, r"<env>\n *Working directory: (.+)"),
    ),
    markers=Markers(
        tags=(
            "system-(?:reminder|note)",
            "local-command-|command-(?:name|message)|bash-(?:input|std|exit)",
            "task-notification|(?:teammate|agent|cross-session)-message|channel source=",
            "ide_|user-(?:prompt-submit-hook|memory-input)",
        ),
        reminders=(
            r"Caveat: The messages below|\[Request interrupted|\[SYSTEM NOTIFICATION|\[Image:? source: ",
            r"[A-Z][\w:]+ hook (?:feedback|success|blocking error|additional context)\b.{0,99}:\s",
            r"Base directory for this skill: |\(Re-invocation of /|The user just ran /|Goal check-in: ",
            r"(?:Another Claude session|A peer session|The coordinator) sent a message",
            r"A background agent completed a task|A session-scoped Stop hook is now active",
            r"Continue from where you left off\.$|Your response was cut off because",
            r"Your tool call was malformed|\[Your previous response had no visible output|Tool loaded\.$",
        ),
        events=(
            "<(?:local-command-|command-(?:name|message)|bash-(?:input|std|exit)|task-notification|ide_)",
            r"Caveat: The messages below|\[Request interrupted|\[Image:? source: |The user just ran /",
        ),
        summaries=("This session is being continued from",),
        summary_requests=("create a detailed summary of",),
        side_questions=("This is a side question", r"\[SUGGESTION MODE", "The user stepped away"),
    ),
    tools=Tools(
        names={
            ToolKind.READ: "read notebookread",
            ToolKind.SEARCH: "grep glob ls",
            ToolKind.EDIT: "edit multiedit",
            ToolKind.WRITE: "write",
            ToolKind.EDIT_NOTEBOOK: "notebookedit",
            ToolKind.SHELL: "bash",
            ToolKind.POLL: "bashoutput taskoutput tasklist",
            ToolKind.SET_STEPS: "todowrite",
            ToolKind.ADD_STEP: "taskcreate",
            ToolKind.UPDATE_STEP: "taskupdate",
            ToolKind.PROPOSE_PLAN: "exitplanmode exit_plan_mode",
            ToolKind.ASK: "askuserquestion",
            ToolKind.DELEGATE: "task agent",
            ToolKind.HOSTED: "web_search",
        },
        stops={
            Stop.DECLINED: (r"(?:Error: )?The user doesn't want|\[Request interrupted"),
            Stop.SKIPPED: (r"(?:<tool_use_error>)?(?:Cancelled: |Sibling tool call errored)"),
            Stop.REFUSED: (
                r"<tool_use_error>|(?:Hook )?PreToolUse:|Permission (?:to use|for this)"
                r"|This command requires approval|Claude requested permissions"
            ),
        },
    ),
    compaction=CompactionRule(
        reserve=20_000,
        margin=13_000,
        windows=((r"claude-(?:3|[a-z]+-4(?![-.][7-9]\b))", 200_000),),  # up to 4.6
        tuned_windows=(("claude-", 400_000),),
        asks_for_window=True,
        keeps=Kept.TASK_IN_SUMMARY,
    ),
    mcp_call_field="claudecode/toolUseId",  # its session variable is wrong after --continue
    client_certificate_variables=(
        "CLAUDE_CODE_CLIENT_CERT",
        "CLAUDE_CODE_CLIENT_KEY",
        "CLAUDE_CODE_CLIENT_KEY_PASSPHRASE",
    ),
)
