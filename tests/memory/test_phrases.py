import pytest

from anna_tui.memory.text.phrases import short_name


@pytest.mark.parametrize(
    ("name", "short"),
    [
        ("tests/test_cart.py::Cart::test_total", "test_total"),
        ("cart.test.ts > cart > adds tax (rounded)", "adds tax (rounded)"),
        ("test_total (tests.test_cart.Cart.test_total)", "test_total"),
        ("test_total (test_cart.Cart)", "test_total"),
        ("rounds (down)", "rounds (down)"),
    ],
)
def test_a_short_name_has_no_file_or_class(name, short):
    assert short_name(name) == short
