"""How the time of each regular expression grows with a line's length: `python -m tests.benchmarks.patterns`.

A line eight times as long should take eight times as long. A quadratic pattern takes 64 times as long.
"""

import sys
from functools import partial

from tests.e2e.faults.patterns import all_uses, cpu_seconds, hostile_lines

SHORT, LONG, WALKS = 2_000, 16_000, 60
SUSPECTS, MOST_SECONDS, MOST_GROWTH = 3, 0.25, 24
NOISE_SECONDS = 0.002


def seconds(use, line, length, tries=1):
    return min(cpu_seconds(partial(use.run, line.of_length(length)), MOST_SECONDS) for _ in range(tries))


def growth(use, line):
    if (long := seconds(use, line, LONG, tries=2)) >= MOST_SECONDS:
        return float("inf")
    return long / max(seconds(use, line, SHORT, tries=3), 1e-6) if long > NOISE_SECONDS else 0


def main():
    tried, worst, too_slow = 0, 0, 0
    for use in all_uses():
        times = {}
        for line in hostile_lines(use.pattern, WALKS):
            times[line] = seconds(use, line, SHORT)
            if times[line] > 20 * NOISE_SECONDS:
                break
        tried += len(times)
        for line in sorted(times, key=times.get, reverse=True)[:SUSPECTS]:
            worst = max(worst, ratio := growth(use, line))
            if ratio > MOST_GROWTH:
                too_slow += 1
                print(f"{ratio:4.0f}x {use.place} {sorted(use.methods)} on {line}")
                break
    print(
        f"{len(all_uses())} patterns, {tried:,} lines: {too_slow} worse than linear, the worst {worst:.0f}x"
    )
    return bool(too_slow)


if __name__ == "__main__":
    sys.exit(main())
