"""What a session cost."""

from functools import partial

from anna_tui.machine.price_list import rates_of
from anna_tui.model.money import Rates
from anna_tui.model.parts import Kind
from anna_tui.model.sessions import Session
from anna_tui.service.workspace import Workspace
from anna_tui.steering.receipts import CallHistory, Receipt, receipt_of
from anna_tui.store import blocks, rewrites, turns


def rates_for(workspace: Workspace, model: str, prompt_tokens: int) -> Rates | None:
    """A model's prices. The user's figures come before the price list's."""
    listed, given = rates_of(model, prompt_tokens), workspace.config.models.get(model)

    def rate(name: str, otherwise: float) -> float:
        figures = getattr(given, name, None), getattr(listed, name, None), otherwise
        return float(next(figure for figure in figures if figure is not None))

    if not listed and not (given and given.input is not None and given.output is not None):
        return None
    base = rate("input", 0)
    write = rate("cache_write", base)
    return Rates(base, rate("output", 0), rate("cache_read", base), write, rate("cache_write_1h", write))


async def receipt_for(workspace: Workspace, session: Session) -> Receipt:
    database = workspace.database
    async with database.transaction(write=False):
        stored = await blocks.of_session(database, session.id)
        calibration = await turns.calibration(database, session.model or "")
        history = CallHistory(
            turns=await turns.of_session(database, session.id),
            side_calls=await turns.side_calls(database, session.id),
            blocks=stored,
            changed_at=await blocks.change_times(database, session.id),
            rewrites=await rewrites.of_session(database, session.id),
            note_tokens={
                n: calibration.estimate(block) for n, block in stored.items() if block.kind is Kind.NOTE
            },
        )
    return receipt_of(history, partial(rates_for, workspace))
