"""What each action does on the memory screen."""

from collections.abc import Awaitable, Callable
from functools import partial

from anna_tui.display import moment, printable
from anna_tui.errors import AnnaError
from anna_tui.memory.pitfalls import sentence
from anna_tui.memory.text import phrases
from anna_tui.model.breakages import Breakage, Verdict
from anna_tui.model.decisions import (
    Decider,
    Decision,
    DecisionScope,
    DecisionState,
    DecisionType,
    Enforcement,
)
from anna_tui.model.findings import Page
from anna_tui.model.pitfalls import Pitfall, Standing
from anna_tui.render.decisions import confirmation
from anna_tui.render.enforcement import offer_of, terms_of
from anna_tui.render.rules import markdown_line
from anna_tui.service.decisions import manual
from anna_tui.service.decisions.queries import find_decision
from anna_tui.service.derive.registry import rebuild
from anna_tui.service.memory.corrections import correct, possible_causes
from anna_tui.service.memory.pitfalls import pitfalls_of, set_dismissed
from anna_tui.service.memory.queries import find_breakage
from anna_tui.service.reports import decisions, pages
from anna_tui.service.state.queries import facts_page
from anna_tui.ui.host import Host
from anna_tui.ui.memory.screen import MemoryScreen
from anna_tui.ui.shared_actions.base import open_project
from anna_tui.ui.shared_actions.common import CommonActions, TabActions
from anna_tui.ui.shared_actions.decisions import DecisionActions
from anna_tui.ui.shared_actions.enforcement import CLAUSES
from anna_tui.ui.shared_actions.proofs import ProofActions
from anna_tui.ui.shared_actions.reverts import RevertActions
from anna_tui.ui.widgets.dialogs import Prompt

_TITLES = {"b-": "Causal chain", "d-": "Decision", "e-": "Edit", "t-": "Task"}
_MOST_CAUSES = 100

Change = Callable[[], Awaitable[object]]
Option = tuple[Change, str, str]


def create(host: Host, project: str | None = None) -> "MemoryActions":
    """The screen for a project's memory, by default the open one's, with its actions."""
    own = open_project(host)
    session = host.view.session if host.view and project in (None, own) else None
    screen = MemoryScreen(host.workspace, host.keymap, host.palette, project or own, session)
    return MemoryActions(host, screen)


