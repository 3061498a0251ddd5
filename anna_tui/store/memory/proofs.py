"""Proofs, and the commands that the user lets them run."""

from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from anna_tui.model.breakages import Breakage, EditRef
from anna_tui.model.proofs import Proof
from anna_tui.model.snapshots import Snapshot
from anna_tui.store.database import IN_LIST, Database, as_json, as_list
from anna_tui.store.memory import edits
from anna_tui.store.steps.snapshots import unpacked

_MOST_EDITS = 10


async def add(database: Database, project: str, breakage: Breakage, proof: Proof) -> bool:
    """Stores a proof, unless its session has been forgotten."""
    red = breakage.span.red
    added = await database.run(
        "INSERT INTO proofs SELECT ?, id, ?, ?, ?, ? FROM sessions WHERE id = ? RETURNING 1",
        *(project, proof.at, red.run_id, as_list(breakage.span.tests), as_json(proof), red.origin.session_id),
    )
    return bool(added)


async def with_proofs(database: Database, found: Sequence[Breakage]) -> list[Breakage]:
    """Gives each breakage its latest conclusive proof, or else its latest.

    A proof is found by its run and test, since later rules may group failures differently.
    """
    rows = await database.rows(
        f"SELECT run_id, tests, proof FROM proofs WHERE run_id {IN_LIST} ORDER BY at DESC",
        as_list(each.span.red.run_id for each in found),
    )
    stored = [
        (run_id, msgspec.json.decode(tests, type=set[str]), msgspec.json.decode(proof, type=Proof))
        for run_id, tests, proof in rows
    ]

    async def with_proof(breakage: Breakage) -> Breakage:
        span = breakage.span
        own = [
            proof
            for run_id, tests, proof in stored
            if run_id == span.red.run_id and (tests == set(span.tests) or proof.test in span.tests)
        ]
        if not (proof := max(own, key=lambda each: each.is_conclusive, default=None)):
            return replace(breakage, proof=None, proven=())
        return replace(breakage, proof=proof, proven=await _edits_of(database, proof, breakage))

    return [await with_proof(each) for each in found]


async def _edits_of(database: Database, proof: Proof, breakage: Breakage) -> tuple[EditRef, ...]:
    """The edits of a proof's steps. Those that were suspected come first."""
    places = {each.edit_id: place for place, each in enumerate(breakage.found.suspects)}
    found = await edits.of_steps(database, [step.id for step in proof.steps])
    found.sort(key=lambda edit: (edit.file not in proof.files, places.get(edit.id, len(places))))
    return tuple(EditRef.of(edit, (proof.because,)) for edit in found[:_MOST_EDITS])


async def session_start(database: Database, session_id: str, worktree: str) -> tuple[Snapshot, float] | None:
    """The first snapshot of a session, or of the main one above a sub-agent's, and its time."""
    rows = await database.rows(
        "WITH RECURSIVE line (id) AS (SELECT ? UNION SELECT parent_id FROM sessions JOIN line USING (id))"
        " SELECT snapshot, at FROM first_snapshots WHERE session_id IN line AND worktree = ? ORDER BY at",
        *(session_id, worktree),
    )
    value, at = rows[0] if rows else (None, 0)
    return ((await unpacked(database, [value]))[value], at) if value else None


async def approve(database: Database, project: str, key: str, at: float) -> None:
    await database.run("INSERT OR IGNORE INTO approved_commands VALUES (?, ?, ?)", project, key, at)


async def is_approved(database: Database, project: str, key: str) -> bool:
    return bool(
        await database.value("SELECT 1 FROM approved_commands WHERE project = ? AND key = ?", project, key)
    )


async def revoke(database: Database, project: str) -> int:
    return len(await database.run("DELETE FROM approved_commands WHERE project = ? RETURNING 1", project))
