"""Where each agent tells the model its working folder.

Instruction files, hooks and users write into the same request, and can spell the same line. So a line counts
only in the place and the frame in which that agent puts its own.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from anna_tui.model.parts import Kind, Part, Role

_CLAUDE_BLOCK = (
    r"# Environment\nYou have been invoked in the following environment: ?\n"
    r" - Primary working directory: (.+)"
)
_CLAUDE_SECTION = re.compile(_CLAUDE_BLOCK)
_CLAUDE_REMINDER = re.compile(rf"\A<system-reminder>\n{_CLAUDE_BLOCK}")
_ENV_TAG = re.compile(r"<env>\n *Working directory: (.+)")
_CODEX_CONTEXT = re.compile(r"\A\s*<environment_context>.*?<cwd>([^<\n]+)</cwd>", re.DOTALL)
_GEMINI_CONTEXT = re.compile(
    r"\A(?:<session_context>|This is the Gemini CLI\.)(?:.*\n){1,8}?"
    r"(?:- \*\*Workspace Directories:\*\*\n +- |I'm currently working in the directory: )(.+)"
)
_FIRST_PARAGRAPH = re.compile(r"\A(?:.+\n){0,5}?Working directory: (.+)")


def of_claude_code(parts: Sequence[Part]) -> Iterator[str]:
    """By its version and model: in a system message, a reminder of its own, or the system prompt."""
    for part in parts:
        if part.kind is Kind.REMINDER and part.role is Role.SYSTEM:
            found = _found(_CLAUDE_SECTION, part.text)
            # Where it does not open the message, a hook's output or a skill's text has come before it.
            yield from found if _CLAUDE_SECTION.match(part.text) else reversed(found)
        elif part.kind is Kind.REMINDER:
            yield from _found(_CLAUDE_REMINDER, part.text)
    yield from _in_system_prompt(_CLAUDE_SECTION, parts)
    yield from in_env_tag(parts)


def in_env_tag(parts: Sequence[Part]) -> Iterator[str]:
    """As OpenCode and earlier versions of Claude Code have it, ahead of any instruction file."""
    return _in_system_prompt(_ENV_TAG, parts)


def of_codex(parts: Sequence[Part]) -> Iterator[str]:
    """The latest, since it can be resumed elsewhere. The last text of a turn is the user's own."""
    has_prompt = False
    for part in reversed(parts):
        if part.role is Role.ASSISTANT:
            has_prompt = False
        elif part.role is Role.USER:
            if has_prompt and part.kind is Kind.REMINDER and (found := _found(_CODEX_CONTEXT, part.text)):
                yield found[0]
                return
            has_prompt = True


def of_gemini_cli(parts: Sequence[Part]) -> Iterator[str]:
    """It opens the history, or in some versions the system prompt."""
    for part in parts:
        if part.role is not Role.SYSTEM:
            return
        yield from _found(_GEMINI_CONTEXT, part.text)


def in_first_paragraph(parts: Sequence[Part]) -> Iterator[str]:
    """Of the system prompt, where a program of the user's can name it and no agent puts a file."""
    first = next((part.text for part in parts if part.kind is Kind.SYSTEM), "")
    return iter(_found(_FIRST_PARAGRAPH, first))


def _in_system_prompt(pattern: re.Pattern[str], parts: Sequence[Part]) -> Iterator[str]:
    return (folder for part in parts if part.kind is Kind.SYSTEM for folder in _found(pattern, part.text))


@lru_cache(maxsize=256)  # every request of a session has the same long texts
def _found(pattern: re.Pattern[str], text: str) -> tuple[str, ...]:
    return tuple(folder.strip() for folder in pattern.findall(text))
