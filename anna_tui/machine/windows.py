"""Models' context windows, from the list that ships inside genai-prices."""

from functools import cache

from anna_tui.context.models import presumed_window


@cache
def window_of(model: str) -> int:
    """The first call takes a quarter of a second."""
    from genai_prices.data_snapshot import get_snapshot

    try:
        _, listed = get_snapshot().find_provider_model(model.rpartition("/")[2], None, None, None)
    except LookupError:
        return presumed_window(model)
    return listed.context_window or presumed_window(model)
