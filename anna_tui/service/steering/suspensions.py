"""Takes directives out of force when they cannot be sent, and says which."""

from collections.abc import Collection, Sequence

from anna_tui.display import one_line
from anna_tui.model.directives import CHANGES, Author, Directive, Verb
from anna_tui.service.directives import active_directives, issue
from anna_tui.service.workspace import Workspace
from anna_tui.store import notices

_PINNING = (Verb.PIN, Verb.MOVE)


async def suspend(
    workspace: Workspace, session_id: str, ids: Collection[int | None], *, with_earlier: bool = False
) -> list[Directive]:
    """Suspends directives within the caller's transaction, and returns those that were in force.

    A block's earlier change comes back into force, unless `with_earlier` suspends that too.
    """
    in_force = (await active_directives(workspace, session_id)).in_force if ids else []
    named = [directive for directive in in_force if directive.id in ids]
    pinned = {each.block_id for each in named if each.verb in _PINNING}
    changed = {each.block_id for each in named if each.verb in CHANGES and with_earlier}
    suspensions = [
        Directive(Verb.SUSPEND, target=each.id, author=Author.ANNA)
        for each in in_force
        if each.id in ids
        or (each.verb in _PINNING and each.block_id in pinned)
        or (each.verb in CHANGES and each.block_id in changed)
    ]
    if suspensions:
        await issue(workspace, session_id, suspensions)
    return named


async def suspend_unsendable(workspace: Workspace, session_id: str, ids: Collection[int | None]) -> None:
    """Suspends the directives that could only be sent with a placeholder, and posts a notice."""
    async with workspace.database.transaction():
        if suspended := await suspend(workspace, session_id, ids):
            notice = (
                f"The model was not sent {described(suspended)}. It has the placeholder for a secret that"
                " anna could not take from the request."
            )
            await notices.add(workspace.database, workspace.clock(), session_id, notice)


def described(suspended: Sequence[Directive]) -> str:
    """Suspended directives in words, such as "your drop and pin, which are suspended (a1b2 c3d4)"."""
    verbs = sorted({Verb.PIN if each.verb in _PINNING else each.verb for each in suspended})
    ids = one_line(" ".join(dict.fromkeys(each.block_id or "" for each in suspended)), 120)
    return f"your {' and '.join(verbs)}, which {'are' if len(verbs) > 1 else 'is'} suspended ({ids})"
