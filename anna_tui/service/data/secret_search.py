"""Finds the secrets in records that an earlier anna stored. It changes nothing."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from os.path import commonprefix
from typing import Any, NamedTuple

from msgspec import Struct, field
from msgspec.structs import replace

from anna_tui.context.features import call_features, features_of
from anna_tui.jsonio import decode, encode
from anna_tui.model.blocks import Activity, BlockFeatures, Exposure
from anna_tui.model.parts import Kind, Part
from anna_tui.redact import redact, secrets_in
from anna_tui.redact.placeholders import PLACEHOLDER_START
from anna_tui.service.recording.blocks import call_and_exposure
from anna_tui.service.recording.calls import EarlierCalls
from anna_tui.store.data import texts
from anna_tui.store.data.texts import Replacement, StoredVersion
from anna_tui.store.database import Database
from anna_tui.wire.stored_json import arguments_in, content_of, raw_json

_PLACEHOLDER = f"{PLACEHOLDER_START}secret]"
_RECOGNISABLE = 6  # characters, by which a copy of a secret is recognised
_LEAD = 4  # characters in front of one that could be a plain word


class _KnownSecret(NamedTuple):
    lead: str
    """What has to come before it for a copy to count."""
    secret: str


class SecretFindings(Struct):
    versions: list[StoredVersion] = field(default_factory=list)
    """The blocks with secrets, as they would be once redacted."""
    replacements: list[Replacement] = field(default_factory=list)
    sessions: set[str | None] = field(default_factory=set)
    """The sessions of both. None stands for no session."""
    kept: set[str | None] = field(default_factory=set)
    """The sessions in which anna sends a secret to the model. None stands for the rules in force."""
    known: defaultdict[str | None, set[_KnownSecret]] = field(default_factory=lambda: defaultdict(set))
    """Each session's secrets, since a title or an action may quote one without what marked it."""

    @property
    def count(self) -> int:
        return len(self.versions) + len(self.replacements)


async def holds_secrets(database: Database, session_id: str | None) -> bool:
    """Whether a session's blocks hold a secret or, for None, the records outside any block."""
    findings = SecretFindings()
    if session_id:
        await search_blocks(database, session_id, findings)
    else:
        await search_other_records(database, findings)
    return bool(findings.count or findings.kept)


async def search_blocks(database: Database, session_id: str, findings: SecretFindings) -> None:
    calls = EarlierCalls()
    async for batch in texts.versions_of(database, session_id):
        for version in batch:
            part = _part_of(version)
            call, exposure = call_and_exposure(part, None, calls)
            if call:
                calls.note(part, call, None)
            if not (redacted := _redacted(version, part, call, exposure)):
                continue
            findings.known[session_id].update(_known_in(part.text, exposure))
            if version.is_sent:
                findings.kept.add(session_id)
            else:
                findings.versions.append(redacted)
                findings.sessions.add(session_id)


async def search_other_records(database: Database, findings: SecretFindings) -> None:
    """Searches the records outside any block. Search the blocks first, whose secrets these may quote."""
    for column in texts.COLUMNS:
        for session_id, label, old in await texts.values_in(database, column):
            value = decode(old) if column.is_json else label + old
            if (new := _cleaned(value, findings.known[session_id])) == value:
                continue
            if column.is_sent:
                findings.kept.add(session_id)
            else:
                stored = encode(new).decode() if column.is_json else new.removeprefix(label)
                findings.replacements.append(Replacement(column, session_id, old, stored))
                findings.sessions.add(session_id)


def _part_of(version: StoredVersion) -> Part:
    raw = raw_json(version.content) if version.content.shape else None
    arguments = arguments_in(raw) if version.kind is Kind.TOOL_CALL else None
    text = version.content.text
    return Part(version.kind, version.role, text, "", "", raw, version.call_id, version.tool, arguments)


def _redacted(
    version: StoredVersion, part: Part, call: BlockFeatures | None, exposure: Exposure | None
) -> StoredVersion | None:
    """The version without its secrets, or None if it has none.

    Its key, its digest and its size stay, so requests still find it.
    """
    old, new = version.content, content_of(part, exposure)
    if new.text == old.text and new.shape.count(PLACEHOLDER_START) == old.shape.count(PLACEHOLDER_START):
        return None
    fresh = call_features(call, new.text) if call else features_of(replace(part, text=new.text))
    features = replace(version.features, terms=fresh.terms, redacted=True, exposure=fresh.exposure)
    if fresh.command_name:
        features = replace(features, label=fresh.label, command_name=fresh.command_name)
    elif fresh.activity not in (Activity.READ, Activity.EDIT):
        # A file's name is relative to a folder that is not at hand, and was no secret.
        features = replace(features, label=fresh.label)
    return replace(version, content=new, features=features)


def _known_in(text: str, exposure: Exposure | None) -> Iterator[_KnownSecret]:
    """The text's secrets. One that is also a plain word, such as `postgres`, comes with what precedes it."""
    for found in secrets_in(text, exposure):
        secret, lead = text[found.start : found.end], text[max(0, found.start - _LEAD) : found.start]
        if len(secret) >= _RECOGNISABLE and not (secret.isalpha() and secret.islower()):
            yield _KnownSecret("", secret)
        elif len(lead) == _LEAD:
            yield _KnownSecret(lead, secret)


def _cleaned(value: Any, known: Collection[_KnownSecret]) -> Any:
    if isinstance(value, dict):
        return {name: _cleaned(item, known) for name, item in value.items()}
    if isinstance(value, list):
        return [_cleaned(item, known) for item in value]
    if not isinstance(value, str):
        return value
    for lead, secret in known:
        if lead:
            value = value.replace(lead + secret, lead + _PLACEHOLDER)
        elif secret[:_RECOGNISABLE] in value:
            value = _without(secret, value)
    return redact(value)


def _without(secret: str, text: str) -> str:
    """The text without its copies of a secret, even one that a quotation cut short."""
    first, *rest = text.split(secret[:_RECOGNISABLE])
    tail = secret[_RECOGNISABLE:]
    for piece in rest:
        shared = commonprefix([piece, tail])  # noqa: RUF071 - these are no paths
        after = piece[len(shared) :]
        is_copy = shared == tail or after.startswith("…")
        first += _PLACEHOLDER + after if is_copy else secret[:_RECOGNISABLE] + piece
    return first
