"""The lines that compilers, type checkers and linters print: their diagnostics and their summaries."""

import re
from enum import Enum, auto

from msgspec import Struct

from anna_tui.regexes import Regex


class Meaning(Enum):
    ERROR = auto()
    WARNING = auto()  # it is the reason only of a check that failed without an error
    HINT = auto()  # other programs print the like, so it is an error only from a checker that lists it
    PASSED = auto()
    FAILED = auto()
    UNUSABLE = auto()  # the tool was called wrongly, or could not start


class Shape(Struct, frozen=True):
    """One kind of line. Its patterns may have the groups `file`, `rule` and `warning`."""

    tool: str
    meaning: Meaning
    head: Regex[str]
    details: tuple[Regex[str], ...] = ()
    """Each must match the head or one of the lines that continue it."""
    under: Regex[str] | None = None
    """It must match the last line before it that is neither indented nor a diagnostic."""
    rule: str = "error"
    is_spaced: bool = False
    """It goes on after an empty line."""


def _error(
    tool: str, head: str, *details: str, under: str = "", rule: str = "error", is_spaced: bool = False
) -> Shape:
    heading = Regex(under) if under else None
    patterns = tuple(map(Regex, details))
    return Shape(tool, Meaning.ERROR, Regex(head), patterns, heading, rule, is_spaced)


def _summary(tool: str, passed: str = "", failed: str = "") -> list[Shape]:
    patterns = ((Meaning.PASSED, passed), (Meaning.FAILED, failed))
    return [Shape(tool, meaning, Regex(pattern)) for meaning, pattern in patterns if pattern]


_FILE = r"(?P<file>(?:\w:)?[^\s:]++)"
_PLACE = rf"{_FILE}:\d++(?::\d++)?"
_LEVEL = r"(?:(?:fatal )?error|(?P<warning>warning))"
_ARROW = rf" *+--> {_PLACE}"
_BOX = r" *+(?:,-|╭─)\[ ?" + _PLACE
_RUST = rf"{_LEVEL}(?:\[(?P<rule>[\w-]++)\])?: "
_PYRIGHT = rf" *+{_PLACE} - {_LEVEL}: "
_PYTHON = rf"{_FILE}(?:(?<=\.py)|(?<=\.pyi)|(?<=\.ipynb))(?::\d++){{1,4}}: "
_GO = rf"{_FILE}(?<=\.go):\d++:\d++: "
_BIOME = rf"{_FILE}(?::\d++:\d++)? (?P<rule>[\w/]++) [ A-Z]*+━━━"
_ESLINT = r" *+\d++:\d++ ++(?:[Ee]rror|✖|(?P<warning>[Ww]arning|⚠)):? "
_ESLINT_FILE = r"(?P<file>\S++)$"
_ANNOTATION = rf"::{_LEVEL} title=(?:\w++ \()?(?P<rule>[\w/-]++)\)?,file=(?P<file>[^,]++),"
_SOME = r"[1-9]\d*+"

