"""Makes a block of a part: redacted and measured. The slow steps run outside any lock."""

from collections.abc import Callable, Sequence

from msgspec import Struct
from msgspec.structs import asdict, replace

from anna_tui.context.features import call_features, features_of
from anna_tui.context.models import encoding_of
from anna_tui.context.sizes import measure
from anna_tui.jsonio import as_object, encode
from anna_tui.machine import tokenizer
from anna_tui.model.blocks import Block, BlockFeatures, Content, Exposure, Size
from anna_tui.model.parts import KeyedPart, Kind, Part
from anna_tui.model.privacy import WITHHELD
from anna_tui.model.turns import ContextDelta
from anna_tui.redact.exposure import exposure_of_file
from anna_tui.service.recording.calls import EarlierCalls
from anna_tui.service.recording.titles import labelled
from anna_tui.tools.classify import summarize
from anna_tui.tools.outcome import applied_in
from anna_tui.wire.rewrite import takes_free_text
from anna_tui.wire.stored_json import content_of


class Prepared(Struct, frozen=True):
    content: Content
    size: Size
    features: BlockFeatures


class _ExaminedPart(Part, frozen=True, kw_only=True):
    """A part that was examined ahead."""

    content: Content
    features: BlockFeatures


def prepare(
    part: Part,
    model: str,
    folder: str | None,
    count: Callable[[str], int] | None = None,
    calls: EarlierCalls | None = None,
) -> Prepared:
    """Redacts and measures a part, by default with the model's tokenizer, and notes it in `calls`."""
    content, features = _examine(part, folder, calls or EarlierCalls())
    redacted = replace(part, text=content.text)
    size = measure(redacted, model, count or (lambda text: tokenizer.counter(encoding_of(model))(text)))
    return Prepared(content, size, features)


def _examine(part: Part, folder: str | None, calls: EarlierCalls) -> tuple[Content, BlockFeatures]:
    if isinstance(part, _ExaminedPart):
        calls.note(part, part.features, part.content)
        return part.content, part.features
    call, exposure = call_and_exposure(part, folder, calls)
    content = content_of(part, exposure)
    redacted = replace(part, text=content.text)
    features = call_features(call, content.text) if call else features_of(redacted)
    if part.kind is Kind.TOOL_RESULT:
        features = calls.with_effects(redacted, features, folder or "")
    else:
        features = labelled(redacted, features)
    calls.note(part, features, content)
    return content, features


def call_and_exposure(
    part: Part, folder: str | None, calls: EarlierCalls
) -> tuple[BlockFeatures | None, Exposure | None]:
    """A part's summary if it is a call, and its exposure. A result has its call's."""
    if part.kind is Kind.TOOL_CALL:
        call = summarize(part.tool, part.arguments, folder, calls.shell_folder)
        return call, call.exposure
    if part.kind is not Kind.TOOL_RESULT:
        return None, None
    found = [calls.exposures.get(part.call_id), *(exposure_of_file(c.file) for c in applied_in(part.raw))]
    return None, max(filter(None, found), default=None)


def model_of(step: ContextDelta) -> str:
    """The step's model, or "" if it names none."""
    return (step.call.model if step.call else step.session.model) or ""


def examined_ahead(steps: Sequence[ContextDelta], calls: dict[str, EarlierCalls]) -> list[ContextDelta]:
    """The same steps, which `prepare` has only to measure. It keeps each session's `calls` up."""
    seen: set[tuple[str, str]] = set()

    def examined(step: ContextDelta, keyed: KeyedPart) -> KeyedPart:
        if (name := (step.session.id, keyed.key)) in seen:
            return keyed
        seen.add(name)
        earlier = calls.setdefault(step.session.id, EarlierCalls(step.session.agent))
        content, features = _examine(keyed.part, step.session.folder, earlier)
        return KeyedPart(keyed.key, _ExaminedPart(**asdict(keyed.part), content=content, features=features))

    return [
        replace(
            step,
            sent=tuple(examined(step, each) for each in step.sent),
            reply=tuple(examined(step, each) for each in step.reply),
        )
        for step in steps
    ]


def new_block(
    block_id: str, session_id: str, number: int, keyed: KeyedPart, prepared: Prepared, at: float
) -> Block:
    part = keyed.part
    return Block(
        id=block_id,
        session_id=session_id,
        number=number,
        key=keyed.key,
        kind=part.kind,
        role=part.role,
        call_id=part.call_id,
        tool=part.tool,
        version=1,
        since=at,
        digest=part.digest,
        size=prepared.size,
        features=prepared.features,
    )


def without_text(prepared: Prepared, part: Part) -> Prepared:
    """A prepared part with only its size and kind, which are enough to count it or drop it."""
    if part.kind in (Kind.NOTE, Kind.UNSEEN):  # anna's own words
        return prepared
    raw = as_object(part.raw)
    outline = {"type": raw.get("type")} | ({"input": ""} if takes_free_text(raw) else {})
    features = replace(prepared.features, label=WITHHELD, terms=(), redacted=False, command_name=None)
    features = replace(features, path=None, edited=(), changed=None, shell_folder="")
    return Prepared(Content("", encode(outline).decode()), prepared.size, features)
