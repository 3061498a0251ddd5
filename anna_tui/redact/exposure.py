"""What the files and commands that a tool call names say about the secrets in it, and in its result."""

import re

from anna_tui.model.blocks import Exposure
from anna_tui.redact.names import NameKind, claim_of

_NOT_THE_REAL_ONE = re.compile(r"[._-](?:example|sample|template|dist|md|[cm]?[jt]s|py|sh|rs|go)$")
_CREDENTIALS_FILE = re.compile(
    r"\.env(?:rc|[._*-][\w.*-]*+)?|[\w.-]+\.env|\.dev\.vars|\.flaskenv|environ|\.secrets?"
    r"|[._]netrc|\.pgpass|\.?my\.cnf|\.npmrc|\.pypirc|\.git-credentials|\.htpasswd|\.s3cfg|\.boto|\.authinfo"
    r"|\.dockercfg|\.terraformrc|\.databrickscfg|kubeconfig|rclone\.conf|userlist\.txt"
    r"|auth\.json|cookies?\.(?:txt|jar)"
    r"|[\w.-]+\.tfvars"
    r"|(?:[\w.-]*[._-])?(?:credentials|creds|secrets?)(?:\.\w++)?\.(?:json|ya?ml|toml|ini|csv|properties)"
)
_CREDENTIALS_PATH = re.compile(
    r"(?:^|/)(?:credentials(?:\.txt)?|\.kube/config|\.docker/config\.json|\.bundle/config|gh/hosts\.yml|secrets\.txt)$"
)
_SECRET_FILE = re.compile(
    r"[\w.-]+\.key|(?:[\w.-]*[._-])?(?:token|password|secret|api[_-]?key|pass)(?:\.txt)?"
)
_SETTINGS_FILE = re.compile(r"\.(?:ya?ml|ini|cfg|cnf|conf|properties)$")
_TRANSLATIONS = re.compile(r"locales?/|i18n|translations?/|lang/|messages[._]")
_LONGEST_PATH = 200
_MATCH_IN_FILE = re.compile(r"""(?:[ ]*+\d++\t|.{0,20}"output":")?([\w./-]{1,200}+):""")
_DIFF_HEADER = re.compile(r"\+\+\+ b/(\S++)")
_LONGEST_DIFF = 20_000  # characters from a file's header

_SCANNED = 2_000  # characters of a command: the rest is a script
_QUOTED = re.compile(r"""(-l?c |\bssh \S++ )?(?:'([^']*+)'|"((?:[^"\\]|\\.)*+)")""", re.DOTALL)
_VARIABLE = re.compile(r"\$\{?\w++")
_SUBSTITUTION = re.compile(r"\$\([^()]*+\)")
_SEPARATOR = re.compile(r"[;&|\n]")
_WRAPPER = re.compile(
    r"[\s(]*+(?:sudo |\w++=\S*+ |/usr/bin/|ssh \S++ |kubectl [^\n]{0,120}? -- "
    r"|(?:docker|podman)(?:[ -]compose)? (?:exec|run)(?: -\S++)*+ \S++ )*+"
)
_LISTS_CREDENTIALS = re.compile(
    r"(?:env|printenv|set|export|declare|typeset)(?: -[px0])?(?: 2>\S*+)?[\s)]*+$"
    r"|(?:gci|dir|Get-ChildItem) [Ee]nv:"
    r"|heroku config|railway variables|doppler secrets|vault (?:kv get|read)|docker[ -]compose config"
    r"|kubectl .*secrets?\b|aws secretsmanager get|git credential fill|sops |ansible-vault view"
    r"|az .*(?:keys list|secret show|credential)|terraform output|aws iam create-access-key"
)
_PRINTS_SECRET = re.compile(
    r"(?:gh|gcloud|heroku|fly) auth[ :]\S*token|aws ecr get-login-password|op read|pass show|openssl rand"
    r"|gcloud secrets versions access|security find-\w++-password|vault .*-field|aws .*--with-decryption"
    r"|kubectl (?=.*secrets?\b).*(?:jsonpath|template)|aws .*query SecretString"
    r"|az (?:keyvault secret show|account get-access-token).* tsv|print\(secrets\.token_"
)
_PRINTS_VARIABLE = re.compile(
    r"(?:printenv |echo (?:-n )?\$\{?|heroku config:get |aws configure get |terraform output -raw )(\w++)"
)
_READS_FILES = re.compile(
    r"(?:cat|head|tail|sed|nl|bat|less|more|e?grep|rg|awk|cut|sort|diff|tee|jq|yq|tr|git)\b"
)
_WORD = re.compile(r"[^\s<>(),=:]++")


def exposure_of_file(path: str) -> Exposure | None:
    path = path[-_LONGEST_PATH:].replace("\\", "/").lower()
    name = path.rpartition("/")[2]
    if _NOT_THE_REAL_ONE.search(name):
        return None
    if _CREDENTIALS_FILE.fullmatch(name) or _CREDENTIALS_PATH.search(path):
        return Exposure.CREDENTIALS
    if "/run/secrets/" in path or _SECRET_FILE.fullmatch(name):
        return Exposure.SECRET
    return Exposure.SETTINGS if _SETTINGS_FILE.search(name) and not _TRANSLATIONS.search(path) else None


def exposure_of_line(text: str, start: int) -> Exposure | None:
    """Of the file that a search names in front of the line, or that a diff names above it."""
    if (found := _MATCH_IN_FILE.match(text, start)) and "." in found[1]:
        return exposure_of_file(found[1])
    header = text.rfind("+++ b/", max(0, start - _LONGEST_DIFF), start)
    return exposure_of_file(found[1]) if header >= 0 and (found := _DIFF_HEADER.match(text, header)) else None


def exposure_of_command(script: str) -> Exposure | None:
    """The greatest among its commands, going by what they print or write."""
    start, here, rest = script[:_SCANNED].partition("<<")
    script = _QUOTED.sub(_unquoted, start + here + rest.partition("\n")[0])
    commands = _SEPARATOR.split(_SUBSTITUTION.sub("", script))
    return max(filter(None, map(_exposure_of_simple, commands)), default=None)


def _unquoted(quoted: re.Match[str]) -> str:
    """A message or a pattern names no file and runs nothing, whatever its words."""
    text = quoted[2] or quoted[3] or ""
    if quoted[1]:
        return f"; {text}"
    return " ".join(_VARIABLE.findall(text)) if " " in text or _SEPARATOR.search(text) else text


def _exposure_of_simple(command: str) -> Exposure | None:
    if wrapper := _WRAPPER.match(command):
        command = command[wrapper.end() :]
    variable = _PRINTS_VARIABLE.match(command)
    if _PRINTS_SECRET.match(command) or (variable and claim_of(variable[1]) not in (None, NameKind.PUBLIC)):
        return Exposure.SECRET
    if _LISTS_CREDENTIALS.match(command):
        return Exposure.CREDENTIALS
    named = command if _READS_FILES.match(command) else command.partition(">")[2]
    paths = (word for word in _WORD.findall(named) if "." in word or "/" in word or word == "credentials")
    return max(filter(None, map(exposure_of_file, paths)), default=None)
