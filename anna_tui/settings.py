"""Which value a setting has, and which values it may be given."""

import json
import math
from collections.abc import Container, Iterable, Sequence
from difflib import get_close_matches
from functools import reduce
from typing import Any

import msgspec

from anna_tui.config import DESCRIPTIONS, ONLY_IN_FILE, Config
from anna_tui.display import one_line
from anna_tui.errors import AnnaError
from anna_tui.model.habits import Preference, SetBy, Setting

_TRUTHS = dict.fromkeys(("true", "on", "yes"), True) | dict.fromkeys(("false", "off", "no"), False)
_WANTED = {"boolean": "true or false", "integer": "a whole number", "number": "a number", "list": "a list"}


def resolve(
    config: Config, in_file: Container[str], stored: Iterable[Preference]
) -> tuple[Config, list[str]]:
    """The settings in force, and why any preference had to be passed over."""
    refusals = []
    for preference in stored:
        if _prevails(preference, in_file):
            try:
                config = changed(config, preference.name, preference.value)
            except AnnaError as error:
                refusals.append(f"A preference is ignored. {error} Run `anna prefs reset {preference.name}`.")
    return config, refusals


def settings_of(config: Config, in_file: Container[str], stored: Iterable[Preference]) -> list[Setting]:
    """Every setting with its value and origin. `config` is resolved already."""
    prevailing = {p.name: p for p in stored if _prevails(p, in_file) and _is_in_force(p, config)}
    found = []
    for name, description in DESCRIPTIONS.items():
        (type, choices), preference = _type_of(name), prevailing.get(name)
        origin = preference.set_by if preference else SetBy.FILE if name in in_file else SetBy.DEFAULT
        default, value = value_of(Config(), name), value_of(config, name)
        set_at = preference.set_at if preference else None
        found.append(Setting(name, type, description, choices, default, value, origin, set_at))
    return found


def check_name(name: str) -> None:
    if name in DESCRIPTIONS:
        return
    if name.partition(".")[0] in ONLY_IN_FILE:
        raise AnnaError(f"{one_line(name)} can only be set in config.toml.")
    near = get_close_matches(name, DESCRIPTIONS, 2)
    remedy = f"Did you mean {' or '.join(near)}?" if near else "`anna prefs` lists them."
    raise AnnaError(f"There is no setting {one_line(name)!r}. {remedy}")


def value_of(config: Config, name: str) -> Any:
    return reduce(getattr, name.split("."), config)


def changed(config: Config, name: str, value: Any) -> Config:
    check_name(name)
    everything = msgspec.to_builtins(config)
    *tables, last = name.split(".")
    reduce(dict.__getitem__, tables, everything)[last] = value
    try:
        return msgspec.json.decode(msgspec.json.encode(everything), type=Config)
    except UnicodeError:
        raise AnnaError(f"The value for {name} is not UTF-8 text.") from None
    except msgspec.ValidationError as error:
        cause = str(error).partition(" - at ")[0].replace("`", "")
        raise AnnaError(
            f"{name} cannot be {one_line(as_text(value))}: {cause[0].lower()}{cause[1:]}."
        ) from None


def parse(setting: Setting, text: str) -> Any:
    """What the user typed, as a value of the setting's type."""
    word = text.strip().lower()
    try:
        if setting.default is None and word == "none":
            return None
        if setting.type == "boolean":
            return _TRUTHS[word]
        if setting.type == "integer":
            return int(word[:-1]) * 1_000 if word.endswith("k") else int(word)
        if setting.type == "number" and math.isfinite(float(word)):
            return float(word)
        if setting.type == "list":
            return json.loads(text) if word.startswith("[") else _items(text.split(","))
        if setting.type == "text" or text in setting.choices:
            return text
        if word in setting.choices:
            return word
    except (KeyError, ValueError, RecursionError):
        pass  # refused below
    wanted = f"one of {', '.join(setting.choices)}" if setting.choices else _WANTED[setting.type]
    raise AnnaError(f"{setting.name} takes {wanted}, and {one_line(text)!r} is not. Nothing was changed.")


def as_text(value: Any) -> str:
    """A value as text that `parse` would take back."""
    if isinstance(value, list) and not any("," in str(item) for item in value):
        return ", ".join(map(str, value))
    if value is None:
        return "none"
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return value if isinstance(value, str) else json.dumps(value)


def _items(pieces: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, map(str.strip, pieces))))


def _prevails(preference: Preference, in_file: Container[str]) -> bool:
    return preference.set_by is SetBy.USER or preference.name not in in_file


def _is_in_force(preference: Preference, config: Config) -> bool:
    return preference.name in DESCRIPTIONS and value_of(config, preference.name) == preference.value


def _type_of(name: str) -> tuple[str, tuple[str, ...]]:
    """The name of a setting's type, and its choices."""
    from msgspec import inspect

    shape: Any = inspect.type_info(Config)
    for part in name.split("."):
        shape = next(field.type for field in shape.fields if field.name == part)
    shape = shape.types[0] if isinstance(shape, inspect.UnionType) else shape
    if isinstance(shape, inspect.LiteralType):
        return "choice", tuple(map(str, shape.values))
    names: dict[object, str] = {
        inspect.BoolType: "boolean",
        inspect.IntType: "integer",
        inspect.FloatType: "number",
    }
    return (names | {inspect.StrType: "text", inspect.ListType: "list"})[type(shape)], ()
