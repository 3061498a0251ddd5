"""Finds the working folder that an agent states to the model.

Instruction files, hooks and users write into the same request, and can spell the same line. So a line counts
only in the place and the frame in which that agent puts its own.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import takewhile

from anna_tui.agents.profile import FolderPlace, Profile
from anna_tui.agents.registry import PROFILES, UNKNOWN, profile_of
from anna_tui.jsonio import as_name
from anna_tui.model.parts import Kind, Part, Role

_FIRST_PARAGRAPH = r"\A(?:.+\n){0,5}?Working directory: (.+)"


def working_folder(
    parts: Sequence[Part], agent: str = UNKNOWN.name, started_in: str | None = None
) -> str | None:
    """Where the agent runs. `anna run` started it in `started_in`, but a flag can send it elsewhere."""
    profile = profile_of(agent)
    if not profile.folder_lines and (started_in or profile is not UNKNOWN):
        return started_in
    candidates = PROFILES if profile is UNKNOWN else [profile]
    stated = [folder for each in candidates for folder in stated_folders(parts, each)]
    if started_in and (started_in in stated or not stated):
        return started_in
    return as_name(stated[0] if stated else _in_first_paragraph(parts))


def stated_folders(parts: Sequence[Part], profile: Profile) -> Iterator[str]:
    """The folders named where this agent names its own, the likeliest first."""
    for line in profile.folder_lines:
        texts: Iterable[str] = ()
        match line.place:
            case FolderPlace.REMINDER:
                yield from _in_reminders(line.pattern, parts)
            case FolderPlace.BEFORE_PROMPT:
                yield from _before_latest_prompt(line.pattern, parts)
            case FolderPlace.SYSTEM_PROMPT:
                texts = (part.text for part in parts if part.kind is Kind.SYSTEM)
            case FolderPlace.PREAMBLE:
                texts = (part.text for part in takewhile(lambda part: part.role is Role.SYSTEM, parts))
        yield from (folder for text in texts for folder in _found(line.pattern, text))


def _in_reminders(pattern: str, parts: Sequence[Part]) -> Iterator[str]:
    for part in parts:
        if part.kind is Kind.REMINDER and part.role is Role.SYSTEM:
            found = _found(pattern, part.text)
            # Where it does not open the message, a hook's output or a skill's text has come before it.
            yield from found if found and re.match(pattern, part.text) else reversed(found)
        elif part.kind is Kind.REMINDER:
            yield from _found(rf"\A<system-reminder>\n{pattern}", part.text)


def _before_latest_prompt(pattern: str, parts: Sequence[Part]) -> Iterator[str]:
    """Yields only the latest, since a session can be resumed elsewhere. A turn's last text is the user's."""
    has_prompt = False
    for part in reversed(parts):
        if part.role is Role.ASSISTANT:
            has_prompt = False
        elif part.role is Role.USER:
            if has_prompt and part.kind is Kind.REMINDER and (found := _found(pattern, part.text)):
                yield found[0]
                return
            has_prompt = True


def _in_first_paragraph(parts: Sequence[Part]) -> str | None:
    """The folder at the top of the system prompt, where a user's script can name it and no file is put."""
    first = next((part.text for part in parts if part.kind is Kind.SYSTEM), "")
    return next(iter(_found(_FIRST_PARAGRAPH, first)), None)


@lru_cache(maxsize=256)  # every request of a session has the same long texts
def _found(pattern: str, text: str) -> tuple[str, ...]:
    return tuple(folder.strip() for folder in re.findall(pattern, text))
