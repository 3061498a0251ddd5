"""The fields of a profile: what anna knows about one agent, as data."""

import re
from collections.abc import Mapping
from enum import Enum, auto

from msgspec import Struct

from anna_tui.agents.hooks import HookDialect
from anna_tui.model.tools import Stop, ToolKind
from anna_tui.model.turns import Purpose
from anna_tui.paths import UserFolder


class HeaderPattern(Struct, frozen=True):
    """A header whose value contains a match of a regular expression."""

    name: str
    pattern: str = ""
    field: str | None = None
    """If the header holds a JSON object, the field to look in."""


class RequestHeaders(Struct, frozen=True):
    """What an agent's headers say of a request. Names are in lower case, and the first present counts."""

    user_agents: tuple[str, ...] = ()
    """Texts in its `user-agent`, for requests that name no session."""
    session: tuple[str, ...] = ()
    session_is_generic: bool = False
    """Other agents send these session headers too, so their own profiles are asked first."""
    parent: tuple[str, ...] = ()
    subagent: tuple[str, ...] = ()
    """A sub-agent's own id, where `session` goes on naming its parent."""
    purposes: tuple[tuple[HeaderPattern, Purpose], ...] = ()
    compacted: HeaderPattern | None = None
    """Marks the first request after a compaction."""
    headless: HeaderPattern | None = None
    window: str | None = None
    """Gives the size of the window that it takes the model to have."""


class SessionLine(Struct, frozen=True):
    """Where an agent's system prompt names its session, if no header does."""

    pattern: str
    """A regular expression whose one group is the id."""
    subagent: HeaderPattern | None = None
    """Marks a sub-agent's request, in which that line names the parent. Only a hook names the sub-agent."""


class TurnTest(Enum):
    """How to tell a turn from a side request, when the headers do not say."""

    NONE = auto()  # every request is a turn
    PROMPT = auto()  # a side request is worded as one, or has neither tools nor history
    TOOLS = auto()  # only a turn offers the agent's tools
    INSTRUCTIONS = auto()  # only a turn has the system prompt by which the agent is recognised


class FolderPlace(Enum):
    """The part of a request in which an agent states its working folder."""

    SYSTEM_PROMPT = auto()
    REMINDER = auto()  # a system message, or the start of a <system-reminder>
    BEFORE_PROMPT = auto()  # the latest reminder that comes before a prompt in the user's turn
    PREAMBLE = auto()  # any system text before the conversation


class FolderLine(Struct, frozen=True):
    place: FolderPlace
    pattern: str
    """A regular expression whose one group is the folder."""


class Markers(Struct, frozen=True):
    """The texts that an agent writes into a conversation. They are regular expressions, unless stated."""

    stamps: tuple[str, ...] = ()
    """What it puts ahead of a prompt, whoever wrote that."""
    tags: tuple[str, ...] = ()
    """What follows the `<` of a tag that opens a reminder."""
    reminders: tuple[str, ...] = ()
    """How its other texts in the user's turn open."""
    events: tuple[str, ...] = ()
    """How those reminders open that tell of something that happened, and instruct nothing."""
    attachments: tuple[str, ...] = ()
    """How text opens that it appends to what the user typed."""
    file_announcements: tuple[str, ...] = ()
    """Plain openings of a reminder after which comes a file's text."""
    summaries: tuple[str, ...] = ()
    """Plain openings of the summary that replaces a history."""
    summary_questions: tuple[str, ...] = ()
    """Plain questions that it makes up, so as to give the summary as the model's answer."""
    summary_requests: tuple[str, ...] = ()
    """Words in the prompt that asks for a summary."""
    summary_instructions: tuple[str, ...] = ()
    """Words in the system prompt under which it asks for a summary."""
    side_questions: tuple[str, ...] = ()
    """Words in a prompt whose answer will not enter the history."""
    sandbox_rules: str = ""
    """The plain opening of the system text that says what its sandbox allows."""
    no_escalation: str = ""
    """Plain words in that text, when it may not ask to leave the sandbox."""


class Tools(Struct, frozen=True, eq=False):
    """An agent's own tools. Every profile's are tried on any call, since a block does not name its agent."""

    names: Mapping[ToolKind, str] = {}
    """The tools of each kind, in lower case and separated by spaces."""
    harmless: str = ""
    """Those of no kind that change no file of the project, spelled likewise."""
    stops: Mapping[Stop, str] = {}
    """Regular expressions for how a result opens when its call was stopped."""
    edit_failures: str = ""
    """A regular expression for how an edit tool's failure opens, if it is not marked as an error."""
    footers: tuple[str, ...] = ()
    """Regular expressions for the last line of a command's result, which may take in a blank line before it.

    The groups are `code`, `job` and `failure`. A failure without a code means that the command was ended.
    """
    hook_notes: tuple[str, ...] = ()
    """Regular expressions for what comes between a result and a hook's text, which it appends."""


