from anna_tui.machine.price_list import window_of


def test_windows_come_from_the_price_list_or_the_models_generation():
    assert [window_of(m) for m in ("openai/gpt-4o", "claude-opus-9", "unheard-of")] == [
        128_000,
        1_000_000,
        200_000,
    ]
