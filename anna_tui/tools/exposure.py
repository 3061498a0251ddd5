"""What the files and commands that a tool call names say about the secrets in it, and in its result."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from anna_tui.model.blocks import Exposure
from anna_tui.redact.exposure import exposure_of_file
from anna_tui.redact.names import NameKind, kind_of_name
from anna_tui.regexes import Regex
from anna_tui.tools.call import ToolCall, first_text
from anna_tui.tools.shell import Command, commands_behind, commands_in
from anna_tui.tools.wrappers import Runs

_SCANNED = 2_000  # characters of a command: the rest is a script
_VARIABLE = Regex(r"\$\{?(\w++)")
_SUBSTITUTION = Regex(r"\$\([^()]*+\)")
_PROSE = Regex(r"[ ;&|\n]")
_LISTS_CREDENTIALS = Regex(
    r"(?:env|printenv|set|export|declare|typeset)(?: -[px0])?(?: 2>\S*+)?[\s)]*+$"
    r"|(?:gci|dir|Get-ChildItem) [Ee]nv:"
    r"|heroku config|railway variables|doppler secrets|vault (?:kv get|read)|docker[ -]compose config"
    r"|kubectl .*secrets?\b|aws secretsmanager get|git credential fill|sops |ansible-vault view"
    r"|az .*(?:keys list|secret show|credential)|terraform output|aws iam create-access-key"
)
_PRINTS_SECRET = Regex(
    r"(?:gh|gcloud|heroku|fly) auth[ :]\S*token|aws ecr get-login-password|op read|pass show|openssl rand"
    r"|gcloud secrets versions access|security find-\w++-password|vault .*-field|aws .*--with-decryption"
    r"|kubectl (?=.*secrets?\b).*(?:jsonpath|template)|aws .*query SecretString"
    r"|az (?:keyvault secret show|account get-access-token).* tsv|secrets\.token_"
)
_PRINTS_VARIABLE = Regex(r"(?:printenv |heroku config:get |aws configure get |terraform output -raw )(\w++)")
_READS_FILES = Regex(r"(?:cat|head|tail|sed|nl|bat|less|more|e?grep|rg|awk|cut|sort|diff|tee|jq|yq|tr|git)\b")
_WORD = Regex(r"[^\s<>(),=:]++")


def exposure_of(call: ToolCall, patched: Sequence[str]) -> Exposure | None:
    """The greatest among the files that the call names or patches, and what its commands print or write."""
    paths = [call.path, *patched, *(first_text(call.fields, name) for name in ("glob", "include"))]
    found = [exposure_of_file(path) for path in paths if path]
    found += [_exposure_by(each) for command in call.commands for each in _with_inner(command)]
    return max(filter(None, found), default=None)


def _with_inner(command: Command) -> Iterator[Command]:
    """The command and all that it may start, since a secret is as secret when it is printed elsewhere."""
    for each in (command, *commands_behind(command, Runs.IN_CONTAINER, Runs.REMOTELY)):
        yield each
        for option, script in pairwise(each.words):
            if option in ("-c", "-lc"):
                yield from commands_in(script[:_SCANNED], "")


def _exposure_by(command: Command) -> Exposure | None:
    # A message or a pattern names no file and runs nothing, whatever its words.
    words = (_SUBSTITUTION.sub("", word[:_SCANNED]) for word in command.words[1:])
    text = " ".join([command.program, *(word for word in words if not _PROSE.search(word))])[:_SCANNED]
    if _PRINTS_SECRET.match(text) or any(
        kind_of_name(name) not in (None, NameKind.PUBLIC) for name in _variables_printed(command, text)
    ):
        return Exposure.SECRET
    if _LISTS_CREDENTIALS.match(text):
        return Exposure.CREDENTIALS
    named = [name for name, _ in command.writes]
    if _READS_FILES.match(text):
        named += _WORD.findall(f"{text} {command.reads or ''}")
    paths = (word for word in named if "." in word or "/" in word or word == "credentials")
    return max(filter(None, map(exposure_of_file, paths)), default=None)


def _variables_printed(command: Command, text: str) -> list[str]:
    if command.program == "echo":
        typed = " ".join(command.typed or command.words)[:_SCANNED]
        return _VARIABLE.findall(_SUBSTITUTION.sub("", typed))
    return [found[1]] if (found := _PRINTS_VARIABLE.match(text)) else []
