"""Decides when drops, compressions and edits reach a request."""

from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from itertools import compress, count, takewhile
from operator import ne

from msgspec import Struct
from msgspec.structs import replace

from anna_tui.errors import AnnaError
from anna_tui.jsonio import as_object
from anna_tui.model.blocks import Size
from anna_tui.model.directives import Directive, Verb
from anna_tui.model.parts import Kind, Part, Role
from anna_tui.model.rewrites import Effect, Rewrite, Secrets
from anna_tui.steering.placeholders import filled, numbered_after, secret_spans
from anna_tui.steering.stubs import editable_text
from anna_tui.wire.keys import Numbering, prefix_hashes, unused_key
from anna_tui.wire.parts import digest
from anna_tui.wire.request import Request
from anna_tui.wire.rewrite import is_changeable

_SHORT_ID = 12
_MOST_NEW_PARTS = 64


class RequestIndex(Struct, frozen=True):
    """Where things are in one request."""

    request: Request
    keys: dict[str, int]
    prefix_hashes: dict[str, int]

    @staticmethod
    def of(request: Request) -> "RequestIndex":
        keyed = map(Numbering().add, request.parts)
        return RequestIndex(
            request, {each.key: index for index, each in enumerate(keyed)}, prefix_hashes(request.parts)
        )

    def moved_to(self, request: Request) -> "RequestIndex":
        """The same as `of`, and quick for a request that continues this one."""
        before, parts = self.request.parts, request.parts
        shared = next(compress(count(), map(ne, before, parts)), min(len(before), len(parts)))
        if len(parts) - shared > _MOST_NEW_PARTS:
            return RequestIndex.of(request)
        keys, found = _before(self.keys, shared), _before(self.prefix_hashes, shared)
        for index, part in enumerate(parts[shared:], shared):
            keys[unused_key(part, keys)] = index
        for prefix_hash, index in prefix_hashes(parts[shared:], next(reversed(found), "")).items():
            found[prefix_hash] = shared + index
        return RequestIndex(request, keys, found)

    @property
    def newest_prompts(self) -> list[str]:
        """The keys of what the user has said since the model's last reply, or the summary."""
        backwards = zip(reversed(self.keys), reversed(self.request.parts), strict=True)
        newest = takewhile(
            lambda each: each[1].role is not Role.ASSISTANT and each[1].kind is not Kind.SUMMARY, backwards
        )
        return [key for key, part in newest if part.kind is Kind.MESSAGE]

    @property
    def unsent_from(self) -> int:
        """The model's last reply and what follows it are sent for the first time."""
        parts = self.request.parts
        index = len(parts)
        while index and parts[index - 1].role is not Role.ASSISTANT:
            index -= 1
        while index and parts[index - 1].role is Role.ASSISTANT:
            index -= 1
        return index


class PendingChange(Struct, frozen=True):
    key: str
    digest: str
    directive: Directive | None
    """The change that is wanted. None asks for the agent's own block."""
    pinned: bool = False
    stored: str = ""
    """The text that the directive was made from, if it has kept any of its placeholders."""


def applicable(indexed: RequestIndex, active: Mapping[str, Rewrite]) -> dict[int, Rewrite]:
    found = ((indexed.keys.get(rewrite.key), rewrite) for rewrite in active.values() if rewrite.alters)
    parts = indexed.request.parts
    return {index: rewrite for index, rewrite in found if index is not None and _fits(rewrite, parts[index])}


def text_for(part: Part, rewrite: Rewrite) -> str:
    """What the model is given in the part's place, with the part's own secrets."""
    if not rewrite.secrets:
        return rewrite.text
    real = _source(part)
    return filled(rewrite.text, [real[start:end] for start, end in rewrite.secrets.spans])


def as_sent(indexed: RequestIndex, active: Mapping[str, Rewrite]) -> RequestIndex:
    """The request with its parts as the model will read them. Keys and prefix hashes stay the agent's."""
    parts = list(indexed.request.parts)
    for index, rewrite in applicable(indexed, active).items():
        parts[index] = replace(parts[index], text=rewrite.text, digest=digest(rewrite.text.strip()))
    return replace(indexed, request=replace(indexed.request, parts=parts))


