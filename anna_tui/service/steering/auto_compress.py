"""The commands whose output is always compressed, as a running proxy needs to know them."""

from anna_tui.context.features import call_features
from anna_tui.steering.budget import calls_worth_shortening
from anna_tui.tools.classify import summarize
from anna_tui.tools.names import name_of
from anna_tui.wire.request import Request


def brings_output_of(request: Request, names: list[str]) -> bool:
    """A quick look, before anything is stored."""
    calls = calls_worth_shortening(request)
    return any(
        name_of(each.tool, call_features(summarize(each.tool, each.arguments), "")) in names for each in calls
    )
