"""Finds the instructions on how to work in a user's sentences, and reduces each to its gist.

A task ("review the changes") is no instruction, however often it is given. An instruction says how: by its
form ("never…", "…before you commit"), or by naming a manner of routine work ("small commits").
"""

import re
from collections.abc import Iterator

from anna_tui.memory.decisions.vocabulary import AS_RULES, LEAVE_TO_COMMIT, NEGATION, PRACTICES, terms_of
from anna_tui.model.checks import CheckKind
from anna_tui.redact.placeholders import has_placeholder
from anna_tui.regexes import Regex

_LONGEST_SENTENCE = 300  # characters
_MOST_TERMS = 6
_CLAUSE_END = Regex(r"[,;:] (?!not |never |instead |rather )|\.{2,9}| - | (?:and|but|then|so) (?!not )")
_LEAD_IN = Regex(
    r"(?:(?:ok(?:ay)?|yes|yeah|no(?= ?,)|and|but|also|then|now|just|please|pls|again|maybe|oh|let'?s|go ahead"
    r"|(?:can|could|would|will) (?:you|we)|i(?:'d| would)? (?:want|like|need) (?:you )?to|i told you to"
    r"|(?:you|we) (?:should|must|need to|have to)|we(?= (?:use|prefer|always|never|don))"
    r"|i(?= prefer))\b[ ,]*+){0,6}",
    re.IGNORECASE,
)
_STANDING = Regex(
    r"(?:always|prefer|use|follow|stick (?:to|with)|make sure|be sure|ensure|remember"
    r"|only (?:use|run|edit|commit)"
    r"|keep(?! (?:on|it up|\w+ing)\b)|(?:don'?t|do not) forget)\b"
)
_BAN = Regex(
    r"(?:(?:(?:make sure|ensure) (?:you|we) )?(?=don|do not|never))?"
    r"(?:never(?! mind| \w{1,20}(?:[^e]ed|[^su]s)\b)|avoid|stop(?= \w+ing)"
    r"|no(?! (?:need|wait|idea|problem|worries|i|it|that|this|we|you|thanks)\b)"
    r"|(?:don'?t|do not)(?! (?:forget|worry|bother|know|think|see|understand|need|have|care|get)\b)) "
)
_ORDER = Regex(
    r"(?:do|make|create|start|open|check ?out|put|split|break|give|write|add|run|commit|push|work|fix"
    r"|implement|build|update|lint|format|test|rebase|squash|sign|ask|answer|reply"
    r"|respond|explain|be|pull|branch)\b"
)
_OCCASION = Regex(
    r"\b(?:(?:before|prior to|after|whenever) (?:you |we |each |every |any )?"
    r"(?:commit|push|finish|merg|open|creat|chang|edit|start|releas)"
    r"|as you go|every time|each time|tests? first)"
)
_CONTRAST = Regex(r", not | instead of | rather than ")
_MANNER = Regex(
    r"(?:update|add|write|run) .{1,80} (?:too|as well)$"
    r"|(?:answer|reply|respond) (?:to me )?in (?:\w{2,20}(?:ish|ese|an|ch)|hindi|arabic|greek|thai)$"
)
_TEMPORARY = Regex(r"\b(?:yet|for now|this time|today)\b")
_FRONTED = Regex(r"^((?:before|after|whenever|each time) [^,]{1,60}), ([^,.!?]{1,200})", re.IGNORECASE)
_ALTERNATIVE = Regex(r",? (?:instead of|rather than|(?:and )?not|never|over|because|since) .*")
_LINT = "Run the linter before you finish, and fix what it reports."
_TYPES = "Run the type checker before you finish, and fix what it reports."
_BUILD = "Build the project before you finish, and fix what fails."
_KINDS = {_LINT: CheckKind.LINT, _TYPES: CheckKind.TYPES, _BUILD: CheckKind.BUILD}
_OWN_COMMAND = Regex(r" with `[^`]{1,200}`(?= before you finish)")
_CHECKS = {
    r"lint(?:er|ing|s)?|clippy|eslint|ruff|golangci-lint": _LINT,
    r"type ?check(?:er|ing|s)?|type(?= errors?)|tsc|mypy|pyright": _TYPES,
    r"format(?:ter|ting)|prettier|gofmt|rustfmt": "Run the formatter before you finish.",
    r"tests?|specs": "Run the tests before you finish, and fix those that fail.",
    r"build|compil(?:e|ation)": _BUILD,
    r"pre-?(?:commit|push)(?: hooks?)?|(?:git|commit) hooks?|husky|lefthook": (
        "Run the git hooks before you finish, and fix what they report."
    ),
    r"ci|pipeline|github actions|(?:pr|ci) checks?|checks": (
        "After you push, wait for CI and fix the checks that fail."
    ),
}
_RED = (
    r"(?:fail(?:s|ed|ing|ures?)?|red|broken?|errors?|complain(?:s|ing)"
    r"|(?:not|(?:do|does|did|is|are)(?: not|n'?t)) pass(?:ing)?)"
)
_COMPLAINTS = {
    Regex(
        rf"\b(?:{names}) (?:(?:is|are|was|still|now|again|keeps?|seems? to|has|have) ){{0,3}}{_RED}\b"
        rf"|\b(?<!a )(?:failing|red|broken) (?:{names})\b|\bfix (?:the )?(?:\w+ run )?(?:{names})\W{{0,3}}$"
    ): rule
    for names, rule in _CHECKS.items()
}
_SUPPOSED = Regex(r"\b(?:if|when|until|unless|whether|should|would|expect|write|add|no|not)\b")