def due_rewrites(
    indexed: RequestIndex,
    changes: Sequence[PendingChange],
    active: Mapping[str, Rewrite],
    *,
    free_from: int,
    repeated: Container[str] = (),
) -> list[Rewrite]:
    """The rewrites to make now. A queued one waits until it is from `free_from` on, or behind another.

    `repeated` has the keys of prompts that were answered before, and that the user has now said anew.
    """
    due: list[Rewrite] = []
    queued: list[Rewrite] = []
    for change in changes:
        if (index := indexed.keys.get(change.key)) is None:
            continue
        current, directive, part = active.get(change.key), change.directive, indexed.request.parts[index]
        if directive is None:
            if current and current.effect is Effect.REPLACE:
                due.append(Rewrite(change.key, Effect.RESTORE))
        elif current and current.directive_id == directive.id and not current.alters:
            continue  # it has lapsed
        elif change.key in repeated or _reuses_id(part, change):
            due.append(Rewrite(change.key, Effect.RESTORE, directive_id=directive.id))
        elif current and current.directive_id == directive.id and _fits(current, part):
            continue
        elif _may_replace(change, directive, part) and (rewrite := _replacement(change, directive, part)):
            (queued if directive.waits else due).append(rewrite)
    if (changed := first_changed(indexed, due)) is not None:
        free_from = min(free_from, changed)
    return due + [rewrite for rewrite in queued if indexed.keys[rewrite.key] >= free_from]


def unfit_directives(
    indexed: RequestIndex, changes: Sequence[PendingChange], active: Mapping[str, Rewrite]
) -> list[int]:
    """The directives with placeholders whose secrets cannot be found in this request."""
    unfit = []
    for change in changes:
        if change.stored and change.directive and change.key in indexed.keys:
            current, part = active.get(change.key), indexed.request.parts[indexed.keys[change.key]]
            is_done = current and current.directive_id == change.directive.id and _fits(current, part)
            if not is_done and not _replacement(change, change.directive, part):
                unfit.append(change.directive.id)
    return unfit


def first_changed(indexed: RequestIndex, rewrites: Iterable[Rewrite]) -> int | None:
    """The first part that the rewrites change, not counting those that lapse or follow from another."""
    real = (
        r
        for r in rewrites
        if r.effect is Effect.REPLACE or (r.effect is Effect.RESTORE and not r.directive_id)
    )
    return min((indexed.keys[rewrite.key] for rewrite in real if rewrite.key in indexed.keys), default=None)


def omissions(indexed: RequestIndex, tools: Collection[str]) -> list[Rewrite]:
    """Leaves tools out of a session's first request, unless the request could not do without them."""
    request = indexed.request
    offered = {
        key: request.parts[index].tool or ""
        for key, index in indexed.keys.items()
        if request.parts[index].kind is Kind.TOOL_DEFINITION
        and not as_object(request.parts[index].raw).get("defer_loading")
    }
    forced = str(request.field("tool_choice"))
    keys = [key for key, tool in offered.items() if tool in tools and repr(tool) not in forced]
    return [Rewrite(key, Effect.REMOVE) for key in keys[: len(offered) - 1]]


def _may_replace(change: PendingChange, directive: Directive, part: Part) -> bool:
    return (directive.verb is Verb.EDIT or not change.pinned) and is_changeable(
        part.kind, part.raw, part.text
    )


def _replacement(change: PendingChange, directive: Directive, part: Part) -> Rewrite | None:
    """A directive's rewrite, or None if it would have to be sent with a placeholder."""
    text, size = directive.text or "", directive.size or Size()
    rewrite = Rewrite(change.key, Effect.REPLACE, text, size, directive.verb, directive.id, accepted=False)
    if not change.stored:
        return replace(rewrite, text=filled(text, ()))  # a stub from an earlier release may have one
    try:
        text = numbered_after(text, change.stored)
    except AnnaError:
        return None
    spans = secret_spans(change.stored.strip(), _source(part))
    return replace(rewrite, text=text, secrets=Secrets(part.digest, tuple(spans))) if spans else None


def _source(part: Part) -> str:
    return editable_text(part.kind, part.raw, part.text).strip()  # as its digest has it


def _fits(rewrite: Rewrite, part: Part) -> bool:
    return not rewrite.secrets or rewrite.secrets.digest == part.digest


def _before(positions: dict[str, int], index: int) -> dict[str, int]:
    kept = positions.copy()
    while kept and next(reversed(kept.values())) >= index:
        kept.popitem()
    return kept


def _reuses_id(part: Part, change: PendingChange) -> bool:
    """Whether the key now names another call. Some servers number theirs afresh, from "call_0"."""
    return bool(part.call_id) and len(part.call_id or "") < _SHORT_ID and part.digest != change.digest
