"""Keeps a small store as this release writes it, with what it answers, for later releases to open.

usage: .ci/isolated python -m tests.store.releases.write
"""

import asyncio
import gzip
import json
import sqlite3
from contextlib import closing
from pathlib import Path

from anna_tui import paths
from anna_tui.service.workspace import open_workspace
from tests.support.clients import ClaudeCode, noise
from tests.support.commands import anna, anna_json
from tests.support.provider import Provider
from tests.support.proxy import proxy_for
from tests.support.transcripts import ClaudeLog

GREEN = ".....\n5 passed in 0.1s"
RED = "....F\nFAILED tests/test_cart.py::test_total - assert 7 == 10\n1 failed, 4 passed in 0.1s"


def import_a_breakage():
    log = ClaudeLog(Path.home() / "monday.jsonl", "monday", cwd="/srv/shop")
    log.user("Speed up the cart.")
    log.tool("Bash", {"command": "pytest -q"}, GREEN)
    edit = {"file_path": "/srv/shop/cart.py", "old_string": "price * count", "new_string": "price + count"}
    log.tool("Edit", edit, "Updated.")
    log.tool("Bash", {"command": "pytest -q"}, RED)
    anna("import", log.path)


async def steer_a_session():
    """Returns its last request, as the agent sent it and as the provider got it."""
    with Provider() as provider:
        async with open_workspace() as workspace, proxy_for(workspace, provider) as proxy:
            client = ClaudeCode(proxy)
            client.id = "live"
            calls = await client.work("Never touch migrations/.", noise("junk", 12))
            await client.pin(calls[0])
            await client.drop(calls[1])
            await client.pin_text("Use tabs.")
            received = await client.ask("Go on.")
            return {"session": client.id, "sent": client.sent.decode(), "received": received.raw.decode()}


def main():
    import_a_breakage()
    request = asyncio.run(steer_a_session())
    anna("correct", anna_json("broke", "--session", "monday")[0]["id"], "--lesson", "A total is a product.")
    anna("decide", "Prices are in cents.", "--session", "monday")
    anna("prefs", "set", "idle_minutes", "45")
    questions = ["sessions", "turns monday", "blocks monday", "turns live", "blocks live", "pins live"]
    questions += [
        "broke --session monday",
        "decisions --session monday --type rule",
        "history",
        "search cart",
    ]
    answers = {question: anna_json(*question.split()) for question in questions}
    with closing(sqlite3.connect(paths.store_file())) as store:
        for table in ("files", "command_usage", "system_state_log"):  # these tell of this machine
            store.execute(f"DELETE FROM {table}")
        [version] = store.execute("PRAGMA user_version").fetchone()
        store.commit()
        store.execute("VACUUM")
    Path(__file__).with_name(f"{version}.db.gz").write_bytes(gzip.compress(paths.store_file().read_bytes()))
    kept = json.dumps({"answers": answers, "request": request})
    Path(__file__).with_name(f"{version}.json").write_text(kept + "\n")


if __name__ == "__main__":
    main()
