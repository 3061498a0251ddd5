"""Blocks, as they are stored and as they are shown."""

from enum import IntEnum, StrEnum

from msgspec import Struct

from anna_tui.model.parts import Kind, Role
from anna_tui.model.tools import Stop


class Zone(StrEnum):
    PRIMACY = "primacy"
    MIDDLE = "middle"
    RECENCY = "recency"


class Activity(StrEnum):
    """What a tool call does, whichever agent's tool it is."""

    READ = "read"
    EDIT = "edit"
    SHELL = "shell"
    SEARCH = "search"
    OTHER = "other"


class Exposure(IntEnum):
    """What a tool call reads or writes, as far as that bears on secrets. The numbers are stored."""

    SETTINGS = 1
    """A file in which a value without quotes is no variable, such as YAML."""
    CREDENTIALS = 2
    """The environment, or a file that exists to hold secrets."""
    SECRET = 3
    """A secret with no name beside it."""


class BlockFeatures(Struct, frozen=True, gc=False, omit_defaults=True):
    """What a block's own content says about it. Worked out once, when it is stored."""

    label: str = ""
    activity: Activity | None = None
    path: str | None = None
    partial: bool = False
    """A read of only some of the file."""
    error: bool = False
    correction: bool = False
    redacted: bool = False
    numbered: bool = False
    """Its lines carry line numbers."""
    opaque: bool = False
    terms: tuple[str, ...] = ()
    """File names and identifiers, by which later blocks may refer to this one."""
    seconds: float | None = None
    """For a result: how long its call took, if the source tells."""
    exposure: Exposure | None = None
    """What a call exposes. Its result is redacted accordingly."""
    edited: tuple[str, ...] = ()
    """For a patch or a shell script: each file, folder or pattern that it would change."""
    command_name: str | None = None
    """For a shell script: the name under which it is counted."""
    stop: Stop | None = None
    """Why a result's call did not run to its end."""
    changed: tuple[str, ...] | None = None
    """For the result of a patch or a script that edits: what it did change. None if that is not known."""
    shell_folder: str = ""
    """Where a `cd` has left the agent's shell: before a call, or after a result that moves it."""
    holds_request: bool = False
    """It is the agent's text around a request of the user's, which is its label."""

    @property
    def edited_files(self) -> tuple[str, ...]:
        """What a call would change, whichever tool it uses."""
        if self.edited or self.activity is not Activity.EDIT or not self.path:
            return self.edited
        # An earlier release listed a patch's other files only in its label, which may be cut short.
        others = self.label.removeprefix(self.path).split(", ")[1:]
        return self.path, *(file for file in others if not file.endswith("…"))


class Size(Struct, frozen=True, gc=False):
    """The counts that a token estimate is made from: those on which private tokenizers differ most."""

    counted: int = 0
    """Its tokens by the public tokenizer, before calibration."""
    characters: int = 0
    lines: int = 0
    capitals: int = 0
    symbols: int = 0
    fixed: int = 0
    """The tokens that need no calibration: those of images, and of thinking that cannot be read."""


class Block(Struct, frozen=True, gc=False):
    """One version of a block, without its text."""

    id: str
    session_id: str
    number: int
    key: str
    kind: Kind
    role: Role
    call_id: str | None
    tool: str | None
    version: int
    since: float
    digest: str
    size: Size
    features: BlockFeatures


class Content(Struct, frozen=True):
    text: str
    shape: str
    """The source's JSON, with references into `text` in place of long strings."""


class StoredBlock(Struct, frozen=True):
    """A block with its text, as the agent first sent it. Memory and working states are read from these."""

    number: int
    id: str
    at: float
    kind: Kind
    role: Role
    call_id: str | None
    tool: str | None
    features: BlockFeatures
    content: Content