class Delegation(Struct, frozen=True):
    """The tools that show a sub-agent, for an agent whose headers do not."""

    start_tool: str
    task_argument: str
    finish_tool: str
    """The tool that ends a task, which only sub-agents have. Its call is never sent back to the model."""


class CommandFiles(Struct, frozen=True):
    """Custom slash commands, whose text the agent sends as if the user had typed it."""

    patterns: tuple[str, ...]
    """Globs for the files, within each of the folders."""
    user_folders: tuple[UserFolder, ...] = ()
    project_folders: tuple[str, ...] = ()
    """Folders relative to the working folder, and to those above it in its repository."""


class Kept(Enum):
    """What an agent is sure to keep of its task over a compaction."""

    NOTHING = auto()
    PROMPTS = auto()  # the user's latest messages stay in the history, word for word
    TASK_IN_SUMMARY = auto()  # its summary is asked for the user's requests and the steps that are left


class CompactionRule(Struct, frozen=True):
    """When an agent compacts by itself: at a share of its window less a reserve, and a margin short of that.

    Each table gives tokens by a regular expression for models' names, and the first that matches counts.
    """

    share: float = 1
    reserve: int = 0
    margin: int = 0
    windows: tuple[tuple[str, int], ...] = ()
    """The windows that it takes models to have, where those differ from the models' own."""
    tuned_windows: tuple[tuple[str, int], ...] = ()
    """The parts of larger windows that it keeps to, unless it is told otherwise."""
    asks_for_window: bool = False
    """Each of its requests asks for a larger window, for as long as it has one."""
    keeps: Kept = Kept.NOTHING

    def window_of(self, model: str) -> int | None:
        return _look_up(self.windows, model)

    def tuned_window_of(self, model: str) -> int | None:
        return _look_up(self.tuned_windows, model)


def _look_up(table: tuple[tuple[str, int], ...], model: str) -> int | None:
    return next((tokens for pattern, tokens in table if re.search(pattern, model)), None)


class Profile(Struct, frozen=True):
    """One agent. The defaults describe a client that anna does not know."""

    name: str
    """The name stored with its sessions, which therefore never changes."""
    title: str
    command: str = ""
    install_command: str = ""

    headers: RequestHeaders = RequestHeaders()
    session_line: SessionLine | None = None
    turn_test: TurnTest = TurnTest.NONE
    folder_lines: tuple[FolderLine, ...] = ()
    markers: Markers = Markers()
    tools: Tools = Tools()
    delegation: Delegation | None = None
    compaction: CompactionRule | None = None
    """None if no size of the whole context makes it compact."""
    hooks: HookDialect = HookDialect()
    command_files: tuple[CommandFiles, ...] = ()
    mcp_session_field: str | None = None
    """The field that names the session in the `_meta` of its MCP calls. The next names the call."""
    mcp_call_field: str | None = None
    script_part_prefix: str | None = None
    """How the id opens by which its hooks name a script's use of a tool, in place of the script's call."""
    shell_mark: str | None = None
    """A variable that it sets for the commands that it runs, and that a user's own terminal lacks."""
    authority_variables: tuple[str, ...] = ()
    """Its own variables for certificate authorities, which the proxy must trust in its place."""
    client_certificate_variables: tuple[str, str, str] | None = None
    """Its variables for a client certificate, that certificate's key and the key's passphrase."""

    names_its_session: bool = True
    """Its requests carry its transcript's session id. If not, the two are matched by how they open."""
    makes_call_ids: bool = False
    """It gives tool calls ids of its own, which outlast a compaction and a resume."""
    withholds_call_ids: bool = False
    """It logs an id for each tool call, but sends none to Google, not even one that came from there."""
    has_tool_calls: bool = True
    """It acts through tool calls. If not, edits are text in replies, and outcomes in the user's turn."""
    flattens_history: bool = False
    """It asks for a summary with the whole history as one text."""
    resets_shell_folder: bool = False
    """Its `bash` tool starts each command in the working folder, whatever `cd` came before."""
    logs_allowances: bool = False
    """Its transcripts show whether it runs on a subscription."""
    keeps_history_in_project: bool = False
    """Its transcript moves, and is copied, with the repository."""
