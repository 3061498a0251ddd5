from hypothesis import given
from hypothesis import strategies as st

from anna_tui.model.runs import Runs

numbers = st.lists(st.integers(0, 30), unique=True)


@given(numbers, numbers, st.integers(0, 40))
def test_runs_behave_as_lists_do(these, those, count):
    runs = Runs().plus(these)
    assert (list(Runs.parse(str(runs))), len(runs)) == (these, len(these))
    assert list(runs.first(count)) == these[:count]
    assert runs.without(Runs().plus(those)) == [number for number in these if number not in those]


def test_a_growing_history_is_one_range():
    assert str(Runs().plus(range(10_000)).plus([12_000])) == "0-9999,12000"
