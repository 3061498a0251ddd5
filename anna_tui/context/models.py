"""What a model's name says about its tokenizer, its images and its window."""

import math
import re
from functools import lru_cache

from anna_tui.model.parts import Image
from anna_tui.regexes import Regex

_CLAUDE_VERSION = Regex(r"claude-(?:[a-z]+-)?(\d)(?:[-.](\d)(?!\d))?", re.IGNORECASE)
_GPT_VERSION = Regex(r"gpt-(\d)(?:[-.](\d)(?!\d))?", re.IGNORECASE)
_MISTRAL = Regex(r"(?:mi|code|dev|magi|mini|lean)stral|[mp]ixtral", re.IGNORECASE)
_NEEDS_THINKING_BACK = Regex(r"deepseek|kimi|moonshot", re.IGNORECASE)
_OTHER_FAMILIES = Regex(r"glm|qwen|minimax|mimo|gpt|gemini|gemma|grok|llama|nemotron", re.IGNORECASE)
# What Bedrock, Vertex and gateways put around a name: a path, a region and a maker, a revision or an option.
_WRAPPING = Regex(
    r"\A(?:.*/)?(?:[a-z-]+\.(?=[a-z]))*(?:databricks-)?"
    r"|(?:-v\d+)?[@\[].*|-v\d+:\d.*|:(?:thinking|nitro|floor|online|exacto)\Z"
)
_TYPICAL_IMAGE = Image(1024, 1024)
USUAL_ENCODING = "o200k_base"
DEFAULT_WINDOW = 200_000
LARGE_WINDOW = 1_000_000
_GEMINI_WINDOW = 1_048_576


def plain_name(model: str) -> str:
    """A model's name as its maker writes it."""
    return _WRAPPING.sub("", model.lower())


def claude_version(model: str) -> tuple[int, int] | None:
    return _version(_CLAUDE_VERSION, model)


def gpt_version(model: str) -> tuple[int, int] | None:
    return _version(_GPT_VERSION, model)


def binds_thinking(model: str) -> bool:
    """Whether a change to the history invalidates later thinking. An unknown name may stand for Claude."""
    if version := claude_version(model):
        return version >= (5, 1)
    return not is_other_than_claude(model)


def is_other_than_claude(model: str) -> bool:
    """Whether its name shows another family."""
    return needs_thinking_back(model) or is_mistral(model) or bool(_OTHER_FAMILIES.search(model))


def needs_thinking_back(model: str) -> bool:
    """Whether a tool call in the history is refused without the thinking that led to it."""
    return bool(_NEEDS_THINKING_BACK.search(model))


def is_mistral(model: str) -> bool:
    return bool(_MISTRAL.search(model))


@lru_cache
def encoding_of(model: str) -> str:
    """The public encoding to count with. Models without their own get o200k, and are calibrated."""
    return "cl100k_base" if re.search(r"gpt-(3\.5|4(?![o.]))", model) else USUAL_ENCODING


def presumed_window(model: str) -> int:
    """The window of a model that the price list does not have."""
    if "gemini" in model:
        return _GEMINI_WINDOW
    return LARGE_WINDOW if (claude_version(model) or (0, 0)) >= (4, 6) else DEFAULT_WINDOW


def image_tokens(image: Image, model: str) -> int:
    sized = image if image.width and image.height else _TYPICAL_IMAGE
    if version := claude_version(model):
        longest, most = (2576, 4784) if version >= (4, 7) else (1568, 1568)
        return _patches(sized, 28, longest, most)
    if "gemini-2" in model:
        return 258
    if "gemini" in model:
        return 1100
    if (gpt_version(model) or (0, 0)) >= (5, 2) or re.search(r"(4\.1|5|o4)-(mini|nano)", model):
        return _patches(sized, 32, 512 if image.low_detail else 2048, 1536)
    return 85 if image.low_detail else 85 + 170 * _tiles(sized)


def _patches(image: Image, side: int, longest: int, most: int) -> int:
    scale = min(1.0, longest / max(image.width, image.height))
    return min(most, math.ceil(image.width * scale / side) * math.ceil(image.height * scale / side))


def _tiles(image: Image) -> int:
    scale = min(1.0, 2048 / max(image.width, image.height), 768 / min(image.width, image.height))
    return math.ceil(image.width * scale / 512) * math.ceil(image.height * scale / 512)


@lru_cache
def _version(pattern: Regex[str], model: str) -> tuple[int, int] | None:
    found = pattern.search(model)
    return (int(found[1]), int(found[2] or 0)) if found else None