_DIAGNOSTICS = (
    _error("tsc", r"(?P<file>[^\s:]{1,300}?)(?:\(\d++,\d++\):|:\d++:\d++ -) error (?P<rule>TS\d++): "),
    _error("tsc", r"error (?P<rule>TS\d++): "),
    _error("eslint", _ESLINT, r".*  (?P<rule>[@\w/-]++)$", under=_ESLINT_FILE),
    _error("eslint", _ESLINT, under=_ESLINT_FILE),
    _error("biome", _BIOME, r" ++(?:[\u00d7✖]|(?P<warning>[!⚠i\u2139])) ", is_spaced=True),
    _error("oxlint", r" ++(?:[x\u00d7]|(?P<warning>[!⚠])) (?P<rule>[\w-]++\([\w/-]++\)): ", _BOX),
    _error("oxlint", rf"{_PLACE}: .* \[(?:Error|(?P<warning>Warning))/(?P<rule>[\w/()-]++)\]$"),
    _error("annotation", _ANNOTATION),
    _error("next", r"Type error: ", under=rf"{_PLACE}$", rule="type", is_spaced=True),
    _error("next", r"Module not found: ", under=rf"{_FILE}(?::\d++:\d++)?$"),
    _error("svelte-check", r"(?:Error|(?P<warning>Warn)): .*\((?:ts|js|svelte)\)$", under=rf"{_PLACE}$"),
    _error("esbuild", r"[✘X] \[ERROR\] ", rf" ++{_PLACE}:$", is_spaced=True),
    _error("esbuild", rf"{_PLACE}: ERROR: "),
    _error("vite", r" *+\[(?P<rule>[A-Z_]++)\] ", _BOX),
    _error("vite", r'(?:\[vite\S*+ Rollup failed to|Could not) resolve .{1,300}? from "(?P<file>[^"]++)"'),
    _error("vite", rf"{_FILE} \(\d++:\d++\): "),
    _error("webpack", rf"(?:\[tsl\] )?ERROR in {_FILE}"),
    _error("deno check", r"(?:error: )?(?P<rule>TS\d++) \[ERROR\]: "),
    _error("mypy", rf"{_PYTHON}error: .* \[(?P<rule>[a-z-]++)\]$"),
    _error("mypy", rf"{_PYTHON}error: "),
    _error("mypy", r'\{"file": "(?P<file>[^"]++)", .*"code": "(?P<rule>[a-z-]++)", "severity": "error"'),
    _error("pyright", _PYRIGHT, r".*\((?P<rule>report\w++)\)$"),
    _error("pyright", _PYRIGHT),
    _error("ty", rf"{_PYTHON}{_LEVEL}\[(?P<rule>[\w-]++)\]"),
    _error("ruff", rf"{_PYTHON}\[?(?P<rule>[A-Z]++\d++|SyntaxError|invalid-syntax)\b"),
    _error("ruff", r"(?P<rule>[A-Z]++\d++|invalid-syntax):? ", _ARROW),
    _error("ruff", r" ++\d++:\d++ ++(?P<rule>[A-Z]++\d++) ", under=rf"{_FILE}:$"),
    _error("ruff format", r"unformatted: ", _ARROW, rule="format"),
    _error("ruff format", rf"[Ww]ould reformat:? {_FILE}$", rule="format"),
    _error("isort", rf"ERROR: {_FILE} Imports are incorrectly sorted", rule="format"),
    _error("clippy", _RUST, _ARROW, r".*rust-clippy/.{0,40}?\.html#(?P<rule>\w++)"),
    _error("cargo", _RUST, _ARROW),
    _error("cargo", r"error\[(?P<rule>E\d++)\]: "),
    _error("cargo", rf"{_FILE}(?<=\.rs):\d++:\d++: {_RUST}"),
    _error("rustfmt", rf"Diff in {_FILE}(?::| at line )\d", rule="format"),
    _error("go vet", rf"vet: {_GO}"),
    _error("go", _GO, under=r"# [^\[]"),
    _error("golangci-lint", rf"{_FILE}(?<=\.go):\d++(?::\d++)?: .* \((?P<rule>\w++)\)$"),
    _error("golangci-lint", rf"{_FILE}(?<=\.go):\d++:\d++  ++(?P<rule>\w++)  "),
    _error("go vet", _GO),
    _error("gofmt", r"--- (?P<file>\S{1,300})\.orig\b", rule="format"),
    _error("javac", rf"{_FILE}(?<=\.java):\d++: {_LEVEL}: "),
    _error("javac", rf"\[ERROR\] {_FILE}:\[\d++,\d++\] "),
    _error("javac", rf"e: (?:file://)?{_FILE}:(?:\d| \(\d)"),
    _error("dotnet", rf" *+(?P<file>(?:\w:)?[^\s(]++)\(\d++,\d++\): {_LEVEL} (?P<rule>[A-Z]++\d*+): "),
    _error("cc", rf"{_PLACE}: {_LEVEL}: .* \[(?:-Werror[=,])?(?P<rule>[\w+=-]++)\]$"),
    _error("cc", rf"{_PLACE}: {_LEVEL}: "),
    _error("cc", r".{0,300}?: undefined reference to |Undefined symbols for ", rule="link"),
    _error("shellcheck", rf"In {_FILE} line \d++:$", rule="shellcheck"),
)

