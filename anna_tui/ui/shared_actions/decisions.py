"""The action that records a decision."""

from functools import partial

from anna_tui.display import one_line
from anna_tui.errors import StoreError
from anna_tui.model.blocks import Block
from anna_tui.model.decisions import Decider, DecisionScope, DecisionType, Enforcement
from anna_tui.render.decisions import confirmation
from anna_tui.service.context.blocks import read_block
from anna_tui.service.decisions import manual
from anna_tui.ui.shared_actions.base import open_project
from anna_tui.ui.shared_actions.enforcement import CLAUSES, EnforcementActions
from anna_tui.ui.widgets.dialogs import Prompt

_PROJECT_RULE = DecisionType.RULE, DecisionScope.PROJECT
_KINDS = [
    (_PROJECT_RULE, "project rule", "pinned here, and in each new session"),
    ((DecisionType.RULE, DecisionScope.SESSION), "session rule", "pinned in this session"),
    ((DecisionType.LESSON, DecisionScope.PROJECT), "lesson", "high priority, kept for 90 days"),
    ((DecisionType.NOTE, DecisionScope.SESSION), "note", "low priority, kept for 30 days"),
]
_LONGEST_DRAFT = 400


class DecisionActions(EnforcementActions):
    async def action_decide(self) -> None:
        block = self._block_to_decide_on()
        draft = one_line((await read_block(self._workspace, block)).text, _LONGEST_DRAFT) if block else ""
        await self._ask_for_decision(draft, block)

    def _block_to_decide_on(self) -> Block | None:
        return None

    async def _ask_for_decision(self, draft: str, block: Block | None) -> None:
        async def classify(text: str) -> None:
            record = partial(self._record, text, block)
            enforce = partial(self._ask_for_clause, open_project(self._host), partial(record, _PROJECT_RULE))
            options = [
                *((partial(record, kind), name, meaning) for kind, name, meaning in _KINDS),
                *((partial(enforce, each), f"rule to {name}", meaning) for each, name, meaning in CLAUSES),
            ]
            await self._choose_option("Record it as", options, lambda act: act())

        await self._ask(Prompt("Record a decision", draft), classify)

    async def _record(
        self,
        text: str,
        block: Block | None,
        kind: tuple[DecisionType, DecisionScope],
        enforcement: Enforcement | None = None,
    ) -> None:
        try:
            recorded = await manual.record(
                self._workspace,
                open_project(self._host),
                text,
                author=Decider.USER,
                type=kind[0],
                scope=kind[1],
                session_id=self._host.view.session.id if self._host.view else None,
                block=block,
                enforcement=enforcement,
            )
        except StoreError:
            await self._ask_for_decision(text, block)  # what was typed is not lost
            raise
        await self._done(confirmation(recorded.decision), recorded.warnings)
