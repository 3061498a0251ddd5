"""Records of the right types with the wrong things in them must never stop an import."""

import json
import random

import pytest

from anna_tui.service.context.view import view_context
from anna_tui.service.imports.importer import import_paths
from anna_tui.service.sessions import all_sessions
from tests.support.garble import garbled
from tests.support.histories import WRITERS, OpenCodeStore, opencode_work, work_in
from tests.support.transcripts import ClaudeLog, CodexLog, message

pytestmark = pytest.mark.slow


def claude_records(project):
    log = ClaudeLog(project / "claude.txt")
    log.user([{"type": "image", "source": {"data": "AAAA"}}, {"type": "text", "text": "Look."}])
    log.add("attachment", attachment={"type": "queued_command", "prompt": "Stop."})
    log.write({"type": "api-request-shape", "shape": {"system": "Mend.", "tools": [{"name": "Read"}]}})
    log.tool("Read", {"file_path": "a.py", "offset": 3}, [{"type": "text", "text": "1\tpass"}])
    log.compact(preservedMessages={"uuids": [log.last]}, preservedSegment={"headUuid": log.last})
    log.chat(2)
    return log.records


def codex_records(project):
    log = CodexLog(project / "codex.txt", base_instructions={"text": "Mend."})
    log.message("user", "Look.")
    log.item(type="reasoning", summary=[{"text": "Hm."}], encrypted_content="abc")
    log.call("a", "ls")
    log.usage(1000)
    log.output("a", "a.txt")
    log.add("compacted", message="Summary.", replacement_history=[message("user", "Look.")])
    log.message("assistant", "Done.")
    log.usage(900)
    return log.records


@pytest.mark.parametrize("records_for", [claude_records, codex_records])
async def test_garbled_records_import_and_can_be_viewed(workspace, project, records_for):
    records, chance = records_for(project), random.Random(1)
    for number in range(150):
        text = "".join(json.dumps(garbled(record, chance)) + "\n" for record in records)
        (project / f"{number}.jsonl").write_text(text.replace("5e55104a", f"{number:08}"))
    report = await import_paths(workspace, [project])
    assert (report.imported, report.failures) == (151, [])
    for session in await all_sessions(workspace):
        assert (await view_context(workspace, session.id)).used >= 0


def damaged(data, chance):
    """Cut short, or with a stretch lost, repeated or overwritten."""
    start, end = sorted(chance.randrange(len(data)) for _ in range(2))
    noise = chance.randbytes(chance.randrange(1, 20))
    middle = chance.choice([b"", data[start:end] * 2, noise + data[start + len(noise) : end], None])
    return data[:end] if middle is None else data[:start] + middle + data[end:]


async def assert_all_can_be_viewed(workspace, folder):
    report = await import_paths(workspace, [folder])
    assert report.imported > 10
    assert all(str(folder) in failure for failure in report.failures)
    for session in await all_sessions(workspace):
        assert (await view_context(workspace, session.id)).used >= 0


@pytest.mark.parametrize("format", WRITERS)
async def test_no_damage_to_a_file_of_any_format_stops_an_import(workspace, project, format):
    data, chance = work_in(format, project / "whole").read_bytes(), random.Random(2)
    for number in range(40):
        own = data.replace(b"5e55104a", b"%08d" % number).replace(b"ses_one", b"ses_%d" % number)
        (project / f"{number}.jsonl").write_bytes(damaged(own, chance))
        if format != "aider":
            records = [own] if own.startswith(b"{\n") else own.splitlines()
            text = "\n".join(json.dumps(garbled(json.loads(record), chance)) for record in records)
            (project / f"{number}.json").write_text(text)
    await assert_all_can_be_viewed(workspace, project)


async def test_no_damage_to_opencode_s_store_stops_an_import(workspace, project):
    store, chance = OpenCodeStore(project / "whole.db"), random.Random(3)
    for number in range(3):
        store.save(opencode_work(id=f"ses_{number}"))
    store.connection.close()
    data = store.path.read_bytes()
    for number in range(60):
        spoilt = bytearray(data)
        for _ in range(12):
            spoilt[chance.randrange(16, len(data))] = chance.randrange(256)
        (project / f"{number}.db").write_bytes(spoilt if number % 4 else damaged(data, chance))
    await assert_all_can_be_viewed(workspace, project)
