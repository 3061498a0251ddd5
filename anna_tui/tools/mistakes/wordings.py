"""How shells, argument parsers, module loaders, task runners and sandboxes word their refusals."""

import re
from collections.abc import Iterator

from msgspec import Struct

from anna_tui.keywords import Keywords
from anna_tui.model.pitfalls import Cause
from anna_tui.regexes import Regex
from anna_tui.tools.catalog import SHELL_PREFIX

_LONGEST_LINE, _MOST_LINES = 400, 60
_COLOUR = Regex(r"\x1b\[[\d;]{0,20}m")
# Every wording has one of these. Few other lines do, so they are spared the search.
_CUE_WORDS = (
    "not found|not recog|not permitted|not a valid|not a tty|not a term|not a git|not a known|not defined"
    "|not find|not resolve|not determ|not load|not know|not supp|not contain|not exist|n't find|n't recog"
    "|n't expected|n't know|no such|no match|no module|no rule|no task|no libr|no script|no config|no pom"
    "|no version|no preset version|unknown|unrecog|unexpected arg|unexpected extra|unsupported opt|invalid"
    "|input device|illegal|missing scr|missing file|bad sub|bad opt|read-only|too many arg|at most|only one"
    "|failed to spawn|failed to run|name resolution|sed: |-managed|enotfound|eai_again|eperm"
    "|error connecting|nodename|ambiguous|permission denied|is not the|selected packages|was replaced"
    "|is required|package.json|blocked: |pathspec|paths are ignored"
)
_CUES = Keywords(_CUE_WORDS.split("|"))
# Source code, a diff, a search's hit or a quotation.
_QUOTED = Regex(r"""[+>#"]|-(?!bash)|//|\d{1,6}[:\t→-]|[\w./-]{1,200}\.\w{1,5}[:-]\d{1,6}[:-](?! \w)""")