class MemoryActions(DecisionActions, RevertActions, ProofActions, TabActions, CommonActions):
    screen: MemoryScreen

    # Moving about

    async def action_next_tab(self, step: int = 1) -> None:
        await self.screen.turn_agent(step)

    async def action_show_all(self) -> None:
        self.screen.shows_all = not self.screen.shows_all
        await self.screen.reload()

    def action_zoom(self) -> None:
        self.screen.zoomed = not self.screen.zoomed
        self.screen.lay_out()

    async def action_back(self) -> None:
        if self.screen.reports:
            await self.screen.stop_reading()
        elif self.screen.zoomed:
            self.action_zoom()
        else:
            await self._host.go_back()

    action_quit = action_back

    async def action_show_turn(self) -> None:
        line = self.screen.line
        if line.origin:
            return await self._host.show_origin(line.origin)
        about = line.about or ""
        if about.startswith("d-") and (block_id := (await find_decision(self._workspace, about)).block_id):
            return await self._host.show_block(block_id)
        raise AnnaError("This line is not about a turn.")

    # Asking

    async def action_open(self) -> None:
        about, reports = self.screen.line.about, self.screen.reports
        if about and about.startswith("p-"):
            await self.action_show_turn()
        elif about and about[:2] not in _TITLES:  # a lasting fact, which is about a session
            await self._host.show_session(about)
        elif about and not (reports and reports[-1].about == about):
            await self.open_record(about)
        elif about or self.screen.line.origin:
            await self.action_show_turn()

    async def open_record(self, record_id: str) -> None:
        load = partial(pages.record_page, self._workspace, record_id)
        await self.screen.read(_TITLES[record_id[:2]], load, record_id)

    async def action_filter(self) -> None:
        if self.screen.pane is self.screen.panes["pane_5"]:
            await self._ask_for_report("Find decisions with these words", "Decisions", decisions.listing)
        else:
            await self._ask_for_report("Was this tried before?", "Tried", pages.tried)

    async def action_why(self) -> None:
        await self._ask_for_report("Why is this as it is? FILE or FILE:LINE", "Why", pages.why)

    async def action_edits(self) -> None:
        load = partial(pages.recent_edits, self._workspace, self.screen.project, self.screen.agent)
        await self.screen.read("Latest edits", load)

    async def action_tests(self) -> None:
        load = partial(pages.test_runs, self._workspace, self._view.session)
        await self.screen.read("This session's test runs", load)

    async def action_checks(self) -> None:
        load = partial(pages.check_runs, self._workspace, self._view.session)
        await self.screen.read("This session's checks", load)

    async def action_facts(self) -> None:
        load = partial(facts_page, self._workspace, self.screen.project, everything=self.screen.shows_all)
        await self.screen.read("Lasting facts", load)

    async def action_brief(self) -> None:
        memory = self.screen

        async def preview(prompt: str) -> None:
            load = partial(pages.brief_previews, self._workspace, memory.project, memory.session, prompt)
            await memory.read("What an agent would be told", load)

        await self._ask(Prompt("Preview the briefs. Type a prompt, or leave it empty"), preview)

    async def _ask_for_report(
        self, question: str, title: str, answer: Callable[..., Awaitable[Page]]
    ) -> None:
        async def show(text: str) -> None:
            load = partial(answer, self._workspace, self.screen.project, text)
            await self.screen.read(f"{title}: {text}", load)

        await self._ask(Prompt(question), show)

    async def _text_to_copy(self) -> str:
        if self.screen.reports:
            return "\n".join(line.text for line in self.screen.pane.lines)
        if rule := await self._rule():
            return markdown_line(rule)
        if pitfall := await self._pitfall():
            return f"- {sentence(pitfall)}"
        return self.screen.line.text

    # Correcting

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
            title, options = f"Correct {phrases.what_failed(subject)}", await self._breakage_options(subject)
        else:
            title, options = f"{subject.type.capitalize()} {subject.id}", self._decision_options(subject)
        await self._choose_option(printable(title), options, self._change)

    async def action_confirm(self) -> None:
        rule = await self._rule()
        if not rule or rule.state is not DecisionState.PROPOSED:
            raise AnnaError("Move to a proposed rule first.")
        confirm = partial(manual.confirm, self._workspace, rule.id)
        if not offer_of(rule):
            return await self._change(confirm)
        options = self._offer_options(rule)
        options.append((confirm, "confirm", "it is pinned, and nothing is refused"))
        return await self._choose_option(f"Confirm {rule.id}", options, self._change)

    async def action_dismiss(self) -> None:
        subject = await self._pitfall() or await self._record_at_hand()
        if isinstance(subject, Pitfall):
            await self._dismiss_or_restore(subject)
        elif isinstance(subject, Breakage) and not subject.ending:
            await self._change(partial(correct, self._workspace, subject.id, closed=True))
            self._host.toast(f"Closed {subject.id}. {self._host.keymap.key('correct')} can reopen it.")
        elif isinstance(subject, Decision) and subject.state is DecisionState.PROPOSED:
            await self._change(partial(manual.withdraw, self._workspace, subject.id))
            self._host.toast(f"Turned down {subject.id}.")
        else:
            raise AnnaError("Move to an open breakage, a pitfall or a proposed rule first.")

    async def action_rebuild(self) -> None:
        await self._change(partial(rebuild, self._workspace, self.screen.project))

    async def _dismiss_or_restore(self, pitfall: Pitfall) -> None:
        dismisses, key = pitfall.standing is not Standing.DISMISSED, self._host.keymap.key
        await self._change(
            partial(set_dismissed, self._workspace, self.screen.project, pitfall.id, is_dismissed=dismisses)
        )
        way_back = f"{key('show_all')} shows it, and {key('dismiss')} on it brings it back."
        self._host.toast(
            f"Dismissed {pitfall.id}. {way_back}" if dismisses else f"Brought {pitfall.id} back."
        )

    async def _breakage_options(self, breakage: Breakage) -> list[Option]:
        amend = partial(partial, correct, self._workspace, breakage.id)
        is_closed = breakage.correction.closed
        status = "reopen it" if is_closed else "close it: it is dealt with"
        options: list[Option] = [
            *((amend(verdict=each), "verdict", each) for each in Verdict if each is not breakage.verdict),
            (amend(closed=not is_closed), "status", status),
            (amend(afresh=True), "reset", "withdraw your corrections"),
        ]
        for cause in await possible_causes(self._workspace, breakage, _MOST_CAUSES):
            text = f"{moment(cause.origin.at)}  {cause.file}  {cause.reason}"
            options.append((amend(suspect_id=cause.edit_id), "cause", text))
        return options

    def _decision_options(self, decision: Decision) -> list[Option]:
        confirm = partial(partial, manual.confirm, self._workspace, decision.id)
        withdraw = partial(manual.withdraw, self._workspace, decision.id)
        if decision.state is not DecisionState.PROPOSED:
            meaning = "it stays on record, but is no longer pinned or carried"
            return [(withdraw, "withdraw", meaning), *self._enforcement_options(decision)]
        return [
            (confirm(DecisionScope.PROJECT), "confirm", "for every new session of the project"),
            (confirm(DecisionScope.SESSION), "confirm", "for its session alone"),
            (withdraw, "turn it down", "it is not proposed again"),
            *self._enforcement_options(decision),
        ]

    def _enforcement_options(self, rule: Decision) -> list[Option]:
        if rule.type is not DecisionType.RULE:
            return []
        enforce = partial(self._enforce, rule)
        ask = partial(partial, self._ask_for_clause, rule.project, enforce)
        options = self._offer_options(rule)
        options += [(ask(each), name, meaning) for each, name, meaning in CLAUSES]
        if rule.enforced:
            options.append((partial(enforce, Enforcement()), "stop enforcing", terms_of(rule.enforced)))
        return options

    def _offer_options(self, rule: Decision) -> list[Option]:
        if not (offer := offer_of(rule)):
            return []
        preview = partial(self._preview_enforcement, rule.project, partial(self._enforce, rule), offer)
        return [(preview, "enforce", terms_of(offer))]

    async def _enforce(self, rule: Decision, enforcement: Enforcement) -> None:
        await self._change(partial(manual.confirm, self._workspace, rule.id, enforcement=enforcement))

    async def _rule(self) -> Decision | None:
        """The rule that the line is about, if any."""
        about = self.screen.line.about or ""
        found = await find_decision(self._workspace, about) if about.startswith("d-") else None
        return found if found and found.type is DecisionType.RULE else None

    async def _pitfall(self) -> Pitfall | None:
        """The pitfall that the line is about, if any."""
        known = await pitfalls_of(self._workspace, self.screen.project, everything=True)
        return next((each for each in known if each.id == self.screen.line.about), None)

    async def _subject(self) -> Breakage | Decision:
        if subject := await self._record_at_hand():
            return subject
        raise AnnaError("Move to a breakage or a decision first.")

    def _records_at_hand(self) -> list[str]:
        reading = (report.about for report in reversed(self.screen.reports))
        return list(filter(None, (self.screen.line.about, *reading)))

    async def _record_at_hand(self) -> Breakage | Decision | None:
        """The breakage or decision on this line, or else the one that is being read."""
        for about in self._records_at_hand():
            if about.startswith("b-"):
                return await find_breakage(self._workspace, about)
            if about.startswith("d-"):
                return await find_decision(self._workspace, about)
        return None

    async def _change(self, change: Change) -> None:
        if isinstance(result := await change(), manual.Recorded):
            await self._done(confirmation(result.decision), result.warnings)
        await self.screen.derive()
        await self.screen.reload()
