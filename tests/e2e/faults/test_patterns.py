"""`tests/benchmarks/patterns.py` measures how each pattern's time grows. This only sets a far deadline."""

import re
from functools import partial

import pytest

from tests.e2e.faults.patterns import Use, all_uses, cpu_seconds, hostile_lines

pytestmark = pytest.mark.slow

# At this length a linear pattern needs milliseconds, and a quadratic one many seconds of processor time.
LENGTH, DEADLINE = 150_000, 2.0
SCREENING_LENGTH, SUSPECTS = 1_500, 2


def line_that_stalls(use, deadline=DEADLINE):
    def seconds(line, length=SCREENING_LENGTH):
        return cpu_seconds(partial(use.run, line.of_length(length)), deadline)

    suspects = sorted(hostile_lines(use.pattern, walks=12), key=seconds)[-SUSPECTS:]
    least = deadline * (SCREENING_LENGTH / LENGTH) ** 2 / 2  # quadratic growth from less would still pass
    suspects = [line for line in suspects if seconds(line) > least]
    return next((line for line in suspects if seconds(line, LENGTH) >= deadline), None)


def test_no_pattern_stalls_on_a_long_line():
    places = {use.place.partition(":")[0] for use in all_uses()}
    assert len(all_uses()) > 400 and {"redact.forms", "context.models", "tools.checks.pytest"} <= places
    assert {"tools.mistakes.wordings:_PATTERNS", "memory.text.intents:_VERBS"} <= {
        use.place for use in all_uses()
    }
    assert {use.place: line for use in all_uses() if (line := line_that_stalls(use))} == {}


@pytest.mark.parametrize("source", [r"\s+$", r"/\*.*?\*/", r"at .* in .*:\d+$"])
def test_a_slow_pattern_would_be_found(source):
    assert line_that_stalls(Use("", re.compile(source), frozenset({"search"})), deadline=0.2)
