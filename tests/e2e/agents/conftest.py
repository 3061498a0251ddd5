import os
import socket
import subprocess

import pytest

from tests.e2e.agents.test_real_agents import RULE


@pytest.fixture
def real_agents(agents_folder, home, project, monkeypatch):
    if not agents_folder:
        pytest.skip("the real agents are not installed; .ci/run installs them and runs these tests")
    if any(name.startswith(("en", "eth", "wl")) for _, name in socket.if_nameindex()):
        pytest.skip("the real agents only run without a network; use .ci/isolated")
    monkeypatch.setenv("PATH", f"{agents_folder}:{os.environ['PATH']}")
    for name in ("ANTHROPIC_API_KEY", "CODEX_API_KEY", "GATEWAY_KEY"):
        monkeypatch.setenv(name, "dummy")
    for name in ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_AUTOUPDATER"):
        monkeypatch.setenv(name, "1")
    (project / "rules.txt").write_text(RULE)
    (project / "junk.txt").write_text("dull\n" * 50 + "Nothing to see here.\n")
    subprocess.run(["git", "init", "-q"], check=True)
