"""Measures anna beside a floor or a peer for each job, interleaved in one run, and prints a table.

Only loopback is needed, and `.ci/isolated` makes sure that nothing else is used. It exits with 1 if a target
is missed.
"""

import argparse
import os
import platform
import sys
import tempfile
import time
from pathlib import Path

from tests.benchmarks.speed import board, delay, imports, interface, load, peers, runs
from tests.benchmarks.speed.bench import Bench, table

MEASURES = {
    "runs": runs.runs,
    "delay": delay.recording,
    "directives": delay.steering,
    "streams": load.streams,
    "memory": load.memory,
    "sessions": load.sessions,
    "import": imports.first_import,
    "rescan": imports.rescan,
    "frame": interface.first_frame,
    "keys": interface.keys,
    "turn": interface.live_turn,
    "idle": interface.idle,
    "board": board.idle,
    "store": imports.store,
    "scale": imports.scale,
}


def arguments():
    parser = argparse.ArgumentParser("python -m tests.benchmarks.speed", description=__doc__)
    add = parser.add_argument
    add("measures", nargs="*", metavar="MEASURE", help=f"{', '.join(MEASURES)}; by default all")
    add("--quick", action="store_true", help="fewer rounds and a tenth of the largest sizes, for tuning")
    add("--transcripts", type=Path, metavar="FOLDER", help="real ones, for `import` and `store`")
    add("--peers", type=Path, default=peers.FOLDER, metavar="FOLDER", help="where they are installed")
    add("--keep", type=Path, metavar="FOLDER", help="keep the made-up transcripts and stores, and reuse them")
    given = parser.parse_args()
    if unknown := [name for name in given.measures if name not in MEASURES]:
        parser.error(f"there is no measure {unknown[0]}. Choose from {', '.join(MEASURES)}.")
    if given.transcripts and not any(given.transcripts.rglob("*.jsonl")):
        parser.error(f"there are no .jsonl files in {given.transcripts}.")
    return given


def main():
    given, rows = arguments(), []
    machine = f"Python {platform.python_version()}, {platform.system()}, {os.cpu_count()} cores"
    setting = f"{machine}, load {os.getloadavg()[0]:.1f} at the start" + ", quick mode" * given.quick
    with tempfile.TemporaryDirectory() as name:
        scratch, real = Path(name).resolve(), given.transcripts and given.transcripts.resolve()
        bench = Bench(scratch, (given.keep or scratch).resolve(), given.quick, real, given.peers.resolve())
        for measure in given.measures or MEASURES:
            started = time.monotonic()
            rows += (found := list(MEASURES[measure](bench)))
            figures = "; ".join(row.figure for row in found)
            print(f"{measure} ({time.monotonic() - started:.0f} s): {figures}", file=sys.stderr)
    print(f"\n{table(rows)}\n\n{setting}.")
    return any(row.holds is False for row in rows)


if __name__ == "__main__":
    sys.exit(main())
