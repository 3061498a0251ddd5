"""Gemini CLI's profile."""

from anna_tui.agents.profile import (
    CommandFiles,
    Delegation,
    FolderLine,
    FolderPlace,
    Markers,
    Profile,
    RequestHeaders,
    TurnTest,
)
from anna_tui.paths import UserFolder

HOME = UserFolder("GEMINI_CLI_HOME", "", below=".gemini")

PROFILE = Profile(
    name="gemini-cli",
    title="Gemini CLI",
    command="gemini",
    install_command="npm install -g @google/gemini-cli",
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
    delegation=Delegation(start_tool="invoke_agent", task_argument="prompt", finish_tool="complete_task"),
    command_files=(
        CommandFiles(("commands/**/*.toml",), (HOME,), (".gemini",)),
        CommandFiles(("extensions/*/commands/**/*.toml",), (HOME,)),
    ),
    names_its_session=False,
    makes_call_ids=True,
)
