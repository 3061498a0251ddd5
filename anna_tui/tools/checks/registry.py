"""Every runner that anna can read."""

from anna_tui.tools.checks import (
    bun,
    cargo,
    dotnet,
    exunit,
    go,
    gradle,
    jest,
    maven,
    mocha,
    nextest,
    node,
    pytest,
    rspec,
    unittest,
    vitest,
)

RUNNERS = (
    bun.RUNNER,
    cargo.RUNNER,
    dotnet.RUNNER,
    exunit.RUNNER,
    go.RUNNER,
    gradle.RUNNER,
    jest.RUNNER,
    maven.RUNNER,
    mocha.RUNNER,
    nextest.RUNNER,
    node.RUNNER,
    pytest.RUNNER,
    rspec.RUNNER,
    unittest.RUNNER,
    vitest.RUNNER,
)
