"""What steps cost an agent, beside `git status`: `python -m tests.benchmarks.steps [COUNT OF FILES…]`.

The benchmark is itself the agent that a real `anna run` starts, and times the hooks that hold its calls.
It exits with 1 if a target is missed.
"""

import asyncio
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from anna_tui.service.steps.queries import steps_of
from anna_tui.service.workspace import open_workspace
from tests.support.repositories import git

TARGET = 3
FIRST_TARGET = 1  # seconds
ROUNDS = 21
PAUSE = 0.3  # seconds between calls, where a model takes several
LINES = "".join(f"value_{number} = compute({number}, scale=3)\n" for number in range(60))


def fill(top, count):
    top.mkdir()
    (top / ".gitignore").write_text("__pycache__/\nnode_modules/\n*.log\n")
    for number in range(count):
        folder = top / f"package_{number // 500}" / f"module_{number // 20}"
        (folder / "__pycache__").mkdir(parents=True, exist_ok=True)
        (folder / f"file_{number}.py").write_text(f"# {number}\n{LINES}")
    git(top, "init")
    git(top, "-c", "core.bigFileThreshold=1", "add", ".")
    git(top, "-c", "gc.auto=0", "commit", "-m", "Start")
    time.sleep(1)  # git reads a file again while it is as young as the index
    git(top, "status")


def timed(command, **options):
    started = time.perf_counter()
    subprocess.run(command, capture_output=True, check=True, **options)
    return time.perf_counter() - started


class Agent:
    """Calls its hooks as Claude Code does. Each method returns the seconds for which it was held."""

    def __init__(self, settings):
        self._hooks = settings["hooks"]
        self._calls = 0

    def call(self, command, work=lambda: None):
        self._calls += 1
        use = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": f"call_{self._calls}"}
        before = self._hook("PreToolUse", use)
        work()
        return before + self._hook("PostToolUse", use | {"tool_response": {"stdout": ""}})

    def read(self):
        return self.call("cat .gitignore")

    def write(self):
        def generate():
            (folder := Path("package_0", "module_0")).joinpath("file_0.py").write_text(
                f"# {self._calls}\n{LINES}"
            )
            (folder / f"new_{self._calls}.py").write_text(LINES)

        return self.call("sh generate.sh", generate)

    def _hook(self, event, fields):
        payload = {"hook_event_name": event, "session_id": "benchmark", "cwd": str(Path.cwd())} | fields
        [entry] = [each for each in self._hooks[event] if re.match(each["matcher"], "Bash")]
        return timed(entry["hooks"][0]["command"], shell=True, input=json.dumps(payload).encode())


def snapshot_times():
    """Every snapshot touches its ref, also if nothing has changed."""
    refs = Path(os.environ["ANNA_HOME"]).glob("*-snapshots/*/git/refs/snapshots/*")
    return {ref.name: ref.stat().st_mtime_ns for ref in refs}


async def sizes_of_steps():
    async with open_workspace() as workspace:
        return [len(step.files) for step in await steps_of(workspace, "benchmark") if not step.is_uncertain]


def act_as_agent(settings):
    agent, started, first = Agent(settings), time.perf_counter(), []
    while not first or not snapshot_times():
        first.append(agent.call("make"))
        time.sleep(PAUSE)
    warm_up = time.perf_counter() - started
    time.sleep(1)
    agent.call("make")
    cases = {
        "status": lambda: timed(["git", "status", "--porcelain"]),
        "read": agent.read,
        "write": agent.write,
    }
    results, snapped = {name: [] for name in cases}, dict.fromkeys(cases, 0)
    for _ in range(ROUNDS):
        for name in random.sample(list(cases), len(cases)):
            time.sleep(PAUSE)
            before = snapshot_times()
            results[name].append(cases[name]())
            snapped[name] += snapshot_times() != before
    status, read, write = (median(results[name]) * 1000 for name in cases)
    time.sleep(1)  # for the last step to be stored
    assert asyncio.run(sizes_of_steps()) == [2] * ROUNDS and snapped["write"] == ROUNDS
    print(f"  git status              {status:.0f} ms")
    print(f"  a call that reads       {read:.0f} ms in hooks, with {snapped['read']} snapshots")
    print(f"  a call that writes      {write:.0f} ms in hooks, or {write / status:.2f} times git status")
    print(
        f"  what its step adds      {write - read:.0f} ms, or {(write - read) / status:.2f} times git status"
    )
    print(f"  the first snapshot      {warm_up:.1f} s, and held no call over {max(first) * 1000:.0f} ms")
    return write - read > TARGET * status or snapped["read"] > 0 or max(first) > FIRST_TARGET


def measure(count):
    print(f"{count:,} files, at a load of {os.getloadavg()[0]:.1f}", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        home, root = Path(scratch).resolve(), Path(__file__).resolve().parents[2]
        fill(project := home / "shop", count)
        (agent := home / "claude").write_text(
            f"#!{sys.executable}\nimport json, sys\nsys.path.append({str(root)!r})\n"
            "from tests.benchmarks.steps import act_as_agent\n"
            "sys.exit(act_as_agent(json.load(open(sys.argv[2]))))\n"
        )
        agent.chmod(0o755)
        variables = {"HOME": str(home), "ANNA_HOME": str(home / "anna"), "PATH": os.environ["PATH"]}
        command = [sys.executable, "-m", "anna_tui", "run", "--no-proxy", agent]
        return subprocess.run(command, cwd=project, env=variables).returncode


if __name__ == "__main__":
    sys.exit(max(measure(int(count)) for count in sys.argv[1:] or (5_000, 50_000)))
