"""The enforcement that a rule's words plainly ask for. A condition or an exception makes them not plain."""

import re

from anna_tui.model.decisions import Enforcement
from anna_tui.regexes import Regex

_PROGRAMS = (
    "git|gh|rm|sudo|npm|npx|pnpm|yarn|bun|pip3?|uv|poetry|cargo|go|make|just|mise|docker|kubectl|terraform"
    "|pytest|ruff|mypy|tsc|eslint|sed|curl"
)
_PROSE = (
    "a|an|the|to|for|in|on|of|at|as|with|without|unless|until|if|when|while|before|after|except|but|and|or"
    "|because|since|so|here|again|yet|now|first|directly|yourself|commands?|it|that|this|anymore|too"
)
_COMMAND = rf"(?:`[^`]{{1,80}}`|(?:{_PROGRAMS})(?: (?!(?:{_PROSE})\b)[\w:=/-]+){{0,4}}|--no-verify)"
_PATH = r"(?:`[^`\s]{1,200}`|[\w.*/-]*(?:/[\w.*-]*|\.[A-Za-z]\w*))"
_LEAD = r"(?:(?:please|from now on|in this (?:repo|project)|you (?:must|should)|we),? )*"
_NEVER = rf"{_LEAD}(?:never(?: ever)?|do not(?: ever)?|don't(?: ever)?) "
_HERE = r"(?: (?:here|in this (?:repo|repository|project)|directly|yourself|ever|again))*"
_EDIT = r"(?:edit|modify|touch|change|write to)(?: or (?:edit|modify|touch|change|delete))? "
_WITHIN = r"(?:(?:anything|any files?|(?:the )?files) (?:under|in|inside) )?(?:the )?"
_FOLDER = " (?:folder|directory|dir)"
_PROTECT = Regex(
    rf"{_NEVER}{_EDIT}{_WITHIN}(?:(?P<path>{_PATH})(?: file|{_FOLDER})?|(?P<folder>[\w-]+){_FOLDER})"
    rf"(?: by hand| manually)?{_HERE}",
    re.IGNORECASE,
)
_FORBID = Regex(
    rf"(?:{_NEVER}(?:run|use|do) |{_LEAD}(?:always )?use {_COMMAND},? (?:not|never|instead of) )"
    rf"(?P<command>{_COMMAND}){_HERE}",
    re.IGNORECASE,
)
_GIT = Regex(rf"{_NEVER}(?P<verb>force[ -]push|push|commit|rebase|amend|stash){_HERE}", re.IGNORECASE)
_GIT_COMMANDS = {"force push": "git push --force", "amend": "git commit --amend"}
_REQUIRE = Regex(
    rf"{_LEAD}(?P<always>always )?run (?P<command>{_COMMAND})(?P<when> (?:before (?:you )?(?:finish|stop)\w*"
    r"|before you(?:'re| are) done|after (?:(?:every|each|any|making) )?(?:changes?|edits?|editing)))?",
    re.IGNORECASE,
)
_SENTENCE_END = Regex(r"[.!;](?:\s+|\Z)")
_EXCEPTION = Regex(r"\b(?:unless|except|without|until|only|but)\b", re.IGNORECASE)


def offer_for(text: str) -> Enforcement | None:
    if _EXCEPTION.search(text):
        return None
    protect, forbid, require = list[str](), list[str](), list[str]()
    for sentence in _SENTENCE_END.split(" ".join(text.replace("\u2019", "'").split())):
        if found := _PROTECT.fullmatch(sentence):
            path = found["path"].strip("`") if found["path"] else f"{found['folder']}/"
            protect += [path] if {"/", "."} & set(path) else []
        elif found := _GIT.fullmatch(sentence):
            verb = found["verb"].lower().replace("-", " ")
            forbid.append(_GIT_COMMANDS.get(verb, f"git {verb}"))
        elif found := _FORBID.fullmatch(sentence):
            forbid += _commands(found["command"], is_certain="run " in sentence.lower())
        elif (found := _REQUIRE.fullmatch(sentence)) and (found["always"] or found["when"]):
            require += _commands(found["command"], is_certain=True)
    return Enforcement(tuple(protect), tuple(forbid), tuple(require)) or None


def _commands(spelled: str, *, is_certain: bool) -> list[str]:
    """The commands that the words stand for. What one is told not to use can also be code, such as `any`."""
    command = spelled.strip("`").strip()
    if command == "--no-verify":
        return ["git commit --no-verify", "git push --no-verify"]
    is_simple = not re.search(r"[;&|<>()]", command)
    return [command] if is_simple and (is_certain or re.match(rf"(?:{_PROGRAMS})\b", command)) else []
