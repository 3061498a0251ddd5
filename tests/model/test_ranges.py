from hypothesis import given
from hypothesis import strategies as st

from anna_tui.model.ranges import BlockRanges

numbers = st.lists(st.integers(0, 30), unique=True)


@given(numbers, numbers, st.integers(0, 40))
def test_runs_behave_as_lists_do(these, those, count):
    runs = BlockRanges().plus(these)
    assert (list(BlockRanges.parse(str(runs))), len(runs)) == (these, len(these))
    assert list(runs.first(count)) == these[:count]
    assert runs.without(BlockRanges().plus(those)) == [number for number in these if number not in those]


def test_a_growing_history_is_one_range():
    assert str(BlockRanges().plus(range(10_000)).plus([12_000])) == "0-9999,12000"
