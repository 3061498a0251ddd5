"""What one block's content says about it, without regard to the others."""

import re
from itertools import islice
from posixpath import basename

from msgspec.structs import replace

from anna_tui.display import one_line
from anna_tui.model.blocks import BlockFeatures
from anna_tui.model.parts import Kind, Part, Role
from anna_tui.model.tools import Stop
from anna_tui.redact import redact, redact_short
from anna_tui.redact.placeholders import has_placeholder
from anna_tui.regexes import Regex
from anna_tui.tools.edits.errors import PATCH_FAILURE
from anna_tui.tools.outcome import read_result

_MOST_TERMS = 16
MOST_FILES = 100
_SCANNED = 4_000  # characters at each end: failures are announced first or summed up last

_FAILURE = Regex(
    r"\n(?:Traceback \(most recent call last\)|FAILED |--- FAIL|FAIL\s|panic: |fatal: |npm ERR!"
    r"|error(?:\[E\d+\]| TS\d+)?: |[A-Z]\w{0,40}Error: |(?:Exit [cC]ode:?|Process exited with code) [1-9]"
    r"|[= ]{0,80}(?:Tests:? +)?[1-9]\d{0,5} failed\b)"
)
_EXIT_CODE = Regex(r'"exit_code": ?[1-9]')
_CORRECTION = Regex(
    r"(?:^|[.!?\n]\s{0,3})(?:(?:no|oh|hm+|but|ok|okay)[, ]{1,2})?"
    r"(?:actually\b|wait[,.!:—-]|wait (?:a|no|i|that)\b|no[,.!] |nope\b|scratch that|i was wrong|i meant\b"
    r"|correction:|that(?:'s| is| was) (?:wrong|not (?:right|what))|on second thought)",
    re.IGNORECASE,
)
_NUMBERED = Regex(r" *\d+[\t→]")
_TAG = Regex(r"</?[a-z][\w -]{2,30}>")
_WORD = Regex(r"[A-Za-z_][\w-]*+(?:\.[a-z]{1,4}\b(?!\())?")
_DISTINCTIVE = Regex(r"[A-Z_.](?:(?<=[a-z][A-Z])|(?<=\w_)\w|(?<=\w\w\.)[a-z]+$)")  # aB, a_b or ab.py
# Each line of a call's text begins with an argument's name, which says nothing about its subject.
_SCAFFOLDING = Regex(r'\n\w+: |"\w+":|\\n|tools\.\w+')
_FIRST_RECORD = Regex(r"<anna-memory>\n.{0,200}\n- (?:\[[^\]]{1,60}\] [^:]{1,40}: )?(.{1,200})")
_DEFINED = Regex(r"(?:def|class|func|fn|function|struct|interface) (?:\([^)\n]{0,60}\) )?(\w{4,})")


def call_features(call: BlockFeatures, text: str) -> BlockFeatures:
    """A call's features as they are stored, from its summary. Its `text` is already redacted."""
    label = redact(call.label, call.exposure if call.command_name else None)

    def is_safe(name: str) -> bool:
        """Alone, a word of a command may no longer look like the secret that it is."""
        return label == call.label or all(word in label for word in basename(name).split())

    path = redact_short(call.path) if call.path and (not call.command_name or is_safe(call.path)) else None
    return replace(
        call,
        label=one_line(label or text),
        path=path,
        redacted=has_placeholder(text),
        terms=_terms(f"{path or ''}\n{text}"),
        edited=tuple(redact_short(file) for file in call.edited[:MOST_FILES] if is_safe(file)),
        command_name=call.command_name and (call.command_name if is_safe(call.command_name) else "command"),
    )


def features_of(part: Part) -> BlockFeatures:
    """The features of anything but a tool call. `part.text` is already redacted."""
    text, redacted = part.text, has_placeholder(part.text)
    if part.kind is Kind.TOOL_RESULT:
        result = read_result(text, part.failed)
        stop = result.stop
        is_error = stop is Stop.REFUSED or result.is_error or bool(PATCH_FAILURE.match(result.output))
        return BlockFeatures(
            one_line(text),
            error=stop is not Stop.DECLINED and (is_error or _shows_failure(text)),
            redacted=redacted,
            numbered=bool(_NUMBERED.match(text)),
            opaque=part.opaque,
            seconds=part.seconds,
            terms=tuple(dict.fromkeys(found[1] for found in islice(_DEFINED.finditer(text), _MOST_TERMS))),
            stop=stop,
        )
    if part.kind is Kind.MESSAGE:
        by_user = part.role is Role.USER
        return BlockFeatures(
            one_line(text),
            error=by_user and _shows_failure(text),
            # A model says "actually" all the time. Only as its opening does it take something back.
            correction=bool(_CORRECTION.search(text, 0, 300) if by_user else _CORRECTION.match(text)),
            redacted=redacted,
            terms=_terms(text),
        )
    return BlockFeatures(_label(part), redacted=redacted, opaque=part.opaque)


def _label(part: Part) -> str:
    if part.kind is Kind.TOOL_DEFINITION:
        return part.tool or "unnamed tool"
    if part.images:
        image = part.images[0]
        return f"image, {image.width}x{image.height}" if image.width else "image"
    if part.kind is Kind.NOTE and (record := _FIRST_RECORD.search(part.text, 0, 900)):
        return one_line(f"Brief: {record[1]}")
    return one_line(_TAG.sub(" ", part.text[:600])) or f"sealed {part.kind}"


def _shows_failure(text: str) -> bool:
    ends = "\n" + (text if len(text) < 2 * _SCANNED else f"{text[:_SCANNED]}\n{text[-_SCANNED:]}")
    return bool(_FAILURE.search(ends) or _EXIT_CODE.search(text, 0, 400))


def _terms(text: str) -> tuple[str, ...]:
    words = dict.fromkeys(_WORD.findall(_SCAFFOLDING.sub(" ", "\n" + text[:_SCANNED])))
    distinctive = (word for word in filter(_DISTINCTIVE.search, words) if len(word) <= 60)
    return tuple(islice(distinctive, _MOST_TERMS))
