"""An anna of format 8 is still running when this one migrates the store."""

import gzip
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from anna_tui import paths
from tests.support.commands import anna, anna_json

# What that anna asks of a session before it records a turn of it, or works anything out.
IS_LIVE = "SELECT 1 FROM leases WHERE name = 'session:monday' AND expires > 0"


@pytest.mark.parametrize("is_running", [True, False])
def test_it_is_stopped_from_recording_and_the_user_is_told(is_running):
    paths.store_file().parent.mkdir(parents=True)
    paths.store_file().write_bytes(gzip.decompress((Path(__file__).parent / "releases/8.db.gz").read_bytes()))
    with closing(sqlite3.connect(paths.store_file(), isolation_level=None)) as older:
        until = time.time() + (600 if is_running else -600)
        older.execute("REPLACE INTO leases VALUES ('session:monday', 'older', ?)", [until])
        assert older.execute(IS_LIVE).fetchall()
        anna("sessions")
        with pytest.raises(sqlite3.OperationalError):
            older.execute(IS_LIVE)
    assert any("older anna" in notice["text"] for notice in anna_json("notices")) == is_running
