"""What a file's name says about the secrets in it."""

from anna_tui.model.blocks import Exposure
from anna_tui.regexes import Regex

WITH_CREDENTIALS = (Exposure.CREDENTIALS, Exposure.SECRET)
_NOT_THE_REAL_ONE = Regex(r"[._-](?:example|sample|template|dist|md|[cm]?[jt]s|py|sh|rs|go)$")
_CREDENTIALS_FILE = Regex(
    r"\.env(?:rc|[._*-][\w.*-]*+)?|[\w.-]+\.env|\.dev\.vars|\.flaskenv|environ|\.secrets?"
    r"|[._]netrc|\.pgpass|\.?my\.cnf|\.npmrc|\.pypirc|\.git-credentials|\.htpasswd|\.s3cfg|\.boto|\.authinfo"
    r"|\.dockercfg|\.terraformrc|\.databrickscfg|kubeconfig|rclone\.conf|userlist\.txt"
    r"|auth\.json|cookies?\.(?:txt|jar)"
    r"|[\w.-]+\.tfvars"
    r"|(?:[\w.-]*[._-])?(?:credentials|creds|secrets?)(?:\.\w++)?\.(?:json|ya?ml|toml|ini|csv|properties)"
)
_CREDENTIALS_PATH = Regex(
    r"(?:^|/)(?:credentials(?:\.txt)?|\.kube/config|\.docker/config\.json|\.bundle/config|gh/hosts\.yml|secrets\.txt)$"
)
_SECRET_FILE = Regex(r"[\w.-]+\.key|(?:[\w.-]*[._-])?(?:token|password|secret|api[_-]?key|pass)(?:\.txt)?")
_SETTINGS_FILE = Regex(r"\.(?:ya?ml|ini|cfg|cnf|conf|properties)$")
_TRANSLATIONS = Regex(r"locales?/|i18n|translations?/|lang/|messages[._]")
_LONGEST_PATH = 200
_MATCH_IN_FILE = Regex(r"""(?:[ ]*+\d++\t|.{0,20}"output":")?([\w./-]{1,200}+):""")
_DIFF_HEADER = Regex(r"\+\+\+ b/(\S++)")
_LONGEST_DIFF = 20_000  # characters from a file's header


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
    """The exposure of the file that a search names in front of a line, or that a diff names above it."""
    if (found := _MATCH_IN_FILE.match(text, start)) and "." in found[1]:
        return exposure_of_file(found[1])
    header = text.rfind("+++ b/", max(0, start - _LONGEST_DIFF), start)
    return exposure_of_file(found[1]) if header >= 0 and (found := _DIFF_HEADER.match(text, header)) else None
