import asyncio
import json
from functools import partial
from subprocess import PIPE

import psutil
import pytest
from msgspec.structs import replace

from anna_tui.config import Config
from anna_tui.history.health import health_of, is_constrained
from anna_tui.machine import packages
from anna_tui.model.machine import Readings
from anna_tui.service.history.maintenance import archive_if_due, running_maintenance, sample_if_due
from anna_tui.service.history.queries import note_key_action
from anna_tui.service.history.statistics import statistics
from anna_tui.service.settings import set_preference
from anna_tui.service.workspace import Settings, open_workspace
from anna_tui.store.history import archive
from tests.support.proxy import eventually

GIB = 2**30
FINE = Readings(16 * GIB, 8 * GIB, 100 * GIB, 50 * GIB, 8, 1.0)


async def logged(workspace, columns):
    return await workspace.database.rows(f"SELECT {columns} FROM system_state_log ORDER BY at")


@pytest.mark.parametrize(
    ("changes", "health"),
    [
        ({}, "healthy"),
        ({"disk_total": 4_000 * GIB}, "healthy"),
        ({"memory_available": 2 * GIB}, "degraded"),
        ({"load": 17.0}, "degraded"),
        ({"disk_free": None}, "degraded"),
        ({"memory_available": GIB // 2}, "critical"),
        ({"disk_free": GIB // 2}, "critical"),
    ],
)
def test_health(changes, health):
    assert health_of(replace(FINE, **changes)) == health


def test_a_small_machine_is_constrained():
    assert list(map(is_constrained, (FINE, replace(FINE, cores=1), Readings()))) == [False, True, None]


async def test_the_machine_is_sampled_once_a_minute_however_many_processes_run(clock, monkeypatch):
    monkeypatch.setenv("SSH_CONNECTION", "yes")
    async with open_workspace(clock=clock) as one, open_workspace(clock=clock) as other:
        for _ in range(7):
            await asyncio.gather(sample_if_due(one), sample_if_due(other))
            clock.now += 20
        columns = "mode, login, failed_probes, cores > 0, uptime > 0, boot_id NOT NULL, packages"
        assert await logged(one, columns) == [("light", "ssh", "[]", 1, 1, 1, None)] * 3
        assert sum(point.samples for point in (await statistics(one)).resources) == 3


@pytest.mark.slow
async def test_real_proxies_take_one_sample_between_them_whenever_one_is_due(workspace):
    database, proxies = workspace.database, []
    try:
        for _ in range(2):
            proxies.append(await asyncio.create_subprocess_exec("anna", "serve", "--port", "0", stdout=PIPE))
        for proxy in proxies:
            assert b"Listening" in await proxy.stdout.readline()
        for due in (1, 2, 3):
            await eventually(partial(database.value, "SELECT count(*) >= ? FROM system_state_log", due))
            assert await database.value("SELECT count(*) FROM system_state_log") == due
            await database.run("UPDATE leases SET lapses = 0 WHERE name = 'sample'")
    finally:
        for proxy in proxies:
            proxy.terminate()
            await proxy.communicate()


async def test_the_next_sample_follows_a_change_of_mode(workspace):
    async with open_workspace() as running:
        await set_preference(workspace, "monitoring", "minimal")
        await sample_if_due(running)
    assert await workspace.database.value("SELECT mode FROM system_state_log") == "minimal"


async def test_a_probe_that_fails_is_recorded_as_failed(workspace, monkeypatch):
    def refuse():
        raise psutil.AccessDenied

    monkeypatch.setattr(psutil, "virtual_memory", refuse)
    await sample_if_due(replace(workspace, settings=Settings(Config(monitoring="minimal"))))
    columns = "health, failed_probes, memory_total, disk_total > 0, cores"
    assert await logged(workspace, columns) == [("degraded", '["memory"]', None, 1, None)]


@pytest.mark.parametrize(
    ("outdated", "count", "failed"), [("echo vim", 1, []), ("exit 7", None, ["outdated"])]
)
async def test_full_mode_counts_packages(workspace, tmp_path, monkeypatch, outdated, count, failed):
    manager = tmp_path / "pacman"
    manager.write_text(f"#!/bin/sh\nif [ $1 = -Qq ]; then echo git; echo vim; else {outdated}; fi\n")
    manager.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    packages.count.cache_clear()
    await sample_if_due(replace(workspace, settings=Settings(Config(monitoring="full"))))
    assert await logged(workspace, "packages, outdated, failed_probes") == [(2, count, json.dumps(failed))]


async def test_upkeep_runs_in_the_background(workspace):
    async with running_maintenance(workspace):
        assert await eventually(lambda: logged(workspace, "mode")) == [("light",)]


async def test_old_rows_are_archived_weekly_and_still_counted(clock, monkeypatch):
    monkeypatch.setitem(archive.KEPT, "command_usage", 3)
    monkeypatch.setitem(archive.KEPT, "system_state_log", 3)
    async with open_workspace(clock=clock) as workspace:
        assert await archive_if_due(workspace) == 0
        for day in range(1, 8):
            clock.now += 86_400
            await note_key_action(workspace, "pin")
            await sample_if_due(workspace)
            assert await archive_if_due(workspace) == (8 if day == 7 else 0)
        assert len(await logged(workspace, "at")) == 3
        found = await statistics(workspace)
        assert (found.commands[0].count, len(found.resources)) == (7, 7)
