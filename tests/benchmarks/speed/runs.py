"""What `anna run claude` costs, with the real Claude Code that `.ci/install-agents` installs."""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from statistics import median

from tests.benchmarks.speed.bench import Row, mb, ms, times
from tests.benchmarks.speed.processes import ANNA, ROOT, family, wait_for, wait_until_quiet
from tests.support.provider import Provider

_AGENTS = ROOT / ".agents" / "bin"
_THROUGH_ANNA = (*ANNA, "run")
_STAYING = ("--input-format", "stream-json", "--output-format", "stream-json", "--verbose")
_PROMPT = json.dumps({"type": "user", "message": {"role": "user", "content": "Hello."}}).encode() + b"\n"
_MOST_START, _MOST_WITH_ONE, _MOST_FURTHER = 4, 190e6, 60e6


class Desk:
    """A git repository in which Claude Code is started."""

    def __init__(self, home, provider):
        self.home, self._provider = home, provider
        (folder := home.folder / "shop").mkdir()
        (folder / "cart.py").write_text("TOTAL = 1\n")
        home.run("git", "init", "-q", folder)
        self._place = home.place(
            PATH=f"{_AGENTS}:{os.defpath}",
            ANTHROPIC_BASE_URL=provider.url,
            ANTHROPIC_API_KEY="dummy",
            CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1",
        ) | {"cwd": folder}

    def add_rule(self):
        self.home.anna("decide", "Never touch vendor/.", "--project", self._place["cwd"])

    @contextmanager
    def agent(self, *launcher):
        """Yields its process, and the seconds to its first request. It stays until the block ends."""
        before, started = len(self._provider.received), time.perf_counter()
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen([*launcher, "claude", "-p", *_STAYING], 0, **streams, **self._place) as process:
            process.stdin.write(_PROMPT)
            wait_for(lambda: self._provider.received[before:], "a request", pause=0.002)
            yield process, time.perf_counter() - started

    def seconds_to_start(self, *launcher):
        with self.agent(*launcher) as (_, seconds):
            return seconds


def runs(bench):
    if not (_AGENTS / "claude").exists():
        print("Skipping the runs. To install Claude Code: .ci/install-agents claude", file=sys.stderr)
        return
    with Provider() as provider, ExitStack() as running:
        desk = Desk(bench.home(), provider)
        desk.seconds_to_start(*_THROUGH_ANNA)  # it makes the store and the caches
        yield _start(bench, desk, "Time to the first agent's first request")
        desk.add_rule()
        yield _start(bench, desk, "The same in a project with a rule")
        agents = [running.enter_context(desk.agent(*_THROUGH_ANNA))[0]]
        one = _memory_of(agents)
        yield _start(bench, desk, "The same for a further agent")
        agents += [running.enter_context(desk.agent(*_THROUGH_ANNA))[0] for _ in range(3)]
        further = (_memory_of(agents) - one) / 3
    yield Row("Memory with one agent", f"at most {mb(_MOST_WITH_ONE)}", mb(one), one <= _MOST_WITH_ONE)
    target = f"at most {mb(_MOST_FURTHER)}"
    yield Row("Memory for each further agent", target, mb(further), further <= _MOST_FURTHER)


def _start(bench, desk, measure):
    pairs = [
        (desk.seconds_to_start(*_THROUGH_ANNA), desk.seconds_to_start()) for _ in range(bench.size(7, 3))
    ]
    ratio = median(through / bare for through, bare in pairs)
    figure = f"{times(ratio)}: {ms(median(through for through, _ in pairs))}"
    return Row(measure, f"at most {times(_MOST_START)} the bare agent", figure, ratio <= _MOST_START)


def _memory_of(agents):
    """The proportional set size of anna's processes."""
    for agent in agents:
        wait_until_quiet(agent.pid)
    members = [member for agent in agents for member in family(agent.pid)]
    return sum(each.memory_full_info().pss for each in members if each.name().startswith("python"))
