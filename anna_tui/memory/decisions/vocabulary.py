"""The many words in which people give the same instruction."""

from anna_tui.memory.text.words import stem_of
from anna_tui.regexes import Regex

NEGATION = "!"
_TIDY = (
    r"(?:meaningful(?:ly)?|logical(?:ly)?|atomic(?:ally)?|separate(?:ly)?|small(?:er)?"
    r"|focused|granular|incremental(?:ly)?)"
)
_SHORT = r"(?:short(?:er)?|brief(?:er)?|concise|terse|succinct)"


def _either_way(manner: str, thing: str) -> Regex[str]:
    """Matches both "small commits" and "commits small"."""
    return Regex(rf"\b(?:{manner} (?:\w+ )?{thing}|{thing} (?:in |more |are )?{manner})\b")


PRACTICES = {
    "tidy-commits": _either_way(_TIDY, r"commits?(?! messages?)"),
    "frequent-commits": Regex(r"\bcommit (?:often|frequently|as you go|after (?:each|every) \w+)\b"),
    "signed-commits": Regex(r"\bsign(?:ed)? (?:(?:your|the|all|every) )?commits?\b"),
    "conventional-commits": Regex(r"\b(?:conventional|semantic) commits?\b"),
    "own-branch": Regex(r"\b(?:new|feature|separate|fresh|own|topic|dedicated) branch(?:es)?\b"),
    "short-descriptions": _either_way(_SHORT, r"(?:pr|pull request) (?:descriptions?|body|summary)"),
    "short-commit-messages": _either_way(_SHORT, r"commit messages?"),
    "short-answers": _either_way(_SHORT, r"(?:be|answers?|repl(?:y|ies)|responses?)"),
    "tests-first": Regex(r"\b(?:tdd|test-driven|(?:write|add|create) (?:\w+ ){0,2}tests? first)\b"),
}
"""Manners of routine work, which are instructions even as plain orders."""
LEAVE_TO_COMMIT = Regex(
    r"\b(?:ask (?:me )?before (?:you )?commit|(?:don'?t|not|never) commit (?:without (?:ask|my)|unless i\b))"
)
"""One instruction that is as often a ban as an order."""
AS_RULES = {
    "ask-to-commit": "Ask before you commit.",
    "own-branch": "Use a new branch for each piece of work.",
    "short-descriptions": "Keep PR descriptions short.",
    "short-commit-messages": "Keep commit messages short.",
    "short-answers": "Keep answers short.",
}
"""The practices whose plain orders ("give me a short answer") would not read as rules."""
ACTS = frozenset(map(stem_of, ("edit", "delete", "commit", "push", "merge", "create", "update", "file")))
"""Terms that unrelated instructions share."""
_TERM = Regex(r"\w[\w+#./-]*\w")
_EMPTY = frozenset(
    """about again all also always an and any anymore anything are as at avoid be by can directly do does don
    each ensure ever every everything follow for forget from get go has have here in into is it its just keep
    make me more my never no not now of on one only or our please prefer project remember repo repository run
    running same so some stick stop straight sure that the them there these they thing things this those time
    to too up us use using we when will with yet you your add adding put putting leave
    code new well write writing""".split()  # noqa: SIM905
)
_SYNONYMS = {
    word: group[0]
    for group in map(
        str.split,
        (
            "main master trunk",
            "lint linter linters",
            "format formatter fmt",
            "test specs suite",
            "before prior",
            "edit change changing modify modifying touch touching editing",
            "delete remove removing deleting",
            "doc docs documentation",
            "dependency dependencies deps packages libraries",
            "pr prs",
            "answer reply respond",
        ),
    )
    for word in group
}


def terms_of(clause: str) -> list[str]:
    """The stems that carry a clause's meaning, sorted, with one word standing for its synonyms."""
    words = _TERM.findall(clause.lower().replace("pull request", "pr"))
    return sorted({stem_of(_SYNONYMS.get(word, word)) for word in words if word not in _EMPTY})
