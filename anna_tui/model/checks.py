"""What the output of a check says."""

from enum import StrEnum

from msgspec import Struct


class CheckKind(StrEnum):
    """What a check is, by its command and whatever its errors are about."""

    TEST = "test"
    BUILD = "build"
    TYPES = "types"
    LINT = "lint"
    HOOK = "hook"
    CI = "ci"


class RunStatus(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    ERROR = "error"  # the tests could not be built, loaded or started
    UNKNOWN = "unknown"  # nothing ran, or the output does not say


class Failure(Struct, frozen=True, omit_defaults=True):
    """A test that failed or, without a name, something that kept tests from running."""

    name: str = ""
    """The test's name, as the runner printed it."""
    text: str = ""
    """The lines that say why, word for word."""
    title: str = ""
    """The part of the name that the test's source spells: a function's name, or the string given to `it`."""
    file: str = ""
    """The test's file, or the one that does not compile or load, as far as the output spells its path."""
    group: str = ""
    """The package or module that the runner counts it under, if that is not its file."""
    step: str = ""
    """The command of a CI job's failed step, or else the step's name, if the log shows it."""


class Report(Struct, frozen=True, omit_defaults=True):
    runner: str
    status: RunStatus
    failures: tuple[Failure, ...] = ()
    passed: tuple[str, ...] = ()
    """The tests, files and groups that the output names as passing."""
    skipped: tuple[str, ...] = ()
    folder: str = ""
    """Where it ran, from the top of the checkout."""
    targets: tuple[str, ...] = ()
    """The files, folders or packages that were asked for. None means all."""
    filters: tuple[str, ...] = ()
    """The options that chose tests by name, tag or marker, each as `option=value`."""
    partial: bool = False
    """There may be more failures than these: the output is cut, or the run stopped early."""
    idle: tuple[str, ...] = ()
    """The files and groups that were built, but in which no test ran."""
    task: str = ""
    """The script or make target that ran it, if what that stands for is not known."""
    parts: tuple["Report", ...] = ()
    """One for each suite, if the call ran several."""
    kind: CheckKind = CheckKind.TEST
    complaint: str = ""
    """The lines that seem to say what went wrong, if it is red and no failure says so."""

    @property
    def failed(self) -> list[str]:
        return [failure.name for failure in self.failures if failure.name]

    @property
    def is_red(self) -> bool:
        return self.status in (RunStatus.FAILED, RunStatus.ERROR)
