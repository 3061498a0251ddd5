"""Every test runner that anna can read. Each is a module of this package that defines `RUNNER`."""

from functools import cache
from importlib import import_module

from anna_tui.tools.checks.runner import Runner, RunnerOptions

_MODULES = (
    "bun",
    "cargo",
    "deno",
    "dotnet",
    "exunit",
    "go",
    "gradle",
    "jest",
    "maven",
    "minitest",
    "mocha",
    "nextest",
    "node",
    "playwright",
    "pytest",
    "rspec",
    "unittest",
    "vitest",
)


@cache
def runners() -> dict[str, Runner]:
    """The runners by name. They load on first use, since most commands need none."""
    found = (import_module(f"{__package__}.{module}").RUNNER for module in _MODULES)
    return {runner.name: runner for runner in found}


def usage_of(name: str) -> RunnerOptions:
    """How the runner of a report is called. A task whose runner is unknown has no options."""
    return runners()[name].usage if name in runners() else RunnerOptions()
