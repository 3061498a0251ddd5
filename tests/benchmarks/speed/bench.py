"""What every measure is given, and the rows that it gives back."""

import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from tests.benchmarks.speed.processes import Home


@dataclass(frozen=True)
class Bench:
    scratch: Path
    kept: Path
    quick: bool
    transcripts: Path | None
    peers: Path

    def size(self, full, quick):
        return quick if self.quick else full

    def home(self):
        return Home(Path(tempfile.mkdtemp(dir=self.scratch)))

    def made(self, name, make):
        """A folder that `make` fills, unless an earlier measure or run has had it filled."""
        folder, finished = self.kept / name, self.kept / f"{name}.finished"
        if not finished.exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            make(folder)
            finished.touch()
        return folder


@dataclass(frozen=True)
class Row:
    measure: str
    target: str
    figure: str
    holds: bool | None
    """None if there was nothing to compare with."""


def table(rows):
    verdicts = {True: "yes", False: "**no**", None: "not compared"}
    lines = [f"| {row.measure} | {row.target} | {row.figure} | {verdicts[row.holds]} |" for row in rows]
    return "\n".join(["| Measure | Target | Figure | Holds |", "|---|---|---|---|", *lines])


def times(ratio):
    return f"{ratio:.3g}\N{MULTIPLICATION SIGN}"


def ms(seconds):
    return f"{seconds * 1000:,.{2 if seconds < 0.01 else 1 if seconds < 0.1 else 0}f} ms"


def mb(size):
    return f"{size / 1e6:,.{1 if size < 1e7 else 0}f} MB"
