"""The ways from an agent to the provider: straight, or through a relay, anna or a peer."""

import sys
from contextlib import ExitStack, contextmanager

from tests.benchmarks.speed import peers, servers
from tests.benchmarks.speed.processes import ANNA, wait_until_quiet

DIRECT, BARE, PATH = "direct", "bare relay", "/v1/messages"


@contextmanager
def routes(bench, home, peer_names=()):
    """Yields the servers by name. Anna's is `anna serve` in that home."""
    own = [sys.executable, "-m", servers.__name__, "PORT"]
    with ExitStack() as stack:
        found = {DIRECT: stack.enter_context(bench.home().serving(own))}
        upstream = f"http://127.0.0.1:{found[DIRECT].port}"
        starts = {
            BARE: bench.home().serving([*own, upstream]),
            "anna": home.serving([*ANNA, "serve", "--port", "PORT", "--upstream", upstream]),
            **{name: peers.serving(bench, name, upstream) for name in peer_names},
        }
        found |= {name: server for name, start in starts.items() if (server := stack.enter_context(start))}
        for server in found.values():
            wait_until_quiet(server.pid)
        yield found


def headers(session):
    return {
        "content-type": "application/json",
        "anthropic-version": "2023-06-01",
        "x-api-key": peers.KEY,
        "x-claude-code-session-id": session,
    }


def turns_recorded(home, server, sent):
    """Once all that were sent are, or their number has stopped growing."""
    before, now = None, -1
    while now not in (before, sent):
        wait_until_quiet(server.pid)
        before, now = now, sum(session["turns"] for session in home.listed("sessions"))
    return now
