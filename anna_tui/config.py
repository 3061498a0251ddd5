"""The user's `config.toml`."""

import tomllib
from pathlib import Path
from typing import Annotated, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct

from anna_tui.errors import AnnaError

Positive = Annotated[int, Meta(gt=0)]
Dollars = Annotated[float, Meta(ge=0)]
Settings = TypeVar("Settings")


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
    briefs: Briefs = Briefs()
    models: dict[str, ModelSettings] = {}
    keys: dict[str, str | list[str]] = {}


def load_config(path: Path) -> Config:
    return read_toml(path, Config) if path.exists() else Config()


def read_toml(path: Path, shape: type[Settings]) -> Settings:
    try:
        return msgspec.convert(tomllib.loads(path.read_text(encoding="utf-8-sig")), shape)
    except OSError as error:
        raise AnnaError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise AnnaError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
        raise AnnaError(f"{path}: {str(error).replace('$.', '')}. Correct it or remove it.") from None
