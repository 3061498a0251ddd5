"""anna's tokens and cost beside ccusage's, by model. Each folder of transcripts is one user's history.

usage: python -m tests.benchmarks.costs CCUSAGE FOLDER...
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from xopen import xopen

from anna_tui.transcripts import discovery
from anna_tui.transcripts.transcript import NotATranscript, Transcript

# ccusage reads neither Aider's history nor OpenCode's exports.
PLACES = {
    "claude-code": ".claude/projects/project",
    "codex": ".codex/sessions",
    "gemini-cli": ".gemini/tmp/project/chats",
}
COLUMNS = ("prompt", "output", "cost")


def agent_of(file):
    try:
        steps = Transcript(file).read_batch()
    except NotATranscript:
        return None
    return steps[0].session.agent if steps else None


def lay_out(folder, home):
    """Puts the folder's transcripts where their agents keep them, unpacked."""
    for found in discovery.find([folder]):
        if place := PLACES.get(agent_of(found.path)):
            target = home / place / str(found.path.relative_to(folder)).removesuffix(".gz")
            target.parent.mkdir(parents=True, exist_ok=True)
            with xopen(found.path, "rb") as source, target.open("wb") as copy:
                shutil.copyfileobj(source, copy)


def json_from(home, *command):
    environment = {"HOME": str(home), "PATH": os.environ["PATH"], "TZ": "UTC"}
    done = subprocess.run([*command, "--json"], env=environment, cwd=home, capture_output=True, check=True)
    return json.loads(done.stdout)


def by_anna(home):
    anna = (sys.executable, "-m", "anna_tui")
    json_from(home, *anna, "import")
    return {
        row["model"]: Counter(prompt=row["prompt_tokens"], output=row["output_tokens"], cost=row["cost"])
        for row in json_from(home, *anna, "stats", "--top", "1000")["models"]
    }


def by_ccusage(home, ccusage):
    models = defaultdict(Counter)
    for month in json_from(home, ccusage, "monthly", "--offline")["monthly"]:
        for row in month["modelBreakdowns"]:
            prompt = row["inputTokens"] + row["cacheReadTokens"] + row["cacheCreationTokens"]
            models[row["modelName"]].update(prompt=prompt, output=row["outputTokens"], cost=row["cost"])
    return models


def print_row(name, ours, theirs):
    cells = [
        f"{ours[column]:>13,.{digits}f} {ours[column] - theirs[column]:>+12,.{digits}f}"
        for column, digits in zip(COLUMNS, (0, 0, 2), strict=True)
    ]
    print(f"{name:<30}", *cells)


def main(ccusage, folders):
    for folder in folders:
        with tempfile.TemporaryDirectory() as home:
            lay_out(folder, Path(home))
            ours, theirs = by_anna(home), by_ccusage(home, ccusage)
        print(f"\n{folder.name:<30}", *(f"{column:>13} {'- ccusage':>12}" for column in COLUMNS))
        for model in sorted(ours.keys() | theirs.keys()):
            print_row(model, ours.get(model, Counter()), theirs[model])
        print_row("all", sum(ours.values(), Counter()), sum(theirs.values(), Counter()))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), [Path(each).resolve() for each in sys.argv[2:]])
