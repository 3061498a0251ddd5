"""Codex's profile."""

from anna_tui.agents.profile import (
    CommandFiles,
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

HOME = UserFolder("CODEX_HOME", ".codex")
USABLE_SHARE = 0.95
"""The share of a model's window that Codex states as its own."""
COMPACTION_SHARE = 0.9
_METADATA = "x-codex-turn-metadata"

PROFILE = Profile(
    name="codex",
    title="Codex",
    command="codex",
    install_command="npm install -g @openai/codex",
    shell_mark="CODEX_THREAD_ID",
    headers=RequestHeaders(
        session=("thread-id", "session-id", "session_id"),
        session_is_generic=True,
        parent=("x-codex-parent-thread-id", "session-id"),
        purposes=(
            (HeaderPattern(_METADATA, "^compaction$", field="request_kind"), Purpose.COMPACTION),
            (HeaderPattern(_METADATA, "^thread_title$", field="thread_source"), Purpose.SIDE),
            (HeaderPattern(_METADATA, "^turn$", field="request_kind"), Purpose.TURN),
            (HeaderPattern(_METADATA, ".", field="request_kind"), Purpose.SIDE),
        ),
        headless=HeaderPattern("originator", "^codex_exec$"),
    ),
    turn_test=TurnTest.PROMPT,
    folder_lines=(
        FolderLine(FolderPlace.BEFORE_PROMPT, r"(?s)\A\s*<environment_context>.*?<cwd>([^<\n]+)</cwd>"),
    ),
    markers=Markers(
        tags=(
            "environment_context|user_(?:instructions|shell_command|action)|turn_aborted",
            "subagent_notification|recommended_plugins|codex_|hook_prompt|(?:skill|heartbeat|stdin)>",
        ),
        reminders=(r"# AGENTS\.md instructions", r"Generate a file named AGENTS\.md that serves"),
        events=("<(?:user_(?:shell_command|action)|turn_aborted|subagent_notification)",),
        summaries=("Another language model started",),
        summary_requests=("CONTEXT CHECKPOINT COMPACTION",),
        sandbox_rules="<permissions instructions>",
        no_escalation="Approval policy is currently never",
    ),
    tools=Tools(
        names={
            ToolKind.READ: "read_file view_image",
            ToolKind.SEARCH: "grep_files list_dir",
            ToolKind.PATCH: "apply_patch",
            ToolKind.SHELL: "shell exec exec_command shell_command local_shell",
            ToolKind.POLL: "write_stdin wait wait_agent list_agents",
            ToolKind.SET_STEPS: "update_plan",
            ToolKind.ASK: "request_user_input",
            ToolKind.DELEGATE: "spawn_agent",
            ToolKind.HOSTED: "web_search file_search image_generation",
        },
        stops={
            Stop.DECLINED: (r"(?:exec command |patch )?rejected by user|<turn_aborted>"),
            Stop.INTERRUPTED: (r"(?:Wall time:? [\d.]++ seconds\s)?aborted\b|Script terminated"),
            Stop.REFUSED: (
                r"\s*+Script error:|(?:exec command |patch )?rejected:|failed to parse function arg"
                r"|\w{1,20} failed(?: for|:).{0,400}?(?:Rejected|CreateProcess)"
            ),
        },
    ),
    compaction=CompactionRule(
        share=COMPACTION_SHARE / USABLE_SHARE,
        windows=(
            (r"gpt-6\.[12]-sol|gpt-6\.1-terra", 475_000),
            ("gpt-daybreak-red", 353_400),
            ("codex-spark", 121_600),
            ("", 258_400),
        ),
        keeps=Kept.PROMPTS,
    ),
    command_files=(CommandFiles(("prompts/*.md",), (HOME,)),),
    logs_allowances=True,
    mcp_session_field="threadId",
    script_part_prefix="exec-",
    authority_variables=("CODEX_CA_CERTIFICATE",),
)
