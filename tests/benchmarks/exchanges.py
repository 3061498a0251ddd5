"""Replays recorded API exchanges through the proxy, and counts those that pass unchanged and are understood.

    python -m tests.benchmarks.exchanges FOLDER

FOLDER has a JSON Lines file for each format, named as in PATHS. A line holds `request`, `status`,
`response_text`, `model` and the provider's `input_tokens`.
"""

import asyncio
import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

from anna_tui.service.workspace import open_workspace
from anna_tui.store import turns
from tests.support.provider import Handler, Provider
from tests.support.proxy import proxy_for

PATHS = {
    "anthropic": "/v1/messages",
    "openai-chat": "/v1/chat/completions",
    "openai-responses": "/v1/responses",
    "gemini": "/v1beta/models/{model}:generateContent",
}


class Replaying(Handler):
    def respond(self, received):
        return self.server.recorded["status"], self.server.recorded["response_text"].encode()


async def replay(proxy, path, recorded, session_id):
    """For each thing that should be true of one exchange, whether it is."""
    proxy.provider.recorded, body = recorded, json.dumps(recorded["request"]).encode()
    database = proxy.workspace.database
    notices = await database.value("SELECT count(*) FROM notices")
    response, answer = await proxy.post(path.format(**recorded), body, {"x-anna-session": session_id})
    passed = (proxy.provider.received[-1].raw, response.status, answer)
    made = await turns.of_session(database, session_id)
    is_read = await database.value("SELECT count(*) FROM blocks WHERE session_id = ?", session_id)
    found = {
        "byte for byte": passed == (body, recorded["status"], recorded["response_text"].encode()),
        "request read": bool(is_read) and notices == await database.value("SELECT count(*) FROM notices"),
    }
    if recorded["status"] != 200:
        return found | {"rejected, so no turn": not made}
    found["answered, so a turn"] = len(made) == 1
    if recorded["input_tokens"]:
        found["provider's count"] = [t.usage and t.usage.prompt_tokens for t in made] == [
            recorded["input_tokens"]
        ]
    return found


async def measure(folder):
    with tempfile.TemporaryDirectory() as scratch, Provider() as provider:
        provider.RequestHandlerClass = Replaying
        async with (
            open_workspace(Path(scratch, "store.db")) as workspace,
            proxy_for(workspace, provider) as proxy,
        ):
            for name, path in PATHS.items():
                held, asked = Counter(), Counter()
                for number, line in enumerate((folder / f"{name}.jsonl").read_bytes().splitlines(), 1):
                    for fact, holds in (
                        await replay(proxy, path, json.loads(line), f"{name}-{number}")
                    ).items():
                        asked[fact] += 1
                        held[fact] += holds
                        if not holds:
                            print(f"  {name}.jsonl line {number}, not: {fact}")
                print(
                    f"{name}: " + "; ".join(f"{fact} {held[fact]}/{count}" for fact, count in asked.items())
                )


if __name__ == "__main__":
    asyncio.run(measure(Path(sys.argv[1])))
