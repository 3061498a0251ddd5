"""Every test gets a scratch home, an environment with nothing inherited, and loopback alone."""

import os
import runpy
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from anna_tui.service.workspace import open_workspace
from tests.support.provider import Provider
from tests.support.proxy import proxy_for

GUARD = Path(__file__).parent / "support" / "site"
AGENTS = os.environ.get("ANNA_TEST_AGENTS")

runpy.run_path(str(GUARD / "sitecustomize.py"))
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_cache(tmp_path_factory):
    """So that each model's window is looked up once."""
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch, shared_cache):
    home = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        if not name.startswith("PYTEST_"):
            monkeypatch.delenv(name)
    environment = {
        "HOME": home,
        "XDG_CACHE_HOME": shared_cache,
        "PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin",
        "PYTHONPATH": GUARD,
        "LANG": "C.UTF-8",
        "TERM": "xterm-256color",
        "USER": "dev",
        "SHELL": "/bin/sh",
        "TZ": "UTC",
    }
    for name, value in environment.items():
        monkeypatch.setenv(name, str(value))
    return home


@pytest.fixture(autouse=True)
def project(home, monkeypatch):
    folder = home / "shop"
    folder.mkdir()
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def agents_folder():
    return AGENTS


@pytest.fixture
async def workspace(home):
    async with open_workspace() as opened:
        yield opened


@pytest.fixture
def provider():
    with Provider() as running:
        yield running


@pytest.fixture
async def proxy(workspace, provider):
    async with proxy_for(workspace, provider) as running:
        yield running


class Clock:
    """Stands still, apart from what keeps readings in order, until a test moves it."""

    now = 1_800_000_000.0

    def __call__(self):
        self.now += 0.001
        return self.now


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
async def timed_proxy(provider, clock):
    provider.clock = clock
    async with open_workspace(clock=clock) as workspace, proxy_for(workspace, provider) as running:
        yield running
