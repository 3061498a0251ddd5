"""Finds the mistakes in a call. A complaint counts only if it fits a command that the call ran."""

import re
from collections.abc import Iterator
from itertools import pairwise

from anna_tui.model.pitfalls import Cause, Mistake
from anna_tui.regexes import Regex
from anna_tui.tools.call import ToolCall
from anna_tui.tools.mistakes.names import (
    BUILTINS,
    TEXT_TOOLS,
    is_installed,
    is_own_work,
    is_plain,
    name_of,
    operands_of,
    options_of,
    shown_start,
    starts_of,
    verbs_of,
)
from anna_tui.tools.mistakes.signatures import (
    added_signature,
    interpreter_of,
    module_signature,
    modules_of,
    signature,
    start_signature,
    usage_signature,
    whole_signature,
)
from anna_tui.tools.mistakes.wordings import DENIAL, ErrorLine, complaints_in
from anna_tui.tools.outcome import ToolResult
from anna_tui.tools.shell import Command
from anna_tui.tools.wrappers import TASK_RUNNERS

_SHOWS_RECORDS = {"log", "logs", "--log", "--log-failed", "show", "diff", "view", "api", "blame", "grep"}
_MADE_UP_HOST = Regex(r"\bexample\.|\.(?:invalid|test|local|localhost|internal|example)(?![\w./-])")
_PROGRAMS_OF = {
    Cause.LIBRARY: ("cargo",),
    Cause.MANIFEST: ("cargo", "go", "make", "npm", "pnpm", "yarn"),
    Cause.MANAGED_PYTHON: ("pip", "pip3"),
    Cause.BSD_SED: ("sed",),
    Cause.GIT_WRITE: ("git",),
}
_SIGNS = {Cause.SUBSTITUTION: ("${",), Cause.POWERSHELL: ("&&", "||", "<<")}
_JSON_BREAK = Regex(r'\\n|": ?"')
_MOST_COMMANDS = 60


def mistakes_in(call: ToolCall, result: ToolResult, agent: str = "") -> dict[Mistake, Command]:
    """The call's mistakes, each with the command that made it. The exit status may well be hidden."""
    commands = [each for each in call.commands[:_MOST_COMMANDS] if each.words]
    if not commands:
        return {}
    reader = _Reader(call, result, commands, agent)
    if result.failed and result.exit_code is None and DENIAL.search(result.output, 0, 2_500):
        found = list(reader.denied())
    else:
        output = result.output
        if call.is_javascript:  # it may print its commands' output as JSON
            output = _JSON_BREAK.sub("\n", output)
        found = [each for complaint in complaints_in(output) for each in reader.fitting(complaint)]
    return {mistake: command for mistake, command in found if _can_be_told(mistake)}


def _can_be_told(mistake: Mistake) -> bool:
    word = mistake.word.removeprefix(".")  # as a hidden folder begins
    return shown_start(mistake.command) == mistake.command and (not mistake.word or is_plain(word))


_Found = Iterator[tuple[Mistake, Command]]


