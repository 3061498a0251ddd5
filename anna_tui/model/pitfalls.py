"""Commands that fail for a lasting reason, and what works instead."""

from enum import StrEnum

from msgspec import Struct

from anna_tui.model.memory import Origin


class Cause(StrEnum):
    """Why a command fails, whatever the state of the project's code. The values are stored."""

    PROGRAM = "missing-program"
    INNER_PROGRAM = "missing-inner-program"
    NOT_EXECUTABLE = "not-executable"
    FORBIDDEN = "forbidden-program"
    PASSWORD = "needs-password"
    MODULE = "missing-module"
    SUBCOMMAND = "unknown-subcommand"
    SCRIPT = "unknown-script"
    OPTION = "unknown-option"
    FIELD = "unknown-field"
    VALUE = "unknown-value"
    ARGUMENTS = "too-many-arguments"
    PATHS = "no-paths"
    LIBRARY = "no-library"
    MANIFEST = "no-manifest"
    SUBFOLDER = "shell-in-subfolder"
    IGNORED = "ignored-path"
    MANAGED_PYTHON = "managed-python"
    BSD_SED = "bsd-sed"
    TERMINAL = "no-terminal"
    GLOB = "unmatched-glob"
    EQUALS = "leading-equals"
    VARIABLE = "read-only-variable"
    BACKTICKS = "backticks"
    SUBSTITUTION = "bad-substitution"
    POWERSHELL = "powershell-syntax"
    NETWORK = "no-network"
    LISTEN = "no-listening"
    GIT_WRITE = "no-git-writes"
    CACHE_WRITE = "no-cache-writes"
    DENIED = "denied"

    @property
    def is_of_start(self) -> bool:
        """It keeps a program from starting, whatever its arguments."""
        return self in (Cause.PROGRAM, Cause.NOT_EXECUTABLE, Cause.FORBIDDEN, Cause.PASSWORD)

    @property
    def is_of_shell(self) -> bool:
        """It lies in how the script is written, whichever program it runs."""
        quirks = (Cause.GLOB, Cause.EQUALS, Cause.VARIABLE, Cause.BACKTICKS, Cause.SUBSTITUTION)
        return self in (*quirks, Cause.POWERSHELL)

    @property
    def is_of_sandbox(self) -> bool:
        """It lies in what the agent may do, whichever program tries."""
        return self in (Cause.NETWORK, Cause.LISTEN, Cause.GIT_WRITE, Cause.CACHE_WRITE)

    @property
    def is_of_agent(self) -> bool:
        """It lies in one agent's sandbox or shell, so that another agent does not meet it."""
        return self.is_of_sandbox or self in (Cause.FORBIDDEN, Cause.SUBFOLDER)

    @property
    def explains_itself(self) -> bool:
        """Its error tends to say what is accepted instead."""
        words = (Cause.OPTION, Cause.FIELD, Cause.VALUE, Cause.SUBCOMMAND, Cause.SCRIPT)
        return self in (*words, Cause.IGNORED)

    @property
    def is_conditional(self) -> bool:
        """It stops some commands and lets others through, so that one success shows little."""
        return self.is_of_sandbox or self is Cause.DENIED


class Mistake(Struct, frozen=True):
    """One command's failure. Its words are plain names from the command, and never from the output."""

    cause: Cause
    command: str
    """The program and its verbs, such as `gh pr diff`."""
    word: str
    """The option, field, module, variable or ignored path at fault, if there is one."""
    signature: int
    """A hash of what has to succeed to show that the cause is gone."""


class Stumble(Struct, frozen=True):
    """A mistake, where it was made."""

    origin: Origin
    pitfall_id: str
    mistake: Mistake
    instead: str | None = None
    """What worked next in that session."""


class Standing(StrEnum):
    ACTIVE = "active"
    ONCE = "once"  # only one session has met it
    LAPSED = "lapsed"
    DISMISSED = "dismissed"


class Pitfall(Struct, frozen=True):
    """The same mistake, across a project's sessions."""

    id: str
    mistake: Mistake
    commands: dict[str, int]
    """How many sessions met it with each command, the most first."""
    instead: str | None
    standing: Standing
    sessions: int
    """A sub-agent counts with its parent."""
    failures: int
    agents: tuple[str, ...]
    latest: Origin
    told_at: float | None
    """When a brief first had it."""
    repeats_before: int
    """The failures after the first, until it was told."""
    repeats_after: int
    spared: int
    """How many sessions since its last failure could have met it, were not told of it, and did not."""
