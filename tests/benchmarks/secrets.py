"""How many secrets are redacted, and what else is altered.

usage: .ci/isolated python -m tests.benchmarks.secrets [FILE OF SAMPLES | FOLDER OF TRANSCRIPTS]...

The rules were fitted to tests/redact/secrets.txt. For a fair figure, write new samples and measure them once.
"""

import sys
import sysconfig
from collections import Counter
from pathlib import Path

from anna_tui.errors import AnnaError
from anna_tui.model.parts import Kind
from anna_tui.redact import secrets_in
from anna_tui.tools.classify import summarize
from anna_tui.transcripts.transcript import Transcript
from tests.support.secrets import samples

DRAWS = 100


def report_recall(name):
    drawn = [sample for seed in range(DRAWS) for sample in samples(name, seed)]
    total = sum(len(sample.secrets) for sample in drawn)
    missed = Counter(line for sample in drawn for line in sample.left_in(sample.stored()))
    print(f"{name}: {total // DRAWS} forms, {1 - missed.total() / total:.1%} of {total:,} secrets redacted")
    for line, count in missed.most_common():
        print(f"  missed {count:3} times: {line}")


def report_alterations(name, texts):
    size, count, examples = 0, 0, {}
    for text, exposure in texts:
        size += len(text)
        for secret in secrets_in(text, exposure):
            count += 1
            value, lead = text[secret.start : secret.end], text[max(0, secret.start - 30) : secret.start]
            examples.setdefault(value, f"{lead}«{value[:50]}»")
    print(f"{name}: {size / 1e6:.0f} million characters, {count} spans altered, {len(examples)} distinct")
    for example in examples.values():
        print(f"  {example!r}")


def standard_library():
    for path in sorted(Path(sysconfig.get_path("stdlib")).rglob("*.py")):
        if "site-packages" not in path.parts:
            yield path.read_text(errors="replace"), None


def blocks_in(folder):
    """Each distinct text, with what its call exposes."""
    seen, exposures = set(), {}
    for part in (part for path in sorted(folder.rglob("*.*")) for part in parts_in(path)):
        if part.kind is Kind.TOOL_CALL:
            exposures[part.call_id] = summarize(part.tool, part.arguments).exposure
        if part.digest not in seen:
            seen.add(part.digest)
            yield part.text, exposures.get(part.call_id) if part.call_id else None


def parts_in(path):
    transcript = Transcript(path)
    try:
        while not transcript.finished:
            for step in transcript.read_batch():
                yield from (occurrence.part for occurrence in (*step.sent, *step.reply))
    except (AnnaError, IsADirectoryError):
        return  # no transcript


if __name__ == "__main__":
    report_recall("secrets.txt")
    report_alterations("standard library", standard_library())
    for path in map(Path, sys.argv[1:]):
        if path.is_dir():
            report_alterations(path, blocks_in(path))
        else:
            report_recall(path.resolve())
