"""Reads the samples in tests/redact/, and draws their secrets.

A sample is a line `$ COMMAND`, and then what it prints. A secret is written between « and ». Within it, <16>
stands for 16 random letters and digits, and <16 hex>, <16 lower> and so on for other alphabets.
"""

import random
import re
import string
from dataclasses import dataclass
from pathlib import Path

from anna_tui.redact import redact
from anna_tui.tools.classify import summarize

FOLDER = Path(__file__).parents[1] / "redact"
_ALPHANUMERIC = string.ascii_letters + string.digits
_ALPHABETS = {
    "": _ALPHANUMERIC,
    "hex": "0123456789abcdef",
    "letters": string.ascii_letters,
    "lower": string.ascii_lowercase + string.digits,
    "upper": string.ascii_uppercase + string.digits,
    "digits": string.digits,
    "base64": _ALPHANUMERIC + "+/",
    "url": _ALPHANUMERIC + "-_",
    "any": _ALPHANUMERIC + "!#$%&()*+,-.:;<=>?@[]^_{|}~",
}
_TELLING = 6  # characters of a secret


@dataclass(frozen=True)
class Sample:
    command: str
    output: str
    secrets: dict[str, str]
    """Each that was drawn, with the line that it was drawn for."""
    surroundings: list[str]

    def stored(self, wrapped=str):
        exposure = summarize("Bash", {"command": self.command}).exposure
        return f"{redact(self.command, exposure)}\n{redact(wrapped(self.output), exposure)}"

    def left_in(self, text):
        """The lines of whose secrets the text has a telling part, other than one that is also around them."""
        around = (
            "\n".join(self.surroundings) + "[REDACTED password secret credential access token private key]"
        )
        return [
            line
            for secret, line in self.secrets.items()
            if any(part in text and part not in around for part in _parts(secret))
        ]

    def lost_from(self, text):
        return [piece for piece in self.surroundings if piece not in text]


def samples(name, seed=0):
    chance = random.Random(seed)
    written = re.split(r"(?m)^\$ ", (FOLDER / name).read_text(encoding="utf-8"))[1:]
    return [_drawn(each.rstrip("\n"), chance) for each in written]


def _drawn(written, chance):
    secrets = {}

    def characters(place):
        return "".join(chance.choices(_ALPHABETS[place[2]], k=int(place[1])))

    def draw(marked):
        secret = re.sub(r"<(\d+) ?([a-z0-9]*)>", characters, marked[1])
        start = written.rfind("\n", 0, marked.start()) + 1
        secrets[secret] = written[start : marked.end()].strip()
        return secret

    command, _, output = re.sub("«([^»]*)»", draw, written).partition("\n")
    return Sample(command, output, secrets, re.split("«[^»]*»|\n", written))


def _parts(secret):
    return [secret[start : start + _TELLING] for start in range(max(1, len(secret) - _TELLING + 1))]