_QUOTES = r"""`'"\u2018\u2019\u201c\u201d"""
_WORD = rf"[{_QUOTES}]?(?P<word>[^\s,{_QUOTES}]{{1,120}}?)[{_QUOTES}]?(?=[.:,?]?(?:\s|$))"
_PATH = rf"(?=\S{{0,120}}/){_WORD}"
_LEAD = r"(?:[\w./\[\]()!:*'-]{1,60} ){0,4}?"  # who complains: `git: `, `npm ERR! `, `main.py: error: `
_WORDINGS = {
    Cause.PROGRAM: (
        rf"{_LEAD}command not found: {_WORD}",
        rf"{_LEAD}{_WORD}: command not found$",
        rf"{SHELL_PREFIX}{_WORD}: not found",
        rf"(?:\S{{0,20}}env|xargs|nohup|make(?:\[\d\])?): {_WORD}: No such file",
        rf"{_LEAD}failed to (?:spawn:|run command) {_WORD}",
        rf"(?:\S{{1,60}} ?: )?(?:The term )?{_WORD} is not recognized as",
        rf"fish: Unknown command: {_WORD}",
        rf"{SHELL_PREFIX}(?:source:\d: )?no such file or directory: {_PATH}",
        rf"{SHELL_PREFIX}{_PATH}: No such file",
        rf"{_LEAD}No (?:preset )?version (?:is set|installed) for (?:shim:|command) {_WORD}",
        rf"This is not the {_WORD} command you are looking for",
        r"(?P<word>Python) was not found; run without arguments",
    ),
    Cause.NOT_EXECUTABLE: (
        rf"{SHELL_PREFIX}permission denied: {_WORD}",
        rf"{SHELL_PREFIX}{_WORD}: Permission denied",
    ),
    Cause.FORBIDDEN: (
        rf"{SHELL_PREFIX}operation not permitted: {_WORD}",
        rf"{SHELL_PREFIX}(?:/usr)?(?:/s?bin/)?{_WORD}: Operation not permitted",
    ),
    Cause.PASSWORD: (r"(?P<word>sudo): a (?:terminal|password) is required",),
    Cause.DENIED: (rf"(?:<tool_use_error>)?Blocked: (?:standalone )?{_WORD}",),
    Cause.MODULE: (
        rf"{_LEAD}No module named {_WORD}",
        rf"{_LEAD}Cannot find (?:module|package) {_WORD}",
        rf".{{0,200}}cannot load such file -- {_WORD}",
    ),
    Cause.FIELD: (rf"{_LEAD}Unknown (?:JSON )?field:? {_WORD}",),
    Cause.VALUE: (rf"{_LEAD}(?:unknown|unrecognized|invalid) (?:file type|value):? {_WORD}",),
    Cause.SCRIPT: (
        rf"{_LEAD}None of the selected packages has a {_WORD} script",
        rf"{_LEAD}(?:Missing script:?|(?:Script|Task) not found:?|No rule to make target) {_WORD}",
        rf"{_LEAD}no task {_WORD} found",
        rf"{_LEAD}(?:Command|Task|Script) {_WORD} (?:not found|does not exist|is not defined)",
        rf"{_LEAD}(?:Couldn't find a script named|does not contain recipes?|know how to build task) {_WORD}",
        rf"{_LEAD}(?:Unknown lifecycle phase|Cannot find configuration for task) {_WORD}",
        rf"\*\* \(Mix\) The task {_WORD} could not be found",
    ),
    Cause.OPTION: (
        rf"{_LEAD}(?:unknown|unrecognized|unrecognised|invalid|illegal|unsupported|bad|no such|ambiguous)"
        rf" (?:command-line |shorthand |compiler )?(?:option|flag|switch|argument)s?:? (?:-- )?{_WORD}",
        rf"{_LEAD}flag provided but not defined: {_WORD}",
        rf"{_LEAD}(?:unexpected|found) argument (?=.?-){_WORD}",
        rf"{_LEAD}option {_WORD}:? (?:is unknown|not recognized|was replaced)",
        rf"{_LEAD}{_WORD}: (?:unknown (?:primary|option)|invalid option)",
        rf".{{0,60}}parameter cannot be found that matches parameter name {_WORD}",
    ),
    Cause.SUBCOMMAND: (
        rf"{_LEAD}(?:unknown|unrecognized|no such|invalid) (?:sub-?)?command:? {_WORD}",
        rf"{_LEAD}{_WORD} is not a \w{{1,20}} command",
        rf"{_LEAD}{_WORD}: unknown command",
        rf".{{0,80}}error: argument [^-].{{0,80}}: invalid choice: {_WORD}",
    ),
    Cause.ARGUMENTS: (
        rf"{_LEAD}(?:unexpected|found) (?:extra )?arguments? \(?{_WORD}",
        rf"{_LEAD}(?:accepts at most \d|too many arguments(?! (?:in call|to function)))",
    ),
    Cause.LIBRARY: (r"error: no library targets found",),
    Cause.MANIFEST: (
        r"error: could not find `Cargo\.toml`|go: (?:go\.mod file not found|cannot find main module)",
        r"make: \*\*\* No targets specified and no makefile found",
        rf"{_LEAD}(?:Could not read|Couldn't find a|No) package\.json",
    ),
    Cause.SUBFOLDER: (
        rf"(?:fatal|error): pathspec {_WORD} did not match",
        rf"fatal: ambiguous argument {_WORD}: unknown revision or path",
        rf"\S{{0,40}}cd:(?:\d{{1,4}}:)? no such file or directory: {_WORD}",
        rf"{_LEAD}{_WORD}: No such file",
    ),
    Cause.IGNORED: (r"The following paths are ignored by one of your \.gitignore files:",),
    Cause.MANAGED_PYTHON: (r"error: externally-managed-environment",),
    Cause.BSD_SED: (r'sed: \d: ".{0,200}": (?:invalid command|undefined label|command . expects|extra c)',),
    Cause.TERMINAL: (rf"{_LEAD}(?:the input device|std(?:in|out)|standard input) is not a (?:tty|terminal)",),
    Cause.GLOB: (rf"{SHELL_PREFIX}no matches found: (?P<word>.*)",),
    Cause.EQUALS: (rf"{SHELL_PREFIX}(?P<word>=\S*) not found",),
    Cause.VARIABLE: (rf"{SHELL_PREFIX}read-only variable: {_WORD}",),
    Cause.SUBSTITUTION: (rf"{SHELL_PREFIX}(?:\S{{1,80}}: )?bad substitution",),
    Cause.POWERSHELL: (
        r".{0,20}The token '(?:&&|\|\|)' is not a valid statement separator",
        r".{0,20}Missing file specification after redirection operator",
    ),
    Cause.LISTEN: (
        r".{0,300}(?:\bbind|\blisten|SocketException)\b.{0,80}(?:operation not permitted|EPERM)",
        r".{0,300}operation not permitted - bind",
    ),
    Cause.GIT_WRITE: (r"(?:fatal|error): .{0,300}\.git/.{0,200}(?:operation not permitted|read-only file)",),
    Cause.CACHE_WRITE: (
        r".{0,300}/(?:\.cache|Caches|\.npm|\.cargo|\.gradle|\.m2|pkg/mod)\b.{0,200}"
        r"(?:operation not permitted|read-only file system)",
        r".{0,60}(?:EPERM|operation not permitted).{0,200}/(?:\.cache|Caches|\.npm|\.cargo|\.gradle|\.m2)\b",
    ),
    Cause.NETWORK: (
        r".{0,300}(?:could not resolve host(?:name)?:?|getaddrinfo (?:ENOTFOUND|EAI_AGAIN)"
        r"|error connecting to|\blookup(?=.{0,100}no such host))"
        r" (?P<word>[\w-]{1,60}(?:\.[a-z][\w-]{0,60})+)",
        r".{0,390}(?:temporary failure in name resolution|nodename nor servname provided)",
    ),
}

DENIAL = Regex(
    r"(?i)\bhook\b.{0,200}\b(?:denied|blocked|error)|(?:blocked|denied) by (?:\w+ )?(?:hook|policy)"
    r"|permission to use .{0,2000} has been denied|rule which prevents you"
)
"""How an agent says that a hook or a standing rule, and not the user, kept a call from starting."""
_PATTERNS = [(cause, Regex(each, re.IGNORECASE)) for cause, group in _WORDINGS.items() for each in group]


class ErrorLine(Struct, frozen=True):
    cause: Cause
    word: str
    """What it complains of, if it says. It is outside text: look for it in the command, and no more."""
    line: str


def complaints_in(output: str) -> Iterator[ErrorLine]:
    """Each way in which a line of the output can be read as a refusal. Only the command can confirm one."""
    short = (line for line in output.splitlines() if len(line) <= _LONGEST_LINE)
    cued = (line for line in short if _CUES.found_in(line.lower())) if _CUES.found_in(output.lower()) else ()
    lines = dict.fromkeys(" ".join(_COLOUR.sub("", line).split()) for line in cued)
    for line in [each for each in lines if not _QUOTED.match(each)][-_MOST_LINES:]:
        for cause, pattern in _PATTERNS:
            if found := pattern.match(line):
                yield ErrorLine(cause, found.groupdict().get("word") or "", line)
