"""The files that a JavaScript one-off writes."""

from anna_tui.model.changes import Change, ChangeKind
from anna_tui.regexes import Regex
from anna_tui.tools.edits import diffs
from anna_tui.tools.javascript import calls_in
from anna_tui.tools.options import arguments_of
from anna_tui.tools.shell import Command

_CALLS = Regex(r"(?:\A|\.)((?:write|append|read)File(?:Sync)?|replace(?:All)?)\Z")


def node(command: Command) -> list[Change]:
    inline = arguments_of(command.words[1:], "-e --eval -p").value("-e", "--eval", "-p")
    changes: list[Change] = []
    hunks: list[str] = []
    read = set()
    for name, arguments in calls_in(inline or command.stdin or "", _CALLS):
        match name.removesuffix("Sync"), arguments:
            case "readFile", [str(file), *_]:
                read.add(file)
            case "replace" | "replaceAll", [str(old), str(new)]:
                hunks.append(diffs.replaced(old, new))
            case ("writeFile" | "appendFile") as verb, [str(file), text, *_]:
                way = ChangeKind.MODIFY if file in read or verb == "appendFile" else ChangeKind.WRITE
                diff = diffs.added(text) if isinstance(text, str) else diffs.joined(hunks)
                changes.append(Change(command.path(file), way, diff or diffs.typed(command)))
                hunks = []
    if hunks and changes:  # it stood among the arguments of the write
        changes.append(Change(changes[-1].file, ChangeKind.MODIFY, diffs.joined(hunks)))
    return changes
