"""Each parser gets sound input with seeded damage, and may only read it or refuse it in its own words.

`PYTEST_FUZZ=50 pytest tests/e2e/faults/test_fuzzing.py` goes on for fifty times as long.
"""

import json
import os
import random
import re
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from anna_tui.config import load_config
from anna_tui.errors import AnnaError
from anna_tui.hooks.payloads import read_event
from anna_tui.jsonio import Unreadable
from anna_tui.service.data.export import export_everything
from anna_tui.service.data.restore import restore
from anna_tui.service.notices import latest_notices
from anna_tui.service.workspace import open_workspace
from anna_tui.store.data.health import health_of
from anna_tui.tools.call import read_call
from anna_tui.tools.checks.report import report_of
from anna_tui.tools.edits.detect import changes_of
from anna_tui.tools.outcome import read_result
from anna_tui.tools.shell import commands_in
from anna_tui.transcripts.transcript import Transcript
from anna_tui.wire.endpoints import endpoint_of, read_reply, server_sent_events
from anna_tui.wire.stored_json import content_of
from tests.support.clients import CLIENTS, noise
from tests.support.garble import garbled
from tests.support.histories import WRITERS, work_in
from tests.support.work import Work

pytestmark = pytest.mark.slow

EFFORT = int(os.environ.get("PYTEST_FUZZ", 1))
OUTPUTS = Path(__file__).parents[2] / "tools" / "checks" / "outputs"
PIECES = re.compile(r"\w+|\s+|.", re.DOTALL)
ODD_TEXTS = (
    *'null true -1 0 1e999 NaN ² ٣ [] {} "" \\ud800 é İ $( .. ~x'.split(),  # noqa: SIM905
    *("", "9" * 30, "9" * 5_000, "\x1b[", "<<E\n"),
    *"\0\n\r\u2028\\\"'`()[]{}<>|&;:,=*#/",
)
SCRIPTS = (
    "cd src && sed -i -e 's/a\\(b\\)/\\1/g' -e '3,5d' a.py",
    "echo a > a.py && pytest -k 'a or b' tests/test_a.py::test_b | tail -n 20",
    "cat > a.py <<'E'\nx = 1\nE\necho \"$HOME\" >> b.txt 2>&1; printf '%s\\n' a | tee -a c",
    "python - <<E\ns = open('a.py').read()\nopen('a.py', 'w').write(s.replace('a', 'b' * 2, 1)[0:5])\nE",
    "node -e \"fs.writeFileSync('a.js', 'x\\u0041')\"; perl -pi -e 's{a}{b}' a.pl; git checkout -- a.py",
    "apply_patch <<'E'\n*** Begin Patch\n*** Update File: a.py\n@@\n-a\n+b\n*** End Patch\nE",
    "git apply <<'E'\n--- a/a.py\n+++ b/a.py\n@@ -1,2 +1,2 @@\n-a\n+b\nE",
    "for f in a b; do mv $f ${f}.c; done; echo a > b",
    "A=1 timeout 5 bash -lc 'npm test -- -t x; go test -run A/b ./...' || (uv add 'a>=1'; rm -rf b)",
)
CONFIG = """theme = "dark"
recent_turns = 5
hold_seconds = 20.5
excluded_projects = ["~/a", '/b']
[briefs]
start = false
[models."gpt-5"]
window = 1_000
[keys]
pin = ["p", "ctrl+p"]
"""


def mutations(text, count):
    """Words and marks are replaced, dropped, repeated or swapped, so that much of the syntax survives."""
    chance, whole = random.Random(0), PIECES.findall(text)
    for _ in range(count * EFFORT):
        pieces = whole.copy()
        for _ in range(chance.choice([1, 1, 2, 3, 8])):
            at = chance.randrange(len(pieces))
            pieces[at] = chance.choice([*chance.sample(ODD_TEXTS, 3), pieces[at] * 2, chance.choice(whole)])
        yield "".join(pieces[: chance.randrange(len(pieces))] if chance.random() < 0.1 else pieces)


