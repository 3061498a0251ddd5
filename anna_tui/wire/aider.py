"""Finds the conversation in Aider's requests, in whichever format they come.

Aider builds each request anew. Between the things that were said it puts examples, a map of the repository
and the files' current text, as made-up exchanges that change and move. Here they become system text, which
counts towards no prefix hash, so that what is left grows only at its end, like any other agent's history.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from anna_tui.agents.aider import PROFILE
from anna_tui.model.parts import Kind, Part, Role
from anna_tui.regexes import Regex
from anna_tui.wire.parts import digest, text_part

_PROMPT = Regex(
    r"(?:.{0,80}\n)?(?:Act as an expert (?:software developer|architect engineer|code analyst)"
    r"|You are an expert on the AI coding tool called Aider)"
)
_EDITOR = Regex(r"Act as an expert software developer (?:who edits|and make changes to) source code")
_HANDOVER = "I switched to a new code base."
_MADE_UP = Regex(
    r"I have \*added these files to the chat\*|Here are summaries of some files present in my git"
    r"|Here are some READ ONLY files|I am not sharing (?:any files|the full contents of any files)"
    r"|These are some files we have been discussing|Image file: "
    r"|Don't try and edit any existing code without asking me|I am working with you on code in a git repo"
    r"|These files have been \*added these files to the chat\*"
)
_REMINDER = Regex(
    r"(?<!\n)\n\n++(?:# \*SEARCH/REPLACE block\* Rules:|# File editing rules:|# V4A Diff Format Rules:"
    r"|To suggest changes to a file you MUST return the entire content)"
)


def agent_in(parts: Sequence[Part]) -> str | None:
    """Aider's name, if these are one of its turns. Commit messages and summaries have other instructions."""
    is_turn = parts and _PROMPT.match(parts[0].text) and any(_MADE_UP.match(part.text) for part in parts)
    return PROFILE.name if is_turn else None


def message_id(reply: str) -> str:
    """A turn's id, made from its reply, since Aider's chat history keeps no ids."""
    return f"aider-{digest(reply.strip())}"


def reframed(parts: Sequence[Part]) -> tuple[list[Part], dict[int, str]]:
    """The same parts as anna sees them, and by index the rules that were cut from the end of a prompt."""
    examples_end = next((i for i, part in enumerate(parts) if part.text.startswith(_HANDOVER)), 0)
    framed: list[Part] = []
    tails: dict[int, str] = {}
    is_made_up = False
    for index, part in enumerate(parts):
        if part.role is not Role.ASSISTANT and not part.images:  # a made-up message has a made-up answer
            is_made_up = index <= examples_end or bool(_MADE_UP.match(part.text))
        if part.role is Role.SYSTEM:
            framed.append(part)
        elif is_made_up:
            kind = Kind.IMAGE if part.images else Kind.SYSTEM if index <= examples_end + 1 else Kind.REMINDER
            framed.append(replace(part, kind=kind, role=Role.SYSTEM, identity=f"{Role.SYSTEM}:{part.digest}"))
        elif index == len(parts) - 1 and (rules := _REMINDER.search(part.text)):
            framed.append(text_part(part.role, part.text[: rules.start()], part.raw))
            tails[index] = part.text[rules.start() :]
        else:
            framed.append(part)
    if _EDITOR.search(parts[0].text, 0, 200):  # its prompt is the architect model's reply
        prompt = next((i for i, part in enumerate(framed) if part.role is Role.USER), None)
        if prompt is not None:
            framed[prompt] = replace(framed[prompt], kind=Kind.REMINDER)
    return framed, tails