def instructions_in(sentence: str) -> Iterator[tuple[str, str]]:
    """The gist of each instruction in a sentence, and how it would read as a rule."""
    if len(sentence) > _LONGEST_SENTENCE or has_placeholder(sentence):
        return
    plain = sentence.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    for piece in _CLAUSE_END.split(_FRONTED.sub(lambda found: f"{found[2]} {found[1].lower()}", plain)):
        clause = _LEAD_IN.sub("", piece.strip(), count=1).rstrip(".!?: ").removesuffix(" please").rstrip(",")
        is_question = piece.endswith("?") and clause == piece.strip(" ?")
        if rule := _remedy_for(clause.lower()):
            yield f"red:{'-'.join(terms_of(rule))}", rule
        elif not is_question:
            for gist in _gists_of(clause.lower()):
                yield gist, AS_RULES.get(gist, f"{clause[0].upper()}{clause[1:]}.")


def check_reported_by(rule: str) -> CheckKind | None:
    """The kind of check that was said to be red, if that is what a rule was made from."""
    return _KINDS.get(rule)


def with_command(rule: str, command: str) -> str:
    """The rule for a red check, naming the command that runs it."""
    return rule.replace(" before you finish", f" with `{command}` before you finish")


def without_command(rule: str) -> str:
    return _OWN_COMMAND.sub("", rule)


def is_worded_as_rule(rule: str) -> bool:
    return bool(_STANDING.match(rule.lower()) or _BAN.match(rule.lower()))


def _remedy_for(clause: str) -> str | None:
    """The rule that would spare the user a report of a red check."""
    for complaint, rule in _COMPLAINTS.items():
        if (found := complaint.search(clause)) and not _SUPPOSED.search(clause, 0, found.start()):
            return rule
    return None


def _gists_of(clause: str) -> list[str]:
    is_ban, is_standing = bool(_BAN.match(clause)), bool(_STANDING.match(clause))
    if not (is_ban or is_standing or _ORDER.match(clause)) or _TEMPORARY.search(clause):
        return []
    if LEAVE_TO_COMMIT.search(clause):
        return ["ask-to-commit"]
    wanted, sign = _ALTERNATIVE.sub("", clause), [NEGATION] if is_ban else []
    if named := [name for name, wording in PRACTICES.items() if wording.search(wanted)]:
        return [" ".join([*sign, name]) for name in named]
    terms = terms_of(wanted)
    says_how = _OCCASION.search(wanted) or _CONTRAST.search(clause) or _MANNER.match(clause)
    if (is_ban or is_standing or says_how) and 0 < len(terms) <= _MOST_TERMS:
        return [" ".join([*sign, *terms])]
    return []
