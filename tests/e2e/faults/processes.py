"""The installed `anna run` and `anna serve`, and an agent that asks what a test tells it to."""

import json
import re
import sqlite3
import subprocess
import sys
import threading
import urllib.request
from contextlib import ExitStack, closing, suppress

import psutil

from anna_tui import paths
from tests.support.clients import KEY, ClaudeCode
from tests.support.commands import wait_until

# It says where its proxy is, and stays until its input ends. The test makes the requests.
AGENT = """
import json, sys
settings = json.loads(sys.argv[2]) if sys.argv[2].startswith("{") else json.load(open(sys.argv[2]))
print(settings["env"]["ANTHROPIC_BASE_URL"], flush=True)
sys.stdin.read()
"""


class Children(ExitStack):
    """Whatever is started here is killed at the end of the test, with its own children."""

    def start(self, *command, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process = self.enter_context(subprocess.Popen(list(map(str, command)), text=True, **pipes | options))
        self.callback(_kill, process)
        return process

    def proxy(self, command, provider, home, prefix=()):
        if not (agent := home / "claude").exists():
            agent.write_text(f"#!{sys.executable} -IS\n{AGENT}")
            agent.chmod(0o755)
        rest = [agent] if command == "run" else ["--port", "0"]
        return Proxy(self.start(*prefix, "anna", command, "--upstream", provider.url, *rest), command)


def _kill(process):
    if process.poll() is None:
        for each in [*psutil.Process(process.pid).children(recursive=True), process]:
            with suppress(psutil.NoSuchProcess):
                each.kill()


class Proxy:
    def __init__(self, process, command):
        self.process = process
        self.command = command
        self.said = ""
        self._url = None
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    def _listen(self):
        for line in self.process.stderr:
            self.said += line

    @property
    def url(self):
        if not self._url:
            found = re.search(r"http://\S+", self.process.stdout.readline())
            assert found, self.stop()
            self._url = found[0]
        return self._url

    def server(self):
        """The process that relays."""
        parent = psutil.Process(self.process.pid)
        if self.url and self.command == "serve":
            return parent
        return next(child for child in parent.children() if "anna_tui.cli.workers" in child.cmdline())

    def writers(self):
        """That process, and the recorder that it has started."""
        return [server := self.server(), *(each for each in server.children() if "record" in each.cmdline())]

    def says(self, text):
        wait_until(lambda: text in self.said, lambda: self.said, seconds=90)

    def stop(self):
        """As a user would. Returns all that it said."""
        self.process.stdin.close()
        if self.command == "serve":
            self.process.terminate()
        code = self.process.wait(90)
        self._listener.join()
        assert code == 0 and "hit a bug" not in self.said, self.said
        return self.said


class Conversation:
    def __init__(self, proxy, id="5e55104a-0000-4000-8000-000000000001"):
        self.proxy = proxy
        self.id = id
        self.history = []

    def ask(self, text):
        """Fails unless the provider's answer comes back."""
        self.history.append({"role": "user", "content": text})
        self.sent = json.dumps(ClaudeCode(None).body(self.history)).encode()
        headers = {"x-api-key": KEY, "x-claude-code-session-id": self.id}
        request = urllib.request.Request(f"{self.proxy.url}/v1/messages", self.sent, headers)
        with urllib.request.urlopen(request, timeout=90) as response:
            self.history.append({"role": "assistant", "content": json.load(response)["content"]})


def query(sql, *parameters):
    with closing(sqlite3.connect(paths.store_file(), timeout=60)) as connection:
        return connection.execute(sql, parameters).fetchall()


def wait_for_turns(count):
    wait_until(lambda: query("SELECT count(*) FROM turns") == [(count,)], seconds=90)