_SUMMARIES = (
    *_summary("tsc", failed=rf"Found {_SOME} errors? in (?:\d++ files\.|the same file|\S++:\d)"),
    *_summary("mypy", r"Success: no issues found", rf"Found {_SOME} errors? in \d++ files? \("),
    *_summary("pyright", r"0 errors, \d++ warnings?, ", rf"{_SOME} errors?, \d++ warnings?, "),
    *_summary("oxlint", r"Found \d++ warnings? and 0 errors", r"Found \d++ warnings? and \d++ error"),
    *_summary(
        "ruff",
        r"All checks passed!|Found \d++ errors? \(\d++ fixed, 0 remaining",
        rf"Found \d++ errors? \(\d++ fixed, {_SOME} |\[\*\] \d++ fixable with|No fixes available \(",
    ),
    *_summary("ty", failed=r"Found \d++ diagnostics?$"),
    *_summary(
        "ruff format",
        r"\d++ files? (?:already formatted|would be left unchanged)",
        r"\d++ files? would be reformatted",
    ),
    *_summary(
        "eslint",
        r"✖ \d++ problems? \(0 errors|✔ No ESLint warnings",
        rf"✖ \d++ problems? \({_SOME} error|ESLint found too many warnings"
        rf'| ++{_SOME} errors? and \d++ warnings? potentially|\[\{{"filePath":.*"severity":2',
    ),
    *_summary("biome", r"Checked \d++ files? in ", r" ++\S Some (?:errors|warnings) were emitted"),
    *_summary("javac", failed=rf"{_SOME} errors?$"),
    *_summary("shellcheck", failed=r" ++https://www\.shellcheck\.net/wiki/SC"),
    *_summary("prettier", r"All matched files use Prettier", r"Code style issues (?:were )?found in"),
    *_summary("svelte-check", r"svelte-check found 0 errors", r"svelte-check found \d++ error"),
    *_summary("vite", r"✓ built in ", r"error during build:|[✗x] Build failed in"),
    *_summary(
        "next",
        r"\S ++\((?:Static|Dynamic|SSG)\) ",
        r"Failed to compile\.|> Build (?:error occurred|failed)|.{0,20}build worker exited with code",
    ),
    *_summary("esbuild", r"⚡ Done in ", r"[✘X] \[ERROR\] "),
    *_summary("tsup", r"\w++ ⚡\S? Build success", r"\w++ Build (?:failed|error)$"),
    *_summary("webpack", r"webpack \S++ compiled success", r"webpack \S++ compiled with \d++ error"),
    *_summary(
        "cargo",
        r" ++Finished (?!`?test)\S++ (?:profile )?\[",
        r"error: (?:could not (?:compile|document)|failed to run custom build|linking with)",
    ),
    *_summary("rustfmt", failed=r"Error writing files: "),
    *_summary("golangci-lint", r"0 issues\.$", rf"{_SOME} issues:$|\* \w++: \d++$"),
    *_summary("maven", r"\[INFO\] BUILD SUCCESS", r"\[INFO\] BUILD FAILURE|\[ERROR\] Failed to execute goal"),
    *_summary("gradle", r"BUILD SUCCESSFUL in ", r"BUILD FAILED in "),
    *_summary(
        "dotnet", r"Build succeeded| ++0 Error\(s\)", r"Build (?:FAILED|failed with)| ++\d++ Error\(s\)"
    ),
    *_summary("swift", r"Build complete!|\*\* BUILD SUCCEEDED", r"\*\* BUILD FAILED"),
    *_summary("ninja", failed=r"ninja: build stopped"),
    *_summary("rubocop", r"\d++ files? inspected, no offenses", r"\d++ files? inspected, \d++ offense"),
    *_summary(
        "tests", r" ++Finished `?test|test result: |running \d++ tests?$|(?:ok  |\?   )\t\S|=== RUN "
    ),  # so they were built
    *_summary("", failed=rf"Found {_SOME} errors?\.$"),
    *_summary(
        "task",
        failed=r"\s*+(?:ELIFECYCLE|ERR_PNPM_RECURSIVE_RUN|ERROR ++run failed|(?:mise )?ERROR task failed)"
        r"|g?make(?:\[\d++\])?: \*\*\* \[|npm (?:ERR!|error) (?:code ELIFECYCLE|Lifecycle script)"
        r"|error(?:: script \S++ exited| Command failed) with|error: [Rr]ecipe \S++ failed"
        r"|task: Failed to run",
    ),
)

