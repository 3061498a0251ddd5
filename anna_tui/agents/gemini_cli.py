"""Gemini CLI's profile."""

from anna_tui.agents.profile import (
    CommandFiles,
    CompactionRule,
    Delegation,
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

HOME = UserFolder("GEMINI_CLI_HOME", "", below=".gemini")

PROFILE = Profile(
    name="gemini-cli",
    title="Gemini CLI",
    command="gemini",
    install_command="npm install -g @google/gemini-cli",
    shell_mark="GEMINI_CLI",
    headers=RequestHeaders(user_agents=("GeminiCLI", "proxy_client=geminicli")),
    turn_test=TurnTest.TOOLS,
    folder_lines=(
        FolderLine(
            FolderPlace.PREAMBLE,
            r"\A(?:<session_context>|This is the Gemini CLI\.)(?:.*\n){1,8}?"
            r"(?:- \*\*Workspace Directories:\*\*\n +- |I'm currently working in the directory: )(.+)",
        ),
    ),
    markers=Markers(
        tags=("hook_context",),
        reminders=(
            r"I ran the following shell command:\n```|System: P(?:lease continue|otential loop)|\[System: ",
            r"Here is (?:a summary of changes in )?the user's editor context",
            r"You are an AI agent that brings the power of Gemini",
        ),
        attachments=("--- Content from referenced files ---",),
        summary_instructions=("<state_snapshot>",),
    ),
    tools=Tools(
        names={
            ToolKind.READ: "read_file",
            ToolKind.SEARCH: "glob list_directory grep_search search_file_content",
            ToolKind.EDIT: "replace",
            ToolKind.WRITE: "write_file",
            ToolKind.SHELL: "run_shell_command",
            ToolKind.SET_STEPS: "write_todos",
            ToolKind.PROPOSE_PLAN: "exit_plan_mode",
            ToolKind.ASK: "ask_user",
            ToolKind.DELEGATE: "delegate_to_agent invoke_agent",
        },
        stops={
            Stop.DECLINED: (r"\[Operation Cancelled\]|Tool execution cancell?ed|User did not allow"),
            Stop.REFUSED: (
                r'Path not in workspace|Tool "\w+" not found|Command rejected|Tool execution (?:denied|for)'
            ),
        },
        edit_failures=(r"Error\b|Failed to |No changes (?:to|required)|params must|File path must"),
    ),
    delegation=Delegation(start_tool="invoke_agent", task_argument="prompt", finish_tool="complete_task"),
    compaction=CompactionRule(share=0.5, windows=(("gemma-4", 256_000), ("", 1_048_576))),
    command_files=(
        CommandFiles(("commands/**/*.toml",), (HOME,), (".gemini",)),
        CommandFiles(("extensions/*/commands/**/*.toml",), (HOME,)),
    ),
    names_its_session=False,
    makes_call_ids=True,
)
