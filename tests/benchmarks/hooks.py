"""What delivery costs an agent: `python -m tests.benchmarks.hooks [ROUNDS]`.

A hook's round trip through a real `anna run`, against a bare start of the same Python. The benchmark is
itself the agent that `anna run` starts.
"""

import json
import os
import random
import shlex
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path
from statistics import median

TARGET = 3


def payloads(folder):
    from tests.support.work import BAD, GOOD, TOTAL, pytest_output

    edit = {"file_path": f"{folder}/cart.py", "old_string": GOOD, "new_string": BAD}
    red = {"stdout": pytest_output({TOTAL: "assert 7 == 10"})}
    read = {"file": {"content": "x = 1\n" * 4_000}}
    return {
        "session start": ("SessionStart", {"source": "startup"}),
        "prompt": ("UserPromptSubmit", {"prompt": "Fix the total in cart.py."}),
        "read": ("PostToolUse", {"tool_name": "Read", "tool_input": {}, "tool_response": read}),
        "repeated edit": ("PostToolUse", {"tool_name": "Edit", "tool_input": edit}),
        "red test": (
            "PostToolUse",
            {"tool_name": "Bash", "tool_input": {"command": "pytest"}, "tool_response": red},
        ),
    }


def timed(command, payload):
    """Through a shell, as agents run hooks."""
    started = time.perf_counter()
    output = subprocess.run(
        command, shell=True, input=payload.encode(), capture_output=True, check=True
    ).stdout
    return time.perf_counter() - started, bool(output)


def act_as_agent(settings, rounds):
    hook = settings["hooks"]["SessionStart"][0]["hooks"][0]["command"]
    cases, bare = payloads(Path.cwd()), f"{shlex.quote(sys.executable)} -IS -c pass || true"
    results = {name: [] for name in ("bare", *cases)}
    for number in range(rounds):
        for name in random.sample(list(results), len(results)) if number else list(cases):
            event, fields = cases.get(name, ("", {}))
            # A new session each time, so that no brief is skipped for having been given.
            common = {"hook_event_name": event, "session_id": f"{name} {number}", "cwd": str(Path.cwd())}
            results[name].append(timed(hook if event else bare, json.dumps(common | fields)))
    floor = median(seconds for seconds, _ in results.pop("bare"))
    print(f"bare start {floor * 1000:.1f} ms; first hook {results['session start'][0][0] * 1000:.0f} ms")
    ratios = {name: median(seconds for seconds, _ in each) / floor for name, each in results.items()}
    for name, each in results.items():
        print(
            f"{name:14} {ratios[name]:.2f} bare starts, {sum(told for _, told in each)} of {rounds} briefed"
        )
    return max(ratios.values()) > TARGET


def main(rounds):
    from tests.support.transcripts import START
    from tests.support.work import Work

    with tempfile.TemporaryDirectory() as scratch:
        home, root = Path(scratch).resolve(), Path(__file__).resolve().parents[2]
        (project := home / "shop").mkdir()
        work = Work(home, hours=(datetime.now(UTC) - START).total_seconds() / 3600 - 1, root=project)
        work.break_total()
        (agent := home / "claude").write_text(
            f"#!{sys.executable}\nimport json, sys\nsys.path.append({str(root)!r})\n"
            "from tests.benchmarks.hooks import act_as_agent\n"
            f"sys.exit(act_as_agent(json.load(open(sys.argv[2])), {rounds}))\n"
        )
        agent.chmod(0o755)
        place = {"cwd": project, "env": {"HOME": str(home), "PATH": os.defpath}}
        anna = [sys.executable, "-m", "anna_tui"]
        subprocess.run([*anna, "import", work.log.path], capture_output=True, check=True, **place)
        return subprocess.run([*anna, "run", "--no-proxy", agent], **place).returncode


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 100))
