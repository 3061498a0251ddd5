import pytest

from anna_tui.display import printable
from anna_tui.redact import redact

TAIL = "a1B2c3D4e5" * 4


@pytest.mark.parametrize(
    ("before", "secret", "after"),
    [
        ("key ", f"sk-ant-api03-{TAIL}", "."),
        ("\\n", f"ghp_{TAIL}", '"'),
        ("", f"github_pat_{TAIL}", ""),
        ("id=", "AKIA" + "ABCD1234" * 2, ""),
        ("?key=", f"AIza{TAIL}", "&a=1"),
        ("", f"xoxb-{TAIL}", ""),
        ("", f"sk_live_{TAIL}", ""),
        ("", f"eyJ{TAIL}.eyJ{TAIL}.{TAIL}", ""),
        ("Authorization: Bearer ", TAIL, ""),
        ("postgres://app:", "hunter2", "@db/shop"),
        ("aws_secret_access_key = ", f"{TAIL}/x+y", "\n"),
        ('{"api_key":  "', TAIL, '"}'),
        ("x-api-key: ", TAIL, ""),
        ('DB_PASSWORD=\\"', "Tr0ub4dor&3x!", '\\"'),
        ("", f"-----BEGIN PRIVATE KEY-----\n2\t{TAIL}\n3\t{TAIL}", "\n(cut short) Go on."),
        ('export DB_PASSWORD="', TAIL, '"'),
        ("", f"-----BEGIN RSA PRIVATE KEY-----\n{TAIL}\n-----END RSA PRIVATE KEY-----", "\nnext"),
    ],
)
def test_a_secret_goes_and_its_surroundings_stay(before, secret, after):
    redacted = redact(before + secret + after)
    assert redacted.startswith(before + "[REDACTED ") and redacted.endswith("]" + after)
    assert redact(redacted) == redacted


@pytest.mark.parametrize(
    "text",
    [
        "a risk-assessment-of-version-2-features",
        "MAX_TOKEN = 4096",
        "the branch sk-1234-fix-the-login-page",
        'CACHE_KEY = "UserProfileV2Cache"; token = refresh_token_v2',
        "Never commit -----BEGIN RSA PRIVATE KEY----- files. Never edit migrations/.",
        "API_KEY = load_key_from_v2_env()",
        "http://host:8080/a@b",
    ],
)
def test_ordinary_text_stays(text):
    assert redact(text) == text


def test_whatever_a_terminal_would_obey_is_spelled_out():
    assert printable("a\x1b[2J\x9b\u202eb\r\n\té") == "a\\x1b[2J\\x9b\\u202eb\n\té"


@pytest.mark.parametrize("sign", ["-", "+", " ", "", "-    "])
@pytest.mark.parametrize("shown", [slice(None), slice(3), slice(2, None)], ids=["whole", "start", "end"])
def test_a_private_key_goes_from_a_diff_whichever_part_it_shows(sign, shown):
    line = "MIIEowIBAAKCAQEAq7BFUpkGp3XQ+GGoXuH1a9Zk2LmN0pQrStUvWxYz0123/567"
    key = ["-----BEGIN RSA PRIVATE KEY-----", line, line, line, "Zk2LmN0p==", "-----END RSA PRIVATE KEY-----"]
    text = redact("@@ -1 +1 @@\n" + "".join(f"{sign}{each}\n" for each in key[shown]) + " port = 22\n")
    assert "Zk2L" not in text and text.startswith("@@ -1 +1 @@\n") and text.endswith("\n port = 22\n")
