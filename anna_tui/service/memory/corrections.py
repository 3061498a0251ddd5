"""The user's corrections of breakages."""

from msgspec.structs import replace

from anna_tui.errors import AnnaError
from anna_tui.model.breakages import Breakage, Correction, EditRef, Verdict
from anna_tui.redact import redact
from anna_tui.service.memory.queries import find_breakage, find_edit
from anna_tui.service.workspace import Workspace
from anna_tui.store.memory import breakages, checkouts, edits


async def correct(
    workspace: Workspace,
    breakage_id: str,
    *,
    verdict: Verdict | None = None,
    suspect_id: str | None = None,
    lesson: str | None = None,
    closed: bool | None = None,
    afresh: bool = False,
) -> Breakage:
    """Records a correction of a breakage.

    What is not given stays as last corrected, unless `afresh`. An empty lesson brings back anna's own.
    """
    database = workspace.database
    async with database.transaction():
        breakage = await find_breakage(workspace, breakage_id)
        project, checkout_id = await breakages.project_and_checkout(database, breakage.id)
        before = Correction() if afresh else breakage.correction
        if suspect_id and verdict and not verdict.blames:
            raise AnnaError(
                f"The verdict {verdict} blames no edit. Give a suspect or that verdict, not both."
            )
        if suspect_id and before.verdict and not before.verdict.blames:
            before = replace(before, verdict=None)
        correction = Correction(
            verdict or before.verdict,
            await _suspect(workspace, breakage, project, suspect_id) if suspect_id else before.suspect,
            before.lesson if lesson is None else redact(lesson).strip() or None,
            before.closed if closed is None else closed,
        )
        await breakages.add_correction(database, breakage, correction, workspace.clock())
        await breakages.save(database, project, checkout_id, [breakage])
        # Whether later breakages repeat this one may have changed with it.
        await checkouts.mark_stale(database, checkout_id, breakage.span.red.origin.at)
    return replace(breakage, correction=correction)


async def _suspect(workspace: Workspace, breakage: Breakage, project: str, edit_id: str) -> EditRef:
    edit = await find_edit(workspace, edit_id)
    if await edits.project_of(workspace.database, edit.id) != project:
        raise AnnaError(f"The edit {edit.id} was made in another project.")
    if edit.origin > breakage.span.red.origin:
        raise AnnaError(f"The edit {edit.id} was made after the tests failed, so it cannot be the cause.")
    return EditRef.of(edit, ("You named it as the cause.",))


async def possible_causes(workspace: Workspace, breakage: Breakage, limit: int) -> list[EditRef]:
    """The edits before a breakage, newest first."""
    _, checkout_id = await breakages.project_and_checkout(workspace.database, breakage.id)
    red = breakage.span.red.origin
    earlier = await edits.around(workspace.database, checkout_id, red.at, red.at, limit)
    return [EditRef.of(edit) for edit in reversed(earlier) if edit.origin <= red]
