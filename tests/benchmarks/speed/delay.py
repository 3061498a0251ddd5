"""The time that a proxy adds before the first byte of an answer."""

import http.client
import random
import time
from collections import defaultdict
from itertools import islice
from statistics import median, quantiles

from anna_tui.model.briefs import Topic
from tests.benchmarks.speed import peers
from tests.benchmarks.speed.bench import Row, ms, times
from tests.benchmarks.speed.material import TURNS_PER_CONTEXT, requests
from tests.benchmarks.speed.processes import wait_until_quiet
from tests.benchmarks.speed.routes import BARE, DIRECT, PATH, headers, routes, turns_recorded

_PAUSE = 0.02  # seconds between requests; no tool and no model is as quick
_UNSTEERED_TURNS = 30


class Race:
    """Sends each request by every route, in a shuffled order, over connections that stay open."""

    def __init__(self, servers):
        self._ports = {name: server.port for name, server in servers.items()}
        self._connections = {}
        self._chance = random.Random(1)
        self.added = defaultdict(list)

    def run(self, session, bodies, *, counts=True):
        self._connections = {
            name: http.client.HTTPConnection("127.0.0.1", port) for name, port in self._ports.items()
        }
        for body in bodies:
            order = self._chance.sample(list(self._ports), len(self._ports))
            taken = {name: self._first_byte(name, session, body) for name in order}
            for name in order * counts:
                self.added[name].append(taken[name] - taken[DIRECT])
        for connection in self._connections.values():
            connection.close()

    def _first_byte(self, name, session, body):
        connection, started = self._connections[name], time.perf_counter()
        connection.request("POST", PATH, body, headers(session))
        first = (response := connection.getresponse()).read1()
        taken = time.perf_counter() - started
        assert b"message_stop" in (whole := first + response.read()), f"{name} answered {whole[:500]}"
        time.sleep(_PAUSE)
        return taken

    def row(self, measure, target):
        added = {name: median(each) for name, each in self.added.items() if name != DIRECT}
        own, tail = added.pop("anna"), quantiles(self.added["anna"], n=20)[-1]
        others = ", ".join(f"{name} {ms(seconds)}" for name, seconds in added.items())
        figure = f"{times(own / added[BARE])}: {ms(own)} (95th percentile {ms(tail)}); {others}"
        return Row(measure, f"at most {times(target)} the bare relay", figure, own <= target * added[BARE])


def recording(bench):
    """Under `anna run`, Claude Code and Codex get their briefs by hooks, and not in a request's path."""
    home, without_briefs = bench.home(), bench.home()
    for topic in Topic:
        without_briefs.anna("prefs", "set", f"briefs.{topic}", "false")
    everyone = bench.size(peers.PACKAGES, ["mitmproxy"])
    yield _race(bench, without_briefs, everyone).row("Added time to first byte, recording on", 1.3)
    yield _race(bench, home, ["mitmproxy"]).row("The same, with the proxy also choosing briefs", 1.7)


def _race(bench, home, peer_names):
    sessions = bench.size(3, 1)
    with routes(bench, home, peer_names) as servers:
        race = Race(servers)
        for number in range(sessions):
            race.run(f"s{number}", requests(f"s{number}"))
        assert turns_recorded(home, servers["anna"], sent := sessions * TURNS_PER_CONTEXT) == sent
    return race


def steering(bench):
    home, sessions = bench.home(), bench.size(3, 1)
    with routes(bench, home) as servers:
        race = Race(servers)
        for session in (f"s{number}" for number in range(sessions)):
            bodies = requests(session)
            race.run(session, islice(bodies, _UNSTEERED_TURNS), counts=False)
            wait_until_quiet(servers["anna"].pid)
            _direct(home, session)
            race.run(session, bodies)
            states = [block["state"] for block in home.listed("blocks", session)]
            assert sum(state in ("dropped", "compressed", "edited") for state in states) >= 12, set(states)
        assert turns_recorded(home, servers["anna"], sent := sessions * TURNS_PER_CONTEXT) == sent
    yield race.row("With briefs and 20 directives active", 2.5)


def _direct(home, session):
    """Six drops, four compressions, two edits, six pins and two notes."""
    results = [block for block in home.listed("blocks", session) if block["kind"] == "tool_result"]
    ids = [block["id"] for block in sorted(results, key=lambda block: -block["tokens"])]
    home.anna("compress", *ids[:4])
    home.anna("drop", *ids[4:10])
    home.anna("pin", *ids[-3:])
    home.anna("pin", *ids[-6:-3], "--to", "recency-bottom")
    for number, block in enumerate(ids[10:12]):
        home.anna("edit", block, "--file", "-", text="Only the last function matters here.")
        home.anna("note", f"Leave the migration numbered {number} alone.", "--session", session)
