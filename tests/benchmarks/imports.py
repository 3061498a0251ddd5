"""The processor time and peak memory of importing one large session in each format.

usage: python -m tests.benchmarks.importing [MEGABYTES]

The session is never compacted, which is the worst case. Ratios are to the plain JSON Lines of Claude Code.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.histories import AiderLog, GeminiLog, OpenCodeSession, OpenCodeStore
from tests.support.transcripts import ClaudeLog

RESULT_BYTES = 20_000


def results(megabytes):
    chance = random.Random(1)
    words = ["".join(chance.choices("etaoinshrdlu", k=7)) for _ in range(5_000)]
    for _ in range(megabytes * 2**20 // RESULT_BYTES):
        yield "\n".join(" ".join(chance.choices(words, k=10)) for _ in range(RESULT_BYTES // 80))


def write(folder, megabytes):
    claude, gemini, aider = (
        ClaudeLog(folder / "Claude Code"),
        GeminiLog(folder / "scratch"),
        AiderLog(folder / "Aider"),
    )
    opencode = OpenCodeSession()
    aider.begin()
    for text in results(megabytes):
        claude.tool("Bash", {"command": "cat notes"}, text)
        gemini.user(text)
        gemini.reply("Read.")
        opencode.tool("bash", {"command": "cat notes"}, text)
        aider.user("More.")
        aider.reply(text)
    gemini.path.unlink()
    (folder / "Gemini CLI, JSON").write_text(json.dumps(gemini.document(), indent=2))
    opencode.export(folder / "OpenCode, export")
    store = OpenCodeStore(folder / "OpenCode, store")
    store.save(opencode)
    store.connection.close()


def cost(command, home):
    """In seconds and megabytes."""
    environment = {"HOME": home, "PATH": os.defpath}
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main(megabytes):
    with tempfile.TemporaryDirectory() as name:
        (files := Path(name, "files")).mkdir()
        # In a process of its own, since a child's peak starts from its parent's.
        subprocess.run([sys.executable, "-m", __spec__.name, str(megabytes), files], check=True)
        floor = None
        for file in sorted(files.iterdir(), key=lambda file: file.name != "Claude Code"):
            seconds, peak = cost([sys.executable, "-m", "anna_tui", "import", file], f"{name}/{file.name}")
            floor = floor or (seconds, peak)
            print(
                f"{file.name}: {file.stat().st_size / 2**20:.0f} MB in {seconds:.1f} s"
                f" ({seconds / floor[0]:.2f}x), peak {peak:.0f} MB ({peak / floor[1]:.2f}x)"
            )


if __name__ == "__main__":
    size = int(sys.argv[1]) if sys.argv[1:] else 40
    write(Path(sys.argv[2]), size) if sys.argv[2:] else main(size)
