"""What importing transcripts takes: time, memory and room."""

import shutil
import sys
from statistics import median

from tests.benchmarks.speed.bench import Row, mb, times
from tests.benchmarks.speed.histories import USUAL_BYTES, crowded, sessions_of
from tests.benchmarks.speed.processes import ANNA

_PARSING = """
import glob, json, sys
for name in glob.glob("**/*.jsonl", root_dir=sys.argv[1], recursive=True):
    with open(f"{sys.argv[1]}/{name}", "rb") as lines:
        for line in lines:
            try:
                json.loads(line)
            except ValueError:
                continue
"""
_MOST_TIME, _MOST_MEMORY = 12, 2  # at ten times the size


def first_import(bench):
    folder, own, floor = _transcripts(bench), [], []
    for _ in range(bench.size(3, 1)):
        home = bench.home()
        floor.append(home.cost(sys.executable, "-c", _PARSING, folder))
        own.append(home.cost(*ANNA, "import", folder))
    pairs = list(zip(own, floor, strict=True))
    ratio = median(a.seconds / b.seconds for a, b in pairs)
    work = median(a.processor_seconds / b.processor_seconds for a, b in pairs)
    seconds = median(each.seconds for each in own)
    yield Row(
        "Import, with tokens, search index and memory",
        f"at most {times(20)} a bare `json.loads`",
        f"{times(ratio)} ({times(work)} in processor time): {_described(bench, folder)} in {seconds:.1f} s",
        ratio <= 20,
    )


def rescan(bench):
    home, folder, _ = crowded(bench)
    report = home.listed("import", folder)
    assert not report["imported"]
    seconds = median(home.cost(*ANNA, "import", folder).seconds for _ in range(5))
    yield Row(
        f"Rescan of {report['unchanged']:,} unchanged files", "under 1 s", f"{seconds:.2f} s", seconds < 1
    )


def store(bench):
    home, folder = bench.home(), _transcripts(bench)
    home.anna("import", folder)
    ratio = home.store_bytes() / _bytes_in(folder)
    figure = f"{times(ratio)}: {mb(home.store_bytes())} for {_described(bench, folder)}"
    yield Row("Store", "smaller than its transcripts", figure, ratio < 1)


def scale(bench):
    size, count = bench.size(USUAL_BYTES, USUAL_BYTES // 10), bench.size(25, 2)
    yield _growth(bench, "session", sessions_of(bench, 1, size), sessions_of(bench, 1, 10 * size))
    yield _growth(bench, "history", *(sessions_of(bench, n, USUAL_BYTES) for n in (count, 10 * count)))


def _growth(bench, what, *folders):
    costs = []
    for folder in folders:
        costs.append((home := bench.home()).cost(*ANNA, "import", folder))
        shutil.rmtree(home.folder)
    usual, large = costs
    time, memory = large.seconds / usual.seconds, large.peak_bytes / usual.peak_bytes
    return Row(
        f"Import of ten times the usual {what} ({mb(_bytes_in(folders[1]))})",
        f"linear time (at most {times(_MOST_TIME)}), bounded memory (at most {times(_MOST_MEMORY)})",
        f"{times(time)} the time ({large.seconds:.1f} s),"
        f" {times(memory)} the memory ({mb(large.peak_bytes)} in its largest process)",
        time <= _MOST_TIME and memory <= _MOST_MEMORY,
    )


def _transcripts(bench):
    return bench.transcripts or sessions_of(bench, bench.size(25, 5), USUAL_BYTES)


def _described(bench, folder):
    return f"{mb(_bytes_in(folder))} of {'real' if bench.transcripts else 'made-up'} transcripts"


def _bytes_in(folder):
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
