"""GitHub Copilot CLI's profile."""

from anna_tui.agents.hooks import HookDialect
from anna_tui.agents.profile import (
    CompactionRule,
    FolderLine,
    FolderPlace,
    HeaderPattern,
    Markers,
    Profile,
    RequestHeaders,
    SessionLine,
    Tools,
    TurnTest,
)
from anna_tui.model.tools import Stop, ToolKind
from anna_tui.model.turns import Purpose
from anna_tui.paths import UserFolder

HOME = UserFolder("COPILOT_HOME", ".copilot")
SESSIONS, EVENTS = "session-state", "events.jsonl"
INTERRUPTED = "The execution of this tool, or a previous tool was interrupted."
_INTERACTION = "x-interaction-type"

# Its hooks can also take Claude Code's form, but then they misname its tools: a patch comes as `Edit`.
_HOOKS = HookDialect(
    events={
        "sessionStart": "SessionStart",
        "subagentStart": "SubagentStart",
        "userPromptSubmitted": "UserPromptSubmit",
        "preToolUse": "PreToolUse",
        "postToolUse": "PostToolUse",
        "postToolUseFailure": "PostToolUseFailure",
        "preCompact": "PreCompact",
        "agentStop": "Stop",
        "sessionEnd": "Ready",  # the only one that is called in a run without a prompt
    },
    fields={
        "session_id": "sessionId",
        "agent_id": "agentId",
        "parent_agent_id": "parentAgentId",
        "tool_name": "toolName",
        "tool_input": "toolArgs",
        "tool_response": "toolResult.textResultForLlm",
    },
    transcript=(HOME, f"{SESSIONS}/{{}}/{EVENTS}"),
    names_calls=False,
    context_path="additionalContext",
    # At these, text would pass for the sub-agent's task, be ignored, or make a message of its own, which
    # strict providers refuse and the transcript lacks.
    mute_events=("SubagentStart", "PreCompact", "SessionStart", "PostToolUseFailure"),
    denial=("permissionDecision", "permissionDecisionReason"),
    prints_progress=True,
    resubmits_reason=True,
)

PROFILE = Profile(
    name="copilot",
    title="Copilot CLI",
    command="copilot",
    install_command="npm install -g @github/copilot",
    shell_mark="COPILOT_AGENT_SESSION_ID",
    headers=RequestHeaders(purposes=((HeaderPattern(_INTERACTION, "compaction$"), Purpose.COMPACTION),)),
    session_line=SessionLine(
        rf"<session_context>\nSession folder: .*/{SESSIONS}/([\w-]+)\n",
        subagent=HeaderPattern(_INTERACTION, "subagent$"),
    ),
    turn_test=TurnTest.TOOLS,
    folder_lines=(
        FolderLine(
            FolderPlace.SYSTEM_PROMPT, r"<environment_context>\n.*\n\* Current working directory: (.+)"
        ),
    ),
    markers=Markers(
        stamps=(r"<current_datetime>[^<]*</current_datetime>(?:\s*<\w+_notice>(?s:.*?)</\w+_notice>)*",),
        tags=(
            "system_(?:reminder|notification)|(?:context_window_)?reminder>|skill-context",
            "tagged_files|github_references|(?:mode|tools)_changed_notice",
        ),
        reminders=("You have not yet marked the task as complete",),
        events=("<system_notification",),
        summaries=("Some of the conversation history has been summarized",),
    ),
    tools=Tools(
        names={
            ToolKind.READ: "view",
            ToolKind.SEARCH: "grep rg glob",
            ToolKind.EDIT: "edit",
            ToolKind.WRITE: "create",
            ToolKind.PATCH: "apply_patch",
            ToolKind.SHELL: "bash",
            ToolKind.POLL: "read_bash list_bash read_agent list_agents",
            ToolKind.PROPOSE_PLAN: "exit_plan_mode",
            ToolKind.ASK: "ask_user",
            ToolKind.DELEGATE: "task",
        },
        harmless="sql session_store_sql stop_bash write_agent task_complete fetch_copilot_cli_documentation",
        stops={
            Stop.DECLINED: (
                r"The user rejected this tool call|The tool execution was denied by the user"
                r"|The execution of this tool, or a previous tool was interrupted"
            ),
            Stop.REFUSED: r"Denied by preToolUse hook|Permission denied (?:because no|and could not)",
        },
        edit_failures=(
            r"(?:No|Multiple) match(?:es)? found|Invalid inputs: |Parent directory .{0,300}does not exist"
            r"|Path (?:.{1,300} )?(?:already exists|does not exist)"
        ),
        footers=(
            r"<(?:shellId: \S+ completed|exited) with exit code (?P<code>-?\d{1,4})>",
            r"<command (?:started in (?:detached )?background )?with shellId: (?P<job>[^\s>]+)[^\n]*",
        ),
        hook_notes=(r'\n\nTool "[^"\n]{1,200}" succeeded\. Additional guidance from postToolUse hooks:\n',),
    ),
    hooks=_HOOKS,
    compaction=CompactionRule(share=0.8),
    resets_shell_folder=True,
)