class _Reader:
    def __init__(self, call: ToolCall, result: ToolResult, commands: list[Command], agent: str) -> None:
        self._call, self._result, self._commands, self._agent = call, result, commands, agent
        self._actors = [each for each in commands if each.program not in TEXT_TOOLS | BUILTINS]

    def denied(self) -> _Found:
        """The agent refuses a script whole, so the command is known only if there is no other."""
        suspects = self._actors or self._commands[:1]
        if len(set(map(name_of, suspects))) == 1:
            command = suspects[0]
            yield Mistake(Cause.DENIED, name_of(command), "", usage_signature(command, self._agent)), command

    def fitting(self, complaint: ErrorLine) -> _Found:
        cause = complaint.cause
        if cause.is_of_shell:
            return self._quirk(complaint)
        if cause.is_of_start:
            return self._unstarted(cause, complaint.word)
        if cause is Cause.DENIED:
            return self._blocked(complaint.word)
        if cause is Cause.MODULE:
            return self._missing_module(complaint.word)
        if cause is Cause.SUBFOLDER:
            return self._from_subfolder(complaint.word)
        if cause is Cause.IGNORED:
            return self._ignored(complaint.line)
        if cause in _PROGRAMS_OF:
            return self._of_program(cause)
        if cause.is_of_sandbox or cause is Cause.TERMINAL:
            return self._of_surroundings(complaint)
        return self._refused_word(complaint)

    def _whole(self, cause: Cause, command: Command, word: str = "") -> tuple[Mistake, Command]:
        return Mistake(cause, name_of(command), word, whole_signature(command, self._agent)), command

    def _may_be_quoted(self) -> bool:
        """Whether a line that names no word of the script could come from a file or a log that it shows."""
        firsts = [self._commands[0], *(each for before, each in pairwise(self._commands) if not before.piped)]
        readers = TEXT_TOOLS - {"echo", "printf", "ls"}
        shows = any(each.program in readers or _SHOWS_RECORDS.intersection(each.words) for each in firsts)
        return shows and not self._result.is_error

    def _opens_output(self, complaint: ErrorLine) -> bool:
        return self._result.output.lstrip().startswith(complaint.line)

    def _quirk(self, complaint: ErrorLine) -> _Found:
        cause, word = complaint.cause, complaint.word
        # The shell reports a pattern with its variables and its `~` spelled out.
        signs = _SIGNS.get(cause) or (f"{word}=" if cause is Cause.VARIABLE else word.rpartition("/")[2],)
        if cause is Cause.GLOB and not re.search(r"[*?\[(]", signs[0]):
            signs = tuple(re.findall(r"[^/*?\[(]{0,40}[*?\[(]", word))
        if any(sign in self._call.script for sign in signs):
            holders = (each for each in self._commands if signs[0] in " ".join(each.typed))
            mistake, command = self._whole(cause, next(holders, self._commands[0]))
            named = word if cause is Cause.VARIABLE else ""
            yield Mistake(cause, shown_start(mistake.command) or "sh", named, mistake.signature), command

    def _blocked(self, program: str) -> _Found:
        """The agent has named the command that it will not run, with these very arguments."""
        if self._result.failed:
            named = [each for each in self._commands if each.program == program]
            yield from (self._whole(Cause.DENIED, each) for each in named[:1])

    def _unstarted(self, cause: Cause, program: str) -> _Found:
        """A path that is not found is a typo or the wrong folder, unless programs are installed there."""
        if cause is Cause.PROGRAM and "/" in program and not is_installed(program):
            return
        spellings = ("python", "python3") if program == "Python" else (program,)  # as Windows reports both
        for command in self._commands:
            starts = starts_of(command)
            if start := next((starts[each] for each in spellings if each in starts), None):
                is_of_agent = cause is Cause.FORBIDDEN
                sign = usage_signature(command, self._agent) if is_of_agent else start_signature(start)
                yield Mistake(cause, shown_start(start) or start, "", sign), command
                return
        if cause is Cause.PROGRAM:
            yield from self._missing_within(program)

    def _missing_within(self, program: str) -> _Found:
        """No command starts the program, but a quotation or a task may."""
        if quoters := [each for each in self._commands if re.search(_in_backticks(program), _typed(each))]:
            yield self._whole(Cause.BACKTICKS, quoters[0])
        elif "/" not in program and not self._may_be_quoted():
            for command in [each for each in self._actors if each.program in TASK_RUNNERS][-1:]:
                yield Mistake(Cause.INNER_PROGRAM, name_of(command), "", signature(name_of(command))), command

    def _missing_module(self, missing: str) -> _Found:
        """A module that only the project's code imports may be that code's own bug."""
        for command in self._actors:
            if (module := missing.partition(".")[0]) in modules_of(command):
                if shown := shown_start(interpreter_of(command)):
                    yield Mistake(Cause.MODULE, shown, module, module_signature(command, module)), command
                return

    def _from_subfolder(self, path: str) -> _Found:
        """A missing path that begins with the folder in which an earlier call left the shell."""
        folder, parts = self._call.folder, path.removeprefix("./").split("/")
        is_repeated = any(folder.endswith("/".join(["", *parts[:end]])) for end in range(1, len(parts) + 1))
        users = [each for each in self._commands if path in each.words[1:] and each.folder == folder]
        if is_repeated and users:
            # The same words work from the root, so no success shows that the cause is gone.
            yield Mistake(Cause.SUBFOLDER, "cd", "", signature(folder, path)), users[0]

    def _ignored(self, heading: str) -> _Found:
        """git lists the ignored file or folder on the line after its complaint."""
        path = self._result.output.partition(heading)[2].lstrip().partition("\n")[0].strip()
        for command in self._commands:
            if path and name_of(command) == "git add" and any(path in each for each in operands_of(command)):
                yield Mistake(Cause.IGNORED, "git add", path, added_signature(path)), command
                return

    def _of_program(self, cause: Cause) -> _Found:
        commands = [each for each in self._commands if each.program in _PROGRAMS_OF[cause]]
        if cause in (Cause.LIBRARY, Cause.BSD_SED):
            for command in commands:
                if word := next((w for w in options_of(command) if w in ("--lib", "--doc", "-i")), None):
                    own = whole_signature(command, self._agent)
                    sign = own if cause is Cause.BSD_SED else signature(name_of(command), word)
                    yield Mistake(cause, name_of(command), word, sign), command
                    return
        elif commands and not self._may_be_quoted():
            acting = [each for each in commands if not {"status", *_SHOWS_RECORDS}.intersection(each.words)]
            yield self._whole(cause, (acting or commands)[0])

    def _of_surroundings(self, complaint: ErrorLine) -> _Found:
        is_made_up = complaint.cause is Cause.NETWORK and _MADE_UP_HOST.search(complaint.line)
        # A command that shows records may first have to fetch them.
        is_unfetched = complaint.cause is Cause.NETWORK and self._opens_output(complaint)
        if self._actors and (is_unfetched or not self._may_be_quoted()) and not is_made_up:
            acting = [each for each in self._actors if not _SHOWS_RECORDS.intersection(each.words)]
            yield self._whole(complaint.cause, (acting or self._actors)[-1])

    def _refused_word(self, complaint: ErrorLine) -> _Found:
        """Finds the command whose option, verb, field or operand was refused."""
        if not (complaint.word or self._opens_output(complaint)) and self._may_be_quoted():
            return
        fits = [(found, each) for each in self._commands if (found := self._refusal(complaint, each))]
        speaker = complaint.line.partition(":")[0].rpartition("/")[2]
        named = [each for each in fits if each[1].program == speaker]
        # A text tool signs its complaints. Without that, it has only searched for the words.
        others = [each for each in fits if each[1] in self._actors and speaker not in TEXT_TOOLS]
        chosen = named or others
        if len({mistake.command for mistake, _ in chosen}) == 1 and not is_own_work(chosen[0][1]):
            yield chosen[0]

    def _refusal(self, complaint: ErrorLine, command: Command) -> Mistake | None:
        cause, word, name = complaint.cause, complaint.word, name_of(command)
        if cause is Cause.OPTION:
            option = _option_meant(word.partition("=")[0], options_of(command))
            return Mistake(cause, name, option, signature(name, option)) if option else None
        if cause is Cause.FIELD:
            is_asked = any(word in each.split(",") for each in operands_of(command))
            return Mistake(cause, name, word, signature(name, word)) if is_asked else None
        if cause is Cause.VALUE:
            is_given = any(word == each.rpartition("=")[2] for each in command.words[1:])
            return self._whole(cause, command, word)[0] if is_given else None
        if cause is Cause.ARGUMENTS:
            operands = operands_of(command)
            is_extra = word in operands if word else len(operands) > 1
            cause = Cause.PATHS if "--" in command.words and not word else cause
            return self._whole(cause, command)[0] if is_extra else None
        if word in (verbs := verbs_of(command)):
            refused = " ".join([command.program, *verbs[: verbs.index(word) + 1]])
            return Mistake(cause, refused, "", signature(name))
        if command.wrappers and word == command.program:  # `pnpm exec vitest`
            start = starts_of(command).get(word, word)
            return Mistake(Cause.PROGRAM, start, "", start_signature(start))
        if command.words[1:2] == [word]:
            return Mistake(cause, f"{command.program} {word}", "", whole_signature(command, self._agent))
        return None


def _option_meant(word: str, options: list[str]) -> str | None:
    """The option as it was typed. Parsers report it with fewer dashes, or as one letter of several."""
    bare = word.lstrip("-")
    if typed := next((each for each in options if bare and _spelling(each) == _spelling(bare)), None):
        return typed
    if word == "-":  # BSD's getopt, of any long option
        return next((each for each in options if each.startswith("--")), None)
    is_bundled = len(bare) == 1 and any(bare in each for each in options if not each.startswith("--"))
    return f"-{bare}" if is_bundled else None


def _spelling(option: str) -> str:
    """Some parsers report `--no-color` as `noColor`."""
    name = option.lstrip("-")
    return name.replace("-", "").lower() if len(name) > 1 else name


def _in_backticks(program: str) -> str:
    return rf"(?<!\\)`{re.escape(program)}[ `]"


def _typed(command: Command) -> str:
    return " ".join(word for word in command.typed if word.startswith('"'))
