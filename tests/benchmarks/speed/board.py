"""What the board costs to leave open beside many agents that are all waiting."""

import itertools
import json
import os
import re
import sqlite3
import time
from contextlib import closing

from anna_tui.store.leases import HEARTBEAT_SECONDS, LIFETIME_SECONDS
from tests.benchmarks.speed.bench import Row
from tests.benchmarks.speed.histories import crowded
from tests.benchmarks.speed.material import write_session
from tests.benchmarks.speed.processes import ANNA, processor_seconds
from tests.benchmarks.speed.terminal import terminal
from tests.support.work import ROOT

_LIVE, _STEPS, _FIRST_NUMBER = 12, 100, 10_000
_WAITED_SECONDS = 600


def idle(bench):
    home, _, _ = crowded(bench)
    live = [_start_agent(home, number) for number in range(_LIVE)]
    home.anna("import")
    seconds = bench.size(150, 30)  # long enough for each of its periodic jobs
    with (
        closing(sqlite3.connect(home.folder / "anna/context.db", isolation_level=None, timeout=60)) as store,
        terminal(home, *ANNA, "board") as screen,
    ):
        turns = itertools.cycle(live)

        def share_over(seconds):
            """Meanwhile each session's lease is renewed in its turn, as by an `anna run` of its own."""
            before, began = processor_seconds(screen.pid), time.monotonic()
            while time.monotonic() - began < seconds:
                lease = f"session:{(session := next(turns))}", session, time.time() + LIFETIME_SECONDS
                store.execute("REPLACE INTO leases VALUES (?, ?, ?)", lease)
                screen.watch(HEARTBEAT_SECONDS / _LIVE)
            return (processor_seconds(screen.pid) - before) / (time.monotonic() - began)

        screen.seconds_until(f"{_LIVE} live".encode())
        share_over(20)  # after which it polls at its idle rate
        for _ in range(12):  # until the work that follows the first frame is done
            if share_over(5) < 0.03:
                break
        share = share_over(seconds)
    name = f"Idle board with {_LIVE} live sessions, with its follower"
    yield Row(name, "under 1% of a core", f"{share:.2%}", share < 0.01)


def _start_agent(home, number):
    """Writes the files of a Claude Code that has been waiting for a while. Its process is this one."""
    folder = home.folder / ".claude"
    transcripts = folder / "projects" / re.sub(r"\W", "-", ROOT)
    session = write_session(transcripts, _FIRST_NUMBER + number, lambda steps, _: steps >= _STEPS)
    status = {"status": "idle"} if number % 3 else {"status": "waiting", "waitingFor": "permission prompt"}
    since = int((time.time() - _WAITED_SECONDS - 5 * number) * 1000)
    process = {"pid": os.getpid(), "startedAt": int(time.time() * 1000), "statusUpdatedAt": since}
    (folder / "sessions").mkdir(exist_ok=True)
    (folder / f"sessions/{number}.json").write_text(
        json.dumps({"sessionId": session, "cwd": ROOT} | process | status)
    )
    return session
