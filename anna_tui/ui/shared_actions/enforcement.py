"""The dialogs in which a rule is given its enforcement."""

from collections.abc import Awaitable, Callable

from anna_tui.model.decisions import Enforcement
from anna_tui.model.enforcement import Clause
from anna_tui.model.findings import Line
from anna_tui.render.enforcement import preview_lines, terms_of
from anna_tui.service.enforcement import history, terms
from anna_tui.service.sessions import project_folder
from anna_tui.ui.shared_actions.base import ScreenActions
from anna_tui.ui.widgets.confirmation import Confirmation
from anna_tui.ui.widgets.dialogs import Prompt

CLAUSES = [
    (Clause.PROTECT, "protect", "some files: hooks refuse a change to them"),
    (Clause.FORBID, "forbid", "a command: hooks refuse it"),
    (Clause.REQUIRE, "require", "a command: it has to pass after a turn's edits"),
]
_QUESTIONS = {
    Clause.PROTECT: "The files to protect, such as migrations/ or *.lock",
    Clause.FORBID: "The command to forbid, such as git push --force",
    Clause.REQUIRE: "The command to require, such as pytest",
}
_MOST_LISTED = 200

Enforce = Callable[[Enforcement], Awaitable[object]]


class EnforcementActions(ScreenActions):
    async def _ask_for_clause(self, project: str, then: Enforce, clause: Clause) -> None:
        async def preview(typed: str) -> None:
            await self._preview_enforcement(project, then, Enforcement(**{clause.value: (typed,)}))

        await self._ask(Prompt(_QUESTIONS[clause]), preview)

    async def _preview_enforcement(self, project: str, then: Enforce, given: Enforcement) -> None:
        """Shows what it would have refused, and goes on if the user agrees."""
        checked = terms.checked(given, await project_folder(self._workspace, project))
        found = await history.preview(self._workspace, project, checked)
        lines = [Line(f"Hooks will {terms_of(checked)}."), Line(), *preview_lines(found, _MOST_LISTED)]
        dialog = Confirmation("Enforce the rule", lines, self._host.palette, "enforces it")
        await self._ask(dialog, lambda _: then(checked))
