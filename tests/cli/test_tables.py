"""Tables in a narrow terminal."""

import pytest

from anna_tui.cli.tables import table


@pytest.mark.parametrize(
    ("heading", "line"),
    [("session", "services/billing/in…  12.5k  $4.20"), ("file", "…g/invoices/total.py  12.5k  $4.20")],
)
def test_a_long_label_gives_way_to_its_figures(heading, line):
    rows = [("services/billing/invoices/total.py", "12.5k", "$4.20")]
    assert table((heading, ">size", ">cost"), rows, 34, (), wraps=False)[1] == line