def variants(text, count):
    """Of a JSON text: half with damage to its spelling, and half with values of the wrong types."""
    chance, value = random.Random(0), json.loads(text)
    yield from mutations(text, count // 2)
    yield from (json.dumps(garbled(value, chance)) for _ in range(count // 2 * EFFORT))


@pytest.mark.parametrize("kind", CLIENTS)
async def test_requests_of_a_steered_session(proxy, kind):
    client = kind(proxy)
    await client.drop(*await client.work(noise("log")))
    await client.pin_text("Use tabs.")
    await client.ask("Go on.")
    for text in variants(client.sent.decode(), 40):
        response, answer = await proxy.post(client.path, text.encode(), client.headers())
        assert response.status in (200, 400) or b"hung up" in answer, text
    notices = await latest_notices(proxy.workspace, limit=100_000)
    assert [notice.text for notice in notices if ".py:" in notice.text] == []


@pytest.mark.parametrize("stream", [True, False])
@pytest.mark.parametrize("kind", CLIENTS)
async def test_answers(proxy, kind, stream):
    await (client := kind(proxy, stream=stream)).ask("Look.", "cat a.py")
    format, read = endpoint_of(client.path.partition("?")[0]).format, 0
    for text in mutations(client.answer.decode(), 400):
        with suppress(Unreadable):
            read += bool([content_of(part) for part in read_reply(format, text.encode()).parts])
    assert read > 20


@given(
    st.lists(st.dictionaries(st.text(), st.text() | st.integers(0, 9), min_size=1), max_size=4),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.binary(),
    st.data(),
)
def test_events_come_back_and_a_cut_stream_gives_the_first_of_them(events, end, junk, data):
    spelled = (json.dumps(event, ensure_ascii=False, indent=0).split("\n") for event in events)
    stream = "".join(
        end.join([": ping", *(f"data: {line}" for line in lines), end]) for lines in spelled
    ).encode()
    assert server_sent_events(stream) == events
    cut = server_sent_events(stream[: data.draw(st.integers(0, len(stream)))])
    assert cut == events[: len(cut)] == server_sent_events(stream + junk)[: len(cut)]


@pytest.mark.parametrize("format", WRITERS)
def test_transcripts(project, format):
    whole, read = work_in(format, project / "whole"), 0
    for text in mutations(whole.read_text(), 150):
        whole.write_text(text)
        transcript = Transcript(whole)
        with suppress(AnnaError):
            while not transcript.finished:
                read += bool(transcript.read_batch())
    assert read > 20


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.split()[0])
def test_shell_commands(script):
    changed, result = 0, read_result("1 passed in 1s", False)
    for text in mutations(script, 400):
        changed += bool(changes_of(read_call("Bash", {"command": text}, "/shop"), result))
        report_of(commands_in(text, "/shop"), result, "/shop")
    assert changed > 20


@pytest.mark.parametrize("runner", sorted(each.name for each in OUTPUTS.iterdir()))
def test_output_of_runners(runner):
    statuses = Counter()
    for file in sorted((OUTPUTS / runner).iterdir()):
        command, _, output = file.read_text().partition("\n")
        commands = commands_in(command.removeprefix("$ "), "/shop")
        for text in mutations(output, 30):
            statuses[
                (report := report_of(commands, read_result(text, False), "/shop")) and report.status
            ] += 1
    assert statuses["passed"] and statuses["failed"]


async def test_exports(workspace, project, home):
    (work := Work(project)).break_total("Speed up the cart.")
    await work.store(workspace)
    await export_everything(workspace, file := home / "export.json")
    async with open_workspace(home / "other" / "context.db") as other:
        for text in variants(file.read_text(), 40):
            file.write_text(text)
            try:
                await restore(other, file)
            except AnnaError as error:
                assert str(file) in str(error)
    assert not health_of(other.database.path).faults


def test_config(home):
    read = 0
    for text in mutations(CONFIG, 400):
        (file := home / "config.toml").write_text(text)
        try:
            read += bool(load_config(file))
        except AnnaError as error:
            assert str(file) in str(error)
    assert read > 20


def test_payloads_of_hooks():
    use = {"tool_name": "Bash", "tool_input": {"command": "ls"}, "tool_response": {"stdout": "a"}}
    payload, read = (
        {"hook_event_name": "PostToolUse", "session_id": "a", "agent_id": "b", "cwd": "/"} | use,
        0,
    )
    for text in variants(json.dumps(payload), 600):
        with suppress(Unreadable):
            read += bool(read_event("claude-code", text.encode()))
    assert read > 20
