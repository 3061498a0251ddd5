"""Records of the right types with the wrong things in them must never stop an import."""

import json
import random

import pytest

from anna_tui.service.importing import import_paths
from anna_tui.service.sessions import all_sessions
from anna_tui.service.viewing import view_context
from tests.support.garbling import garbled
from tests.support.transcripts import ClaudeLog, CodexLog, message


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
