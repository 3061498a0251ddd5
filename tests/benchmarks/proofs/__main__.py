"""Seeds regressions among harmless steps, and reports inference beside proof.

It fails unless proof names the right step in 98% of them, and a wrong one in none.
"""

import argparse
import asyncio
import os
import random
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median

from msgspec import Struct

from anna_tui.config import Config
from anna_tui.errors import AnnaError
from anna_tui.service.imports.importer import import_paths
from anna_tui.service.memory.queries import what_broke
from anna_tui.service.proofs.plans import approve, plan_proof
from anna_tui.service.proofs.runs import prove
from anna_tui.service.sessions import project_at
from anna_tui.service.workspace import open_workspace
from anna_tui.store.memory import edits
from tests.benchmarks.proofs.projects import Cargo, Pytest, Vitest
from tests.benchmarks.proofs.stories import WAYS, Story
from tests.support.repositories import git
from tests.support.steps import LiveWork

TARGET = 0.98
METHODS = ("transcript alone", "with steps", "proof")
RIGHT, WRONG, NONE = "right", "wrong", "none"


class Case(Struct):
    kind: str
    way: str
    marks: tuple[str, ...]
    """For each method, whether it named the guilty step first."""
    runs: int
    seconds: float


def mark(named, guilty):
    return NONE if named is None else RIGHT if named == guilty else WRONG


async def from_transcript(work, guilty, scratch):
    """What anna infers when the same session is imported, without its steps."""
    async with open_workspace(scratch / "imported.db", Config()) as workspace:
        await import_paths(workspace, [work.log.path])
        found = await what_broke(workspace, await project_at(workspace, str(work.folder)))
    culprit = found[0].culprit if found else None
    return mark(culprit and culprit.origin.call_id, guilty.call_id)


async def from_steps(workspace, breakage, guilty):
    if not (culprit := breakage.culprit):
        return NONE
    [edit] = (await edits.by_ids(workspace.database, [culprit.edit_id])).values()
    return mark(edit.step_id, guilty.id)


async def measure(project, seed, scratch):
    async with open_workspace(scratch / "live.db", Config()) as workspace:
        work = await LiveWork.start(workspace, scratch / "shop", project.files())
        project.install(work.folder)
        git(work.folder, "add", ".")
        git(work.folder, "commit", "--allow-empty", "-m", "Install")
        story = Story(work, project, random.Random(seed))
        guilty = await story.play()
        [breakage] = await work.breakages()
        inferred = await from_transcript(work, guilty, scratch), await from_steps(workspace, breakage, guilty)
        started = time.perf_counter()
        try:
            await approve(workspace, plan := await plan_proof(workspace, breakage))
            proof = await prove(workspace, plan)
            proved, runs, said = (
                mark(proof.step and proof.step.id, guilty.id),
                len(proof.trials),
                proof.because,
            )
        except AnnaError as error:
            proved, runs, said = NONE, 0, str(error)
    case = Case(project.name, story.way, (*inferred, proved), runs, time.perf_counter() - started)
    print(seed, case.kind, case.way, *case.marks, f"{runs} runs", "" if proved == RIGHT else said, flush=True)
    return case


def run_case(project, seed):
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name).resolve()
        os.environ["HOME"] = str(scratch / "home")  # where the transcript is written
        return asyncio.run(measure(project, seed, scratch))


def report(cases):
    groups = {kind: [each for each in cases if each.kind == kind] for kind in {c.kind: 0 for c in cases}}
    groups |= {way: [each for each in cases if each.way == way] for way in WAYS} | {"all": cases}
    print(f"\n{'right/wrong/none':18}{'cases':>6}", *(f"{method:>18}" for method in METHODS))
    for name, group in groups.items():
        counts = [Counter(each.marks[place] for each in group) for place in range(len(METHODS))]
        cells = (f"{count[RIGHT]}/{count[WRONG]}/{count[NONE]}" for count in counts)
        print(f"{name:18}{len(group):6}", *(f"{cell:>18}" for cell in cells))
    runs, seconds = median(each.runs for each in cases), median(each.seconds for each in cases)
    print(f"The median proof takes {runs:g} runs and {seconds:.1f} s.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=["pytest", "vitest", "cargo"], metavar="KIND")
    parser.add_argument("--count", type=int, default=102, help="regressions, shared among the kinds")
    parser.add_argument("--seed", type=int, default=0, help="the first case's")
    parser.add_argument("--jobs", type=int, default=1, help="cases at a time")
    parser.add_argument("--node-modules", type=Path, help="a node_modules folder that has Vitest")
    options = parser.parse_args()
    known = {each.name: each for each in (Pytest(), Vitest(options.node_modules), Cargo())}
    if not known.keys() >= set(options.kinds):
        parser.error(f"the kinds are {', '.join(known)}")
    if "vitest" in options.kinds and not options.node_modules:
        parser.error("vitest needs --node-modules")
    os.environ.setdefault("RUSTUP_HOME", str(Path.home() / ".rustup"))
    seeds = range(options.seed, options.seed + options.count)
    projects = [known[options.kinds[seed % len(options.kinds)]] for seed in seeds]
    with ProcessPoolExecutor(options.jobs) as pool:
        cases = list(pool.map(run_case, projects, seeds))
    report(cases)
    proved = Counter(each.marks[-1] for each in cases)
    sys.exit(bool(proved[WRONG]) or proved[RIGHT] < TARGET * len(cases))


if __name__ == "__main__":
    main()
