"""A session's title, where its agent gives none: the first thing that the user really asked for."""

import re
from collections.abc import Iterable

from msgspec.structs import replace

from anna_tui.agents.markers import request_behind, subject_of
from anna_tui.context.forecast import is_prompt
from anna_tui.display import one_line
from anna_tui.model.blocks import Block, BlockFeatures
from anna_tui.model.parts import Kind, Part, Role
from anna_tui.model.privacy import WITHHELD
from anna_tui.model.sessions import Session
from anna_tui.model.turns import Turn
from anna_tui.regexes import Regex

_SCANNED = 2_000
_LINK = Regex(r"\[([^\[\]\n]++)\]\([^\s()]++\)")
_NO_REQUEST = Regex(
    r"\W*+(?:(?:h(?:i|ello|ey)|there|claude|codex|gemini|good (?:morning|evening)|warmup|ping|ok|okay"
    r"|yes|thanks|please|continue|resume|go on|exit|quit|clear|image #?\d++)\b\W*+)*+"
    r"|# Context from my IDE.*|</?image\b[^>]*>",
    re.IGNORECASE,
)


def labelled(part: Part, features: BlockFeatures) -> BlockFeatures:
    """A redacted part's features. If it holds the user's words, they are its label."""
    if part.role is Role.USER and part.kind is Kind.MESSAGE:
        return replace(features, label=_label(subject_of(part.text)) or features.label)
    if part.role is Role.USER and part.kind is Kind.REMINDER and (request := request_behind(part.text)):
        return replace(features, label=_label(request), holds_request=True)
    return features


def title_of(session: Session, blocks: Iterable[Block], turns: Iterable[Turn]) -> str | None:
    """A greeting or a slip of the finger stands in until there is a request."""
    prompts = [block for block in blocks if is_prompt(block) or block.features.holds_request]
    labels = [block.features.label for block in prompts if block.features.label != WITHHELD]
    if session.title and session.title not in labels:  # it is the agent's
        return session.title
    requests = [block for block in prompts if _is_request(block)]
    if session.parent_id and (own := next((turn for turn in turns if not turn.is_copied), None)):
        # Its parent's requests may come before its own task.
        requests = [block for block in requests if block.number in own.context][-1:] or requests
    return requests[0].features.label if requests else next(iter(labels), None)


def _is_request(block: Block) -> bool:
    return block.features.label != WITHHELD and not _NO_REQUEST.fullmatch(block.features.label)


def _label(words: str) -> str:
    return one_line(_LINK.sub(r"\1", words.lstrip()[:_SCANNED]))
