"""Commands of the memory screen that change a record: a breakage's verdict or lesson, or a decision."""

from collections.abc import Awaitable, Callable
from functools import partial

from anna_tui.display import moment, printable
from anna_tui.errors import AnnaError
from anna_tui.memory.text import phrases
from anna_tui.model.breakages import Breakage, Verdict
from anna_tui.model.decisions import Decider, Decision, DecisionScope, DecisionState
from anna_tui.render.decisions import confirmation
from anna_tui.service.decisions import manual
from anna_tui.service.decisions.queries import find_decision
from anna_tui.service.derive.registry import derive, rebuild
from anna_tui.service.memory.corrections import correct, possible_causes
from anna_tui.service.memory.queries import find_breakage
from anna_tui.ui.memory.screen import MemoryScreen
from anna_tui.ui.shared_actions.base import CommandGroup
from anna_tui.ui.widgets import menus
from anna_tui.ui.widgets.dialogs import Prompt

_MOST_CAUSES = 100

Change = Callable[[], Awaitable[object]]
Option = tuple[Change, str, str]


class Correcting(CommandGroup):
    _memory: MemoryScreen

    async def action_edit(self) -> None:
        subject = await self._subject()
        if isinstance(subject, Breakage):
            prompt = Prompt("Lesson. Empty brings back anna's own", phrases.lesson(subject))
            change = partial(correct, self._workspace, subject.id)
            return await self._ask(prompt, lambda text: self._change(partial(change, lesson=text)))
        supersede = partial(
            manual.record, self._workspace, subject.project, author=Decider.USER, supersedes=subject.id
        )
        prompt = Prompt("The decision that supersedes it", subject.text)
        return await self._ask(prompt, lambda text: self._change(partial(supersede, text)))

    async def action_correct(self) -> None:
        subject = await self._subject()
        if isinstance(subject, Breakage):
            title, options = f"Correct {phrases.what_failed(subject)}", await self._corrections(subject)
        else:
            title, options = f"{subject.type.capitalize()} {subject.id}", self._rulings(subject)
        await self._choose(printable(title), menus.options(options, self._app.palette), self._change)

    async def action_rebuild(self) -> None:
        await self._change(partial(rebuild, self._workspace, self._memory.project))

    async def _corrections(self, breakage: Breakage) -> list[Option]:
        amend = partial(partial, correct, self._workspace, breakage.id)
        is_closed = breakage.correction.closed
        options: list[Option] = [
            *((amend(verdict=each), "verdict", each) for each in Verdict if each is not breakage.verdict),
            (
                amend(closed=not is_closed),
                "status",
                "reopen it" if is_closed else "close it: it is dealt with",
            ),
            (amend(afresh=True), "reset", "withdraw your corrections"),
        ]
        for cause in await possible_causes(self._workspace, breakage, _MOST_CAUSES):
            text = f"{moment(cause.origin.at)}  {cause.file}  {cause.reason}"
            options.append((amend(suspect_id=cause.edit_id), "cause", text))
        return options

    def _rulings(self, decision: Decision) -> list[Option]:
        confirm = partial(partial, manual.confirm, self._workspace, decision.id)
        withdraw = partial(manual.withdraw, self._workspace, decision.id)
        if decision.state is not DecisionState.PROPOSED:
            return [(withdraw, "withdraw", "it stays on record, but is no longer pinned or carried")]
        return [
            (confirm(DecisionScope.PROJECT), "confirm", "for every new session of the project"),
            (confirm(DecisionScope.SESSION), "confirm", "for its session alone"),
            (withdraw, "turn it down", "it is not proposed again"),
        ]

    async def _subject(self) -> Breakage | Decision:
        reading = (account.about for account in reversed(self._memory.accounts))
        for about in filter(None, (self._memory.line.about, *reading)):
            if about.startswith("b-"):
                return await find_breakage(self._workspace, about)
            if about.startswith("d-"):
                return await find_decision(self._workspace, about)
        raise AnnaError("Move to a breakage or a decision first.")

    async def _change(self, change: Change) -> None:
        if isinstance(result := await change(), manual.Recorded):
            await self._done(confirmation(result.decision), result.warnings)
        await derive(self._workspace, project=self._memory.project)
        await self._memory.reload()
