"""The commands whose output is always compressed, as a running proxy needs to know them."""

from anna_tui.context.traits import traits_of
from anna_tui.habits.naming import name_of
from anna_tui.steering.budgeting import calls_worth_shortening
from anna_tui.wire.request import Request


def brings_output_of(request: Request, names: list[str]) -> bool:
    """A quick look, before anything is stored."""
    calls = calls_worth_shortening(request)
    return any(name_of(call.tool, traits_of(call, None)) in names for call in calls)
