"""How long memory's queries take with 100,000 edits in one project.

usage: python -m tests.benchmarks.memory [FOLDER]

The store is made by importing made-up transcripts, which takes minutes. Given a folder, it is kept there.
"""

import asyncio
import random
import sys
import sysconfig
import tempfile
import time
from itertools import accumulate
from pathlib import Path
from statistics import median

from anna_tui.config import Config
from anna_tui.memory.text.words import words_in
from anna_tui.model.briefs import BriefTrigger, Occasion, ToolUse
from anna_tui.service.briefs import select
from anna_tui.service.derive.registry import derive
from anna_tui.service.imports.importer import import_paths
from anna_tui.service.memory import why
from anna_tui.service.memory.queries import chain_of, latest_edits, runs_of, tried_before, what_broke
from anna_tui.service.reports import project
from anna_tui.service.sessions import find_session
from anna_tui.service.workspace import open_workspace
from tests.support.work import TOTAL, CodexWork, Work, pytest_output

SESSIONS, TASKS, EDITS = 1_000, 20, 5
ROUNDS = 9


class Material:
    """Words and files, a few of them common and most of them rare, as in a real project."""

    def __init__(self):
        source = "".join(
            p.read_text(errors="replace") for p in Path(sysconfig.get_path("stdlib")).glob("*.py")
        )
        self.random = random.Random(1)
        self.vocabulary = sorted(words_in(source))
        self.random.shuffle(self.vocabulary)
        self._weights = list(accumulate(1 / rank for rank in range(1, len(self.vocabulary) + 1)))

    def words(self, count, among=None):
        return self.random.choices(self.vocabulary[:among], cum_weights=self._weights[:among], k=count)

    def sentence(self):
        return " ".join(self.words(10)).capitalize() + "."

    def code(self):
        return "\n".join("    {}_{} = {}({})".format(*self.words(4)) for _ in range(4))


def write_session(work, material):
    """One task in four breaks a test, and half of those are mended by a revert."""
    for task in range(TASKS):
        work.ask(material.sentence())
        made = [(name, material.code(), material.code()) for name in material.words(EDITS - 1, among=2_000)]
        for name, old, new in made:
            work.edit(f"src/{name}.py", old, new, material.sentence())
        name, old, new = made[0]
        if task % 4 == 0:
            work.red(f"tests/test_{name}.py::test_{name}", f"NameError: {new.split()[0]}")
        work.edit(f"src/{name}.py", new, old if task % 8 == 0 else material.code(), "This should fix it.")
        work.green()


async def build(workspace, folder, material):
    for number in range(SESSIONS):
        agent = (Work, CodexWork)[number % 2]
        write_session(work := agent(folder, f"s{number}", hours=number - SESSIONS, root=folder), material)
        await import_paths(workspace, [work.log.path])
        work.log.path.unlink()


async def measure(folder):
    material, root = Material(), str(folder)
    async with open_workspace(folder / "store.db", Config()) as workspace:
        if workspace.is_new:
            await build(workspace, folder, material)
        await derive(workspace, project=root, only="memory")
        database, session = workspace.database, await find_session(workspace, None, root)
        common, rare = material.vocabulary[:6], material.vocabulary[500:503]
        hot = f"src/{common[0]}.py"
        [latest] = await latest_edits(workspace, root, 1, file=hot)
        (folder / "src").mkdir(exist_ok=True)
        (folder / hot).write_text("\n".join(latest.edit.change.added))
        [breakage] = await what_broke(workspace, root, 1)

        def brief(occasion, prompt="", use=None):
            return select.brief_for(workspace, BriefTrigger(occasion, session.id, "codex", root, prompt, use))

        edit = {"file_path": f"{root}/{hot}", "old_string": material.code(), "new_string": material.code()}
        red = pytest_output({TOTAL: "assert 7 == 10"})
        queries = {
            "floor: one scan of the diffs": lambda: database.value(
                "SELECT sum(instr(diff, 'zz')) FROM edits"
            ),
            "is memory up to date?": lambda: derive(workspace, project=root, only="memory"),
            "broke, latest 20": lambda: what_broke(workspace, root, 20),
            "broke --open": lambda: what_broke(workspace, root, only_open=True),
            "broke --session": lambda: what_broke(workspace, root, session_id=session.id),
            "broke ID": lambda: chain_of(workspace, breakage),
            "tests": lambda: runs_of(workspace, session),
            "edits, latest 20": lambda: latest_edits(workspace, root, 20),
            "edits --agent": lambda: latest_edits(workspace, root, 20, agent="codex"),
            "edits of the busiest file": lambda: latest_edits(workspace, root, 20, file=hot),
            "edits of a folder": lambda: latest_edits(workspace, root, 20, file="src"),
            "why FILE:LINE, in that file": lambda: why.edits_behind(workspace, root, f"{hot}:1", 5),
            "tried, rare words": lambda: tried_before(workspace, root, " ".join(rare), 5),
            "tried, the commonest words": lambda: tried_before(workspace, root, " ".join(common), 5),
            "patterns": lambda: project.patterns_of(workspace, root),
            "patterns --agent": lambda: project.patterns_of(workspace, root, "codex"),
            "rates": lambda: project.rates_of(workspace, root),
            "calibration": lambda: project.accuracies_of(workspace, root),
            "task": lambda: project.task_advice(workspace, session, []),
            "brief at the start": lambda: brief(Occasion.START),
            "brief on a prompt": lambda: brief(Occasion.PROMPT, f"Fix {hot} and {' '.join(rare)}"),
            "brief after an edit": lambda: brief(Occasion.TOOL, use=ToolUse("Edit", edit, "Updated.")),
            "brief after a red run": lambda: brief(
                Occasion.TOOL, use=ToolUse("Bash", {"command": "pytest"}, red)
            ),
        }
        times = {name: [] for name in queries}
        for _ in range(ROUNDS):
            for name, query in queries.items():
                started = time.perf_counter()
                await query()
                times[name].append(time.perf_counter() - started)
        tables = ("edits", "test_runs", "breakages", "reverts")
        print(
            ", ".join([f"{await database.value(f'SELECT count(*) FROM {each}'):,} {each}" for each in tables])
        )
        floor = median(next(iter(times.values())))
        for name, taken in times.items():
            print(f"{name:<32}{median(taken) * 1000:7.1f} ms{median(taken) / floor:7.2f} of the floor")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(measure(Path(sys.argv[1] if sys.argv[1:] else scratch).resolve()))
