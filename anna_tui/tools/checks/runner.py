"""What anna knows about a test runner: how it is called, and how to read what it prints."""

from collections.abc import Callable, Sequence
from enum import Enum, auto
from functools import cache

from msgspec import Struct

from anna_tui.model.checks import Failure, RunStatus
from anna_tui.regexes import Regex


class Operands(Enum):
    """What a runner's operands are."""

    PATHS = auto()
    FRAGMENTS = auto()  # paths, or any part of one
    PACKAGES = auto()  # folders without those below them, unless they end in `...`
    NAMES = auto()
    GOALS = auto()  # a build tool's, in any order


class RunnerOptions(Struct, frozen=True):
    """How a runner is called. Options are separated by spaces, and those that take a value end in `=`."""

    commands: tuple[str, ...] = ()
    builds: tuple[str, ...] = ()
    """Commands that are a test run only if their output shows tests."""
    operands: Operands = Operands.PATHS
    names: str = ""
    """Choose the tests whose names match."""
    skips: str = ""
    """Leave out the tests whose names or files match."""
    subsets: str = ""
    """Choose tests by something that their names do not show."""
    reruns: str = ""
    """Choose the tests that failed the last time."""
    extras: str = ""
    """Bring in tests that are otherwise left out."""
    folders: str = ""
    bails: str = ""
    """Stop at a failure."""
    dry: str = ""
    """Run no tests at all."""
    others: str = ""
    """Only those that take a value, so that it is not mistaken for an operand."""

    @property
    def valued(self) -> str:
        known = f"{self.names} {self.skips} {self.subsets} {self.extras} {self.folders} {self.others}"
        return _with_values(known)


class RunnerOutput(Struct):
    """What a runner printed, as its reader fills it in. Paths are as they were printed."""

    failures: list[Failure] = []
    passed: list[str] = []
    passed_files: list[str] = []
    skipped: list[str] = []
    idle: list[str] = []
    passes: int = 0
    fails: int = 0
    """By the runner's own count, which survives when the names are cut off."""
    finished: bool = False
    """The closing summary is there."""
    lacks_start: bool = False
    """The summary's first lines are not there, and some failures are counted only in those."""
    implied: bool = False
    """The result is a build's, in which no test is mentioned."""
    stopped: bool = False
    """The runner gave up before it had run everything."""
    base: str = ""
    """The folder that paths start from, if the output says."""

    @property
    def status(self) -> RunStatus:
        if self.fails or any(failure.name for failure in self.failures):
            return RunStatus.FAILED
        if self.failures:
            return RunStatus.ERROR
        return RunStatus.PASSED if self.finished and self.passes and not self.stopped else RunStatus.UNKNOWN

    @property
    def is_recognised(self) -> bool:
        return self.finished or self.status is not RunStatus.UNKNOWN


class Runner(Struct, frozen=True):
    name: str
    language: str
    usage: RunnerOptions
    read: Callable[[Sequence[str]], RunnerOutput]
    """Must recognise nothing in another runner's output, since behind `make` all are tried."""
    remnant: Regex[str] | None = None
    """A line that it prints only when something is red, and that may be all a search has left."""
    sums_up: bool = True
    """It ends with one count for the whole run. Without that, a cut output can look complete."""
    loads_files_apart: bool = False
    """A file that fails to load is missing from its count of tests, and the other files still run."""


@cache
def spellings(options: str) -> frozenset[str]:
    return frozenset(option.removesuffix("=") for option in options.split())


@cache
def _with_values(options: str) -> str:
    return " ".join(option[:-1] for option in options.split() if option.endswith("="))
