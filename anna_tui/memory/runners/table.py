"""Every runner that anna can read."""

from anna_tui.memory.runners import go, pytest, vitest

RUNNERS = (
    go.RUNNER,
    pytest.RUNNER,
    vitest.RUNNER,
)
