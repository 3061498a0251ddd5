"""Nesting and lines beyond all reason, given to the installed anna under a cap on its memory."""

import gzip
import json
import subprocess
import sys
import urllib.error
import urllib.request

import pytest

from anna_tui import paths
from anna_tui.transcripts.format import MAX_RECORD_BYTES
from tests.e2e.faults.processes import Conversation, wait_for_turns
from tests.support.commands import anna_json
from tests.support.transcripts import ClaudeLog

pytestmark = pytest.mark.slow

CAP = 768 * 2**20
# The heap and threads' stacks count against it. macOS takes the limit and does not enforce it.
CAPPED = (
    *(sys.executable, "-IS", "-c"),
    f"import os, resource, sys; resource.setrlimit(resource.RLIMIT_DATA, ({CAP}, {CAP}));"
    "os.execvp(sys.argv[1], sys.argv[1:])",
)


def nested(depth, opening="[", closing="]"):
    return opening * depth + "0" + closing * depth


def capped(*arguments):
    done = subprocess.run(
        [*CAPPED, "anna", *map(str, arguments)], capture_output=True, text=True, timeout=300
    )
    assert "hit a bug" not in done.stderr and done.returncode in (0, 1), done.stderr
    return done.returncode, done.stdout + done.stderr


def call_with(log, arguments):
    call = {"type": "tool_use", "id": f"toolu_{len(log.records)}", "name": "Paint", "input": {"a": "HERE"}}
    log.reply(call)
    log.path.write_text(log.path.read_text().replace('"HERE"', arguments))


def test_a_transcript_is_read_around_what_is_too_deep(project):
    (log := ClaudeLog(project / "a.jsonl")).chat(1)
    for depth in (200, 480, 900, 960, 1_400, 1_000_000):
        call_with(log, nested(depth, '{"a":', "}"))
        log.tool("Bash", {"command": nested(depth // 10, "echo $(", ")")}, nested(depth // 10))
    log.user("The last word.")
    code, said = capped("import", log.path)
    assert code == 0 and "Skipped" in said
    blocks = json.dumps(anna_json("blocks", "5e55"))
    assert "The last word." in blocks and "Paint" in blocks


def test_a_line_larger_than_the_memory_is_passed_over(project):
    (log := ClaudeLog(project / "a.txt")).chat(1)
    start, piece = log.path.read_bytes(), gzip.compress(b"x" * MAX_RECORD_BYTES, 1)
    log.user("The last word.")
    end = b'"}\n' + log.path.read_bytes().removeprefix(start)
    pieces = [gzip.compress(start + b'{"a": "'), *[piece] * (CAP // MAX_RECORD_BYTES + 1), gzip.compress(end)]
    (file := project / "a.jsonl.gz").write_bytes(b"".join(pieces))
    code, said = capped("import", file)
    assert code == 0 and "a line of more than 64 MB" in said
    assert "The last word." in json.dumps(anna_json("blocks", "5e55"))


@pytest.mark.parametrize(
    ("command", "text"),
    [
        ("import", '{"messages": [\n%s]}'),
        ("restore", '{"anna_export": 1, "store_format": 1, "tables": [{"name": %s}]}'),
    ],
)
def test_a_document_that_is_too_deep_is_refused(project, command, text):
    (file := project / "deep.json").write_text(text % nested(1_000_000))
    code, said = capped(command, file)
    assert code == 1 and "deep.json" in said


def test_a_config_that_is_too_deep_is_refused():
    paths.config_file().parent.mkdir(parents=True)
    paths.config_file().write_text(f"theme = {nested(1_000_000)}")
    code, said = capped("sessions")
    assert code == 1 and "config.toml: it is nested too deeply" in said


def test_a_request_that_is_too_deep_is_relayed_untouched(children, provider, home):
    proxy = children.proxy("serve", provider, home, CAPPED)
    for depth in (900, 1_400, 1_000_000):
        body = f'{{"model": "m", "messages": [{{"role": "user", "content": {nested(depth)}}}]}}'.encode()
        with pytest.raises(urllib.error.HTTPError, match="400"):  # the provider's own refusal
            urllib.request.urlopen(f"{proxy.url}/v1/messages", body)
        assert provider.received[-1].raw == body
    Conversation(proxy).ask("Hello.")
    wait_for_turns(1)
    assert "relayed untouched and not recorded" in (said := proxy.stop()) and "RecursionError" not in said