_UNUSABLE = Regex(
    r"(?:[\w ]{1,20}: ){0,2}(?:Invalid option|[Uu]nknown (?:flag|option|command)|unexpected argument"
    r"|unrecognized arguments|no such command|could not find `Cargo|[Jj]ustfile does not contain)"
    r"|.{0,200}?(?:command not found|: not found$|Missing script|No rule to make target|no task \S++ found"
    r"|Command \S++ not found|Failed to spawn|No module named [\w-]++$|This is not the tsc command"
    r"|could not determine executable|No targets specified and no makefile|ERR_PNPM_NO_)"
    r"|flag provided but not defined"
    r"|go: (?!downloading|finding|found|added|upgraded|warning|writing)|pattern \S++: |no Go files in "
    r"|(?:\(eval\)|\w*+sh|cd):.{0,300}(?:[Nn]o such file|no matches found)"
    r"|error: failed to (?:download|get `|select a version|open: )|error: no (?:library|bin) target"
    r"|(?:open|mkdir|failed to initialize build cache) .{0,400}(?:not permitted|denied|read-only)"
)
_UNUSABLE_BY_TOOL = {
    "tsc": r"error TS(?:50|605)\d",
    "eslint": r"Oops! Something went wrong",
    "biome": r" ++\S No files were processed",
    "golangci-lint": r"level=error msg=|Error: can't load config",
}

_SHAPES = (
    Shape("", Meaning.UNUSABLE, _UNUSABLE),
    *(Shape(tool, Meaning.UNUSABLE, Regex(pattern)) for tool, pattern in _UNUSABLE_BY_TOOL.items()),
    *_DIAGNOSTICS,
    *_SUMMARIES,
    Shape("places", Meaning.HINT, Regex(rf"{_FILE}:\d++(?::\d++)?:? \S")),
    Shape("diff", Meaning.HINT, Regex(r"--- (?!a/)(?P<file>\S{1,300}\.\w++)(?:\t|$)"), rule="format"),
    Shape("list", Meaning.HINT, Regex(r"(?P<file>[\w./@\[\]()$-]{1,300}\.[a-z]{1,6})$"), rule="format"),
)
# Few lines have any shape, and one pattern finds that out sooner than a hundred.
_ANY_HEAD = Regex("|".join(re.sub(r"\?P<\w+>", "?:", shape.head.pattern) for shape in _SHAPES))


def shapes_of(line: str) -> list[tuple[Shape, re.Match[str]]]:
    """The shapes whose head fits the line. The first whose other patterns fit too counts."""
    candidates = _SHAPES if _ANY_HEAD.match(line) else ()
    return [(shape, head) for shape in candidates if (head := shape.head.match(line))]
