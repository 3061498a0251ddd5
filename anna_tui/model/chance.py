"""Whether a count stands out from chance."""

import math

_FALSE_ALARMS = 0.05
"""How often chance alone may make anything stand out, among all that were tried together."""


def stands_out(count: int, chances: int, base_rate: float, tried: int = 1) -> bool:
    """Whether a count is too high for its base rate, by a binomial test with Bonferroni's correction."""
    if count <= base_rate * chances:
        return False
    tail = sum(_probability(hits, chances, base_rate) for hits in range(count, chances + 1))
    return tail * tried < _FALSE_ALARMS


def rate_of(count: int, chances: int) -> float:
    """A base rate from a sample, which is never 0 or 1: Laplace's rule of succession."""
    return (count + 1) / (chances + 2)


def _probability(hits: int, chances: int, rate: float) -> float:
    misses = chances - hits
    ways = math.lgamma(chances + 1) - math.lgamma(hits + 1) - math.lgamma(misses + 1)
    return math.exp(ways + hits * math.log(rate) + misses * math.log1p(-rate))
