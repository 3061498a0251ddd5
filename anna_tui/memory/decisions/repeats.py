"""Which instructions are the same, and which of those the user keeps giving."""

from collections import Counter
from collections.abc import Iterable, Sequence

from anna_tui.memory.decisions.instructions import instructions_in, is_worded_as_rule, without_command
from anna_tui.memory.decisions.vocabulary import ACTS, NEGATION, terms_of
from anna_tui.memory.text.own_words import own_sentences
from anna_tui.model.instructions import Instruction

LEAST_SESSIONS = 3
_LEAST_SHARED = 0.6  # of the terms of both
_PRONOUNS = frozenset(("it", "this", "that", "these", "them"))


def given_in(prompt: str, session_id: str, at: float, block_id: str) -> list[Instruction]:
    return [
        Instruction(session_id, block_id, at, gist, rule, sentence)
        for sentence in own_sentences(prompt)
        for gist, rule in instructions_in(sentence)
    ]


def repeated(instructions: Iterable[Instruction]) -> list[list[Instruction]]:
    """The groups of like instructions that span enough sessions."""
    by_gist: dict[str, list[Instruction]] = {}
    for each in instructions:
        by_gist.setdefault(each.gist, []).append(each)
    groups: dict[frozenset[str], list[Instruction]] = {}
    for gist in sorted(by_gist, key=lambda gist: (-len(by_gist[gist]), len(gist))):
        terms = frozenset(gist.split())
        first = next((other for other in groups if _are_alike(terms, other)), terms)
        groups.setdefault(first, []).extend(by_gist[gist])
    return [group for group in groups.values() if len(one_per_session(group)) >= LEAST_SESSIONS]


def one_per_session(group: Iterable[Instruction]) -> list[Instruction]:
    """Each session's last instruction, newest first."""
    latest = {each.session_id: each for each in sorted(group, key=lambda each: each.at)}
    return sorted(latest.values(), key=lambda each: -each.at)


def best_worded(group: Sequence[Instruction]) -> Instruction:
    """Of the commonest gist, the wording that says least of its own task and sounds most like a rule."""
    gists, counts = Counter(each.gist for each in group), Counter(each.rule for each in group)
    most = max(gists.values())

    def rank(each: Instruction) -> tuple[int, ...]:
        rule = each.rule
        points_elsewhere = not _PRONOUNS.isdisjoint(words := rule.rstrip(".").split())
        return points_elsewhere, len(terms_of(rule)), not is_worded_as_rule(rule), -counts[rule], len(words)

    return min((each for each in group if gists[each.gist] == most), key=rank)


def is_covered(group: Sequence[Instruction], rule: str) -> bool:
    """Whether a rule says what the group does."""
    gists = [frozenset(gist.split()) for each in own_sentences(rule) for gist, _ in instructions_in(each)]
    return any(
        each.rule in (rule, without_command(rule))
        or any(_are_alike(frozenset(each.gist.split()), gist) for gist in gists)
        for each in group
    )


def _are_alike(one: frozenset[str], other: frozenset[str]) -> bool:
    if NEGATION in one ^ other:
        return False
    shared, differing = (one & other) - {NEGATION}, one ^ other
    if len(differing) == 1 and shared - ACTS:  # "use uv", and "use uv for scripts"
        return True
    return len(shared) >= _LEAST_SHARED * (len(shared) + len(differing))
