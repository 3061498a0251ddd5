ODDITIES = [None, True, -1, 1e300, 2**70, "", "\ud800", "x" * 50, [], [None], [[]], {}, {"type": []}]


def garbled(value, chance, rate=0.06):
    """The JSON value with some of its parts replaced by things of other types."""
    if chance.random() < rate:
        return chance.choice(ODDITIES)
    if isinstance(value, dict):
        return {name: garbled(item, chance, rate) for name, item in value.items()}
    if isinstance(value, list):
        return [garbled(item, chance, rate) for item in value]
    return value
