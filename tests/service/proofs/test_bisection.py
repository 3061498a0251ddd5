from itertools import product

from anna_tui.model.proofs import TrialReading
from anna_tui.service.proofs.bisection import bisect


async def test_every_row_ends_at_a_boundary_with_only_skipped_states_in_it():
    for middle in product(TrialReading, repeat=6):
        row, asked = [TrialReading.GREEN, *middle, TrialReading.RED], []

        async def read(at, _, row=row, asked=asked):
            asked.append(at)
            return row[at]

        green, red = await bisect(0, len(row) - 1, read)
        assert row[green : red + 1] == [
            TrialReading.GREEN,
            *[TrialReading.SKIPPED] * (red - green - 1),
            TrialReading.RED,
        ]
        assert len(asked) == len(set(asked))


async def test_a_right_hint_saves_the_search():
    asked = []

    async def read(at, _):
        asked.append(at)
        return TrialReading.RED if at > 70 else TrialReading.GREEN

    assert await bisect(0, 100, read, (70, 71)) == (70, 71) == tuple(asked)
