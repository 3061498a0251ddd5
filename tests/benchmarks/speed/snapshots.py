"""The two snapshots of a step, beside `git status` on the same tree."""

import resource
import subprocess
import time
from statistics import median

from anna_tui.model.snapshots import FIRST_DEADLINE
from anna_tui.snapshots.store import ObjectStore
from tests.benchmarks.speed.bench import Row, ms, times
from tests.support.repositories import git

TARGET = 3
PAUSE = 0.05  # between calls, where a model takes seconds
LINES = "".join(f"value_{number} = compute({number}, scale=3)\n" for number in range(60))


def steps(bench):
    for count in (5_000, bench.size(50_000, 10_000)):
        top = bench.made(f"tree-{count}", lambda folder, count=count: fill(folder, count))
        store = ObjectStore(bench.scratch / "snapshots" / str(count))
        first, _ = timed(store.take, top, FIRST_DEADLINE)
        time.sleep(1)  # git reads a file again while it is as young as the index
        rounds = [one_round(store, top, number) for number in range(bench.size(21, 7))]
        floor, step = (median(each[side][0] for each in rounds) for side in (0, 1))
        processor = median(each[1][1] for each in rounds) / median(each[0][1] for each in rounds)
        figure = (
            f"{times(step / floor)}: {ms(step)} against {ms(floor)}, or {times(processor)} in processor time."
            f" The first snapshot took {first:.1f} s."
        )
        yield Row(
            f"A step among {count:,} files", f"{times(TARGET)} `git status`", figure, step <= TARGET * floor
        )


def fill(top, count):
    (top / ".gitignore").write_text("__pycache__/\nnode_modules/\n*.log\n")
    for number in range(count):
        folder = top / f"package_{number // 500}" / f"module_{number // 20}"
        (folder / "__pycache__").mkdir(parents=True, exist_ok=True)
        (folder / f"file_{number}.py").write_text(f"# {number}\n{LINES}")
    git(top, "init")
    git(top, "-c", "core.bigFileThreshold=1", "add", ".")
    git(top, "-c", "gc.auto=0", "commit", "-m", "Start")
    time.sleep(1)
    git(top, "status")


def one_round(store, top, number):
    """The times of `git status`, and of a step that edits one file and adds another."""
    time.sleep(PAUSE)
    status = timed(subprocess.check_output, ["git", "-C", top, "status", "--porcelain"])
    taken = []
    before = timed(lambda: taken.append(store.take(top)))
    folder = top / "package_0" / f"module_{number}"
    (folder / f"file_{number * 20}.py").write_text(f"# {time.time()}\n{LINES}")
    (folder / f"new_{time.time_ns()}.py").write_text(LINES)
    after = timed(lambda: taken.append(store.take(top)))
    assert len(store.changes(*taken)) == 2
    return status, (before[0] + after[0], before[1] + after[1])


def timed(work, *arguments):
    """The time on the clock, and the processor time of this process and its children."""
    started, used = time.perf_counter(), processor_time()
    work(*arguments)
    return time.perf_counter() - started, processor_time() - used


def processor_time():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime
