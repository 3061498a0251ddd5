"""What calls and sessions cost."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TypeVar

from msgspec.structs import replace

from anna_tui.machine.price_list import rates_of
from anna_tui.model.money import Charge, Rates, Spending
from anna_tui.model.parts import Kind
from anna_tui.model.sessions import Session
from anna_tui.model.turns import Usage
from anna_tui.service.derive.copies import settle_copies
from anna_tui.service.workspace import Workspace
from anna_tui.steering.receipts import CallHistory, Receipt, receipt_of
from anna_tui.store import blocks, copies, rewrites, turns

_Key = TypeVar("_Key")


def rates_for(workspace: Workspace, model: str, usage: Usage, at: float) -> Rates | None:
    """A model's prices for a pass at some time. The user's figures come before the price list's."""
    listed = rates_of(model, usage.prompt_tokens, at, usage.extras.tier)
    if not listed and usage.extras.answered_by:
        listed = rates_of(usage.extras.answered_by, usage.prompt_tokens, at, usage.extras.tier)
    if not (given := workspace.config.models.get(model)):
        return listed

    def rate(name: str, otherwise: float) -> float:
        figures = getattr(given, name, None), getattr(listed, name, None), otherwise
        return float(next(figure for figure in figures if figure is not None))

    if not listed and (given.input is None or given.output is None):
        return None
    base = rate("input", 0)
    write = rate("cache_write", base)
    read, long_write = rate("cache_read", base), rate("cache_write_1h", write)
    return Rates(base, rate("output", 0), read, write, long_write, rate("web_search", 0))


def cost_of(workspace: Workspace, model: str, usage: Usage, at: float, cache_seconds: int) -> float | None:
    """The dollars for one pass of a call, or None if its model has no price. Every bill is made of these."""
    rates = rates_for(workspace, model, usage, at)
    return rates.cost(usage, cache_seconds) if rates else None


async def charges(workspace: Workspace, since: float = 0.0, session_id: str | None = None) -> list[Charge]:
    """What was paid for, oldest first, in one session or in all."""
    await settle_copies(workspace)
    return [
        Charge(call, model, usage, cost_of(workspace, model, usage, call.at, call.cache_seconds))
        for call in await turns.billed(workspace.database, since, session_id)
        for model, usage in call.usage.by_pass(call.model)
    ]


def spending(charged: Sequence[Charge]) -> Spending:
    return Spending(
        len({id(charge.call) for charge in charged}),
        sum(charge.usage.prompt_tokens for charge in charged),
        sum(charge.usage.output_tokens for charge in charged),
        sum(charge.usage.cache_read_tokens for charge in charged),
        sum(charge.usage.cache_write_tokens for charge in charged),
        round(sum(charge.cost or 0.0 for charge in charged), 6),
        len({id(charge.call) for charge in charged if charge.cost is None}),
    )


def spending_by(charged: Iterable[Charge], key: Callable[[Charge], _Key]) -> dict[_Key, Spending]:
    """The sum for each day, model or other key, in the order in which the keys first appear."""
    groups: dict[_Key, list[Charge]] = {}
    for charge in charged:
        groups.setdefault(key(charge), []).append(charge)
    return {name: spending(group) for name, group in groups.items()}


async def receipt_for(workspace: Workspace, session: Session) -> Receipt:
    database = workspace.database
    await settle_copies(workspace)
    async with database.transaction(write=False):
        stored = await blocks.of_session(database, session.id)
        calibration = await turns.calibration(database, session.model or "")
        history = CallHistory(
            turns=await turns.of_session(database, session.id),
            side_calls=await turns.side_calls(database, session.id),
            blocks=stored,
            changed_at=await blocks.change_times(database, session.id),
            rewrites=await rewrites.of_session(database, session.id),
            copied=await copies.origins(database, session.id),
            note_tokens={
                n: calibration.estimate(block) for n, block in stored.items() if block.kind is Kind.NOTE
            },
        )
    return replace(receipt_of(history, partial(cost_of, workspace)), on_plan=session.on_plan)
