"""The settings, and the user's `config.toml`."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct

from anna_tui import paths, text_files
from anna_tui.errors import AnnaError

Positive = Annotated[int, Meta(gt=0)]
Dollars = Annotated[float, Meta(ge=0)]
Shape = TypeVar("Shape")

_PACKAGE = Path(__file__).parent
# In a wheel the folder is inside the package. In a checkout it is beside it.
SHIPPED_THEMES = _PACKAGE / "themes" if (_PACKAGE / "themes").is_dir() else _PACKAGE.parent / "themes"


class ModelSettings(Struct, frozen=True, forbid_unknown_fields=True):
    window: Positive | None = None
    input: Dollars | None = None
    output: Dollars | None = None
    cache_read: Dollars | None = None
    cache_write: Dollars | None = None
    cache_write_1h: Dollars | None = None


class Briefs(Struct, frozen=True, forbid_unknown_fields=True):
    """The moments at which agents are briefed."""

    start: bool = True
    prompt: bool = True
    repeat: bool = True
    red: bool = True
    collision: bool = True
    compaction: bool = True


class Config(Struct, frozen=True, forbid_unknown_fields=True):
    theme: str = "dark"
    recent_turns: Positive = 5
    budget: Positive | None = None
    repeat_pins_after_tokens: Positive = 30_000
    autopilot: bool = False
    oversized_tokens: Positive = 8_000
    hold_seconds: Annotated[float, Meta(gt=0, le=280)] = 240  # agents give up after 300 s of silence
    idle_minutes: Positive = 30
    decision_tokens: Positive = 1_000  # two thirds of the brief after a compaction; the state gets the rest
    privacy: Literal["full", "metadata"] = "full"
    excluded_projects: list[str] = []
    snapshots: bool = True
    snapshot_megabytes: Positive = 2_000
    proof_seconds: Positive = 600
    proof_network: bool = False
    prove_in_background: bool = False
    notify: Literal["bell", "osc9", "osc777", "command", "off"] = "bell"
    notify_command: str = ""
    monitoring: Literal["minimal", "light", "full"] = "light"
    experience: Literal["beginner", "intermediate", "expert"] = "beginner"
    always_compress: list[str] = []
    briefs: Briefs = Briefs()
    models: dict[str, ModelSettings] = {}
    keys: dict[str, str | list[str]] = {}

    @property
    def takes_snapshots(self) -> bool:
        return self.snapshots and self.privacy == "full"


DESCRIPTIONS = {
    "theme": "The interface's colours.",
    "recent_turns": "How many turns recency holds.",
    "budget": "Tokens to measure a context against. With none, where its agent compacts.",
    "repeat_pins_after_tokens": "How much may pass a recency pin before it is repeated.",
    "autopilot": "Apply budget plans unasked.",
    "oversized_tokens": "From this size on, autopilot compresses a result before it is first sent.",
    "hold_seconds": "How long a held request waits.",
    "idle_minutes": "After this long without a turn, a session counts as idle.",
    "decision_tokens": "How much of the decisions is carried past a compaction.",
    "privacy": "With metadata, no message text, file contents or command arguments are stored.",
    "excluded_projects": "Folders whose sessions are not recorded.",
    "snapshots": "Keep private copies of a project's files around an agent's tool calls.",
    "snapshot_megabytes": "The room for all projects' snapshots. The oldest are dropped first.",
    "proof_seconds": "The time limit for each run of a proof.",
    "proof_network": "Let the runs of a proof reach the network.",
    "prove_in_background": "Prove a test's new failure unasked, if you have agreed to its command.",
    "notify": "How the interface calls you when a session needs you.",
    "monitoring": "How much of the machine's state is logged each minute.",
    "experience": "How much anna's hints explain.",
    "always_compress": "Commands and tools whose output is compressed before it is first sent.",
    "briefs.start": "Brief an agent when its session starts.",
    "briefs.prompt": "Brief an agent on what memory knows about a prompt.",
    "briefs.repeat": "Warn an agent that repeats an edit which went wrong.",
    "briefs.red": "Tell an agent which edit is suspected when tests turn red.",
    "briefs.collision": "Tell an agent when another live session has changed one of its files.",
    "briefs.compaction": "Brief an agent after a compaction.",
}
"""What each setting means, if it can be a preference."""
ONLY_IN_FILE = ("keys", "models", "notify_command")
"""The other settings. A restored export brings preferences, and must not bring a command to run."""


def load_config(path: Path) -> Config:
    """The file's settings alone. A workspace's `config` has the preferences too."""
    return read_toml(path, Config) if path.exists() else Config()


def read_toml(path: Path, shape: type[Shape]) -> Shape:
    try:
        return msgspec.convert(tomllib.loads(text_files.read_text(path)), shape)
    except RecursionError:
        raise AnnaError(f"{path}: it is nested too deeply. Correct it or remove it.") from None
    except (ValueError, msgspec.ValidationError) as error:  # not only TOML's own: a number can be too long
        raise AnnaError(f"{path}: {str(error).replace('$.', '')}. Correct it or remove it.") from None


def names_in(path: Path) -> set[str]:
    """The settings that the file gives a value."""
    given = read_toml(path, dict[str, Any]) if path.exists() else {}
    inner = {f"{table}.{name}" for table, names in given.items() if isinstance(names, dict) for name in names}
    return given.keys() | inner


def theme_files() -> dict[str, Path]:
    """Each theme's file, by name. The user's own replace shipped ones of the same name."""
    folders = SHIPPED_THEMES, paths.user_themes()
    return {file.stem: file for folder in folders for file in sorted(folder.glob("*.toml"))}
